"""Made-up suites and ledgers of any size, the same on every run."""

import json
import random
import re
from pathlib import Path

from scenario_ledger.model import Content, Entry, Needs, Scenario, sha256
from scenario_ledger.store.append import Draft, Heading
from scenario_ledger.store.connection import Store

LOST = "cancel_order"
TOOLS = [LOST, *(f"shop_tool_{number}" for number in range(14))]
_WORDS = re.findall(
    r"\w+", "you want the order sent back and a cheaper lamp if it ships to your home"
)


def write_tools(path, *absent):
    properties = {"order_id": {"type": "string"}, "item_ids": {"type": "array"}}
    parameters = {"type": "object", "properties": properties, "required": ["order_id"]}
    tools = [
        {"type": "function", "function": {"name": name, "parameters": parameters}}
        for name in TOOLS
        if name not in absent
    ]
    Path(path).write_text(json.dumps(tools))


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
    needs, text = Needs((LOST,)), "{}"
    scenarios = [
        Scenario(f"key-{n}", f"key-{n}", needs, sha256(text), sha256(text), Content(text))
        for n in range(keys)
    ]
    kinds = ["added", *(("drop", "restore")[n % 2] for n in range(rounds))]
    with Store.open(Path(path).resolve(), create=True) as store, store.writing():
        for kind in kinds:
            draft = Draft(store, "suite")
            if kind == "added":
                draft.add_keys({scenario.key: n for n, scenario in enumerate(scenarios, 1)})
            missing, reason = (needs, f"the agent no longer has `{LOST}`")
            details = (missing, reason, "v3") if kind != "added" else ()
            draft.add_entries(Entry(kind, scenario, *details) for scenario in scenarios)
            draft.seal(Heading("rebuild", None, "bench", None, None, [], "", ""))
