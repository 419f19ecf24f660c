"""DeepEval's goldens, as `EvaluationDataset.save_as` writes them."""

from collections.abc import Iterator

from scenario_ledger.model import Json, Layout, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    call_in,
    field,
    items,
    loose_key,
)
from scenario_ledger.suites.dialects.freeform import all_in, plain_names, traced
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    Role,
    as_role,
    numbered,
    reading_of,
)

_EXPECTED = ("expected_tools", "expectedTools")
# Files in DeepEval's shape are often run by a script of the user's own, which reads these too.
_ADDED_BY_HAND: dict[str, Role] = {"forbidden_tools": "forbidden", "allowed_tools": "optional"}
_RARE_FIELDS = {*_ADDED_BY_HAND, "turns"}
_OWN_FIELDS = {
    *_EXPECTED, "tools_called", "toolsCalled", "actual_output", "actualOutput", "retrieval_context",
}  # fmt: skip
_PLAINEST = {"input", "expected_output", "context", "name", "comments", "additional_metadata"}


class DeepEval(Dialect):
    layout = Layout("deepeval")
    keys = "loose"

    def recognises(self, case: dict[str, Json]) -> bool:
        # DeepEval saves no `id`, so one is a sign of some other format's key.
        if "id" in case:
            return False
        if case.keys() >= {"scenario", "expected_outcome"}:
            return True
        is_plainest = "expected_output" in case and case.keys() <= _PLAINEST
        return "input" in case and (is_plainest or not _OWN_FIELDS.isdisjoint(case))

    def read(self, case: Json) -> Reading:
        key = loose_key(case.get("name"))
        if case.keys().isdisjoint(_RARE_FIELDS):
            expected = field(case, (), *_EXPECTED)[0]
            if isinstance(expected, list | None) and (names := plain_names(expected)) is not None:
                return Reading(key, key, names)
        return reading_of(key, key, _mentions(case))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(_mentions(case))

    def key_at(self, case: Json) -> ValuePath:
        return ("name",)

    def may_guess(self, text: str) -> bool:
        return "|" in text

    def guess_in(self, case: Json) -> str | None:
        expected, at = field(case, (), *_EXPECTED)
        if isinstance(expected, str) and "|" in expected:
            return (
                f"all the tools between bars are needed. If one is enough, use `--any-of {at[0]}`"
            )
        return None


def _mentions(case: Json) -> Iterator[Mention]:
    for holder, at in ((case, ()), *items(case, (), "turns")):
        expected = traced(*field(holder, at, *_EXPECTED))
        is_names = isinstance(expected, str) and "{" not in expected
        if expected and not (is_names or isinstance(expected, list)):
            raise NotAScenario("`expected_tools` should be a list, or in CSV a list in JSON")
        yield from map(_partial, all_in(expected or None, bars_part_steps=True))
        # What was called is no need, but must go on agreeing with what is expected.
        for tool, tool_at in items(holder, at, "tools_called", "toolsCalled"):
            if isinstance(tool, dict) and isinstance(tool.get("name"), str):
                call = call_in(0, tool, tool_at, "name", "input_parameters")
                yield _partial(Mention(call, "optional"))
    for name, role in _ADDED_BY_HAND.items():
        if isinstance(held := case.get(name), list | str):
            yield from as_role(role, all_in(traced(held, (name,))))


def _partial(mention: Mention) -> Mention:
    """The metric compares parameters only on request, so goldens often give few or none."""
    call = mention.call
    at_hand = call.arguments_at if call.arguments is not None else None
    return mention._replace(call=call._replace(arguments_at=at_hand, partial=True))


DEEPEVAL = DeepEval()
