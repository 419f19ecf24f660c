"""Records one suite's versions, commit by commit. No past commit runs a program."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.adopting.commits import Commit, WhenChanged
from scenario_ledger.git.adopting.outcome import Outcome, SkippedCommit
from scenario_ledger.git.adopting.tool_history import TOOL_OPTIONS, ToolHistory
from scenario_ledger.git.trees import fixed_part, is_there
from scenario_ledger.model import Capabilities, Json
from scenario_ledger.rebuilding.capabilities import ToolInputs, choose_capabilities, with_evidence
from scenario_ledger.rebuilding.commit import record, sightings_of
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.rebuilding.proving.prove import has_prover, prove
from scenario_ledger.rebuilding.read import Inputs, read_inputs
from scenario_ledger.rules.decide import decide
from scenario_ledger.rules.request import Observe, Policy
from scenario_ledger.rules.restore import last_failures
from scenario_ledger.settings import ConfiguredSuite
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import MAPPING_FIELDS, Suite, open_place
from scenario_ledger.wording import capped


class Recorder:
    """Its `record_` methods go inside `Store.writing`."""

    def __init__(self, store: Store, configured: ConfiguredSuite, tools: ToolHistory) -> None:
        self.suite, self.options, self.tools = configured.suite, configured.options, tools
        self.name, _, self.head = identify(store, self.suite)
        self.root = fixed_part(self.suite)
        self.outcome = Outcome()
        self.is_cacheable = True  # unless today's tools were used, or git lacked a file
        self.is_in = WhenChanged(lambda commit, tree: is_there(self._suite_in(commit), tree))
        self._rebuild = WhenChanged(self._rebuild_at)
        # What the last commit was read with.
        self._tools: ToolInputs | LedgerError = ToolInputs(None, None)
        self._inputs: Inputs | None = None
        self._is_checked_out = False
        self._failing: str | None = None  # why the last commit did not read
        self._store, self._pinned = store, self.suite

    def follow_move(self, commits: Sequence[Commit], taken: Sequence[str]) -> None:
        """A suite that git saw moving goes on under the name that it was recorded by."""
        if self.head is None and not self.suite.name:
            homes = {commit.paths[self.root] for commit in commits}
            paths = {path_from_ledger(self._path_under(home), self._store.path) for home in homes}
            for head in suite_heads(self._store).values():
                if head.path in paths and head.suite not in taken:
                    self.name, self.head = head.suite, head
                    self.suite = self._pinned = replace(self.suite, name=head.suite)

    def settings(self) -> object:
        """All that its versions depend on, besides the commits and the ledger."""
        return self._pinned, self.tools.is_in_git, [*map(self.options.get, TOOL_OPTIONS)]

    def notes(self) -> Json:
        """What `resume` needs, besides the ledger."""
        skipped = [one.model_dump() for one in self.outcome.skipped]
        return self.name, self.outcome.versions, skipped, self._failing

    def resume(self, name: str, versions: int, skipped: list[Json], failing: str | None) -> None:
        if name != self.name:
            self.name, self.suite = name, replace(self.suite, name=name)
        self.outcome.versions, self._failing = versions, failing
        self.outcome.skipped = [SkippedCommit(**one) for one in skipped]

    def pin_format(self, today: Place | None = None) -> None:
        """Read old commits in today's format, or the oldest would settle a new suite's for good."""
        is_stated = any(getattr(self._pinned, name) for name in ("format", *MAPPING_FIELDS))
        if today or not (self.head or is_stated):
            with suppress(LedgerError):  # the work tree gives this error again in its turn
                self._pinned = as_read(self.suite, today or open_place(self.suite, NOTHING_STORED))

    def record_commit(self, commit: Commit, *, is_checked_out: bool = False) -> None:
        """Servers and the prover see only the work tree, so they run only if `is_checked_out`."""
        if self.head or self.outcome.versions or self.is_in(commit):
            tools = (
                self.tools.today
                if is_checked_out and not self.tools.is_in_git
                else self.tools.at(commit)
            )
            if is_checked_out or self._differ(tools):
                self._rebuild.forget()
            self._tools, self._is_checked_out = tools, is_checked_out
            self._rebuild(commit)

    def record_work_tree(self) -> int | None:
        """Returns the number of the version, if the work tree makes one."""
        inputs = read_inputs(self._store, self.suite, self.tools.today, self.options)
        self._store.warnings += (one for one in inputs.doubts if one not in self._store.warnings)
        today = None if inputs.cases.keeps_dropped else inputs.state.tools.present
        request = Observe(Policy(self.options.get("author")), today=today)
        return self._record(inputs, request, proving=False)

    def _differ(self, tools: ToolInputs | LedgerError) -> bool:
        """Most changes to an agent's source leave its tools as they were."""
        if tools is self._tools:
            return False
        if tools != self._tools:
            return True
        if isinstance(tools, LedgerError) or tools.tools is None or not (last := self._inputs):
            return False
        present = last.state.tools.present.tools
        return with_evidence(tools.tools, last.place, last.state.records, present)[0] != present

    def _rebuild_at(self, commit: Commit, tree: Tree) -> None:
        tools, self._inputs = self._tools, None
        try:
            if isinstance(tools, LedgerError):
                raise tools
            inputs = read_inputs(self._store, self._suite_in(commit), tools, self.options, tree)
        except LedgerError as error:
            if error.code.startswith("ledger_"):
                raise
            self.is_cacheable &= error.code != "git_failed"
            # A code suite's files may exist before they hold a case, which is no fault.
            is_early = self._pinned.format == "code" and not (self.head or self.outcome.versions)
            if (why := capped(error.cause)) != self._failing and not is_early:
                self.outcome.skipped.append(SkippedCommit(commit=commit.id, why=why))
            self._failing = why
            return
        self._failing, self._inputs = None, inputs
        request = Observe(Policy(commit.author), commit.id, commit.time, self._today_for(inputs))
        self._record(inputs, request, proving=self._is_checked_out)

    def _record(self, inputs: Inputs, request: Observe, *, proving: bool) -> int | None:
        prover = (
            partial(prove, options=self.options)
            if proving and has_prover(self.options)
            else partial(last_failures, inputs.state)
        )
        decision = decide(inputs.state, inputs.cases, request, prover)
        record(self._store, decision, sightings_of(inputs, decision))
        if not decision.is_new:
            return None
        self.outcome.note(decision, request.commit)
        return decision.plan.version

    def _today_for(self, inputs: Inputs) -> Capabilities | None:
        """Today's tools, if a deletion has to be judged by them. A server is asked only then."""
        state, cases = inputs.state, inputs.cases
        live = (one for one in state.records.values() if one.state == "live" and one.needs)
        if (cases.keeps_dropped and state.tools.is_given) or all(
            one.key in cases.scenarios for one in live
        ):
            return None
        self.is_cacheable = False
        # A harness folder brings its own tools, and may have moved since.
        place = open_place(self._pinned, NOTHING_STORED) if cases.harness else inputs.place
        return choose_capabilities(self.tools.today, place, state.recorded.capabilities)[0]

    def _suite_in(self, commit: Commit) -> Suite:
        path = self._path_under(commit.paths[self.root])
        return replace(self._pinned, path=path, name=self.name)

    def _path_under(self, home: Path) -> str:
        return os.path.relpath(home / os.path.relpath(os.path.realpath(self.suite.path), self.root))


def as_read(suite: Suite, place: Place) -> Suite:
    """The suite with the format and the mapping that were recognised."""
    if not (layout := place.layout):
        return suite
    mapping = {name: getattr(layout, name) for name in MAPPING_FIELDS}
    return replace(suite, format=layout.format, **mapping)
