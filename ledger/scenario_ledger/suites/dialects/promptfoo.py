"""promptfoo's tests: in a config, in files of their own, or as the rows of a CSV file."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    field,
    items,
    loose_key,
    tool_name,
    with_arguments,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    Role,
    as_role,
    enough_of,
    named,
    numbered,
    reading_of,
)
from scenario_ledger.suites.syntax.values import value_at

_CODE = ("javascript", "python", "ruby", "webhook")
_CONFIG_FIELDS = {"prompts", "providers", "targets", "defaultTest"}
_WORD = re.compile(r"(?:\{\{.*?\}\}|[^,])+", re.DOTALL)  # a comma in a template parts no names
_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*(?:\|\s*(?:join\([^)]*\)|trim|safe)\s*)*\}\}")
_BY_POSITION = re.compile(r"""\$ref["']?\s*:\s*["']#/(?:tests/)?(\d{1,9})""")
_ABOUT_CALLS = re.compile("tool|function|name", re.IGNORECASE)
_COMPUTED = re.compile(r"\{\{|^file://")
_CELL = re.compile(r"\s*([\w-]+(?::tool-[\w-]+)?)(?:\(([\d.]+)\))?:(.*)", re.DOTALL)
_TRAJECTORY_KINDS = {
    f"trajectory:{kind}" for kind in ("tool-used", "tool-sequence", "tool-args-match", "step-count")
}
_NAMED_FOR_TOOLS = re.compile("tool|function|call|expect|want", re.IGNORECASE)
_MOST_REFERENCES = 8
_ROUNDING = 1e-9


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
        return reading_of(key, name or key, self._mentions(case))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(self._mentions(case))

    def shared_mentions(self) -> Iterator[Mention]:
        root = _Spot(self.around, (), shared=True)
        templates = root.field("assertionTemplates")
        names = templates.value if isinstance(templates.value, dict) else ()
        spots = (*root.field("defaultTest").field("assert").each(), *map(templates.field, names))
        return self._in_asserts(map(self._followed, spots), None, {}, 0)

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
            or any(self._hides(assertion, case) for assertion in self._leaves(self._asserts(case)))
        )

    def pinned_cases(self, text: Iterable[str]) -> int:
        found = (index for piece in text for index in _BY_POSITION.findall(piece))
        return max(map(int, found), default=-1) + 1

    def argument_lists(self, call: Call) -> Sequence[ValuePath]:
        at = call.arguments_at
        return [(*at[:-1], "ignore"), (*at[:-1], "defaults")] if at else []

    def is_prose(self, case: Json, at: ValuePath) -> bool:
        inside = at[1:] if at[0] == "defaultTest" else at
        if inside[0] != "vars" and (len(at) > 1 or str(at[0]).startswith("__")):
            return False  # neither a variable nor a CSV file's column for one
        name = str(inside[1] if inside[0] == "vars" else at[0])
        prompts = value_at(self.around, ("prompts",))
        texts = json.dumps([prompts, case.get("vars"), self._default().field("vars").value])
        if re.search(rf"\{{[{{%][^}}]*\b{re.escape(name)}\b", texts):
            return True
        # A prompt in a file is not read, so there the variable's name must speak for it.
        return "file://" in json.dumps(prompts) and not _NAMED_FOR_TOOLS.search(name)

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
        test, default = _Spot(case, ()), self._default()
        threshold = _number(test.field("threshold", "__threshold").value)
        if threshold is None:
            threshold = _number(default.field("threshold").value)
        mentions = self._in_asserts(self._asserts(case), threshold, case, 0)
        is_scored_by_code = any(t.field("assertScoringFunction").value for t in (test, default))
        return as_role("optional", mentions) if is_scored_by_code else mentions

    def _default(self) -> _Spot:
        return self._followed(_Spot(self.around, (), shared=True).field("defaultTest"))

    def _asserts(self, case: Json) -> list[_Spot]:
        spots = self._followed(_Spot(case, ()).field("assert")).each()
        if self.around and not value_at(case, ("options", "disableDefaultAsserts")):
            spots += self._default().field("assert").each()
        return [*map(self._followed, spots), *_in_cells(case)]

    def _leaves(self, spots: Iterable[_Spot], depth: int = 0) -> Iterator[dict[str, Json]]:
        for spot in map(self._followed, spots):
            if isinstance(spot.value, dict) and depth <= _MOST_REFERENCES:
                yield spot.value
                if members := spot.field("assert").each():
                    yield from self._leaves(members, depth + 1)

    def _in_asserts(
        self, spots: Iterable[_Spot], threshold: float | None, case: Json, depth: int
    ) -> Iterator[Mention]:
        """With no threshold each assert must pass. With one, their weighted mean must reach it."""
        spots = [spot for spot in spots if isinstance(spot.value, dict)]
        if threshold is None:
            for spot in spots:
                yield from self._in_assert(spot, None, case, depth)
            return
        weights = [1 if (w := _number(spot.value.get("weight"))) is None else w for spot in spots]
        to_spare = max(1 - threshold, 0) * sum(weights) + _ROUNDING
        # Each must score at least what the others, at their best, leave to it.
        branches = [
            list(self._in_assert(spot, 1 - to_spare / (weight or 1), case, depth))
            for spot, weight in zip(spots, weights, strict=True)
        ]
        yield from enough_of(branches, weights, to_spare)

    def _followed(self, spot: _Spot) -> _Spot:
        for _ in range(_MOST_REFERENCES):
            target = spot.value.get("$ref") if isinstance(spot.value, dict) else None
            if not (isinstance(target, str) and target.startswith("#/")):
                break
            at = tuple(step.replace("~1", "/").replace("~0", "~") for step in target.split("/")[1:])
            spot = _Spot(value_at(self.around, at), at, shared=True)
        return spot

    def _in_assert(
        self, assertion: _Spot, score: float | None, case: Json, depth: int
    ) -> Iterator[Mention]:
        """What it needs to pass or, under a threshold, to have this score and more than none."""
        written = str(assertion.value.get("type"))
        kind = written.removeprefix("not-")
        is_inverse = kind != written
        if score is None:
            score = _number(assertion.value.get("threshold"))
        elif score < _ROUNDING:
            score = 1e3 * _ROUNDING
        if kind == "assert-set" and depth < _MOST_REFERENCES:
            members = map(self._followed, assertion.field("assert").each())
            mentions = self._in_asserts(members, score, case, depth + 1)
        elif kind == "tool-call-f1":
            tools = [m for spot in assertion.field("value").each() for m in self._named(spot, case)]
            mentions = as_role("forbidden", tools) if is_inverse else _for_f1(tools, score)
        elif kind in _TRAJECTORY_KINDS:
            mentions = self._in_trajectory(kind, is_inverse, assertion.field("value"), case)
        else:
            return iter(())
        return as_role("optional", mentions) if assertion.value.get("weight") == 0 else mentions

    def _in_trajectory(
        self, kind: str, is_inverse: bool, value: _Spot, case: Json
    ) -> Iterator[Mention]:
        steps = value.field("steps")
        for step in (value if steps.value is None else steps).each():
            matcher = step.value if isinstance(step.value, dict) else {}
            mentions = self._named(step.field("pattern", "name") if matcher else step, case)
            if kind == "trajectory:tool-args-match":
                mentions = (_with_args(mention, step) for mention in mentions)
            yield from as_role(_role_in(kind, is_inverse, matcher), mentions)

    def _named(self, spot: _Spot, case: Json) -> Iterator[Mention]:
        """The tools in a text: a name, names between commas, or a variable that holds them."""
        if not isinstance(spot.value, str) or "{%" in spot.value:
            return
        for word in map(str.strip, _WORD.findall(spot.value)):
            if variable := _VARIABLE.fullmatch(word):
                for held in self._variable(variable[1], case).each():
                    if "{{" not in str(held.value):
                        yield from self._named(held, case)
            elif word and not _COMPUTED.search(word):
                name = tool_name(word).replace("?", "*")  # wider, so it drops no case wrongly
                yield named(Call(0, name, None, spot.at), spot.shared)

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


