"""What a batch prover and several jobs save. The provers sleep, so they need no more cores."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

from measure import LEDGER_COMMAND, figure, process, seconds

import scenario_ledger as sl

BATCH_PROVER = """
import json, sys, time
time.sleep(3)
for line in sys.stdin:
    time.sleep(0.1)
    print(json.dumps({"key": json.loads(line)["key"], "ok": True}), flush=True)
"""


def restore_seconds(size, *flags):
    """The time of a whole command that proves and restores this many scenarios."""
    if not Path("suite.json").exists():
        suite = [{"name": f"s{n}", "solution": [{"tool": "find"}]} for n in range(size)]
        Path("suite.json").write_text(json.dumps(suite))
        Path("find.json").write_text('["find"]')
        process(LEDGER_COMMAND, "rebuild", "suite.json", "--tools", "find.json")
    sl.rebuild("suite.json", tools=[])
    cost = process(LEDGER_COMMAND, "rebuild", "suite.json", "--tools", "find.json", *flags)
    assert len(json.loads(Path("suite.json").read_text())) == size
    return cost.seconds


def batch_proving():
    prover = [sys.executable, "-c", BATCH_PROVER]
    questions = "".join(json.dumps({"key": f"s{n}"}) + "\n" for n in range(100)).encode()
    alone = seconds(lambda: subprocess.check_output(prover, input=questions))
    ours = restore_seconds(100, "--prove-batch", shlex.join(prover))
    figure("--prove-batch, 100 scenarios: time against the prover's own loop", ours / alone, 1.15)


def parallel_proving():
    one, four = (restore_seconds(40, "--prove", "sleep 0.5", "--jobs", n) for n in (1, 4))
    figure("--jobs 4, 40 proofs of 0.5 s: time against one job", four / one, 0.285)


BENCHMARKS = (batch_proving, parallel_proving)
