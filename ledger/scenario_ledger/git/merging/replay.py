"""Appending the branch's versions to the trunk's ledger, and then what the merge itself decided."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from scenario_ledger.git.merging.order import arrange_keys
from scenario_ledger.git.merging.sides import Copy, Whereabouts, keys_in_order
from scenario_ledger.git.merging.verdicts import Verdict
from scenario_ledger.model import (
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
from scenario_ledger.plan import CapabilityChange, Changes, Origin, VersionMetadata
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store import chain
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import suite_heads

REMOVED_IN_MERGE = "left out when two branches were merged"

_EDITS: dict[State | None, Kind] = {"live": "changed", "dropped": "amended"}

_NEVER_HAD = object()

Capability = tuple[CapabilityKind, str]


class Replay:
    """One suite of the merged ledger. Use it inside `Store.writing`."""

    def __init__(
        self, store: Store, where: Whereabouts, verdicts: Mapping[str, Verdict], order: list[str]
    ) -> None:
        self._store, self._where, self._verdicts, self._order = store, where, verdicts, order
        self._reader = reader = SuiteReader(store, where.name)
        records = reader.records()
        self.numbers = {key: record.number for key, record in records.items()}
        self._now = {key: Copy(record, reader, record.state) for key, record in records.items()}
        head = suite_heads(store).get(where.name)
        self._stored_order = keys_in_order(reader, head.ordering if head else None, records)
        self._capabilities = _definitions(reader)
        self._trunks_capabilities = dict(self._capabilities)
        self._branch_began_with: dict[Capability, Json] = {}
        self._aliases: list[str] = []
        self._entries: list[Entry] = []
        self._capability_changes: list[CapabilityChange] = []
        self.has_appended = False

    def state(self, key: str) -> State | None:
        return copy.state if (copy := self._now.get(key)) else None

    def dropped(self) -> set[str]:
        return {key for key, copy in self._now.items() if copy.state == "dropped"}

    def vouch_for(self, hash: str) -> None:
        """Record a second hash for a version that the trunk has, so `verify --head` accepts it."""
        self._aliases.append(hash)

    def append(self, version: chain.VersionRow, rows: chain.Rows, branch: SuiteReader) -> None:
        for change in rows.capability_changes:
            self._change_capability(change, branch)
        for row in rows.entries:
            self._replay(row, branch)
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
        )
        self._seal(metadata, copied)

    def close(self, author: str | None, *, rebuild_follows: bool) -> None:
        """Record each verdict that the versions did not bring about, if there is any."""
        for (kind, name), began in self._branch_began_with.items():
            self._keep_trunks_change(kind, name, began)
        is_out_of_order = self._would_lose_its_order()
        for key in self._order:
            if verdict := self._verdicts.get(key):
                is_new = self.state(key) is None
                self._enforce(key, verdict, rebuild_follows and not (is_new and is_out_of_order))
        if self._aliases or is_out_of_order or self._entries or self._capability_changes:
            origins = [Origin(alias, None) for alias in self._aliases]
            self._seal(self._metadata("merge", author), Changes(origins=origins))

    def ensure_a_version(self, author: str | None) -> None:
        """A write plan needs a version that has no receipt yet."""
        if not self.has_appended:
            self._seal(self._metadata("merge", author), Changes())

    def _would_lose_its_order(self) -> bool:
        """A suite's file cannot say where its dropped keys go, so the ledger may have to."""
        stored = [key for key in self._order if key in self.numbers]
        if not self.has_appended:
            stored = self._stored_order
        kept = [
            key for key in self._order if key in self._verdicts and self._verdicts[key].copy.kept
        ]
        implied = arrange_keys(stored, (key for key in kept if self.state(key) != "dropped"), kept)
        return [*filter(set(kept).__contains__, implied)] != kept

    def _replay(self, row: chain.EntryRow, branch: SuiteReader) -> None:
        """The merge table: what an entry from the branch means, given the trunk's state."""
        key, kind, state = row.key, row.kind, self.state(row.key)
        incoming = Copy(_record(row), branch, None)
        kept = key in self._verdicts and self._verdicts[key].copy.kept
        if state is None:
            if kind == "added":
                self._add(_entry(row, "added"), incoming, "live")
        elif state == "removed":
            if kind == "returned" and kept:
                self._add(_entry(row, "returned"), incoming, "live")
        elif kind == "removed":
            if not kept or not self._verdicts[key].combined:
                self._add(_entry(row, "removed"), self._now[key], "removed")
        elif kind != "added":
            now = self._now[key]
            edited = branch.fingerprint_before(key, row.seq) != row.fingerprint
            newest = incoming if edited or incoming.means(now) else now
            if (kind, state) == ("drop", "live"):
                self._add(_entry(row, "drop"), newest, "dropped")
            elif (kind, state) == ("restore", "dropped"):
                self._add(_entry(row, "restore"), newest, "live")
            elif (kind, state) == ("restore_failed", "dropped"):
                self._add(_entry(row, "restore_failed"), now, "dropped")
            elif (edited and not incoming.means(now)) or _is_reread(kind, incoming, now):
                self._edit(incoming)

    def _enforce(self, key: str, verdict: Verdict, rebuild_follows: bool) -> None:
        copy, state = verdict.copy, self.state(key)
        if rebuild_follows and not (copy.recorded or verdict.combined) and state != "dropped":
            return  # the rebuild records it, and applies its own rules to it
        for overruled in verdict.overruled:
            if not self._reader.has_revision(key, overruled.subject.fingerprint):
                self._revise(key, overruled)
        if copy.kept:
            self._revise(key, copy)
        elif self.state(key) in ("live", "dropped") and (copy.recorded or verdict.combined):
            removal = Entry("removed", copy.subject, reason=REMOVED_IN_MERGE)
            self._add(removal, self._now[key], "removed")

    def _revise(self, key: str, copy: Copy) -> None:
        """Give a key this content, bringing it back first if it is not there."""
        now = self._now.get(key)
        if now is None or now.state == "removed":
            self._add(Entry("returned" if now else "added", copy.subject), copy, "live")
        elif not copy.means(now) or (
            now.state == "dropped" and copy.in_file and copy.content != now.content
        ):
            self._edit(copy)

    def _edit(self, copy: Copy) -> None:
        state = self.state(copy.subject.key)
        self._add(Entry(_EDITS[state], copy.subject), copy, state)

    def _add(self, entry: Entry, copy: Copy, state: State | None) -> None:
        key, subject, now = copy.subject.key, copy.subject, self._now.get(copy.subject.key)
        if now is None:
            self.numbers[key] = len(self.numbers) + 1
        elif copy is not now and copy.means(now):
            subject = subject._replace(fingerprint=now.subject.fingerprint)
        copy = replace(copy, subject=subject, state=state)
        is_stored = copy.reader.store is self._store
        self._entries.append(entry._replace(subject=subject if is_stored else copy.scenario))
        self._now[key] = copy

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
        append(self._store, make_plan(self._reader.recorded(), metadata, changes, self._order))
        self._entries, self._capability_changes, self.has_appended = [], [], True


