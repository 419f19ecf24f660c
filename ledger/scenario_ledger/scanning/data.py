"""The outline of a JSON, JSON Lines, YAML, TOML or CSV file."""

import csv
import io
import re
import tomllib
from collections.abc import Callable

import yaml

from scenario_ledger.scanning.code import Code
from scenario_ledger.scanning.languages import JAVASCRIPT
from scenario_ledger.scanning.outline import Kind, Node

_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_MOST_ALIASED = 200_000  # nodes; a few lines of aliases can stand for billions
_TOO_DEEP = re.compile(rb"[\[{]{500}")


class Unreadable(Exception):
    """Its message says why, of the file."""


def _json(data: bytes, first_line: int = 1) -> Node:
    """JSON is JavaScript, whose grammar also knows the lines and allows comments."""
    code = Code(b"(" + data.rstrip() + b"\n)", JAVASCRIPT, first_line)
    values = code.outline().items
    if line := code.bad_line():
        if first_line == 1 and re.match(rb"\s*{.*}\s*\n\s*{", data):
            return _json_lines(data)
        raise Unreadable(f"line {line} is not JSON")
    if len(values) != 1 or data.lstrip().startswith(b"`"):
        raise Unreadable(f"line {first_line} is not JSON")
    values[0].parent = None
    return values[0]


def _json_lines(data: bytes) -> Node:
    if re.match(rb"\s*\[\s*(?:{\s*)?\n", data):
        return _json(data)
    lines = enumerate(data.splitlines(), 1)
    return _list([_json(line, number) for number, line in lines if line.strip()])


def _yaml(data: bytes) -> Node:
    if _TOO_DEEP.search(data):
        raise Unreadable("it is nested too deeply")
    try:
        documents = list(yaml.compose_all(data, _Loader))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise Unreadable(f"{f'line {mark.line + 1}' if mark else 'it'} is not YAML") from error
    budget = len(data) + _MOST_ALIASED

    def convert(value: yaml.Node, key: str = "") -> Node:
        nonlocal budget
        if (budget := budget - 1) < 0:
            raise Unreadable("its aliases stand for too much")
        line = value.start_mark.line + 1
        if isinstance(value, yaml.ScalarNode):
            is_text = not value.tag.endswith((":int", ":float", ":bool", ":null"))
            node = Node(Kind.STRING if is_text else Kind.NAME, value.value, line)
        elif isinstance(value, yaml.SequenceNode):
            node = _holder(Kind.LIST, line, [convert(item) for item in value.value])
        else:
            fields = [convert(item, str(name.value)) for name, item in value.value]
            merged = [item for field in fields if field.key == "<<" for item in field.items]
            own = [field for field in fields if field.key != "<<"]
            keys = {field.key for field in own}
            node = _holder(Kind.RECORD, line, own + [one for one in merged if one.key not in keys])
        node.key = key
        return node

    nodes = [convert(document) for document in documents if document.value]
    return nodes[0] if len(nodes) == 1 else _list(nodes)


def _toml(data: bytes) -> Node:
    """`tomllib` keeps no lines, so each string is looked for after the one before it."""
    text, at, line = data.decode(errors="replace"), 0, 1

    def convert(value: object, key: str = "") -> Node:
        nonlocal at, line
        if isinstance(value, dict | list):
            is_list = isinstance(value, list)
            pairs = value.items() if isinstance(value, dict) else (("", one) for one in value)
            items = [convert(one, name) for name, one in pairs]
            node = _holder(
                Kind.LIST if is_list else Kind.RECORD, items[0].line if items else line, items
            )
        elif isinstance(value, str):
            start = re.split(r"""["'\\\n]""", value)[0]
            if found := re.compile(rf"""["']\s*{re.escape(start)}""").search(text, at):
                at, line = found.end(), line + text.count("\n", at, found.end())
            node = Node(Kind.STRING, value, line)
        else:
            node = Node(Kind.NAME, str(value), line)
        node.key = key
        return node

    try:
        return convert(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise Unreadable(f"it is not TOML: {error}") from error


def _csv(data: bytes) -> Node:
    text = data.decode(errors="replace")
    first = text.split("\n", 20)[:20]
    delimiter = max(";\t,", key=lambda mark: sum(mark in row for row in first))
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    rows: list[tuple[int, list[str]]] = []
    try:
        line = 1
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(f"line {reader.line_num} is not CSV") from error
    # A title or a note may stand above the header, which is the first full row.
    widths = [sum(map(bool, cells)) for _, cells in rows[:10]]
    (_, columns), *rows = rows[widths.index(max(widths)) :] if rows else [(0, [])]

    def record(line: int, cells: list[str]) -> Node:
        fields = [Node(Kind.STRING, cell, line) for cell in cells]
        for field, column in zip(fields, columns, strict=False):
            field.key = column
        return _holder(Kind.RECORD, line, fields)

    return _list([record(*row) for row in rows])


def _list(items: list[Node]) -> Node:
    return _holder(Kind.LIST, 1, items)


def _holder(kind: Kind, line: int, items: list[Node]) -> Node:
    return Node(kind, "", line, expand=lambda: items)


DATA_SYNTAXES: dict[str, Callable[[bytes], Node]] = {
    **dict.fromkeys((".json", ".jsonc", ".json5"), _json),
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    ".toml": _toml,
    **dict.fromkeys((".csv", ".tsv"), _csv),
}
