"""One tool's definition: where each vendor keeps its name, description and arguments."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from scenario_ledger.model import Json

# In the order that they are tried.
ARGUMENT_FIELDS = (
    "parameters",
    "input_schema",
    "inputSchema",
    "parametersJsonSchema",
    "parameters_json_schema",
    "params_json_schema",
    "tool_call_schema",
    "args_schema",
    "parameter_definitions",
    "args",
    "arguments",
    "params",
    "arg_names",
    "schema",
    "arg_types",
)
_WRAPPERS = ("function", "custom", "toolSpec")
_MAY_HOLD_ARGUMENTS = re.compile(
    r"param|schema|arg(s|ument)|input|^(properties|required|fields|signature)$", re.I
)
_NOT_ARGUMENTS = re.compile(r"output|response|result|return|example|^_?meta|^annotations$", re.I)
_ONLY_IN_SCHEMAS = {
    *("$schema", "$ref", "$defs", "allOf", "anyOf", "oneOf", "any_of", "patternProperties"),
    *("additionalProperties", "additional_properties"),
}
_PYTHON_TYPES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "list": "array",
    "dict": "object",
}


def unwrapped(definition: Json) -> Json:
    """OpenAI's chat format and Bedrock keep a tool one level down."""
    wrapper = _wrapper(definition)
    return definition[wrapper] if wrapper else definition


def with_name(definition: Json, name: str) -> Json:
    wrapper, tool = _wrapper(definition), {**unwrapped(definition), "name": name}
    return {**definition, wrapper: tool} if wrapper else tool


def tool_description(definition: Json) -> str:
    description = unwrapped(definition).get("description")
    return description if isinstance(description, str) else ""


def tool_schema(definition: Json) -> Json:
    """The JSON Schema of a tool's arguments, or None if its definition does not say."""
    tool = unwrapped(definition)
    for field in ARGUMENT_FIELDS:
        if tool.get(field) and (schema := _as_schema(tool[field], tool)):
            return schema
    values = tool.get("arg_values")
    return _as_schema(list(values), tool) if isinstance(values, dict) else None


def unread_arguments(definition: Json) -> str | None:
    """The field that seems to hold a tool's arguments, if they could not be read from any."""
    if tool_schema(definition) is not None:
        return None
    return next(_fields_like_arguments(unwrapped(definition)), None)


def _fields_like_arguments(holder: dict[str, Json]) -> Iterator[str]:
    """Those that are named like arguments, or that hold such a field at any depth."""
    for name, value in holder.items():
        if value and not _NOT_ARGUMENTS.search(name):
            is_nested = isinstance(value, dict) and any(_fields_like_arguments(value))
            if is_nested or _MAY_HOLD_ARGUMENTS.search(name):
                yield name


def _wrapper(definition: Json) -> str | None:
    return next((name for name in _WRAPPERS if isinstance(definition.get(name), dict)), None)


def _as_schema(held: Json, tool: Json) -> Json:
    if isinstance(held, dict) and len(held) == 1:
        for wrapper in ("json", "jsonSchema"):  # Bedrock's, and the Vercel AI SDK's
            if _is_schema(inner := _parsed(held.get(wrapper))) or inner == {}:
                return inner
    held = _parsed(held)
    if _is_foreign(held):
        return None
    if _is_schema(held):
        return held
    if isinstance(held, list):
        named = [{"name": item} if isinstance(item, str) else item for item in held]
        if not all(isinstance(item, dict) and "name" in item for item in named):
            return None
        held = {str(item["name"]): {k: v for k, v in item.items() if k != "name"} for item in named}
    return _from_names(held, tool) if isinstance(held, dict) and held else None


def _parsed(held: Json) -> Json:
    if isinstance(held, str) and held.lstrip().startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(held)
    return held


def _is_foreign(held: Json) -> bool:
    """Whether it would pass for a schema or for names, as a Zod object does once it is JSON."""
    if not isinstance(held, dict):
        return False
    is_zod = held.keys() & {"_def", "~standard"} or held.keys() >= {"def", "type"}
    return bool(is_zod or (isinstance(held.get("properties"), list) and held["properties"]))


def _is_schema(held: Json) -> bool:
    """The other kind of object maps each argument to its type, and one may be called `type`."""
    if not isinstance(held, dict):
        return False
    stated = held.get("type")
    return bool(
        held.keys() & _ONLY_IN_SCHEMAS
        or isinstance(held.get("properties"), dict)
        or isinstance(held.get("required"), list)
        or isinstance(stated, list)
        or str(stated).lower() in ("object", "dict")
        or (isinstance(held.get("ref"), str) and held["ref"].startswith("#"))
    )


def _from_names(arguments: dict[str, Json], tool: Json) -> Json:
    """A schema for `{name: type}` or `{name: schema}`, with a contract's types and values."""
    types, values = (
        found if isinstance(found := tool.get(field), dict) else {}
        for field in ("arg_types", "arg_values")
    )
    properties, required = {}, []
    for name, stated in arguments.items():
        stated = stated or types.get(name)
        schema = dict(stated) if isinstance(stated, dict) else _from_type(stated)
        if isinstance(schema.get("required"), bool) and schema.pop("required"):
            required.append(name)
        if isinstance(allowed := values.get(name), list) and allowed:
            # An argument that takes a list has the values of its items here.
            one = {"enum": [*allowed, None] if "null" in allowed else allowed}
            schema["anyOf"] = [one, {"type": "array", "items": one}]
        properties[name] = schema
    return {"properties": properties} | ({"required": required} if required else {})


def _from_type(stated: Json) -> dict[str, Json]:
    """A type is free text, so only the plain ones are held against a call."""
    plain = re.fullmatch(r"(\w+)(\[[^|]*\])?", str(stated).strip().lower())
    name = plain and _PYTHON_TYPES.get(plain[1], plain[1])
    return {"type": name, "nullable": True} if name in _PYTHON_TYPES.values() else {}
