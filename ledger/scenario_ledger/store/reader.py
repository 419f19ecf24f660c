"""One suite's state, read from the views."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import NamedTuple

from peewee import fn

from scenario_ledger.model import (
    Capabilities,
    CapabilityKind,
    Content,
    Json,
    Needs,
    NotAScenario,
    Record,
    Retirement,
    State,
    needs_from_json,
    needs_of,
    sha256,
)
from scenario_ledger.store import models
from scenario_ledger.store.connection import Store
from scenario_ledger.store.models import (
    CapabilityChanges,
    Contents,
    Entries,
    Misfits,
    PendingRestores,
    Receipts,
    RetiredNames,
    ScenarioKeys,
    ScenarioNeeds,
    Scenarios,
    Versions,
    WritePlans,
)
from scenario_ledger.wording import code

_WITH_TOOLS = ("rebuild", "restore", "rename", "adopt")


class WritePlan(NamedTuple):
    version: int
    replaces: dict[str, str | None]


class PastVersion(NamedTuple):
    action: str
    agent_version: str | None
    capabilities_digest: str


class PastDefinition(NamedTuple):
    name: str
    version: int
    position: int
    definition: Json


class PastRecord(NamedTuple):
    """A key in some version: its content, and the entry that gave it the state it had."""

    state: State
    version: int
    fingerprint: str
    missing: str | None
    reason: str | None
    agent_version: str | None
    imported_from: str | None
    digests: list[str | None]

    @property
    def live(self) -> bool:
        return self.state == "live"


class SuiteReader:
    def __init__(self, store: Store, suite: str) -> None:
        self.store = store
        self.suite = suite
        self._placement = lru_cache(16)(self.text)  # most scenarios of a file have one placement

    def records(self, only: str | None = None) -> dict[str, Record]:
        """Every key's record in order of number, or `only` that key's."""
        query = (
            Scenarios.select(
                Scenarios.key, Scenarios.name, Scenarios.needs, Entries.fingerprint,
                Entries.content, Entries.files, Entries.placement, Scenarios.number,
                Scenarios.state, Entries.version, Entries.reason, Entries.gate,
            )
            .join(Entries, on=Entries.seq == Scenarios.seq)
            .where(Scenarios.suite == self.suite)
        )  # fmt: skip
        if only is None:
            query = query.order_by(Scenarios.number)
        else:
            query = query.where(Scenarios.key == only)
        return {
            key: Record(key, name, needs_from_json(needs), *rest)
            for key, name, needs, *rest in self.store.rows(query)
        }

    def retirements(self, folded_key: str | None = None) -> list[Retirement]:
        columns = (getattr(RetiredNames, name) for name in Retirement._fields)
        query = RetiredNames.select(*columns).where(RetiredNames.suite == self.suite)
        if folded_key is not None:
            query = query.where(RetiredNames.folded_key == folded_key)
        return [
            Retirement._make([*fields, needs_from_json(missing) if missing else Needs()])
            for *fields, missing in self.store.rows(query)
        ]

    def pending_restores(self) -> list[str]:
        query = PendingRestores.select(PendingRestores.key).where(
            PendingRestores.suite == self.suite
        )
        return [key for (key,) in self.store.rows(query.order_by(PendingRestores.number))]

    def waiting_for(self, only: str | None = None) -> dict[str, Needs]:
        """What each retired scenario lacks now, or what `only` one key does."""
        view = ScenarioNeeds
        query = view.select(view.key, view.kind, view.capability).where(
            (view.suite == self.suite) & (view.state != "live") & view.is_missing
        )
        by_key: dict[str, list[tuple[str, str]]] = {}
        for key, kind, name in self.store.rows(
            query if only is None else query.where(view.key == only)
        ):
            by_key.setdefault(key, []).append((kind, name))
        return {key: _as_needs(rows) for key, rows in by_key.items()}

    def capabilities(self) -> Capabilities:
        view = models.Capabilities
        query = view.select(view.kind, view.name, view.definition).where(
            (view.suite == self.suite) & view.present
        )
        present = Capabilities({}, {})
        for kind, name, definition in self.store.rows(query):
            (present.tools if kind == "tool" else present.sub_goals)[name] = self._json(definition)
        return present

    def missing(self) -> Needs:
        view = models.Capabilities
        query = view.select(view.kind, view.name).where((view.suite == self.suite) & ~view.present)
        return _as_needs(self.store.rows(query))

    def definitions(self, kind: CapabilityKind, only: str | None = None) -> list[PastDefinition]:
        """Every definition that was ever recorded, or `only` one name's, oldest first."""
        changes = CapabilityChanges
        query = (
            changes.select(changes.name, changes.version, changes.position, Contents.body)
            .join(Contents, on=Contents.digest == changes.definition)
            .where((changes.suite == self.suite) & (changes.kind == kind))
            .order_by(changes.seq)
        )
        if only is not None:
            query = query.where(changes.name == only)
        return [
            PastDefinition(name, version, position, self._json(body))
            for name, version, position, body in self.store.rows(query)
        ]

    def versions(self) -> dict[int, PastVersion]:
        columns = (getattr(Versions, name) for name in PastVersion._fields)
        query = Versions.select(Versions.version, *columns).where(Versions.suite == self.suite)
        rows = self.store.rows(query.order_by(Versions.version))
        return {version: PastVersion(*rest) for version, *rest in rows}

    def entries_at(self, version: int, only: str | None = None) -> dict[str, PastRecord]:
        """Each key as of `version`, in order of number, or `only` one key."""
        so_far, cause = Entries.again("so_far"), Entries.again("cause")
        latest = so_far.select(fn.max(so_far.seq)).where(
            (so_far.suite == self.suite)
            & (so_far.key == ScenarioKeys.key)
            & (so_far.version <= version)
        )
        latest_cause = latest.where((so_far.state != "dropped") | (so_far.kind == "drop"))
        query = (
            ScenarioKeys.select(
                ScenarioKeys.key, Entries.state, cause.version, Entries.fingerprint,
                cause.missing, cause.reason, cause.agent_version, cause.imported_from,
                Entries.content, Entries.files, Entries.placement,
            )
            .join(Entries, on=Entries.seq == latest)
            .join(cause, on=cause.seq == latest_cause)
            .where(ScenarioKeys.suite == self.suite)
            .order_by(ScenarioKeys.number)
        )  # fmt: skip
        rows = self.store.rows(query if only is None else query.where(ScenarioKeys.key == only))
        return {
            key: PastRecord._make([*fields, [text, files, placement]])
            for key, *fields, text, files, placement in rows
        }

    def misfits(self) -> dict[str, str]:
        """Why each live scenario that no longer fits its tools does not."""
        query = Misfits.select(Misfits.key, Misfits.why).where(Misfits.suite == self.suite)
        return dict(self.store.rows(query))

    def was_rebuilt(self) -> bool:
        """Until then no tool list is recorded, not even an empty one."""
        rebuilt = (Versions.suite == self.suite) & Versions.action.in_(_WITH_TOOLS)
        return bool(self.store.rows(Versions.select(Versions.seq).where(rebuilt).limit(1)))

    def has_revision(self, key: str, fingerprint: str) -> bool:
        query = "SELECT 1 FROM entries WHERE key = ? AND suite = ? AND fingerprint = ? LIMIT 1"
        return bool(self.store.fetch(query, key, self.suite, fingerprint))

    def has_entry(self, key: str, after: int, until: int) -> bool:
        """Whether anything happened to a key after one version, up to and including another."""
        query = "SELECT 1 FROM entries WHERE key = ? AND suite = ? AND version > ? AND version <= ?"
        return bool(self.store.fetch(query, key, self.suite, after, until))

    def fingerprint_before(self, key: str, seq: int) -> str | None:
        query = (
            "SELECT fingerprint FROM entries WHERE key = ? AND suite = ? AND seq < ? "
            "ORDER BY seq DESC LIMIT 1"
        )
        return next((found for (found,) in self.store.fetch(query, key, self.suite, seq)), None)

    def first_revision(self, key: str) -> tuple[str, Content] | None:
        query = (
            "SELECT fingerprint, content, files, placement FROM entries "
            "WHERE key = ? AND suite = ? ORDER BY seq LIMIT 1"
        )
        for fingerprint, *digests in self.store.fetch(query, key, self.suite):
            with self.trusting_content(key):
                return fingerprint, self.content_of(digests)
        return None

    def definition(self, digest: str | None) -> Json:
        with self.trusting_content("a definition"):
            return digest and self._json(self.text(digest))

    def definition_before(self, kind: CapabilityKind, name: str, seq: int, default: Json) -> Json:
        """Its definition before that row: None if it was missing, `default` if it was unknown."""
        query = (
            "SELECT definition FROM capability_changes "
            "WHERE suite = ? AND kind = ? AND name = ? AND seq < ? ORDER BY seq DESC LIMIT 1"
        )
        rows = self.store.fetch(query, self.suite, kind, name, seq)
        return self.definition(rows[0][0]) if rows else default

    def ordering_at(self, version: int) -> str:
        query = "SELECT ordering FROM versions WHERE suite = ? AND version = ?"
        return str(self.store.fetch(query, self.suite, version)[0][0])

    def revisions(self, key: str) -> Iterator[tuple[str, Content]]:
        """Each fingerprint that a key has had, with readable content for it, newest first."""
        query = (
            "SELECT fingerprint, content, files, max(seq) AS latest FROM entries "
            "WHERE key = ? AND suite = ? GROUP BY fingerprint ORDER BY latest DESC"
        )
        for fingerprint, text, files, _ in self.store.fetch(query, key, self.suite):
            with suppress(NotAScenario):
                yield fingerprint, self.content_of([text, files, None])

    def content(self, record: Record) -> Content:
        return self.content_of([record.digest, record.files_digest, record.placement_digest])

    def content_of(self, digests: Iterable[str | None]) -> Content:
        """Raises `NotAScenario` rather than return text that is not what was stored."""
        text, files, placement = digests
        return Content(
            self.text(text or ""),
            files and self.text(files),
            placement and self._placement(placement),
        )

    @contextmanager
    def trusting_content(self, key: str) -> Iterator[None]:
        """Report content that cannot be read inside this block as damage to the ledger."""
        try:
            yield
        except (NotAScenario, ValueError) as error:
            raise self.store.damaged(f"{code(key)} cannot be read: {error}") from error

    def ordering(self, digest: str) -> list[list[int]]:
        try:
            runs: list[list[int]] = json.loads(self.text(digest))
        except NotAScenario as error:
            raise self.store.damaged(str(error)) from error
        return runs

    def unwritten(self) -> WritePlan | None:
        """The plan of a version that was committed but may never have reached the suite."""
        latest = self.store.rows(
            WritePlans.select(WritePlans.version, WritePlans.replaces)
            .where(WritePlans.suite == self.suite)
            .order_by(WritePlans.seq.desc())
            .limit(1)
        )
        for version, replaces in latest:
            done = (Receipts.suite == self.suite) & (Receipts.version >= version)
            if not self.store.rows(Receipts.select(Receipts.version).where(done)):
                return WritePlan(version, self._json(replaces))
        return None

    def text(self, digest: str) -> str:
        """Return a stored text. Raises `NotAScenario` if it does not match its digest."""
        rows = self.store.fetch("SELECT CAST(body AS BLOB) FROM contents WHERE digest = ?", digest)
        text: str = rows[0][0].decode(errors="replace") if rows else ""
        if sha256(text) != digest:
            raise NotAScenario(f"stored content {digest[:12]} does not match its digest")
        return text

    def _json(self, text: str) -> Json:
        try:
            return json.loads(text)
        except (ValueError, TypeError) as error:
            raise self.store.damaged("a stored text is not JSON") from error


def _as_needs(rows: list[tuple[str, str]]) -> Needs:
    return needs_of(
        (name for kind, name in rows if kind == "tool"),
        (name for kind, name in rows if kind == "sub_goal"),
    )
