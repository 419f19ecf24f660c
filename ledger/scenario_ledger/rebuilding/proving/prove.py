"""The third step of a rebuild: a verdict on each scenario that is about to be restored."""

from collections.abc import Callable, Sequence
from typing import TypedDict

from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.prover import Command, Prover, as_prove
from scenario_ledger.rules.restore import Verdicts


class ProofOptions(TypedDict, total=False):
    """`progress(done, total)` is called before the first proof and after each."""

    prove: Prover | None
    prove_batch: Command | str | Sequence[str] | None
    prove_timeout: float | None
    jobs: int | None
    progress: Callable[[int, int], object] | None


def has_prover(options: ProofOptions) -> bool:
    return options.get("prove") is not None or options.get("prove_batch") is not None


def prove(scenarios: Sequence[Scenario], options: ProofOptions) -> Verdicts:
    """With no prover there are no verdicts."""
    prover, progress = options.get("prove"), options.get("progress") or (lambda done, total: None)
    if prover is None or not scenarios:
        return {}
    ask, verdicts = as_prove(prover, options.get("prove_timeout")), {}
    progress(0, len(scenarios))
    for scenario in scenarios:
        verdicts[scenario.key] = ask(scenario)
        progress(len(verdicts), len(scenarios))
    return verdicts
