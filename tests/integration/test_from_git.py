"""`record = "from-git"`: a ledger that lags, and catches up."""

import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import Team, git
from lagging import (
    CACHE,
    SETTINGS,
    SUITE,
    branch,
    committed,
    configure,
    dropped,
    file_of,
    hashes,
    head,
    kinds,
    lose,
    put,
    regain,
    run,
    start,
)
from run_files import add_run
from support import (
    COMMAND,
    LEDGER,
    cli,
    cli_json,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    tool,
    write_json,
)

QUOTES = ["quote-1", "quote-2"]


@pytest.fixture
def recorded():
    """The ledger is committed at version 1. Returns its bytes."""
    start()
    sl.record()
    committed()
    return LEDGER.read_bytes()


def versions():
    return [
        tuple(row.values()) for row in sl.sql("SELECT git_commit, drops FROM suite_versions").rows
    ]


def warned(result, words):
    return any(words in warning for warning in result.warnings)


def test_with_no_file_it_reads_the_main_line_and_then_the_work_tree_as_one_version():
    first = start()
    lose("quote")
    second = committed()
    branch("feature")
    lose("find")
    committed()
    git("checkout", "--quiet", "main")
    regain("quote")
    committed()
    git("checkout", "--quiet", "feature")
    lose("refund")
    assert versions() == [(first, 0), (second, 2), (None, 4)]
    assert not sl.check_keys("quote-1")[0].available
    assert not LEDGER.exists()


def test_a_case_is_dropped_edited_and_restored_with_no_step_by_hand(recorded):
    lose("quote")
    committed()
    put("quote-1", "quote", instruction="Ask again.")
    put("quote-2", "find")
    committed()
    assert dropped() == ["quote-1"]
    regain("quote")
    committed()
    assert kinds("quote-1") == ["added", "drop", "amended", "restore"]
    assert (dropped(), LEDGER.read_bytes(), git("status", "--porcelain")) == ([], recorded, "")


def test_record_writes_only_the_main_line_with_its_authors_and_times(recorded):
    lose("quote")
    git("commit", "-am", "Lose", "--author=Q A <qa@example.invalid>", "--date=@86400 +0200")
    lost_in = head()
    branch("feature")
    lose("find")
    committed()
    assert cli_json("record", "--dry-run")["versions"] == 1
    assert LEDGER.read_bytes() == recorded
    assert cli_json("record")["commit"] == lost_in
    assert query(
        "SELECT author, recorded_at, git_commit FROM suite_versions WHERE version > 1"
    ) == [("Q A", "1970-01-02T00:00:00Z", lost_in)]
    written = LEDGER.read_bytes()
    assert (sl.record().versions, LEDGER.read_bytes(), sl.verify().ok) == (0, written, True)


def test_record_needs_the_setting():
    start(record="on-rebuild")
    with fails("usage", "from-git"):
        sl.record()


def test_a_rebuild_only_reports_even_when_python_passes_no_settings(recorded):
    lose("quote")
    before = snapshot(SUITE)
    result = sl.rebuild(SUITE, tools="tools.txt")
    assert (keys(result.dropped), result.appended) == (QUOTES, False)
    assert "Commit" not in cli("rebuild").stdout
    assert (snapshot(SUITE), LEDGER.read_bytes()) == (before, recorded)


def test_a_ledger_is_caught_up_from_another_folder_too(recorded, monkeypatch, tmp_path_factory):
    lose("quote")
    committed()
    ledger = LEDGER.absolute()
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert dropped(ledger=ledger) == QUOTES


def test_check_warns_of_a_branchs_drops_and_later_of_the_stale_cases(recorded):
    branch("feature")
    lose("quote")
    file_of("find-1").unlink()
    result = run(sl.check, strict=True, base="main")
    assert (result.ok, keys(result.dropped), warned(result, "`quote-1`")) == (True, QUOTES, True)
    assert warned(result, "`find-1`")
    git("checkout", "--quiet", "main")
    committed()
    assert "`quote-2`" in cli("check", "--strict").stderr


def test_at_no_drops_a_branch_must_edit_or_delete_what_it_makes_stale():
    start("max-drops = 0")
    lose("find")
    committed()
    branch("feature")
    assert run(sl.check).ok
    lose("quote")
    with fails("too_many_drops"):
        run(sl.check)
    put("quote-1", "refund")
    file_of("quote-2").unlink()
    assert run(sl.check).ok
    assert dropped() == ["find-1", "find-2", "quote-2"]


