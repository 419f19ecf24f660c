"""`merge`: one command that joins two branches' ledgers and suites."""

import os
import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from scenario_ledger.errors import LedgerError
from scenario_ledger.git.merging.branches import (
    Branch,
    Meeting,
    at_commit,
    meet_in_conflict,
    meet_ledger,
    named_branch,
)
from scenario_ledger.git.merging.choices import Choices
from scenario_ledger.git.merging.conflict import Conflict, find_conflict
from scenario_ledger.git.merging.joining import join
from scenario_ledger.git.merging.outcome import MergeResult, changes_to, renumbered
from scenario_ledger.git.merging.replay import Replay
from scenario_ledger.git.merging.sides import Ancestor, Side, Whereabouts
from scenario_ledger.git.merging.staging import concerns_us, refuse_unsettled_inputs, stage
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.git.merging.texts import Files, files_of, fitted, render
from scenario_ledger.git.merging.warnings import warnings_about
from scenario_ledger.git.merging.work_tree import WorkTree
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.rebuild import rebuild
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.unmerged import merging, refuse_during_merge
from scenario_ledger.results import RebuildResult
from scenario_ledger.settings import ConfiguredSuite, read_settings
from scenario_ledger.store import schema
from scenario_ledger.store.append import append_receipt
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import upgraded
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.publishing import last_rows, publish
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.suite import Suite
from scenario_ledger.wording import code, listed


def merge(
    other: StrPath | None = None,
    *,
    onto: str | None = None,
    take: Mapping[str, StrPath] | None = None,
    merge_command: str | None = None,
    **options: Unpack[RebuildOptions],
) -> MergeResult:
    """Settle git's conflict in the ledger and the suites, or join `other`: a ref or a ledger file.

    `take` settles each conflicting key with "trunk", "branch" or a file. It ends with a rebuild of
    every suite, by its settings and `options`. `merge_command` begins the command that a conflict
    tells people to run.
    """
    reject_unknown(options)
    ledger, choices = find_ledger(options.get("ledger")), Choices(take or {})
    named = [] if other is None else [os.fspath(other)]
    command = shlex.split(merge_command) if merge_command else ["scenario-ledger", "merge", *named]
    with ExitStack() as stack:
        conflict = None
        if named:
            refuse_during_merge(ledger)
            meeting = meet_ledger(named_branch(named[0], ledger, stack), None, ledger, onto, stack)
        else:
            conflict = find_conflict(stack.enter_context(Repository.required(ledger)))
            refuse_unsettled_inputs(conflict, options)
            meeting = _meeting_for(conflict, ledger, onto, stack)
        stack.enter_context(merging())
        return _Merge(meeting, conflict, ledger, choices, options).run(command)


def _meeting_for(conflict: Conflict, ledger: Path, onto: str | None, stack: ExitStack) -> Meeting:
    if concerns_us(conflict, ledger):
        return meet_in_conflict(conflict, ledger, onto, stack)
    # The files are settled, by git, by a person or by an earlier run. The ledger may lack a side.
    repository, operation = conflict.repository, conflict.operation
    commits = ["HEAD", operation.theirs] if operation else []
    sides = [at_commit(repository, commit, ledger, stack, commit[:12]) for commit in commits]
    picked_from = None
    if operation and not operation.whole_history:
        picked_from = at_commit(repository, operation.base, ledger, stack, "its parent")
    for side, unpicked in zip(sides, (None, picked_from), strict=False):
        meeting = meet_ledger(side, unpicked, ledger, onto, stack)
        if meeting.incoming or meeting.trunk is side or side.ledger.runs - meeting.start.runs:
            return meeting
    nothing = at_commit(repository, None, ledger, stack, "nothing")
    return meet_ledger(nothing, None, ledger, onto, stack)


