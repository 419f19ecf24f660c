"""Results to import, and ledgers with links, for the tests of runs."""

from pathlib import Path

import scenario_ledger as sl
from support import query, scenario, write_json


def suite_of(*keys, path="suite.json"):
    """A suite with exactly these keys, whose names are `The KEY`."""
    write_json(path, [scenario(f"The {key}", "find", scenario_key=key) for key in keys])
    return sl.rebuild(path, tools=["find"])


def write_outcomes(path="run.csv", note="", **outcomes):
    """Several trials of a key are separated by spaces. `note` tells equal runs apart."""
    rows = [f"{key},{one},{note}\n" for key, all_ in outcomes.items() for one in all_.split()]
    Path(path).write_text("key,outcome,note\n" + "".join(rows))
    return path


def add_run(label=None, at=None, suite=None, **outcomes):
    file = write_outcomes(note=label or "", **outcomes)
    return sl.import_runs(file, label=label, at=at, suite=suite).runs[0]


def stored(columns="key, outcome"):
    return query(f"SELECT {columns} FROM run_results ORDER BY key, trial")
