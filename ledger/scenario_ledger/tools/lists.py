"""Tool lists as each vendor writes them, and sub-goal catalogues."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import BOM, check_nesting, parse_json
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import CapabilityKind, Json, canonical_json
from scenario_ledger.names import Name
from scenario_ledger.wording import code

# A file ("-" is standard input), or what such a file would hold.
CapabilityList = str | os.PathLike[str] | Iterable[Json] | Mapping[str, Json]

_GROUPS = ("functionDeclarations", "function_declarations")
_SCHEMAS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
)
_GEMINI_HOSTED = {
    "googlesearch",
    "googlesearchretrieval",
    "codeexecution",
    "urlcontext",
    "googlemaps",
    "computeruse",
    "filesearch",
    "retrieval",
    "enterprisewebsearch",
}
_NOT_A_NAME = re.compile(r"""[\s,"'<\0]|^(null|undefined|true|false|None)$""")


class _Named(BaseModel):
    name: Name


def read_capabilities(
    source: CapabilityList, kind: CapabilityKind, tree: Tree = DISK
) -> dict[str, Json]:
    """Each name with its definition. A bare name is defined as `{"name": name}`."""
    if not isinstance(source, str | os.PathLike):
        with reading(f"the {kind.replace('_', '-')} list"):
            value = dict(source) if isinstance(source, Mapping) else list(source)
            return _by_name(value, kind)
    path = Path(source)
    text = tree.text(path)
    with reading("standard input" if str(path) == "-" else path):
        return _by_name(_parse(text.removeprefix(BOM), path), kind)


def tool_schema(definition: Json) -> Json:
    """The JSON Schema of a tool's arguments, or None if its definition does not say."""
    tool = unwrapped(definition)
    for field in _SCHEMAS:
        if isinstance(tool.get(field), dict):
            return tool[field] or None
    if isinstance(tool.get("args"), list) and tool["args"]:
        return {"properties": {str(name): {} for name in tool["args"]}}
    return None


def unwrapped(definition: Json) -> Json:
    """OpenAI's chat format keeps a tool one level down, under the name of its type."""
    for wrapper in ("function", "custom"):
        if isinstance(definition.get(wrapper), dict):
            return definition[wrapper]
    return definition


def _parse(text: str, path: Path) -> Json:
    if text.lstrip().startswith(("[", "{")) or path.suffix.lower() == ".json":
        return parse_json(text, unique_fields=True)
    names = [line.strip() for line in text.splitlines()]
    for number, name in enumerate(names, 1):
        # Most likely an error message, or a slip in a jq filter, from what was to print the list.
        if not name.startswith("#") and _NOT_A_NAME.search(name):
            raise ValueError(f"line {number} is neither JSON nor one name: {code(name[:60])}")
    names = [name for name in names if name and not name.startswith("#")]
    if not names:
        raise ValueError("it is empty (to say that there are none, write `[]`)")
    return names


def _by_name(value: Json, kind: CapabilityKind) -> dict[str, Json]:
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
        if canonical_json(found.setdefault(name, definition)) != canonical_json(definition):
            raise ValueError(f"{code(name)} is defined twice, in different ways")
    return found


def _entries(value: Json, kind: CapabilityKind) -> Iterator[Json]:
    if isinstance(value, dict):
        value = _list_in(value, kind)
    if not isinstance(value, list):
        raise ValueError(f"expected a list, or an object with a `{kind}s` list")
    for entry in value:
        groups = [entry[g] for g in _GROUPS if isinstance(entry, dict) and entry.get(g) is not None]
        if groups:
            yield from _entries(groups[0], kind)
        else:
            yield entry


def _list_in(document: dict[str, Json], kind: CapabilityKind) -> Json:
    if document.get("nextCursor") or document.get("next_cursor"):
        raise ValueError(
            "it has a `nextCursor`, so it is one page of several and every tool on the others "
            "would look removed: join all the pages into one list"
        )
    if isinstance(document.get("result"), dict):
        return _list_in(document["result"], kind)
    if f"{kind}s" in document:
        return document[f"{kind}s"]
    is_one_tool = document.keys() & {*_SCHEMAS, *_GROUPS, "function"}
    return [document] if kind == "tool" and is_one_tool else None


def _is_hosted(definition: dict[str, Json]) -> bool:
    """A tool that the vendor runs has no name for a scenario to call it by."""
    tool = unwrapped(definition)
    if any(field.lower().endswith("name") or field in _SCHEMAS for field in tool):
        return False
    if "type" in definition:
        return definition["type"] not in ("function", "custom")
    fields = {field.replace("_", "").lower() for field in definition}
    return bool(fields & _GEMINI_HOSTED) or list(definition.values()) == [{}]
