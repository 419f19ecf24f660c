"""pydantic-evals' datasets."""

from collections.abc import Iterator

from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    field,
    items,
    loose_key,
    with_arguments,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    Role,
    as_role,
    numbered,
    one_of,
    reading_of,
)
from scenario_ledger.tool_text import tool_name

_CASE_FIELDS = {"name", "inputs", "metadata", "expected_output", "evaluators"}
_ROOT_FIELDS = {"$schema", "name", "cases", "evaluators", "report_evaluators"}
_LISTS = {"ToolCorrectness": "expected_tools", "TrajectoryMatch": "expected_trajectory"}
# The fields of a span query that hold another, and what each makes of the tools in that one.
_INNER_QUERIES: dict[str, Role] = {
    **dict.fromkeys(("some_child_has", "some_descendant_has", "some_ancestor_has"), "required"),
    **dict.fromkeys(("not_", "no_child_has", "no_descendant_has", "no_ancestor_has"), "forbidden"),
    **dict.fromkeys(("all_children_have", "all_descendants_have"), "optional"),
    **dict.fromkeys(("all_ancestors_have", "stop_recursing_when"), "optional"),
}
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
        return reading_of(key, key, self._mentions(case))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(self._mentions(case))

    def shared_mentions(self) -> Iterator[Mention]:
        return (mention._replace(shared=True) for mention in _in_evaluators(self.around))

    def key_at(self, case: Json) -> ValuePath:
        return ("name",)

    def hides_needs(self, case: Json) -> bool:
        evaluators = (*items(case, (), "evaluators"), *items(self.around, (), "evaluators"))
        names = (next(iter(e), "") if isinstance(e, dict) else str(e) for e, _ in evaluators)
        return not _BUILT_IN.issuperset(names)

    def _mentions(self, case: Json) -> Iterator[Mention]:
        yield from _in_evaluators(case)
        yield from self.shared_mentions()


def _in_evaluators(holder: Json) -> Iterator[Mention]:
    for evaluator, at in items(holder, (), "evaluators"):
        for name, listed_in in _LISTS.items():
            long_form = items(*field(evaluator, at, name), listed_in)
            for tool, tool_at in (*items(evaluator, at, name), *long_form):
                yield Mention(Call(0, tool_name(tool), None, tool_at))
        options = field(evaluator, at, "ArgumentCorrectness")
        tool, tool_at = field(*options, "tool_name")
        if tool is not None:
            is_partial = options[0].get("match_mode") != "exact"
            call = Call(0, tool_name(tool), None, tool_at, partial=is_partial)
            yield Mention(with_arguments(call, *field(*options, "expected_arguments")))
        yield from _in_query(*field(*field(evaluator, at, "HasMatchingSpan"), "query"))


def _in_query(query: Json, at: ValuePath) -> Iterator[Mention]:
    if not isinstance(query, dict):
        return
    tool, tool_at = field(*field(query, at, "has_attributes"), "gen_ai.tool.name")
    if tool is not None:
        yield Mention(Call(0, tool_name(tool), None, tool_at))
    for inner in items(query, at, "and_"):
        yield from _in_query(*inner)
    yield from one_of(_in_query(*inner) for inner in items(query, at, "or_"))
    for name, role in _INNER_QUERIES.items():
        yield from as_role(role, _in_query(*field(query, at, name)))


PYDANTIC_EVALS = PydanticEvals()
