"""agent-learning-kit's runs/ID/run.json and runs.json: results by name, or receipts by key."""

from typing import Literal, Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.model import Json, canonical_json, sha256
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


class Call(TypedDict, total=False):
    duration_ms: float | None


class Receipt(TypedDict, total=False):
    scenario_key: Required[Text]
    status: Required[Literal["passed", "failed", "errored", "skipped"]]
    call: Call | None


class Summary(TypedDict, total=False):
    run_id: Text | None
    started: str | None
    aborted: Json
    results: list[ScenarioResult]
    receipts: list[Receipt]


_summary = TypeAdapter(Summary)
_STATUSES: dict[str, Outcome] = {
    "passed": "pass",
    "failed": "fail",
    "errored": "error",
    "skipped": "skip",
}


def recognises(document: Json) -> bool:
    match document:
        case {"results": [{"scenario": _, "passed": _}, *_]} | {"run_id": _, "results": []}:
            return True
        case {"receipts": list()} | [{"scenario": _, "passed": _, "problems": _, "met": _}, *_]:
            return True
    return False


def read(document: Json, keys: SuiteKeys) -> RunFile:
    if isinstance(document, list):  # runs.json has no id, so its whole content counts
        document = {"results": document, "run_id": sha256(canonical_json(document))}
    summary = _summary.validate_python(document)
    rows = [_row(result, keys) for result in summary.get("results", ())]
    rows += [_receipt_row(receipt, keys) for receipt in summary.get("receipts", ())]
    warnings = ["The run was aborted, so it may lack scenarios."] if summary.get("aborted") else []
    starts = [summary.get("started")]
    return RunFile("agent-learning-kit", rows, summary.get("run_id"), starts, warnings)


def _receipt_row(receipt: Receipt, keys: SuiteKeys) -> Row:
    name, duration = receipt["scenario_key"], (receipt.get("call") or {}).get("duration_ms")
    seconds = None if duration is None else duration / 1000
    return name, keys.by_key_or_name(name), None, _STATUSES[receipt["status"]], None, seconds


def _row(result: ScenarioResult, keys: SuiteKeys) -> Row:
    name, met, of = result["scenario"], result.get("met"), result.get("of")
    outcome: Outcome = "error" if result.get("problems") else "pass" if result["passed"] else "fail"
    score = met / of if of and met is not None else None
    key = keys.by_name(name) or keys.by_key(name)
    return name, key, None, outcome, score, result.get("seconds")
