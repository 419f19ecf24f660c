"""agent-learning-kit's scenario.json, in its own folder or as an item of a list."""

from pydantic import BaseModel

from scenario_ledger.formats.shapes.base import InvalidKey, Name, Reading, Shape, key_text
from scenario_ledger.keys import derive_key
from scenario_ledger.model import Call, Json, Layout


class Step(BaseModel):
    tool: Name | None
    arguments: dict[str, Json] | None = None


class Document(BaseModel):
    name: Name | None = None
    scenario_key: Json = None
    solution: list[Step] | None = None
    sub_goals: list[Name] | None = None


def read(value: Json) -> Reading:
    document = Document.model_validate(value)
    name = document.name if document.name and document.name.strip() else None
    stated = document.scenario_key
    if stated is not None and str(stated).strip():
        key = key_text(stated, "scenario_key")
    elif name:
        key = derive_key(name)
    else:
        raise InvalidKey("it has no `scenario_key`, and no `name` to derive one from")
    calls = [
        Call(number, step.tool, step.arguments)
        for number, step in enumerate(document.solution or (), 1)
        if step.tool
    ]
    return Reading(key, name or key, calls, document.sub_goals or ())


def recognises(document: dict[str, Json]) -> bool:
    if document.keys() & {"scenario_key", "sub_goals"} or document.keys() == {"name"}:
        return True
    return "name" in document and bool(document.keys() & {"solution", "instruction"})


SCENARIOS = Shape(Layout("scenarios"), ((),), recognises, read)
HARNESS = SCENARIOS._replace(layout=Layout("harness"))
