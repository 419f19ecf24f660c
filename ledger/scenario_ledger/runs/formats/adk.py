"""Google ADK's eval set results, and trpc-agent-go's camelCase spelling of them."""

from typing import Annotated, Required

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, with_config
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text, TrialNumber
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import listed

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


class Invocation(TypedDict, total=False):
    eval_metric_results: list[Json] | None


class CaseResult(TypedDict, total=False):
    eval_id: Required[Text]
    final_eval_status: Required[Annotated[Outcome, BeforeValidator(_outcome)]]
    repetition_index: TrialNumber | None
    overall_eval_metric_results: list[Metric] | None
    eval_metric_results: list[Json] | None  # older releases have only these
    eval_metric_result_per_invocation: list[Invocation] | None
    error_message: str | None


@with_config(ConfigDict(alias_generator=to_camel, validate_by_name=True))
class SetResult(TypedDict, total=False):
    eval_set_result_id: Text | None
    creation_timestamp: float | str | None
    eval_case_results: Required[list[CaseResult]]
    multi_run_case_summaries: list[CaseResult] | None


_set_result = TypeAdapter(SetResult)


def recognises(document: Json) -> bool:
    return isinstance(document, dict) and bool(
        document.keys() & {"eval_case_results", "evalCaseResults"}
    )


def read(document: Json, keys: SuiteKeys) -> RunFile:
    result = _set_result.validate_python(document)
    rows = [_row(case, keys) for case in result["eval_case_results"]]
    failed = {row[0] for row in rows if row[3] in ("fail", "error")}
    summaries = result.get("multi_run_case_summaries") or ()
    lenient = [it["eval_id"] for it in summaries if it["final_eval_status"] == "pass"]
    warnings = []
    if disputed := [name for name in lenient if name in failed]:
        warnings.append(
            f"ADK passed {listed(disputed)} over several runs, though not in each. Here each run "
            "is a trial, so gate with `--gate` and not with `--max-regressions`."
        )
    identity, started = result.get("eval_set_result_id"), result.get("creation_timestamp")
    return RunFile("adk", rows, identity, [started], warnings)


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
    outcome: Outcome = "error" if _crashed(case) else case["final_eval_status"]
    return name, keys.by_key_or_name(name), trial, outcome, score, seconds


def _crashed(case: CaseResult) -> bool:
    """A run that raised is written as failed, with empty lists of metrics or with a message."""
    parts = [case, *(case.get("eval_metric_result_per_invocation") or ())]
    measured = case.get("overall_eval_metric_results") or any(
        part.get("eval_metric_results") for part in parts
    )
    says_so = "overall_eval_metric_results" in case or bool(case.get("error_message"))
    return case["final_eval_status"] == "fail" and says_so and not measured