def test_a_retired_key_taken_again_fails_check_and_is_on_record_if_merged_anyway(recorded):
    file_of("quote-1").unlink()
    committed()
    branch("feature")
    put("quote-1", "find", instruction="Read out a famous saying by some poet.")
    with fails("scenario_key_retired"):
        run(sl.check)
    git("checkout", "--quiet", "main")
    committed()
    assert "different scenario" in sl.history("quote-1").entries[-1].reason


def test_the_restore_that_check_asks_for_settles_it(recorded):
    file_of("quote-1").unlink()
    committed()
    branch("feature")
    put("quote-1", "quote", "find")
    with fails("scenario_key_retired", "restore"):
        run(sl.check)
    assert warned(run(sl.restore, "quote-1"), "git cannot show")
    assert run(sl.check).ok


def test_restore_writes_a_deleted_case_back_and_leaves_the_file(recorded):
    before = snapshot(SUITE)
    lose("quote")
    file_of("quote-1").unlink()
    file_of("find-1").unlink()
    committed()
    regain("quote")
    committed()
    assert (sl.status().pending, warned(run(sl.check), "`quote-1`")) == (["quote-1"], True)
    assert "scenario-ledger restore evals quote-1" in cli("report", "--base", "main").stdout
    run(sl.restore, ["quote-1", "find-1"])
    assert (snapshot(SUITE), LEDGER.read_bytes()) == (before, recorded)
    assert (kinds("quote-1")[-1], kinds("find-1")[-1]) == ("restore", "returned")


def test_the_renames_edit_the_suite_and_leave_the_file(recorded):
    Path("tools.txt").write_text("find\ndiscount\noffer\nrefund\n")
    committed()
    assert dropped() == QUOTES
    cli("rename-tool", "quote", "offer")
    cli("rename-key", SUITE, "find-1", "search-1")
    assert (dropped(), LEDGER.read_bytes()) == ([], recorded)
    committed()
    assert keys(sl.history("search-1").formerly) == ["find-1"]
    assert run(sl.check, strict=True).ok


def test_the_gates_judge_each_commit():
    start(tools='"tools.json"')
    for tools in (["quote"], [], [tool("quote", "price")], ["quote"]):
        write_json("tools.json", [*tools, "find"])
        committed()
    assert kinds("quote-1") == ["added", "drop", "restore_failed", "restore"]


def test_a_prover_judges_only_the_newest_commit_and_its_failure_stands():
    Path("prove.py").write_text("open('.git/proofs', 'a').write('x'); raise SystemExit(1)")
    start(f'prove = ["{sys.executable}", "prove.py"]')
    for change in (lose, regain, lose, regain):
        change("quote")
        committed()
    assert dropped() == []
    sl.record()
    assert kinds("quote-1") == ["added", "drop", "restore", "drop", "restore_failed"]
    put("find-3", "find")
    committed()
    assert (dropped(), Path(".git/proofs").read_text()) == (QUOTES, "xx")


def test_tools_from_a_command_are_recorded_at_the_commit_that_is_checked_out():
    start(tools='{command = "cat tools.txt"}')
    sl.record()
    lose("quote")
    assert (dropped(), sl.record().versions) == (QUOTES, 0)
    lost_in = committed()
    sl.record()
    assert query("SELECT git_commit FROM suite_versions WHERE drops") == [(lost_in,)]


def test_what_git_cannot_show_writes_the_file_and_catching_up_resumes_where_it_arrived(recorded):
    lose("quote")
    file_of("quote-1").unlink()
    committed()
    branch("feature")
    put("find-3", "find")
    with fails("scenario_not_found"):
        sl.discard(SUITE, "no-such-key")
    assert LEDGER.read_bytes() == recorded
    assert "git cannot show" in cli("discard", SUITE, "quote-1").stderr
    committed()
    git("checkout", "--quiet", "main")
    put("find-4", "find")
    left_out = committed()
    git("merge", "--no-edit", "feature")
    merged_in = head()
    lose("refund")
    last = committed()
    assert versions()[2:] == [(None, 0), (None, 0), (merged_in, 0), (last, 2)]
    assert (kinds("find-3"), kinds("quote-1")) == (["added"], ["added", "drop", "removed"])
    assert warned(run(sl.check), left_out[:12])
    assert [one.commit for one in sl.record().skipped_commits] == [left_out]
    assert not warned(run(sl.check), left_out[:12])


