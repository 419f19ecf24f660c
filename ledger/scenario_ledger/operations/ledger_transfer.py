"""The whole ledger as JSON Lines, and back. The text only ever grows at its end."""

import json
import re
import sqlite3
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from scenario_ledger.audit.verify import check_chain
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.formats.output import replace_file
from scenario_ledger.formats.problems import bad_input, reading
from scenario_ledger.operations.dropped_transfer import import_dropped
from scenario_ledger.results import ExportResult, ImportResult
from scenario_ledger.store import chain
from scenario_ledger.store.connection import Damaged, Store, read_ledger, too_new
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.schema import FORMAT
from scenario_ledger.store.suites import head_hash

_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*{\s*"scenario_ledger"\s*:\s*(\d+)\s*}\s*')
_TABLES = {**chain.SEALED_TABLES, "versions": chain.VersionRow}


def export_ledger(file: StrPath, *, ledger: StrPath | None = None) -> ExportResult:
    """Write every version of every suite. The same ledger always gives the same bytes."""
    versions = 0

    def lines(store: Store) -> Iterator[str]:
        nonlocal versions
        yield _line({"scenario_ledger": FORMAT})
        previous_hash = ""
        for version, rows in chain.read_links(store):
            if damage := chain.link_damage(version, rows, previous_hash):
                raise store.damaged(damage)
            for table in chain.SEALED_TABLES:
                yield from (_line({"table": table, **row._asdict()}) for row in rows.of(table))
            yield _line({"table": "versions", **version._asdict()})
            versions, previous_hash = versions + 1, version.hash

    with read_ledger(ledger) as store:
        replace_file(Path(file), lines(store))
    return ExportResult(format="jsonl", file=str(file), records=versions, warnings=[])


def import_file(
    file: StrPath,
    *,
    suite: StrPath | None = None,
    ledger: StrPath | None = None,
    author: str | None = None,
) -> ImportResult:
    """Load an export into an empty ledger, or a dropped.json into `suite` (a name or a path)."""
    source, path = Path(file), find_ledger(ledger)
    with reading(source), open(source, "rb") as lines:
        header = _HEADER.fullmatch(lines.readline(100))
    if not header:
        return import_dropped(source, suite=suite, ledger=ledger, author=author)
    if suite is not None:
        raise CannotRun("usage", f"{source} is a whole ledger, so --suite does not apply.")
    if int(header[1]) > FORMAT:
        raise too_new(source, int(header[1]))
    created, hashes = not path.exists(), list[str]()
    # Loaded and checked in memory first, so that a damaged export creates nothing.
    with Store(path, "memory") as loaded:
        try:
            with loaded.writing():
                _load(source, loaded)
                check_chain(loaded, hashes)
        except Damaged as error:
            raise bad_input(source, f"{error.what}. Nothing was imported.") from error
        with Store.open(path, create=True) as store, store.writing():
            if head_hash(store):
                raise Refused(
                    "ledger_not_empty",
                    f"{path} already holds versions, and two chains cannot be joined. "
                    "Import into a new file with --ledger.",
                )
            for link in chain.read_links(loaded):
                chain.insert_link(store, *link)
    return ImportResult(
        format="jsonl",
        versions=len(hashes),
        imported=[],
        warnings=[],
        head=hashes[-1] if hashes else None,
        ledger=str(path),
        ledger_created=created,
    )


def _line(fields: dict[str, Any]) -> str:
    return json.dumps(fields, ensure_ascii=False) + "\n"


def _load(source: Path, store: Store) -> None:
    with reading(source), open(source, "rb") as lines:
        next(lines)  # the header
        for number, line in enumerate(lines, 2):
            if line.strip():
                with reading(f"{source}, line {number}"):
                    _insert(store, json.loads(line))


def _insert(store: Store, fields: Any) -> None:
    table = str(fields.pop("table", None)) if isinstance(fields, dict) else None
    if table not in _TABLES:
        raise ValueError("not a row of a ledger")
    row = _adapter(table).validate_python(fields)
    try:
        store.insert(table, row._fields, [row])
    except (sqlite3.IntegrityError, OverflowError) as error:
        raise ValueError(f"a line was edited, moved or deleted ({error})") from error


@cache
def _adapter(table: str) -> TypeAdapter[Any]:
    return TypeAdapter(_TABLES[table])
