"""The test runs that DeepEval saves in its results folder, and in .deepeval."""

from collections import defaultdict
from functools import cache
from statistics import fmean
from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text
from scenario_ledger.runs.formats.pytest_ids import ParameterReader
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome


class Metric(TypedDict, total=False):
    success: bool | None
    score: float | None
    error: str | None
    flaky: bool | None  # then it does not decide the case


class Case(TypedDict, total=False):
    name: Required[Text]
    input: Text | None
    scenario: Text | None  # a conversation's, in place of an input
    success: bool | None
    metricsData: list[Metric] | None
    runDuration: float | None


class SavedRun(TypedDict, total=False):
    testCases: list[Case]
    conversationalTestCases: list[Case]
    runDuration: float | None


_saved_run = TypeAdapter(SavedRun)


def recognises(document: Json) -> bool:
    fields = {"testCases", "conversationalTestCases", "testRunData"}
    return isinstance(document, dict) and not fields.isdisjoint(document)


def read(document: Json, keys: SuiteKeys) -> RunFile:
    run = _saved_run.validate_python(document.get("testRunData", document))
    cases = run.get("testCases", []) + run.get("conversationalTestCases", [])
    by_prompt = cache(lambda: _keys_by_prompt(keys))
    parameters = ParameterReader([("", case["name"]) for case in cases], keys)
    rows: list[Row] = []
    for case in cases:
        # A case with no name is called after its pytest test, or its place in the list.
        name, prompt = case["name"], case.get("input") or case.get("scenario")
        key = (
            keys.by_key_or_name(name)
            or keys.only(by_prompt().get(prompt or "", set()))
            or parameters.key_in("", name)
        )
        metrics = [it for it in case.get("metricsData") or () if not it.get("flaky")]
        scores = [score for it in metrics if (score := it.get("score")) is not None]
        score = fmean(scores) if scores else None
        rows.append((name, key, None, _outcome(case, metrics), score, case.get("runDuration")))
    # It has no id or start, so its duration tells it from other runs.
    return RunFile("deepeval", rows, str(run.get("runDuration")), [], parameters.warnings())


def _outcome(case: Case, metrics: list[Metric]) -> Outcome:
    """DeepEval fails a case whose metric crashed. That is an error, unless another failed it."""
    failed = any(it.get("success") is False and not it.get("error") for it in metrics)
    if not failed and any(it.get("error") for it in metrics):
        return "error"
    if case.get("success") is None:
        return "skip"
    return "pass" if case["success"] else "fail"


def _keys_by_prompt(keys: SuiteKeys) -> dict[str, set[str]]:
    found = defaultdict(set)
    for key, case in keys.cases():
        if isinstance(case, dict) and (prompt := case.get("input") or case.get("scenario")):
            found[str(prompt)].add(key)
    return found
