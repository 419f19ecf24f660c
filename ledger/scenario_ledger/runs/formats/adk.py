"""Google ADK's eval set results, and trpc-agent-go's camelCase spelling of them."""

from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field
from pydantic.alias_generators import to_camel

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


class _EitherCase(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)


class Metric(_EitherCase):
    metric_name: str | None = None
    score: float | None = None
    eval_status: Text | None = None


class CaseResult(_EitherCase):
    eval_id: Text
    final_eval_status: Annotated[Outcome, BeforeValidator(_outcome)]
    repetition_index: TrialNumber | None = None
    overall_eval_metric_results: list[Metric] | None = None


class SetResult(_EitherCase):
    eval_set_result_id: Text | None = None
    creation_timestamp: float | str | None = None
    cases: list[CaseResult] = Field(
        validation_alias=AliasChoices("eval_case_results", "evalCaseResults")
    )


def recognises(document: Json) -> bool:
    return isinstance(document, dict) and bool(
        document.keys() & {"eval_case_results", "evalCaseResults"}
    )


def read(document: Json, keys: SuiteKeys) -> RunFile:
    result = SetResult.model_validate(document)
    rows = [_row(case, keys) for case in result.cases]
    return RunFile("adk", rows, result.eval_set_result_id, [result.creation_timestamp])


def _row(case: CaseResult, keys: SuiteKeys) -> Row:
    """Its score is the mean of the metrics that judge it."""
    scores, seconds = [], None
    for metric in case.overall_eval_metric_results or ():
        if metric.metric_name == _DURATION:
            seconds = metric.score
        elif metric.score is not None and str(metric.eval_status).lower() not in _ONLY_MEASURED:
            scores.append(metric.score)
    score = sum(scores) / len(scores) if scores else None
    key = keys.by_key_or_name(case.eval_id)
    return case.eval_id, key, case.repetition_index, case.final_eval_status, score, seconds
