"""One branch's view of one suite: its ledger, and on top of that what no rebuild has recorded."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, LedgerError
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.texts import paths_of
from scenario_ledger.git.trees import is_there
from scenario_ledger.model import Layout, Scenario
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import stored_suite
from scenario_ledger.rules.ordering import arrange, keys_in_order, merge_orders
from scenario_ledger.settings import read_settings
from scenario_ledger.store.connection import Store
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import read_runs
from scenario_ledger.store.suites import SuiteHead, suite_heads
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.suite import Suite, is_gone, open_place


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.chain = Chain(store)
        self.heads = suite_heads(store)
        self.runs = {run.run for run in read_runs(store)}


class SuiteLocation(NamedTuple):
    """Where a merged suite is, and how it is read and rebuilt."""

    name: str
    path: str | None  # as the ledger spells it
    layout: Layout | None
    suite: Suite | None  # None for a suite in memory
    options: RebuildOptions


def locate(head: SuiteHead, ledger: Path) -> SuiteLocation:
    """If the suite has moved since it was recorded, the settings may name its new path."""
    if not head.path:
        return SuiteLocation(head.suite, None, head.layout, None, {})
    paths = (one.suite.path for one in read_settings() if one.suite.name == head.suite)
    path = next(paths, head.label(ledger)) if is_gone(head.label(ledger)) else head.label(ledger)
    configured = read_settings(path, head.suite)[0]
    suite = replace(configured.suite, name=head.suite)
    return SuiteLocation(head.suite, head.path, head.layout, suite, configured.options)


@dataclass(frozen=True)
class Branch:
    label: str
    ledger: Ledger
    tree: Callable[[dict[Path, Path]], Tree | None] = lambda moved: None  # as `CommitTree` takes it
    commit: str | None = None

    def side(self, where: SuiteLocation) -> "Side":
        """It reads the suite from where this branch keeps it, should the other have moved it."""
        head, tree = self.ledger.heads.get(where.name), self.tree({})
        if tree and head and head.path and where.suite:
            own, merged = Path(head.label(self.ledger.store.path)), Path(where.suite.path)
            if own != merged and tree.exists(own):
                tree = self.tree({merged: own})
        return Side(self.ledger, where, tree)

    def base_side(self, where: SuiteLocation) -> "Side":
        """If the suite was broken in an old commit, its ledger speaks for it."""
        with suppress(LedgerError):
            return self.side(where)
        return Side(self.ledger, where, None)


class Side:
    """With no `tree`, or one that lacks the suite, the ledger alone speaks for the side."""

    def __init__(self, ledger: Ledger, where: SuiteLocation, tree: Tree | None) -> None:
        self.ledger, self.where, self.tree = ledger, where, tree
        self.reader = reader = SuiteReader(ledger.store, where.name)
        recorded = reader.recorded()
        self.records = recorded.records
        self.stored_order = keys_in_order(recorded.ordering, self.records)
        self.place: Place | None = None
        if tree and where.suite:
            stored = stored_suite(reader, recorded)._replace(layout=recorded.layout or where.layout)
            try:
                self.place = open_place(where.suite, stored, tree)
            except CannotRun:
                if is_there(where.suite, tree):
                    raise
        self._plan = reader.unwritten()

    def reading(self, tree: Tree) -> "Side":
        """The same ledger with other files. If those do not read, it has none."""
        return Branch("", self.ledger, lambda moved: tree).base_side(self.where)

    @cached_property
    def paths(self) -> set[Path]:
        return paths_of(self.place)

    @cached_property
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
            return found and Copy(found, self.reader, recorded=False)
        stored = Copy(record, self.reader, record, kept=record.state != "removed")
        if self.place is None or self._is_yet_to_be_written(key, found):
            return stored
        if found is None:
            return replace(stored, kept=False, recorded=False) if record.state == "live" else stored
        if record.state == "dropped" and self.reader.has_revision(key, found.fingerprint):
            return stored  # an old copy that came back into the file is no edit
        recorded = record.state == "live" and record.fingerprint == found.fingerprint
        return Copy(found, self.reader, record, recorded=recorded)

    @cached_property
    def order(self) -> list[str]:
        """Every key, with each retired one in the place that it would return to."""
        if self.place is None or self._plan:
            return arrange(self.stored_order, [], self.place.scenarios if self.place else ())
        retired = {key for key, record in self.records.items() if record.state == "dropped"}
        present = [key for key in self.place.scenarios if key not in retired]
        return arrange(self.stored_order, present)

    def _is_yet_to_be_written(self, key: str, found: Scenario | None) -> bool:
        if self._plan is None or key not in self._plan.replaces:
            return False
        return found is None or found.fingerprint == self._plan.replaces[key]


class Ancestor:
    """What both sides started from.

    That is git's merge base, unless the ledgers have shared later versions by a squash or a pick.
    Of several bases, each key comes from the one that changed it since their `root`.
    """

    def __init__(self, bases: Sequence[Side], root: Side | None, one: Side, other: Side) -> None:
        self.bases, self._root = bases, root
        forks = (one, _shared_versions(one, [other])), (other, _shared_versions(other, [one]))
        self._fork, self._version = max(forks, key=lambda fork: fork[1])
        self._in_base = _shared_versions(self._fork, bases)

    def copies(self, key: str) -> list[Copy]:
        """None if the key is new. Several if the bases changed it in different ways."""
        reader = self._fork.reader
        if self._version > self._in_base and reader.has_entry(key, self._in_base, self._version):
            then = reader.entries_at(self._version, only=key)[key]
            text, files, placement = then.digests
            record = self._fork.records[key]._replace(
                state=then.state, fingerprint=then.fingerprint, digest=text or "",
                files_digest=files, placement_digest=placement, seen=None,
            )  # fmt: skip
            return [Copy(record, reader, record, kept=then.state != "removed")]
        found = [copy for base in self.bases if (copy := base.copy(key))]
        root = self._root.copy(key) if self._root else None
        changed = [copy for copy in found if not (root and _agree(copy, root))] or found
        return changed[:1] + [copy for copy in changed[1:] if not _agree(copy, changed[0])]

    @property
    def order(self) -> list[str]:
        if self._version > self._in_base:
            reader = self._fork.reader
            runs = reader.ordering(reader.ordering_at(self._version))
            return keys_in_order(runs, self._fork.records)
        root = self._root.order if self._root else []
        return reduce(partial(merge_orders, root), [base.order for base in self.bases] or [[]])


def _agree(one: Copy, other: Copy) -> bool:
    return one.kept == other.kept and one.is_same(other)


def _shared_versions(side: Side, others: Sequence[Side]) -> int:
    """How many of the suite's first versions on one side the others know."""
    versions = [held for held in side.ledger.chain.versions if held.suite == side.reader.suite]
    unknown = (held for held in versions if not any(o.ledger.chain.knows(held) for o in others))
    return next((held.version - 1 for held in unknown), len(versions))
