"""Rebuilds, look-ups and the growth of the ledger."""

import json
import os
import shutil
import sys
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, median, process, seconds
from suites import LOST, append_version, tiny_scenarios, write_history, write_suite, write_tools

import scenario_ledger as sl
from scenario_ledger.store import chain
from scenario_ledger.store.connection import Store
from scenario_ledger.store.snapshot import read_ledger

BY_HAND = Path(__file__).with_name("by_hand.py").resolve()
LEDGER = Path(".scenario-ledger.db")
STEPS = {"first": "all.json", "drop": "fewer.json", "restore": "all.json"}
TARGETS = {"first": 0.75, "drop": 0.5, "restore": 0.6}
ONE_MODEL = "import click, peewee, pydantic\nclass One(pydantic.BaseModel): key: str"


def rebuilds():
    costs = {size: rebuild_costs(size) for size in (100, 10_000, 20_000, 100_000)}
    for size, cost in costs.items():
        print(
            f"  {size:>7,}:", "; ".join(f"{k} {s:.2f} s, {m:.0f} MiB" for k, (s, m) in cost.items())
        )
    for step, target in TARGETS.items():
        ours, script = costs[20_000][step], costs[20_000]["script"]
        small, large = costs[10_000][step], costs[100_000][step]
        figure(f"{step}, 20,000: time against the script", ours.seconds / script.seconds, target)
        figure(f"{step}, 20,000: memory against the script", ours.mebibytes / script.mebibytes, 1.0)
        figure(f"{step}, 100,000 against 10,000: time", large.seconds / small.seconds, 12)
        figure(f"{step}, 100,000 against 10,000: memory", large.mebibytes / small.mebibytes, 12)
        tiny = costs[100]
        figure(f"{step}, 100: time against the script", tiny[step].seconds / tiny["script"].seconds)


def script_cost():
    shutil.copyfile("original.json", "by_hand.json")
    os.sync()
    return process(sys.executable, BY_HAND, "by_hand.json", "fewer.json")


def rebuild_costs(size):
    write_suite("original.json", size)
    runs = {name: [] for name in ("script", *STEPS)}
    for _ in range(3 if size > 20_000 else 5):
        LEDGER.unlink(missing_ok=True)
        shutil.copyfile("original.json", "suite.json")
        runs["script"].append(script_cost())
        for step, tools in STEPS.items():
            os.sync()  # or our fsync would also pay for what the script left unwritten
            runs[step].append(process(LEDGER_COMMAND, "rebuild", "suite.json", "--tools", tools))
            expected = "by_hand.json" if step == "drop" else "original.json"
            assert Path("suite.json").read_bytes() == Path(expected).read_bytes()
    return {name: median(costs) for name, costs in runs.items()}


def changed_tool():
    """A restore whose tool came back with another argument, so that its calls are checked."""
    write_suite("suite.json", 20_000)
    shutil.copyfile("suite.json", "original.json")
    write_tools("changed.json", changed=[LOST])

    def restore():
        LEDGER.unlink(missing_ok=True)
        sl.rebuild("suite.json", tools="all.json")
        sl.rebuild("suite.json", tools="fewer.json")
        os.sync()
        cost = process(LEDGER_COMMAND, "rebuild", "suite.json", "--tools", "changed.json")
        assert Path("suite.json").read_bytes() == Path("original.json").read_bytes()
        return cost.seconds

    ours, theirs = in_turns(5, restore, lambda: script_cost().seconds)
    figure(f"restore, 20,000 ({ours:.2f} s): time against the script", ours / theirs, 0.75)


def start_up():
    write_history(LEDGER, 20_000, 1)
    ours, floor = in_turns(
        41,
        lambda: process(LEDGER_COMMAND, "check-key", "key-7", expect=1).seconds,
        lambda: process(sys.executable, "-c", "import click, peewee").seconds,
    )
    figure(
        f"check-key ({ours * 1000:.0f} ms) against importing click and peewee", ours / floor, 1.5
    )


