"""The harness's dropped.json."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import check_nesting, parse_json, read_saved_text
from scenario_ledger.model import Json, Needs, needs_of
from scenario_ledger.names import Name
from scenario_ledger.suites.dialects.base import key_text
from scenario_ledger.suites.syntax.json_list import render_like


class Names(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tools: list[Name] = []
    sub_goals: list[Name] = []

    @classmethod
    def of(cls, needs: Needs) -> "Names":
        return cls(tools=list(needs.tools), sub_goals=list(needs.sub_goals))

    def as_needs(self) -> Needs:
        return needs_of(self.tools, self.sub_goals)


class DroppedRecord(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: Name | None = None
    capabilities: Names
    missing: Names
    agent_version: str | None = None
    reason: str | None = None
    last_suite_version: str | None = None
    content: Json = None
    restore_failed: str | None = None


class DroppedFile(BaseModel):
    format: Literal[1]
    scenarios: dict[Annotated[str, AfterValidator(lambda key: key_text(key, "key"))], DroppedRecord]


def read_dropped(path: Path) -> dict[str, DroppedRecord]:
    with reading(path):
        document = parse_json(read_saved_text(path), unique_fields=True)
        check_nesting(document)
        return DroppedFile.model_validate(document).scenarios


def dump_dropped(records: dict[str, DroppedRecord]) -> str:
    scenarios = {
        key: record.model_dump(exclude=None if record.restore_failed else {"restore_failed"})
        for key, record in sorted(records.items())
    }
    return render_like({"format": 1, "scenarios": scenarios}, "{\n  0\n}\n")
