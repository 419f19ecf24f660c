"""What a merge did, as its caller is told."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.inputs import MergeInputs
from scenario_ledger.git.merging.replay import Replay
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.git.merging.work_tree import WorkTree
from scenario_ledger.rebuilding.invocation import invocation_of
from scenario_ledger.repository.objects import Repository
from scenario_ledger.results import RebuildResult, Result
from scenario_ledger.store.timeline import present_key
from scenario_ledger.wording import code, listed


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


def summarise(
    inputs: MergeInputs,
    suites: Sequence[SuiteMerge],
    replays: Mapping[str, Replay],
    work: WorkTree | None,
    warnings: list[str],
) -> MergeResult:
    """The result so far: nothing is rebuilt or staged."""
    return MergeResult(
        appended=len(inputs.incoming),
        runs=len(inputs.runs_to_gain()),
        suites=[],
        renumbered=[
            Renumbered(suite=suite.where.name, key=key, old=record.number, new=new)
            for suite in suites
            for key, record in suite.branch.records.items()
            if (replay := replays[suite.where.name]).has_appended
            and (new := replay.numbers.get(key, record.number)) != record.number
        ],
        changes=[_changes_to(suite, replays[suite.where.name]) for suite in suites],
        trunk=inputs.trunk.label,
        staged=[],
        next_step=work.conflict.next_step() if work else None,
        warnings=warnings,
        dry_run=False,
    )


def overruled_edits(suite: SuiteMerge, changed: Collection[Path], git: Repository) -> Iterator[str]:
    """Save each file that a person settled, if the merge changes one of its cases."""
    if not (suite.files and suite.files.settled and suite.files.edited):
        return
    keys = [
        key
        for key, scenario in suite.files.settled.scenarios.items()
        if not ((copy := suite.verdicts[key].copy).kept and copy.says(Copy(scenario, copy.reader)))
    ]
    for path in sorted(suite.files.edited) if keys else ():
        if path in changed and path.is_file():
            saved = git.run("hash-object", "-w", "--no-filters", str(path))
            yield (
                f"{os.path.relpath(path)} had edits of yours, and the merge has {listed(keys)} as "
                f"the other side left it. `git show {saved[:12]}` prints it as it was."
            )


def _changes_to(suite: SuiteMerge, replay: Replay) -> SuiteChanges:
    """Our files may already hold some of git's result, so our ledger is asked too."""
    ours, held = suite.ours, suite.ours.held()
    changes = SuiteChanges(suite=suite.where.name, arrived=[], changed=[], dropped=[], removed=[])
    for key in filter(suite.verdicts.__contains__, suite.order):
        copy, state = suite.verdicts[key].copy, replay.states.get(key)
        was = (record := ours.records.get(key)) and record.state
        if state == "dropped":
            if was == "live" or (key in held and was != "dropped"):
                changes.dropped.append(key)
        elif not copy.kept:
            if key in held or (was in ("live", "dropped") and state == "removed"):
                changes.removed.append(key)
        elif key not in held:
            if was != "live":
                changes.arrived.append(key)
        elif copy.subject.fingerprint != held[key] and not copy.means(ours.copy(key) or copy):
            changes.changed.append(key)
    return changes


def warnings_of(suite: SuiteMerge) -> Iterator[str]:
    """What was left undone, and removals that one of the sides may not expect."""
    yield from suite.warnings
    name, sides, given_up = suite.where.name, (suite.trunk, suite.branch), []
    for key, verdict in suite.verdicts.items():
        if verdict.copy.kept or verdict.combined or not all(key in s.records for s in sides):
            continue
        present = {present_key(side.ledger.store, name, key) for side in sides}
        onward = sorted(new for at, new in present if (at, new) != (name, key))
        if len(onward) > 1:
            yield (
                f"The sides renamed {code(key)} of {code(name)} differently, so both "
                f"{listed(onward)} are kept. Delete the one that you do not want."
            )
        # A removal outranks a drop or a restore, but that side was counting on the scenario.
        for base in () if onward else suite.ancestor.copies(key)[:1]:
            if base.kept and any(
                s.records[key].state not in (base.state, "removed") for s in sides
            ):
                given_up.append(key)
    if given_up and suite.where.suite:
        restore = invocation_of(suite.where.suite, suite.options).quoted("restore", *given_up)
        yield (
            f"One side dropped or restored {listed(given_up)} of {code(name)} and the other "
            f"removed it, so it stays removed. {restore} takes it back once its tools are there."
        )
