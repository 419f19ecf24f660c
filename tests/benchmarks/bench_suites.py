"""Suites in YAML, in many files, and with no keys."""

import json
import random
import shutil
import sys
from pathlib import Path

import yaml
from measure import LEDGER_COMMAND, figure, median, process
from suites import LOST, TOOLS

import scenario_ledger as sl

LEDGER = Path(".scenario-ledger.db")
ROUNDS = 3

BY_HAND = """
import json, sys, yaml
tools = {tool["function"]["name"] for tool in json.load(open("fewer.json"))}
with open(sys.argv[1]) as file:
    config = yaml.load(file, yaml.CSafeLoader)
config["tests"] = [t for t in config["tests"] if tools.issuperset(t["assert"][0]["value"])]
with open(sys.argv[1], "w") as file:
    yaml.dump(config, file, yaml.CSafeDumper, sort_keys=False)
"""


def prompt(number, chance):
    words = (f"word{chance.randrange(3000)}" for _ in range(8))
    return f"Order {number}: please {' '.join(words)}"


def needs(number):
    """Every sixth case needs `LOST`."""
    return [TOOLS[number % 6], TOOLS[6 + number % 9]]


def rebuild(suite, tools):
    return process(LEDGER_COMMAND, "rebuild", suite, "--tools", tools)


def yaml_drop():
    chance = random.Random(1)
    tests = [
        {
            "description": f"case {n}",
            "vars": {"ask": prompt(n, chance)},
            "assert": [{"type": "tool-call-f1", "value": needs(n)}],
        }
        for n in range(20_000)
    ]
    text = yaml.dump(
        {"prompts": ["{{ask}}"], "tests": tests}, None, yaml.CSafeDumper, sort_keys=False
    )
    Path("suite.yaml").write_text(text)
    rebuild("suite.yaml", "all.json")
    shutil.copyfile(LEDGER, "first.db")
    ours, script = [], []
    for _ in range(ROUNDS):
        for name in ("suite.yaml", "by_hand.yaml"):
            Path(name).write_text(text)
        shutil.copyfile("first.db", LEDGER)
        script.append(process(sys.executable, "-c", BY_HAND, "by_hand.yaml"))
        ours.append(rebuild("suite.yaml", "fewer.json"))
        assert Path("suite.yaml").read_bytes() == Path("by_hand.yaml").read_bytes()
    assert LOST not in Path("suite.yaml").read_text()
    ours, script = median(ours), median(script)
    print(f"  ours {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB; the script's", end=" ")
    print(f"{script.seconds:.2f} s, {script.mebibytes:.0f} MiB")
    figure("drop a sixth of 20,000 YAML cases: time", ours.seconds / script.seconds, 0.75)
    figure("drop a sixth of 20,000 YAML cases: memory", ours.mebibytes / script.mebibytes, 1.0)


def many_files():
    def cost(size):
        shutil.rmtree("tasks", ignore_errors=True)
        LEDGER.unlink(missing_ok=True)
        Path("tasks").mkdir()
        for n in range(size):
            criteria = {"actions": [{"name": tool} for tool in needs(n)]}
            task = {"id": f"task_{n}", "evaluation_criteria": criteria}
            Path(f"tasks/task_{n}.json").write_text(json.dumps(task, indent=2))
        steps = [rebuild("tasks", tools) for tools in ("all.json", "fewer.json", "all.json")]
        assert len(list(Path("tasks").iterdir())) == size
        return [step.seconds for step in steps]

    for step, small, large in zip(("first", "drop", "restore"), cost(200), cost(2000), strict=True):
        figure(f"{step}, 2,000 one-case files ({large:.2f} s) against 200", large / small, 12)


def keyless():
    def cost(size):
        LEDGER.unlink(missing_ok=True)
        chance = random.Random(size)
        goldens = [
            {"input": prompt(n, chance), "expected_tools": [{"name": t} for t in needs(n)]}
            for n in range(size)
        ]
        Path("goldens.json").write_text(json.dumps(goldens, indent=2))
        rebuild("goldens.json", "all.json")
        for golden in goldens[::100]:
            golden["input"] = golden["input"].replace("please", "kindly")
        Path("goldens.json").write_text(json.dumps(goldens, indent=2))
        seconds = rebuild("goldens.json", "all.json").seconds
        assert len(sl.diff("v1", "v2").changed) == size // 100
        return seconds

    small, large = cost(2000), cost(20_000)
    figure(f"20,000 keyless cases, 1% edited ({large:.2f} s) against 2,000", large / small, 12)


BENCHMARKS = [yaml_drop, many_files, keyless]
