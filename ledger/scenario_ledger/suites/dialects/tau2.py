"""tau2-bench's tasks.json."""

from collections.abc import Iterator, Sequence
from typing import Required

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import (
    Dialect,
    call_in,
    items,
    key_text,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    reading_of,
)

# The banking domain's agent reaches some tools only through these, by an argument.
_UNLOCK = "unlock_discoverable_agent_tool"
_GATEWAYS = frozenset({_UNLOCK, "call_discoverable_agent_tool"})
_BEHIND = "agent_tool_name"


class Action(TypedDict, total=False):
    name: Required[Name]
    arguments: dict[str, Json] | None
    requestor: str | None


class Criteria(TypedDict, total=False):
    actions: list[Action] | None


@with_config(ConfigDict(defer_build=True))
class Task(TypedDict, total=False):
    id: Json
    evaluation_criteria: Criteria | None


_task = TypeAdapter(Task)


class Tau2(Dialect):
    layout = Layout("tau2")

    def recognises(self, case: dict[str, Json]) -> bool:
        return "evaluation_criteria" in case or "user_scenario" in case

    def read(self, case: Json) -> Reading:
        task = _task.validate_python(case)
        key = key_text(task.get("id"), "id")
        actions = (task.get("evaluation_criteria") or {}).get("actions") or ()
        tools = {action["name"] for action in actions if action.get("requestor") != "user"}
        if not _GATEWAYS.isdisjoint(tools):
            return reading_of(key, key, self.mentions(case))
        return Reading(key, key, tools)

    def mentions(self, case: Json) -> Iterator[Mention]:
        actions = items(case.get("evaluation_criteria"), ("evaluation_criteria",), "actions")
        for step, (action, at) in enumerate(actions, 1):
            if action.get("requestor") != "user":  # the simulated user's tools are not the agent's
                call = call_in(step, action, at, "name", "arguments")
                yield Mention(call)
                if call.tool in _GATEWAYS:
                    yield from map(Mention, _behind(call))

    def key_at(self, case: Json) -> ValuePath:
        return ("id",)

    def key_file(self, stem: str) -> str:
        return f"split_{stem}.json"

    def argument_lists(self, call: Call) -> Sequence[ValuePath]:
        at = call.tool_at
        return [(*at[:-1], "compare_args")] if at and at[-1] == "name" else []


def _behind(gateway: Call) -> Iterator[Call]:
    arguments = gateway.arguments or {}
    if (name := arguments.get(_BEHIND)) and isinstance(name, str):
        call = call_in(gateway.step, arguments, gateway.arguments_at or (), _BEHIND, "arguments")
        yield call._replace(arguments_at=None) if gateway.tool == _UNLOCK else call


TAU2 = Tau2()
