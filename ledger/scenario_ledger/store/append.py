"""Building one version's rows and appending them."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple, Self

from scenario_ledger.keys import fold_key
from scenario_ledger.model import (
    Action,
    CapabilityKind,
    Entry,
    Json,
    Layout,
    Link,
    Rename,
    Scenario,
    canonical_json,
    layout_to_json,
    needs_to_json,
    sha256,
)
from scenario_ledger.store import chain, schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.suites import SuiteHead
from scenario_ledger.wording import code


class Heading(NamedTuple):
    """What a version says about itself."""

    action: Action
    agent_version: str | None
    author: str | None
    path: str | None
    layout: Layout | None
    ordering: list[list[int]]
    digest: str
    capabilities_digest: str
    recorded_at: str | None = None  # None: now
    git_commit: str | None = None

    @classmethod
    def following(
        cls, head: SuiteHead, ordering: list[list[int]], action: Action, author: str | None
    ) -> Self:
        """For a version that leaves the live scenarios and the capabilities as they were."""
        return cls(
            action=action,
            agent_version=None,
            author=author,
            path=head.path,
            layout=head.layout,
            ordering=ordering,
            digest=head.digest,
            capabilities_digest=head.capabilities_digest,
        )


class Draft:
    """The next version of a suite. Use it inside `Store.writing`."""

    def __init__(self, store: Store, suite: str) -> None:
        self._store = store
        self._suite = suite
        self.version = 1 + self._scalar("SELECT max(version) FROM versions WHERE suite = ?", suite)
        self._seq = {table: count(1 + self._last_sealed(table)) for table in chain.SEALED_TABLES}
        self._rows = chain.Rows()
        self._texts: dict[str, str] = {}
        self._digests: dict[str, str] = {}

    def add_capability(
        self, kind: CapabilityKind, name: str, definition: Json, position: int | None
    ) -> None:
        """Record a definition, or with None that the capability is missing."""
        digest = None if definition is None else self.keep(json.dumps(definition))
        self.add_row("capability_changes", kind, name, digest, position)

    def add_keys(self, numbers: Mapping[str, int]) -> None:
        seq = self._seq["scenario_keys"]
        self._rows.scenario_keys += [
            chain.KeyRow(next(seq), self._suite, self.version, key, fold_key(key), number)
            for key, number in numbers.items()
        ]

    def add_entries(self, entries: Iterable[Entry]) -> None:
        self._rows.entries += map(self._entry_row, entries)

    def add_links(self, links: Iterable[Link]) -> None:
        for link in links:
            self.add_row("links", *link)

    def add_renames(self, renames: Iterable[Rename]) -> None:
        for rename in renames:
            self.add_row("name_changes", *rename)

    def add_misfits(self, whys: Mapping[str, str | None]) -> None:
        """Record why each key no longer fits its tools, or with None that it fits again."""
        for key, why in whys.items():
            self.add_row("misfit_changes", key, why)

    def add_row(self, table: str, *values: object) -> None:
        """`values` are the table's columns after seq, suite and version."""
        row = chain.SEALED_TABLES[table](next(self._seq[table]), self._suite, self.version, *values)
        self._rows.of(table).append(row)

    def stage(self) -> None:
        """Show the rows so far to the views, in a transaction that will be rolled back."""
        self._collect_new_texts()
        chain.insert_rows(self._store, self._rows)

    def seal(self, heading: Heading) -> None:
        ordering = self.keep(canonical_json(heading.ordering))
        self._collect_new_texts()
        head = self._store.connection.execute("SELECT seq, hash FROM versions ORDER BY seq DESC")
        last_seq, previous_hash = head.fetchone() or (0, "")
        head.close()
        version = chain.VersionRow(
            seq=last_seq + 1,
            suite=self._suite,
            version=self.version,
            action=heading.action,
            agent_version=heading.agent_version,
            author=heading.author or _default_author(),
            recorded_at=heading.recorded_at or timestamp(datetime.now(UTC)),
            path=heading.path,
            layout=layout_to_json(heading.layout) if heading.layout else None,
            ordering=ordering,
            digest=heading.digest,
            capabilities_digest=heading.capabilities_digest,
            previous_hash=previous_hash,
            hash="",
            format=schema.FORMAT,
            git_commit=heading.git_commit,
        )
        sealed = version._replace(hash=chain.version_hash(version, self._rows))
        chain.insert_version(self._store, sealed, self._rows)

    def _entry_row(self, entry: Entry) -> chain.EntryRow:
        kind, subject, missing = entry.kind, entry.subject, entry.missing
        if isinstance(subject, Scenario):
            text, files, placement = subject.content
            self._texts[subject.digest] = text
            files = files and self.keep(files)
            placement = placement and self.keep(placement)
        else:
            files, placement = subject.files_digest, subject.placement_digest
        return chain.EntryRow(
            next(self._seq["entries"]), self._suite, self.version, subject.key, kind, subject.name,
            needs_to_json(subject.needs), subject.fingerprint, subject.digest, files, placement,
            None if missing is None else needs_to_json(missing), entry.reason, entry.agent_version,
            entry.proof, entry.gate, entry.imported_from,
        )  # fmt: skip

    def keep(self, text: str) -> str:
        """Store a text, unless the ledger has it, and return its digest."""
        if text not in self._digests:
            self._digests[text] = digest = sha256(text)
            self._texts[digest] = text
        return self._digests[text]

    def _collect_new_texts(self) -> None:
        stored = self._store.connection.execute(
            "SELECT digest FROM json_each(?) CROSS JOIN contents ON digest = value",
            [json.dumps(list(self._texts))],
        )
        for (digest,) in stored:
            del self._texts[digest]
        seq = self._seq["contents"]
        self._rows.contents += [
            chain.ContentRow(next(seq), self._suite, self.version, digest, text)
            for digest, text in self._texts.items()
        ]

    def _last_sealed(self, table: str) -> int:
        last = self._store.connection.execute(
            f"SELECT t.seq, v.seq FROM {table} AS t LEFT JOIN versions AS v USING (suite, version) "
            f"WHERE t.seq = (SELECT max(seq) FROM {table})"
        ).fetchall()
        if last and last[0][1] is None:
            # Sealing now would vouch for a row that someone else slipped in.
            raise self._store.damaged(f"row {last[0][0]} of {code(table)} belongs to no version")
        return int(last[0][0]) if last else 0

    def _scalar(self, query: str, *parameters: str) -> int:
        return int(self._store.connection.execute(query, parameters).fetchone()[0] or 0)


def append_write_plan(
    store: Store, suite: str, version: int, replaces: Mapping[str, str | None]
) -> None:
    store.connection.execute(
        "INSERT INTO write_plans SELECT 1 + coalesce(max(seq), 0), ?, ?, ? FROM write_plans",
        [suite, version, canonical_json(replaces)],
    )


def append_receipt(store: Store, suite: str, version: int) -> None:
    store.connection.execute(
        "INSERT INTO receipts SELECT 1 + coalesce(max(seq), 0), ?, ? FROM receipts",
        [suite, version],
    )


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def suite_digest(fingerprints: Mapping[str, str]) -> str:
    return sha256(canonical_json(fingerprints))


def _default_author() -> str:
    import getpass

    try:
        return os.environ.get("SCENARIO_LEDGER_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
