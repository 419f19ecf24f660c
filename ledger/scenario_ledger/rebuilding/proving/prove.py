"""The third step of a rebuild: a verdict on each scenario that is about to be restored."""

import math
import re
from collections.abc import Iterator, Sequence

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.prover import Command, ProofOptions
from scenario_ledger.rules.restore import Verdicts
from scenario_ledger.wording import code, flag

_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""")
_SHELL_OPERATOR = re.compile(r"&&|\|\|?|;(?=\s)|(?<=\s)\d?[<>]+")


def has_prover(options: ProofOptions) -> bool:
    return options.get("prove") is not None or options.get("prove_batch") is not None


def prove(scenarios: Sequence[Scenario], options: ProofOptions) -> Verdicts:
    """With no prover there are no verdicts."""
    _refuse_misuse(options)
    if not has_prover(options) or not scenarios:
        return {}
    from scenario_ledger.rebuilding.proving.ask import ask_prover  # most rebuilds have none

    return ask_prover(scenarios, options)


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


def _refuse_misuse(options: ProofOptions) -> None:
    if options.get("prove") is not None and options.get("prove_batch") is not None:
        raise CannotRun("usage", "A rebuild has one prover: give --prove or --prove-batch.")
    if callable(options.get("prove_batch")):
        raise CannotRun("usage", "`prove_batch` takes a command. Pass a function as `prove`.")
    if (jobs := options.get("jobs")) is not None and jobs < 1:
        raise CannotRun("usage", f"--jobs must be 1 or more, not {jobs}.")
    if math.isnan(options.get("prove_timeout") or 0):
        raise CannotRun("usage", "--prove-timeout must be a number of seconds.")
