"""Running the user's prover on a scenario that is about to be restored."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import writing
from scenario_ledger.model import Json, Scenario
from scenario_ledger.suites.scenario_folder import files_of, write_folder
from scenario_ledger.wording import code

COMMAND_SECONDS = 120.0

_SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|_PWD|CREDENTIAL|AUTH(?!OR(?!IZ))|COOKIE|DSN", re.I
)
_SHORTEST_SECRET = 4


@dataclass(frozen=True)
class Candidate:
    """What a prover is given. `files` has a folder scenario's files by path, and is else empty."""

    key: str
    name: str
    scenario: dict[str, Json]
    files: dict[str, bytes]


@dataclass(frozen=True)
class Command:
    """A prover that is a program, with the folder to run it in."""

    words: str | Sequence[str]
    cwd: str | os.PathLike[str] | None = None


# A function passes by returning True or None. It fails with False, a why or an exception.
ProverFunction = Callable[[Candidate], bool | str | None]
Prover = ProverFunction | Command | str | Sequence[str]


def as_prove(prover: Prover, seconds: float | None) -> Callable[[Scenario], str | None]:
    def prove(scenario: Scenario) -> str | None:
        if callable(prover):
            why = _call(prover, scenario, seconds)
        else:
            command = prover if isinstance(prover, Command) else Command(prover)
            why = _run(command, scenario, seconds or COMMAND_SECONDS)
        return why and _masked(why)

    return prove


def _call(prover: ProverFunction, scenario: Scenario, seconds: float | None) -> str | None:
    content = scenario.content
    candidate = Candidate(scenario.key, scenario.name, json.loads(content.text), files_of(content))
    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(prover(candidate))
        except Exception as error:
            answer.set_result(f"{type(error).__name__}: {error}".removesuffix(": "))

    if seconds is None:
        ask()  # in the caller's thread, whose state a harness may rely on
    else:
        threading.Thread(target=ask, daemon=True).start()
    try:
        return _why_from(answer.result(seconds))
    except TimeoutError:
        return _timed_out(seconds or 0)


def _why_from(verdict: object) -> str | None:
    """Not by truth value: an exit status of 1, `(False, why)` and a coroutine are all true."""
    if verdict is None or verdict is True:
        return None
    if verdict is False or isinstance(verdict, str):
        return (verdict or "").strip() or "the prover said no"
    raise CannotRun(
        "prover_unavailable",
        f"The prover returned a value of type {code(type(verdict).__name__)}. Nothing was written. "
        "Return True or None to pass, and False or a why to fail.",
    )


def _run(command: Command, scenario: Scenario, seconds: float) -> str | None:
    # Files, not pipes: a child that the prover leaves behind could hold a pipe open for ever.
    with (
        writing(Path(tempfile.gettempdir())),
        tempfile.TemporaryDirectory(prefix="prove-", ignore_cleanup_errors=True) as scratch,
        tempfile.TemporaryFile() as given,
        tempfile.TemporaryFile() as errors,
    ):
        environment = {name: value for name, value in os.environ.items() if name != "SCENARIO_DIR"}
        folder = Path(scratch, "scenario")
        if scenario.content.files:
            write_folder(folder, scenario.content)
            environment["SCENARIO_DIR"] = str(folder)
        given.write(json.dumps(json.loads(scenario.content.text)).encode() + b"\n")
        given.seek(0)
        process = _start(command, given.fileno(), errors.fileno(), environment)
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            return _timed_out(seconds)
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        if status == 0:
            return None
        errors.seek(0)
        last_line = b"".join(deque((line for line in errors if line.strip()), maxlen=1))
        # The folder differs on every run, which would make one failure look like many.
        why = last_line.decode(errors="replace").strip().replace(str(folder), "$SCENARIO_DIR")
        return why or f"the prover exited with status {status} and gave no reason"


def _start(
    command: Command, stdin: int, stderr: int, environment: dict[str, str]
) -> subprocess.Popen[bytes]:
    line = command.words if isinstance(command.words, str) else shlex.join(command.words)
    try:
        if not (words := shlex.split(line)):
            raise ValueError("it is empty")
        return subprocess.Popen(
            words,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=stderr,
            env=environment,
            cwd=command.cwd,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise CannotRun(
            "prover_unavailable",
            f"The prover {code(line)} could not be started: "
            f"{getattr(error, 'strerror', error)}. Nothing was written. Check --prove; "
            "it runs without a shell.",
        ) from error


def _timed_out(seconds: float) -> str:
    return f"the prover timed out after {seconds:g} s"


def _masked(why: str) -> str:
    """The ledger is permanent, so a secret must never reach it."""
    secrets = {
        line.strip()
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name)
        for line in value.splitlines()
        if len(line.strip()) >= _SHORTEST_SECRET
    }
    for secret in sorted(secrets, key=len, reverse=True):
        why = why.replace(secret, "***")
    return why
