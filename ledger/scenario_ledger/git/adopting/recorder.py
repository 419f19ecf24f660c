"""Appending a version for each state that a suite has been in."""

from typing import NamedTuple

from scenario_ledger.files.tree import Tree
from scenario_ledger.git.adopting.commits import Commit
from scenario_ledger.git.adopting.observed import Evidence, observe
from scenario_ledger.model import Capabilities, Entry, Layout, Link, merge_needs, needs_of
from scenario_ledger.plan import Changes, VersionMetadata
from scenario_ledger.rebuilding.keyless import keyless_forms
from scenario_ledger.rules.links import changed_by_hand
from scenario_ledger.rules.plan import capability_changes, make_plan
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.recalled import Recalled
from scenario_ledger.suites.suite import Suite, open_place


class Today(NamedTuple):
    capabilities: Capabilities
    provided: frozenset[str]
    layout: Layout | None


class Recorder:
    """Use it inside `Store.writing`."""

    def __init__(self, store: Store, name: str, today: Today) -> None:
        self.reader = SuiteReader(store, name)
        self._recorded = self.reader.recorded()
        self.records = self._recorded.records
        self.versions = 0
        self.first_commit: str | None = None
        self._store, self._name, self._today = store, name, today
        self._capabilities: Capabilities | None = None

    def open(self, suite: Suite, tree: Tree) -> Place:
        reader = self.reader
        recalled = Recalled(self._today.layout, self.records, reader.content, reader.revisions)
        return open_place(suite, recalled, tree)

    def record(
        self, suite: Suite, place: Place, found: Capabilities | None, by: Commit | str | None
    ) -> list[Entry]:
        """Returns the entries, apart from those of keys that were only renamed.

        `found` is None where there is no tool list. `by` is a commit, or today's author.
        """
        before, nothing = self._capabilities, Capabilities({}, {})
        now = self._capabilities = found or before
        changes = capability_changes(before or nothing, now or nothing) if now is not before else []
        lost = (now or nothing).absent(needs_of(*(before or nothing)[:2]))
        missing = merge_needs([self.reader.missing(), lost])
        evidence = Evidence(now, missing, self._today.capabilities, self._today.provided)
        renamed = self._renamed_in(place)
        entries = list(
            observe(place.scenarios, self.records, self.reader.content, evidence, renamed)
        )

        author, time, commit = (
            (by.author, by.time, by.id) if isinstance(by, Commit) else (by, None, None)
        )
        recorded, path = self._recorded, path_from_ledger(suite.path, self._store.path)
        links = [Link(new, self._name, old) for old, new in renamed.items()]
        metadata = VersionMetadata("adopt", author, path, place.layout, None, time, commit)
        plan = make_plan(recorded, metadata, Changes(entries, changes, links), place.scenarios)
        if not plan.changes and (plan.ordering, path) == (recorded.ordering, recorded.path):
            return []
        append(self._store, plan)
        self._recorded = self.reader.recorded()
        self.records = self._recorded.records
        self.versions += 1
        self.first_commit = self.first_commit or commit
        return [entry for entry in entries if entry.subject.key not in renamed]

    def _renamed_in(self, place: Place) -> dict[str, str]:
        arrived = [one for key, one in place.scenarios.items() if key not in self.records]
        live = (record for record in self.records.values() if record.state == "live")
        deleted = [record for record in live if record.key not in place.scenarios]
        return changed_by_hand(arrived, deleted, self.reader.content, keyless_forms(place))
