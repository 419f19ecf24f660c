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
    """Our files may already hold some of git's result, so our ledger is asked too."""
    held, dropped = ours.held(), replay.dropped()
    changes = SuiteChanges(suite=suite.where.name, arrived=[], changed=[], dropped=[], removed=[])
    for key in filter(suite.verdicts.__contains__, suite.order):
        copy, was = suite.verdicts[key].copy, (record := ours.records.get(key)) and record.state
        if key in dropped:
            if was == "live" or (key in held and was != "dropped"):
                changes.dropped.append(key)
        elif not copy.kept:
            if key in held or (was in ("live", "dropped") and replay.state(key) == "removed"):
                changes.removed.append(key)
        elif key not in held:
            if was != "live":
                changes.arrived.append(key)
        elif copy.subject.fingerprint != held[key] and not copy.means(ours.copy(key) or copy):
            changes.changed.append(key)
    return changes


def renumbered(suite: SuiteMerge, replay: Replay) -> Iterator[Renumbered]:
    for key, record in suite.branch.records.items() if replay.has_appended else ():
        if (new := replay.numbers.get(key, record.number)) != record.number:
            yield Renumbered(suite=suite.where.name, key=key, old=record.number, new=new)
