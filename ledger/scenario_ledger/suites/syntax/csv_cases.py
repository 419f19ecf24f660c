"""CSV as a syntax: a header, then a case a row. A cell that holds JSON has that value."""

import ast
import csv
import io
import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from scenario_ledger import limits
from scenario_ledger.files.reading import BOM
from scenario_ledger.model import Content, Json
from scenario_ledger.suites.syntax.base import (
    CaseList,
    Found,
    ListPath,
    Recall,
    Source,
    is_same,
    json_text,
)
from scenario_ledger.suites.syntax.json_edit import rewrite_json
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.wording import code, count, listed

# The first line with a delimiter between two cells, or the one in which Excel names it.
_FIRST_LINE = re.compile(r"^(sep=.|[^\r\n]*[^\s,;][ ]*[,;\t][ ]*[^\s,;][^\r\n]*)", re.MULTILINE)
_ONE_COLUMN = re.compile(r"[a-z_]\w*\r?\n(?=\S)")  # a header, where a title would be words
# YAML, HTML, or the pointer that Git LFS leaves in the place of a file. All would read as CSV.
_OTHER_SYNTAX = re.compile(
    r"(?:#.*\n|\s)*(?:---\s|(?:[\w-]+:\s+)?- \{?[\w-]+:\s)"
    r"|\s*<(?:!DOCTYPE|html|\?xml)|version https://git-lfs",
    re.IGNORECASE,
)
_CONFLICT = re.compile(r"<{7} |>{7} ")
_PYTHON_LIST = re.compile(r"\[\{?'")
_START = 4096
_LINE_END = re.compile(r"\r\n|\n|\r")


class _Row(NamedTuple):
    cells: list[str]
    start: int
    end: int


class CsvSource(Source):
    def __init__(self, text: str, lists: Collection[ListPath] = ()) -> None:
        super().__init__(text)
        self._cases = CsvCases(text)

    @classmethod
    def with_no_cases(cls, root: Json, case: Json, source: str) -> str:
        def cells_read_rightly(delimiter: str) -> int:
            row = next(_reader(io.StringIO(source, newline=""), delimiter), [])
            return sum(map(is_same, map(_decoded, row), case.values()))

        header, delimiter = io.StringIO(), max(",;\t", key=cells_read_rightly)
        csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(case)
        return header.getvalue()

    def root(self) -> Json:
        return self._cases.values

    def warnings(self) -> Iterator[str]:
        return self._cases.warnings()

    def has_list(self, path: ListPath) -> bool:
        return not path

    def list_at(self, path: ListPath, *, blank_is_empty: bool = False) -> CaseList:
        if path:
            raise ValueError("a CSV file's cases are its rows, so it takes no --cases")
        return self._cases


