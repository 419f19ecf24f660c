"""How the time of a report grows."""

import random
import shutil
import time
from functools import partial
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process
from suites import TOOLS, write_suite

import scenario_ledger as sl


def report_versions():
    """114 tasks, of which every version drops or restores a sixth."""
    write_suite("suite.json", 114)
    for version in range(1, 501):
        tools = "all.json" if version % 2 else "fewer.json"
        sl.rebuild("suite.json", tools=tools, agent_version=f"v{version}", ledger="500.db")
        if version == 50:
            shutil.copyfile("500.db", "50.db")

    def command(ledger, format):
        return process(LEDGER_COMMAND, "report", "--ledger", ledger, "--format", format).seconds

    def call(ledger, format):
        start = time.process_time()
        sl.report(ledger=ledger).render(format)
        return time.process_time() - start

    for format in ("md", "html"):
        for measure in (command, call):
            few, many = in_turns(5, *(partial(measure, it, format) for it in ("50.db", "500.db")))
            label = f"{format} as a {measure.__name__} ({many:.2f} s), 500 versions against 50"
            figure(label, many / few, 10)


def report_grid():
    """2,000 scenarios by 200 runs, against a tenth of the runs."""
    chance = random.Random(0)
    steps = ([{"tool": TOOLS[n % len(TOOLS)]}] for n in range(2_000))
    suite = sl.MemorySuite(
        "suite", [{"name": f"s{n}", "solution": it} for n, it in enumerate(steps)]
    )
    for run in range(200):
        if run % 10 == 0:
            sl.rebuild(suite, tools=TOOLS[run % 3 :], ledger="200.db")
        rows = (f"{it['name']},{chance.choice(['pass', 'fail'])}" for it in suite.scenarios)
        Path("run.csv").write_text("\n".join(["key,outcome", *rows]))
        sl.import_runs("run.csv", ledger="200.db")
        if run == 19:
            shutil.copyfile("200.db", "20.db")
    few, many = in_turns(
        3,
        lambda: process(LEDGER_COMMAND, "report", "--ledger", "20.db", "-o", "20.html").seconds,
        lambda: process(LEDGER_COMMAND, "report", "--ledger", "200.db", "-o", "200.html").seconds,
    )
    figure(f"html ({many:.2f} s), 200 runs against 20", many / few, 10)
    figure("size of the page with 200 runs", Path("200.html").stat().st_size / 2**20, unit=" MiB")


BENCHMARKS = (report_versions, report_grid)
