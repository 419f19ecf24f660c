"""promptfoo's tests: in a config, in files of their own, or as the rows of a CSV file."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    Mention,
    Reading,
    field,
    items,
    loose_key,
    needed_tools,
    numbered,
    tool_name,
    with_arguments,
)
from scenario_ledger.suites.syntax.values import value_at

_CODE = ("javascript", "python", "ruby", "webhook")
_CONFIG_FIELDS = {"prompts", "providers", "targets", "defaultTest"}
_WORD = re.compile(r"(?:\{\{.*?\}\}|[^,])+", re.DOTALL)  # a comma in a template parts no names
_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*(?:\|\s*(?:join\([^)]*\)|trim|safe)\s*)*\}\}")
_BY_POSITION = re.compile(r"""\$ref["']?\s*:\s*["']#/tests/(\d{1,9})""")
_ABOUT_CALLS = re.compile("tool|function|name", re.IGNORECASE)
_NOT_ONE_NAME = re.compile(r"[*?]|\{\{|^file://")
_CELL = re.compile(r"\s*([\w-]+(?::tool-[\w-]+)?)(?:\(([\d.]+)\))?:(.*)", re.DOTALL)
_MOST_REFERENCES = 8


class _Spot(NamedTuple):
    """A value with its path, from the case or, if it is `shared`, from the config's root."""

    value: Json
    at: ValuePath
    shared: bool = False

    def field(self, *spellings: str) -> "_Spot":
        return _Spot(*field(self.value, self.at, *spellings), self.shared)

    def each(self) -> list["_Spot"]:
        """The items of a list, or else the value itself."""
        if isinstance(self.value, list):
            return [_Spot(item, (*self.at, n), self.shared) for n, item in enumerate(self.value)]
        return [] if self.value is None else [self]


class Promptfoo(Dialect):
    layout = Layout("promptfoo")
    lists = (("tests",), ())
    keys = "loose"
    reads_around = True
    includes = ("defaultTest",)
    unread_fields = ("scenarios",)
    if_empty = "promptfoo runs one blank test for a config with none"

    def recognises(self, case: dict[str, Json]) -> bool:
        if "testIdx" in case:  # a row of its results
            return False
        asserts = [item for item, _ in items(case, (), "assert") if isinstance(item, dict)]
        return (
            isinstance(case.get("vars"), dict)
            or any("type" in item or "$ref" in item for item in asserts)
            or any(name.startswith(("__expected", "__description")) for name in case)
        )

    def recognises_root(self, root: dict[str, Json]) -> bool:
        groups = (group for group, _ in items(root, (), "scenarios"))
        has_groups = any(isinstance(group, str) or value_at(group, ("tests",)) for group in groups)
        return ("tests" in root or has_groups) and not _CONFIG_FIELDS.isdisjoint(root)

    def read(self, case: Json) -> Reading:
        key = loose_key(value_at(case, self.key_at(case)))
        name = loose_key(field(case, (), "description", "__description")[0])
        return Reading(key, name or key, needed_tools(self._mentions(case)))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(self._mentions(case))

    def shared_mentions(self) -> Iterator[Mention]:
        root = _Spot(self.around, (), shared=True)
        templates = root.field("assertionTemplates")
        named = templates.value if isinstance(templates.value, dict) else ()
        for spot in (
            *root.field("defaultTest").field("assert").each(),
            *map(templates.field, named),
        ):
            for assertion, needed in self._flattened(spot, True):
                yield from self._in_assert(assertion, needed, {})

    def key_at(self, case: Json) -> ValuePath:
        for at in (("metadata", "testCaseId"), ("__metadata:testCaseId",)):
            if value_at(case, at):
                return at
        return ("__description",) if "__description" in case else ("description",)

    def reference(self, item: Json) -> str | None:
        if isinstance(item, dict) and "path" in item and item.keys() <= {"path", "config"}:
            item = item["path"]
        elif isinstance(item, dict) and item.keys() == {"$ref"}:
            item = item["$ref"]
        return item.removeprefix("file://") if isinstance(item, str) else None

    def hides_needs(self, case: Json) -> bool:
        default = value_at(self.around, ("defaultTest",))
        return (
            any(map(_is_unread, (default, value_at(default, ("assert",)), case.get("assert"))))
            or any(_picks_calls(value_at(test, ("options",))) for test in (case, default))
            or any(self._hides(spot.value, case) for spot, _ in self._asserts(case))
        )

    def pinned_cases(self, text: Iterable[str]) -> int:
        found = (index for piece in text for index in _BY_POSITION.findall(piece))
        return max(map(int, found), default=-1) + 1

    def _hides(self, assertion: dict[str, Json], case: Json) -> bool:
        kind, value = str(assertion.get("type")), str(assertion.get("value"))
        if kind.removeprefix("not-") in _CODE or _is_unread(assertion) or _picks_calls(assertion):
            return True
        if "tool" not in kind:
            return False
        names = _VARIABLE.findall(value)
        held = [self._variable(name, case).value for name in names]
        is_computed = "{%" in value or value.count("{{") > len(names)
        is_in_file = "file://" in f"{value}{held}" or (names and _is_unread(case.get("vars")))
        return bool(is_computed or is_in_file)

    def _mentions(self, case: Json) -> Iterator[Mention]:
        for assertion, needed in self._asserts(case):
            yield from self._in_assert(assertion, needed, case)

    def _asserts(self, case: Json) -> Iterator[tuple[_Spot, bool]]:
        """Each of a test's asserts, and whether the test fails if it does."""
        test = _Spot(case, ())
        default = self._followed(_Spot(self.around, (), shared=True).field("defaultTest"))
        threshold = test.field("threshold", "__threshold").value
        needed = _all_must_pass(
            default.field("threshold").value if threshold is None else threshold
        )
        spots = self._followed(test.field("assert")).each()
        if not value_at(case, ("options", "disableDefaultAsserts")):
            spots += default.field("assert").each()
        for spot in spots:
            yield from self._flattened(spot, needed)
        for column, cell in case.items():
            if column.startswith("__expected") and (found := _CELL.fullmatch(str(cell))):
                kind = {"fn": "javascript", "eval": "javascript"}.get(found[1], found[1])
                written = {"type": kind, "threshold": found[2], "value": found[3].strip()}
                yield _Cell(written, (column,)), needed

    def _flattened(self, spot: _Spot, needed: bool, depth: int = 0) -> Iterator[tuple[_Spot, bool]]:
        spot = self._followed(spot)
        if not isinstance(spot.value, dict) or depth > _MOST_REFERENCES:
            return
        needed = needed and spot.value.get("weight") != 0
        if spot.value.get("type") == "assert-set":
            needed = needed and _all_must_pass(spot.value.get("threshold"))
            for member in spot.field("assert").each():
                yield from self._flattened(member, needed, depth + 1)
        else:
            yield spot, needed

    def _followed(self, spot: _Spot) -> _Spot:
        for _ in range(_MOST_REFERENCES):
            target = spot.value.get("$ref") if isinstance(spot.value, dict) else None
            if not (isinstance(target, str) and target.startswith("#/")):
                break
            at = tuple(step.replace("~1", "/").replace("~0", "~") for step in target.split("/")[1:])
            spot = _Spot(value_at(self.around, at), at, shared=True)
        return spot

    def _in_assert(self, assertion: _Spot, needed: bool, case: Json) -> Iterator[Mention]:
        written = str(assertion.value.get("type"))
        kind, value = written.removeprefix("not-"), assertion.field("value")
        needed = needed and kind == written
        if kind == "tool-call-f1":
            needed = needed and _all_must_pass(assertion.value.get("threshold"))
            for spot in value.each():
                yield from self._named(spot, needed, case)
        elif kind in ("trajectory:tool-used", "trajectory:tool-sequence"):
            steps = value.field("steps")
            for step in (value if steps.value is None else steps).each():
                if isinstance(step.value, dict):
                    least, most = step.value.get("min"), step.value.get("max")
                    is_used = least != 0 and (least is not None or most is None)
                    yield from self._named(step.field("name", "pattern"), needed and is_used, case)
                else:
                    yield from self._named(step, needed, case)
        elif kind == "trajectory:tool-args-match":
            held, at, shared = value.field("args", "arguments")
            for mention in self._named(value.field("name", "pattern"), needed, case):
                call = mention.call._replace(partial=value.value.get("mode") != "exact")
                call = with_arguments(call, held, at if shared == mention.shared else None)
                if "{{" in str(held):  # a template's type is not that of what it stands for
                    call = call._replace(arguments=None, unread=True)
                yield mention._replace(call=call)

    def _named(self, spot: _Spot, needed: bool, case: Json) -> Iterator[Mention]:
        """The tools in a text: a name, names between commas, or a variable that holds them."""
        if not isinstance(spot.value, str) or "{%" in spot.value:
            return
        for word in map(str.strip, _WORD.findall(spot.value)):
            if variable := _VARIABLE.fullmatch(word):
                for held in self._variable(variable[1], case).each():
                    if "{{" not in str(held.value):
                        yield from self._named(held, needed, case)
            elif word and not _NOT_ONE_NAME.search(word):
                yield Mention(Call(0, tool_name(word), None, spot.at), needed, spot.shared)

    def _variable(self, name: str, case: Json) -> _Spot:
        steps = tuple(name.split("."))
        for at in (("vars", *steps), steps):  # a CSV file's variables are its columns
            if (value := value_at(case, at)) is not None:
                return _Spot(value, at)
        at = ("defaultTest", "vars", *steps)
        return _Spot(value_at(self.around, at), at, shared=True)


class _Cell(_Spot):
    """An assert written in one CSV cell, so that all its parts have that cell's path."""

    def field(self, *spellings: str) -> _Spot:
        return super().field(*spellings)._replace(at=self.at)


def _is_unread(value: Json) -> bool:
    """Whether it stands for what another file holds."""
    target = value.get("$ref") if isinstance(value, dict) else value
    return isinstance(target, str) and not target.startswith("#/")


def _picks_calls(holder: Json) -> bool:
    """A transform such as `output[0].function.name` lets any assert check a tool's name."""
    return bool(_ABOUT_CALLS.search(str(value_at(holder, ("transform",)))))


def _all_must_pass(threshold: Json) -> bool:
    try:
        return threshold in (None, "") or float(threshold) >= 1
    except (TypeError, ValueError):
        return False


PROMPTFOO = Promptfoo()
