"""tau2-bench's tasks.json."""

from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.model import Call, Json, Layout
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import Dialect, Reading, key_text


class Action(TypedDict, total=False):
    name: Required[Name]
    arguments: dict[str, Json] | None
    requestor: str | None


class Criteria(TypedDict, total=False):
    actions: list[Action] | None


class Task(TypedDict, total=False):
    id: Json
    evaluation_criteria: Criteria | None


_task = TypeAdapter(Task)


def read(value: Json) -> Reading:
    task = _task.validate_python(value)
    key = key_text(task.get("id"), "id")
    criteria = task.get("evaluation_criteria") or {}
    calls = [
        Call(number, action["name"], action.get("arguments"))
        for number, action in enumerate(criteria.get("actions") or (), 1)
        if action.get("requestor") != "user"  # the simulated user's tools are not the agent's
    ]
    return Reading(key, key, calls)


def recognises(document: dict[str, Json]) -> bool:
    return "evaluation_criteria" in document or "user_scenario" in document


TAU2 = Dialect(Layout("tau2"), ((),), recognises, read)
