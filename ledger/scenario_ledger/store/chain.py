"""The rows a version writes, and the hash that seals them.

These tuples pin the hashed columns. A column that schema.sql gains is not hashed, and so cannot
change a released hash, until a new format lists it here.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scenario_ledger.model import canonical_json, sha256
from scenario_ledger.store.connection import Store
from scenario_ledger.wording import code


class VersionRow(NamedTuple):
    seq: int
    suite: str
    version: int
    action: str
    agent_version: str | None
    author: str
    recorded_at: str
    path: str | None
    layout: str | None
    ordering: str
    digest: str
    capabilities_digest: str
    previous_hash: str
    hash: str
    format: int = 1
    git_commit: str | None = None

    def columns(self) -> dict[str, Any]:
        """Those that its format has, by name."""
        fields = self._asdict()
        if (self.format, self.git_commit) == (1, None):
            del fields["format"], fields["git_commit"]
        return fields


class ContentRow(NamedTuple):
    seq: int
    suite: str
    version: int
    digest: str
    body: str


class CapabilityRow(NamedTuple):
    seq: int
    suite: str
    version: int
    kind: str
    name: str
    definition: str | None
    position: int | None


class KeyRow(NamedTuple):
    seq: int
    suite: str
    version: int
    key: str
    folded_key: str
    number: int


class EntryRow(NamedTuple):
    seq: int
    suite: str
    version: int
    key: str
    kind: str
    name: str
    needs: str
    fingerprint: str
    content: str
    files: str | None
    placement: str | None
    missing: str | None
    reason: str | None
    agent_version: str | None
    proof: str | None
    gate: str | None
    imported_from: str | None


class LinkRow(NamedTuple):
    seq: int
    suite: str
    version: int
    key: str
    old_suite: str
    old_key: str


class NameChangeRow(NamedTuple):
    seq: int
    suite: str
    version: int
    kind: str
    tool: str | None
    old: str
    new: str


class MisfitRow(NamedTuple):
    seq: int
    suite: str
    version: int
    key: str
    why: str | None


class OriginRow(NamedTuple):
    seq: int
    suite: str
    version: int
    hash: str
    rows: str | None


# The tables that a version seals, in the order they are written and hashed.
SEALED_TABLES: dict[str, Any] = {
    "contents": ContentRow,
    "capability_changes": CapabilityRow,
    "scenario_keys": KeyRow,
    "entries": EntryRow,
    "links": LinkRow,
    "name_changes": NameChangeRow,
    "misfit_changes": MisfitRow,
    "origins": OriginRow,
}


@dataclass
class Rows:
    """Everything one version wrote, apart from its own row."""

    contents: list[ContentRow] = field(default_factory=list)
    capability_changes: list[CapabilityRow] = field(default_factory=list)
    scenario_keys: list[KeyRow] = field(default_factory=list)
    entries: list[EntryRow] = field(default_factory=list)
    links: list[LinkRow] = field(default_factory=list)
    name_changes: list[NameChangeRow] = field(default_factory=list)
    misfit_changes: list[MisfitRow] = field(default_factory=list)
    origins: list[OriginRow] = field(default_factory=list)

    def of(self, table: str) -> list[Any]:
        rows: list[Any] = getattr(self, table)
        return rows


def version_hash(version: VersionRow, rows: Rows) -> str:
    return sha256(sealed_text(version, rows))


def sealed_text(version: VersionRow, rows: Rows) -> str:
    """What is hashed. It covers the previous hash, which is in the row, and texts by digest."""
    heading = [value for name, value in version.columns().items() if name != "hash"]
    digests = [row[:-1] for row in rows.contents]
    sealed = [heading, digests, rows.capability_changes, rows.scenario_keys, rows.entries]
    since_2 = [rows.links, rows.name_changes, rows.misfit_changes, rows.origins]
    # Rows slipped into a format 1 version must break its hash too.
    return canonical_json([*sealed, *since_2] if version.format > 1 or any(since_2) else sealed)


def newest_format(store: Store) -> int:
    """The latest format that any version was written in, or 0."""
    return int(store.fetch("SELECT max(format) FROM versions")[0][0] or 0)


def insert_rows(store: Store, rows: Rows) -> None:
    for table, row_type in SEALED_TABLES.items():
        store.insert(table, row_type._fields, rows.of(table))


def insert_version(store: Store, version: VersionRow, rows: Rows) -> None:
    insert_rows(store, rows)
    store.insert("versions", VersionRow._fields, [version])


def read_chain(store: Store, after: int = 0) -> Iterator[tuple[VersionRow, Rows]]:
    """The versions after the one whose seq is `after`. Raises if a row belongs to no version."""
    cursors = {
        table: _in_order(store, table, row, after and _last_written_by(store, table, after))
        for table, row in SEALED_TABLES.items()
    }
    upcoming = {table: next(cursor, None) for table, cursor in cursors.items()}
    for version in _in_order(store, "versions", VersionRow, after):
        rows = Rows()
        for table, cursor in cursors.items():
            row, taken = upcoming[table], rows.of(table)
            while row and (row.suite, row.version) == (version.suite, version.version):
                taken.append(row)
                row = next(cursor, None)
            upcoming[table] = row
        yield version, rows
    for table, row in upcoming.items():
        if row:
            raise store.damaged(
                f"row {row.seq} of {code(table)} claims version {row.version} of "
                f"{code(str(row.suite))}, which did not write it"
            )


def _in_order(store: Store, table: str, row_type: Any, after: int) -> Iterator[Any]:
    # With no bound at the start, so that a row with a seq below 1 is seen too.
    later = f"WHERE seq > {after:d}" if after else ""
    query = f"SELECT {', '.join(row_type._fields)} FROM {table} {later} ORDER BY seq"
    return map(row_type._make, store.connection.execute(query))


def _last_written_by(store: Store, table: str, seq: int) -> int:
    """The table's last row that the versions up to `seq` wrote."""
    found = store.connection.execute(
        f"SELECT t.seq FROM {table} AS t CROSS JOIN versions AS v USING (suite, version) "
        "WHERE v.seq <= ? ORDER BY t.seq DESC LIMIT 1",
        [seq],
    ).fetchall()
    return int(found[0][0]) if found else 0
