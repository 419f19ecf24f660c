"""Putting scenarios to the user's prover: a function, a command or a batch command."""

import json
import math
import os
import shlex
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from functools import partial
from itertools import takewhile
from pathlib import Path
from threading import Event, Thread

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import writing
from scenario_ledger.model import Scenario
from scenario_ledger.processes import TICK_SECONDS, Cancelled, Process, run_jobs
from scenario_ledger.rebuilding.proving.batch import BatchProver
from scenario_ledger.rebuilding.proving.prover import (
    SAID_NO,
    Candidate,
    Command,
    ProofOptions,
    ProverCommand,
    ProverFunction,
    timed_out,
)
from scenario_ledger.suites.places.stored import document_of
from scenario_ledger.suites.scenario_folder import files_of, write_folder
from scenario_ledger.tools.live.masking import hide_secrets
from scenario_ledger.wording import code

_COMMAND_SECONDS = 120.0

# A key, with why its scenario fails, or None if it passes.
Verdict = tuple[str, str | None]

_PROVING = {"SCENARIO_LEDGER_PROVING": "1"}  # tells the pytest plugin to skip nothing


def ask_prover(scenarios: Sequence[Scenario], options: ProofOptions) -> dict[str, str | None]:
    prover, seconds = options.get("prove"), options.get("prove_timeout")
    jobs = options.get("jobs") or 1
    progress = options.get("progress") or (lambda done, total: None)
    verdicts: dict[str, str | None] = {}
    backlog = iter(list(scenarios))  # each job takes the next when it is free

    def job(cancelled: Event) -> Iterator[Verdict]:
        share = takewhile(lambda _: not cancelled.is_set(), backlog)
        if callable(prover):
            return ((one.key, _call_in_thread(prover, one, seconds, cancelled)) for one in share)
        ask = _ask_batch if prover is None else _ask_command
        command = (options.get("prove_batch") or "") if prover is None else prover
        return ask(command, share, seconds or _COMMAND_SECONDS, cancelled)

    def note(verdict: Verdict) -> None:
        key, why = verdict
        verdicts[key] = why and hide_secrets(why)
        progress(len(verdicts), len(scenarios))

    progress(0, len(scenarios))
    if callable(prover) and jobs == 1 and seconds is None:
        for scenario in scenarios:  # in the caller's thread, whose state a harness may rely on
            note((scenario.key, _call(prover, scenario)))
    else:
        run_jobs([job] * min(jobs, len(scenarios)), note)
    return {scenario.key: verdicts[scenario.key] for scenario in scenarios}


def _call(prover: ProverFunction, scenario: Scenario) -> str | None:
    content = scenario.content
    candidate = Candidate(scenario.key, scenario.name, document_of(content), files_of(content))
    try:
        answer: object = prover(candidate)
    except Exception as error:
        return _why_raised(error)
    # Go by its type: an exit status of 1, `(False, why)` and a coroutine are all truthy.
    if answer is None or answer is True:
        return None
    if answer is False or isinstance(answer, str):
        return (answer or "").strip() or SAID_NO
    raise CannotRun(
        "prover_unavailable",
        f"The prover returned a value of type {code(type(answer).__name__)}. Nothing was written. "
        "Return True or None to pass, and False or a why to fail.",
    )


def _call_in_thread(
    prover: ProverFunction, scenario: Scenario, seconds: float | None, cancelled: Event
) -> str | None:
    """A function cannot be killed, so each call has a thread that can be left behind."""
    answer: Future[str | None] = Future()

    def call() -> None:
        try:
            answer.set_result(_call(prover, scenario))
        except Exception as error:
            answer.set_exception(error)
        except BaseException as error:  # such as sys.exit, which ends only this thread
            answer.set_result(_why_raised(error))

    Thread(target=call, daemon=True).start()
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    while not answer.done() and (left := deadline - time.monotonic()) > 0:
        if cancelled.is_set():
            raise Cancelled
        wait([answer], min(left, TICK_SECONDS))
    return answer.result() if answer.done() else timed_out(seconds or 0)


def _why_raised(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".strip().removesuffix(":")


def _ask_command(
    command: ProverCommand, scenarios: Iterable[Scenario], seconds: float, cancelled: Event
) -> Iterator[Verdict]:
    for scenario in scenarios:
        with _unpacked(scenario) as folder:
            variables = {"SCENARIO_DIR": folder} if folder else {}
            with _start(command, "--prove", variables, cancelled) as process:
                process.send(_line(document_of(scenario.content)), then_close=True)
                process.wait(seconds)
                status = process.status
        silent = f"the prover exited with status {status} and gave no reason"
        said = [silent, *process.errors.masked(hide_secrets)][-1]
        why = None if status == 0 else timed_out(seconds) if status is None else said
        yield scenario.key, _without_path(why, folder)


def _ask_batch(
    command: ProverCommand, scenarios: Iterable[Scenario], seconds: float, cancelled: Event
) -> Iterator[Verdict]:
    start = partial(_start, command, "--prove-batch", {"PYTHONUNBUFFERED": "1"}, cancelled)
    with closing(BatchProver(start, seconds)) as prover:
        for scenario in scenarios:
            key, document = scenario.key, document_of(scenario.content)
            question = {"key": key, "name": scenario.name, "scenario": document}
            with _unpacked(scenario) as folder:
                why = prover.ask(key, _line({**question, "folder": folder}))
            yield key, _without_path(why, folder)
        prover.finish()


def _start(
    command: ProverCommand, option: str, variables: Mapping[str, str], cancelled: Event
) -> Process:
    command = command if isinstance(command, Command) else Command(command)
    line = command.words if isinstance(command.words, str) else shlex.join(command.words)
    inherited = {name: value for name, value in os.environ.items() if name != "SCENARIO_DIR"}
    try:
        return Process(
            shlex.split(line), command.cwd, {**inherited, **variables, **_PROVING}, cancelled
        )
    except (OSError, ValueError) as error:
        raise CannotRun(
            "prover_unavailable",
            f"The prover {code(line)} could not be started: "
            f"{getattr(error, 'strerror', error)}. Nothing was written. Check {option}; "
            "it runs without a shell.",
        ) from error


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"


@contextmanager
def _unpacked(scenario: Scenario) -> Iterator[str | None]:
    """The path of a temporary copy of the scenario's folder, if it has one."""
    if not scenario.content.files:
        yield None
        return
    with (
        writing(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="prove-", ignore_cleanup_errors=True) as scratch,
    ):
        write_folder(Path(scratch, "scenario"), scenario.content)
        yield str(Path(scratch, "scenario"))


def _without_path(why: str | None, folder: str | None) -> str | None:
    """The folder's path differs each time, which would make one failure look like many."""
    return why.replace(folder, "$SCENARIO_DIR") if why and folder else why
