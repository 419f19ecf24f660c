"""A plain table of keys and outcomes, as CSV, JSON Lines or a JSON list."""

import csv
import io
from collections.abc import Callable, Iterable
from typing import NamedTuple, TypeVar

from scenario_ledger import limits
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Json, sha256
from scenario_ledger.runs.formats.base import RunFile, start_time
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import capped, code

T = TypeVar("T")

# Each column's headings, the likeliest first.
_HEADINGS = {
    "key": "key scenario-key scenario scenario-id task-id case-id eval-id test-id id name test",
    "outcome": "outcome passed pass success result status verdict",
    "trial": "trial",
    "score": "score",
    "seconds": "seconds duration",
    "started_at": "started-at",
}
_WORDS: dict[Outcome, str] = {
    "pass": "pass passed ok success true yes 1 1.0",
    "fail": "fail failed failure false no 0 0.0",
    "error": "error errored",
    "skip": "skip skipped",
}
_OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}
_NO_NUMBER = ("", "na", "n/a", "null", "none")
_UNKNOWN = (
    "it has no `key` and `outcome` columns, and is not the results of promptfoo, tau2, ADK or "
    "agent-learning-kit, or JUnit XML"
)


class Table(NamedTuple):
    columns: dict[str, list[Json]]
    place: Callable[[int], str]  # where the row with this index is
    decimal_comma: bool = False


def parse_csv(text: str) -> Table:
    csv.field_size_limit(limits.FILE_BYTES)  # another column may hold a transcript
    for delimiter in ",;\t":
        lines = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        for header in lines:
            if headings := _headings(header):
                return _table(text, delimiter, lines.line_num, header, headings)
    raise ValueError(_UNKNOWN)


def _table(
    text: str, delimiter: str, header_line: int, header: list[str], headings: dict[str, str]
) -> Table:
    body = io.StringIO(text, newline="").readlines()[header_line:]
    lines = csv.reader(body, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    rows, numbers = [], []
    try:
        for row in lines:
            if len(row) != len(header) and any(row):
                last = lines.line_num == len(body) and not text.endswith(("\n", "\r"))
                if any(row[len(header) :]) or (last and len(row) < len(header)):
                    raise csv.Error(f"{len(row)} cells under {len(header)} headings")
                row += [""] * (len(header) - len(row))
            if row != header and "".join(row).strip():
                rows.append(row)
                numbers.append(header_line + lines.line_num)
    except csv.Error as error:
        line = header_line + lines.line_num
        raise ValueError(f"line {line} is not valid CSV, or is cut short: {error}") from error
    places = {column: header.index(heading) for column, heading in headings.items()}
    columns = {column: [row[at] for row in rows] for column, at in places.items()}
    return Table(columns, lambda index: f"line {numbers[index]}", delimiter == ";")


def table_of(document: Json) -> Table:
    rows = document.get("results", [document]) if isinstance(document, dict) else document
    if not (isinstance(rows, list) and rows and isinstance(rows[0], dict)):
        raise ValueError(_UNKNOWN)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise ValueError(f"result {number} should be an object")
    if not (headings := _headings(sorted(set().union(*rows)))):
        raise ValueError(_UNKNOWN)
    columns = {column: [row.get(field) for row in rows] for column, field in headings.items()}
    return Table(columns, lambda index: f"result {index + 1}")


def _headings(present: Iterable[str]) -> dict[str, str]:
    """The heading of each column that is there. Empty without a key and an outcome."""
    by_fold = {fold_key(heading): heading for heading in present}
    found = {
        column: by_fold[heading]
        for column, headings in _HEADINGS.items()
        for heading in reversed(headings.split())
        if heading in by_fold
    }
    return found if found.keys() >= {"key", "outcome"} else {}


def read(table: Table, text: str, keys: SuiteKeys) -> RunFile:
    def number(cell: str) -> float | None:
        if cell.lower() in _NO_NUMBER:
            return None
        return float(cell.replace(",", ".") if table.decimal_comma else cell)

    names = table.columns["key"]
    if set(map(type, names)) != {str} or not all(map(str.strip, names)):
        names = _column(table, "key", "text or a number", _key_text)
    rows = zip(
        names,
        map(keys.by_key_or_name, names),
        _column(table, "trial", "a whole number from 0", _trial),
        _column(table, "outcome", "pass, fail, error or skip", _outcome),
        _numbers(table, "score", number),
        _numbers(table, "seconds", number),
        strict=True,
    )
    starts = _column(table, "started_at", "a time", lambda cell: start_time(cell.strip()))
    # It has no id, but any other column, such as the model's answer, can tell two runs apart.
    identity = sha256(text.replace("\r\n", "\n").strip())
    return RunFile("plain", list(rows), identity, min(filter(None, starts), default=None))


def _numbers(table: Table, column: str, parse: Callable[[str], float | None]) -> list[float | None]:
    cells = table.columns.get(column)
    if cells and set(map(type, cells)) <= {float, type(None)}:
        return cells
    return _column(table, column, "a number", lambda cell: parse(cell.strip()))


def _column(table: Table, column: str, expected: str, convert: Callable[[str], T]) -> list[T]:
    if column not in table.columns:
        return [convert("")] * len(table.columns["key"])
    cells = ["" if cell is None else str(cell) for cell in table.columns[column]]
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = convert(cell)
        except (ValueError, KeyError):
            found = f"is {code(capped(cell))}" if cell.strip() else "is absent or empty"
            place = table.place(cells.index(cell))
            raise ValueError(f"{place}: `{column}` {found}, and should be {expected}") from None
    return [values[cell] for cell in cells]


def _key_text(cell: str) -> str:
    if not cell.strip():
        raise ValueError(cell)
    return cell


def _outcome(cell: str) -> Outcome:
    return _OUTCOMES[cell.strip().lower()]


def _trial(cell: str) -> int | None:
    if not cell.strip():
        return None
    trial = int(cell.strip().removesuffix(".0"))
    if not 0 <= trial < 2**63:
        raise ValueError(cell)
    return trial
