"""Telling a user how to map a file that fits no dialect."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import SAMPLE
from scenario_ledger.wording import flag

NAME_FIELDS = ("name", "tool", "tool_name", "toolName", "function", "function_name", "fn")

_ABOUT_TOOLS = re.compile("tool|call|function|action|trajectory", re.IGNORECASE)
_EXPECTED = re.compile("expect|requir|want|must|gold|reference", re.IGNORECASE)
_NO_NEED = re.compile(
    r"allow|forbid|prohibit|disallow|availab|optional|exclu|unexpected|choice|actual|"
    r"(?:\b|_)(?:not?|never)(?:\b|_)",
    re.IGNORECASE,
)
_LIKE_A_TOOL = re.compile(r"[\w.:/-]+(?:\s*[,;|]\s*[\w.:/-]+)*")
_LIKE_CASES = re.compile(
    "case|test|eval|scenario|ample|golden|task|item|data|question|queries|prompts", re.IGNORECASE
)
_WITHIN_A_CASE = re.compile("tool|call|action|step|turn|message|evaluator|assert", re.IGNORECASE)
_KEY_ENDINGS = ("id", "key", "name", "title", "description")
_DEEPEST = 4


class _Guess(NamedTuple):
    cases: str
    key: str
    calls: str


def mapping_hint(root: Json, *, among_files: bool = False) -> str:
    """How to map a file, with flags that work on its own cases if any field names tools."""
    how = (
        "Map it with --cases (the path to the list, unless that is the root), --key and --calls "
        "(JMESPath within one case)"
    )
    lists = list(_lists(root, "", 0))
    if isinstance(root, dict) and (among_files or _key_field([root])):
        lists.insert(0, ("", [root]))  # the file may be one case
    guesses = {
        _Guess(path, _key_field(cases), calls): len(cases)
        for path, cases in lists
        if (calls := _calls_field(cases[:SAMPLE]))
    }
    if not guesses:
        return f"{how}, if its cases are in a list and a field of theirs names tools."
    best = max(guesses, key=lambda guess: (_rank(guess.cases), bool(guess.key), guesses[guess]))
    flags = [word for name, part in best._asdict().items() if part for word in (f"--{name}", part)]
    return f"{how}, for example {flag(*flags)}."


def _rank(path: str) -> int:
    """A suite may have a name as a case does, and a case a list of steps as a suite does."""
    name = path.rpartition(".")[2]
    return -1 if _WITHIN_A_CASE.search(name) else bool(_LIKE_CASES.search(name))


def _lists(value: Json, path: str, depth: int) -> Iterator[tuple[str, list[dict[str, Json]]]]:
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield path, value
    elif isinstance(value, dict) and depth < _DEEPEST:
        for name, inner in value.items():
            yield from _lists(inner, _joined(path, name), depth + 1)


def _key_field(cases: list[dict[str, Json]]) -> str:
    """A field in which every case has a value of its own."""
    for ending in _KEY_ENDINGS:
        for name in sorted((n for n in cases[0] if n.lower().endswith(ending)), key=len):
            values = [case.get(name) for case in cases]
            is_usable = all(type(value) in (str, int) and str(value).strip() for value in values)
            if is_usable and len(set(map(str, values))) == len(cases):
                return _joined("", name)
    return ""


def _calls_field(cases: list[dict[str, Json]]) -> str | None:
    uses = Counter(path for case in cases for path in dict.fromkeys(_tool_paths(case, "", 0)))
    paths = [path for path in uses if not _NO_NEED.search(path)]
    return max(paths, key=lambda path: (bool(_EXPECTED.search(path)), uses[path]), default=None)


def _tool_paths(value: Json, path: str, depth: int) -> Iterator[str]:
    """Expressions that would give tools' names, or calls."""
    if isinstance(value, str):
        last = path.rpartition(".")[2]
        is_about_tools = _ABOUT_TOOLS.search(path if _EXPECTED.search(last) else last)
        if is_about_tools and _LIKE_A_TOOL.fullmatch(value):
            yield path.removesuffix("[]")
    elif isinstance(value, list):
        for item in value:
            yield from _tool_paths(item, path + "[]", depth)
    elif isinstance(value, dict) and depth <= _DEEPEST and not _defines_a_tool(value):
        named = next((n for n in NAME_FIELDS if isinstance(value.get(n), str)), None)
        if path and named and _ABOUT_TOOLS.search(f"{path}.{named}"):
            # Lists within lists may be alternatives, and their arguments patterns.
            yield _joined(path, named) if path.endswith("[][]") else path
        else:
            for name, inner in value.items():
                yield from _tool_paths(inner, _joined(path, name), depth + 1)


def _defines_a_tool(value: dict[str, Json]) -> bool:
    """A tool that a case offers to the model is no need."""
    schemas = (value.get(name) for name in ("parameters", "input_schema", "inputSchema"))
    return any(isinstance(schema, dict) and "properties" in schema for schema in schemas)


def _joined(path: str, name: str) -> str:
    name = name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
    return f"{path}.{name}" if path else name