def check():
    write_suite("suite.json", 114)
    sl.rebuild("suite.json", tools="all.json")
    ours, floor = in_turns(
        41,
        lambda: process(LEDGER_COMMAND, "check", "suite.json", "--tools", "all.json").seconds,
        lambda: process(sys.executable, "-c", ONE_MODEL).seconds,
    )
    label = f"check, 114 ({ours * 1000:.0f} ms) against its libraries and one model"
    figure(label, ours / floor, 1.2)


def long_history():
    write_history("small.db", 100, 10)
    write_history("large.db", 100_000, 10)
    for label, call in (("key look-up", sl.check_keys), ("one key's history", sl.history)):
        small, large = in_turns(
            201,
            lambda call=call: seconds(lambda: call("key-77", ledger="small.db")),
            lambda call=call: seconds(lambda: call("key-77", ledger="large.db")),
        )
        figure(f"{label} ({large * 1000:.1f} ms), 1,000,000 events against 1,000", large / small, 2)


def dropped_json():
    load = "import json; assert '7' in json.load(open('dropped.json'))['scenarios']"
    for drops in (100, 1_000, 100_000):
        LEDGER.unlink(missing_ok=True)
        write_suite("suite.json", drops)
        sl.rebuild("suite.json", tools=[], drop_unknown=True)
        sl.export_dropped("dropped.json")
        ours, theirs, our_call, their_call = in_turns(
            3 if drops > 1_000 else 15,
            lambda: process(LEDGER_COMMAND, "check-key", "7", expect=1).seconds,
            lambda: process(sys.executable, "-c", load).seconds,
            lambda: seconds(lambda: sl.check_keys("7")),
            lambda: seconds(lambda: json.loads(Path("dropped.json").read_bytes())),
        )
        figure(
            f"{drops:,} drops: check-key against loading dropped.json, as processes", ours / theirs
        )
        figure(f"{drops:,} drops: the same, as calls", our_call / their_call)


def bulk_append():
    write_history("whole.db", 100_000, 1)
    with read_ledger("whole.db") as store:
        _, (_, rows) = chain.read_chain(store)
    write_history("before.db", 100_000, 0)
    scenarios = tiny_scenarios(100_000)

    def timed(append, *, triggers):
        shutil.copyfile("before.db", LEDGER)
        os.sync()
        with Store.open(LEDGER.resolve()) as store:
            if not triggers:
                store.connection.execute("DROP TRIGGER entries_insert")
            return seconds(lambda: append(store))

    def ours(store):
        with store.writing():
            append_version(store, "drop", scenarios)

    def bare(store):
        marks = ", ".join("?" * len(chain.EntryRow._fields))
        with store.database.atomic():
            store.connection.executemany(f"INSERT INTO entries VALUES ({marks})", rows.entries)

    with_chain, without = in_turns(
        5, lambda: timed(ours, triggers=True), lambda: timed(bare, triggers=False)
    )
    figure(f"100,000 events ({with_chain:.2f} s) against bare executemany", with_chain / without, 3)


def growth():
    write_suite("suite.json", 20_000)
    sl.rebuild("suite.json", tools="all.json")
    before, suite = LEDGER.stat().st_size, Path("suite.json")
    for _ in range(100):
        suite.write_bytes(suite.read_bytes().replace(b'"purpose": null', b'"purpose": "new"', 1))
        assert len(sl.rebuild(suite, tools="all.json").changed) == 1
    grown = 100 * (LEDGER.stat().st_size / before - 1)
    figure(f"growth of {before / 2**20:.0f} MiB over 100 versions of one change", grown, 5, "%")


BENCHMARKS = (
    rebuilds,
    changed_tool,
    start_up,
    check,
    long_history,
    dropped_json,
    bulk_append,
    growth,
)
