"""agent-learning-kit's scenario.json, in its own folder or as an item of a list."""

from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.keys import derive_key
from scenario_ledger.model import Call, Json, Layout
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import Dialect, InvalidKey, Reading, key_text


class Step(TypedDict, total=False):
    tool: Required[Name | None]
    arguments: dict[str, Json] | None


class Document(TypedDict, total=False):
    name: Name | None
    scenario_key: Json
    solution: list[Step] | None
    sub_goals: list[Name] | None


_document = TypeAdapter(Document)


def read(value: Json) -> Reading:
    document = _document.validate_python(value)
    name, stated = document.get("name") or "", document.get("scenario_key")
    if stated is not None and str(stated).strip():
        key = key_text(stated, "scenario_key")
    elif name.strip():
        key = derive_key(name)
    else:
        raise InvalidKey("it has no `scenario_key`, and no `name` to derive one from")
    calls = [
        Call(number, tool, step.get("arguments"))
        for number, step in enumerate(document.get("solution") or (), 1)
        if (tool := step["tool"])
    ]
    return Reading(key, name if name.strip() else key, calls, document.get("sub_goals") or ())


def recognises(document: dict[str, Json]) -> bool:
    if document.keys() & {"scenario_key", "sub_goals"} or document.keys() == {"name"}:
        return True
    if "solution" in document:
        return "name" in document and isinstance(document["solution"], list | None)
    # With no steps to go by, an `id` is a sign of some other format's key.
    return document.keys() >= {"name", "instruction"} and "id" not in document


SCENARIOS = Dialect(Layout("scenarios"), ((),), recognises, read)
HARNESS = SCENARIOS._replace(layout=Layout("harness"))
