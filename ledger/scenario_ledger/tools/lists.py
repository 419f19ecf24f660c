"""Tool lists as each vendor writes them, and sub-goal catalogues."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import BOM, check_nesting, decode, parse_json
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import CapabilityKind, Json, canonical_json
from scenario_ledger.names import Name
from scenario_ledger.tools.definitions import ARGUMENT_FIELDS, unwrapped
from scenario_ledger.wording import code

# A file ("-" is standard input), or what such a file would hold.
CapabilityList = str | os.PathLike[str] | Iterable[Json] | Mapping[str, Json]

_GROUPS = ("functionDeclarations", "function_declarations")
_NAMELESS_TYPES = ("mcp_toolset", "tool_search")
# Hosted tools that are written as one field, in lower case and without underscores.
_NAMELESS_FIELDS = {
    *("googlesearch", "googlesearchretrieval", "codeexecution", "urlcontext", "googlemaps"),
    *("computeruse", "filesearch", "retrieval", "enterprisewebsearch", "mcpservers"),
    *("exaaisearch", "parallelaisearch"),  # all those are Gemini's
    *("cachepoint", "systemtool"),  # Bedrock
}
_NOT_A_NAME = re.compile(r"""[\s,;"'<\0]|^(null|undefined|true|false|None)$""")


class _Named(BaseModel):
    name: Name


def read_capabilities(
    source: CapabilityList, kind: CapabilityKind, tree: Tree = DISK
) -> dict[str, Json]:
    """Each name with its definition. A bare name is defined as `{"name": name}`."""
    if not isinstance(source, str | os.PathLike):
        with reading(f"the {kind.replace('_', '-')} list"):
            value = dict(source) if isinstance(source, Mapping) else list(source)
            return by_name(value, kind)
    path = Path(source)
    with reading("standard input" if str(path) == "-" else path):
        text = decode(tree.read(path))
        return by_name(parse_list(text, is_json=path.suffix.lower() == ".json"), kind)


def parse_list(text: str, *, is_json: bool = False) -> Json:
    """JSON, or text with one name a line."""
    if (is_json and text.strip()) or text.lstrip().startswith(("[", "{")):
        return parse_json(text, unique_fields=True)
    # Files that were joined with `cat` keep their byte order marks, with or without a line end.
    names = [line.strip() for line in re.sub(f"\n?{BOM}", "\n", text).splitlines()]
    for number, name in enumerate(names, 1):
        # Most likely an error message, or a slip in a jq filter, from what was to print the list.
        if not name.startswith("#") and _NOT_A_NAME.search(name):
            raise ValueError(f"line {number} is neither JSON nor one name: {code(name[:60])}")
    names = [name for name in names if name and not name.startswith("#")]
    if not names:
        raise ValueError("it is empty (to say that there are none, write `[]`)")
    return names


def by_name(value: Json, kind: CapabilityKind) -> dict[str, Json]:
    check_nesting(value)
    found: dict[str, Json] = {}
    for number, entry in enumerate(_entries(value, kind), 1):
        definition = {"name": entry} if isinstance(entry, str) else entry
        if not isinstance(definition, dict):
            raise ValueError(f"entry {number} is neither a name nor an object")
        if kind == "tool" and _is_hosted(definition):
            continue
        if not unwrapped(definition).get("name"):
            raise ValueError(f"entry {number} has no `name`")
        name = _Named.model_validate(unwrapped(definition)).name
        first = found.setdefault(name, definition)
        if first is not definition and canonical_json(first) != canonical_json(definition):
            raise ValueError(f"{code(name)} is defined twice, in different ways")
    return found


def _entries(value: Json, kind: CapabilityKind) -> Iterator[Json]:
    if isinstance(value, dict):
        value = _list_in(value, kind)
    if not isinstance(value, list):
        raise ValueError(f"expected a list, or an object with a `{kind}s` list")
    for entry in value:
        if isinstance(entry, dict) and (group := _group_in(entry)) is not None:
            yield from _entries(group, kind)
        else:
            yield entry


def _group_in(entry: dict[str, Json]) -> Json:
    if entry.get("type") == "namespace":
        return entry.get("tools")
    return next((entry[field] for field in _GROUPS if entry.get(field) is not None), None)


def _list_in(document: dict[str, Json], kind: CapabilityKind) -> Json:
    if document.get("nextCursor") or document.get("next_cursor"):  # a last page may have ""
        raise ValueError(
            "it has a `nextCursor`, so it is one page of several and every tool on the others "
            "would look removed: join all the pages into one list, with no cursor"
        )
    if isinstance(document.get("result"), dict):
        return _list_in(document["result"], kind)
    if kind != "tool":
        return document.get("sub_goals")
    # A request may have both OpenAI's legacy `functions` and its `tools`.
    if lists := [document[f] for f in ("tools", "functions") if isinstance(document.get(f), list)]:
        return [entry for entries in lists for entry in entries]
    if "tools" in document:
        return document["tools"]
    if isinstance(document.get("toolConfig"), dict) and "tools" in document["toolConfig"]:
        return document["toolConfig"]["tools"]
    if document.keys() & {"openapi", "swagger"}:
        raise ValueError("it is an OpenAPI document: give the tools that the agent makes of it")
    has_servers = "mcpServers" in document or isinstance(document.get("servers"), dict)
    if has_servers and not document.keys() & _GROUPS:
        raise ValueError("it lists MCP servers, not tools: give it as `mcp-config`")
    is_one_tool = document.keys() & {*ARGUMENT_FIELDS, *_GROUPS, "function", "toolSpec"}
    return [document] if is_one_tool else None


def _is_hosted(definition: dict[str, Json]) -> bool:
    """A tool that the vendor runs has no name for a scenario to call it by."""
    tool = unwrapped(definition)
    if "name" in tool:
        return False
    if str(definition.get("type")).startswith(_NAMELESS_TYPES):
        return True
    if any(field.lower().endswith("name") or field in ARGUMENT_FIELDS for field in tool):
        return False
    if "type" in definition:
        return definition["type"] not in ("function", "custom")
    fields = {field.replace("_", "").lower() for field in definition}
    return bool(fields & _NAMELESS_FIELDS) or list(definition.values()) == [{}]
