"""The whole ledger as JSON Lines, and back. The text only ever grows at its end."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from peewee import fn
from pydantic import TypeAdapter

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.writing import replace_file
from scenario_ledger.results import ExportResult, ImportResult
from scenario_ledger.store import chain
from scenario_ledger.store.connection import Damaged, Store, too_new
from scenario_ledger.store.damage import sound_chain
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.models import Versions
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.schema import FORMAT
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import head_hash, refuse_suite_as_output, suite_files, suite_heads
from scenario_ledger.suites.suite import AnySuite
from scenario_ledger.transfer.drops import import_dropped
from scenario_ledger.wording import code, listed

_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*{\s*"scenario_ledger"\s*:\s*([1-9]\d*)\s*}\s*')
_TABLES = {**chain.SEALED_TABLES, "versions": chain.VersionRow}


def export_ledger(file: StrPath, *, ledger: StrPath | None = None) -> ExportResult:
    """Write every version of every suite. The same ledger always gives the same bytes."""
    with read_ledger(ledger) as store:
        refuse_suite_as_output(file, suite_files(store))
        replace_file(Path(file), _lines(store))
        heads = suite_heads(store)
        warnings = [
            f"The last rebuild of {code(suite)} did not finish writing "
            f"{listed(list(plan.replaces))}, and an export cannot carry that. Rebuild and export "
            "again, or after importing `restore` any that a rebuild lists as removed."
            for suite in heads
            if (plan := SuiteReader(store, suite).unwritten()) and plan.replaces
        ]
    versions = sum(head.version for head in heads.values())
    return ExportResult(format="jsonl", file=str(file), records=versions, warnings=warnings)


def import_file(
    file: StrPath,
    *,
    suite: AnySuite | None = None,
    ledger: StrPath | None = None,
    author: str | None = None,
) -> ImportResult:
    """Load an export into an empty ledger, or a dropped.json into `suite` (a name or a path)."""
    source = Path(file)
    if os.path.exists(source) and not os.path.isfile(source):
        raise bad_input(source, "not a regular file. Save it as one, and import that.")
    with reading(source), open(source, "rb") as lines:
        header = _HEADER.fullmatch(lines.readline(100))
    if not header:
        return import_dropped(source, suite=suite, ledger=ledger, author=author)
    if suite is not None:
        raise CannotRun("usage", f"{source} is a whole ledger, so --suite does not apply.")
    if int(header[1]) > FORMAT:
        raise too_new(source, int(header[1]))
    return _import_export(source, find_ledger(ledger))


def _import_export(source: Path, path: Path) -> ImportResult:
    created = not path.exists()
    # Loaded and checked in memory first, so that a damaged export creates nothing.
    with Store(path, "memory") as loaded:
        try:
            with loaded.writing():
                _load(source, loaded)
                hashes = [version.hash for version, _ in sound_chain(loaded)]
        except Damaged as error:
            raise bad_input(source, f"{error.what}. Nothing was imported.") from error
        with Store.for_writing(path, create=True) as store, store.writing():
            if head_hash(store):
                raise Refused(
                    "ledger_not_empty",
                    f"{path} already holds versions, and two chains cannot be joined. "
                    "Import into a new file with --ledger.",
                )
            for version, rows in chain.read_chain(loaded):
                chain.insert_version(store, version, rows)
    return ImportResult(
        format="jsonl",
        versions=len(hashes),
        imported=[],
        warnings=[],
        head=hashes[-1] if hashes else None,
        ledger=str(path),
        ledger_created=created,
    )


def _lines(store: Store) -> Iterator[str]:
    # The oldest format that can hold it, so that a ledger nobody has written to exports as it did.
    ((newest,),) = store.rows(Versions.select(fn.max(Versions.format)))
    yield _line({"scenario_ledger": newest or store.original_format})
    for version, rows in sound_chain(store):
        for table in chain.SEALED_TABLES:
            yield from (_line({"table": table, **row._asdict()}) for row in rows.of(table))
        yield _line({"table": "versions", **version.columns()})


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