class CsvCases(CaseList):
    """Blank rows belong to the row above them."""

    def __init__(self, text: str) -> None:
        self._text = text
        start = text[:_START].removeprefix(BOM)
        if _OTHER_SYNTAX.match(start):
            raise ValueError("it is not CSV, though its name says so")
        first = None if _ONE_COLUMN.match(start) else _FIRST_LINE.search(start)
        self._delimiter = max(",;\t", key=(first[1] if first else "").count)
        rows = list(self._rows(text))
        if not rows:
            raise ValueError("the file is empty")
        if any(row.cells and _CONFLICT.match(row.cells[0]) for row in rows):
            raise ValueError("it has git's conflict markers")
        # A title fills one cell. In a file of one column, so does the header.
        wide = (n for n, row in enumerate(rows[:10]) if sum(map(bool, row.cells)) > 1)
        header, *self._body = rows[next(wide, 0) if first else 0 :]
        headings = [cell.strip() for cell in header.cells]
        self._named = max(number for number, name in enumerate(headings, 1) if name)
        self._repeated = [name for name, times in Counter(headings).items() if name and times > 1]
        self._columns: list[str] = []
        for number, name in enumerate(headings, 1):
            self._columns.append(name if name and name not in self._columns else f"column {number}")
        self._starts = [*(row.start for row in self._body), len(text)]
        ending = _LINE_END.search(text, max(header.end - 2, 0), header.end)
        self._newline = ending[0] if ending else "\n"
        self.values = [self._value(row.cells) for row in self._body]

    def scan(self, recall: Recall) -> Iterator[Found]:
        for value, start, end in zip(self.values, self._starts, self._starts[1:], strict=False):
            yield Found(self._content(value, self._text[start:end]), value, start)

    def warnings(self) -> Iterator[str]:
        if not self._body and self._named == 1:
            yield f"has no cases: its one line, {code(self._columns[0])}, is read as a heading."
        if self._repeated:
            yield f"has several columns named {listed(self._repeated)}. Only the first is read."
        # A spreadsheet may pad the header with empty cells, or else every row.
        widths = {len(self._columns), self._named}
        if not any(any(row.cells[self._named :]) for row in self._body):
            widths.add(max(self._named, min((len(row.cells) for row in self._body), default=0)))
        if ragged := [row for row in self._body if len(row.cells) not in widths]:
            first, *others = (str(self.line_at(row.start)) for row in ragged)
            yield (
                f"has {count(len(ragged[0].cells), 'cell')} at line {first}, under "
                f"{count(self._named, 'heading')}, so that row's tools may be misread. Give it a "
                f"cell for each heading, and quote any that holds {code(self._delimiter)}."
                + (f" Other such lines: {listed(others)}." if others else "")
            )

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        rows = [self._text[: self._starts[0]], *(notes_of(c.placement)["source"] for c in cases)]
        ended = [row if row.endswith(("\n", "\r")) else row + self._newline for row in rows[:-1]]
        return [*ended, rows[-1]]

    def lay_out(self, content: Content, value: Json) -> Content:
        notes = notes_of(content.placement)
        source, cells, after = "", [], self._newline
        if notes.get("syntax") == "csv":
            with suppress(ValueError):
                source = notes.get("source", "")
                (row,) = self._rows(source)
                cells, after = row.cells, source[len(source[: row.end].rstrip("\r\n")) :]
        body = source.removesuffix(after) if cells else ""
        if notes.get("newline") != self._newline:
            after = _LINE_END.sub(self._newline, after)
        if not (cells and is_same(self._value(cells), value)):
            body = self._row_for(value, body, cells)
        rows = list(self._rows(body))
        if not rows:
            raise ValueError("it would be a blank row")
        return self._content(self._value(rows[0].cells), body + after)

    def _row_for(self, value: Json, body: str, cells: list[str]) -> str:
        """A row with this value, which keeps the bytes of each cell that is right already."""
        names = self._names(len(cells))
        if lost := [name for name in value if name not in names and value[name] not in ("", None)]:
            raise ValueError(f"its file has no column for {listed(lost)}")
        written = re.findall(
            f'(?:^|{self._delimiter})((?: *"(?:[^"]|"")*")?[^{self._delimiter}]*)',
            body if not body.startswith(self._delimiter) else self._delimiter + body,
        )
        row = []
        for name, cell, raw in zip_longest(names, cells, written[: len(cells)], fillvalue=""):
            old, new = _decoded(cell), value.get(name)
            if not is_same(old, "" if new is None else new):
                cell = _encoded(cell, old, new)
                quote = (cell and raw.lstrip().startswith('"')) or re.search(
                    f'[{self._delimiter}"\r\n]', cell
                )
                spaces = raw[: len(raw) - len(raw.lstrip(" "))]
                raw = spaces + ('"' + cell.replace('"', '""') + '"' if quote else cell)
            row.append(raw)
        return self._delimiter.join(row)

    def _content(self, value: Json, source: str) -> Content:
        placement = {"syntax": "csv", "source": source, "newline": self._newline}
        return Content(json_text(value), None, json_text(placement))

    def _value(self, cells: list[str]) -> dict[str, Json]:
        pairs = zip_longest(self._names(len(cells)), cells, fillvalue="")
        return {name: _decoded(cell) for name, cell in pairs}

    def _names(self, cells: int) -> list[str]:
        return self._columns + [f"column {n + 1}" for n in range(len(self._columns), cells)]

    def _rows(self, text: str) -> Iterator[_Row]:
        start = end = int(text.startswith(BOM))

        def lines() -> Iterator[str]:
            nonlocal end
            for line in io.StringIO(text[end:], newline=""):
                end += len(line)
                yield line

        reader = _reader(lines(), self._delimiter, strict=True)
        while start < len(text):
            try:
                cells = next(reader)
            except csv.Error as error:
                # Words may follow a closing quote, but an open one would swallow other rows.
                row = text[start:end].rstrip("\r\n")
                if row.count('"') % 2 or _LINE_END.search(row):
                    line = text.count("\n", 0, start) + 1
                    raise ValueError(f"not valid CSV in the row at line {line}: {error}") from error
                cells = next(_reader([row], self._delimiter))
            if any(map(str.strip, cells)):
                yield _Row(cells, start, end)
            start = end


def _reader(lines: Iterable[str], delimiter: str, *, strict: bool = False) -> Iterator[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.FILE_BYTES))  # cases have theirs
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _decoded(cell: str) -> Json:
    if cell.lstrip().startswith(("[", "{")):
        with suppress(ValueError):
            return json.loads(cell)
    if _PYTHON_LIST.match(cell):  # as pandas writes a column of lists
        ignoring = warnings.catch_warnings(action="ignore")  # of a stray backslash
        with suppress(ValueError, TypeError, SyntaxError, MemoryError), ignoring:
            return json.loads(json.dumps(ast.literal_eval(cell)))
    # A checkout may convert the line ends inside a cell too.
    return cell.strip(" ").replace("\r\n", "\n")


def _encoded(cell: str, old: Json, new: Json) -> str:
    if new is None or isinstance(new, str):
        return new or ""
    if isinstance(old, str):
        return json_text(new)
    return repr(new) if _PYTHON_LIST.match(cell) else rewrite_json(cell, old, new)
