"""Google ADK's eval set results, and trpc-agent-go's camelCase spelling of them."""

from typing import Annotated, Required

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, with_config
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text, TrialNumber
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome

_DURATION = "invocation_duration_v1"
_OUTCOMES: dict[str, Outcome] = {
    **dict.fromkeys(("1", "passed"), "pass"),
    **dict.fromkeys(("2", "failed"), "fail"),
    **dict.fromkeys(("3", "not_evaluated"), "skip"),
}
_ONLY_MEASURED = ("4", "informational")


def _outcome(status: Json) -> Outcome:
    if outcome := _OUTCOMES.get(str(status).lower()):
        return outcome
    raise ValueError("should be 1 (passed), 2 (failed) or 3 (not evaluated)")


class Metric(TypedDict, total=False):
    metric_name: str | None
    score: float | None
    eval_status: int | str | None


class CaseResult(TypedDict, total=False):
    eval_id: Required[Text]
    final_eval_status: Required[Annotated[Outcome, BeforeValidator(_outcome)]]
    repetition_index: TrialNumber | None
    overall_eval_metric_results: list[Metric] | None


@with_config(ConfigDict(alias_generator=to_camel, validate_by_name=True))
class SetResult(TypedDict, total=False):
    eval_set_result_id: Text | None
    creation_timestamp: float | str | None
    eval_case_results: Required[list[CaseResult]]


_set_result = TypeAdapter(SetResult)


def recognises(document: Json) -> bool:
    return isinstance(document, dict) and bool(
        document.keys() & {"eval_case_results", "evalCaseResults"}
    )


def read(document: Json, keys: SuiteKeys) -> RunFile:
    result = _set_result.validate_python(document)
    rows = [_row(case, keys) for case in result["eval_case_results"]]
    return RunFile(
        "adk", rows, result.get("eval_set_result_id"), [result.get("creation_timestamp")]
    )


def _row(case: CaseResult, keys: SuiteKeys) -> Row:
    """Its score is the mean of the metrics that judge it."""
    scores, seconds = [], None
    for metric in case.get("overall_eval_metric_results") or ():
        value = metric.get("score")
        if metric.get("metric_name") == _DURATION:
            seconds = value
        elif value is not None and str(metric.get("eval_status")).lower() not in _ONLY_MEASURED:
            scores.append(value)
    score = sum(scores) / len(scores) if scores else None
    name, trial = case["eval_id"], case.get("repetition_index")
    return name, keys.by_key_or_name(name), trial, case["final_eval_status"], score, seconds
