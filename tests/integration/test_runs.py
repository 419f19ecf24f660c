"""Importing, listing and comparing runs, through drops, renames and moves."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import add_run, stored, suite_of, write_outcomes
from scenario_ledger.runs.lineup import line_up
from scenario_ledger.store.connection import Store
from scenario_ledger.store.runs import copy_runs, read_runs, runs_damage, runs_of_key
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.timeline import former_keys, present_key, timeline, timelines
from support import LEDGER, cli, cli_json, fails, query, scenario, tamper, without, write_json

SUITE = "suite.json"
ALL_PASS = {"find": "pass", "small": "pass", "quote": "pass", "big": "pass"}


def rename(old, new):
    sl.rename_key(SUITE, old, new, tools=["find"])


def rewrite(path=SUITE, **names):
    """Edit a suite by hand so that it has these keys and names, and rebuild it."""
    write_json(path, [scenario(name, "find", scenario_key=key) for key, name in names.items()])
    sl.rebuild(path, tools=["find"])


def runs_of(key, suite=SUITE):
    with read_ledger(LEDGER) as store:
        return [(one.run.label, one.key, one.outcome) for one in runs_of_key(store, suite, key)]


def whys(absences):
    return {absence.key: absence.why for absence in absences}


def test_dropping_hard_scenarios_raises_the_raw_rate_but_not_the_common_one(project):
    add_run("before", find="pass", small="fail", quote="pass", big="fail")
    project.rebuild(without("discount"), agent_version="v2")
    add_run("during", find="pass", quote="pass")
    found = sl.compare_runs()
    assert (found.old.passed, found.old.total, found.new.passed, found.new.total) == (2, 4, 2, 2)
    assert dict(found.common) == {"total": 2, "old_passed": 2, "new_passed": 2}
    why = "dropped in version 2: agent v2 no longer has `discount`"
    assert whys(found.only_old) == {"small": why, "big": why}
    assert found.regressed == found.fixed == found.changed == found.only_new == found.warnings == []

    project.rebuild()
    add_run("after", find="error", small="pass", quote="pass", big="fail")
    assert whys(sl.compare_runs().only_new) == {"small": why, "big": why}
    across = sl.compare_runs("before", "after")
    assert (across.regressed, across.fixed, across.common.total) == (["find"], ["small"], 4)
    assert runs_of("small") == [("before", "small", "fail"), ("after", "small", "pass")]


def test_each_kind_of_gap_says_why_and_edits_are_marked(project):
    add_run("old", **ALL_PASS)
    project.delete("quote")
    project.add(scenario("extra", "find"))
    project.edit("find", instruction="Harder.")
    project.rebuild()
    add_run("new", find="fail", small="skip", extra="pass")
    found = sl.compare_runs()
    gaps = whys(found.only_old)
    assert gaps.pop("quote").startswith("removed in version 2")
    assert gaps == {
        "small": "the run skipped it",
        "big": "it was live, but the run has no result for it",
    }
    assert whys(found.only_new) == {"extra": "not added until version 2"}
    assert found.changed == found.regressed == ["find"]
    assert "would not show: `small`, `big`" in found.warnings[0]


def test_a_key_passes_if_all_its_trials_that_ran_pass(project):
    run = add_run(find="pass skip pass", small="pass fail error", quote="skip", big="pass error")
    assert (run.results, run.passed, run.failed, run.skipped) == (9, 4, 3, 2)
    assert query("SELECT passed, failed FROM runs") == [(4, 3)]
    with read_ledger(LEDGER) as store:
        (lined_up,) = line_up(store, SUITE, read_runs(store)).runs
        (small,) = runs_of_key(store, SUITE, "small")
    assert lined_up.outcomes == {"find": "pass", "small": "fail", "big": "error"}
    assert list(lined_up.gaps) == ["quote"]
    assert (small.outcome, small.passed, small.trials) == ("fail", 1, 3)


def test_a_second_import_does_nothing_even_in_a_later_version(project):
    file = write_outcomes(**ALL_PASS)
    (first,) = sl.import_runs(file, label="one").runs
    project.rebuild(without("discount"))
    before = LEDGER.read_bytes()
    Path("copy.txt").write_bytes(Path(file).read_bytes().replace(b"\n", b"\r\n"))
    again = sl.import_runs("copy.txt", label="two")
    assert [(r.run, r.version, r.already_imported) for r in again.runs] == [(first.run, 1, True)]
    assert "with the label `one`" in again.warnings[0]
    assert LEDGER.read_bytes() == before
    assert [run.label for run in sl.list_runs()] == ["one"]


def test_results_equal_to_an_earlier_run_warn_that_they_are_not_the_last(project):
    first = add_run(find="fail")
    assert sl.import_runs(write_outcomes(find="fail")).warnings == []
    add_run(find="pass")
    (warning,) = sl.import_runs(write_outcomes(find="fail")).warnings
    assert f"equal the earlier run `{first.run}`" in warning


def test_a_run_that_skips_what_is_dropped_gets_no_warning(project):
    project.rebuild(without("discount"))
    assert (
        sl.import_runs(write_outcomes(**ALL_PASS | {"small": "skip", "big": "skip"})).warnings == []
    )


def test_a_run_whose_keys_fit_another_version_gets_a_warning(project):
    def warnings(note, at=None, **outcomes):
        return " ".join(sl.import_runs(write_outcomes(note=note, **outcomes), at=at).warnings)

    project.rebuild(without("discount"))
    assert "fit version 1 better than version 2" in warnings("a", **ALL_PASS)
    assert warnings("b", at="v1", **ALL_PASS) == ""
    project.rebuild()
    assert "fit version 2 better than version 3" in warnings("c", find="pass", quote="pass")
    assert warnings("part of the suite", find="pass") == ""
    assert [run.version for run in sl.list_runs()] == [2, 1, 3, 3]
    for version in (0, 4):
        with fails("version_not_found"):
            add_run(at=version, find="pass")


def test_unmatched_results_are_listed_and_one_bad_file_stops_all(project):
    good = write_outcomes("good.csv", find="pass", stranger="fail fail")
    with fails("no_key_matches", "bad.csv has results for `nobody`"):
        sl.import_runs([good, write_outcomes("bad.csv", nobody="pass")])
    assert stored() == []
    result = sl.import_runs([good, good])
    assert [(run.unmatched, run.already_imported) for run in result.runs] == [
        (["stranger"], False),
        (["stranger"], True),
    ]
    assert "Left out 2 results" in result.warnings[0]
    assert stored() == [("find", "pass")]


def test_runs_are_chosen_by_id_label_or_order(project):
    with fails("run_not_found", "there is none"):
        sl.compare_runs()
    first = add_run("main", find="pass")
    second = add_run("main", find="fail")
    third = add_run("branch", find="error")

    def chosen(*names):
        found = sl.compare_runs(*names)
        return found.old.run, found.new.run

    assert chosen() == chosen("main") == chosen(None, "branch") == (second.run, third.run)
    assert chosen(first.run[:6], "main") == (first.run, second.run)
    with fails("run_not_found", "Did you mean `branch`"):
        chosen("main", "brunch")


def test_the_last_run_alone_is_compared_with_the_one_before_it(project):
    add_run("before", find="pass")
    with fails("run_not_found", "none before `before`"):
        sl.compare_runs("before")
    add_run("after", find="fail")
    found = sl.compare_runs("after", max_regressions=0)
    assert (found.old.label, found.regressed, found.ok) == ("before", ["find"], False)
    assert found.warnings == ["`after` is the last run, so it is taken as the new one."]
    assert sl.compare_runs("before").warnings == []


def timed(name, outcome, started_at):
    Path(name).write_text(f"key,outcome,started_at,note\nfind,{outcome},{started_at},{name}\n")
    return name


def test_several_files_are_added_in_the_order_that_they_started(project):
    files = [
        timed("run-10.csv", "fail", "2026-01-10T00:00:00Z"),
        timed("run-8.csv", "error", ""),
        timed("run-9.csv", "pass", "2026-01-10T01:00:00+02:00"),
    ]
    result = sl.import_runs(files)
    assert [run.file for run in result.runs] == files
    assert [run.run for run in sl.list_runs()] == [run.run for run in result.runs[::-1]]
    assert result.warnings[0].endswith("The last is run-10.csv.")
    assert sl.import_runs(files).warnings == []


@pytest.mark.parametrize(
    ("second_start", "is_backwards"),
    [
        ("2026-01-10T11:59:59Z", True),
        ("2026-01-10T12:00:00Z", False),
        ("2026-01-10T04:00:00", False),  # a local time, which may be later
        ("2026-01-09T12:00:00", True),
        ("", False),
    ],
)
def test_a_new_run_that_started_before_the_old_gets_a_warning(project, second_start, is_backwards):
    sl.import_runs(timed("one.csv", "fail", "2026-01-10T12:00:00Z"))
    sl.import_runs(timed("two.csv", "pass", second_start))
    found = sl.compare_runs()
    other_way = f"`{found.new.run} {found.old.run}`"
    assert [other_way in warning for warning in found.warnings] == [True] * is_backwards


def test_a_dropped_scenario_that_still_ran_regresses_with_a_warning(project):
    add_run("old", **ALL_PASS)
    project.rebuild(without("discount"))
    add_run("new", find="pass", quote="pass", big="fail", small="skip")
    found = sl.compare_runs(max_regressions=0)
    assert (found.regressed, found.ok) == (["big"], False)
    assert whys(found.only_old)["small"].startswith("dropped in version 2")
    (warning,) = found.warnings
    assert "dropped or removed by version 2, and these count as regressed: `big`" in warning


def test_an_error_that_fits_no_scenario_is_told_and_its_gap_can_fail_the_gate(project):
    add_run("old", **ALL_PASS)
    file = write_outcomes(find="pass", test_discounts="error", test_unit="pass")
    warning = sl.import_runs(file).warnings[-1]
    assert "no comparison will count them: `test_discounts`." in warning
    assert "lacks 3 live scenarios" in warning
    lenient = cli("runs", "compare", "--max-regressions", 0)
    assert "but 3 live scenarios did not run" in lenient.stdout
    assert "3 unrun scenarios" in cli("runs", "compare", "--max-unrun", 2, expect=1).stderr
    assert sl.compare_runs(max_unrun=3).ok
    with fails("no_key_matches", "may have failed to load"):
        add_run(test_discounts="error")


def test_the_last_two_runs_are_never_of_different_suites():
    suite_of("a", path="one.json")
    suite_of("a", path="two.json")
    add_run("x", suite="one.json", a="pass")
    add_run("y", suite="one.json", a="fail")
    assert sl.compare_runs().regressed == ["a"]
    add_run("z", suite="two.json", a="pass")
    with fails("suite_required"):
        sl.compare_runs()
    assert sl.compare_runs(suite="one.json").regressed == ["a"]
    assert sl.compare_runs("y", "z").common.total == 0
    assert len(sl.list_runs()) == 3 and len(sl.list_runs(suite="two.json")) == 1


def test_max_regressions_gates_and_never_passes_on_nothing(project):
    add_run("a", find="pass", small="pass")
    add_run("b", find="fail", small="pass")
    assert "1 scenario regressed" in cli("runs", "compare").stdout
    assert sl.compare_runs(max_regressions=1).ok
    gated = cli_json("runs", "compare", "--max-regressions", 0, expect=1)
    assert (gated["regressed"], gated["ok"]) == (["find"], False)
    add_run("c", find="skip", big="pass")
    assert not sl.compare_runs(max_regressions=5).ok


def test_the_ledger_option_reaches_the_subcommands(project):
    LEDGER.rename("other.db")
    done = cli("--ledger", "other.db", "runs", "import", write_outcomes(find="pass"))
    assert "1 result, 1 passed, 0 failed" in done.stdout
    assert len(cli_json("runs", "--ledger", "other.db", "list")["runs"]) == 1
    assert SUITE in cli("runs", "list", "--ledger", "other.db").stdout


def test_results_follow_a_renamed_key_and_a_rename_is_no_edit():
    suite_of("a", "other")
    add_run("one", a="pass", other="pass")
    rename("a", "b")
    rename("b", "c")
    add_run("two", c="fail", other="pass")
    add_run("late", a="error", other="pass")
    found = sl.compare_runs("one", "two")
    assert (found.regressed, found.changed, found.only_old, found.only_new) == (["c"], [], [], [])
    assert runs_of("c") == [("one", "a", "pass"), ("two", "c", "fail"), ("late", "a", "error")]
    with read_ledger(LEDGER) as store:
        assert line_up(store, SUITE, read_runs(store)).keys == ["c", "other"]
        assert [former.old_key for former in former_keys(store, SUITE, "c")] == ["a", "b"]
        assert present_key(store, SUITE, "a") == (SUITE, "c")


def test_a_key_renamed_and_renamed_back_has_one_line_of_runs():
    suite_of("a")
    add_run("one", a="pass")
    rewrite(b="The a")
    add_run("two", b="fail")
    rewrite(a="The a")
    assert runs_of("a") == [("one", "a", "pass"), ("two", "b", "fail")]
    assert sl.compare_runs().regressed == ["a"]


def test_a_renamed_key_that_returns_starts_a_line_of_its_own():
    suite_of("a")
    add_run("one", a="pass")
    rename("a", "b")
    rewrite(b="The a", a="The a")
    add_run("two", a="fail", b="pass")
    assert runs_of("b") == [("one", "a", "pass"), ("two", "b", "pass")]
    found = sl.compare_runs()
    assert (found.common.total, found.regressed, list(whys(found.only_new))) == (1, [], ["a"])


def test_a_rewritten_scenario_that_is_linked_later_lines_up_as_edited():
    suite_of("a")
    add_run("one", a="pass")
    rewrite(b="Quite another thing")
    add_run("two", b="fail")
    assert sl.compare_runs().common.total == 0
    sl.rename_key(SUITE, "a", "b", link=True, tools=["find"])
    found = sl.compare_runs()
    assert found.regressed == found.changed == ["b"]


@pytest.mark.parametrize("order", [1, -1], ids=["source first", "target first"])
def test_results_follow_a_move_between_suites(order):
    rewrite("old.json", moves="Moves", stays="Stays there")
    rewrite(stays="Stays here")
    add_run("there", suite="old.json", moves="pass", stays="pass")
    edits = [
        ("old.json", {"stays": "Stays there"}),
        (SUITE, {"stays": "Stays here", "moves": "Moves"}),
    ]
    for path, names in edits[::order]:
        rewrite(path, **names)
    add_run("here", suite=SUITE, moves="fail", stays="fail")
    assert runs_of("moves") == [("there", "moves", "pass"), ("here", "moves", "fail")]
    found = sl.compare_runs("there", "here")
    assert (found.regressed, found.changed) == (["moves"], [])
    assert whys(found.only_old) == {"old.json:stays": "it was in `old.json`"}


def test_a_scenario_renamed_while_dropped_keeps_the_reason_for_its_gap(project):
    add_run("one", **ALL_PASS)
    project.rebuild(without("discount"))
    sl.rename_key(SUITE, "big", "bigger", tools=without("discount"))
    sl.rename_key(SUITE, "bigger", "large", tools=without("discount"))
    add_run("two", find="pass", quote="pass")
    why = "dropped in version 2: the agent no longer has `discount`"
    assert whys(sl.compare_runs().only_old) == {"small": why, "large": why}


def test_a_run_matched_by_name_is_still_known_after_a_rename():
    suite_of("a")
    file = write_outcomes(**{"The a": "pass"})
    sl.import_runs(file)
    rename("a", "b")
    assert sl.import_runs(file).runs[0].already_imported


def test_the_runs_of_a_key_scan_no_table():
    suite_of("a")
    add_run(a="pass")
    rename("a", "b")
    statements = []
    with read_ledger(LEDGER) as store:
        store.connection.set_trace_callback(statements.append)
        assert len(runs_of_key(store, SUITE, "b")) == 1
        store.connection.set_trace_callback(None)
    with closing(sqlite3.connect(LEDGER)) as plain:
        plans = [
            row[-1] for one in statements for row in plain.execute(f"EXPLAIN QUERY PLAN {one}")
        ]
    assert any("(run_seq=? AND key=?)" in step for step in plans)
    scans = [step for step in plans if step.startswith("SCAN")]
    assert [step for step in scans if not re.search("VIRTUAL|CONSTANT|back|subquery", step)] == []


def test_copying_adds_only_the_runs_that_are_lacking(project):
    add_run("shared", find="pass")
    Path("trunk.db").write_bytes(LEDGER.read_bytes())
    add_run("branch", find="fail")
    project.rebuild(without("quote"), ledger="trunk.db")
    with read_ledger(LEDGER) as source, Store.open(Path("trunk.db").resolve()) as target:
        for expected in (1, 0):
            with target.writing():
                assert copy_runs(source, target, lambda _, version: version + 1) == expected
        assert runs_damage(target) is None
    copied = [(run.label, run.version, run.failed) for run in sl.list_runs(ledger="trunk.db")]
    assert copied == [("shared", 1, 0), ("branch", 2, 1)]


@pytest.mark.parametrize(
    ("statement", "damage"),
    [
        ("UPDATE imported_results SET outcome = 'pass'", "does not match its digest"),
        ("DELETE FROM imported_results WHERE seq = 1", "does not match its digest"),
        ("UPDATE imported_results SET key = x'00'", "not text"),
        ("UPDATE imported_runs SET version = 7", "not in the ledger"),
        ("DELETE FROM imported_runs WHERE seq = 1", "a run was deleted"),
        ("DELETE FROM imported_runs WHERE seq = 2", "belongs to no run"),
    ],
)
def test_damage_to_a_run_is_found(project, statement, damage):
    add_run(find="pass", big="fail")
    add_run(find="pass")
    tamper(statement)
    with read_ledger(LEDGER) as store:
        assert damage in runs_damage(store)


def test_results_that_powershell_saved_as_utf_16(project):
    Path("run.csv").write_text("key,outcome\r\nfind,pass\r\n", "utf-16")
    assert sl.import_runs("run.csv").runs[0].passed == 1


def test_a_ledger_with_no_links_gives_the_steps_of_the_timeline_view(project):
    project.edit("find", instruction="Harder.")
    project.rebuild(["find"])
    project.rebuild()
    with read_ledger(LEDGER) as store:
        lives = timelines(store, SUITE)
        assert lives == {key: timeline(store, SUITE, key) for key in project.names()}
    assert [it.kind for it in lives["quote"]] == ["added", "drop", "restore"]
