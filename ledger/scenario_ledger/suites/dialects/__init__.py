"""The suite formats. A new one is a file here that makes a `Dialect`, and a name in `DIALECTS`."""

from contextlib import suppress
from itertools import islice

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.reading import parse_json
from scenario_ledger.model import Json, Layout
from scenario_ledger.suites.dialects.adk import ADK
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.dialects.hint import mapping_hint
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.dialects.tau2 import TAU2
from scenario_ledger.suites.syntax.json_list import JsonList, find_list
from scenario_ledger.wording import code, listed

DIALECTS = {dialect.layout.format: dialect for dialect in (TAU2, ADK, SCENARIOS)}

_SAMPLE = 200


def dialect_of(layout: Layout) -> Dialect:
    if layout.format == "mapped":
        from scenario_ledger.suites.dialects.mapped import mapped_dialect  # loads jmespath

        return mapped_dialect(layout)
    if layout.format not in DIALECTS:
        raise CannotRun(
            "unknown_format",
            f"{code(layout.format)} is not a format for one file. Those are "
            f"{listed([*DIALECTS, 'mapped'])}; `harness` is for a folder.",
        )
    return DIALECTS[layout.format]


def recognise_file(text: str, where: object) -> Dialect | None:
    """The format of a file's text, or None if it is an empty list and so could be any."""
    for dialect in DIALECTS.values():
        if any(path and find_list(text, path) for path in dialect.lists):
            return dialect
    sample = [value for _, value, _ in islice(JsonList(text).scan(), _SAMPLE)]
    return recognise(sample, where, text)


def recognise(documents: list[Json], where: object, text: str = "") -> Dialect | None:
    if not documents:
        return None
    for document in documents[:_SAMPLE]:
        for dialect in DIALECTS.values():
            if isinstance(document, dict) and dialect.recognises(document):
                return dialect
    root = documents
    with suppress(ValueError):  # JSON Lines has no root of its own
        root = parse_json(text)
    raise CannotRun(
        "unknown_format", f"{where} is in none of the known formats. {mapping_hint(root)}"
    )
