"""A small project in git, with its tools and its cases in Python."""

import os
import subprocess
from pathlib import Path

_AGENT = '''\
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
'''
_REFUND = '''

@tool
def issue_refund():
    """money"""
'''
_TESTS = """\
import pytest
from agent import ask


@pytest.mark.parametrize(
    "prompt, expected_tools",
    [
        pytest.param("Where is my order?", ["find_order"], id="lookup"),
        pytest.param("I want my money back.", ["issue_refund"], id="money-back"),
    ],
)
def test_agent(prompt, expected_tools):
    assert ask(prompt) == expected_tools
"""


def write_history() -> None:
    """Two commits in the current folder. The second removes a tool, and leaves its case."""
    Path("test_agent.py").write_text(_TESTS, "utf-8")
    Path("pytest.ini").touch()
    _git("init", "--template=", "--initial-branch=main")
    for agent, message in ((_AGENT + _REFUND, "Add the agent"), (_AGENT, "Remove refunds")):
        Path("agent.py").write_text(agent, "utf-8")
        _git("add", ".")
        _git("-c", "user.name=demo", "-c", "user.email=demo@example.com", "commit", "-m", message)


def _git(*words: str) -> None:
    """Without the user's own configuration, which may sign commits or run hooks."""
    plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"}
    subprocess.run(["git", *words], env=environment | plain, check=True, capture_output=True)
