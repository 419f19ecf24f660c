"""The hooks, installed from this repository's last commit by the real pre-commit."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from branching import JsonSuite, Team, git, write_tools
from support import events

ROOT = Path(__file__).parents[3]


@pytest.fixture
def hook(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.getbasetemp() / "pre-commit"))
    team, revision = Team([JsonSuite()]).start(), git("-C", ROOT, "rev-parse", "HEAD").strip()

    def install(id, *stages):
        config = f"repos: [{{repo: '{ROOT}', rev: '{revision}', hooks: [{{id: {id}}}]}}]\n"
        Path(".pre-commit-config.yaml").write_text(config)
        subprocess.run([sys.executable, "-m", "pre_commit", "install", *stages], check=True)
        assert commits()
        write_tools("quote")
        return team

    return install


def commits():
    git("add", "--all")
    return git("commit", "--message=Change", ok=None)


def test_check_stops_a_commit_until_the_suite_is_rebuilt(hook):
    team = hook("scenario-ledger-check")
    assert not commits()
    assert events() == []
    team.rebuild()
    assert commits()


def test_rebuild_stops_a_commit_once_so_that_its_changes_are_staged(hook):
    hook("scenario-ledger-rebuild")
    assert not commits()
    assert [key for _, key, _ in events()] == ["quote-1", "quote-2"]
    assert commits()


@pytest.mark.parametrize("source", ['python = "agent:tools"', 'command = "python agent.py"'])
@pytest.mark.parametrize("is_activated", [False, True])
def test_tools_that_need_the_projects_own_environment(
    hook, monkeypatch, tmp_path_factory, source, is_activated
):
    hook("scenario-ledger-check")
    place = tmp_path_factory.mktemp("env") if is_activated else Path(".venv").resolve()
    venv.create(place, symlinks=True)
    (place / ".gitignore").write_text("*")
    (packages,) = place.glob("lib/*/site-packages")
    (packages / "agent_library.py").write_text(
        "def names(path): return [n for n in open(path).read().splitlines() if n[0] != '#']"
    )
    if is_activated:
        monkeypatch.setenv("VIRTUAL_ENV", str(place))
        monkeypatch.setenv("PATH", f"{place}/bin{os.pathsep}{os.environ['PATH']}")
    Path("agent.py").write_text(
        "from agent_library import names\ntools = names('tools.txt')\nprint(*tools, sep='\\n')"
    )
    settings = Path("scenario-ledger.toml")
    assert '"tools.txt"' in settings.read_text()
    settings.write_text(settings.read_text().replace('"tools.txt"', f"{{{source}}}"))
    assert not commits()  # `quote` is gone
    write_tools()
    assert commits()


def test_no_hook_runs_after_a_checkout(hook):
    hook("scenario-ledger-rebuild", "--hook-type=pre-commit", "--hook-type=post-checkout")
    git("checkout", "-b", "other")
    assert events() == []
