"""Any other JSON, read through JMESPath expressions that the user gives."""

import json
from collections.abc import Iterator

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from pydantic import AliasChoices, BaseModel, Field, field_validator

from scenario_ledger.errors import CannotRun
from scenario_ledger.formats.json_list import ListPath
from scenario_ledger.formats.shapes.base import Name, Reading, Shape, key_text
from scenario_ledger.model import Call, Json, Layout
from scenario_ledger.wording import code, flag


class MappedCall(BaseModel, defer_build=True):
    name: Name
    arguments: dict[str, Json] | None = Field(
        None, validation_alias=AliasChoices("arguments", "args")
    )

    @field_validator("arguments", mode="before")
    @classmethod
    def _decode(cls, value: Json) -> Json:
        # OpenAI's transcripts hold a call's arguments as JSON inside a string.
        return json.loads(value or "null") if isinstance(value, str) else value


class Calls(BaseModel, defer_build=True):
    calls: list[MappedCall]


def mapped_shape(layout: Layout) -> Shape:
    if not layout.calls:
        raise CannotRun("bad_mapping", "A mapped suite needs --calls, to find each one's tools.")
    key_field = layout.key or "id"
    find_key, find_calls = _compile("--key", key_field), _compile("--calls", layout.calls)

    def read(value: Json) -> Reading:
        key = key_text(find_key.search(value), key_field)
        found = Calls.model_validate({"calls": list(_flatten(find_calls.search(value)))})
        calls = [Call(n, call.name, call.arguments) for n, call in enumerate(found.calls, 1)]
        return Reading(key, key, calls)

    cases = _list_path(_compile("--cases", layout.cases).parsed) if layout.cases else ()
    return Shape(layout, (cases,), lambda _: True, read)


def mapping_hint(root: Json = None) -> str:
    """How to map a file, with flags guessed from its own field names where it has any."""
    cases, documents = None, root
    if isinstance(root, dict):
        lists = [name for name, value in root.items() if isinstance(value, list) and value]
        cases = max(lists, key=lambda name: len(root[name]), default=None)
        documents = root[cases] if cases else None
    first = documents[0] if isinstance(documents, list) and documents else None
    fields = list(first) if isinstance(first, dict) else []
    key = next((f for f in fields if f.lower().endswith(("id", "key", "name"))), "id")
    calls = next((f for f in fields if "tool" in f.lower() or "call" in f.lower()), "expectedTools")
    flags = [
        word
        for option, field in (("--cases", cases), ("--key", key), ("--calls", calls))
        if field
        for word in (
            option,
            field if field.isascii() and field.isidentifier() else json.dumps(field),
        )
    ]
    return (
        "Map it with --cases (the path to the list, unless that is the root), --key and --calls "
        f"(JMESPath within one case), for example {flag(*flags)}."
    )


def _flatten(found: Json) -> Iterator[Json]:
    if isinstance(found, list):
        for item in found:
            yield from _flatten(item)
    elif found is not None and found != "":
        yield {"name": found} if isinstance(found, str) else found


def _compile(option: str, expression: str) -> ParsedResult:
    try:
        return jmespath.compile(expression)
    except JMESPathError as error:
        raise CannotRun(
            "bad_mapping",
            f"{option} {code(expression)} is not JMESPath. A field whose name has a space, a "
            "hyphen or an accent goes in double quotes.",
        ) from error


def _list_path(node: Json) -> ListPath:
    """Only a plain path says which bytes of the file hold the list."""
    if node["type"] == "field":
        return (node["value"],)
    if node["type"] in ("subexpression", "projection", "flatten", "identity", "current"):
        paths = [_list_path(child) for child in node["children"]]
        if node["type"] != "projection" or not paths[1]:
            return tuple(name for path in paths for name in path)
    raise CannotRun(
        "bad_mapping", "--cases must be a plain path to one list, such as `data.cases`."
    )
