"""One suite's state, read from the views."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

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
    layout_from_json,
    needs_from_json,
    needs_of,
    sha256,
)
from scenario_ledger.plan import RecordedSuite
from scenario_ledger.store.connection import Store
from scenario_ledger.wording import code

_REBUILDS = "versions WHERE suite = :suite AND action IN ('rebuild', 'restore', 'rename', 'adopt')"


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

    def fetch(self, query: str, **parameters: object) -> list[Any]:
        """Run a query in which `:suite` is this suite."""
        with self.store.translating_errors():
            return self.store.connection.execute(
                query, {"suite": self.suite, **parameters}
            ).fetchall()

    def recorded(self, records: Mapping[str, Record] | None = None) -> RecordedSuite:
        """A caller that has the present `records` need not have them read again."""
        latest = self.fetch(
            "SELECT version, path, layout, ordering FROM versions WHERE suite = :suite "
            "ORDER BY version DESC LIMIT 1"
        )
        if not latest:
            return RecordedSuite(self.suite, 0, None, None, {}, [], Capabilities({}, {}), Needs())
        ((version, path, layout, ordering),) = latest
        return RecordedSuite(
            name=self.suite,
            version=version,
            path=path,
            layout=layout and layout_from_json(layout),
            records=records or self.records(),
            ordering=self.ordering(ordering),
            capabilities=self.capabilities(),
            missing=self.missing(),
        )

    def records(self, only: str | None = None) -> dict[str, Record]:
        """Every key's record in order of number, or `only` that key's."""
        rows = self.fetch(
            "SELECT key, name, needs, fingerprint, content, files, placement, number, state, "
            f"version, reason, gate FROM latest_entries WHERE suite = :suite {_only('key', only)} "
            + "ORDER BY number"
            * (only is None),
            key=only,
        )
        records = {
            key: Record(key, name, needs_from_json(needs), *rest)
            for key, name, needs, *rest in rows
        }
        for key, *texts in self.fetch(
            "SELECT key, content, files, placement FROM last_seen "
            f"WHERE suite = :suite {_only('key', only)}",
            key=only,
        ):
            records[key] = records[key]._replace(seen=Content(*texts))
        return records

    def retirements(self, folded_key: str | None = None) -> list[Retirement]:
        rows = self.fetch(
            "SELECT key, folded_key, state, version, reason, missing FROM retired_names "
            f"WHERE suite = :suite {_only('folded_key', folded_key)}",
            folded_key=folded_key,
        )
        return [
            Retirement._make([*fields, needs_from_json(missing) if missing else Needs()])
            for *fields, missing in rows
        ]

    def dropped_keys(self) -> list[str]:
        query = "SELECT key FROM dropped_keys WHERE suite = :suite ORDER BY number"
        return [key for (key,) in self.fetch(query)]

    def pending_restores(self) -> list[str]:
        query = "SELECT key FROM pending_restores WHERE suite = :suite ORDER BY number"
        return [key for (key,) in self.fetch(query)]

    def waiting_for(self, only: str | None = None) -> dict[str, Needs]:
        """What each retired scenario lacks now, or what `only` one key does."""
        by_key: dict[str, list[tuple[str, str]]] = {}
        for key, kind, name in self.fetch(
            "SELECT key, kind, capability FROM scenario_needs "
            f"WHERE suite = :suite AND state <> 'live' AND is_missing {_only('key', only)}",
            key=only,
        ):
            by_key.setdefault(key, []).append((kind, name))
        return {key: _as_needs(rows) for key, rows in by_key.items()}

    def capabilities(self) -> Capabilities:
        provided = self.fetch("SELECT name FROM provided_tools WHERE suite = :suite")
        present = Capabilities({}, {}, frozenset(name for (name,) in provided))
        for kind, name, definition in self.fetch(
            "SELECT kind, name, definition FROM capabilities "
            "WHERE suite = :suite AND definition IS NOT NULL"
        ):
            (present.tools if kind == "tool" else present.sub_goals)[name] = self._json(definition)
        return present

    def missing(self) -> Needs:
        return _as_needs(
            self.fetch("SELECT kind, name FROM capabilities WHERE suite = :suite AND NOT present")
        )

    def definitions(self, kind: CapabilityKind, only: str | None = None) -> list[PastDefinition]:
        """Every definition that was ever recorded, or `only` one name's, oldest first."""
        rows = self.fetch(
            "SELECT name, c.version, position, body FROM capability_changes AS c "
            "JOIN contents ON digest = definition "
            f"WHERE c.suite = :suite AND kind = :kind {_only('name', only)} ORDER BY c.seq",
            kind=kind,
            name=only,
        )
        return [
            PastDefinition(name, version, at, self._json(body)) for name, version, at, body in rows
        ]

    def versions(self) -> dict[int, PastVersion]:
        rows = self.fetch(
            "SELECT version, action, agent_version, capabilities_digest FROM versions "
            "WHERE suite = :suite ORDER BY version"
        )
        return {version: PastVersion(*rest) for version, *rest in rows}

    def entries_at(self, version: int, only: str | None = None) -> dict[str, PastRecord]:
        """Each key as of `version`, in order of number, or `only` one key."""
        latest = """SELECT max(seq) FROM entries
                    WHERE key = k.key AND suite = k.suite AND version <= :version"""
        rows = self.fetch(
            f"""SELECT k.key, e.state, cause.version, e.fingerprint, cause.missing, cause.reason,
                       cause.agent_version, cause.imported_from, e.content, e.files, e.placement
                FROM scenario_keys AS k
                JOIN entries AS e ON e.seq = ({latest})
                JOIN entries AS cause
                  ON cause.seq = ({latest} AND (state <> 'dropped' OR kind = 'drop'))
                WHERE k.suite = :suite {"AND k.key = :key" * (only is not None)}
                ORDER BY k.number""",
            version=version,
            key=only,
        )
        return {
            key: PastRecord._make([*fields, [text, files, placement]])
            for key, *fields, text, files, placement in rows
        }

    def misfits(self) -> dict[str, str]:
        """Why each live scenario that no longer fits its tools does not."""
        return dict(self.fetch("SELECT key, why FROM misfits WHERE suite = :suite"))

    def latest_misfits(self) -> dict[str, str]:
        return dict(self.fetch("SELECT key, why FROM latest_misfits WHERE suite = :suite"))

    def has_current_needs(self) -> bool:
        """Whether a release that knows of alternatives and forbidden tools has read the suite.

        A version that a merge copied from such a release had read only its own branch.
        """
        counts = "format < 3 OR version NOT IN (SELECT version FROM origins WHERE suite = :suite)"
        query = f"SELECT format FROM {_REBUILDS} AND ({counts}) ORDER BY version DESC LIMIT 1"
        return any(format >= 3 for (format,) in self.fetch(query))

    def was_rebuilt(self) -> bool:
        """Until then no tool list is recorded, not even an empty one."""
        return bool(self.fetch(f"SELECT 1 FROM {_REBUILDS} LIMIT 1"))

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

    def homes(self) -> list[tuple[str, str]]:
        """Each key, with each file of the suite that has had it."""
        return self.fetch(
            """SELECT DISTINCT key, json_extract(body, '$.file') FROM (
                   SELECT key, body FROM entries JOIN contents ON digest = placement
                   WHERE entries.suite = :suite
                   UNION ALL SELECT key, placement FROM sightings WHERE suite = :suite
               ) WHERE json_valid(body)"""
        )

    def content(self, record: Record) -> Content:
        """The scenario as it was last seen."""
        digests = record.digest, record.files_digest, record.placement_digest
        return record.seen or self.content_of(digests)

    def placement(self, record: Record) -> str | None:
        """That part of `content`, without reading the rest."""
        if record.seen:
            return record.seen.placement
        return record.placement_digest and self._placement(record.placement_digest)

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
        for version, replaces in self.fetch(
            """SELECT version, replaces FROM write_plans AS p
               WHERE seq = (SELECT max(seq) FROM write_plans WHERE suite = :suite) AND NOT EXISTS (
                   SELECT 1 FROM receipts WHERE suite = :suite AND version >= p.version)"""
        ):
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


def _only(column: str, wanted: str | None) -> str:
    """A condition on the parameter of the column's name. An `OR` in SQL would lose the index."""
    return "" if wanted is None else f"AND {column} = :{column}"


def _as_needs(rows: list[tuple[str, str]]) -> Needs:
    return needs_of(
        (name for kind, name in rows if kind == "tool"),
        (name for kind, name in rows if kind == "sub_goal"),
    )
