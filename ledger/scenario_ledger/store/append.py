"""Appending to a ledger. Call these inside `Store.writing`."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count

from scenario_ledger.keys import fold_key
from scenario_ledger.model import (
    Entry,
    Record,
    canonical_json,
    layout_to_json,
    needs_to_json,
    sha256,
)
from scenario_ledger.plan import CapabilityChange, Plan, Sightings
from scenario_ledger.store import chain, schema
from scenario_ledger.store.connection import Store
from scenario_ledger.wording import code


def append(store: Store, plan: Plan) -> None:
    """Write a version's rows, then the row that seals them. Nothing else writes a version."""
    draft, changes, metadata = Draft(store, plan.suite, plan.version), plan.changes, plan.metadata
    for text in changes.texts:
        draft.keep(text)
    draft.add_capabilities(changes.capabilities)
    draft.add("scenario_keys", ((key, fold_key(key), n) for key, n in plan.new_numbers.items()))
    draft.add("entries", map(draft.entry_columns, changes.entries))
    draft.add("links", changes.links)
    draft.add("name_changes", changes.renames)
    draft.add("misfit_changes", changes.misfits.items())
    draft.add("origins", ((hash, text and draft.keep(text)) for hash, text in changes.origins))
    ordering = draft.keep(canonical_json(plan.ordering))
    rows = draft.rows()
    last = store.fetch("SELECT seq, hash FROM versions ORDER BY seq DESC LIMIT 1")
    last_seq, previous_hash = last[0] if last else (0, "")
    version = chain.VersionRow(
        seq=last_seq + 1,
        suite=plan.suite,
        version=plan.version,
        action=metadata.action,
        agent_version=metadata.agent_version,
        author=metadata.author or _default_author(),
        recorded_at=metadata.recorded_at or timestamp(datetime.now(UTC)),
        path=metadata.path,
        layout=layout_to_json(metadata.layout) if metadata.layout else None,
        ordering=ordering,
        digest=plan.digest,
        capabilities_digest=plan.capabilities_digest,
        previous_hash=previous_hash,
        hash="",
        format=metadata.format or schema.FORMAT,
        git_commit=metadata.git_commit,
    )
    chain.insert_version(store, version._replace(hash=chain.version_hash(version, rows)), rows)


@contextmanager
def staged(
    store: Store, suite: str, version: int, changes: Iterable[CapabilityChange]
) -> Iterator[None]:
    """Show the views the next version's capabilities, until the block ends."""
    store.fetch("SAVEPOINT staged")
    draft = Draft(store, suite, version)
    draft.add_capabilities(changes)
    chain.insert_rows(store, draft.rows())
    yield
    store.fetch("ROLLBACK TO staged")
    store.fetch("RELEASE staged")


def append_write_plan(
    store: Store, suite: str, version: int, replaces: Mapping[str, str | None]
) -> None:
    _append_note(store, "write_plans", suite, version, canonical_json(replaces))


def append_receipt(store: Store, suite: str, version: int) -> None:
    _append_note(store, "receipts", suite, version)


def append_sightings(store: Store, suite: str, version: int, sightings: Sightings) -> None:
    """`version` is the suite's latest."""
    for key, content in sightings.items():
        _append_note(store, "sightings", suite, version, key, *content)


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Draft:
    """The rows of one version, numbered on from those that the ledger has."""

    def __init__(self, store: Store, suite: str, version: int) -> None:
        self._store, self._suite, self._version = store, suite, version
        self._seq = {table: count(1 + self._last_sealed(table)) for table in chain.SEALED_TABLES}
        self._rows = chain.Rows()
        self._texts: dict[str, str] = {}  # by digest
        self._digests: dict[str, str] = {}  # by text

    def add(self, table: str, rows: Iterable[tuple[object, ...]]) -> None:
        """Each row is the table's columns after seq, suite and version."""
        make, seq, own = (
            chain.SEALED_TABLES[table]._make,
            self._seq[table],
            (self._suite, self._version),
        )
        self._rows.of(table).extend([make((next(seq), *own, *row)) for row in rows])

    def add_capabilities(self, changes: Iterable[CapabilityChange]) -> None:
        self.add(
            "capability_changes",
            (
                (kind, name, None if definition is None else self.keep(json.dumps(definition)), at)
                for kind, name, definition, at in changes
            ),
        )

    def entry_columns(self, entry: Entry) -> tuple[object, ...]:
        kind, subject, missing, *details = entry
        if isinstance(subject, Record) and subject.seen:
            subject = subject.with_content(subject.seen)
        if isinstance(subject, Record):
            files, placement = subject.files_digest, subject.placement_digest
        else:
            self._texts[subject.digest], files, placement = subject.content
            files, placement = files and self.keep(files), placement and self.keep(placement)
        return (
            subject.key, kind, subject.name, needs_to_json(subject.needs), subject.fingerprint,
            subject.digest, files, placement, None if missing is None else needs_to_json(missing),
            *details,
        )  # fmt: skip

    def keep(self, text: str) -> str:
        """Store a text, unless the ledger has it, and return its digest."""
        if text not in self._digests:
            self._digests[text] = digest = sha256(text)
            self._texts[digest] = text
        return self._digests[text]

    def rows(self) -> chain.Rows:
        """All that was added, with the texts that the ledger lacks."""
        query = "SELECT digest FROM json_each(?) CROSS JOIN contents ON digest = value"
        for (digest,) in self._store.fetch(query, json.dumps(list(self._texts))):
            del self._texts[digest]
        self.add("contents", self._texts.items())
        return self._rows

    def _last_sealed(self, table: str) -> int:
        last = self._store.fetch(
            f"SELECT t.seq, v.seq FROM {table} AS t LEFT JOIN versions AS v USING (suite, version) "
            f"WHERE t.seq = (SELECT max(seq) FROM {table})"
        )
        if last and last[0][1] is None:
            # Sealing now would vouch for a row that someone else slipped in.
            raise self._store.damaged(f"row {last[0][0]} of {code(table)} belongs to no version")
        return int(last[0][0]) if last else 0


def _append_note(store: Store, table: str, *values: object) -> None:
    marks = ", ".join("?" * len(values))
    store.fetch(
        f"INSERT INTO {table} SELECT 1 + coalesce(max(seq), 0), {marks} FROM {table}", *values
    )


def _default_author() -> str:
    import getpass

    try:
        return os.environ.get("SCENARIO_LEDGER_AUTHOR") or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
