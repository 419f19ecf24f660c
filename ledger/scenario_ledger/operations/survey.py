"""The first step of a rebuild: reading it all. No lock outlasts it, so proofs may be slow."""

import os
from contextlib import ExitStack
from typing import Self

from scenario_ledger.errors import CannotRun
from scenario_ledger.formats.capability_lists import tool_schema
from scenario_ledger.formats.container import Recalled
from scenario_ledger.formats.harness.suite import HarnessSuite
from scenario_ledger.formats.memory_suite import MemorySuite
from scenario_ledger.formats.suite import Suite, open_suite
from scenario_ledger.model import Capabilities, NotAScenario
from scenario_ledger.operations.capabilities import (
    Given,
    capabilities_digest,
    capability_changes,
    choose_capabilities,
)
from scenario_ledger.operations.naming import check_identity, identify
from scenario_ledger.operations.options import RebuildOptions
from scenario_ledger.operations.past import LedgerPast
from scenario_ledger.operations.replay import replay
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.ordering import from_runs
from scenario_ledger.rules.situation import Situation
from scenario_ledger.store.append import Draft
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import find_ledger
from scenario_ledger.store.reader import SuiteReader


class Overtaken(CannotRun):
    """Another process moved the suite on since it was read. Starting over is safe."""

    def __init__(self, ledger: os.PathLike[str], suite: str) -> None:
        super().__init__(
            "ledger_busy",
            f"{ledger} is busy: another process rebuilt {suite} meanwhile. Nothing was written. "
            "Run the rebuild again.",
        )


class Survey:
    """The ledger, the suite and the capabilities as they stood at one moment."""

    def __init__(self, suite: Suite | MemorySuite, given: Given, options: RebuildOptions) -> None:
        self.options = options
        self.ledger = find_ledger(options.get("ledger"))
        self.ledger_existed = self.ledger.exists()
        self._store = Store.for_planning(self.ledger, scratch=options.get("dry_run", False))
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            # Whoever writes a suite holds this lock, so it is never read half written.
            with self._store.writing(keep=False), blaming_damage(self._store):
                self._read(suite, given)
            on_failure.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._store.close()

    def _read(self, suite: Suite | MemorySuite, given: Given) -> None:
        store = self._store
        self.name, self.path, self.head = identity = identify(store, suite)
        reader = SuiteReader(store, self.name)
        records = reader.records()
        try:
            layout = self.head.layout if self.head else None
            self.container = open_suite(
                suite, Recalled(layout, records, reader.content, reader.revisions)
            )
        except CannotRun as error:
            if not self.ledger_existed and self.ledger.exists():  # there was no lock to take
                raise Overtaken(self.ledger, self.name) from error
            raise
        self.warnings = [
            f"{path} is left from an earlier write, and could not be removed. Delete it."
            for path in ([] if store.is_scratch else self.container.tidy())
        ]
        if isinstance(suite, Suite):
            self.warnings += check_identity(store, suite, identity, self.container.scenarios)
        self.ordering = from_runs(reader.ordering(self.head.ordering)) if self.head else []
        self.unwritten = reader.unwritten()

        self.recorded = reader.capabilities() if reader.was_rebuilt() else None
        capabilities, warnings = choose_capabilities(given, self.container, self.recorded)
        self.warnings += warnings
        self.capabilities_digest = capabilities_digest(capabilities)
        self.changes = capability_changes(self.recorded or Capabilities({}, {}), capabilities)
        self.past = LedgerPast(reader, self.capabilities_digest)

        # With the incoming capabilities staged, the views say what is missing and what is due.
        draft = Draft(store, self.name)
        for change in self.changes:
            draft.add_capability(*change)
        draft.stage()
        self.situation = Situation(
            label=self.container.label,
            harness=isinstance(self.container, HarnessSuite),
            format=self.container,
            scenarios=dict(self.container.scenarios),
            version=draft.version,
            past=self.past,
            records=records,
            retirements={retired.key: retired for retired in reader.retirements()},
            pending=reader.pending_restores(),
            capabilities=capabilities,
            signatures={name: Signature(tool_schema(d)) for name, d in capabilities.tools.items()},
            missing=reader.missing(),
            agent_version=self.options.get("agent_version") or None,
            drop_unknown=self.options.get("drop_unknown", False),
            no_restore=self.options.get("no_restore", False),
        )
        try:
            self.replayed = replay(self.unwritten, self.container, self.situation)
        except NotAScenario as error:
            raise store.damaged(str(error)) from error
