"""DeepEval's goldens, as `EvaluationDataset.save_as` writes them."""

from collections.abc import Iterator

from scenario_ledger.model import Call, Json, Layout, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    Mention,
    Reading,
    call_in,
    field,
    items,
    loose_key,
    names_in,
    needed_tools,
    numbered,
    tool_name,
)

_EXPECTED = ("expected_tools", "expectedTools")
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
        return Reading(key, key, needed_tools(_mentions(case)))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(_mentions(case))

    def key_at(self, case: Json) -> ValuePath:
        return ("name",)


def _mentions(case: Json) -> Iterator[Mention]:
    expected, at = field(case, (), *_EXPECTED)
    if isinstance(expected, str) and "{" not in expected:
        for name in names_in(expected.strip()):
            yield Mention(Call(0, name, None, at))
    elif expected and not isinstance(expected, list):
        raise NotAScenario("`expected_tools` should be a list, or in CSV a list in JSON")
    for tool, at in items(case, (), *_EXPECTED):
        yield Mention(_call(tool, at))
    # What was called is no need, but must go on agreeing with what is expected.
    for tool, at in items(case, (), "tools_called", "toolsCalled"):
        if isinstance(tool, dict) and isinstance(tool.get("name"), str):
            yield Mention(_call(tool, at), needed=False)


def _call(tool: Json, at: ValuePath) -> Call:
    if not isinstance(tool, dict):
        return Call(0, tool_name(tool), None, at)
    if "name" not in tool:
        raise NotAScenario("an item of `expected_tools` has no `name`")
    call = call_in(0, tool, at, "name", "input_parameters")
    # The metric compares parameters only on request, so goldens often give few or none.
    at_hand = call.arguments_at if call.arguments is not None else None
    return call._replace(arguments_at=at_hand, partial=True)


DEEPEVAL = DeepEval()
