"""What a merge did, as its caller is told."""

from collections.abc import Iterator

from scenario_ledger.git.merging.replay import Replay
from scenario_ledger.git.merging.sides import Side
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.results import RebuildResult, Result


class SuiteChanges(Result):
    """How the merged suite differs from ours, before its closing rebuild."""

    suite: str
    arrived: list[str]
    changed: list[str]
    dropped: list[str]
    removed: list[str]


class Renumbered(Result):
    suite: str
    key: str
    old: int
    new: int


class MergeResult(Result):
    """`appended` counts the branch's versions. `suites` has each suite's closing rebuild."""

    appended: int
    runs: int  # that this ledger lacked
    suites: list[RebuildResult]
    renumbered: list[Renumbered]
    changes: list[SuiteChanges]
    trunk: str
    staged: list[str]
    next_step: str | None
    warnings: list[str]
    dry_run: bool


def changes_to(ours: Side, suite: SuiteMerge, replay: Replay) -> SuiteChanges:
    held, dropped = ours.held(), replay.dropped()
    copies = ((key, suite.verdicts[key].copy) for key in suite.order if key in suite.verdicts)
    merged = {key: copy for key, copy in copies if copy.kept and key not in dropped}
    differing = (key for key, c in merged.items() if c.subject.fingerprint != held.get(key))
    return SuiteChanges(
        suite=suite.where.name,
        arrived=[key for key in merged if key not in held],
        changed=[
            key
            for key in differing
            if key in held and (was := ours.copy(key)) and not was.means(merged[key])
        ],
        dropped=[key for key in held if key in dropped],
        removed=[key for key in held if key not in merged and key not in dropped],
    )


def renumbered(suite: SuiteMerge, replay: Replay) -> Iterator[Renumbered]:
    for key, record in suite.branch.records.items() if replay.has_appended else ():
        if (new := replay.numbers.get(key, record.number)) != record.number:
            yield Renumbered(suite=suite.where.name, key=key, old=record.number, new=new)
