"""Putting scenarios to the user's prover, whichever kind it is."""

from collections.abc import Sequence
from functools import partial

from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.batch import ask_batch
from scenario_ledger.rebuilding.proving.command import ask_command
from scenario_ledger.rebuilding.proving.function import ask_function, ask_function_in_threads
from scenario_ledger.rebuilding.proving.jobs import Job, run_jobs
from scenario_ledger.rebuilding.proving.prover import Command, ProofOptions
from scenario_ledger.rebuilding.proving.whys import masked
from scenario_ledger.rules.restore import Verdicts

COMMAND_SECONDS = 120.0


def ask_prover(scenarios: Sequence[Scenario], options: ProofOptions) -> Verdicts:
    progress = options.get("progress") or (lambda done, total: None)
    verdicts: dict[str, str | None] = {}

    def note(key: str, why: str | None) -> None:
        verdicts[key] = why and masked(why)
        progress(len(verdicts), len(scenarios))

    progress(0, len(scenarios))
    prover, jobs = options.get("prove"), options.get("jobs") or 1
    if callable(prover) and jobs == 1 and options.get("prove_timeout") is None:
        for scenario in scenarios:  # in the caller's thread, whose state a harness may rely on
            note(scenario.key, ask_function(prover, scenario))
    else:
        run_jobs(_job(options), scenarios, jobs, note)
    return {scenario.key: verdicts[scenario.key] for scenario in scenarios}


def _job(options: ProofOptions) -> Job:
    prover, seconds = options.get("prove"), options.get("prove_timeout")
    if callable(prover):
        return partial(ask_function_in_threads, prover, seconds)
    words = (options.get("prove_batch") or "") if prover is None else prover
    command = words if isinstance(words, Command) else Command(words)
    ask = ask_batch if prover is None else ask_command
    return partial(ask, command, seconds or COMMAND_SECONDS)
