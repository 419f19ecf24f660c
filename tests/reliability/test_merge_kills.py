"""A merge is killed at every step, and running it again finishes it."""

import shutil
import signal
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import FolderSuite, JsonSuite, Team, commit, git, write_tools
from reliability.jobs import PAGE
from reliability.processes import at_step, command, die, limit_files, succeed, watch_steps
from support import LEDGER, query, scenario, snapshot


def ready_to_merge(team, other):
    """Both sides have recorded and unrecorded work, and the closing rebuild has some too."""
    git("branch", "feature")
    team.edit("find-1", instruction="Main's.")
    team.lose("discount")
    commit()
    git("checkout", "--quiet", "feature")
    team.add(scenario("new", "quote"), scenario("newer", "find"))
    team.edit("find-2", instruction="The branch's.")
    team.lose("quote")
    team.edit("refund-1", instruction="Unrecorded.")
    write_tools("quote", "refund")
    commit()
    if not other:
        git("merge", "main", ok=False)


def outcome(team):
    assert sl.verify().ok
    entries = query("SELECT key, kind, fingerprint FROM key_history ORDER BY key, seq")
    unstaged = git("ls-files", "--unmerged") + git("diff", "--name-only")
    return snapshot(team.suites[0].path), entries, unstaged, git("ls-files", "--others")


@pytest.mark.parametrize("other", [[], ["main"]], ids=["conflict", "ref"])
@pytest.mark.parametrize("suite", [JsonSuite, FolderSuite])
def test_a_kill_at_any_step_is_finished_by_running_it_again(suite, other, spare, long):
    team = Team([suite()]).start()
    ready_to_merge(team, other)
    shutil.copytree(".", spare / "start")
    report = lambda step: print("step:", step, file=sys.stderr)  # noqa: E731
    steps = succeed("merge", *other, prepare=lambda: watch_steps(report)).stderr.count("step:")
    expected = outcome(team)
    sizes = range(LEDGER.stat().st_size - PAGE // 2, 0, -PAGE * (2 if long else 20))
    kills = [at_step(n, die) for n in range(0, steps, 1 if long else 5)]
    kills += [lambda size=size: limit_files(size, fatal=True) for size in sizes]
    for number, kill in enumerate(kills):
        print(f"kill {number} of {len(kills)}")
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        shutil.copytree(spare / "start", ".", dirs_exist_ok=True)
        assert command("merge", *other, prepare=kill).status in (-signal.SIGKILL, -signal.SIGXFSZ)
        sl.merge(*other)
        assert outcome(team) == expected
