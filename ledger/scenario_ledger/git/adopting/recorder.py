"""Appending a version for each state that a suite has been in."""

from collections.abc import Sequence
from typing import NamedTuple

from scenario_ledger.files.tree import Tree
from scenario_ledger.git.adopting.commits import Commit
from scenario_ledger.git.adopting.observed import Evidence, observe
from scenario_ledger.model import Capabilities, Entry, Layout, Link, Needs, merge_needs
from scenario_ledger.rebuilding.capabilities import (
    capabilities_digest,
    capability_changes,
    newly_missing,
)
from scenario_ledger.rebuilding.keyless import keyless_forms
from scenario_ledger.rules.links import changed_by_hand
from scenario_ledger.rules.ordering import arrange, to_runs
from scenario_ledger.store.append import Draft, Heading, suite_digest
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
        self.records = self.reader.records()
        self.versions = 0
        self.first_commit: str | None = None
        self._store, self._name, self._today = store, name, today
        self._capabilities: Capabilities | None = None
        self._order: Sequence[int] = ()
        self._path: str | None = None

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
        lost = (now or nothing).absent(Needs(*(tuple(names) for names in before or nothing)))
        missing = merge_needs([self.reader.missing(), lost])
        evidence = Evidence(now, missing, self._today.capabilities, self._today.provided)
        renamed = self._renamed_in(place)
        entries = list(
            observe(place.scenarios, self.records, self.reader.content, evidence, renamed)
        )

        numbers = {key: record.number for key, record in self.records.items()}
        added = (entry.subject.key for entry in entries if entry.kind == "added")
        new_numbers = {key: number for number, key in enumerate(added, len(numbers) + 1)}
        numbers |= new_numbers
        order = arrange(self._order, [numbers[key] for key in place.scenarios], ())
        path = path_from_ledger(suite.path, self._store.path)
        if not (entries or changes or order != self._order or path != self._path):
            return []

        draft = Draft(self._store, self._name)
        listed = merge_needs(entry.missing or Needs() for entry in entries)
        for change in (*changes, *newly_missing(listed, missing)):
            draft.add_capability(*change)
        draft.add_keys(new_numbers)
        draft.add_entries(entries)
        draft.add_links(Link(new, self._name, old) for old, new in renamed.items())
        author, time, commit = (
            (by.author, by.time, by.id) if isinstance(by, Commit) else (by, None, None)
        )
        fingerprints = {key: scenario.fingerprint for key, scenario in place.scenarios.items()}
        draft.seal(
            Heading(
                action="adopt",
                agent_version=None,
                author=author,
                path=path,
                layout=place.layout,
                ordering=to_runs(order),
                digest=suite_digest(fingerprints),
                capabilities_digest=capabilities_digest(now or nothing),
                recorded_at=time,
                git_commit=commit,
            )
        )
        self._order, self._path, self.records = order, path, self.reader.records()
        self.versions += 1
        self.first_commit = self.first_commit or commit
        return [entry for entry in entries if entry.subject.key not in renamed]

    def _renamed_in(self, place: Place) -> dict[str, str]:
        arrived = [one for key, one in place.scenarios.items() if key not in self.records]
        live = (record for record in self.records.values() if record.state == "live")
        deleted = [record for record in live if record.key not in place.scenarios]
        return changed_by_hand(arrived, deleted, self.reader.content, keyless_forms(place))