class _Merge:
    """Everything is decided, joined and rendered in memory before the first write."""

    def __init__(
        self,
        meeting: Meeting,
        conflict: Conflict | None,
        ledger: Path,
        choices: Choices,
        options: RebuildOptions,
    ) -> None:
        self._meeting, self._conflict, self._ledger = meeting, conflict, ledger
        self._choices, self._options = choices, options
        self._as_read = None if meeting.from_stages else last_rows(meeting.ours.ledger.store)
        self._suites = {name: self._decide(name) for name in meeting.suite_names()}
        self._warnings = [w for s in self._suites.values() for w in warnings_about(s, options)]
        self._changed: list[Path] = []

    def run(self, command: list[str]) -> MergeResult:
        self._require_settled(command)
        start = self._meeting.start.store
        rows_written = start.connection.total_changes
        replays = join(self._meeting, self._suites, self._options.get("author"))
        rendered = {
            name: suite.files(suite.scenarios(replays[name].dropped()))
            for name, suite in self._suites.items()
            if suite.work
        }
        self._require_settled(command)
        if unused := sorted(self._choices.unused):
            self._warnings.append(f"{listed(unused)} had no conflict, so --take did not apply.")
        ours_is_trunk = self._meeting.ours_is_trunk
        changes = [
            changes_to(suite.trunk if ours_is_trunk else suite.branch, suite, replays[name])
            for name, suite in self._suites.items()
        ]
        dry_run, rebuilds, staged = self._options.get("dry_run", False), [], []
        operation = self._conflict and self._conflict.operation
        if not dry_run:
            is_ours = ours_is_trunk and not self._meeting.from_stages
            if not is_ours or start.connection.total_changes != rows_written:
                self._write(replays, rendered)
            rebuilds = self._rebuild()
            if self._conflict and (operation or self._conflict.unmerged):
                staged = stage(self._conflict, self._ledger, self._changed, self._suites, rebuilds)
        return MergeResult(
            appended=len(self._meeting.incoming),
            runs=len(self._meeting.runs_to_gain()),
            suites=rebuilds,
            renumbered=[one for n, s in self._suites.items() for one in renumbered(s, replays[n])],
            changes=changes,
            trunk=self._meeting.trunk.label,
            staged=staged,
            next_step=self._conflict.next_step() if self._conflict else None,
            warnings=self._warnings,
            dry_run=dry_run,
        )

    def _decide(self, name: str) -> SuiteMerge:
        meeting, work = self._meeting, None
        where = meeting.whereabouts(name, _as_configured)
        trunk, branch = meeting.trunk.side(where), meeting.branch.side(where)
        base = _as_far_as_it_reads(meeting.base, where) if meeting.base else None
        if base and self._conflict and meeting.from_stages:
            had_it = [side.place is not None for side in (base, trunk, branch)]
            if all(had_it[1:]) or (any(had_it[1:]) and not had_it[0]):  # else a side deleted it
                sides = [trunk, branch, base]
                work = WorkTree(where, sides, self._conflict.as_git_left_it())
        ancestor = Ancestor(base, trunk, branch, may_undo=meeting.may_undo)
        return SuiteMerge(where, ancestor, trunk, branch, work, self._choices)

    def _require_settled(self, command: list[str]) -> None:
        if unsettled := [one for suite in self._suites.values() for one in suite.unsettled]:
            raise self._choices.refusal(unsettled, command, self._meeting.trunk.label)

    def _write(self, replays: Mapping[str, Replay], rendered: Mapping[str, Files]) -> None:
        """The ledger goes first, since it is what holds every scenario."""
        publish(self._meeting.start.store, self._ledger, self._as_read)
        if self._meeting.ours.ledger.store.original_format < schema.FORMAT:
            self._warnings.append(upgraded(self._ledger))
        for name, suite in self._suites.items():
            if suite.work and self._conflict:
                changed, warnings = suite.work.write(
                    rendered[name], suite.overruled_in_work_tree(), self._conflict.repository
                )
                self._changed += [*changed, *(suite.work.managed & self._conflict.unmerged.keys())]
                self._warnings += warnings
                if suite.host.place and suite.host.place.harness:  # git keeps no empty folder
                    suite.host.place.harness.scenarios.mkdir(parents=True, exist_ok=True)
            elif suite.host.place and not self._meeting.from_stages:
                self._catch_up(suite, replays[name])

    def _catch_up(self, suite: SuiteMerge, replay: Replay) -> None:
        """As a rebuild writes: under the lock, with a plan before it and a receipt after."""
        place = suite.host.place
        assert place
        scenarios = fitted(place, suite.scenarios(replay.dropped()))
        if self._conflict:
            before, after = files_of(place), render(place, scenarios)
            self._changed += (
                path for path in before | after if before.get(path) != after.get(path)
            )
        with Store.open(self._ledger) as store, store.writing():
            place.tidy()
            place.write(scenarios)
            if plan := SuiteReader(store, suite.where.name).unwritten():
                append_receipt(store, suite.where.name, plan.version)

    def _rebuild(self) -> list[RebuildResult]:
        results = []
        for name, merged in self._suites.items():
            suite = merged.where.suite
            if suite and (merged.work if self._meeting.from_stages else merged.host.place):
                options: RebuildOptions = {**_configured(suite).options, **self._options}
                results.append(self._rebuilt(suite, {**options, "ledger": self._ledger}))
            elif self._meeting.from_stages and merged.host.place and merged.ancestor.side:
                self._warnings.append(
                    f"One side deleted {code(name)}, so its files are yours to settle in git."
                )
            elif any(held.suite == name for held in self._meeting.incoming):
                self._warnings.append(
                    f"{code(name)} has no file here. Its next rebuild catches up."
                )
        return results

    def _rebuilt(self, suite: Suite, options: RebuildOptions) -> RebuildResult:
        try:
            return rebuild(suite, **options)
        except LedgerError as error:
            error.message = error.message.replace(" Nothing was written.", "") + (
                f" That stopped the closing rebuild of {os.fspath(suite.path)}; the merge itself "
                "is written, and running it again finishes it."
            )
            raise


def _as_far_as_it_reads(base: Branch, where: Whereabouts) -> Side:
    try:
        return base.side(where)
    except LedgerError:  # the suite was broken in that commit, so its ledger speaks for it
        return replace(base, tree=lambda moved: None).side(where)


def _as_configured(suite: Suite) -> Suite:
    return replace(_configured(suite).suite, name=suite.name)


def _configured(suite: Suite) -> ConfiguredSuite:
    return read_settings(suite.path, suite.name)[0]
