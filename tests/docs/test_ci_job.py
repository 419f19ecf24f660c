"""The guide's GitHub Actions job, run step by step on a pull request's checkout."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from branching import Team, commit, git, write_tools
from support import LEDGER

GUIDE = (Path(__file__).parents[2] / "docs" / "guide.md").read_text("utf-8")
WORKFLOW = yaml.safe_load(re.search(r"```yaml\n(on: pull_request.*?)```", GUIDE, re.DOTALL)[1])


@pytest.fixture
def team():
    team = Team().start()
    git("update-ref", "refs/remotes/origin/main", "main")
    git("checkout", "--quiet", "-b", "feature")
    return team


def run_job():
    """Whether every step passed, and the job's summary. As on GitHub, that file starts empty."""
    commit()
    (summary := Path(".git/step_summary").absolute()).touch()
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    passed = True
    for step in WORKFLOW["jobs"]["scenarios"]["steps"]:
        if step.get("run", "").startswith("scenario-ledger") and (passed or "if" in step):
            done = subprocess.run(["bash", "-ec", step["run"]], env=environment)
            assert done.returncode in (0, 1)
            passed &= done.returncode == 0
    assert git("status", "--porcelain") == ""
    return passed, summary.read_text("utf-8")


def test_it_needs_no_token_that_a_fork_would_lack():
    assert WORKFLOW["permissions"] == {"contents": "read"}


def test_a_rebuilt_change_passes_and_is_summarised_for_every_suite(team):
    team.lose("quote")
    passed, summary = run_job()
    assert passed
    assert all(part in summary for part in ("quote-1", "suite.jsonl", "deals"))


def test_a_lost_tool_with_no_rebuild_fails_and_still_has_a_summary(team):
    write_tools("quote")
    passed, summary = run_job()
    assert (passed, bool(summary)) == (False, True)


def test_a_deletion_with_no_rebuild_fails(team):
    team.delete("find-1")
    assert not run_job()[0]


def test_a_reverted_rebuild_fails(team):
    team.lose("quote")
    commit()
    git("revert", "--no-edit", "HEAD")
    assert LEDGER.exists()
    assert not run_job()[0]
