"""Importing results, and lining runs up."""

import gc
import json
import random
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from measure import figure, in_turns
from suites import append_version, tiny_scenarios, write_history

import scenario_ledger as sl
from scenario_ledger.runs.lineup import line_up
from scenario_ledger.store.connection import Store
from scenario_ledger.store.runs import RunRow, append_run, read_runs, sealed
from scenario_ledger.store.snapshot import read_ledger

LEDGER = Path(".scenario-ledger.db")
RESULTS = 100_000


def cpu_seconds(call):
    gc.collect()
    gc.disable()  # as the command does, and for both sides
    start = time.process_time()
    call()
    spent = time.process_time() - start
    gc.enable()
    return spent


def write_simulations(path, keys):
    """tau2's results without their transcripts, which would only slow both sides alike."""
    chance = random.Random(keys)
    simulations = [
        {
            "id": f"{chance.getrandbits(128):032x}",
            "task_id": f"key-{number % keys}",
            "trial": number // keys,
            "duration": chance.uniform(5, 90),
            "termination_reason": "user_stop",
            "reward_info": {"reward": float(chance.random() < 0.8)},
        }
        for number in range(RESULTS)
    ]
    Path(path).write_text(json.dumps({"timestamp": "2026-01-05", "simulations": simulations}))


def load_and_insert():
    Path("bare.db").unlink(missing_ok=True)
    with open("results.json") as file:
        simulations = json.load(file)["simulations"]
    rows = (
        (s["task_id"], s["trial"], "pass" if reward == 1 else "fail", reward, s["duration"])
        for s in simulations
        for reward in [s["reward_info"]["reward"]]
    )
    with closing(sqlite3.connect("bare.db")) as bare, bare:
        bare.execute("CREATE TABLE results (key, trial, outcome, score, seconds)")
        bare.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?)", rows)


def import_seconds():
    shutil.copyfile("empty.db", LEDGER)
    spent = cpu_seconds(lambda: sl.import_runs("results.json"))
    assert sl.list_runs()[0].results == RESULTS
    return spent


def run_import():
    for keys in (2_000, RESULTS):
        Path("empty.db").unlink(missing_ok=True)
        write_history("empty.db", keys, 0)
        write_simulations("results.json", keys)
        ours, bare = in_turns(5, import_seconds, lambda: cpu_seconds(load_and_insert))
        print(f"  {RESULTS:,} results of {keys:,} scenarios: {ours:.2f} s of CPU")
        figure("against json.load and a bare executemany", ours / bare, 3)


def run_lineup():
    """2,000 scenarios by 200 runs. Each has its own version, which drops or restores a tenth."""
    write_history(LEDGER, 2_000, 0)
    scenarios = tiny_scenarios(2_000)
    blank = RunRow(**dict.fromkeys(RunRow._fields, ""))
    with Store.open(LEDGER.resolve()) as store, store.writing():
        for version in range(2, 202):
            kind = "restore" if version % 2 else "drop"
            append_version(store, kind, scenarios[:200])
            live = scenarios if kind == "restore" else scenarios[200:]
            trials = sorted((scenario.key, 0, "pass", None, None) for scenario in live)
            run = blank._replace(suite="suite", version=version, identity=str(version))
            append_run(store, sealed(run, trials), trials)
    with read_ledger(LEDGER) as store:
        every_result = "SELECT run, key, outcome FROM run_results"
        ours, bare = in_turns(
            3,
            lambda: cpu_seconds(lambda: line_up(store, "suite", read_runs(store))),
            lambda: cpu_seconds(lambda: store.connection.execute(every_result).fetchall()),
        )
    print(f"  lining up: {ours:.2f} s of CPU; `runs compare`: {cpu_seconds(sl.compare_runs):.2f} s")
    figure("against only fetching every result", ours / bare)


def run_compare():
    """20,000 noisy scenarios of four trials, each needing two of 100 tools, of which one breaks."""
    chance = random.Random(0)
    tools = [f"tool-{number}" for number in range(100)]
    cases = [{"id": f"key-{n}", "calls": chance.sample(tools, 2)} for n in range(20_000)]
    Path("cases.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases))
    sl.rebuild(sl.Suite("cases.jsonl", calls="calls"), tools=tools)
    rates = [chance.random() for _ in cases]
    for name, broken in (("old.csv", None), ("new.csv", tools[0])):
        rows = (
            f"{case['id']},{trial},{chance.random() < rate and broken not in case['calls']}\n"
            for case, rate in zip(cases, rates, strict=True)
            for trial in range(4)
        )
        Path(name).write_text("key,trial,outcome\n" + "".join(rows))
    sl.import_runs("old.csv")
    shutil.copyfile(LEDGER, "one-run.db")

    def importing():
        shutil.copyfile("one-run.db", LEDGER)
        return cpu_seconds(lambda: sl.import_runs("new.csv"))

    imported, compared = in_turns(5, importing, lambda: cpu_seconds(sl.compare_runs))
    assert [it.tool for it in sl.compare_runs().broken_tools] == tools[:1]
    print(f"  comparing 20,000 scenarios of four trials: {compared:.2f} s of CPU")
    figure("against importing one such run from CSV", compared / imported, 2)
    Path("cases.jsonl").unlink()
    imported, compared = in_turns(3, importing, lambda: cpu_seconds(sl.compare_runs))
    figure("the same, with no suite on disk to look for edits in", compared / imported, 2)


BENCHMARKS = [run_import, run_lineup, run_compare]
