"""Where each case and each value sits in a text.

A new syntax is a file here with a `Source` and its `CaseList`, and a line in `_SYNTAXES`.
"""

import os
from importlib import import_module

from scenario_ledger.suites.syntax.base import Source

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


def has_syntax(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in _SYNTAXES


def syntax_of(name: str) -> type[Source]:
    """A file with any other suffix is JSON."""
    suffix = os.path.splitext(name)[1].lower()
    module, _, source = _SYNTAXES.get(suffix, _SYNTAXES[".json"]).partition(".")
    syntax: type[Source] = getattr(import_module(f"{__name__}.{module}"), source)
    return syntax
