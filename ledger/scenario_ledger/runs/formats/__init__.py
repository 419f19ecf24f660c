"""Files of results: one reader for each format, chosen by what the file holds."""

import codecs
import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.reading import decode, parse_json, read_bytes
from scenario_ledger.model import Json
from scenario_ledger.runs.formats import (
    adk,
    deepeval,
    inspect,
    junit,
    learning_kit,
    plain,
    promptfoo,
    tau2,
)
from scenario_ledger.runs.formats.base import RunFile
from scenario_ledger.runs.matching import SuiteKeys

_JSON_FORMATS = (promptfoo, adk, learning_kit, deepeval, inspect)  # with `recognises` and `read`
_JSON_START = re.compile(r'\s*(\[|"?{)')
_NOT_BLANK = re.compile(r"\S")
_PART_OF_A_WORD = re.compile(r"[\w.+\\-]*")
_IN_A_RUN_FOLDER = ("run.json", "results.json")


def parse_results(path: Path) -> Callable[[SuiteKeys], RunFile]:
    """Parse a file, and return the step that reads it against a suite. Both raise ValueError."""
    if path.is_dir():
        path = _in_folder(path)
    data = read_bytes(path).removeprefix(codecs.BOM_UTF8)
    if data.startswith(b"PK\x03\x04"):
        return partial(inspect.read, inspect.unzip(data))
    if data.lstrip().startswith(b"<") or path.suffix.lower() == ".xml":
        return partial(junit.read, junit.parse(data))
    text = decode(data)
    del data  # transcripts make these files large
    if not text or text.isspace():
        raise ValueError("it is empty, so the run may not have finished")
    suffix = path.suffix.lower()
    if suffix == ".csv" or not (suffix in (".json", ".jsonl") or _JSON_START.match(text)):
        return partial(plain.read, plain.parse_csv(text), text)
    try:
        document = _json_or_lines(text)
    except json.JSONDecodeError as error:
        if not _is_cut_short(error):
            raise
        problem = (
            f"it is cut short: its JSON stops unfinished at line {error.lineno}. Wait for the run "
            "to end, or copy the file again."
        )
        raise bad_input(path, problem) from error
    if isinstance(document, str):  # as older releases of ADK save it
        document = parse_json(document)
    if tau2.recognises(document):
        return partial(tau2.read, tau2.with_simulations(document, path.parent))
    for reader in _JSON_FORMATS:
        if reader.recognises(document):
            return partial(reader.read, document)
    return partial(plain.read, plain.table_of(document), text)


def _in_folder(folder: Path) -> Path:
    for name in _IN_A_RUN_FOLDER:
        if (folder / name).is_file():
            return folder / name
    raise ValueError("it is a folder with no run.json or results.json. Name the files in it")


def _is_cut_short(error: json.JSONDecodeError) -> bool:
    """Whether nothing follows the fault but part of one value."""
    rest = error.doc[error.pos :].strip()
    in_text = error.msg.startswith("Unterminated string") and "\n" not in rest
    return in_text or bool(_PART_OF_A_WORD.fullmatch(rest))


def _json_or_lines(text: str) -> Json:
    """One JSON value, or a list if there are several."""
    values, decoder, end = [], json.JSONDecoder(), 0
    while start := _NOT_BLANK.search(text, end):
        value, end = decoder.raw_decode(text, start.start())
        values.append(value)
    return values if values[1:] else values[0]
