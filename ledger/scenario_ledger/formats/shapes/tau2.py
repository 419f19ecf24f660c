"""tau2-bench's tasks.json."""

from pydantic import BaseModel

from scenario_ledger.formats.shapes.base import Name, Reading, Shape, key_text
from scenario_ledger.model import Call, Json, Layout


class Action(BaseModel):
    name: Name
    arguments: dict[str, Json] | None = None
    requestor: str | None = None


class Criteria(BaseModel):
    actions: list[Action] | None = None


class Task(BaseModel):
    id: Json = None
    evaluation_criteria: Criteria | None = None


def read(value: Json) -> Reading:
    task = Task.model_validate(value)
    key = key_text(task.id, "id")
    actions = (task.evaluation_criteria and task.evaluation_criteria.actions) or ()
    calls = [
        Call(number, action.name, action.arguments)
        for number, action in enumerate(actions, 1)
        if action.requestor != "user"  # the simulated user's tools are not the agent's
    ]
    return Reading(key, key, calls)


def recognises(document: dict[str, Json]) -> bool:
    return "evaluation_criteria" in document or "user_scenario" in document


TAU2 = Shape(Layout("tau2"), ((),), recognises, read)
