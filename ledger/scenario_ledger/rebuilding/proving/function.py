"""A prover that is a Python function."""

import math
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.jobs import TICK_SECONDS, Backlog, Verdict
from scenario_ledger.rebuilding.proving.prover import Candidate, ProverFunction
from scenario_ledger.rebuilding.proving.whys import SAID_NO, timed_out
from scenario_ledger.suites.places.recalled import document_of
from scenario_ledger.suites.scenario_folder import files_of
from scenario_ledger.wording import code


def ask_function(prover: ProverFunction, scenario: Scenario) -> str | None:
    content = scenario.content
    candidate = Candidate(scenario.key, scenario.name, document_of(content), files_of(content))
    try:
        answer = prover(candidate)
    except Exception as error:
        return _why_raised(error)
    return _why_from(answer)


def ask_function_in_threads(
    prover: ProverFunction, seconds: float | None, backlog: Backlog
) -> Iterator[Verdict]:
    """A function cannot be killed, so each call has a thread that can be left behind."""
    for scenario in backlog:
        answer: Future[str | None] = Future()
        threading.Thread(target=_answer, args=(prover, scenario, answer), daemon=True).start()
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        while not answer.done() and (left := deadline - time.monotonic()) > 0:
            backlog.raise_if_cancelled()
            wait([answer], min(left, TICK_SECONDS))
        yield scenario.key, answer.result() if answer.done() else timed_out(seconds or 0)


def _answer(prover: ProverFunction, scenario: Scenario, answer: Future[str | None]) -> None:
    try:
        answer.set_result(ask_function(prover, scenario))
    except Exception as error:
        answer.set_exception(error)
    except BaseException as error:  # such as sys.exit, which ends only this thread
        answer.set_result(_why_raised(error))


def _why_raised(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().removesuffix(":")


def _why_from(answer: object) -> str | None:
    """Go by the answer's type: a status of 1, `(False, why)` and a coroutine are all truthy."""
    if answer is None or answer is True:
        return None
    if answer is False or isinstance(answer, str):
        return (answer or "").strip() or SAID_NO
    raise CannotRun(
        "prover_unavailable",
        f"The prover returned a value of type {code(type(answer).__name__)}. Nothing was written. "
        "Return True or None to pass, and False or a why to fail.",
    )
