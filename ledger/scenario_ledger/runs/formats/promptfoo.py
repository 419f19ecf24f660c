"""promptfoo's JSON and JSON Lines output: one row for each test, prompt and provider."""

from collections import Counter
from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.model import Json, canonical_json
from scenario_ledger.runs.formats.base import Row, RunFile, Text
from scenario_ledger.runs.formats.promptfoo_tests import Test, TestFinder
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import capped

_ERROR = 2  # `error` is set on plain failures too, so only `failureReason` tells them apart


class Provider(TypedDict, total=False):
    id: str | None
    label: str | None


class Result(TypedDict, total=False):
    id: Text | None
    success: Required[bool]
    failureReason: int | None
    error: Json
    gradingResult: Json
    provider: Provider | str | None
    score: float | None
    latencyMs: float | None
    promptIdx: int | None
    testCase: Test | None
    description: Text | None
    vars: dict[str, Json] | None


class Summary(TypedDict, total=False):
    timestamp: str | None
    results: Required[list[Result]]


class Output(TypedDict, total=False):
    evalId: Text | None
    results: Required[Summary]


_output = TypeAdapter(Output)
_results = TypeAdapter(list[Result])


def recognises(document: Json) -> bool:
    match document:
        case {"results": {"results": _}} | {"testCase": _} | [{"testCase": _}, *_]:
            return True
        case {"results": [{"testCase": _}, *_]} | [{"testIdx": _, "success": _}, *_]:
            return True
    return False


def read(document: Json, keys: SuiteKeys) -> RunFile:
    output = _as_output(document)
    results = output["results"]["results"]
    finder = TestFinder(keys)
    rows = [_row(result, finder) for result in results]
    # JSON Lines has no id for the run, but has a random one for each row.
    identity = output.get("evalId") or min((r.get("id") or "" for r in results), default="")
    providers = list(map(_provider, results))
    columns = {(name, it.get("promptIdx")) for name, it in zip(providers, results, strict=True)}
    prompts = max(Counter(name for name, _ in columns).values(), default=0)
    warning = (
        f"It ran each test with {prompts} prompts or providers that `--variant` cannot tell apart. "
        "Each is a trial, so a scenario passes only if it passes with all."
    )
    starts = [output["results"].get("timestamp")]
    return RunFile(
        "promptfoo", rows, identity or None, starts, [warning] * (prompts > 1), providers
    )


def _provider(result: Result) -> str | None:
    provider = result.get("provider")
    return provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider


def _as_output(document: Json) -> Output:
    match document:
        case {"results": dict()}:
            return _output.validate_python(document)
        case {"results": list()}:  # what its Node API returns
            return _output.validate_python({"results": document})
    rows = document if isinstance(document, list) else [document]
    return {"results": {"results": _results.validate_python(rows)}}


def _row(result: Result, finder: TestFinder) -> Row:
    # Older releases have no `testCase`.
    test = result.get("testCase") or Test(
        description=result.get("description"), vars=result.get("vars") or {}
    )
    # Nor do they give a reason, but there a result that was never graded has only an `error`.
    ungraded = result.get("error") and not result.get("gradingResult")
    reason = result.get("failureReason", _ERROR if ungraded else None)
    failure: Outcome = "error" if reason == _ERROR else "fail"
    latency = result.get("latencyMs")
    return (
        test.get("description") or capped(f"vars {canonical_json(test.get('vars'))}"),
        finder.key_of(test),
        None,
        "pass" if result["success"] else failure,
        result.get("score"),
        None if latency is None else latency / 1000,
    )
