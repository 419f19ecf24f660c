"""agent-learning-kit's runs/ID/run.json, which calls each scenario by its name."""

from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome


class ScenarioResult(TypedDict, total=False):
    scenario: Required[Text]
    passed: Required[bool]
    met: float | None
    of: float | None
    seconds: float | None
    problems: Json


class Summary(TypedDict, total=False):
    run_id: Text | None
    started: str | None
    results: Required[list[ScenarioResult]]


_summary = TypeAdapter(Summary)


def recognises(document: Json) -> bool:
    match document:
        case {"results": [{"scenario": _, "passed": _}, *_]} | {"run_id": _, "results": []}:
            return True
    return False


def read(document: Json, keys: SuiteKeys) -> RunFile:
    summary = _summary.validate_python(document)
    rows = [_row(result, keys) for result in summary["results"]]
    return RunFile("agent-learning-kit", rows, summary.get("run_id"), [summary.get("started")])


def _row(result: ScenarioResult, keys: SuiteKeys) -> Row:
    name, met, of = result["scenario"], result.get("met"), result.get("of")
    outcome: Outcome = "error" if result.get("problems") else "pass" if result["passed"] else "fail"
    score = met / of if of and met is not None else None
    return (
        name,
        keys.by_name(name) or keys.by_key(name),
        None,
        outcome,
        score,
        result.get("seconds"),
    )
