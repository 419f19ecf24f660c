"""A tool's argument schema in standard spelling, without the parts that say nothing of a call."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from scenario_ledger.model import Json

_NUMBER, _SCHEMA = (int, float), (dict, bool)
# A call that breaks one of these is no misfit.
BOUNDS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), _NUMBER),
    **dict.fromkeys(("minLength", "maxLength", "minItems", "maxItems", "multipleOf"), _NUMBER),
    **dict.fromkeys(("minProperties", "maxProperties", "minContains", "maxContains"), _NUMBER),
    "uniqueItems": (bool,),
    "pattern": (str,),
    "format": (str,),
}
_ONE_SCHEMA = {
    *("items", "additionalItems", "unevaluatedItems", "contains", "not", "if", "then", "else"),
    *("additionalProperties", "unevaluatedProperties", "propertyNames"),
}
_SCHEMA_LISTS = {"allOf", "anyOf", "oneOf", "prefixItems", "items"}
_SCHEMA_TABLES = {
    *("properties", "patternProperties", "dependentSchemas", "dependencies", "dependentRequired"),
    *("$defs", "definitions", "defs", "schemas"),
}
_ADDRESSES = {"$ref", "$dynamicRef", "$recursiveRef", "$id", "id", "$anchor", "$dynamicAnchor"}
_KEYWORDS = {*BOUNDS, *_ONE_SCHEMA, *_SCHEMA_LISTS, *_SCHEMA_TABLES}
_SAMPLE_VALUES = {"default", "example", "examples"}
# Here a bound can decide which other rules apply.
_CONDITIONS = {"if", "not", "oneOf"}
_TYPES = {"string", "number", "integer", "boolean", "array", "object", "null"}
_DRAFT = re.compile(r"draft-0([467])|(2019)-09")


@dataclass
class StandardSchema:
    """Two are equal if they judge every call alike."""

    draft: str  # 4, 6, 7, 2019 or 2020
    root: Json = None
    # What was met on the way.
    keywords: set[str] = field(default_factory=set, compare=False)
    constants: list[Json] = field(default_factory=list, compare=False)
    references: set[str] = field(default_factory=set, compare=False)

    @property
    def has_bounds(self) -> bool:
        return not self.keywords.isdisjoint(BOUNDS)


def standardise(schema: Json) -> StandardSchema:
    """Malformed keywords are left out, so a flaw in one argument spares the others' checks."""
    stated = _DRAFT.search(str(schema.get("$schema"))) if isinstance(schema, dict) else None
    draft = (stated[1] or stated[2]) if stated else "2020"
    standard = _Translator(draft, keep_bounds=False).translate(schema)
    if standard.keywords & _CONDITIONS:
        return _Translator(draft, keep_bounds=True).translate(schema)
    return standard


class _Translator:
    def __init__(self, draft: str, *, keep_bounds: bool) -> None:
        self._result = StandardSchema(draft)
        self._keep_bounds = keep_bounds

    def translate(self, schema: Json) -> StandardSchema:
        self._result.root = self._schema(schema)
        return self._result

    def _schema(self, schema: Json) -> Json:
        if not isinstance(schema, dict):
            # jsonschema does not say which argument met a bare `false`.
            return {"not": {}} if schema is False else {}
        standard: dict[str, Json] = {}
        for spelling, value in schema.items():
            keyword = _keyword(spelling)
            if (kept := self._value(keyword, value)) is not None:
                standard[keyword] = kept
        if "const" in schema:
            standard["enum"] = [schema["const"]]  # draft 4 has no `const`
        if "enum" in standard:
            standard["enum"] = _with_unquoted(standard["enum"], standard.get("type", ()))
            self._result.constants += standard["enum"]
        if isinstance(standard.get("items"), list) and self._result.draft == "2020":
            standard["prefixItems"] = standard.pop("items")
            standard["items"] = standard.pop("additionalItems", {})
        self._result.keywords.update(standard)
        return _or_null(standard) if schema.get("nullable") is True else standard

    def _value(self, keyword: str, value: Json) -> Json:
        """The keyword's value in standard spelling, or None to leave the keyword out."""
        if keyword in BOUNDS:
            is_usable = isinstance(value, BOUNDS[keyword]) and _is_usable(keyword, value)
            is_lenient = keyword == "minContains" and value == 0  # without it, `contains` wants one
            return value if is_lenient or (self._keep_bounds and is_usable) else None
        if keyword == "type":
            names = {str(name).lower() for name in (value if isinstance(value, list) else [value])}
            return sorted(names) if names and names <= _TYPES else None
        if keyword in _ADDRESSES and isinstance(value, str):
            if keyword == "$ref":
                self._result.references.add(value)
            return value
        if keyword == "$recursiveAnchor":
            return value is True
        if isinstance(value, list) and value:
            if keyword in _SCHEMA_LISTS:
                return [self._schema(part) for part in value]
            if keyword == "required":
                return sorted(set(map(str, value)))
            return value if keyword == "enum" else None
        if keyword in _ONE_SCHEMA:
            if value is False and keyword.endswith("Properties"):
                return False
            return self._schema(value) if isinstance(value, _SCHEMA) else None
        if not isinstance(value, dict):
            return None
        if keyword in _SCHEMA_TABLES:
            return self._table(keyword, value)
        if keyword in {*_SCHEMA_LISTS, *_SAMPLE_VALUES, *_ADDRESSES, "required", "enum", "const"}:
            return None
        return self._schema(value) or None  # a `$ref` may point here, as into `components`

    def _table(self, keyword: str, table: dict[str, Json]) -> Json:
        if keyword == "patternProperties":
            # A pattern that Python cannot read might match any name, so it allows them all.
            if not all(_is_usable("pattern", pattern) for pattern in table):
                return {"": {}}
        elif keyword in ("dependencies", "dependentRequired"):
            names = {k: list(map(str, v)) for k, v in table.items() if isinstance(v, list)}
            if keyword == "dependentRequired":
                return names
            return {name: self._schema(part) for name, part in table.items()} | names
        return {name: self._schema(part) for name, part in table.items()}


def _keyword(spelling: str) -> str:
    """Gemini writes `ref` with no `$`, and its SDKs write `type_` and snake case."""
    if "_" not in spelling or spelling == "type_":
        return {"ref": "$ref", "type_": "type"}.get(spelling, spelling)
    camel = re.sub(r"_(\w)", lambda found: found[1].upper(), spelling)
    return camel if camel in _KEYWORDS else spelling


def _is_usable(bound: str, value: Json) -> bool:
    if bound != "pattern":
        return bound != "multipleOf" or value > 0
    try:
        return bool(re.compile(value))
    except (re.error, OverflowError):
        return False


def _with_unquoted(values: list[Json], types: list[str]) -> list[Json]:
    """Gemini's enums are always text, even those of numbers."""
    if not types or "string" in types:
        return values
    unquoted = list(values)
    for value in values:
        with suppress(ValueError, TypeError, RecursionError):
            unquoted.append(json.loads(value))
    return unquoted


def _or_null(schema: dict[str, Json]) -> Json:
    if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf"}:
        # The judge lets null past these. Wrapping them in an `anyOf` would move a `$ref`'s target.
        schema["nullable"] = True
    if "type" in schema:
        schema["type"] = sorted({*schema["type"], "null"})
    if "enum" in schema:
        schema["enum"] = [*schema["enum"], None]
    return schema
