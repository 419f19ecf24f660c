"""Google ADK's eval sets, current and older. In the oldest form, a file is one case's turns."""

from collections.abc import Iterator
from contextlib import suppress

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from scenario_ledger.model import Call, Json, Layout, NotAScenario, ValuePath
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import (
    Dialect,
    call_in,
    field,
    items,
    key_text,
)
from scenario_ledger.suites.dialects.freeform import all_in, traced
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    numbered,
    reading_of,
)
from scenario_ledger.suites.syntax.base import ListPath

_TURN_FIELDS = {"query", "reference", "expected_intermediate_agent_responses"}
_FORMS = {
    True: "older form, with `name` and `data`",
    False: "form with `eval_id` and `conversation`",
}


class _EitherCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)


class FunctionCall(_EitherCase):
    name: Name | None = None
    args: dict[str, Json] | None = None


class Part(_EitherCase):
    function_call: FunctionCall | None = None


class EventContent(_EitherCase):
    parts: list[Part] | None = None


class Event(_EitherCase):
    content: EventContent | None = None


class IntermediateData(_EitherCase):
    tool_uses: list[FunctionCall] | None = None
    invocation_events: list[Event] | None = None


class TrpcCall(_EitherCase):
    name: Name
    arguments: dict[str, Json] | None = None


class Invocation(_EitherCase):
    intermediate_data: IntermediateData | None = None
    tools: list[TrpcCall] | None = None  # trpc-agent-go shares the dialect but keeps its calls here


class ExpectedUse(_EitherCase):
    tool_name: Name
    tool_input: dict[str, Json] | None = None


class OlderTurn(_EitherCase):
    expected_tool_use: list[ExpectedUse] | None = None


class Case(_EitherCase):
    eval_id: Json = None
    conversation: list[Invocation] | None = None


class OlderCase(_EitherCase):
    name: Json = None
    data: list[OlderTurn] | None = None


class Adk(Dialect):
    layout = Layout("adk")
    lists = (("eval_cases",), ("evalCases",), ())
    provided_tools = frozenset(
        {"transfer_to_agent", "set_model_response"}
        | {"adk_request_confirmation", "adk_request_credential", "adk_request_input"}
    )
    if_empty = "ADK raises an error on an eval set with no cases"

    def recognises(self, case: dict[str, Json]) -> bool:
        older = "name" in case and isinstance(case.get("data"), list)
        is_oldest = self.is_turn(case) and len(case) > 1
        return older or "eval_id" in case or "evalId" in case or is_oldest

    def recognises_root(self, root: dict[str, Json]) -> bool:
        return any(isinstance(root.get(name), list) for name in ("eval_cases", "evalCases"))

    def is_turn(self, item: Json) -> bool:
        if not isinstance(item, dict) or "query" not in item or item.keys() & {"id", "name"}:
            return False
        return "expected_tool_use" in item or item.keys() <= _TURN_FIELDS

    def read(self, case: Json) -> Reading:
        if _is_older(case):
            key = key_text(OlderCase.model_validate(case).name, "name")
        else:
            key = key_text(Case.model_validate(case).eval_id, "eval_id")
        return reading_of(key, key, _mentions(case))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(_mentions(case))

    def key_at(self, case: Json) -> ValuePath:
        return ("name",) if _is_older(case) else field(case, (), "evalId", "eval_id")[1]

    def empty_list(self, stem: str, case: Json) -> tuple[ListPath, Json]:
        if _is_older(case):
            return (), []
        set_id, cases = (
            ("evalSetId", "evalCases") if "evalId" in case else ("eval_set_id", "eval_cases")
        )
        return (cases,), {set_id: stem.removesuffix(".evalset"), cases: []}

    def require_form(self, case: Json, path: ListPath, others: Iterator[Json]) -> None:
        wants_older = not path and _is_older(next(others, case))
        if _is_older(case) != wants_older:
            has, wants = (_FORMS[not wants_older], _FORMS[wants_older])
            raise NotAScenario(
                f"it is in ADK's {has}, and its file is now in the {wants}. "
                "Convert it, and pass it to `restore --from`"
            )


def _is_older(case: Json) -> bool:
    """A current case may have extra fields, `data` among them."""
    return isinstance(case, dict) and "data" in case and not case.keys() & {"eval_id", "evalId"}


def _added_by_hand(holder: Json, at: ValuePath) -> list[Mention]:
    """People keep the older field on a current case or turn, for checks of their own."""
    if "expected_tool_use" in holder or "expectedToolUse" in holder:
        with suppress(NotAScenario):  # ADK ignores the field, so it may hold anything
            return list(all_in(traced(*field(holder, at, "expectedToolUse", "expected_tool_use"))))
    return []


def _mentions(case: Json) -> Iterator[Mention]:
    if _is_older(case):
        for turn, turn_at in items(case, (), "data"):
            for use, at in items(turn, turn_at, "expectedToolUse", "expected_tool_use"):
                names = (
                    ("toolName", "toolInput") if "toolName" in use else ("tool_name", "tool_input")
                )
                yield Mention(call_in(0, use, at, *names))
        return
    yield from _added_by_hand(case, ())
    for turn, turn_at in items(case, (), "conversation"):
        yield from _added_by_hand(turn, turn_at)
        data = field(turn, turn_at, "intermediateData", "intermediate_data")
        parts = [
            part
            for event in items(*data, "invocationEvents", "invocation_events")
            for part in items(*field(*event, "content"), "parts")
        ]
        calls = (field(*part, "functionCall", "function_call") for part in parts)
        for call, at in (*items(*data, "toolUses", "tool_uses"), *calls):
            if call and call.get("name"):
                yield Mention(call_in(0, call, at, "name", "args"))
        for call, at in items(turn, turn_at, "tools"):
            yield Mention(call_in(0, call, at, "name", "arguments"))
        answers = (field(*part, "functionResponse", "function_response") for part in parts)
        for answer, at in (*items(*data, "toolResponses", "tool_responses"), *answers):
            if isinstance(answer, dict) and isinstance(answer.get("name"), str):
                yield Mention(Call(0, answer["name"], None, (*at, "name")), "optional")


ADK = Adk()
