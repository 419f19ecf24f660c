"""The third step of a rebuild: a verdict on each scenario that is about to be restored."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypedDict

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.batch import ask_batch
from scenario_ledger.rebuilding.proving.command import ask_command
from scenario_ledger.rebuilding.proving.function import ask_function, ask_function_in_threads
from scenario_ledger.rebuilding.proving.jobs import Job, run_jobs
from scenario_ledger.rebuilding.proving.prover import Command, Prover, ProverCommand
from scenario_ledger.rebuilding.proving.whys import masked
from scenario_ledger.rules.restore import Verdicts
from scenario_ledger.wording import code, flag

COMMAND_SECONDS = 120.0

_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""")
_SHELL_OPERATOR = re.compile(r"&&|\|\|?|;(?=\s)|(?<=\s)\d?[<>]+")


class ProofOptions(TypedDict, total=False):
    """`progress(done, total)` is called before the first proof and after each."""

    prove: Prover | None
    prove_batch: ProverCommand | None
    prove_timeout: float | None
    jobs: int | None
    progress: Callable[[int, int], object] | None


def has_prover(options: ProofOptions) -> bool:
    return options.get("prove") is not None or options.get("prove_batch") is not None


def prove(scenarios: Sequence[Scenario], options: ProofOptions) -> Verdicts:
    """With no prover there are no verdicts."""
    _refuse_misuse(options)
    if not has_prover(options) or not scenarios:
        return {}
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


def prover_warnings(options: ProofOptions) -> Iterator[str]:
    """With no shell, `set-up && test` runs only the set-up, and that proves every scenario."""
    prover = options.get("prove") or options.get("prove_batch")
    line = prover.words if isinstance(prover, Command) else prover
    if isinstance(line, str) and (operator := _SHELL_OPERATOR.search(_QUOTED.sub("_", line))):
        yield (
            f"THE PROVER RUNS WITHOUT A SHELL, so {code(operator[0])} and all after it are only "
            "arguments of its first program, and its verdicts may be wrong. To use a shell, make "
            f"the prover {flag('sh', '-c', line)}."
        )


def _job(options: ProofOptions) -> Job:
    prover, seconds = options.get("prove"), options.get("prove_timeout")
    if callable(prover):
        return partial(ask_function_in_threads, prover, seconds)
    words = (options.get("prove_batch") or "") if prover is None else prover
    command = words if isinstance(words, Command) else Command(words)
    ask = ask_batch if prover is None else ask_command
    return partial(ask, command, seconds or COMMAND_SECONDS)


def _refuse_misuse(options: ProofOptions) -> None:
    if options.get("prove") is not None and options.get("prove_batch") is not None:
        raise CannotRun("usage", "A rebuild has one prover: give --prove or --prove-batch.")
    if callable(options.get("prove_batch")):
        raise CannotRun("usage", "`prove_batch` takes a command. Pass a function as `prove`.")
    if (jobs := options.get("jobs")) is not None and jobs < 1:
        raise CannotRun("usage", f"--jobs must be 1 or more, not {jobs}.")
    if math.isnan(options.get("prove_timeout") or 0):
        raise CannotRun("usage", "--prove-timeout must be a number of seconds.")
