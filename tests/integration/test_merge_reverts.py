"""A revert stands through every merge, and a ledger that went back alone is no revert."""

import shlex

import pytest

import scenario_ledger as sl
from branching import JsonSuite, Team, commit, git
from scenario_ledger_cli.main import run
from support import LEDGER, keys, scenario


@pytest.fixture
def team():
    return Team([JsonSuite()]).start()


def mend():
    (finding,) = sl.check("suite.json", tools="tools.txt", base="main").findings
    assert run(shlex.split(finding.command)[1:]) == 0


def test_a_ledger_that_was_reset_alone_gets_its_fix_back(team):
    git("checkout", "--quiet", "-b", "feature")
    team.edit("quote-1", instruction="Fixed.")
    team.lose("quote")
    commit()
    git("checkout", "main", "--", str(LEDGER))
    commit()
    team.rebuild()
    commit()
    mend()
    team.regain()
    assert team.contents()["quote-1"]["instruction"] == "Fixed."


@pytest.mark.parametrize("onto", ["main", "feature"])
def test_a_revert_that_nobody_mended_stands_in_a_merge(team, onto):
    team.add(scenario("new", "find"))
    team.rebuild()
    commit()
    git("checkout", "--quiet", "-b", "feature")
    git("revert", "--no-edit", "HEAD")
    git("checkout", "--quiet", "main")
    team.lose("discount")
    commit()
    git("merge", "feature", ok=False)
    assert sl.merge(onto=onto).changes[0].removed == ["new"]
    assert "new" not in team.contents()


def test_a_scenario_whose_adding_is_reverted_while_it_is_dropped_does_not_return(team):
    team.add(scenario("new", "quote"))
    team.rebuild()
    commit()
    team.lose("quote")
    commit()
    git("revert", "--no-edit", "HEAD~", ok=False)
    result = sl.merge()
    assert (result.changes[0].removed, result.warnings) == (["new"], [])
    assert keys(team.regain()[0].restored) == ["quote-1", "quote-2"]


def test_a_reverted_drop_is_told_as_a_restore_and_nothing_else(team):
    team.lose("quote")
    commit()
    team.lose("refund")
    commit()
    git("revert", "--no-edit", "HEAD~", ok=False)
    result = sl.merge()
    assert result.changes[0].dropped == []
    assert keys(result.suites[0].restored) == ["quote-1", "quote-2"]


def test_a_revert_takes_out_what_its_commit_added():
    team = Team().start()
    team.add(scenario("new", "find"))
    team.rebuild()
    commit()
    team.lose("quote")
    commit()
    git("revert", "--no-edit", "HEAD~", ok=False)
    assert [result.removed for result in sl.merge().suites] == [["new"]] * 3
    assert "new" not in team.contents()