def test_a_run_is_imported_at_the_version_that_it_ran(recorded):
    put("find-3", "find")
    committed()
    add_run("main", **{"find-3": "pass"})
    assert query("SELECT version, passed FROM runs") == [(2, 1)]


def test_two_branches_that_wrote_the_file_are_merged(recorded):
    lose("quote")
    for name in QUOTES:
        file_of(name).unlink()
    committed()
    for name in QUOTES:
        branch(name)
        sl.discard(SUITE, name)
        committed()
    git("merge", "quote-1", ok=False)
    cli("merge")
    committed()
    assert (dropped(), sl.verify().ok) == ([], True)


def test_a_ledger_changes_from_one_way_to_the_other_and_back():
    start(record="on-rebuild")
    run(sl.rebuild)
    lose("quote")
    run(sl.rebuild)
    committed()
    first = hashes()
    configure()
    committed()
    lose("find")
    committed()
    assert dropped() == ["find-1", "find-2", *QUOTES]
    assert sl.record().skipped_commits == []
    configure(record="on-rebuild")
    regain("quote")
    result = run(sl.rebuild)
    assert (keys(result.restored), result.taken_out) == (QUOTES, ["find-1", "find-2"])
    assert (hashes()[:2], sl.verify().ok) == (first, True)


def test_a_suite_that_moves_keeps_its_record_and_a_new_one_gets_its_past(recorded):
    put("other", "refund", suite="more")
    committed()
    lose("refund")
    lost_in = committed()
    sl.record()
    git("mv", SUITE, "cases")
    configure(suites=["cases", "more"])
    for _ in ("staged", "committed", "recorded"):
        assert [(one.suite, len(one.dropped)) for one in sl.statuses()] == [(SUITE, 2), ("more", 1)]
        committed()
        sl.record()
    assert query("SELECT git_commit FROM suite_versions WHERE drops") == [(lost_in,), (lost_in,)]


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_suite_that_leaves_the_settings_keeps_what_was_not_recorded_yet(is_deleted):
    put("other", "refund", suite="more")
    start(suites=[SUITE, "more"])
    sl.record()
    put("late", "quote", suite="more")
    committed()
    lose("quote")
    committed()
    configure()
    put("unlisted", "find", suite="more")
    if is_deleted:
        shutil.rmtree("more")
    assert kinds("late") == ["added", "drop"]
    committed()
    lose("refund")
    committed()
    assert (sl.record().versions, sl.record().versions) == (4, 0)
    assert query("SELECT key, state FROM scenarios WHERE suite = 'more' ORDER BY key") == [
        ("late", "dropped"),
        ("other", "live"),
    ]


def test_a_branch_that_empties_a_suite_fails_check_unless_a_limit_allows_it():
    write_json("cases.json", [scenario("one", "find"), scenario("two", "find")])
    start(suites=["cases.json"])
    branch("feature")
    write_json("cases.json", [])
    with fails("too_many_removals", "`one`"):
        run(sl.check)
    assert run(sl.check, max_removals=2).ok
    git("checkout", "--quiet", "main")
    committed()
    assert run(sl.check).ok


def test_a_suite_that_moved_before_it_left_the_settings_keeps_it_too():
    put("other", "refund", suite="more")
    start(suites=[SUITE, "more"])
    sl.record()
    git("mv", "more", "moved")
    configure(suites=[SUITE, "moved"])
    committed()
    put("late", "quote", suite="moved")
    committed()
    configure()
    committed()
    sl.record()
    assert query("SELECT suite FROM scenarios WHERE key = 'late'") == [("more",)]


@pytest.mark.parametrize("limit", ["drops", "removals"])
def test_writing_the_file_by_hand_takes_no_branch_past_a_limit(recorded, limit):
    branch("feature")
    lose("quote") if limit == "drops" else file_of("quote-1").unlink()
    add_run("feature", **{"find-1": "pass"})
    committed()
    with fails(f"too_many_{limit}", "`quote-1`"):
        run(sl.check, **{f"max_{limit}": 0})
    git("checkout", "--quiet", "main")
    git("merge", "--quiet", "feature")
    assert run(sl.check, **{f"max_{limit}": 0}).ok


def test_a_case_that_only_the_branch_deleted_is_taken_back_with_git(recorded):
    file_of("quote-1").unlink()
    with fails("scenario_not_retired", "git restore"):
        run(sl.restore, "quote-1")


def test_adopt_says_so_if_git_ignores_the_file_that_is_to_be_committed():
    start()
    Path(".gitignore").write_text("*.db\n")
    assert warned(sl.adopt()[0], "git ignores the ledger")


