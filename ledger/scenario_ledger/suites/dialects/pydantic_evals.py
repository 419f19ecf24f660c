"""pydantic-evals' datasets."""

from collections.abc import Iterator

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

_CASE_FIELDS = {"name", "inputs", "metadata", "expected_output", "evaluators"}
_ROOT_FIELDS = {"$schema", "name", "cases", "evaluators", "report_evaluators"}
_LISTS = {"ToolCorrectness": "expected_tools", "TrajectoryMatch": "expected_trajectory"}
_RELATIVES = ("some_child_has", "some_descendant_has", "some_ancestor_has")
_BUILT_IN = {
    *_LISTS, "ArgumentCorrectness", "Equals", "EqualsExpected", "Contains", "IsInstance",
    "MaxDuration", "MaxToolCalls", "MaxModelRequests", "LLMJudge", "GEval", "HasMatchingSpan",
}  # fmt: skip


class PydanticEvals(Dialect):
    layout = Layout("pydantic-evals")
    lists = (("cases",),)
    keys = "loose"
    reads_around = True

    def recognises(self, case: dict[str, Json]) -> bool:
        return "inputs" in case and case.keys() <= _CASE_FIELDS

    def recognises_root(self, root: dict[str, Json]) -> bool:
        return root.get("cases") == [] and root.keys() <= _ROOT_FIELDS

    def read(self, case: Json) -> Reading:
        key = loose_key(case.get("name"))
        return Reading(key, key, needed_tools(self._mentions(case)))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(self._mentions(case))

    def shared_mentions(self) -> Iterator[Mention]:
        return (Mention(call, shared=True) for call in _calls(self.around))

    def key_at(self, case: Json) -> ValuePath:
        return ("name",)

    def hides_needs(self, case: Json) -> bool:
        evaluators = (*items(case, (), "evaluators"), *items(self.around, (), "evaluators"))
        names = (next(iter(e), "") if isinstance(e, dict) else str(e) for e, _ in evaluators)
        return not _BUILT_IN.issuperset(names)

    def _mentions(self, case: Json) -> Iterator[Mention]:
        yield from map(Mention, _calls(case))
        yield from self.shared_mentions()


def _calls(holder: Json) -> Iterator[Call]:
    for evaluator, at in items(holder, (), "evaluators"):
        for name, listed_in in _LISTS.items():
            long_form = items(*field(evaluator, at, name), listed_in)
            for tool, tool_at in (*items(evaluator, at, name), *long_form):
                yield Call(0, tool_name(tool), None, tool_at)
        options = field(evaluator, at, "ArgumentCorrectness")
        tool, tool_at = field(*options, "tool_name")
        if tool is not None:
            is_partial = options[0].get("match_mode") != "exact"
            call = Call(0, tool_name(tool), None, tool_at, partial=is_partial)
            yield with_arguments(call, *field(*options, "expected_arguments"))
        yield from _traced(*field(*field(evaluator, at, "HasMatchingSpan"), "query"))


def _traced(query: Json, at: ValuePath) -> Iterator[Call]:
    """The tools that a span query cannot match without. `or_` and `not_` give none."""
    if not isinstance(query, dict):
        return
    tool, tool_at = field(*field(query, at, "has_attributes"), "gen_ai.tool.name")
    if tool is not None:
        yield Call(0, tool_name(tool), None, tool_at)
    for inner in (*items(query, at, "and_"), *(field(query, at, name) for name in _RELATIVES)):
        yield from _traced(*inner)


PYDANTIC_EVALS = PydanticEvals()
