"""Any other suite, read through JMESPath expressions that the user gives."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import Self

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Json, Layout, ValuePath
from scenario_ledger.suites.dialects.base import (
    NAME_FIELDS,
    Dialect,
    call_in,
    key_text,
    optional_key,
)
from scenario_ledger.suites.dialects.freeform import (
    all_in,
    any_in,
    counted_in,
    is_counts,
    path_of,
    plain_names,
    traced,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    numbered,
    reading_of,
)
from scenario_ledger.suites.syntax.base import ListPath
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code, flag

_SCHEMA_FIELDS = {"inputSchema", "input_schema", "parameters", "function"}
_NOTHING: tuple[Json, ...] = (None, [], "")
# What the name of the field with the calls says of a list, or of `a|b`, in it.
_ONE_TOOL = re.compile(r"tool[\s_-]?(?:name)?$", re.IGNORECASE)
_SEVERAL_TOOLS = re.compile("(?:s|list|sequence|chain|order|trajectory)$|s[ _]", re.IGNORECASE)
_VAGUE = re.compile("expect(?:ed)?|want(?:ed)?|answer|target|label|gold", re.IGNORECASE)


class _Expression:
    """JMESPath that also finds a column whose heading is in another letter case."""

    def __init__(self, option: str, text: str | None, *, any_case: bool = True) -> None:
        self._compiled = _compile(option, text) if text else None
        tree: Json = self._compiled.parsed if self._compiled else {}
        self._spellings = {name.casefold(): name for name in _fields_in(tree) if any_case}
        self.plain_path = _plain_path(tree)

    def search(self, case: Json) -> Json:
        if not self._compiled:
            return None
        path = self.plain_path  # the usual kind, which jmespath is many times slower to follow
        found = value_at(case, path) if path else self._compiled.search(case)
        if found is None or found == []:
            spelled = {self._spellings.get(name.casefold()): held for name, held in case.items()}
            if aliases := {n: held for n, held in spelled.items() if n and n not in case}:
                return self._compiled.search(aliases | case)
        return found


class Mapped(Dialect):
    def __init__(self, layout: Layout) -> None:
        if not (layout.calls or layout.any_of or layout.forbids):
            raise CannotRun(
                "bad_mapping", "A mapped suite needs --calls, to find each one's tools."
            )
        self.layout = layout
        self.keys = "required" if layout.key else "optional"
        self._key_field = layout.key or "id"
        # With no --key, a case that has `ID` was given a key, and must keep it.
        self._key = _Expression("--key", self._key_field, any_case=bool(layout.key))
        self._calls = _Expression("--calls", layout.calls)
        self._any_of = _Expression("--any-of", layout.any_of)
        self._forbids = _Expression("--forbids", layout.forbids)
        self.lists = (_list_path(_compile("--cases", layout.cases).parsed) if layout.cases else (),)
        self._calls_field = calls_field = "".join(self._calls.plain_path[-1:])
        self._holds_one_tool = bool(_ONE_TOOL.search(calls_field))
        self._holds_several = bool(_SEVERAL_TOOLS.search(calls_field))
        self._is_vague = bool(_VAGUE.fullmatch(calls_field))

    def recognises(self, case: dict[str, Json]) -> bool:
        with suppress(JMESPathError):
            has_key = self._key.search(case) is not None and _SCHEMA_FIELDS.isdisjoint(case)
            slots = (self._calls, self._any_of, self._forbids)
            return has_key or any(slot.search(case) is not None for slot in slots)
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
        if self._any_of.search(case) not in _NOTHING or self._forbids.search(case) not in _NOTHING:
            return reading_of(key, key, self._mentions(traced(case)))
        found = self._calls.search(case)
        if not self._is_either(found) and (names := plain_names(found)) is not None:
            return Reading(key, key, names)
        return reading_of(key, key, self._in_calls(found))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(_with_arguments_beside(m, case) for m in self._mentions(traced(case)))

    def key_at(self, case: Json) -> ValuePath | None:
        return path_of(self._key.search(traced(case)))

    def may_guess(self, text: str) -> bool:
        if self.layout.calls in (self.layout.any_of, self.layout.forbids):
            return False
        return self._holds_one_tool or self._is_vague or (self._holds_several and "|" in text)

    def guess_in(self, case: Json) -> str | None:
        calls, found = self.layout.calls or "", self._calls.search(case)
        if self._is_either(found):
            to_change = flag("--calls", f"[{calls}][]")
            return f"one of the tools in {code(calls)} is enough. To need all, use {to_change}"
        has_bars = self._holds_several and isinstance(found, str) and "|" in found
        # A list with a call in it is a list of steps, so only bare names leave any doubt.
        are_names = isinstance(found, list) and all(isinstance(item, str) for item in found)
        if has_bars or (self._is_vague and are_names and found[1:]):
            to_change = flag("--any-of", calls)
            return f"all the tools in {code(calls)} are needed. If one is enough, use {to_change}"
        return None

    def _mentions(self, case: Json) -> Iterator[Mention]:
        """What --any-of or --forbids finds is theirs, even if --calls finds it too."""
        found = self._any_of.search(case)
        has_groups = isinstance(found, list) and any(isinstance(item, list) for item in found)
        special = [
            *(mention for group in (found if has_groups else [found]) for mention in any_in(group)),
            *(Mention(ban.call, "forbidden") for ban in all_in(self._forbids.search(case))),
        ]
        taken = {(mention.call.tool, mention.call.tool_at) for mention in special}
        for mention in self._in_calls(self._calls.search(case)):
            if (mention.call.tool, mention.call.tool_at) not in taken:
                yield mention
        yield from special

    def _in_calls(self, found: Json) -> Iterator[Mention]:
        if self._is_either(found):
            return any_in(found)
        if is_counts(self._calls_field, found):
            return counted_in(found)
        return all_in(found, bars_part_steps=self._holds_several)

    def _is_either(self, found: Json) -> bool:
        """A list in a field that is named for one tool."""
        return self._holds_one_tool and isinstance(found, list) and len(found) > 1


def _with_arguments_beside(mention: Mention, case: Json) -> Mention:
    """Tell a rename where the arguments are, if the mapping gives only the call's name."""
    call, at = mention.call, mention.call.tool_at
    if call.arguments_at or call.arguments is not None or call.unread:
        return mention
    if not at or at[-1] not in NAME_FIELDS or isinstance(value_at(case, at), dict):
        return mention
    whole = call_in(0, value_at(case, at[:-1]), at[:-1], str(at[-1]), "arguments")
    if whole.arguments is None:
        return mention
    return mention._replace(call=call._replace(arguments_at=whole.arguments_at))


def _fields_in(node: Json) -> Iterator[str]:
    if isinstance(node, dict):
        if node.get("type") == "field":
            yield node["value"]
        for child in node.get("children", ()):
            yield from _fields_in(child)


def _plain_path(node: Json) -> ListPath:
    """The fields of an expression such as `a.b`, and nothing for any other."""
    if node.get("type") == "field":
        return (node["value"],)
    is_dotted = node.get("type") == "subexpression"
    paths = [_plain_path(child) for child in node["children"]] if is_dotted else []
    return tuple(chain(*paths)) if all(paths) else ()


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
    """A `*` in the path stands for each item or value, and makes the suite read-only."""
    if node["type"] == "field":
        return (node["value"],)
    if node["type"] in ("subexpression", "flatten", "identity", "current"):
        return tuple(name for child in node["children"] for name in _list_path(child))
    if node["type"] in ("projection", "value_projection"):
        outer, inner = map(_list_path, node["children"])
        return (*outer, "*", *inner) if inner or node["type"] != "projection" else outer
    raise CannotRun(
        "bad_mapping", "--cases must be a plain path, such as `data.cases` or `groups[].cases`."
    )