def test_another_main_line_is_named_in_the_settings():
    start()
    git("branch", "--move", "trunk")
    with fails("ref_not_found", "main-branch"):
        sl.status()
    configure('main-branch = "trunk"')
    assert versions() == [(head(), 0)]


def test_a_rewritten_main_line_changes_nothing_that_is_recorded(recorded):
    lose("quote")
    committed()
    sl.record()
    first = hashes()
    git("commit", "--amend", "--all", "--message=Rewritten")
    git("reflog", "expire", "--expire=now", "--all")
    git("gc", "--quiet", "--prune=now")
    lose("find")
    last = committed()
    assert sl.record().versions == 1
    assert (hashes()[:-1], hashes()[-1][2]) == (first, last)


def test_record_says_when_it_cannot_tell_where_to_resume(recorded):
    lose("quote")
    git("commit", "--all", "--message=Lose")
    sl.record()
    git("commit", "--amend", "--message=Rewritten")
    assert warned(sl.record(), "Commit the ledger")
    assert dropped() == QUOTES


@pytest.mark.parametrize("has_file", [True, False])
def test_a_shallow_clone_is_told_how_to_fetch_what_it_lacks(monkeypatch, has_file):
    start()
    if has_file:
        sl.record()
    lose("quote")
    committed()
    git("clone", "--quiet", "--depth=1", Path.cwd().as_uri(), ".git/clone")
    monkeypatch.chdir(".git/clone")
    with fails("shallow_clone") as caught:
        sl.status()
    subprocess.run(caught.value.message.split("`")[1], shell=True, check=True)
    assert dropped() == QUOTES


def test_a_shallow_clone_that_has_the_commit_is_enough(recorded, monkeypatch):
    for name in ("find", "quote"):
        lose(name)
        sl.record()
        committed()
    git("clone", "--quiet", "--depth=2", Path.cwd().as_uri(), ".git/clone")
    monkeypatch.chdir(".git/clone")
    assert len(dropped()) == 4


def test_a_commit_that_does_not_read_is_named(recorded):
    whole = file_of("find-1").read_text()
    file_of("find-1").write_text(whole[:-9])
    broken = committed()
    with fails("bad_input", "find-1.json"):
        run(sl.check)
    file_of("find-1").write_text(whole)
    committed()
    for _ in ("cold", "warm"):
        assert warned(run(sl.check), broken[:12])
    assert ([one.commit for one in sl.record().skipped_commits], kinds("find-1")) == (
        [broken],
        ["added"],
    )


@pytest.mark.parametrize("harm", ["a case", "the suite", "the tools"])
def test_a_work_tree_that_does_not_read_is_left_out_of_answers_and_stops_writes(recorded, harm):
    lose("quote")
    committed()
    if harm == "a case":
        file_of("quote-1").write_text("{")
    elif harm == "the suite":
        shutil.rmtree(SUITE)
    else:
        Path("tools.txt").unlink()
    shown = cli("show", "quote-1")
    assert json.loads(shown.stdout)["name"] == "quote-1"
    assert "leaves out the work tree" in shown.stderr
    assert dropped() == QUOTES
    with pytest.raises(sl.CannotRun):
        sl.discard(SUITE, "quote-2")
    assert LEDGER.read_bytes() == recorded


def test_a_dropped_key_given_to_a_different_case_fails_check_but_stops_no_test_run(recorded):
    lose("quote")
    file_of("quote-1").unlink()
    committed()
    branch("feature")
    put("quote-2", "find")
    assert keys(run(sl.check).restored) == ["quote-2"]
    put("quote-1", "find", instruction="Read out a famous saying by some poet.")
    with fails("scenario_key_retired", "quote-1"):
        run(sl.check)
    assert run(sl.live).dropped == {}
    assert kinds("quote-1") == ["added", "drop", "removed", "returned"]
    run(sl.restore, "quote-1")
    assert (run(sl.check).ok, kinds("quote-1")[-1]) == (True, "restore")


def test_an_empty_tool_list_neither_passes_check_nor_skips_every_test():
    start(tools='{source = "agent"}')
    Path("agent").mkdir()
    Path("agent/tools.py").write_text('@tool\ndef find():\n    "Find it."\n')
    committed()
    Path("agent/tools.py").write_text("")
    for call in (sl.check, sl.live):
        with fails("too_many_drops", "tool list is empty"):
            run(call)
    for name in ("find-1", "find-2"):
        file_of(name).unlink()
    assert run(sl.check).ok


