"""Telling a user how to map a file that fits no dialect."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from scenario_ledger.model import Json
from scenario_ledger.wording import flag

NAME_FIELDS = ("name", "tool", "tool_name", "toolName", "function", "function_name", "fn")

_ABOUT_TOOLS = re.compile("tool|call|function|action|trajectory", re.IGNORECASE)
_EXPECTED = re.compile("expect|requir|want|must|gold|reference", re.IGNORECASE)
_NO_NEED = re.compile(
    r"allow|forbid|prohibit|disallow|availab|optional|exclu|unexpected|(?:\b|_)(?:not?|never)(?:\b|_)",
    re.IGNORECASE,
)
_LIKE_A_TOOL = re.compile(r"[\w.:/-]+(?:\s*[,;|]\s*[\w.:/-]+)*")
_KEY_ENDINGS = ("id", "key", "name", "title", "description")
_DEEPEST = 4
_SAMPLE = 200


def mapping_hint(root: Json = None, *, one_a_file: bool = False) -> str:
    """How to map a file, with flags worked out from its own cases where it has any."""
    lists = [("", [root])] if one_a_file and isinstance(root, dict) else []
    lists += _lists(root, "", 0)
    guesses = [(path, cases, _calls_field(cases[:_SAMPLE])) for path, cases in lists]
    path, cases, calls = max(
        guesses,
        key=lambda guess: (bool(guess[2]), bool(_key_field(guess[1])), len(guess[1])),
        default=("", [], None),
    )
    options = {
        "--cases": path,
        "--key": _key_field(cases) if cases else "id",
        "--calls": calls or "expectedTools",
    }
    flags = [word for option in options.items() if option[1] for word in option]
    return (
        "Map it with --cases (the path to the list, unless that is the root), --key and --calls "
        f"(JMESPath within one case), for example {flag(*flags)}."
    )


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
    if isinstance(value, str) and _LIKE_A_TOOL.fullmatch(value) and _ABOUT_TOOLS.search(path):
        yield path.removesuffix("[]")
    elif isinstance(value, list):
        for item in value:
            yield from _tool_paths(item, path + "[]", depth)
    elif isinstance(value, dict) and depth <= _DEEPEST:
        named = next((n for n in NAME_FIELDS if isinstance(value.get(n), str)), None)
        if path and named and _ABOUT_TOOLS.search(f"{path}.{named}"):
            # Lists within lists may be alternatives, and their arguments patterns.
            yield _joined(path, named) if path.endswith("[][]") else path
        else:
            for name, inner in value.items():
                yield from _tool_paths(inner, _joined(path, name), depth + 1)


def _joined(path: str, name: str) -> str:
    name = name if name.isascii() and name.isidentifier() else json.dumps(name, ensure_ascii=False)
    return f"{path}.{name}" if path else name
