"""A small agent with its cases in pytest and in YAML, and the life that they lead together."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import scenario_ledger as sl
from branching import commit, git, start_repository
from support import cli

REFUND = '''
@agent.tool_plain
def refund(order: int) -> str:
    """Pay an order back."""
    return "paid"
'''
TOOLS = f'''

@agent.tool_plain
def find_order(order: int) -> str:
    """Look an order up."""
    return "found"

{REFUND}

@agent.tool_plain
def track_parcel(order: int) -> str:
    """Say where a parcel is."""
    return "on its way"
'''
PLANS = """\
# What the scripted model does when it reads each word.
PLANS = {"find": ["find_order"], "money": ["find_order", "refund"], "parcel": ["track_parcel"]}


def plan_for(prompt):
    return next((plan for word, plan in PLANS.items() if word in prompt.lower()), [])
"""
TESTS = """\
from pathlib import Path

import pytest
import yaml

from scripted import tools_called

CASES = yaml.safe_load((Path(__file__).parent.parent / "evals/cases.yaml").read_text())["cases"]


@pytest.mark.parametrize(
    "prompt, expected_tools",
    [
        ("Please find order 7 for me", ["find_order"]),
        ("I want my money back for order 7", ["find_order", "refund"]),
        pytest.param("Is my parcel close by now", ["track_parcel"], id="parcel-near"),
    ],
)
def test_routing(prompt, expected_tools):
    assert tools_called(prompt) == expected_tools


def test_broken_kettle():
    calls = tools_called("The kettle is broken, so send my money")
    assert "refund" in calls


def test_late_parcel():
    calls = tools_called("My parcel is three days late")
    assert "track_parcel" in calls
    assert "refund" not in calls


@pytest.mark.parametrize("case", CASES)
def test_from_yaml(case):
    assert tools_called(case["prompt"]) == case["expected_tools"]


def test_arithmetic():
    assert 1 + 1 == 2
"""
CASES = """\
cases:
  - id: lookup
    prompt: Can you find what I ordered
    expected_tools: [find_order]
  - id: paid-twice
    prompt: You took my money twice
    expected_tools: [find_order, refund]
"""


def run_pytest(*words, expect=0, report="results.xml", **popen):
    """Returns the output, and by each test's name whether it was skipped, and its properties."""
    command = [sys.executable, "-m", "pytest", "-q", "-rs", f"--junitxml={report}", *words]
    done = subprocess.run(command, capture_output=True, text=True, **popen)
    assert done.returncode == expect, done.stdout + done.stderr
    tests = {
        test.get("name"): {
            "skipped": test.find("skipped") is not None,
            **{one.get("name"): one.get("value") for one in test.iter("property")},
        }
        for test in (ElementTree.parse(report).iter("testcase") if expect < 2 else ())
    }
    return done.stdout + done.stderr, tests


def skipped(tests):
    return {name for name, test in tests.items() if test["skipped"]}


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def lose_a_tool_and_regain_it(agent, scripted):
    """`agent` makes the object `agent`, and `scripted` the function `tools_called`."""
    start_repository()
    for path, text in {
        "shop/__init__.py": "",
        "shop/agent.py": agent + TOOLS,
        "tests/scripted.py": f"{PLANS}\n\n{scripted}",
        "tests/test_agent.py": TESTS,
        "evals/cases.yaml": CASES,
        ".gitignore": "__pycache__\n.pytest_cache\n*.xml\n",
    }.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    commit()
    cli("adopt")
    assert git("diff", "--name-only") == ""
    commit()

    edit("shop/agent.py", REFUND, "")
    said, during = run_pytest(report="during.xml")
    assert skipped(during) == {
        "test_routing[I want my money back for order 7-expected_tools1]",
        "test_broken_kettle",
        "test_from_yaml[case1]",
    }
    assert "3 skipped as dropped" in said
    assert "the agent no longer has `refund`" in said
    assert git("status", "--porcelain").split() == ["M", "shop/agent.py"]
    commit()
    cli("runs", "import", "during.xml", "--label", "during")
    commit()

    edit("tests/test_agent.py", "my money back for order 7", "my money back for order 8")
    commit()
    edit(
        "shop/agent.py",
        "\n\n@agent.tool_plain\ndef track",
        f"{REFUND}\n\n@agent.tool_plain\ndef track",
    )
    commit()
    _, after = run_pytest(report="after.xml")
    assert not skipped(after)
    assert git("status", "--porcelain") == ""
    cli("runs", "import", "after.xml", "--label", "after")

    keys, same = ([test.get("scenario_key") for test in run.values()] for run in (during, after))
    assert keys == same and keys.index(None) == len(set(keys)) - 1 == 7
    for name, test in during.items():
        if "scenario_key" in test:
            life = sl.history(test["scenario_key"])
            away = ["drop", *["amended"] * ("money back" in name), "restore"] * test["skipped"]
            assert [entry.kind for entry in life.entries] == ["added", *away]
            assert [run.outcome for run in life.runs] == ["skip" if away else "pass", "pass"]
