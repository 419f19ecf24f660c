"""The guide's project: a small agent in git, whose second commit removes a tool."""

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