@pytest.mark.parametrize("command", [["status"], ["check"], ["report", "--base", "HEAD"]])
def test_a_tool_that_may_be_gone_is_named_once(command):
    start(tools='{source = "agent"}')
    Path("agent").mkdir()
    tools = [f'@tool\ndef {name}():\n    "Do it."\n' for name in ("find", "quote", "refund")]
    Path("agent/tools.py").write_text("".join(tools))
    committed()
    Path("agent/tools.py").write_text("".join(tools[:2]) + 'LABELS = {"refund": "Paying"}\n')
    assert cli(*command).stderr.count("may still be at agent/tools.py:7") == 1


@pytest.mark.parametrize("harm", ["deleted", "cut short", "one byte", "swapped", "in the way"])
def test_a_damaged_cache_changes_nothing(recorded, harm):
    for name in ("find", "quote"):
        lose(name)
        committed()
        right = sl.sql("SELECT * FROM suite_versions").rows
    older, file = sorted(CACHE.iterdir(), key=os.path.getmtime)
    data = file.read_bytes()
    shutil.rmtree(CACHE)
    if harm == "in the way":
        CACHE.touch()
    elif harm != "deleted":
        CACHE.mkdir()
        harmed = {"cut short": data[:20000], "one byte": data.replace(b"tester", b"taster")}
        file.write_bytes(harmed.get(harm) or data.replace(b"\n", b"0\n", 1))
        older.write_bytes(data)
    assert sl.sql("SELECT * FROM suite_versions").rows == right


def test_the_cache_spares_the_commits_that_it_has_and_follows_the_settings(recorded):
    lose("quote")
    committed()
    blob = git("rev-parse", "HEAD:tools.txt").strip()
    regain("quote")
    committed()
    sl.status()
    lose("find")
    committed()
    Path(".git/objects", blob[:2], blob[2:]).rename(".git/aside")
    assert kinds("quote-1") == ["added", "drop", "restore"]
    Path(".git/aside").rename(Path(".git/objects", blob[:2], blob[2:]))
    configure('provided-tools = ["quote"]')
    assert kinds("quote-1") == ["added"]


def long_history():
    start()
    for number in range(6):
        (regain if number % 2 else lose)("quote")
        committed()


def test_processes_at_once_agree():
    long_history()
    commands = [["status"], ["status"], ["record"], ["record"]]
    running = [subprocess.Popen([*COMMAND, *w, "--json"], stdout=subprocess.PIPE) for w in commands]
    one, other, *records = (json.loads(process.communicate()[0]) for process in running)
    assert one["version"] == other["version"] == len(hashes()) == 7
    assert {record.get("versions", 0) for record in records} == {0, 7}  # 0, or `ledger_busy`
    assert sl.verify().ok


@pytest.mark.parametrize("at", [3, 7])
def test_a_killed_record_is_run_again(at):
    long_history()
    kill = f"lambda done, total: done == {at} and os.kill(os.getpid(), 9)"
    program = f"import os, scenario_ledger as sl; sl.record(progress={kill})"
    assert subprocess.run([sys.executable, "-c", program]).returncode == -9
    assert (sl.record().versions, sl.verify().ok) == (7, True)


def change_at_random(chance, step):
    names = sorted(path.stem for path in Path().glob("*/*-*.json"))
    suite, name = chance.choice([SUITE, "more"]), chance.choice(names)
    old = next(Path().glob(f"*/{name}.json"))
    needed = chance.choice(["find", "quote", "refund", "unheard-of"])
    match chance.choice(
        [
            "lose",
            "lose",
            "regain",
            "regain",
            "add",
            "edit",
            "delete",
            "reuse",
            "key",
            "move",
            "space",
            "break",
        ]
    ):
        case "lose":
            lose(needed)
        case "regain":
            regain(needed)
        case "add":
            put(f"new-{step}", needed, suite=suite)
        case "edit":
            put(name, needed, suite=old.parent, instruction=f"Step {step}")
        case "delete" if len(list(old.parent.iterdir())) > 1:
            old.unlink()
        case "reuse":
            put(f"{chance.choice(['quote', 'find'])}-1", needed, note=f"all new words {step}")
        case "key":
            old.write_text(old.read_text().replace(f'"{name}"', f'"key-{step}"'))
        case "move" if len(list(old.parent.iterdir())) > 1:
            old.rename(file_of(name, suite))
        case "space":
            old.write_text(old.read_text().replace('": ', '":  '))
        case "break":
            Path(SUITE, "broken.json").write_text("[")
            committed()
            Path(SUITE, "broken.json").unlink()


