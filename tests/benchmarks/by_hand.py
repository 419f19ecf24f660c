"""What a user would write instead of keeping a ledger: by_hand.py SUITE TOOLS."""

import json
import sys

with open(sys.argv[2]) as file:
    tools = {tool["function"]["name"] for tool in json.load(file)}
with open(sys.argv[1]) as file:
    tasks = json.load(file)
kept = [
    task
    for task in tasks
    if all(action["name"] in tools for action in task["evaluation_criteria"]["actions"])
]
with open(sys.argv[1], "w") as file:
    file.write(json.dumps(kept, indent=4))
