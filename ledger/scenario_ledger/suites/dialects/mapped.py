"""Any other JSON, read through JMESPath expressions that the user gives."""

import json
from collections.abc import Iterator

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import explain
from scenario_ledger.model import Call, Json, Layout, NotAScenario
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import Dialect, Reading, key_text
from scenario_ledger.suites.syntax.json_list import ListPath
from scenario_ledger.wording import code


class MappedCall(BaseModel):
    name: Name
    arguments: dict[str, Json] | None = Field(
        None, validation_alias=AliasChoices("arguments", "args", "input")
    )

    @field_validator("arguments", mode="before")
    @classmethod
    def _decode(cls, value: Json) -> Json:
        # OpenAI's transcripts hold a call's arguments as JSON inside a string.
        return json.loads(value or "null") if isinstance(value, str) else value


class Calls(BaseModel):
    calls: list[MappedCall]


def mapped_dialect(layout: Layout) -> Dialect:
    if not layout.calls:
        raise CannotRun("bad_mapping", "A mapped suite needs --calls, to find each one's tools.")
    key_field = layout.key or "id"
    find_key, find_calls = _compile("--key", key_field), _compile("--calls", layout.calls)

    def read(value: Json) -> Reading:
        key = key_text(find_key.search(value), key_field)
        try:
            found = Calls.model_validate({"calls": list(_flatten(find_calls.search(value)))})
        except ValidationError as error:
            raise NotAScenario(
                "--calls must give tool names, or objects with `name` and `arguments` as "
                f"`steps[].{{name: tool, arguments: input}}` does ({explain(error)})"
            ) from error
        calls = [Call(n, call.name, call.arguments) for n, call in enumerate(found.calls, 1)]
        return Reading(key, key, calls)

    cases = _list_path(_compile("--cases", layout.cases).parsed) if layout.cases else ()
    return Dialect(layout, (cases,), lambda _: True, read)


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
