"""One suite of the merged ledger: the branch's versions, then one that records the verdicts.

Copying a version decides nothing. It knows no verdict, and only keeps each entry legal.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.sides import SuiteLocation
from scenario_ledger.git.merging.verdicts import Verdict
from scenario_ledger.model import (
    STATE_AFTER,
    Action,
    CapabilityKind,
    Entry,
    Json,
    Kind,
    Link,
    Record,
    Rename,
    State,
    needs_from_json,
)
from scenario_ledger.plan import CapabilityChange, Changes, Origin, RecordedSuite, VersionMetadata
from scenario_ledger.rules.ordering import arrange, keys_in_order
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store import chain
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader

REMOVED_IN_MERGE = "left out when two branches were merged"

_EDITS: dict[State | None, Kind] = {"live": "changed", "dropped": "amended"}

_NEVER_HAD = object()

Capability = tuple[CapabilityKind, str]


class Replay:
    """Use it inside `Store.writing`."""

    def __init__(self, store: Store, where: SuiteLocation, order: list[str]) -> None:
        self._store, self._where, self._order = store, where, order
        self._reader = reader = SuiteReader(store, where.name)
        before = reader.recorded()
        self._records = dict(before.records)
        self.numbers = {key: record.number for key, record in before.records.items()}
        self.states = {key: record.state for key, record in before.records.items()}
        self._now = {key: Copy(record, reader) for key, record in before.records.items()}
        self._stored_order = keys_in_order(before.ordering, before.records)
        self._capabilities = _definitions(before)
        self._trunks_capabilities = dict(self._capabilities)
        self._branch_began_with: dict[Capability, Json] = {}
        self._entries: list[Entry] = []
        self._capability_changes: list[CapabilityChange] = []
        self.has_appended = self._is_due = False

    def dropped(self) -> set[str]:
        return {key for key, state in self.states.items() if state == "dropped"}

    def append(self, version: chain.VersionRow, rows: chain.Rows, branch: SuiteReader) -> None:
        for change in rows.capability_changes:
            self._change_capability(change, branch)
        for row in rows.entries:
            self._copy_entry(row, branch)
        origins = [Origin(row.hash, row.rows and branch.text(row.rows)) for row in rows.origins]
        is_original = not any(origin.rows for origin in rows.origins)
        origins.append(
            Origin(version.hash, chain.sealed_text(version, rows) if is_original else None)
        )
        copied = Changes(
            links=[Link(*row[3:]) for row in rows.links if row.key in self._now],
            renames=[Rename._make(row[3:]) for row in rows.name_changes],
            misfits={row.key: row.why for row in rows.misfit_changes if row.key in self._now},
            origins=origins,
            texts=[text.body for text in rows.contents],  # so a skipped entry keeps its content
        )
        metadata = self._metadata(cast(Action, version.action), version.author)._replace(
            agent_version=version.agent_version,
            recorded_at=version.recorded_at,
            git_commit=version.git_commit,
            format=max(version.format, 2),  # says how its needs were read; format 1 had no origins
        )
        self._seal(metadata, copied)

    def record(self, verdicts: Mapping[str, Verdict], *, rebuild_follows: bool) -> None:
        """Add what it takes for the ledger to end as the verdicts say."""
        kept = [key for key in self._order if key in verdicts and verdicts[key].copy.kept]
        loses_order = self._would_lose_order(kept)
        for key in filter(verdicts.__contains__, self._order):
            (copy, overruled, combined), state = verdicts[key], self.states.get(key)
            is_seen_by_rebuild = state != "dropped" and not (state is None and loses_order)
            if rebuild_follows and is_seen_by_rebuild and not (copy.recorded or combined):
                continue  # the rebuild records it, and applies its own rules to it
            for other in overruled:
                if not self._reader.has_revision(key, other.subject.fingerprint):
                    self._revise(other)
            if copy.kept:
                self._revise(copy)
            elif self.states.get(key) in _EDITS and (copy.recorded or combined):
                self._add(Entry("removed", copy.subject, reason=REMOVED_IN_MERGE), self._now[key])
        self._is_due = loses_order

    def close(self, author: str | None, aliases: list[str], *, is_needed: bool) -> None:
        """`aliases` are other hashes of the trunk's versions, for `verify --head` to accept."""
        for (kind, name), began in self._branch_began_with.items():
            self._keep_trunks_change(kind, name, began)
        if is_needed or self._is_due or aliases or self._entries or self._capability_changes:
            origins = [Origin(alias, None) for alias in aliases]
            self._seal(self._metadata("merge", author), Changes(origins=origins))

    def _would_lose_order(self, kept: list[str]) -> bool:
        """A suite's file cannot say where its dropped keys go, so the ledger may have to."""
        present = [key for key in kept if self.states.get(key) != "dropped"]
        implied = arrange(self._stored_order, present, kept)
        return [*filter(set(kept).__contains__, implied)] != kept

    def _copy_entry(self, row: chain.EntryRow, branch: SuiteReader) -> None:
        """An entry that cannot follow the key's state here still brings its edit, if it has one."""
        kind, state = cast(Kind, row.kind), self.states.get(row.key)
        incoming, now = Copy(_record(row), branch), self._now.get(row.key)
        if now is None or state == "removed":
            if kind == ("returned" if now else "added"):
                self._add(_entry(row), incoming)
        elif kind == "removed" or (kind, state) == ("restore_failed", "dropped"):
            self._add(_entry(row), now)
        elif kind != "added":
            is_edit = branch.fingerprint_before(row.key, row.seq) != row.fingerprint
            if (kind, state) in (("drop", "live"), ("restore", "dropped")):
                self._add(_entry(row), incoming if is_edit or incoming.means(now) else now)
            elif (is_edit and not incoming.means(now)) or (
                kind in _EDITS.values() and _is_reread(incoming, now)
            ):
                self._add(Entry(_EDITS[state], incoming.subject), incoming)

    def _revise(self, copy: Copy) -> None:
        """Give a key this content, bringing it back first if it is not there."""
        now, state = self._now.get(copy.subject.key), self.states.get(copy.subject.key)
        if now is None or state == "removed":
            self._add(Entry("returned" if now else "added", copy.subject), copy)
        elif (
            not copy.means(now)
            or (copy.in_file and _is_reread(copy, now))
            or (state == "dropped" and not copy.is_same(now))
        ):
            self._add(Entry(_EDITS[state], copy.subject), copy)

    def _add(self, entry: Entry, copy: Copy) -> None:
        key, now = copy.subject.key, self._now.get(copy.subject.key)
        if now is None:
            self.numbers[key] = len(self.numbers) + 1
        elif copy is not now and copy.means(now):
            copy = replace(copy, subject=copy.subject._replace(fingerprint=now.subject.fingerprint))
        is_stored = copy.reader.store is self._store
        self._entries.append(entry._replace(subject=copy.subject if is_stored else copy.scenario))
        self._now[key], self.states[key] = copy, STATE_AFTER[entry.kind]

    def _change_capability(self, change: chain.CapabilityRow, branch: SuiteReader) -> None:
        kind, name = cast(CapabilityKind, change.kind), change.name
        if (kind, name) not in self._branch_began_with:
            began = branch.definition_before(kind, name, change.seq, default=_NEVER_HAD)
            self._branch_began_with[kind, name] = began
        definition = branch.definition(change.definition)
        if (kind, name) not in self._capabilities or self._capabilities[kind, name] != definition:
            self._set_capability(kind, name, definition, change.position)

    def _keep_trunks_change(self, kind: CapabilityKind, name: str, began: Json) -> None:
        """The trunk's change stands if the branch undid its own, and a loss stands regardless."""
        if (kind, name) in self._trunks_capabilities:
            trunks, now = self._trunks_capabilities[kind, name], self._capabilities[kind, name]
            if trunks != now and (began == now or (trunks is None and began is not None)):
                earlier = self._reader.definitions(kind, name)
                self._set_capability(kind, name, trunks, trunks and earlier[-1].position)

    def _set_capability(
        self, kind: CapabilityKind, name: str, definition: Json, position: int | None
    ) -> None:
        self._capability_changes.append(CapabilityChange(kind, name, definition, position))
        self._capabilities[kind, name] = definition

    def _metadata(self, action: Action, author: str | None) -> VersionMetadata:
        return VersionMetadata(action, author, self._where.path, self._where.layout)

    def _seal(self, metadata: VersionMetadata, changes: Changes) -> None:
        changes = replace(changes, entries=self._entries, capabilities=self._capability_changes)
        plan = make_plan(self._reader.recorded(self._records), metadata, changes, self._order)
        append(self._store, plan)
        for entry in self._entries:
            self._records |= self._reader.records(only=entry.subject.key)
        self._stored_order = list(plan.order)
        self._entries, self._capability_changes, self.has_appended = [], [], True


