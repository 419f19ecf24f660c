"""A plain table of keys and outcomes, as CSV, JSON Lines or a JSON list."""

import csv
import io
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from scenario_ledger import limits
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Json, sha256
from scenario_ledger.runs.formats.base import RunFile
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
    "variant": "variant model provider",
    "suite": "scenario-suite suite",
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
    "it has no `key` and `outcome` columns, and is not JUnit XML or the results of promptfoo, "
    "tau2, ADK, DeepEval, Inspect or agent-learning-kit"
)


class _Cells(NamedTuple):
    heading: str
    cells: list[Json]


class Table(NamedTuple):
    candidates: dict[str, list[_Cells]]  # for each column, the likeliest first
    place: Callable[[int], str]  # where the row with this index is
    decimal_comma: bool = False

    def cells(self, column: str) -> list[Json] | None:
        return self.candidates[column][0].cells if column in self.candidates else None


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
    text: str, delimiter: str, header_line: int, header: list[str], headings: dict[str, list[int]]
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
    columns = {
        column: [_Cells(header[at], [row[at] for row in rows]) for at in places]
        for column, places in headings.items()
    }
    return Table(columns, lambda index: f"line {numbers[index]}", delimiter == ";")


def table_of(document: Json) -> Table:
    rows = document.get("results", [document]) if isinstance(document, dict) else document
    if not (isinstance(rows, list) and rows and isinstance(rows[0], dict)):
        raise ValueError(_UNKNOWN)
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise ValueError(f"result {number} should be an object")
    fields = sorted(set().union(*rows))
    if not (headings := _headings(fields)):
        raise ValueError(_UNKNOWN)
    columns = {
        column: [_Cells(fields[at], [row.get(fields[at]) for row in rows]) for at in places]
        for column, places in headings.items()
    }
    return Table(columns, lambda index: f"result {index + 1}")


def _headings(present: list[str]) -> dict[str, list[int]]:
    """Where each column may be. Empty without a key and an outcome."""
    folded = list(map(fold_key, present))
    found = {}
    for column, headings in _HEADINGS.items():
        own, *others = headings.split()
        accepted = [own] if own in folded else others
        if places := [at for name in accepted for at, it in enumerate(folded) if it == name]:
            found[column] = places
    return found if found.keys() >= {"key", "outcome"} else {}


def read(table: Table, text: str, keys: SuiteKeys) -> RunFile:
    def number(cell: str) -> float | None:
        if cell.lower() in _NO_NUMBER:
            return None
        return float(cell.replace(",", ".") if table.decimal_comma else cell)

    table = _settled(_settled(table, "key", keys.by_key_or_name), "outcome", _verdict)
    names = table.cells("key") or []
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
    starts = [str(cell) for cell in table.cells("started_at") or () if cell is not None]
    # It has no id, but any other column, such as the model's answer, can tell two runs apart.
    identity = sha256(text.replace("\r\n", "\n").strip())
    variants, suites = (
        [_text(cell).strip() or None for cell in table.cells(column) or ()]
        for column in ("variant", "suite")
    )
    return RunFile("plain", list(rows), identity, starts, [], variants, suites)


def _settled(table: Table, column: str, meaning: Callable[[str], object]) -> Table:
    """Choose the first candidate whose cells mean something, unless another contradicts it."""
    if len(table.candidates[column]) == 1:
        return table
    meant = [(it, [meaning(_text(cell)) for cell in it.cells]) for it in table.candidates[column]]
    (chosen, values), *rivals = [pair for pair in meant if any(pair[1])] or meant
    for rival, others in rivals:
        for index, other in enumerate(others):
            if other and other != values[index]:
                raise ValueError(
                    f"{code(chosen.heading)} and {code(rival.heading)} could each be the {column}, "
                    f"and they disagree at {table.place(index)}. The one to use, and no other, "
                    f"should have the heading `{column}`"
                )
    if column == "outcome":  # `passed` is false for a crash too, which only `status` can tell
        rows = zip(chosen.cells, *(rival.cells for rival, _ in rivals), strict=True)
        cells = ["error" if "error" in map(_word, row) else row[0] for row in rows]
        chosen = chosen._replace(cells=cells)
    return table._replace(candidates=table.candidates | {column: [chosen]})


def _numbers(table: Table, column: str, parse: Callable[[str], float | None]) -> list[float | None]:
    cells = table.cells(column)
    if cells and set(map(type, cells)) <= {float, type(None)}:
        return cells
    if cells and set(map(type, cells)) == {str}:
        with suppress(ValueError):  # then some cell is empty, or is spelled another way
            return list(map(float, cells))
    return _column(table, column, "a number", lambda cell: parse(cell.strip()))


def _column(table: Table, column: str, expected: str, convert: Callable[[str], T]) -> list[T]:
    if (written := table.cells(column)) is None:
        return [convert("")] * len(table.cells("key") or ())
    cells = written if set(map(type, written)) == {str} else list(map(_text, written))
    values = {}
    for cell in dict.fromkeys(cells):
        try:
            values[cell] = convert(cell)
        except (ValueError, KeyError):
            found = f"is {code(capped(cell))}" if cell.strip() else "is absent or empty"
            place = table.place(cells.index(cell))
            raise ValueError(f"{place}: `{column}` {found}, and should be {expected}") from None
    return [values[cell] for cell in cells]


def _text(cell: Json) -> str:
    return "" if cell is None else str(cell)


def _key_text(cell: str) -> str:
    if not cell.strip():
        raise ValueError(cell)
    return cell


def _outcome(cell: str) -> Outcome:
    return _OUTCOMES[cell.strip().lower()]


def _verdict(cell: str) -> Outcome | None:
    """A column of true and false cannot tell an error from a failure, so here they are equal."""
    return "fail" if _word(cell) == "error" else _word(cell)


def _word(cell: Json) -> Outcome | None:
    return _OUTCOMES.get(_text(cell).strip().lower())


def _trial(cell: str) -> int | None:
    if not cell.strip():
        return None
    trial = int(cell.strip().removesuffix(".0"))
    if not 0 <= trial < 2**63:
        raise ValueError(cell)
    return trial
