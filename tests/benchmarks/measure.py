"""Timing whole processes and single calls."""

import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

LEDGER_COMMAND = str(Path(sys.executable).with_name("scenario-ledger"))

# A child's peak memory starts from its parent's, so a small process does the launching.
_LAUNCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet)
_, status, usage = os.wait4(child, 0)
print(time.perf_counter() - start, usage.ru_maxrss / 1024, os.waitstatus_to_exitcode(status))
"""


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def process(*command, expect=0):
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    seconds, mebibytes, status = subprocess.check_output(launcher).split()
    assert int(status) == expect, command
    return Cost(float(seconds), float(mebibytes))


def median(costs):
    return Cost(*map(statistics.median, zip(*costs, strict=True)))


def seconds(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def in_turns(times, *measures):
    """Each measure's median. They take turns, so that a noisy moment hits them alike."""
    rounds = [[measure() for measure in measures] for _ in range(times)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def figure(label, value, target=None, unit="x"):
    verdict = (
        ""
        if target is None
        else f"  target {target}{unit}: {'met' if value <= target else 'MISSED'}"
    )
    print(f"  {label:<66}{value:>9.3g}{unit}{verdict}", flush=True)
