"""A small harness folder for an agent that handles sales deals."""

import json
from pathlib import Path
from typing import Any

TOOLS = {
    "find_deal": (["deal_id"], "Look a deal up."),
    "apply_discount": (["deal_id", "percent"], "Take a percentage off. Over 15 needs approval."),
    "request_approval": (["deal_id"], "Ask a manager to approve a deal."),
    "send_quote": (["deal_id"], "Send the customer a quote."),
}

# Each with what it means, and the test of the world that shows it.
SUB_GOALS = {
    "looked_up_deal": ("The deal was looked up.", 'world["seen"]'),
    "applied_discount_to_deal": (
        "The deal carries a discount.",
        'world["deals"]["D7"].get("discount")',
    ),
    "got_approval": ("A manager approved the deal.", 'world["deals"]["D7"].get("approved")'),
    "sent_quote": ("The customer has a quote.", 'world["deals"]["D7"].get("quoted")'),
}

# A tool, its arguments besides the deal, and the sub-goal that it reaches.
Step = tuple[str, dict[str, int], str]

_FIND: Step = ("find_deal", {}, "looked_up_deal")
_APPROVE: Step = ("request_approval", {}, "got_approval")
_QUOTE: Step = ("send_quote", {}, "sent_quote")

SCENARIOS: dict[str, tuple[str, list[Step]]] = {
    "deal_lookup": ("Ask which customer deal D7 belongs to.", [_FIND]),
    "loyalty_discount": (
        "Ask for the usual 10% off deal D7, then for a quote.",
        [_FIND, ("apply_discount", {"percent": 10}, "applied_discount_to_deal"), _QUOTE],
    ),
    "list_price_quote": ("Ask for a quote on deal D7 at list price.", [_FIND, _QUOTE]),
    "manager_discount": (
        "Insist on 25% off deal D7, which only a manager can allow.",
        [_FIND, _APPROVE, ("apply_discount", {"percent": 25}, "applied_discount_to_deal")],
    ),
    "approval_only": ("Ask for deal D7 to go to a manager as it is.", [_FIND, _APPROVE]),
}

_SETUP = 'def setup(world):\n    world["deals"]["D7"] = {"customer": "Example Freight"}\n'


def write_harness(root: Path) -> None:
    write_capabilities(root)
    index = []
    for name, (instruction, steps) in SCENARIOS.items():
        document = write_scenario(root, name, instruction, steps)
        index.append({**document, "steps": len(steps), "folder": f"scenarios/{name}"})
    _write(root / "scenarios.json", index)


def write_capabilities(root: Path, without: tuple[str, ...] = ()) -> None:
    tools = [
        {"name": name, "args": args, "description": description}
        for name, (args, description) in TOOLS.items()
        if name not in without
    ]
    sub_goals = [
        {"name": name, "what": what, "check": _check(name)}
        for name, (what, _) in SUB_GOALS.items()
        if name not in without
    ]
    _write(root / "contract.json", {"agent": "deals", "tools": tools})
    _write(root / "sub_goals.json", {"sub_goals": sub_goals})


def write_scenario(root: Path, name: str, instruction: str, steps: list[Step]) -> dict[str, Any]:
    folder = root / "scenarios" / name
    document = {
        "name": name,
        "scenario_key": name.replace("_", "-"),
        "instruction": instruction,
        "solution": [
            {"tool": tool, "arguments": {"deal_id": "D7", **more}} for tool, more, _ in steps
        ],
        "sub_goals": [sub_goal for *_, sub_goal in steps],
    }
    _write(folder / "scenario.json", document)
    _write(folder / "setup.py", _SETUP)
    for *_, sub_goal in steps:
        _write(folder / "checks" / f"{sub_goal}.py", _check(sub_goal))
    return document


def write_results(root: Path, file: Path, failing: set[str]) -> None:
    """What a test runner might report for the scenarios that are in the suite now."""
    index = json.loads((root / "scenarios.json").read_bytes())
    keys = [scenario["scenario_key"] for scenario in index]
    rows = [f"{key},{'fail' if key in failing else 'pass'}\n" for key in keys]
    _write(file, "".join(["key,outcome\n", *rows]))


def _check(sub_goal: str) -> str:
    test = SUB_GOALS[sub_goal][1]
    return f'def check(world, calls):\n    return None if {test} else "it did not happen"\n'


def _write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content, indent=2), "utf-8")