@pytest.mark.parametrize("seed", range(3))
def test_how_often_it_is_recorded_makes_no_difference(seed):
    """Three ledgers of one history. The last is written by another process, in another clone."""
    chance = random.Random(seed)
    put("more-1", "quote", suite="more")
    Path(".gitignore").write_text("*.db\n")
    start(suites=[SUITE, "more"])
    for step in range(18):
        on_a_branch = chance.random() < 0.3
        if on_a_branch:
            branch(f"branch-{step}")
        for part in range(chance.randint(1, 3)):
            change_at_random(chance, f"{step}-{part}")
        committed()
        if on_a_branch:
            git("checkout", "--quiet", "main")
            git("merge", "--no-ff", "--no-edit", f"branch-{step}")
        sl.record(ledger="always.db")
        if chance.random() < 0.3:
            sl.record(ledger="sometimes.db")
            sl.status(suite=SUITE)
    sl.record(ledger="sometimes.db")
    git("clone", "--quiet", ".", ".git/clone")
    elsewhere = os.environ | {"TZ": "Asia/Tokyo", "SCENARIO_LEDGER_AUTHOR": "someone else"}
    cli("record", cwd=f".git/clone/{SUITE}", env=elsewhere)
    Path(".git/clone", LEDGER).rename("once.db")
    cached = sl.sql("SELECT suite, version, git_commit, hash FROM suite_versions ORDER BY seq").rows
    assert hashes("always.db") == hashes("sometimes.db") == hashes("once.db")
    assert [tuple(row.values()) for row in cached] == hashes("once.db")
    assert len(cached) > 8


def test_a_suite_in_memory_is_recorded_as_ever(recorded):
    suite = sl.MemorySuite("built", [scenario("one", "find")])
    assert sl.rebuild(suite, tools=["find"]).appended
    assert query("SELECT count(*) FROM suite_versions WHERE suite = 'built'") == [(1,)]


def test_dropping_for_an_unknown_name_writes_the_file_and_changes_no_past_commit(recorded):
    put("odd-1", "unheard-of")
    added_in = committed()
    assert warned(run(sl.rebuild, drop_unknown=True), "git cannot show")
    committed()
    assert (versions()[1:], dropped()) == ([(added_in, 0), (None, 1)], ["odd-1"])


def test_an_export_is_what_record_would_write_and_a_damaged_file_still_gives_one(recorded):
    lose("quote")
    committed()
    lose("find")
    assert sl.export_ledger("lagging.jsonl").records == 2
    sl.record()
    query("DROP TRIGGER entries_update")
    sl.export_ledger("damaged.jsonl")
    assert Path("lagging.jsonl").read_bytes() == Path("damaged.jsonl").read_bytes()


def test_a_file_that_git_lacked_is_read_once_it_is_there(recorded):
    lose("quote")
    committed()
    blob = git("rev-parse", "HEAD:tools.txt").strip()
    regain("quote")
    committed()
    Path(".git/objects", blob[:2], blob[2:]).rename(".git/aside")
    assert warned(run(sl.check), "cannot read the object")
    Path(".git/aside").rename(Path(".git/objects", blob[:2], blob[2:]))
    assert kinds("quote-1") == ["added", "drop", "restore"]


def test_every_kind_of_suite_is_restored_and_renamed_without_the_file():
    team = Team().start(rebuild=False)
    SETTINGS.write_text('record = "from-git"\n' + SETTINGS.read_text())
    committed()
    before = team.contents()
    team.delete("quote-1")
    committed()
    for one in sl.read_settings():
        sl.restore(one.suite, "quote-1", **one.options)
        sl.rename_key(one.suite, "find-1", "search-1", **one.options)
    assert team.contents() == before | {"find-1": before["find-1"] | {"scenario_key": "search-1"}}
    assert not LEDGER.exists()
    committed()
    assert len(sl.sql("SELECT * FROM key_links WHERE old_key <> key").rows) == 3


def test_a_key_that_is_renamed_after_an_edit_is_linked_in_the_file(recorded):
    put("find-1", "find", instruction="Look for it once more.")
    assert warned(run(sl.rename_key, "find-1", "search-1"), "git cannot show")
    committed()
    assert keys(sl.history("search-1").formerly) == ["find-1"]
