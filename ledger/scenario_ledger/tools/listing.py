"""The joined tool list in one shape, to read, to pipe or to keep in a file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import read_bytes
from scenario_ledger.files.writing import replace_file
from scenario_ledger.model import Json
from scenario_ledger.results import Result
from scenario_ledger.tools.definitions import tool_description, tool_schema
from scenario_ledger.tools.sources import Tools, ToolSource, read_tools, sources_in

_FIELDS = {"name", "description", "inputSchema"}


class ToolList(Result):
    """Each tool is `{"name", "description", "inputSchema"}`. An unknown schema is `{}`."""

    tools: list[dict[str, Json]]


def list_tools(tools: Tools, *, output: str | os.PathLike[str] | None = None) -> ToolList:
    """Read and join whatever `rebuild` takes as `tools`. With `output`, also write it there."""
    if not isinstance(tools, ToolSource | str | os.PathLike | Mapping):
        tools = list(tools)
    if output is not None:
        _refuse_to_overwrite(Path(output), sources_in(tools) or [])
    listing = ToolList(
        tools=[
            {
                "name": name,
                "description": tool_description(definition),
                "inputSchema": tool_schema(definition) or {},
            }
            for name, definition in read_tools(tools).items()
        ]
    )
    if output is not None:
        text = json.dumps({"tools": listing.tools}, indent=2, ensure_ascii=False)
        # JSON can hold half of a surrogate pair, which UTF-8 cannot.
        replace_file(Path(output), [text.encode(errors="backslashreplace").decode(), "\n"])
    return listing


def _refuse_to_overwrite(output: Path, sources: list[ToolSource]) -> None:
    """Only an earlier listing is replaced, so no suite is at risk, known to a ledger or not."""
    target = os.path.realpath(output)
    if any(source.path and os.path.realpath(source.path) == target for source in sources):
        raise CannotRun("usage", f"{output} is one of the sources. Write to another file.")
    with reading(output):
        held = read_bytes(output) if output.is_file() else b""
    if held.strip() and not _is_listing(held):
        raise CannotRun(
            "usage",
            f"{output} holds something other than a list that `tools` wrote. "
            "Write to another file, or delete that one first.",
        )


def _is_listing(data: bytes) -> bool:
    try:
        document = json.loads(data)
        return list(document) == ["tools"] and all(t.keys() == _FIELDS for t in document["tools"])
    except (ValueError, TypeError, AttributeError, RecursionError):
        return False