def _definitions(recorded: RecordedSuite) -> dict[Capability, Json]:
    """Every capability that the suite has known. A missing one is defined as None."""
    present, missing = recorded.capabilities, recorded.missing
    tools = dict.fromkeys(missing.tools) | present.tools
    sub_goals = dict.fromkeys(missing.sub_goals) | present.sub_goals
    return {
        **{("tool", name): definition for name, definition in tools.items()},
        **{("sub_goal", name): definition for name, definition in sub_goals.items()},
        **{("provided", name): {"name": name} for name in present.provided},
    }


def _is_reread(new: Copy, now: Copy) -> bool:
    """A new mapping can change the needs or the name of unchanged content."""
    mine, theirs = now.subject, new.subject
    return (mine.name, mine.needs) != (theirs.name, theirs.needs) and new.means(now)


def _record(row: chain.EntryRow) -> Record:
    return Record(
        row.key, row.name, needs_from_json(row.needs), row.fingerprint, row.content, row.files,
        row.placement, 0, "live", row.version, row.reason, None,
    )  # fmt: skip


def _entry(row: chain.EntryRow) -> Entry:
    missing = None if row.missing is None else needs_from_json(row.missing)
    details: Any = row.reason, row.agent_version, row.proof, row.gate, row.imported_from
    return Entry(cast(Kind, row.kind), _record(row), missing, *details)
