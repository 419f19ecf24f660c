"""A prover that is started once for each scenario."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenario_ledger.files.writing import writing
from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.proving.jobs import Backlog, Verdict
from scenario_ledger.rebuilding.proving.process import Process
from scenario_ledger.rebuilding.proving.prover import Command
from scenario_ledger.rebuilding.proving.whys import timed_out
from scenario_ledger.suites.places.recalled import document_of
from scenario_ledger.suites.scenario_folder import write_folder


def ask_command(command: Command, seconds: float, backlog: Backlog) -> Iterator[Verdict]:
    for scenario in backlog:
        with unpacked(scenario) as folder:
            why = _run(command, seconds, scenario, folder, backlog)
        yield scenario.key, without_path(why, folder)


@contextmanager
def unpacked(scenario: Scenario) -> Iterator[str | None]:
    """The path of a temporary copy of the scenario's folder, if it has one."""
    with writing(Path(tempfile.gettempdir())):
        if not scenario.content.files:
            yield None
            return
        with tempfile.TemporaryDirectory(prefix="prove-", ignore_cleanup_errors=True) as scratch:
            write_folder(Path(scratch, "scenario"), scenario.content)
            yield str(Path(scratch, "scenario"))


def without_path(why: str | None, folder: str | None) -> str | None:
    """The folder's path differs each time, which would make one failure look like many."""
    return why.replace(folder, "$SCENARIO_DIR") if why and folder else why


def _run(
    command: Command, seconds: float, scenario: Scenario, folder: str | None, backlog: Backlog
) -> str | None:
    environment = {"SCENARIO_DIR": folder} if folder else {}
    with tempfile.TemporaryFile() as given:
        given.write(json.dumps(document_of(scenario.content)).encode() + b"\n")
        given.seek(0)
        with Process(command, "--prove", given, environment, backlog) as process:
            process.wait(seconds)
            if process.status is None:
                return timed_out(seconds)
    if process.status == 0:
        return None
    silent = f"the prover exited with status {process.status} and gave no reason"
    return process.errors.text() or silent
