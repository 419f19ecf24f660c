"""Made-up suites and ledgers of any size, the same on every run."""

import json
import random
import re
from pathlib import Path

from scenario_ledger.model import Content, Entry, Needs, Scenario, sha256
from scenario_ledger.plan import Changes, Plan, VersionMetadata
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store

LOST = "cancel_order"
TOOLS = [LOST, *(f"shop_tool_{number}" for number in range(14))]
_WORDS = re.findall(
    r"\w+", "you want the order sent back and a cheaper lamp if it ships to your home"
)


def write_tools(path, *absent, changed=()):
    """Those that are `changed` take one more argument."""
    Path(path).write_text(json.dumps([_tool(n, n in changed) for n in TOOLS if n not in absent]))


def _tool(name, changed):
    properties = {"order_id": {"type": "string"}, "item_ids": {"type": "array"}}
    properties |= {"note": {"type": "string"}} if changed else {}
    parameters = {"type": "object", "properties": properties, "required": ["order_id"]}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def write_suite(path, size):
    """tau2 tasks of about 3 KB, of which every sixth needs `LOST`."""
    chance = random.Random(size)
    Path(path).write_text(json.dumps([_task(n, chance) for n in range(size)], indent=4))


def _task(number, chance):
    def prose(words):
        return " ".join(chance.choices(_WORDS, k=words))

    def digits():
        return str(chance.randrange(10**9, 10**10))

    tools = [*chance.choices(TOOLS[1:], k=4), TOOLS[number % 6]]
    actions = [
        {
            "action_id": f"{number}_{step}",
            "name": tool,
            "arguments": {"order_id": f"#W{digits()}", "item_ids": [digits()]},
            "info": None,
        }
        for step, tool in enumerate(tools)
    ]
    instructions = {
        "task_instructions": prose(15),
        "domain": "retail",
        "reason_for_call": prose(70),
        "known_info": prose(10),
        "unknown_info": prose(8),
    }
    return {
        "id": str(number),
        "description": {"purpose": None, "relevant_policies": None, "notes": None},
        "user_scenario": {"persona": None, "instructions": instructions},
        "initial_state": None,
        "evaluation_criteria": {"actions": actions, "communicate_info": [], "nl_assertions": None},
    }


def write_history(path, keys, rounds):
    """A ledger in which every key is added, then dropped and restored in turn `rounds` times."""
    scenarios = tiny_scenarios(keys)
    with Store.open(Path(path).resolve(), create=True) as store, store.writing():
        for kind in ["added", *(("drop", "restore")[n % 2] for n in range(rounds))]:
            append_version(store, kind, scenarios)


def tiny_scenarios(number):
    needs, digest, content = Needs((LOST,)), sha256("{}"), Content("{}")
    return [Scenario(f"key-{n}", f"key-{n}", needs, digest, digest, content) for n in range(number)]


def append_version(store, kind, scenarios):
    details, numbers = (Needs((LOST,)), f"the agent no longer has `{LOST}`", "v3"), {}
    if kind == "added":
        details, numbers = (), {scenario.key: n for n, scenario in enumerate(scenarios, 1)}
    changes = Changes([Entry(kind, scenario, *details) for scenario in scenarios])
    version = 1 + len(store.fetch("SELECT seq FROM versions"))
    metadata = VersionMetadata("rebuild", "bench", None, None)
    append(store, Plan("suite", version, metadata, changes, numbers, [], [], "", ""))