def _in_cells(row: dict[str, Json]) -> Iterator[_Spot]:
    """A CSV row's asserts. A `__config:` column counts only the cells that are filled."""
    filled = (name for name in row if name.startswith("__expected") and row[name] not in ("", None))
    for number, column in enumerate(filled, 1):
        found = _CELL.fullmatch(str(row[column]))
        kind, threshold, value = found.groups() if found else ("equals", None, "")
        kind = {"fn": "javascript", "eval": "javascript"}.get(kind, kind)
        for suffix in (number, "") if number == 1 else (number,):
            if (stated := _number(row.get(f"__config:__expected{suffix}:threshold"))) is not None:
                threshold = stated
        yield _Cell({"type": kind, "threshold": threshold, "value": value.strip()}, (column,))


def _for_f1(mentions: list[Mention], score: float | None) -> Iterator[Mention]:
    """With k of its n tools, the best F1 is 2k / (n + k)."""
    if score is None or score >= 1:
        return iter(mentions)
    branches: dict[str, list[Mention]] = {}
    for mention in mentions:
        branches.setdefault(mention.call.tool, []).append(mention)
    size = len(branches)
    to_spare = size - score * size / (2 - score) + _ROUNDING
    return enough_of(list(branches.values()), [1] * size, to_spare)


def _role_in(kind: str, is_inverse: bool, matcher: dict[str, Json]) -> Role:
    """A tool is required if the assert fails when it is never called."""
    is_count = kind == "trajectory:step-count"
    if matcher.get("type", None if is_count else "tool") not in ("tool", ["tool"]):
        return "optional"  # a command or a message may have that name too
    least, most = matcher.get("min", 0 if is_count else 1), matcher.get("max")
    if is_inverse:
        return "required" if least == 0 and most is not None else "forbidden"
    return "forbidden" if most == 0 else "optional" if least == 0 else "required"


def _with_args(mention: Mention, matcher: _Spot) -> Mention:
    held, at, shared = matcher.field("args", "arguments")
    is_whole = matcher.field("mode").value == "exact" and not (
        matcher.field("ignore").value or matcher.field("defaults").value
    )
    call = mention.call._replace(partial=not is_whole)
    call = with_arguments(call, held, at if shared == mention.shared else None)
    if "{{" in str(held):  # a template's type is not that of what it stands for
        call = call._replace(arguments=None, unread=True)
    return mention._replace(call=call)


def _number(value: Json) -> float | None:
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None


PROMPTFOO = Promptfoo()
