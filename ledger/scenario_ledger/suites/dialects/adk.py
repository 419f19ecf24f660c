"""Google ADK's eval sets, current and older."""

from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from scenario_ledger.model import Call, Json, Layout
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import Dialect, Reading, key_text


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


def read(value: Json) -> Reading:
    if isinstance(value, dict) and "data" in value:
        older = OlderCase.model_validate(value)
        key = key_text(older.name, "name")
        turns = older.data or ()
        found = [
            (u.tool_name, u.tool_input) for turn in turns for u in turn.expected_tool_use or ()
        ]
    else:
        case = Case.model_validate(value)
        key = key_text(case.eval_id, "eval_id")
        found = [call for turn in case.conversation or () for call in _calls(turn)]
    return Reading(key, key, [Call(number, *call) for number, call in enumerate(found, 1)])


def _calls(invocation: Invocation) -> Iterator[tuple[str, dict[str, Json] | None]]:
    data = invocation.intermediate_data or IntermediateData()
    parts = [
        part
        for event in data.invocation_events or ()
        if event.content
        for part in event.content.parts or ()
    ]
    for call in (*(data.tool_uses or ()), *(part.function_call for part in parts)):
        if call and call.name:
            yield call.name, call.args
    for tool in invocation.tools or ():
        yield tool.name, tool.arguments


def recognises(document: dict[str, Json]) -> bool:
    older = "name" in document and isinstance(document.get("data"), list)
    return older or "eval_id" in document or "evalId" in document


ADK = Dialect(Layout("adk"), (("eval_cases",), ("evalCases",), ()), recognises, read)
