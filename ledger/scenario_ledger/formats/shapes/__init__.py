"""The suite formats. A new one is a file here that makes a `Shape`, and a name in `SHAPES`."""

from contextlib import suppress
from itertools import islice

from scenario_ledger.errors import CannotRun
from scenario_ledger.formats.input import parse_json
from scenario_ledger.formats.json_list import JsonList, find_list
from scenario_ledger.formats.shapes.adk import ADK
from scenario_ledger.formats.shapes.base import Shape
from scenario_ledger.formats.shapes.hint import mapping_hint
from scenario_ledger.formats.shapes.scenarios import SCENARIOS
from scenario_ledger.formats.shapes.tau2 import TAU2
from scenario_ledger.model import Json, Layout
from scenario_ledger.wording import code, listed

SHAPES = {shape.layout.format: shape for shape in (TAU2, ADK, SCENARIOS)}

_SAMPLE = 200


def shape_of(layout: Layout) -> Shape:
    if layout.format == "mapped":
        from scenario_ledger.formats.shapes.mapped import mapped_shape  # loads jmespath

        return mapped_shape(layout)
    if layout.format not in SHAPES:
        raise CannotRun(
            "unknown_format",
            f"{code(layout.format)} is not a format for one file. Those are "
            f"{listed([*SHAPES, 'mapped'])}; `harness` is for a folder.",
        )
    return SHAPES[layout.format]


def recognise_file(text: str, where: object) -> Shape | None:
    """The format of a file's text, or None if it is an empty list and so could be any."""
    for shape in SHAPES.values():
        if any(path and find_list(text, path) for path in shape.lists):
            return shape
    sample = [value for _, value, _ in islice(JsonList(text).scan(), _SAMPLE)]
    return recognise(sample, where, text)


def recognise(documents: list[Json], where: object, text: str = "") -> Shape | None:
    if not documents:
        return None
    for document in documents[:_SAMPLE]:
        for shape in SHAPES.values():
            if isinstance(document, dict) and shape.recognises(document):
                return shape
    root = documents
    with suppress(ValueError):  # JSON Lines has no root of its own
        root = parse_json(text)
    raise CannotRun(
        "unknown_format", f"{where} is in none of the known formats. {mapping_hint(root)}"
    )
