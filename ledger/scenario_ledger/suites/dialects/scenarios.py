"""agent-learning-kit's scenario.json, in its own folder or as an item of a list."""

from collections.abc import Iterator, Sequence
from typing import Required

from pydantic import ConfigDict, TypeAdapter, with_config
from typing_extensions import TypedDict

from scenario_ledger.keys import derive_key
from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import (
    Dialect,
    InvalidKey,
    call_in,
    items,
    key_text,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
)


class Step(TypedDict, total=False):
    tool: Required[Name | None]
    arguments: dict[str, Json] | None


@with_config(ConfigDict(defer_build=True))
class Document(TypedDict, total=False):
    name: Name | None
    scenario_key: Json
    solution: list[Step] | None
    sub_goals: list[Name] | None


_document = TypeAdapter(Document)


def recognises(document: dict[str, Json]) -> bool:
    if document.keys() & {"scenario_key", "sub_goals"} or document.keys() == {"name"}:
        return True
    if "solution" in document:
        return "name" in document and isinstance(document["solution"], list | None)
    # With no steps to go by, an `id` is a sign of some other format's key.
    return document.keys() >= {"name", "instruction"} and "id" not in document


class Scenarios(Dialect):
    def __init__(self, format: str) -> None:
        self.layout = Layout(format)

    def recognises(self, case: dict[str, Json]) -> bool:
        return recognises(case)

    def read(self, case: Json) -> Reading:
        document = _document.validate_python(case)
        name, stated = document.get("name") or "", document.get("scenario_key")
        if stated is not None and str(stated).strip():
            key = key_text(stated, "scenario_key")
        elif name.strip():
            key = derive_key(name)
        else:
            raise InvalidKey("it has no `scenario_key`, and no `name` to derive one from")
        tools = [tool for step in document.get("solution") or () if (tool := step["tool"])]
        return Reading(key, name if name.strip() else key, tools, document.get("sub_goals") or ())

    def mentions(self, case: Json) -> Iterator[Mention]:
        for number, (step, at) in enumerate(items(case, (), "solution"), 1):
            if step["tool"]:
                yield Mention(call_in(number, step, at, "tool", "arguments"))

    def key_at(self, case: Json) -> ValuePath:
        return ("scenario_key",)

    def argument_lists(self, call: Call) -> Sequence[ValuePath]:
        return [(*call.tool_at[:-1], "fixed")] if call.tool_at else []


SCENARIOS = Scenarios("scenarios")
HARNESS = Scenarios("harness")
