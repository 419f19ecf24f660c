"""Any other suite, read through JMESPath expressions that the user gives."""

import json
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from typing import Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Call, Json, Layout, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    Mention,
    Reading,
    call_in,
    field,
    key_text,
    names_in,
    numbered,
    optional_key,
)
from scenario_ledger.suites.dialects.hint import NAME_FIELDS
from scenario_ledger.suites.syntax.base import ListPath
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code

_SCHEMA_FIELDS = {"inputSchema", "input_schema", "parameters", "function"}

# jmespath's functions know a value's type by its class's name, so each keeps its base's.
_TRACEABLE = {kind: type(kind.__name__, (kind,), {}) for kind in (str, int, float, dict)}


class Mapped(Dialect):
    def __init__(self, layout: Layout) -> None:
        if not (layout.calls or layout.any_of or layout.forbids):
            raise CannotRun(
                "bad_mapping", "A mapped suite needs --calls, to find each one's tools."
            )
        self.layout = layout
        self.keys = "required" if layout.key else "optional"
        self._key_field = layout.key or "id"
        self._key = _compile("--key", self._key_field)
        self._calls = _compile("--calls", layout.calls or "`null`")
        self.lists = (_list_path(_compile("--cases", layout.cases).parsed) if layout.cases else (),)

    def recognises(self, case: dict[str, Json]) -> bool:
        with suppress(JMESPathError):
            has_key = self._key.search(case) is not None and _SCHEMA_FIELDS.isdisjoint(case)
            return has_key or self._calls.search(case) is not None
        return False

    def reference(self, item: Json) -> str | None:
        """A promptfoo config may be mapped too, as when its code asserts read a variable."""
        is_one = isinstance(item, str) and item.startswith("file://")
        return item.removeprefix("file://") if is_one else None

    def for_referred(self) -> Self:
        referred = copy(self)
        referred.lists = (*filter(None, self.lists), ())
        return referred

    def read(self, case: Json) -> Reading:
        as_key = key_text if self.keys == "required" else optional_key
        key = as_key(self._key.search(case), self._key_field)
        return Reading(key, key, [call.tool for call in _calls(self._calls.search(case), case)])

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(map(Mention, _calls(self._calls.search(_traceable(case, ())), case)))

    def key_at(self, case: Json) -> ValuePath | None:
        return _path_of(self._key.search(_traceable(case, ())))


def _traceable(value: Json, at: ValuePath) -> Json:
    """A copy whose values know their paths, so that what an expression finds can be rewritten."""
    if isinstance(value, list):
        return [_traceable(item, (*at, index)) for index, item in enumerate(value)]
    if type(value) not in _TRACEABLE:
        return value
    kind = _TRACEABLE[type(value)]
    if isinstance(value, dict):
        value = {name: _traceable(item, (*at, name)) for name, item in value.items()}
    copy = kind(value)
    copy.at = at
    return copy


def _path_of(found: Json) -> ValuePath | None:
    """None for a value that the expression made."""
    return getattr(found, "at", None)


def _calls(found: Json, case: Json) -> Iterator[Call]:
    if isinstance(found, list):
        for item in found:
            yield from _calls(item, case)
    elif isinstance(found, str):
        at = _path_of(found)
        for name in names_in(found):
            yield Call(0, name, None, at, _arguments_beside(at, case))
    elif found is not None and found is not False:  # `tool: false` expects no call
        yield _call_of(found, case)


def _call_of(found: Json, case: Json) -> Call:
    if isinstance(found, dict) and "name" not in found and isinstance(found.get("function"), dict):
        found = found["function"]
    name, (*_, name_field) = field(found, (), *NAME_FIELDS)
    if not isinstance(name, str):
        raise NotAScenario(
            "--calls must give tool names, or objects with `name` and `arguments` as "
            "`steps[].{name: tool, arguments: input}` does"
        )
    call = call_in(0, found, _path_of(found) or (), str(name_field), "arguments")
    if _path_of(found) is None:
        held = value_at(found, call.arguments_at) if call.arguments_at else None
        at = _arguments_beside(_path_of(name), case) if held is None else _path_of(held)
        call = call._replace(tool_at=_path_of(name), arguments_at=at)
    if _path_of(name) is not None and call.arguments:
        call = call._replace(arguments=json.loads(json.dumps(call.arguments)))  # plain types again
    return call


def _arguments_beside(name_at: ValuePath | None, case: Json) -> ValuePath | None:
    """Where a rename finds the arguments of a call whose mapping gives only its name."""
    if not name_at or name_at[-1] not in NAME_FIELDS:
        return None
    call = call_in(0, value_at(case, name_at[:-1]), name_at[:-1], str(name_at[-1]), "arguments")
    return None if call.arguments is None else call.arguments_at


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