def _definitions(reader: SuiteReader) -> dict[Capability, Json]:
    """Every capability that the suite has known. A missing one is defined as None."""
    present, missing = reader.capabilities(), reader.missing()
    tools = dict.fromkeys(missing.tools) | present.tools
    sub_goals = dict.fromkeys(missing.sub_goals) | present.sub_goals
    return {
        **{("tool", name): definition for name, definition in tools.items()},
        **{("sub_goal", name): definition for name, definition in sub_goals.items()},
        **{("provided", name): {"name": name} for name in present.provided},
    }


def _is_reread(kind: str, incoming: Copy, now: Copy) -> bool:
    """A new mapping can change the needs or the name of unchanged content."""
    mine, theirs = now.subject, incoming.subject
    differs = (mine.name, mine.needs) != (theirs.name, theirs.needs)
    return kind in _EDITS.values() and differs and incoming.means(now)


def _record(row: chain.EntryRow) -> Record:
    return Record(
        row.key, row.name, needs_from_json(row.needs), row.fingerprint, row.content, row.files,
        row.placement, 0, "live", row.version, row.reason, None,
    )  # fmt: skip


def _entry(row: chain.EntryRow, kind: Kind) -> Entry:
    missing = None if row.missing is None else needs_from_json(row.missing)
    proof, gate = cast(Any, row.proof), cast(Any, row.gate)
    return Entry(
        kind, _record(row), missing, row.reason, row.agent_version, proof, gate, row.imported_from
    )
