"""Spelling a tool from any list as a harness folder's contract spells its own."""

from collections.abc import Collection
from pathlib import Path

from scenario_ledger.model import Json
from scenario_ledger.tools.definitions import tool_schema, unwrapped

_PYTHON_TYPES = {
    "string": "str",
    "integer": "int",
    "number": "float",
    "boolean": "bool",
    "array": "list",
    "object": "dict",
}


def spelled_like(others: Collection[Json], contract: Path, definition: Json) -> Json:
    """`others` are the contract's tools. Most of them decide between `args` and `parameters`."""
    tool, schema = unwrapped(definition), tool_schema(definition)
    name, arguments = {"name": tool["name"]}, _listed_arguments(schema)
    described = {"description": tool["description"]} if "description" in tool else {}
    typed = [other["parameters"] for other in others if _has_typed_parameters(other)]
    if ("args" in tool and contract.name != "tools.json") or _has_typed_parameters(tool):
        return tool
    if typed and len(typed) >= sum(bool(other.get("args")) for other in others):
        spelling = {word.partition("[")[0] for types in typed for word in types.values()}
        in_python = not spelling.isdisjoint(_PYTHON_TYPES.values())
        types = {argument: _type_of(held, in_python) for argument, held in arguments.items()}
        return name | {"parameters": types} | _allowed_values(arguments, others) | described
    if contract.name == "tools.json":
        needs_moving = schema and "parameters" not in tool
        return name | described | {"parameters": schema} if needs_moving else tool
    return name | {"args": list(arguments)} | _allowed_values(arguments, others) | described


def _has_typed_parameters(tool: Json) -> bool:
    """Whether `parameters` is `{name: type}`, and no JSON Schema."""
    held = tool.get("parameters")
    if not isinstance(held, dict) or not held or held.get("type") == "object":
        return False
    return all(isinstance(stated, str) for stated in held.values())


def _listed_arguments(schema: Json) -> dict[str, Json]:
    """Each argument's schema. A contract reads none as unknown, so give all of them or none."""
    if not schema or schema.keys() & {"$ref", "allOf", "anyOf", "oneOf"}:
        return {}
    properties = {} if schema.get("additionalProperties") else schema.get("properties") or {}
    return {name: held if isinstance(held, dict) else {} for name, held in properties.items()}


def _type_of(schema: dict[str, Json], in_python: bool) -> str:
    stated = schema.get("type")
    if not isinstance(stated, str) or stated.lower() not in _PYTHON_TYPES:
        return "Any" if in_python else "any"
    return _PYTHON_TYPES[stated.lower()] if in_python else stated.lower()


def _allowed_values(arguments: dict[str, Json], others: Collection[Json]) -> dict[str, Json]:
    values = {name: schema["enum"] for name, schema in arguments.items() if schema.get("enum")}
    is_usual = any("arg_values" in other for other in others)
    return {"arg_values": values} if values and is_usual else {}
