"""Rename hints and argument checks."""

import gc
import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from measure import LEDGER_COMMAND, figure, in_turns, process

from scenario_ledger.rules import tool_likeness
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.likely_renames import Tool, likely_renames

sys.path.append(str(Path(__file__).parents[1]))
import rename_labels

VERBS = ("get", "list", "create", "update", "delete")


def cpu_seconds(call):
    """Of this process and of those that the call runs."""
    start = time.process_time() + sum(os.times()[2:4])
    call()
    return time.process_time() + sum(os.times()[2:4]) - start


def dry_run():
    command = [LEDGER_COMMAND, "rebuild", "suite.json", "--tools", "after.json", "--dry-run"]
    subprocess.run(command, check=True, capture_output=True)


def made_up_tools(number):
    chance = random.Random(number)
    words = ["".join(chance.choices("bdfgklmnprtvaeiou", k=6)) for _ in range(2000)]
    common_first = [1 / rank for rank in range(1, len(words) + 1)]

    def some(how_many):
        return chance.choices(words, common_first, k=how_many)

    return [
        Tool(
            f"{VERBS[n % 5]}_{words[n // 5]}_{words[-1 - n // 5]}",
            " ".join([VERBS[n % 5], words[n // 5], *some(20)]),
            {"properties": {name: {"type": "string"} for name in some(4)}},
            1,
        )
        for n in range(number)
    ]


def reworded(tool):
    verb, *nouns = tool.name.split("_")
    description = " ".join(tool.description.split()[:-5]) + " and more"
    return Tool("".join(map(str.title, [*nouns, verb])), description, tool.schema, 2)


def write_tools(path, tools):
    listed = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in tools]
    Path(path).write_text(json.dumps(listed))


def hint_cost():
    """Hints among 1,000 tools, against the rest of a rebuild of 2,000 scenarios that need them."""
    tools = made_up_tools(1000)
    suite = [{"name": f"s{n}", "solution": [{"tool": tools[n % 1000].name}]} for n in range(2000)]
    Path("suite.json").write_text(json.dumps(suite))
    write_tools("before.json", tools)
    process(LEDGER_COMMAND, "rebuild", "suite.json", "--tools", "before.json")
    changes = {
        "a prefix on all": [t._replace(name=f"mcp__x__{t.name}", version=2) for t in tools],
        "100 reworded": [*map(reworded, tools[:100]), *tools[100:]],
        "all reworded": list(map(reworded, tools)),
    }
    for label, present in changes.items():
        missing = [
            old._replace(version=2) for old, new in zip(tools, present, strict=True) if old != new
        ]
        assert sum(len(hint.tools) for hint in likely_renames(missing, present)) > 0.9 * len(
            missing
        )
        # With the new tools left out, the same scenarios are dropped and there is nothing to hint.
        write_tools("after.json", [tool for tool in present if tool.version == 1] or tools[:1])
        hints, rebuild = in_turns(
            5,
            lambda m=missing, p=present: cpu_seconds(lambda: fresh_hints(m, p)),
            lambda: cpu_seconds(dry_run),
        )
        figure(
            f"{label} ({hints * 1000:.0f} ms), added to a rebuild", 100 * hints / rebuild, 20, "%"
        )


def fresh_hints(missing, present):
    """As in the command, which remembers no words and does not collect garbage."""
    for function in vars(tool_likeness).values():
        if hasattr(function, "cache_clear"):
            function.cache_clear()
    gc.disable()
    likely_renames(missing, present)
    gc.enable()


def hint_quality():
    for name in ("tuned.txt", "held_out.txt"):
        result = rename_labels.tally(rename_labels.made_changes(name))
        found = len(result.found)
        figure(
            f"{name}: missed, of {found + len(result.missed)}", 100 - 100 * result.recall, 20, "%"
        )
        figure(
            f"{name}: wrong, of {found + len(result.wrong)}", 100 - 100 * result.precision, 10, "%"
        )


def argument_checks():
    from jsonschema import Draft202012Validator

    text = {"type": "string"}
    properties = {
        "id": text,
        "items": {"type": "array", "items": text},
        "why": {"enum": ["a", "b"]},
    }
    schema = {"type": "object", "properties": properties, "required": ["id"]}
    calls = [
        {"id": f"#{n}", "items": [str(n)] * (n % 4), "why": "ab"[n % 2]} for n in range(20_000)
    ]

    def ours():
        assert not any(map(Signature(schema).misfits, calls))

    def plain():
        assert all(map(Draft202012Validator(schema).is_valid, calls))

    checked, validated = in_turns(3, lambda: cpu_seconds(ours), lambda: cpu_seconds(plain))
    figure(f"20,000 calls ({checked:.2f} s) against jsonschema on each", checked / validated, 0.5)


BENCHMARKS = (hint_cost, hint_quality, argument_checks)
