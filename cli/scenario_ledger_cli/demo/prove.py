"""The deals desk's prover: play a scenario's solution on a fresh world, then run its checks.

It reads the scenario from standard input and its files from $SCENARIO_DIR.
"""

import json
import os
import runpy
import sys
from pathlib import Path
from typing import Any

World = dict[str, Any]


def find_deal(world: World, deal_id: str) -> None:
    world["seen"].append(world["deals"][deal_id]["customer"])


def apply_discount(world: World, deal_id: str, percent: int) -> None:
    deal = world["deals"][deal_id]
    if percent > 15 and not deal.get("approved"):
        sys.exit(f"a discount of {percent}% on {deal_id} needs approval first")
    deal["discount"] = percent


def request_approval(world: World, deal_id: str) -> None:
    world["deals"][deal_id]["approved"] = True


def send_quote(world: World, deal_id: str) -> None:
    world["deals"][deal_id]["quoted"] = True


TOOLS: dict[str, Any] = {
    tool.__name__: tool for tool in (find_deal, apply_discount, request_approval, send_quote)
}


def main() -> None:
    scenario, folder = json.load(sys.stdin), Path(os.environ["SCENARIO_DIR"])
    world: World = {"deals": {}, "seen": []}
    runpy.run_path(str(folder / "setup.py"))["setup"](world)
    for step in scenario["solution"]:
        TOOLS[step["tool"]](world, **step["arguments"])
    for sub_goal in scenario["sub_goals"]:
        check = runpy.run_path(str(folder / "checks" / f"{sub_goal}.py"))["check"]
        if complaint := check(world, scenario["solution"]):
            sys.exit(f"{sub_goal}: {complaint}")


if __name__ == "__main__":
    main()
