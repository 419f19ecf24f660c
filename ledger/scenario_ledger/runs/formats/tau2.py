"""tau2-bench's results: one simulation for each trial of each task."""

from collections.abc import Iterator
from pathlib import Path
from typing import Required

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import parse_json
from scenario_ledger.files.tree import DISK
from scenario_ledger.model import Json
from scenario_ledger.runs.formats.base import Row, RunFile, Text, TrialNumber
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import code, count, listed

_TOLERANCE = 1e-6


class Reward(TypedDict, total=False):
    reward: float | None


class Simulation(TypedDict, total=False):
    id: Text | None
    task_id: Required[Text]
    trial: TrialNumber | None
    duration: float | None
    termination_reason: str | None
    reward_info: Reward | None


class Listed(TypedDict):
    id: Text


class Results(TypedDict, total=False):
    timestamp: str | None
    simulations: Required[list[Simulation]]
    simulation_index: list[Listed] | None


_simulation = TypeAdapter(Simulation)
_results = TypeAdapter(Results)


def recognises(document: Json) -> bool:
    return isinstance(document, dict) and (
        "simulations" in document or document.keys() >= {"info", "tasks"}
    )


def with_simulations(document: dict[str, Json], folder: Path) -> dict[str, Json]:
    """A voice run keeps each simulation in a file of its own, beside the summary."""
    if document.get("simulations"):
        return document
    simulations = []
    for path in sorted(folder.glob("simulations/*.json")):
        with reading(path):
            simulations.append(_simulation.validate_python(parse_json(DISK.text(path))))
    return document | {"simulations": simulations}


def read(document: Json, keys: SuiteKeys) -> RunFile:
    results = _results.validate_python(document)
    listed_ids = {one["id"] for one in results.get("simulation_index") or ()}
    if absent := listed_ids and listed_ids - {one.get("id") for one in results["simulations"]}:
        raise ValueError(
            f"its index lists simulations that are not there: {listed(sorted(absent))}. Copy the "
            "whole `simulations` folder beside it"
        )
    rows: list[Row] = []
    left_out = 0
    for one in results["simulations"]:
        task = one["task_id"]
        reward = info.get("reward") if (info := one.get("reward_info")) else None
        outcome: Outcome
        if one.get("termination_reason") == "infrastructure_error":
            outcome, reward, left_out = "skip", None, left_out + 1
        elif reward is None or one.get("termination_reason") == "unexpected_error":
            outcome = "error"
        else:
            outcome = "pass" if 1 - _TOLERANCE <= reward <= 1 + _TOLERANCE else "fail"
        key = keys.by_key_or_name(task)
        rows.append((task, key, one.get("trial"), outcome, reward, one.get("duration")))
    warning = (
        f"{count(left_out, 'simulation')} ended in an infrastructure error. tau2's metrics leave "
        "those out, so the outcome is `skip`."
    )
    started = results.get("timestamp")
    warnings = [*_other_domain(document, rows, keys), *([warning] if left_out else [])]
    model = _text_at(document, "info", "agent_info", "llm")
    return RunFile("tau2", rows, started, [started], warnings, [model] * len(rows))


def _other_domain(document: Json, rows: list[Row], keys: SuiteKeys) -> Iterator[str]:
    """Several domains number their tasks from 0, so an id alone matches the wrong suite too."""
    ran = _text_at(document, "info", "environment_info", "domain_name")
    key = next((key for _, key, *_ in rows if key is not None), None)
    if ran and key:
        own = _text_at(keys.first_case(key), "user_scenario", "instructions", "domain")
        if own and not ran.startswith(own):  # `telecom-workflow` runs the tasks of `telecom`
            yield (
                f"It is a run of the domain {code(ran)}, but task {code(key)} of "
                f"{code(keys.suite)} is of {code(own)}. The ids match, yet they may be other "
                "tasks: check the file and --suite."
            )


def _text_at(value: Json, *path: str) -> str | None:
    for field in path:
        value = value.get(field) if isinstance(value, dict) else None
    return value if isinstance(value, str) else None
