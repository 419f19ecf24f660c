"""The first step of a rebuild: reading the ledger's state, the suite and the tools."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Capabilities, NotAScenario
from scenario_ledger.plan import RecordedSuite
from scenario_ledger.rebuilding.capabilities import (
    ToolInputs,
    awaited_by_imports,
    choose_capabilities,
    has_unread_schema,
    signature_of,
    with_evidence,
)
from scenario_ledger.rebuilding.history import LedgerHistory
from scenario_ledger.rebuilding.identity import about_unread_cases, check_identity, identify
from scenario_ledger.rebuilding.interrupted import as_if_written
from scenario_ledger.rebuilding.invocation import invocation_of
from scenario_ledger.rebuilding.options import RebuildOptions, keeps_dropped, policy_of
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.plan import capabilities_digest, capability_changes, going_missing
from scenario_ledger.rules.request import Policy
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.rules.toolset import Toolset
from scenario_ledger.store.append import staged
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import find_ledger
from scenario_ledger.store.reader import SuiteReader, WritePlan
from scenario_ledger.store.snapshot import lags
from scenario_ledger.store.suites import SuiteHead
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.suite import Suite, open_place


class ConcurrentRebuild(CannotRun):
    """Another process moved the suite on since it was read. Starting over is safe."""

    def __init__(self, ledger: os.PathLike[str], suite: str) -> None:
        cause = f"{ledger} is busy: another process rebuilt {suite} meanwhile."
        super().__init__("ledger_busy", cause, "Run the rebuild again.", untouched=True)


@dataclass(frozen=True, eq=False, repr=False)
class Inputs:
    """All that a rebuild read, at one moment. The rules see only the first three."""

    state: State
    cases: Cases
    policy: Policy
    options: RebuildOptions
    reader: SuiteReader
    head: SuiteHead | None
    place: Place
    unwritten: WritePlan | None  # what an interrupted rebuild has yet to write
    replayed: Sequence[str]  # the keys that this changes in `cases`
    warnings: list[str]
    doubts: Sequence[str]  # those of the warnings that are about tools which may be gone
    # For a ledger that lags, this takes the place of `commit`.
    lagging: Callable[["Inputs", Decision], tuple[bool, list[str]]] | None = None


@contextmanager
def open_inputs(
    suite: Suite | MemorySuite, tools: ToolInputs, options: RebuildOptions
) -> Iterator[Inputs]:
    """The ledger stays open for questions about its history, but unlocked: proofs may be slow."""
    ledger = find_ledger(options.get("ledger"), suite)
    if isinstance(suite, Suite) and lags(ledger):
        from scenario_ledger.git.adopting.lagging import open_on_main_line

        with open_on_main_line(ledger, suite, tools, options) as inputs:
            yield inputs
        return
    existed = ledger.exists()
    with Store.for_planning(ledger, scratch=options.get("dry_run", False)) as store:
        # Whoever writes a suite holds this lock, so it is never read half written.
        with store.writing(keep=False), blaming_damage(store):
            try:
                inputs = read_inputs(store, suite, tools, options)
            except CannotRun as error:
                if not existed and ledger.exists():  # there was no lock to take
                    raise ConcurrentRebuild(ledger, identify(store, suite).name) from error
                raise
        yield inputs


def read_inputs(
    store: Store,
    suite: Suite | MemorySuite,
    tools: ToolInputs,
    options: RebuildOptions,
    tree: Tree = DISK,
) -> Inputs:
    """Call it inside `Store.writing`. It leaves the store as it was."""
    name, path, head = identity = identify(store, suite)
    reader = SuiteReader(store, name)
    recorded = reader.recorded()
    known = {*(tools.tools or ()), *recorded.capabilities.tools, *recorded.missing.tools}
    stored = stored_suite(reader, recorded)
    stored = stored._replace(keeps_dropped=keeps_dropped(options), tool_names=sorted(known))
    place = open_place(suite, stored, tree)
    invocation = invocation_of(suite, options)
    warnings: list[str] = []
    if isinstance(suite, Suite) and tree is DISK:
        warnings += check_identity(store, suite, identity, place.scenarios, invocation)
        warnings += about_unread_cases(store, name, Path(suite.path), place, known)
    last_list = recorded.capabilities if reader.was_rebuilt() else None
    if tree is not DISK:
        last_list = recorded.capabilities  # a commit may be older than any list
    doubts: list[str] = []
    if tools.tools is not None:
        listed, doubts = with_evidence(
            tools.tools, place, recorded.records, recorded.capabilities.tools
        )
        tools = tools._replace(tools=listed)
    capabilities, about_the_list = choose_capabilities(tools, place, last_list, tree)
    is_given = tools.tools is not None or bool(
        place.harness and tree.exists(place.harness.contract)
    )
    state = _read_state(reader, recorded, capabilities, place, options, is_given=is_given)
    cases = Cases(
        scenarios=place.scenarios,
        in_order=place.scenarios,
        format=place,
        path=path,
        layout=place.layout,
        keeps_dropped=keeps_dropped(options) or place.editor is None,
        label=place.label,
        harness=place.harness is not None,
        invocation=invocation,
    )
    replayed: list[str] = []
    if unwritten := reader.unwritten():
        try:
            scenarios, replayed = as_if_written(unwritten, state, cases)
        except NotAScenario as error:
            raise store.damaged(str(error)) from error
        cases = replace(cases, scenarios=scenarios)
    return Inputs(
        state=state,
        cases=cases,
        policy=policy_of(options),
        options=options,
        reader=reader,
        head=head,
        place=place,
        unwritten=unwritten,
        replayed=replayed,
        warnings=[*warnings, *doubts, *about_the_list],
        doubts=doubts,
    )


def stored_suite(reader: SuiteReader, recorded: RecordedSuite) -> StoredSuite:
    return StoredSuite(
        recorded.layout,
        recorded.records,
        reader.content,
        reader.revisions,
        reader.has_current_needs(),
        homes=reader.homes,
    )


def _read_state(
    reader: SuiteReader,
    recorded: RecordedSuite,
    capabilities: Capabilities,
    place: Place,
    options: RebuildOptions,
    *,
    is_given: bool,
) -> State:
    """Stage the incoming tools, so that the views say what is missing and what is due."""
    history = LedgerHistory(reader, capabilities_digest(capabilities))
    retired = {one.key: one for one in reader.retirements()}
    dropped = {key: recorded.records[key] for key in reader.dropped_keys()}
    changes = capability_changes(recorded.capabilities, capabilities)
    imported = [key for key, one in retired.items() if history.is_imported(one.version)]
    if needs := [dropped[key].needs for key in imported if key in dropped]:
        awaited = awaited_by_imports(needs, capabilities, place)
        changes += going_missing(awaited, recorded.missing, changes)
    with staged(reader.store, recorded.name, recorded.version + 1, changes):
        missing, pending = reader.missing(), reader.pending_restores()
    tools = Toolset(
        present=capabilities,
        missing=missing,
        changes=changes,
        signatures={name: signature_of(d) for name, d in capabilities.tools.items()},
        has_unread_schema=cache(partial(has_unread_schema, capabilities)),
        built_in=place.provided_tools,
        is_given=is_given,
        drop_unknown=options.get("drop_unknown", False),
    )
    return State(recorded, tools, dropped, pending, retired, reader.latest_misfits(), history)
