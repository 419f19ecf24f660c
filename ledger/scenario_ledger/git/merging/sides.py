"""One branch's view of one suite: its ledger, and on top of that what no rebuild has recorded."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.merging.order import arrange_keys
from scenario_ledger.git.trees import is_there
from scenario_ledger.model import Content, Layout, Record, Scenario, State
from scenario_ledger.rebuilding.read import stored_suite
from scenario_ledger.rules.ordering import from_runs
from scenario_ledger.store.connection import Store
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import read_runs
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.recalled import meaning_of
from scenario_ledger.suites.suite import Suite, open_place
from scenario_ledger.suites.syntax.placement import notes_of

_COMMENT = re.compile(r"(?<!\S)#[^\r\n]*")


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.chain = Chain(store)
        self.heads = suite_heads(store)
        self.runs = {run.run for run in read_runs(store)}


@dataclass(slots=True)
class Copy:
    """A scenario as one side has it. Its content is read from the ledger only if it is needed."""

    subject: Scenario | Record
    reader: SuiteReader
    state: State | None  # in that side's ledger
    kept: bool = True  # False once it is removed, or deleted from the suite
    recorded: bool = True  # whether that side's ledger says all this

    @property
    def in_file(self) -> bool:
        return isinstance(self.subject, Scenario)

    @property
    def is_current(self) -> bool:
        """Whether its bytes are the latest. The ledger misses a live scenario's reformatting."""
        return self.in_file or self.state == "dropped"

    @property
    def content(self) -> Content:
        return self.scenario.content

    @property
    def scenario(self) -> Scenario:
        if isinstance(self.subject, Scenario):
            return self.subject
        with self.reader.trusting_content(self.subject.key):
            return self.subject.with_content(self.reader.content(self.subject))

    def means(self, other: "Copy") -> bool:
        """Equal fingerprints settle it, but two branches can give equal content different ones."""
        if self.subject.fingerprint == other.subject.fingerprint:
            return True
        return meaning_of(_with_lf(self.content)) == meaning_of(_with_lf(other.content))

    def is_untouched_since(self, base: "Copy") -> bool:
        """An edited check counts as an edit. A change to a YAML anchor that it uses does not."""
        if not (self.in_file and base.in_file):
            return self.means(base)
        mine, then = self.content, base.content
        source = notes_of(mine.placement).get("source")
        if source and source == notes_of(then.placement).get("source"):
            return True
        return self.means(base) and _with_lf(mine).files == _with_lf(then).files

    def differs_around(self, other: "Copy") -> bool:
        """Whether their comments differ, or their folders' files, or the files that hold them."""
        return _around(self.content) != _around(other.content)


def _with_lf(content: Content) -> Content:
    """Git may store LF where the work tree, and so the ledger, has CRLF."""
    return Content(content.text, content.files and content.files.replace(r"\r\n", r"\n"))


def _around(content: Content) -> tuple[object, ...]:
    notes = notes_of(content.placement)
    return _with_lf(content).files, notes.get("file"), _COMMENT.findall(notes.get("source", ""))


class Whereabouts(NamedTuple):
    """Where a merged suite is, and how it is read."""

    name: str
    path: str | None  # as the ledger spells it
    layout: Layout | None
    suite: Suite | None  # None for a suite in memory


