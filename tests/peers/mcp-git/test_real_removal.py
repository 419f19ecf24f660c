"""mcp-server-git removed `git_init` between two of its releases."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support import cli_json, read_json, scenario, write_json

RELEASES = {
    "old": ["mcp-server-git==2025.7.1", "mcp<2"],  # it crashes with a newer SDK
    "new": ["mcp-server-git==2026.10.19"],
}


@pytest.fixture(scope="module")
def servers():
    """Each release's command. Their venvs are kept inside this one, for the next run."""
    commands = {}
    for name, requirements in RELEASES.items():
        venv = Path(sys.prefix, f"server-{name}")
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", *requirements], check=True)
        commands[name] = str(venv / "bin/mcp-server-git")
    return commands


def rebuild_against(server):
    Path("scenario-ledger.toml").write_text(
        f'tools = [{{mcp = [{json.dumps(server)}]}}]\n\n[[suites]]\npath = "suite.json"\n'
    )
    result = cli_json("rebuild")
    return result["suites"][0] if "suites" in result else result


def test_the_upgrade_drops_what_needs_git_init_and_going_back_restores_it(servers):
    suite = write_json(
        "suite.json",
        [
            scenario("status", ("git_status", {"repo_path": "."})),
            scenario("init", ("git_init", {"repo_path": "new"})),
            scenario("log", ("git_log", {"repo_path": ".", "max_count": 3})),
        ],
    )
    original = suite.read_bytes()
    assert rebuild_against(servers["old"])["live"] == 3
    assert len(cli_json("tools")["tools"]) == 13

    (dropped,) = rebuild_against(servers["new"])["dropped"]
    assert (dropped["key"], dropped["missing"]["tools"]) == ("init", ["git_init"])
    assert [case["name"] for case in read_json(suite)] == ["status", "log"]
    assert len(cli_json("tools")["tools"]) == 12

    assert [one["key"] for one in rebuild_against(servers["old"])["restored"]] == ["init"]
    assert suite.read_bytes() == original
