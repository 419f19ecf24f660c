"""What a promptfoo test's asserts need, as promptfoo 0.126 scores them."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scenario_ledger.model import Call, Json, ValuePath
from scenario_ledger.suites.dialects.base import (
    with_arguments,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Role,
    as_role,
    enough_of,
    named,
)
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.tool_text import tool_name

_CODE = ("javascript", "python", "ruby", "webhook")
_WORD = re.compile(r"(?:\{\{.*?\}\}|[^,])+", re.DOTALL)  # a comma in a template parts no names
_VARIABLE = re.compile(r"\{\{\s*([\w.]+)\s*(?:\|\s*(?:join\([^)]*\)|trim|safe)\s*)*\}\}")
_ABOUT_CALLS = re.compile("tool|function|name", re.IGNORECASE)
_MAY_BE_ELSEWHERE = re.compile(r"\{[{%]|file://")
_COMPUTED = re.compile(r"\{\{|^file://")
_CELL = re.compile(r"\s*([\w-]+(?::tool-[\w-]+)?)(?:\(([\d.]+)\))?:(.*)", re.DOTALL)
_TRAJECTORY_KINDS = {
    f"trajectory:{kind}" for kind in ("tool-used", "tool-sequence", "tool-args-match", "step-count")
}
_SCORER = "assertScoringFunction"
_MOST_REFERENCES = 8
_ROUNDING = 1e-9
_LEAST_SCORE = 1e-6


class _Spot(NamedTuple):
    """A value with its path, from the case or, if it is `shared`, from the config's root."""

    value: Json
    at: ValuePath
    shared: bool = False

    def field(self, *spellings: str) -> "_Spot":
        held, at, shared = self
        for name in spellings if isinstance(held, dict) else ():
            if (value := held.get(name)) is not None:
                return _Spot(value, (*at, name), shared)
        return _NOWHERE

    def each(self) -> list["_Spot"]:
        """The items of a list, or else the value itself."""
        if isinstance(self.value, list):
            return [_Spot(item, (*self.at, n), self.shared) for n, item in enumerate(self.value)]
        return [] if self.value is None else [self]


_NOWHERE = _Spot(None, ())


class _Cell(_Spot):
    """An assert written in one CSV cell, so that all its parts have that cell's path."""

    def field(self, *spellings: str) -> _Spot:
        return super().field(*spellings)._replace(at=self.at)


class Asserts:
    """Reads the tests of one config, which has `around` around them."""

    def __init__(self, around: Json) -> None:
        self._root = _Spot(around, (), shared=True)
        self._default = self._followed(self._root.field("defaultTest"))

    def mentions(self, case: Json) -> Iterator[Mention]:
        test, default = _Spot(case, ()), self._default
        threshold = _number(test.field("threshold", "__threshold").value)
        if threshold is None:
            threshold = _number(default.field("threshold").value)
        mentions = self._in_asserts(self._asserts(case), threshold, case, 0)
        is_scored_by_code = _SCORER in case or default.field(_SCORER).value
        return as_role("optional", mentions) if is_scored_by_code else mentions

    def shared_mentions(self) -> Iterator[Mention]:
        templates = self._root.field("assertionTemplates")
        names = templates.value if isinstance(templates.value, dict) else ()
        spots = (*self._default.field("assert").each(), *map(templates.field, names))
        return self._in_asserts(map(self._followed, spots), None, {}, 0)

    def hide_needs(self, case: Json) -> bool:
        default = self._default.value
        return (
            any(map(_is_unread, (default, value_at(default, ("assert",)), case.get("assert"))))
            or any(_picks_calls(value_at(test, ("options",))) for test in (case, default))
            or any(self._hides(assertion, case) for assertion in self._leaves(self._asserts(case)))
        )

    def _hides(self, assertion: dict[str, Json], case: Json) -> bool:
        kind, value = str(assertion.get("type")), str(assertion.get("value"))
        if kind.removeprefix("not-") in _CODE or _is_unread(assertion) or _picks_calls(assertion):
            return True
        if "tool" not in kind or not _MAY_BE_ELSEWHERE.search(value):
            return False
        names = _VARIABLE.findall(value)
        held = [self._variable(name, case).value for name in names]
        is_computed = "{%" in value or value.count("{{") > len(names)
        is_in_file = "file://" in f"{value}{held}" or (names and _is_unread(case.get("vars")))
        return bool(is_computed or is_in_file)

    def _asserts(self, case: Json) -> list[_Spot]:
        own = _Spot(case, ()).field("assert")
        spots = self._followed(own).each() or own.each()
        if self._default.value and not value_at(case, ("options", "disableDefaultAsserts")):
            spots += self._default.field("assert").each()
        return [*map(self._followed, spots), *_in_cells(case)]

    def _leaves(self, spots: Iterable[_Spot], depth: int = 0) -> Iterator[dict[str, Json]]:
        for spot in spots:
            if isinstance(spot.value, dict) and depth <= _MOST_REFERENCES:
                yield spot.value
                if "assert" in spot.value:
                    members = map(self._followed, spot.field("assert").each())
                    yield from self._leaves(members, depth + 1)

    def _in_asserts(
        self, spots: Iterable[_Spot], threshold: float | None, case: Json, depth: int
    ) -> Iterator[Mention]:
        """With no threshold each assert must pass. With one, their weighted mean must reach it."""
        listed = list(spots)
        spots = [spot for spot in listed if type(spot.value) is dict and "$ref" not in spot.value]
        if threshold is None:
            for spot in spots:
                yield from self._in_assert(spot, None, case, depth)
            return
        if len(spots) < len(listed) and threshold < 1:
            threshold = 0  # asserts that are not read might reach it alone
        weights = [1 if (w := _number(spot.value.get("weight"))) is None else w for spot in spots]
        to_spare = max(1 - threshold, 0) * sum(weights) + _ROUNDING
        # Each must score at least what the others, at their best, leave to it.
        branches = [
            list(self._in_assert(spot, 1 - to_spare / (weight or 1), case, depth))
            for spot, weight in zip(spots, weights, strict=True)
        ]
        yield from enough_of(branches, weights, to_spare)

    def _followed(self, spot: _Spot) -> _Spot:
        if type(spot.value) is not dict or "$ref" not in spot.value:
            return spot
        for _ in range(_MOST_REFERENCES):
            target = spot.value.get("$ref") if isinstance(spot.value, dict) else None
            if not (isinstance(target, str) and target.startswith("#/")):
                break
            at = tuple(step.replace("~1", "/").replace("~0", "~") for step in target.split("/")[1:])
            spot = _Spot(value_at(self._root.value, at), at, shared=True)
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
            score = _LEAST_SCORE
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
        if spot.value.isidentifier():  # most are, and this is on a large rebuild's hot path
            yield Mention(Call(0, tool_name(spot.value), None, spot.at), "required", spot.shared)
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
        return _Spot(value_at(self._root.value, at), at, shared=True)


def _is_unread(value: Json) -> bool:
    """Whether it stands for what another file holds."""
    target = value.get("$ref") if isinstance(value, dict) else value
    return isinstance(target, str) and not target.startswith("#/")


def _picks_calls(holder: Json) -> bool:
    """A transform such as `output[0].function.name` lets any assert check a tool's name."""
    has_one = isinstance(holder, dict) and "transform" in holder
    return has_one and bool(_ABOUT_CALLS.search(str(holder["transform"])))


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
    if value is None:
        return None
    try:
        return number if math.isfinite(number := float(value)) else None
    except (TypeError, ValueError, OverflowError):
        return None
