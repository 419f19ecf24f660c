"""The guide's project: a small agent in git, whose second commit removes a tool."""

import os
import re
import subprocess
import sys
from pathlib import Path

AGENT = '''\
TOOLS = {}


def tool(function):
    TOOLS[function.__doc__] = function
    return function


def ask(prompt):
    """In place of a model: call each tool whose docstring is a word of the prompt."""
    return [function.__name__ for word, function in TOOLS.items() if word in prompt]


@tool
def find_order():
    """order"""


@tool
def track_parcel():
    """parcel"""
'''
REFUND = '''

@tool
def issue_refund():
    """money"""
'''
CASES = """\
- id: lookup
  prompt: Where is my order?
  expected_tools: [find_order]
- id: late
  prompt: My parcel is late.
  expected_tools: [track_parcel]
- id: money-back
  prompt: I want my money back.
  expected_tools: [issue_refund]
"""
TESTS = """\
from pathlib import Path

import pytest
import yaml
from agent import ask


@pytest.mark.parametrize("case", yaml.safe_load(Path("evals/cases.yaml").read_text()))
def test_agent(case):
    assert ask(case["prompt"]) == case["expected_tools"]
"""

# The guide opens an editor with a comment that says what to do there.
EDITS = {
    "rename find_order to get_order": ("find_order", "get_order"),
    "delete track_parcel": ('\n\n@tool\ndef track_parcel():\n    """parcel"""\n', ""),
}
# Of ten trials, how many pass.
RUNS = {
    "main.csv": {"lookup": 9, "late": 8, "money-back": 10},
    "pr.csv": {"lookup": 10, "late": 7, "money-back": 2},
}


def start():
    files = {
        "agent.py": AGENT + REFUND,
        "evals/cases.yaml": CASES,
        "test_agent.py": TESTS,
        "pytest.ini": "",
        ".gitignore": "*.csv\n__pycache__\n",
    }
    for name, passes in RUNS.items():
        rows = (f"{key},{trial < n}\n" for key, n in passes.items() for trial in range(10))
        files[name] = "key,outcome\n" + "".join(rows)
    Path("evals").mkdir()
    for name, text in files.items():
        Path(name).write_text(text)
    run("git init -q --template= -b main && git add . && git commit -qm 'Add the agent'")
    Path("agent.py").write_text(AGENT)
    run("git commit -qam 'Remove refunds'")


def run(command):
    """What a terminal shows. Commits have one author and date, so their ids never change."""
    if command.startswith("$EDITOR"):
        agent = Path("agent.py")
        agent.write_text(agent.read_text().replace(*EDITS[command.partition("# ")[2]]))
        return ""
    person = {"NAME": "ada", "EMAIL": "ada@example.com", "DATE": "2026-03-02T09:00:00Z"}
    environment = {
        **{name: value for name, value in os.environ.items() if not re.match("GIT_|PYTEST_", name)},
        **{f"GIT_{who}_{k}": v for who in ("AUTHOR", "COMMITTER") for k, v in person.items()},
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "COLUMNS": "80",
    }
    done = subprocess.run(
        command, shell=True, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    return done.stdout.decode()
