"""What a comparison of two runs holds. Keys are present keys, and rates are from 0 to 1."""

from typing import Literal

from scenario_ledger.results import Result
from scenario_ledger.store.runs import Outcome

Verdict = Literal["worse", "better", "no_evidence", "inconclusive"]


class ComparedRun(Result):
    """`passed` and `total` count the scenarios that ran, and `live` those that its version had."""

    run: str
    label: str | None
    version: int
    passed: int
    total: int
    live: int


class Common(Result):
    """The scenarios that both runs ran."""

    total: int
    old_passed: int
    new_passed: int


class Absence(Result):
    """`why` is the ledger's reason that the other run lacks the scenario."""

    key: str
    why: str


class RateChange(Result):
    """Pass rates by trial in the scenarios that were tested, and a 95% interval for new - old."""

    scenarios: int
    old: float
    new: float
    low: float
    high: float


class BrokenTool(Result):
    """`keys` are its scenarios that no stronger tool explains. Each tool in `alike` is needed by
    just the same ones, so it may as well be the cause. `p` is corrected for the number of tools.
    """

    tool: str
    p: float
    keys: list[str]
    old: float
    new: float
    alike: list[str]


class ErroredTool(Result):
    """Every scenario of the new run that needs `tool` ended only in errors. `keys` are those of
    them that had passed or failed before.
    """

    tool: str
    keys: list[str]


class Collapse(Result):
    """`p` is corrected for the number of scenarios."""

    key: str
    p: float
    old: float
    new: float


class ScenarioResult(Result):
    run: str
    outcome: Outcome
    passed: int
    trials: int


class CameBack(Result):
    """`before` is its last result before the drop, in any run. `edited` is since then."""

    key: str
    dropped_in: int
    restored_in: int
    edited: bool
    before: ScenarioResult | None
    now: ScenarioResult | None


def came_back_broken(came_back: list[CameBack]) -> list[CameBack]:
    return [
        it
        for it in came_back
        if it.before and it.now and it.before.outcome == "pass" != it.now.outcome
    ]


class Split(Result):
    """Parts that add up to the new raw rate less the old. `agent` includes the agent's noise."""

    agent: float
    errors: float
    trials: float  # it is harder to pass all of four trials than one
    edited: float
    dropped: float  # scenarios that only the old run has, for any reason
    added: float
    came_back: float


class Comparison(Result):
    """`changed` lists common scenarios that were edited in between. None of those is `fixed`.

    `unrun` lists those that the old run ran, and that the new one lacks though they were live.
    `ok` is false only under a gate or a limit. `baseline` has the ids of the old runs that were
    pooled for the test; the raw counts are of the last. `summary` says it all in sentences.
    """

    suite: str
    old: ComparedRun
    new: ComparedRun
    common: Common
    regressed: list[str]
    fixed: list[str]
    changed: list[str]
    only_old: list[Absence]
    only_new: list[Absence]
    unrun: list[str]
    ok: bool
    warnings: list[str]
    verdict: Verdict
    p: float
    change: RateChange | None
    broken_tools: list[BrokenTool]
    collapsed: list[Collapse]
    flaky: list[str]
    errored: list[str]
    errored_tools: list[ErroredTool]
    came_back: list[CameBack]
    split: Split
    baseline: list[str]
    summary: list[str]
