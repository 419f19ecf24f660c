"""The first step of a rebuild: reading it all. No lock outlasts it, so proofs may be slow."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Action, Capabilities, NotAScenario
from scenario_ledger.plan import CapabilityChange, RecordedSuite
from scenario_ledger.rebuilding.capabilities import (
    Given,
    awaited_by_imports,
    choose_capabilities,
    has_unread_schema,
)
from scenario_ledger.rebuilding.identity import check_identity, identify
from scenario_ledger.rebuilding.invocation import invocation_of
from scenario_ledger.rebuilding.keyless import keyless_forms
from scenario_ledger.rebuilding.ledger_past import LedgerPast
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.replay import replay
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.plan import capabilities_digest, capability_changes, going_missing
from scenario_ledger.rules.situation import Situation
from scenario_ledger.store.append import stage
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import find_ledger
from scenario_ledger.store.reader import SuiteReader, WritePlan
from scenario_ledger.store.suites import SuiteHead
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.places.recalled import Recalled
from scenario_ledger.suites.suite import Suite, open_place
from scenario_ledger.tools.definitions import tool_schema


class Overtaken(CannotRun):
    """Another process moved the suite on since it was read. Starting over is safe."""

    def __init__(self, ledger: os.PathLike[str], suite: str) -> None:
        super().__init__(
            "ledger_busy",
            f"{ledger} is busy: another process rebuilt {suite} meanwhile. Nothing was written. "
            "Run the rebuild again.",
        )


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """The ledger, the suite and the capabilities as they stood at one moment."""

    options: RebuildOptions
    ledger: Path
    name: str
    path: str | None
    head: SuiteHead | None
    place: Place
    before: RecordedSuite
    unwritten: WritePlan | None
    recorded: Capabilities | None  # None until a rebuild has recorded a tool list
    changes: Sequence[CapabilityChange]
    capabilities_digest: str
    past: LedgerPast
    situation: Situation
    replayed: Sequence[str]
    warnings: Sequence[str]
    action: Action = "rebuild"

    def supposing(self, **changes: Any) -> Self:
        """A copy whose situation has these fields changed."""
        return replace(self, situation=replace(self.situation, **changes))

    def warned(self, *warnings: str) -> Self:
        """A copy that has these warnings too."""
        return replace(self, warnings=[*self.warnings, *warnings])


@contextmanager
def read(suite: Suite | MemorySuite, given: Given, options: RebuildOptions) -> Iterator[Survey]:
    """The ledger stays open, but unlocked, for the rules' questions about the past."""
    ledger = find_ledger(options.get("ledger"), suite)
    existed = ledger.exists()
    with Store.for_planning(ledger, scratch=options.get("dry_run", False)) as store:
        # Whoever writes a suite holds this lock, so it is never read half written.
        with store.writing(keep=False), blaming_damage(store):
            try:
                survey = _survey(store, suite, given, options)
            except CannotRun as error:
                if not existed and ledger.exists():  # there was no lock to take
                    raise Overtaken(ledger, identify(store, suite).name) from error
                raise
        yield survey


def recalled_by(reader: SuiteReader, head: SuiteHead | None) -> Recalled:
    layout = head.layout if head else None
    return Recalled(layout, reader.records(), reader.content, reader.revisions)


def _survey(
    store: Store, suite: Suite | MemorySuite, given: Given, options: RebuildOptions
) -> Survey:
    name, path, head = identity = identify(store, suite)
    reader = SuiteReader(store, name)
    before = reader.recorded()
    recalled = Recalled(before.layout, before.records, reader.content, reader.revisions)
    place = open_place(suite, recalled)
    invocation = invocation_of(suite, options)
    warnings: list[str] = []
    if isinstance(suite, Suite):
        warnings += check_identity(store, suite, identity, place.scenarios, invocation)
    recorded = reader.capabilities() if reader.was_rebuilt() else None
    capabilities, about_capabilities = choose_capabilities(given, place, recorded)
    declared = options.get("provided_tools")
    if declared is None and given.tools is None:
        declared = before.capabilities.provided
    capabilities = capabilities._replace(provided=frozenset(declared or ()))
    digest = capabilities_digest(capabilities)
    changes = capability_changes(recorded or Capabilities({}, {}), capabilities)
    past, unwritten = LedgerPast(reader, digest), reader.unwritten()
    retirements = {retired.key: retired for retired in reader.retirements()}
    provided = capabilities.provided | place.provided_tools
    imported = [
        recalled.records[key].needs
        for key, retired in retirements.items()
        if retired.state == "dropped" and past.is_imported(retired.version)
    ]
    if imported:
        awaited = awaited_by_imports(imported, capabilities, place, provided)
        changes += going_missing(awaited, before.missing, changes)

    # With the incoming capabilities staged, the views say what is missing and what is due.
    stage(store, name, before.version + 1, changes)
    missing, pending = reader.missing(), reader.pending_restores()
    as_found = Situation(
        label=place.label,
        invocation=invocation,
        harness=place.harness is not None,
        place=place,
        keyless_forms=keyless_forms(place),
        scenarios=place.scenarios,
        version=before.version + 1,
        past=past,
        records=recalled.records,
        retirements=retirements,
        pending=pending,
        capabilities=capabilities,
        signatures={tool: Signature(tool_schema(d)) for tool, d in capabilities.tools.items()},
        has_unread_schema=cache(partial(has_unread_schema, capabilities)),
        redefined=frozenset(c.name for c in changes if c.kind == "tool" and c.definition),
        provided=provided,
        missing=missing,
        agent_version=options.get("agent_version") or None,
        drop_unknown=options.get("drop_unknown", False),
        no_restore=options.get("no_restore", False),
        max_drops=options.get("max_drops"),
        max_removals=options.get("max_removals"),
    )
    try:
        situation, replayed = replay(unwritten, as_found)
    except NotAScenario as error:
        raise store.damaged(str(error)) from error
    return Survey(
        options=options,
        ledger=store.path,
        name=name,
        path=path,
        head=head,
        place=place,
        before=before,
        unwritten=unwritten,
        recorded=recorded,
        changes=changes,
        capabilities_digest=digest,
        past=past,
        situation=situation,
        replayed=replayed,
        warnings=[*warnings, *about_capabilities],
    )
