"""`merge`, `check --base` and `log`, in real repositories."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import FolderSuite, JsonSuite, Team, commit, git, write_tools
from scenario_ledger.audit.lost_versions import lost_versions
from scenario_ledger_cli.main import run
from support import LEDGER, cli, cli_json, fails, query, read_json, scenario, snapshot, tamper

EVERYTHING = [
    "find-1", "discount-1", "quote-1", "refund-1", "find-2", "discount-2", "quote-2", "refund-2",
    "new",
]  # fmt: skip


@pytest.fixture
def team():
    return Team().start()


@pytest.fixture
def solo():
    return Team([JsonSuite()]).start()


def on_feature(team):
    team.edit("quote-1", instruction="Fixed on the branch.")
    team.add(scenario("new", "quote"))
    team.lose("quote")


def on_main(team):
    team.edit("find-1", instruction="Fixed on main.")
    team.lose("discount")


def diverge(team, feature=on_feature, main=on_main):
    """Returns both heads, and leaves main checked out."""
    heads = []
    git("branch", "feature")
    for branch, work in (("feature", feature), ("main", main)):
        git("checkout", "--quiet", branch)
        work(team)
        commit(f"Work on {branch}")
        heads.append(sl.verify().head)
    return heads


def hashes():
    return [hash for (hash,) in query("SELECT hash FROM suite_versions ORDER BY seq")]


def assert_nothing_was_lost(team):
    assert git("status", "--porcelain") == ""
    assert list(team.contents()) == ["find-1", "refund-1", "find-2", "refund-2"]
    assert not any(result.appended for result in team.rebuild())
    team.regain()
    found = team.contents()
    assert list(found) == EVERYTHING
    assert found["quote-1"]["instruction"] == "Fixed on the branch."
    assert found["find-1"]["instruction"] == "Fixed on main."
    assert sl.verify().ok


def printed_command(message):
    return shlex.split(re.findall(r"`scenario-ledger (.*?)`", message)[-1])


OPERATIONS = {
    "merge into main": ("main", ["merge", "feature"], "git commit"),
    "merge into the branch": ("feature", ["merge", "main"], "git commit"),
    "squash": ("main", ["merge", "--squash", "feature"], "git commit"),
    "cherry-pick": ("main", ["cherry-pick", "feature"], "git cherry-pick --continue"),
    "rebase": ("feature", ["rebase", "main"], "git rebase --continue"),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_one_command_and_gits_next_step_settle_it(team, name):
    branch, operation, next_step = OPERATIONS[name]
    heads, trunk = diverge(team), hashes()
    git("checkout", "--quiet", branch)
    git(*operation, ok=False)
    result = sl.merge()
    assert (result.appended, result.next_step, result.warnings) == (3, next_step, [])
    git(*next_step.split()[1:])
    assert hashes()[: len(trunk)] == trunk
    assert all(sl.verify(head=head).ok for head in heads)
    assert query("SELECT count(origin) FROM suite_versions") == [(3,)]
    assert lost_versions(LEDGER.absolute(), "main") == []
    assert_nothing_was_lost(team)


def test_a_rebase_of_several_commits(team):
    def feature(team):
        team.add(scenario("new", "quote"))
        team.rebuild()
        commit()
        team.edit("discount-2", instruction="Never rebuilt on its own.")
        commit()
        team.edit("quote-1", instruction="Fixed on the branch.")
        team.lose("quote")

    diverge(team, feature)
    git("checkout", "--quiet", "feature")
    stops, done = 0, git("rebase", "main", ok=None)
    while not done:
        sl.merge()
        stops, done = stops + 1, git("rebase", "--continue", ok=None)
    assert stops == 3
    assert_nothing_was_lost(team)
    assert team.contents()["discount-2"]["instruction"] == "Never rebuilt on its own."


def test_a_stash_pop(team):
    on_feature(team)
    git("stash", "--include-untracked")
    on_main(team)
    commit()
    git("stash", "pop", ok=False)
    assert sl.merge().next_step == "git stash drop"
    commit()
    assert_nothing_was_lost(team)


def test_a_revert_of_an_older_commit_restores_and_keeps_its_events(team):
    team.lose("quote")
    commit()
    team.lose("discount")
    commit()
    before = hashes()
    git("revert", "--no-edit", "HEAD~", ok=False)
    assert {len(suite.restored) for suite in sl.merge().suites} == {2}
    git("revert", "--continue")
    assert hashes()[: len(before)] == before
    assert list(team.contents()) == [name for name in EVERYTHING[:-1] if "discount" not in name]
    assert git("status", "--porcelain") == ""


def test_only_the_stash_that_was_popped_is_dropped(solo):
    for tool in ("quote", "find"):
        solo.lose(tool)
        git("stash")
    solo.lose("refund")
    commit()
    git("stash", "pop", "1", ok=False)
    kept = git("rev-parse", "stash")
    git(*sl.merge().next_step.split()[1:])
    assert git("stash", "list", "--format=%H") == kept


def test_a_stash_popped_onto_staged_edits_keeps_them(solo):
    solo.lose("refund")
    git("stash")
    solo.lose("discount")
    commit()
    solo.edit("find-1", instruction="Staged.")
    git("add", "--all")
    git("stash", "pop", ok=False)
    sl.merge()
    assert solo.contents()["find-1"]["instruction"] == "Staged."


def test_of_two_stashes_with_one_ledger_the_other_brings_nothing(solo):
    solo.lose("refund")
    git("stash")
    git("stash", "apply")
    solo.edit("find-1", instruction="From the other stash.")
    git("stash")
    solo.write([scenario("new", "find"), *solo.contents().values()])
    solo.rebuild()
    commit()
    git("stash", "pop", "1", ok=False)
    sl.merge()
    assert solo.contents()["find-1"] == scenario("find-1", "find")
    assert not {"refund-1", "refund-2"} & solo.contents().keys()


def test_a_pick_with_no_commit_leaves_the_rest_of_its_branch_for_later(solo):
    def feature(team):
        team.edit("find-2", instruction="Earlier.")
        team.add(scenario("new", "find"))
        team.rebuild()
        commit()
        team.lose("quote")

    diverge(solo, feature)
    git("cherry-pick", "--no-commit", "feature", ok=False)
    assert sl.merge().appended == 1
    commit()
    git("merge", "feature", ok=False)
    (changes,) = sl.merge().changes
    assert (changes.arrived, changes.changed) == (["new"], ["find-2"])
    assert solo.contents()["find-2"]["instruction"] == "Earlier."


def test_it_says_what_it_did_to_our_suite(solo):
    diverge(solo, lambda team: (team.delete("refund-1"), team.lose("quote")))
    git("merge", "feature", ok=False)
    printed = cli("merge").stdout
    assert "2 scenarios dropped with the merge\n    quote-1, quote-2\n" in printed
    assert "1 scenario removed with the merge\n    refund-1\n" in printed


def test_a_pick_brings_only_its_own_commit(solo):
    def feature(team):
        team.add(scenario("unpicked", "quote"))
        team.rebuild()
        commit()
        on_feature(team)

    diverge(solo, feature)
    git("cherry-pick", "feature", ok=False)
    assert sl.merge().appended == 1
    git("cherry-pick", "--continue")
    assert query("SELECT 1 FROM scenarios WHERE key = 'unpicked'") == []
    git("merge", "feature", ok=False)
    assert sl.merge().appended == 1
    solo.regain()
    assert sorted(solo.contents()) == sorted([*EVERYTHING, "unpicked"])


def test_a_branch_that_goes_on_after_its_squash_adds_nothing_twice(solo):
    def feature(team):
        team.edit("refund-1", instruction="First.")
        team.rebuild()

    diverge(solo, feature)
    git("merge", "--squash", "feature", ok=False)
    sl.merge()
    commit()
    git("checkout", "--quiet", "feature")
    solo.edit("refund-1", instruction="Second.")
    solo.rebuild()
    commit()
    git("merge", "main", ok=False)
    assert sl.merge().appended == 1
    assert solo.contents()["refund-1"]["instruction"] == "Second."
    before = LEDGER.read_bytes()
    assert sl.merge().appended == sl.merge("main").appended == sl.merge("feature").appended == 0
    assert LEDGER.read_bytes() == before


def test_the_ledger_decides_where_git_sees_no_conflict(solo):
    def main(team):
        team.lose("quote")
        team.regain()

    diverge(solo, lambda team: team.lose("quote"), main)
    git("merge", "feature", ok=False)
    write_tools()
    git("add", "tools.txt")
    sl.merge()
    assert list(solo.contents()) == EVERYTHING[:-1]
    assert query("SELECT 1 FROM revisions WHERE kind = 'removed'") == []


def test_an_unrecorded_edit_to_a_key_that_the_other_side_dropped_amends_it(team):
    diverge(team, lambda team: team.edit("discount-1", instruction="Unrecorded."))
    git("merge", "feature", ok=False)
    sl.merge()
    commit()
    assert query("SELECT DISTINCT key FROM revisions WHERE kind = 'amended'") == [("discount-1",)]
    assert sl.show("discount-1", suite="deals")["instruction"] == "Unrecorded."
    team.regain()
    assert team.contents()["discount-1"]["instruction"] == "Unrecorded."


def test_a_deletion_that_no_rebuild_saw_does_not_outrank_a_drop(solo):
    diverge(
        solo,
        lambda team: (team.lose("quote"), team.delete("discount-1")),
        lambda team: (team.edit("discount-1", instruction="Edited."), team.lose("discount")),
    )
    git("merge", "feature", ok=False)
    sl.merge()
    commit()
    solo.regain()
    assert solo.contents()["discount-1"]["instruction"] == "Edited."


def test_two_edits_of_one_scenario_merge_as_text():
    team = Team([JsonSuite(), FolderSuite()]).start()

    def editing(**fields):
        return lambda team: (team.edit("find-1", **fields), team.rebuild())

    diverge(team, editing(instruction="One line."), editing(owner="Another."))
    git("merge", "feature", ok=False)
    sl.merge()
    assert team.contents()["find-1"].items() >= {
        ("instruction", "One line."),
        ("owner", "Another."),
    }


class TestTheTextAroundTheCases:
    def write(self, title="Deals", owner="sales", ids=("a", "b")):
        cases = ",\n".join(f'    {{"eval_id": "{id}"}}' for id in ids)
        text = (
            f'{{\n  "name": "{title}",\n  "eval_cases": [\n{cases}\n  ],\n  "owner": "{owner}"\n}}'
        )
        JsonSuite.path.write_text(text)
        return text

    def stop(self, on_feature, on_main):
        team = Team([JsonSuite()]).start(rebuild=False)
        self.write()
        team.rebuild()
        commit()
        diverge(
            team,
            lambda team: (self.write(ids="abc", **on_feature), team.rebuild()),
            lambda team: (self.write(ids="abd", **on_main), team.rebuild()),
        )
        git("merge", "feature", ok=False)

    def test_it_merges_as_git_would(self):
        self.stop({"title": "Offers"}, {"owner": "support"})
        assert sl.merge().renumbered == [sl.Renumbered(suite="suite.json", key="c", old=3, new=4)]
        assert JsonSuite.path.read_text() == self.write("Offers", "support", "abcd")

    def test_a_conflict_in_it_is_settled_by_the_printed_command(self):
        self.stop({"title": "Offers"}, {"title": "Sales", "owner": "support"})
        before = snapshot(".")
        message = cli_json("merge", expect=1)["error"]["message"]
        assert snapshot(".") == before
        cli(*printed_command(message))
        assert JsonSuite.path.read_text() == self.write("Offers", "support", "abcd")


class TestTrueConflicts:
    @pytest.fixture(autouse=True)
    def stopped(self, solo):
        def feature(team):
            team.edit("find-1", instruction="The branch's.")
            team.edit("find-2", instruction="Edited.")
            team.add(scenario("Quote 3", "find", scenario_key="Quote_3"))
            team.rebuild()

        def main(team):
            team.edit("find-1", instruction="The trunk's.")
            team.delete("find-2")
            team.add(scenario("quote-3", "quote"))
            team.lose("quote")

        diverge(solo, feature, main)
        git("merge", "feature", ok=False)

    def test_it_names_every_key_writes_nothing_and_prints_what_settles_it(self, solo):
        before = snapshot(".")
        error = cli_json("merge", "--author", "A B", expect=1)["error"]
        assert error["code"] == "merge_conflict"
        assert all(
            f"`{key}` in suite.json" in error["message"] for key in ("find-1", "find-2", "Quote_3")
        )
        assert snapshot(".") == before
        assert "git commit" in cli(*printed_command(error["message"])).stdout
        assert solo.contents()["find-1"]["instruction"] == "The branch's."
        assert {"find-2", "Quote 3"} <= solo.contents().keys()
        assert query("SELECT author FROM suite_versions WHERE action = 'merge'") == [("A B",)]

    def test_the_side_not_taken_stays_in_the_ledger(self, solo):
        sl.merge(take=dict.fromkeys(["find-1", "find-2", "Quote_3"], "trunk"))
        assert solo.contents()["find-1"]["instruction"] == "The trunk's."
        assert not {"find-2", "Quote 3"} & solo.contents().keys()
        said = query("SELECT content ->> 'instruction' FROM revisions")
        assert {("The branch's.",), ("Edited.",), ("Play the part of Quote 3.",)} <= set(said)

    def test_a_file_settles_a_key(self, solo):
        Path("both.json").write_text('{"name": "find-1", "instruction": "Both."}')
        sl.merge(take={"find-1": "both.json", "find-2": "trunk", "Quote_3": "trunk"})
        assert solo.contents()["find-1"]["instruction"] == "Both."

    def test_what_a_person_settled_in_the_file_stands(self, solo):
        git("checkout", "--ours", "suite.json")
        solo.edit("find-1", instruction="By hand.")
        solo.add(scenario("late", "find"))
        solo.delete("refund-2")
        (result,) = sl.merge(take={"find-2": "trunk", "Quote_3": "trunk"}).suites
        assert solo.contents()["find-1"]["instruction"] == "By hand."
        assert (result.added, result.removed) == (["late"], ["refund-2"])

    def test_a_half_settled_file_is_not_replaced_in_silence(self):
        JsonSuite.path.write_text(JsonSuite.path.read_text().replace("The trunk's.", "Halfway."))
        before, take = snapshot("."), dict.fromkeys(["find-1", "find-2", "Quote_3"], "trunk")
        with fails("uncommitted_work", "`suite.json`, but a conflict remains"):
            sl.merge(take=take)
        assert snapshot(".") == before
        git("checkout", "--ours", "--", "suite.json")
        assert sl.merge(take=take).warnings == []

    def test_check_points_to_the_merge(self):
        git("checkout", "--ours", ".")
        (finding,) = sl.check("suite.json", tools=["find"]).findings
        assert finding.command == "scenario-ledger merge"

    def test_every_other_write_stops_meanwhile(self):
        git("checkout", "--ours", ".")
        for write in (
            lambda: sl.rebuild("suite.json", tools="tools.txt"),
            lambda: sl.discard("suite.json", "quote-1"),
            lambda: sl.merge("feature"),
        ):
            with fails("merge_in_progress", "scenario-ledger merge"):
                write()


def test_a_conflict_in_the_tool_list_comes_first(solo):
    def listing(*tools):
        return lambda team: (Path("tools.txt").write_text("\n".join(tools)), team.rebuild())

    diverge(solo, listing("find", "quote"), listing("find", "refund"))
    git("merge", "feature", ok=False)
    with fails("merge_conflict", "`tools.txt` first"):
        sl.merge()
    Path("tools.txt").write_text("find\nquote\nrefund\n")
    sl.merge()
    assert list(solo.contents()) == [name for name in EVERYTHING[:-1] if "discount" not in name]


def test_two_ledgers_that_were_begun_apart():
    team = Team().start(rebuild=False)
    diverge(
        team,
        lambda team: (team.rebuild(), on_feature(team)),
        lambda team: (team.rebuild(author="another"), on_main(team)),
    )
    git("merge", "feature", ok=False)
    assert sl.merge().appended == 6
    commit()
    assert_nothing_was_lost(team)


def test_a_suite_that_one_side_moved(solo):
    def feature(team):
        git("mv", "suite.json", "moved.json")
        settings = '[[suites]]\npath = "moved.json"\nname = "suite.json"\ntools = "tools.txt"\n'
        Path("scenario-ledger.toml").write_text(settings)
        team.rebuild()

    diverge(solo, feature)
    git("merge", "feature", ok=False)
    sl.merge()
    solo.regain()
    assert not JsonSuite.path.exists()
    assert [one["name"] for one in read_json("moved.json")] == EVERYTHING[:-1]
    assert read_json("moved.json")[0]["instruction"] == "Fixed on main."


def test_a_ledger_file_joins_without_git_and_the_suites_catch_up(team, monkeypatch):
    diverge(team)
    git("checkout", "--quiet", "feature")
    shutil.copyfile(LEDGER, ".git/other.db")
    git("checkout", "--quiet", "main")
    write_tools("quote", "discount")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        assert sl.merge(".git/other.db").appended == 3
    commit()
    assert_nothing_was_lost(team)


def test_an_edit_follows_a_key_that_the_other_side_renamed():
    team = Team([JsonSuite(), FolderSuite()]).start()

    def rename(team):
        for suite in team.suites:
            sl.rename_key(suite.path, "find-1", "lookup", tools="tools.txt")

    diverge(team, rename)
    git("merge", "feature", ok=False)
    assert sl.merge().warnings == []
    for suite in team.suites:
        assert sl.show("lookup", suite=suite.path)["instruction"] == "Fixed on main."
        assert sl.history("find-1", suite=suite.path).state == "removed"


def test_a_scenario_written_with_a_tools_old_name_is_pointed_to_the_rename(solo):
    def rename(team):
        Path("tools.txt").write_text(Path("tools.txt").read_text().replace("\nquote", "\noffer"))
        sl.rename_tool("suite.json", "quote", "offer", tools="tools.txt")

    diverge(solo, lambda team: (team.add(scenario("new", "quote")), team.rebuild()), rename)
    git("merge", "feature", ok=False)
    (hint,) = sl.merge().suites[0].likely_renames
    git("commit", "--no-edit")
    cli(*shlex.split(hint.command)[1:])
    assert list(solo.contents()) == EVERYTHING
    assert solo.contents()["new"]["solution"][0]["tool"] == "offer"


def test_a_removal_that_outranks_a_drop_is_said(solo):
    diverge(solo, lambda team: (team.delete("discount-1"), team.rebuild()))
    git("merge", "feature", ok=False)
    (warning,) = sl.merge().warnings
    commit()
    solo.regain()
    assert "discount-1" not in solo.contents()
    cli(*printed_command(warning))
    assert list(solo.contents()) == EVERYTHING[:-1]


def test_a_discard_that_outranks_a_restore_is_said(solo):
    solo.lose("quote")
    commit()
    diverge(solo, lambda team: team.regain(), lambda team: sl.discard("suite.json", "quote-1"))
    git("merge", "feature", ok=False)
    (warning,) = sl.merge().warnings
    assert "restored `quote-1` of `suite.json` and the other removed it" in warning


def test_a_key_that_each_side_renamed_otherwise_is_said(solo):
    def renaming(new):
        return lambda team: sl.rename_key("suite.json", "find-1", new, tools="tools.txt")

    diverge(solo, renaming("look"), renaming("seek"))
    git("merge", "feature", ok=False)
    (warning,) = sl.merge().warnings
    assert "both `look`, `seek` are kept" in warning


def test_runs_survive_a_merge_under_their_versions_new_numbers(solo):
    def ran(team, outcome):
        Path(".git/run.csv").write_text(f"key,outcome\nfind-2,{outcome}\n")
        cli("runs", "import", ".git/run.csv", "--label", outcome)

    diverge(
        solo,
        lambda team: (on_feature(team), ran(team, "fail")),
        lambda team: (on_main(team), ran(team, "pass")),
    )
    git("merge", "feature", ok=False)
    assert sl.merge().runs == 1
    assert query("SELECT label, version FROM runs") == [("pass", 2), ("fail", 3)]
    commit()
    git("checkout", "--quiet", "-b", "later")
    ran(solo, "skip")
    commit()
    git("revert", "--no-edit", "HEAD")
    (finding,) = lost_versions(LEDGER.absolute(), "main")
    assert "the run `skip`" in finding.message
    cli(*shlex.split(finding.command)[1:])
    assert query("SELECT count(*) FROM runs") == [(3,)]


def test_a_dry_run_writes_nothing(solo):
    diverge(solo)
    git("merge", "feature", ok=False)
    before = snapshot(".")
    assert sl.merge(dry_run=True).appended == 1
    assert snapshot(".") == before


def test_a_merge_never_seals_rows_that_were_tampered_with(solo):
    diverge(solo)
    git("checkout", "--quiet", "feature")
    tamper("UPDATE entries SET reason = 'x' WHERE kind = 'drop'")
    commit()
    git("checkout", "--quiet", "main")
    with fails("ledger_damaged", "does not match its hash"):
        sl.merge("feature")


@pytest.mark.parametrize("ref", ["--output=written", "-h", "nowhere", "^main"])
def test_a_ref_is_never_read_as_an_option(solo, ref):
    for call in (sl.merge, lambda ref: sl.merge("main", onto=ref)):
        with fails("ref_not_found"):
            call(ref)
    with fails("ref_not_found"):
        lost_versions(LEDGER.absolute(), ref)
    assert not Path("written").exists()


class TestLostVersions:
    def mend(self):
        (result,) = cli_json("check", "--base", "main", expect=1)["suites"]
        (finding,) = result["findings"]
        assert run(shlex.split(finding["command"])[1:]) == 0
        assert run(["check", "--base", "main"]) == 0
        commit()

    @pytest.mark.parametrize("side", ["--ours", "--theirs"])
    def test_one_side_taken(self, solo, side):
        diverge(solo)
        git("checkout", "--quiet", "feature")
        git("merge", "main", ok=False)
        git("checkout", side, str(LEDGER), "suite.json")
        git("add", "--all")
        solo.rebuild()
        commit()
        self.mend()
        assert_nothing_was_lost(solo)

    def test_one_side_taken_and_staged_is_mended_before_the_commit(self, solo):
        diverge(solo)
        git("merge", "feature", ok=False)
        git("checkout", "--ours", str(LEDGER), "suite.json")
        git("add", "--all")
        assert sl.merge().appended == 1
        git("commit", "--no-edit")
        assert_nothing_was_lost(solo)

    @pytest.mark.parametrize("branch", ["main", "feature"])
    def test_a_reverted_rebuild(self, solo, branch):
        git("checkout", "--quiet", "-B", branch)
        solo.lose("quote")
        commit()
        git("revert", "--no-edit", "HEAD")
        self.mend()
        assert [entry.kind for entry in sl.history("quote-1").entries] == [
            "added",
            "drop",
            "restore",
        ]

    @pytest.mark.parametrize("goes_on", [False, True])
    def test_mending_a_revert_does_not_undo_it(self, solo, goes_on):
        git("checkout", "--quiet", "-b", "feature")
        before = solo.contents()
        solo.edit("find-1", instruction="Bad.")
        solo.add(scenario("new", "find"))
        solo.delete("refund-1")
        solo.rebuild()
        commit()
        git("revert", "--no-edit", "HEAD")
        if goes_on:
            solo.lose("quote")
            commit()
        self.mend()
        solo.regain()
        assert solo.contents() == before
        assert [entry.kind for entry in sl.history("new").entries] == ["added", "removed"]

    def test_a_branch_that_is_behind_is_told_to_merge(self, solo):
        diverge(solo)
        git("checkout", "--quiet", "feature")
        assert [f.command for f in lost_versions(LEDGER.absolute(), "main")] == ["git merge main"]


def test_git_shows_the_ledgers_change_as_lines(solo):
    Path(".gitattributes").write_text(".scenario-ledger.db diff=scenario-ledger\n")
    git("config", "diff.scenario-ledger.textconv", f"{sys.executable} -m scenario_ledger_cli log")
    solo.add(scenario("a\nb", "find", scenario_key="a\nb"))
    solo.lose("quote")
    added = re.findall(r"^[+-](suite.*)", git("diff", "--", str(LEDGER)), re.MULTILINE)
    assert added[0].startswith("suite.json v2 rebuild by tester at ")
    assert added[1:] == [
        "suite.json v2 tool quote is missing",
        "suite.json v2 drop quote-1: the agent no longer has `quote`",
        "suite.json v2 drop quote-2: the agent no longer has `quote`",
        "suite.json v2 added a\\nb",
    ]
