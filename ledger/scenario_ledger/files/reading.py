"""Reading a user's file as text and as JSON, within the limits."""

import json
import sys
from collections import Counter
from functools import cache
from pathlib import Path

from scenario_ledger import limits
from scenario_ledger.files.input_errors import reading, too_large
from scenario_ledger.model import Json
from scenario_ledger.wording import code

BOM = "\ufeff"
STANDARD_INPUT = Path("-")


def read_bytes(path: Path) -> bytes:
    with reading(path):
        if path == STANDARD_INPUT:
            return _standard_input()
        if path.stat().st_size > limits.FILE_BYTES:
            raise too_large(path, limits.FILE_BYTES)
        return path.read_bytes()


@cache
def _standard_input() -> bytes:
    """One pipe may serve every suite of a run."""
    data = bytearray()
    while piece := sys.stdin.buffer.read(1024**2):
        data += piece
        if len(data) > limits.FILE_BYTES:
            raise too_large("The standard input", limits.FILE_BYTES)
    return bytes(data)


def read_saved_text(path: Path) -> str:
    """The text of a file that is never written back, so it may be in any of JSON's encodings."""
    with reading(path):
        return decode(read_bytes(path))


def decode(data: bytes) -> str:
    """As `json.loads` reads bytes: UTF-8, or the UTF-16 that PowerShell writes, with no mark."""
    return data.decode(json.detect_encoding(data))


def parse_json(text: str, *, unique_fields: bool = False) -> Json:
    return json.loads(text.removeprefix(BOM), object_pairs_hook=_unique if unique_fields else None)


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    for field, times in Counter(field for field, _ in pairs).most_common(1):
        if times > 1:
            raise ValueError(f"{code(field)} is given twice")
    return dict(pairs)


def check_nesting(value: Json) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise RecursionError
