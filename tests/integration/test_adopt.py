"""`adopt`, on real histories."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import FolderSuite, JsonSuite, commit, git, start_repository, write_tools
from support import (
    COMMAND,
    LEDGER,
    SAMPLES,
    cli,
    cli_json,
    fails,
    keys,
    needs_samples,
    query,
    scenario,
    snapshot,
    write_contract,
    write_json,
)


def committed():
    commit()
    return git("rev-parse", "HEAD").strip()


@pytest.fixture
def suite():
    start_repository()
    Path("README").write_text("Before there was a suite.")
    commit()
    write_tools()
    suite = JsonSuite()
    suite.write([scenario(name, name) for name in ("find", "discount", "quote", "refund")])
    commit()
    return suite


def kinds(key):
    return [entry.kind for entry in sl.history(key).entries]


def test_it_records_what_happened_and_a_rebuild_brings_back_what_can_return(suite):
    original = suite.path.read_bytes()
    write_tools("discount")
    commit()
    suite.delete("discount")
    git(
        "commit",
        "--all",
        "--message=Drop",
        "--author=Q A <qa@example.invalid>",
        "--date=@86400 +0200",
    )
    dropped_in = git("rev-parse", "HEAD").strip()
    whole = suite.path.read_text()
    suite.path.write_text(whole[:-9])
    broken = committed()
    suite.path.write_text(whole)
    suite.delete("quote")
    removed_in = committed()
    Path("evals").mkdir()
    git("mv", "suite.json", "tools.txt", "evals")
    commit()
    before = snapshot("evals")

    result = cli_json("adopt", "evals/suite.json", "--tools", "evals/tools.txt")
    assert [(d["key"], d["commit"]) for d in result["dropped"]] == [("discount", dropped_in)]
    assert result["dropped"][0]["reason"] == "the agent no longer has `discount`"
    assert [(d["key"], d["commit"]) for d in result["removed"]] == [("quote", removed_in)]
    assert [skipped["commit"] for skipped in result["skipped_commits"]] == [broken]
    assert (result["versions"], snapshot("evals")) == (5, before)
    assert query(
        "SELECT author, recorded_at, path, drops FROM suite_versions WHERE git_commit = ?",
        dropped_in,
    ) == [("Q A", "1970-01-02T00:00:00Z", "suite.json", 1)]
    assert sl.verify().ok
    assert "nothing to record" in cli("rebuild").stdout

    Path("evals/tools.txt").write_text("find\ndiscount\nquote\nrefund\n")
    cli("restore", "evals/suite.json", "quote")
    assert Path("evals/suite.json").read_bytes() == original


def test_what_was_put_back_is_a_restore_or_a_return(suite):
    documents = suite.read()
    write_tools("discount")
    suite.write([documents[0], documents[3]])
    commit()
    suite.write(documents)
    commit()
    result = sl.adopt("suite.json", tools="tools.txt")
    assert (result.dropped, result.removed) == ([], [])
    assert (kinds("discount"), kinds("quote")) == (
        ["added", "drop", "restore"],
        ["added", "removed", "returned"],
    )
    assert "`discount`, which the agent lost" in result.warnings[0]


def test_a_reused_key_is_noted_and_its_first_scenario_listed(suite):
    suite.delete("quote")
    deleted_in = committed()
    suite.add(scenario("quote", "find", instruction="Read out a famous saying by some poet."))
    reused_in = committed()
    result = sl.adopt("suite.json", tools="tools.txt")
    assert [(one.key, one.commit) for one in result.removed] == [("quote", deleted_in)]
    assert f"reused for a different scenario in commit {reused_in[:12]}" in result.warnings[0]


def test_a_key_that_was_changed_is_linked_and_not_lost(suite):
    suite.edit("quote", name="offer")
    commit()
    assert sl.adopt("suite.json", tools="tools.txt").removed == []
    assert keys(sl.history("offer").formerly) == ["quote"]


def test_a_name_that_the_framework_supplies_makes_no_drop_of_a_deletion(suite):
    suite.add(scenario("stays", "hand_over"), scenario("goes", "hand_over"), scenario("end", "bye"))
    commit()
    suite.delete("goes")
    suite.delete("end")
    commit()
    result = sl.adopt("suite.json", tools="tools.txt", provided_tools=["bye"])
    assert (result.dropped, keys(result.removed)) == ([], ["goes", "end"])


def test_a_file_that_was_renamed_and_cut_down_at_once_is_followed(suite):
    git("mv", "suite.json", "kept.json")
    write_json("kept.json", [scenario("find", "find")])
    write_tools("discount", "quote", "refund")
    commit()
    result = sl.adopt("kept.json", tools="tools.txt")
    assert keys(result.dropped) == ["discount", "quote", "refund"]


def test_a_suite_that_is_in_no_commit_is_said_to_have_no_past(suite):
    write_json("new.json", [scenario("find", "find")])
    assert "No commit has a new.json" in sl.adopt("new.json", tools="tools.txt").warnings[0]


def test_with_no_tool_list_in_history_a_drop_is_inferred(suite):
    suite.write(suite.read()[:2])
    commit()
    result = sl.adopt("suite.json", tools=["find", "discount", "refund"])
    assert [(one.key, one.reason[:8]) for one in result.dropped] == [("quote", "inferred")]
    assert keys(result.removed) == ["refund"]
    assert keys(sl.rebuild("suite.json", tools=["find", "discount", "quote"]).restored) == ["quote"]


def test_a_harness_folder_that_moved_brings_its_own_contract():
    start_repository()
    FolderSuite().write([scenario(name, name) for name in ("find", "quote")])
    commit()
    folder = snapshot("deals/scenarios/quote")
    FolderSuite().delete("quote")
    write_contract("deals", ["find"])
    commit()
    git("mv", "deals", "offers")
    commit()
    assert keys(sl.adopt("offers").dropped) == ["quote"]
    write_contract("offers", ["find", "quote"])
    assert (sl.rebuild("offers").changed, snapshot("offers/scenarios/quote")) == ([], folder)


def test_only_the_first_parent_counts_and_since_cuts_the_past(suite):
    suite.delete("find")
    start = committed()
    git("checkout", "--quiet", "-b", "side")
    suite.add(scenario("fleeting", "find"))
    commit()
    suite.delete("fleeting")
    suite.delete("refund")
    commit()
    git("checkout", "--quiet", "main")
    git("merge", "--no-ff", "--no-edit", "side")
    suite.delete("quote")
    result = sl.adopt("suite.json", tools="tools.txt", since=start)
    merged_in = git("rev-parse", "HEAD").strip()
    assert [(r.key, r.commit) for r in result.removed] == [("refund", merged_in), ("quote", None)]


def test_it_runs_nothing_on_historys_account(suite):
    Path("tools.py").write_text("open('runs', 'a').write('x'); print('find')")
    commit()
    sl.adopt("suite.json", tools=sl.ToolSource(command=[COMMAND[0], "tools.py"]))
    assert Path("runs").read_text() == "x"
    assert sl.read_settings()[0].options["tools"][0].command == (COMMAND[0], "tools.py")


def test_a_dry_run_and_an_interruption_leave_nothing(suite):
    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    before = snapshot(".")
    assert sl.adopt("suite.json", tools="tools.txt", dry_run=True).versions == 1
    with pytest.raises(KeyboardInterrupt):
        sl.adopt("suite.json", tools="tools.txt", progress=interrupt)
    assert snapshot(".") == before


def test_a_second_suite_joins_the_ledger_and_a_known_one_is_refused(suite):
    sl.adopt("suite.json", tools="tools.txt")
    head = sl.verify().head
    write_json("other.json", [scenario("a", "find")])
    commit()
    assert '`path = "other.json"`' in sl.adopt("other.json", tools="tools.txt").warnings[0]
    assert sl.verify(head=head).versions == 2
    with fails("suite_taken"):
        sl.adopt("suite.json", tools="tools.txt")


def test_a_shallow_clone_says_so(suite, monkeypatch):
    git("clone", "--quiet", "--depth=1", Path.cwd().as_uri(), ".git/clone")
    monkeypatch.chdir(".git/clone")
    assert "--unshallow" in sl.adopt("suite.json", tools="tools.txt").warnings[0]


def test_outside_git_it_records_the_present():
    write_json("suite.json", [scenario("a", "find")])
    result = sl.adopt("suite.json", tools=["find"])
    assert (result.versions, query("SELECT git_commit FROM suite_versions")) == (1, [(None,)])
    assert "not in git" in result.warnings[0]


def test_the_commands_that_it_prints_make_the_diff_readable(suite):
    for command in sl.adopt("suite.json", tools="tools.txt").readable_diff:
        subprocess.run(command, shell=True, check=True)
    git("add", "--all")
    path = f"{Path(COMMAND[0]).parent}{os.pathsep}{os.environ['PATH']}"
    shown = subprocess.check_output(
        ["git", "diff", "--cached", LEDGER], env=os.environ | {"PATH": path}
    )
    assert b"+suite.json v1 added discount" in shown


@needs_samples
@pytest.mark.parametrize("tools_in_history", [True, False])
def test_apifys_six_lost_cases_are_found_with_their_rewrites(tools_in_history):
    start_repository()
    before, after = (SAMPLES / "custom" / f"apify_{name}.json" for name in ("before", "after"))
    names = {
        tool
        for file in (before, after)
        for case in json.loads(file.read_bytes())["testCases"]
        for tool in case.get("expectedTools") or ()
    }
    for file, tools in ((before, names), (after, names - {"get-actor-output"})):
        shutil.copyfile(file, "cases.json")
        write_json("tools.json", sorted(tools))
        git("add", "cases.json", *["tools.json"] * tools_in_history)
        git("commit", "--message=Change")
    mapping = ["--cases", "testCases", "--calls", "expectedTools"]
    result = cli_json("adopt", "cases.json", "--tools", "tools.json", *mapping)
    lost = [one["key"] for one in result["dropped"] if "`get-actor-output`" in one["reason"]]
    assert len(lost) == 6
    assert set(lost) <= {pair["dropped_key"] for pair in result["lookalikes"]}
    write_json("tools.json", sorted(names))
    assert [one["key"] for one in cli_json("rebuild", "cases.json")["restored"]] == lost


@pytest.mark.parametrize("how", ["another owner", "a damaged HEAD", "no git"])
def test_a_repository_that_git_refuses_is_not_taken_for_none(suite, monkeypatch, how):
    if how == "another owner":
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    elif how == "a damaged HEAD":
        Path(".git/HEAD").write_text("")
    else:
        monkeypatch.setenv("PATH", os.devnull)
    with fails("git_failed", "cannot open the repository"):
        sl.adopt("suite.json", tools="tools.txt")
    assert not LEDGER.exists()
    assert "cannot open the repository" in sl.rebuild("suite.json", tools="tools.txt").warnings[0]


def test_a_date_that_no_calendar_has_is_recorded_as_the_last_one(suite):
    suite.delete("quote")
    git("commit", "--all", "--message=Late", "--date=@1700000000000 +0000")
    sl.adopt("suite.json", tools="tools.txt")
    assert query("SELECT max(recorded_at) FROM suite_versions") == [("9999-12-31T23:59:59Z",)]


def test_it_names_a_file_that_it_passed_over_and_a_suite_that_guards_nothing():
    write_json("evals/goldens.json", [{"name": "g", "input": "x", "expected_tools": []}])
    Path("evals/qa.yaml").write_text("- {id: q1, input: hi, expected: hello}\n")
    said = " ".join(sl.adopt("evals", tools=["find"]).warnings)
    assert ("qa.yaml" in said, "declare no needs" in said) == (True, True)


def test_a_scenario_returns_with_the_files_and_the_place_that_git_last_had():
    start_repository()
    FolderSuite().write([scenario(name, name) for name in ("find", "quote", "discount")])
    commit()
    FolderSuite().write([scenario(name, name) for name in ("quote", "find", "discount")])
    commit()
    Path("deals/scenarios/quote/setup.py").write_text("# The newest.\n")
    Path("deals/scenarios/quote/setup.py").chmod(0o755)
    commit()
    before = snapshot("deals")
    FolderSuite().delete("quote")
    write_contract("deals", ["find", "discount"])
    commit()
    sl.adopt("deals")
    write_contract("deals", ["find", "discount", "quote", "refund"])
    sl.rebuild("deals")
    assert snapshot("deals") == before


def test_a_deletion_from_before_any_tool_list_does_not_claim_that_it_had_its_needs(suite):
    suite.delete("quote")
    commit()
    (removed,) = sl.adopt("suite.json", tools=["find", "discount", "quote", "refund"]).removed
    assert removed.reason.endswith("what tools the agent had then is not known")


def write_agent(*names):
    functions = (f'@tool\ndef {name}(order):\n    """Does {name}."""\n' for name in names)
    Path("agent.py").write_text("from langchain_core.tools import tool\n" + "".join(functions))


def write_project():
    write_agent("find_order", "refund_order")
    for name in ("find_order", "refund_order"):
        case = {
            "name": f"uses-{name}",
            "input": "Do it, please.",
            "expected_tools": [{"name": name}],
        }
        write_json(f"evals/{name}.json", [case])


@pytest.mark.parametrize("branch", ["main", "trunk"])
def test_with_no_arguments_it_scans_records_from_git_and_edits_nothing(branch):
    start_repository()
    write_project()
    commit()
    git("branch", "--move", branch)
    write_agent("find_order")
    lost_in = committed()
    assert sl.adopt(dry_run=True)[0].stale == ["uses-refund_order"]
    assert git("status", "--porcelain") == ""
    (result,) = cli_json("adopt")["suites"]
    assert [(one["key"], one["commit"]) for one in result["dropped"]] == [
        ("uses-refund_order", lost_in)
    ]
    assert git("status", "--porcelain") == f"?? {LEDGER}\n?? scenario-ledger.toml\n"
    assert "`uses-refund_order`" in cli("check").stderr
    write_agent("find_order", "refund_order")
    assert sl.status().dropped == []


def test_on_a_branch_it_finds_trunk_says_so_and_shows_progress():
    start_repository()
    write_project()
    commit()
    git("branch", "--move", "trunk")
    git("checkout", "--quiet", "-b", "feature")
    steps = []
    (result,) = sl.adopt(progress=lambda *step: steps.append(step))
    assert "`trunk` was taken for the main line" in result.warnings[0]
    assert (steps[0], steps[-1]) == ((0, 0), (1, 1))


def test_a_tool_that_is_never_recognised_is_lost_in_the_commit_that_loses_its_name():
    start_repository()
    write_project()
    write_agent("find_order")
    Path("more.py").write_text('HANDLERS = dict([("refund_order", print)])')
    commit()
    Path("more.py").write_text("HANDLERS = {}")
    lost_in = committed()
    commit()
    assert [one.commit for one in sl.adopt("evals", tools=sl.ToolSource(source=".")).dropped] == []
    assert query("SELECT max(git_commit) FROM suite_versions WHERE version = 2") == [(lost_in,)]


def test_with_no_arguments_outside_git_it_keeps_dropped_cases_in_place():
    write_project()
    before = snapshot("evals")
    sl.adopt()
    write_agent("find_order")
    assert keys(sl.rebuild((one := sl.read_settings()[0]).suite, **one.options).dropped) == [
        "uses-refund_order"
    ]
    assert snapshot("evals") == before


def test_cases_that_name_no_tool_yet_are_adopted_and_guarded_once_they_do():
    write_agent("find_order", "refund_order")
    cases = [{"id": f"case-{n}", "prompt": f"Please refund order {n} for me"} for n in range(3)]
    write_json("evals/cases.json", {"items": cases})
    assert [one.live for one in sl.adopt()] == [3]
    cases[0]["expected_tools"] = ["refund_order"]
    write_json("evals/cases.json", {"items": cases})
    write_agent("find_order")
    assert cli("live").stdout == "case-1\ncase-2\n"


def test_with_no_arguments_and_no_agent_it_writes_nothing():
    with fails("suite_not_found", "no agent"):
        sl.adopt()
    assert os.listdir() == [".git"]


def test_a_kept_suite_is_dropped_from_in_the_commit_that_lost_the_tool(suite):
    write_tools("quote")
    lost_in = committed()
    result = cli_json("adopt", "suite.json", "--tools", "tools.txt", "--on-drop", "keep")
    assert [(one["key"], one["commit"]) for one in result["dropped"]] == [("quote", lost_in)]
    assert sl.read_settings()[0].options["on_drop"] == "keep"


def test_a_rename_hint_repeats_only_the_flags_that_the_settings_lack(suite):
    Path("tools.txt").write_text(Path("tools.txt").read_text().replace("quote", "get_quote"))
    commit()

    def hint(*flags):
        (found,) = cli_json("adopt", suite.path, "--tools=tools.txt", *flags)["likely_renames"]
        return found["command"]

    plain = "scenario-ledger rename-tool suite.json quote get_quote"
    assert hint("--dry-run") == f"{plain} --tools tools.txt"
    assert hint("--on-drop=keep") == plain
    assert hint("--ledger=other.db") == f"{plain} --ledger other.db"
    (bare,) = sl.adopt(ledger="third.db")
    assert bare.likely_renames[0].command == f"{plain} --ledger third.db"
    cli(*plain.split()[1:])
    assert suite.get("quote")["solution"][0]["tool"] == "get_quote"
