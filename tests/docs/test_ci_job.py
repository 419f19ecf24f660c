"""The manual's GitHub Actions jobs, run step by step on the checkouts that GitHub makes."""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

import pytest
import yaml

import lagging
import scenario_ledger as sl
from branching import GIT_ENVIRONMENT, Team, commit, git, write_tools
from lagging import branch, dropped, lose, put
from support import LEDGER, cli, query

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join((DOCS / page).read_text("utf-8") for page in ("guide.md", "reference/ci.md"))
FOR_PULL_REQUESTS, FOR_MAIN = WORKFLOWS = re.findall(r"```yaml\n(on:.*?)```", PAGES, re.DOTALL)


def checked_out(*target):
    """As actions/checkout does with `fetch-depth: 0`: no clone, so no origin/HEAD."""
    origin, folder = Path.cwd(), tempfile.mkdtemp(dir=".git")
    git("init", "--quiet", "--template=", folder)
    git("-C", folder, "remote", "add", "origin", origin)
    refs = ["+refs/heads/*:refs/remotes/origin/*", "+refs/pull/*:refs/remotes/pull/*"]
    git("-C", folder, "fetch", "--quiet", "--no-tags", "origin", *refs)
    git("-C", folder, "checkout", "--quiet", "--force", *target)
    return chdir(folder)


def run_steps(workflow):
    """Whether every step passed, and the job's summary. As on GitHub, that file starts empty."""
    (summary := Path(".git/step_summary").absolute()).touch()
    environment = {name: value for name, value in os.environ.items() if name[:4] != "GIT_"} | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "GIT_CONFIG_GLOBAL": GIT_ENVIRONMENT["GIT_CONFIG_GLOBAL"],
        "GITHUB_BASE_REF": "main",
        "GITHUB_STEP_SUMMARY": str(summary),
    }
    passed, (job,) = True, yaml.safe_load(workflow)["jobs"].values()
    for step in job["steps"]:
        if not step.get("run", "pipx").startswith("pipx") and (passed or "if" in step):
            done = subprocess.run(["bash", "-ec", step["run"]], env=environment)
            assert done.returncode in (0, 1)
            passed &= done.returncode == 0 or "continue-on-error" in step
    return passed, summary.read_text("utf-8")


def run_job():
    """On the present branch as a pull request: its merge with main, with HEAD detached."""
    commit()
    tree = git("merge-tree", "--write-tree", "main", "HEAD").strip()
    merged = git("commit-tree", tree, "-p", "main", "-p", "HEAD", "-m", "Merge").strip()
    git("update-ref", "refs/pull/1/merge", merged)
    with checked_out("refs/remotes/pull/1/merge"):
        outcome = run_steps(FOR_PULL_REQUESTS)
        assert git("status", "--porcelain") == ""
    return outcome


@pytest.fixture
def team():
    team = Team().start()
    branch("feature")
    return team


def test_it_needs_no_token_that_a_fork_would_lack():
    assert yaml.safe_load(FOR_PULL_REQUESTS)["permissions"] == {"contents": "read"}


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("workflow", WORKFLOWS, ids=["pull requests", "main"])
def test_actionlint_accepts_it(workflow):
    subprocess.run(["actionlint", "-"], input=workflow, text=True, check=True)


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


# Each branch, with what it does and the keys that its summary must name.
EIGHT = {
    **{
        f"no-{t}": (lambda t=t: lose(t), {f"{t}-1", f"{t}-2"})
        for t in ("discount", "quote", "refund")
    },
    **{f"edit-{k}": (lambda k=k: put(k, k[:-2], note="New"), {k}) for k in ("find-1", "quote-2")},
    **{f"other-{n}": (lambda n=n: Path(f"{n}.md").write_text("Notes"), set()) for n in range(3)},
}


def press_the_button(name, how):
    if how == "rebase":
        git("rebase", "--quiet", "main", name)
    git("checkout", "--quiet", "main")
    git("merge", {"merge": "--no-ff", "squash": "--squash", "rebase": "--ff-only"}[how], name)
    if how == "squash":
        commit()


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_eight_pull_requests_pass_the_job_and_merge_with_plain_git(how):
    lagging.start()
    sl.record()
    commit()
    ledger = LEDGER.read_bytes()
    for name, (change, _) in EIGHT.items():
        branch(name)
        change()
        commit()
    for name in random.Random(how).sample(list(EIGHT), 8):
        if how == "merge":  # the job sees the same checkout, whichever button follows
            git("checkout", "--quiet", name)
            passed, summary = run_job()
            named = set(re.findall(r"[a-z]+-[12]\b", summary.partition("Still waiting")[0]))
            assert (passed, named) == (True, EIGHT[name][1])
        press_the_button(name, how)
    assert dropped() == [f"{tool}-{n}" for tool in ("discount", "quote", "refund") for n in (1, 2)]
    assert sl.show("quote-2")["note"] == "New"
    assert (LEDGER.read_bytes(), git("status", "--porcelain")) == (ledger, "")


def test_the_second_job_commits_the_main_line_and_its_run_and_troubles_no_pull_request():
    results = '<testsuite><testcase name="find-1"><failure/></testcase></testsuite>'
    Path("run-evals").write_text(f"#!/bin/sh\necho '{results}' > $1\nexit 1\n")
    Path("run-evals").chmod(0o755)
    lagging.start()
    lose("quote")
    commit()
    branch("feature")
    lose("refund")
    commit()
    for _ in ("something to record", "nothing new"):
        with checked_out("-B", "main", "refs/remotes/origin/main"):
            assert run_steps(FOR_MAIN)[0]
    assert lagging.run(sl.check, base="main").ok
    assert run_job()[0]
    press_the_button("feature", "squash")
    assert (query("SELECT count(*) FROM dropped_keys"), len(dropped())) == ([(2,)], 4)
    assert query("SELECT label, version, failed FROM runs")[0] == ("main", 2, 1)


def test_the_default_checkout_of_one_commit_is_told_what_to_set():
    lagging.start()
    git("update-ref", "refs/pull/1/merge", "HEAD")
    origin = Path.cwd().as_uri()
    git("init", "--quiet", ".git/checkout")
    with chdir(".git/checkout"):
        git("fetch", "--quiet", "--depth=1", origin, "refs/pull/1/merge")
        git("checkout", "--quiet", "FETCH_HEAD")
        assert "fetch-depth: 0" in cli("check", expect=2).stderr
