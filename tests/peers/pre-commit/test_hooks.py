"""The hooks, installed from this repository's last commit by the real pre-commit."""

import subprocess
import sys
from pathlib import Path

import pytest

from branching import JsonSuite, Team, git, write_tools
from support import events

ROOT = Path(__file__).parents[3]


@pytest.fixture
def hook(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path_factory.getbasetemp() / "pre-commit"))
    team, revision = Team([JsonSuite()]).start(), git("-C", ROOT, "rev-parse", "HEAD").strip()

    def install(id):
        config = f"repos: [{{repo: '{ROOT}', rev: '{revision}', hooks: [{{id: {id}}}]}}]\n"
        Path(".pre-commit-config.yaml").write_text(config)
        subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True)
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
