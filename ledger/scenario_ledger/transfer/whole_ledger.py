"""The whole ledger as JSON Lines, and back. The text only ever grows at its end."""

import json
import math
import os
import re
import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from scenario_ledger.audit.outputs import refuse_as_output
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.writing import replace_file
from scenario_ledger.results import ExportResult, ImportResult
from scenario_ledger.store import chain
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import sound_chain
from scenario_ledger.store.failures import Damaged, too_new
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import ResultRow, RunRow, read_result_rows, read_runs, runs_damage
from scenario_ledger.store.schema import FORMAT
from scenario_ledger.store.snapshot import read_recorded
from scenario_ledger.store.suites import head_hash, suite_heads
from scenario_ledger.suites.suite import AnySuite
from scenario_ledger.transfer.drops import import_dropped
from scenario_ledger.wording import code, listed

_HEADER = re.compile(rb'(?:\xef\xbb\xbf)?\s*{\s*"scenario_ledger"\s*:\s*([1-9]\d*)\s*}\s*')
_TABLES = {
    **chain.SEALED_TABLES,
    "versions": chain.VersionRow,
    "imported_results": ResultRow,
    "imported_runs": RunRow,
}
_FIRST_FORMAT_WITH_RUNS = 2


def export_ledger(file: StrPath, *, ledger: StrPath | None = None) -> ExportResult:
    """Write every version and run of every suite. The same ledger always gives the same bytes."""
    refuse_as_output(file, find_ledger(ledger))
    with read_recorded(ledger) as store:
        replace_file(Path(file), _lines(store))
        heads, runs = suite_heads(store), len(read_runs(store))
        warnings = [
            f"The last rebuild of {code(suite)} did not finish writing "
            f"{listed(list(plan.replaces))}, and an export cannot carry that. Rebuild and export "
            "again, or after importing `restore` any that a rebuild lists as removed."
            for suite in heads
            if (plan := SuiteReader(store, suite).unwritten()) and plan.replaces
        ]
    versions = sum(head.version for head in heads.values())
    return ExportResult(
        format="jsonl", file=str(file), records=versions, runs=runs, warnings=warnings
    )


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
                if damage := runs_damage(loaded):
                    raise loaded.damaged(damage)
                runs = len(read_runs(loaded))
        except Damaged as error:
            raise bad_input(source, f"{error.what}. Nothing was imported.") from error
        with Store.for_writing(path, create=True) as store, store.writing():
            if head_hash(store):
                raise Refused(
                    "ledger_not_empty",
                    f"{path} already holds versions, and two chains cannot be joined. "
                    "Import into a new file with --ledger.",
                )
            for table, rows in _in_order(loaded, chain.read_chain(loaded)):
                store.insert(table, _TABLES[table]._fields, rows)
    return ImportResult(
        format="jsonl",
        versions=len(hashes),
        runs=runs,
        imported=[],
        warnings=[],
        head=hashes[-1] if hashes else None,
        ledger=str(path),
        ledger_created=created,
    )


def _lines(store: Store) -> Iterator[str]:
    # The oldest format that can hold it, so that a ledger nobody has written to exports as it did.
    newest = chain.newest_format(store)
    oldest = _FIRST_FORMAT_WITH_RUNS if read_runs(store) else 1
    yield _line({"scenario_ledger": max(oldest, newest or store.original_format)})
    if damage := runs_damage(store):
        raise store.damaged(damage)
    for table, rows in _in_order(store, sound_chain(store)):
        for row in rows:
            yield _line(
                {"table": table, **(row.columns() if table == "versions" else row._asdict())}
            )


def _in_order(
    store: Store, versions: Iterable[tuple[chain.VersionRow, chain.Rows]]
) -> Iterator[tuple[str, list[Any]]]:
    """Each table's name with some of its rows, in the order that they were appended."""
    runs = deque(read_runs(store))

    def runs_before(seq: float) -> Iterator[tuple[str, list[Any]]]:
        while runs and runs[0].follows < seq:
            yield "imported_results", read_result_rows(store, runs[0])
            yield "imported_runs", [runs.popleft()]

    for version, rows in versions:
        yield from runs_before(version.seq)
        yield from ((table, rows.of(table)) for table in chain.SEALED_TABLES)
        yield "versions", [version]
    yield from runs_before(math.inf)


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
