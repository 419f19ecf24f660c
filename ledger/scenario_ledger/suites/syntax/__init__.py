"""Where each case and each value sits in a text.

A new syntax is a file here with a `Source` and its `CaseList`, and a line in `_SYNTAXES`.
"""

import os
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib import import_module

from scenario_ledger.suites.syntax.base import ListPath, Source
from scenario_ledger.suites.syntax.json_cases import JsonSource

# Each is loaded only for a file that has its suffix.
_SYNTAXES = {
    ".json": "json_cases.JsonSource",
    ".jsonl": "json_cases.JsonLinesSource",
    ".ndjson": "json_cases.JsonLinesSource",
    ".yaml": "yaml_cases.YamlSource",
    ".yml": "yaml_cases.YamlSource",
    ".csv": "csv_cases.CsvSource",
    ".tsv": "csv_cases.CsvSource",
}
_ASSIGNMENT = re.compile(r"^[\w -]+=", re.MULTILINE)
_JSON_OR_BLANK = re.compile(r'\ufeff?\s*(?:\[\s*[\[{\]]|\{\s*["}]|\Z)')


def has_syntax(name: str) -> bool:
    return _suffix(name) in _SYNTAXES


def syntax_of(name: str) -> type[Source]:
    module, _, kind = _SYNTAXES.get(_suffix(name), _SYNTAXES[".json"]).partition(".")
    syntax: type[Source] = getattr(import_module(f"{__name__}.{module}"), kind)
    return syntax


def open_source(
    name: str,
    text: str,
    lists: Collection[ListPath] = (),
    stored_syntax: Callable[[], str | None] = lambda: None,
) -> Source:
    """A file's suffix says its syntax, except that JSON is read as JSON under any name.

    `stored_syntax` gives the syntax that the ledger last saw in the file.
    """
    if _suffix(name) == ".toml" and _ASSIGNMENT.search(text):
        raise ValueError("`scan` reads TOML, but a suite must be JSON, YAML, CSV or code")
    syntax = syntax_of(name)
    may_be_json = not issubclass(syntax, JsonSource) and _JSON_OR_BLANK.match(text)
    if may_be_json and _is_json(text, stored_syntax(), may_be_yaml=syntax.has_comments):
        return JsonSource(text)
    return syntax(text, lists)


def _is_json(text: str, was: str | None, *, may_be_yaml: bool) -> bool:
    """Most JSON is YAML too, and an emptied file shows no syntax, so the file's past decides."""
    if not text.strip("\ufeff \t\r\n"):
        return was == "json"
    if not may_be_yaml:
        return True
    if was == "json" or (was != "yaml" and "{" in text):
        with suppress(ValueError):
            JsonSource(text).root()
            return True
    return False


def _suffix(name: str) -> str:
    return os.path.splitext(name)[1].lower()