class Side:
    """With no `tree`, or one that lacks the suite, the ledger alone speaks for the side."""

    def __init__(self, ledger: Ledger, where: Whereabouts, tree: Tree | None) -> None:
        self.ledger = ledger
        self.tree = tree
        self.reader = SuiteReader(ledger.store, where.name)
        self.head = ledger.heads.get(where.name)
        recalled = stored_suite(self.reader, self.reader.recorded())
        self.records = recalled.records
        self.place: Place | None = None
        if tree and where.suite:
            try:
                layout = recalled.layout or where.layout
                self.place = open_place(where.suite, recalled._replace(layout=layout), tree)
            except CannotRun:
                if is_there(where.suite, tree):
                    raise
        self._plan = self.reader.unwritten()

    def keys(self) -> set[str]:
        return {*self.records, *(self.place.scenarios if self.place else ())}

    def held(self) -> dict[str, str]:
        """The fingerprint of each scenario that the suite itself holds, as far as is known."""
        if self.place:
            return {key: scenario.fingerprint for key, scenario in self.place.scenarios.items()}
        live = {key: r.fingerprint for key, r in self.records.items() if r.state == "live"}
        unwritten = live | (self._plan.replaces if self._plan else {})
        return {key: fingerprint for key, fingerprint in unwritten.items() if fingerprint}

    def copy(self, key: str) -> Copy | None:
        record = self.records.get(key)
        found = self.place.scenarios.get(key) if self.place else None
        if record is None:
            return found and Copy(found, self.reader, None, recorded=False)
        stored = Copy(record, self.reader, record.state, kept=record.state != "removed")
        if self.place is None or self._is_yet_to_be_written(key, found):
            return stored
        if found is None:
            deleted = record.state == "live"
            return Copy(record, self.reader, "live", False, False) if deleted else stored
        if record.state == "dropped" and self.reader.has_revision(key, found.fingerprint):
            return stored  # an old copy that came back into the file is no edit
        recorded = record.state == "live" and record.fingerprint == found.fingerprint
        return Copy(found, self.reader, record.state, recorded=recorded)

    @cached_property
    def order(self) -> list[str]:
        """Every key, with each retired one in the place that it would return to."""
        stored = keys_in_order(self.reader, self.head.ordering if self.head else None, self.records)
        if self.place is None or self._plan:
            return arrange_keys(stored, [], self.place.scenarios if self.place else ())
        retired = {key for key, record in self.records.items() if record.state == "dropped"}
        present = [key for key in self.place.scenarios if key not in retired]
        return arrange_keys(stored, present, ())

    def _is_yet_to_be_written(self, key: str, found: Scenario | None) -> bool:
        if self._plan is None or key not in self._plan.replaces:
            return False
        return found is None or found.fingerprint == self._plan.replaces[key]


class Ancestor:
    """What both sides started from.

    That is git's merge base, unless the ledgers have shared later versions by a squash or a pick.
    """

    def __init__(self, base: Side | None, one: Side, other: Side, *, may_undo: bool) -> None:
        self.side, self.may_undo = base, may_undo
        forks = (one, _shared_versions(one, other)), (other, _shared_versions(other, one))
        self._fork, self._version = max(forks, key=lambda fork: fork[1])
        self._in_base = _shared_versions(self._fork, base) if base else 0

    def copy(self, key: str) -> Copy | None:
        reader = self._fork.reader
        if self._version > self._in_base and reader.has_entry(key, self._in_base, self._version):
            then = reader.entries_at(self._version, only=key)[key]
            text, files, placement = then.digests
            record = self._fork.records[key]._replace(
                fingerprint=then.fingerprint,
                digest=text or "",
                files_digest=files,
                placement_digest=placement,
            )
            return Copy(record, reader, then.state, kept=then.state != "removed")
        return self.side.copy(key) if self.side else None

    @property
    def order(self) -> list[str]:
        if self.side and self._version <= self._in_base:
            return self.side.order
        reader = self._fork.reader
        ordering = reader.ordering_at(self._version) if self._version else None
        return keys_in_order(reader, ordering, self._fork.records) if ordering else []


def keys_in_order(
    reader: SuiteReader, ordering: str | None, records: Mapping[str, Record]
) -> list[str]:
    by_number = {record.number: key for key, record in records.items()}
    return [by_number[n] for n in from_runs(reader.ordering(ordering))] if ordering else []


def _shared_versions(side: Side, against: Side) -> int:
    """How many of the suite's first versions on one side the other knows."""
    versions = [held for held in side.ledger.chain.versions if held.suite == side.reader.suite]
    unknown = (held.version - 1 for held in versions if not against.ledger.chain.knows(held))
    return next(unknown, len(versions))
