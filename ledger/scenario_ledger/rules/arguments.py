"""Whether a call's arguments fit a tool: the names, the required ones, types and enum values."""

import json
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import unquote

from scenario_ledger.model import Json
from scenario_ledger.wording import code

if TYPE_CHECKING:
    from jsonschema import ValidationError
    from jsonschema.protocols import Validator

_TYPES = {"string", "number", "integer", "boolean", "array", "object", "null"}
_DEEPEST = 16
_MOST_REFERENCES = 2000


class Signature:
    """A tool's arguments, without the descriptions and bounds that cannot make a misfit."""

    def __init__(self, schema: Json) -> None:
        self._schema = None if schema is None else _Simplifier(schema).simplify(schema, 0)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Signature) and self._schema == other._schema

    def misfits(self, arguments: Mapping[str, Json] | None, *, partial: bool = False) -> list[str]:
        """What is wrong with a call, as phrases that follow the tool's name."""
        if self._schema is None or arguments is None:
            return []
        known = self._known_names
        unknown = [] if known is None else [name for name in arguments if name not in known]
        errors = self._validator.iter_errors(dict(arguments))
        if partial:
            errors = (error for error in errors if error.validator != "required")
        problems = [f"no longer takes {code(name)}" for name in unknown]
        problems += (problem for error in errors for problem in _describe(error))
        return list(dict.fromkeys(problems))

    @cached_property
    def _known_names(self) -> set[str] | None:
        """None if the schema allows names that it does not list."""
        names: set[str] = set()
        for branch in _branches(self._schema):
            if branch.get("additionalProperties", False) is not False:
                return None
            names.update(branch.get("properties", ()), branch.get("required", ()))
        return names

    @cached_property
    def _validator(self) -> "Validator":
        from jsonschema import Draft202012Validator  # slow to load, and most rebuilds need none

        return Draft202012Validator(self._schema or {})


class _Simplifier:
    """Keeps only well-formed keywords and inlines local references, so nothing is ever fetched."""

    def __init__(self, root: Json) -> None:
        self._root = root
        self._references_left = _MOST_REFERENCES

    def simplify(self, schema: Json, depth: int, following: tuple[str, ...] = ()) -> Json:
        if not isinstance(schema, dict) or depth > _DEEPEST:
            return {"additionalProperties": True}

        def inner(part: Json) -> Json:
            return self.simplify(part, depth + 1, following)

        simple: dict[str, Json] = {}
        stated = schema.get("type")
        types = {str(name).lower() for name in (stated if isinstance(stated, list) else [stated])}
        if types and types <= _TYPES:
            simple["type"] = sorted(types | {"null"} if schema.get("nullable") else types)
        values = [schema["const"]] if "const" in schema else schema.get("enum")
        if isinstance(values, list) and values:
            simple["enum"] = [*values, None] if schema.get("nullable") else values
        if isinstance(schema.get("required"), list):
            simple["required"] = sorted(map(str, schema["required"]))
        if isinstance(schema.get("properties"), dict):
            simple["properties"] = {name: inner(p) for name, p in schema["properties"].items()}
        if isinstance(schema.get("items"), dict) and "prefixItems" not in schema:
            simple["items"] = inner(schema["items"])
        extra = True if schema.get("patternProperties") else schema.get("additionalProperties")
        if extra is True or isinstance(extra, dict):
            simple["additionalProperties"] = inner(extra)
        elif extra is False and "properties" in simple:
            simple["additionalProperties"] = False
        parts = [inner(part) for part in _list(schema.get("allOf"))]
        for keyword in ("oneOf", "anyOf", "any_of"):
            # Without their bounds and patterns, the branches of a oneOf may overlap.
            if choices := _list(schema.get(keyword)):
                parts.append({"anyOf": [inner(choice) for choice in choices]})
        if isinstance(reference := schema.get("$ref"), str):
            target = None if reference in following else self._resolve(reference)
            parts.append(self.simplify(target, depth + 1, (*following, reference)))
        return {**simple, "allOf": parts} if parts else simple

    def _resolve(self, reference: str) -> Json:
        self._references_left -= 1
        if not reference.startswith("#/") or self._references_left < 0:
            return None
        target = self._root
        for part in unquote(reference[2:]).split("/"):
            if isinstance(target, list):
                target = {str(index): item for index, item in enumerate(target)}
            name = part.replace("~1", "/").replace("~0", "~")
            target = target.get(name) if isinstance(target, dict) else None
        return target


def _list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else []


def _branches(schema: Json) -> Iterator[Json]:
    yield schema
    for part in (*schema.get("allOf", ()), *schema.get("anyOf", ())):
        yield from _branches(part)


def _describe(error: "ValidationError") -> Iterator[str]:
    path = [str(part) for part in error.absolute_path]
    where = code(".".join(path)) if path else "its arguments"
    expected: Json = error.validator_value
    instance: Json = error.instance
    schema: Json = error.schema
    if error.validator == "required":
        absent = (name for name in expected if name not in instance)
        yield from (f"now requires {code('.'.join([*path, name]))}" for name in absent)
    elif error.validator == "additionalProperties":
        extra = (name for name in instance if name not in schema["properties"])
        yield from (f"no longer takes {code('.'.join([*path, name]))}" for name in extra)
    elif error.validator == "type":
        yield f"now takes {' or '.join(expected)} for {where}"
    elif path:
        yield f"no longer accepts {json.dumps(instance, ensure_ascii=False)[:60]} for {where}"
    else:
        yield "no longer accepts this combination of arguments"
