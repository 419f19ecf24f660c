"""What the plugin adds to a pytest run."""

import json
import os
import subprocess
import sys
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process
from suites import LOST, TOOLS

CASES = 200
PYTEST = (sys.executable, "-m", "pytest", "-q")
WITHOUT = (*PYTEST, "-p", "no:scenario-ledger")
TESTS = """\
import json
import pytest

@pytest.mark.parametrize("case", json.load(open("cases.json")))
def test_data(case): ...

@pytest.mark.parametrize("prompt, expected_tools", {})
def test_code(prompt, expected_tools): ...
"""
SETTINGS = """\
tools = "all.json"
on-drop = "keep"
suites = [{path = "cases.json", calls = "tools"}, {path = "test_agent.py"}]
"""


def seconds_of(*commands, times=15):
    return in_turns(times, *(lambda words=words: process(*words).seconds for words in commands))


def pytest_plugin():
    """No tool is gone, so both sides run every test."""
    tools = [[TOOLS[n % len(TOOLS)], LOST] for n in range(CASES)]
    rows = [(f"Please see to order {n}", its) for n, its in enumerate(tools)]
    cases = [{"id": f"c{n}", "ask": f"Look at parcel {n}", "tools": t} for n, t in enumerate(tools)]
    Path("cases.json").write_text(json.dumps(cases))
    Path("test_agent.py").write_text(TESTS.format(repr(rows).replace("), ", "),\n")))
    Path("pytest.ini").touch()
    os.mkdir(".git")
    on, off = seconds_of(PYTEST, WITHOUT, times=31)
    figure(f"pytest on {2 * CASES} empty tests with no settings, against no plugin", on / off, 1.02)

    Path("scenario-ledger.toml").write_text(SETTINGS)
    subprocess.run([LEDGER_COMMAND, "rebuild"], check=True, capture_output=True)
    on, off, check = seconds_of(PYTEST, WITHOUT, (LEDGER_COMMAND, "check"))
    figure("what it adds with settings, against one check", (on - off) / check, 1)


BENCHMARKS = [pytest_plugin]
