"""Renames against drops, and what hints add to a rebuild."""

import json
import os
import random
import shutil
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process
from suites import LOST, TOOLS, write_suite, write_tools

import scenario_ledger as sl

LEDGER = Path(".scenario-ledger.db")


def recorded(size, tools):
    """Returns a function that times a command on a fresh copy of this suite and its ledger."""
    LEDGER.unlink(missing_ok=True)
    write_suite("suite.json", size)
    sl.rebuild("suite.json", tools=tools)
    shutil.copyfile("suite.json", "original.json")
    shutil.copyfile(LEDGER, "original.db")

    def timed(verb, *words):
        shutil.copyfile("original.json", "suite.json")
        shutil.copyfile("original.db", LEDGER)
        os.sync()
        return process(LEDGER_COMMAND, verb, "suite.json", *words).seconds

    return timed


def rename_tool():
    """Every sixth of 20,000 scenarios needs the tool."""
    write_tools("all.json")
    write_tools("fewer.json", LOST)
    Path("renamed.json").write_text(Path("all.json").read_text().replace(LOST, "void_order"))
    timed = recorded(20_000, "all.json")
    drop, rename = in_turns(
        3,
        lambda: timed("rebuild", "--tools", "fewer.json"),
        lambda: timed("rename-tool", LOST, "void_order", "--tools", "renamed.json"),
    )
    expected = Path("original.json").read_text().replace(LOST, "void_order")
    assert Path("suite.json").read_text() == expected
    figure(f"rename in 20,000 ({rename:.2f} s) against a drop of as many", rename / drop, 2)


def rename_hints():
    """The same drop among 1,000 tools, with no tool arriving and with 51."""
    chance = random.Random(0)
    words = [f"{a}{b}" for a in ("or", "pa", "us", "ti", "lo", "me") for b in "bcdfgklmnprstvz"]

    def tool(name):
        properties = {word: {"type": "string"} for word in chance.sample(words, 4)}
        description = " ".join(chance.choices(words, k=20))
        return {"name": name, "description": description, "inputSchema": {"properties": properties}}

    names = list(dict.fromkeys("_".join(chance.sample(words, 3)) for _ in range(1_100)))
    kept, new = [*TOOLS[1:], *map(tool, names[:985])], list(map(tool, names[985:1_035]))
    lost = tool(LOST)
    lists = {
        "all": [*kept, lost],
        "gone": kept,
        "renamed": [*kept, *new, lost | {"name": "cancel_an_order"}],
    }
    for name, tools in lists.items():
        Path(f"{name}.json").write_text(json.dumps(tools))
    timed = recorded(2_000, "all.json")
    plain, hinted = in_turns(
        7,
        lambda: timed("rebuild", "--tools", "gone.json"),
        lambda: timed("rebuild", "--tools", "renamed.json"),
    )
    assert [hint.new for hint in sl.status().likely_renames] == ["cancel_an_order"]
    figure("a drop among 1,000 tools, with 51 to compare against none", hinted / plain, 1.2)


BENCHMARKS = (rename_tool, rename_hints)
