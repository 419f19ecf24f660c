"""What reports say of runs."""

import json
from pathlib import Path

import pytest

import scenario_ledger as sl
from report_support import as_github_would, import_run, told
from support import cli, fails, tamper, without

both_formats = pytest.mark.parametrize("format", ["md", "html"])


@pytest.fixture
def flattering(project):
    """Both failing scenarios are dropped between two runs."""
    import_run("before", {"find": "pass", "small": "fail", "quote": "pass", "big": "error"})
    project.rebuild(without("discount"))
    import_run("during", {"find": "pass", "quote": "pass"})
    return project


def history():
    return sl.report().suites[0].run_history


def test_markdown_compares_the_last_two_runs_in_a_few_lines(flattering):
    assert (
        "From the run `before` (version 1) to `during` (version 2). **No evidence of a change: "
    ) in sl.report().render("md")
    assert (
        "The raw rate went from 50% to 100%: +50.0 points from scenarios that were dropped or left "
        "out.\n\n"
        "- On common scenarios: 100% (2 of 2) → 100% (2 of 2)\n"
        "- Raw: 50% (2 of 4) → 100% (2 of 2)\n"
        "- 2 missing from the new run: dropped in version 2: the agent no longer has `discount` "
        "(`small`, `big`)\n\n"
    ) in sl.report().render("md")


@both_formats
def test_regressions_fixes_and_edits_in_between_are_named(project, format):
    import_run("old", {"find": "pass", "small": "fail", "quote": "pass", "big": "pass"})
    project.edit("quote", instruction="Hurry.")
    project.rebuild()
    import_run("new", {"find": "fail", "small": "pass", "quote": "fail", "big": "pass"})
    text = told(format).replace("(", "").replace(",", "")
    for words in ("No evidence", "2 regressed find quote", "1 fixed small", "between quote"):
        assert words in text
    assert "only because" not in text


def test_the_grid_has_an_outcome_or_a_reason_in_every_cell(flattering):
    flattering.rebuild()
    import_run("after", {"find": "skip", "small": "pass", "quote": "fail"})
    found = history()
    grid = {key: [found.cells[at] for at in row] for key, row in found.grid.items()}
    assert {key: [cell.kind for cell in row] for key, row in grid.items()} == {
        "find": ["pass", "pass", "skipped"],
        "small": ["fail", "dropped", "pass"],
        "quote": ["pass", "pass", "fail"],
        "big": ["error", "dropped", "not_run"],
    }
    assert "no longer has `discount`" in grid["big"][1].why
    assert found.comparison == sl.compare_runs()
    assert [(it.passed, it.total, it.common_passed) for it in found.runs] == [
        (2, 4, 1),
        (2, 2, 1),
        (1, 2, 0),
    ]


def test_the_common_line_ends_as_the_comparison_does_and_no_gap_moves_it(project):
    import_run("one", {"find": "pass", "small": "fail", "big": "skip"})
    import_run("two", {"find": "pass", "small": "skip", "big": "pass"})
    import_run("three", {"find": "pass", "small": "pass", "big": "pass"})
    import_run("four", {"find": "pass", "small": "pass", "big": "fail"})
    found = history()
    assert found.common == found.comparison.common.total == 3
    line = [(it.common_passed, it.common_carried) for it in found.runs]
    assert line == [(2, 1), (2, 1), (3, 0), (2, 0)]
    assert "its previous result counts" in told("html")


@both_formats
def test_the_warnings_of_the_comparison_are_told(project, format):
    import_run("old", {"find": "pass", "big": "pass"})
    import_run("new", {"find": "pass"})
    assert "a regression there would not show: big" in told(format)


@both_formats
@pytest.mark.parametrize(("at", "start"), [(1, ""), (2, "2020-01-01")], ids=["version", "start"])
def test_a_backfilled_run_is_shown_in_its_place(project, format, at, start):
    project.rebuild(without("discount"))
    import_run("today", {"find": "fail"})
    Path("old.csv").write_text(f"key,outcome,started_at\nfind,pass,{start}\n")
    sl.import_runs("old.csv", label="backfill", at=at)
    assert [run.label for run in history().runs] == ["backfill", "today"]
    assert "1 regressed" in told(format)
    assert "backfill was imported last" in told(format)


def test_runs_that_share_a_label_get_their_date_or_their_id(project):
    for label, start in (("ci", "01T09"), ("ci", "02T09"), ("ci", "02T10"), ("main", "03T09")):
        Path("run.csv").write_text(f"key,outcome,started_at\nfind,pass,2026-01-{start}:00\n")
        sl.import_runs("run.csv", label=label)
    ids = [f"ci {run.run[:6]}" for run in sl.list_runs()[1:3]]
    assert [run.name for run in history().runs] == ["ci 2026-01-01", *ids, "main"]
    assert all(f"From the run {ids[1]} " in told(format) for format in ("md", "html"))


def test_an_early_run_with_nothing_in_common_does_not_empty_the_chart(project):
    for label, key in (("smoke", "big"), ("monday", "find"), ("tuesday", "find")):
        import_run(label, {key: "fail" if label == "monday" else "pass"})
    assert [it.common_passed for it in history().runs] == [None, 0, 1]
    assert "1 scenario that the last two runs both ran" in told("html")


@both_formats
def test_one_run_disjoint_runs_and_a_run_of_skips_are_told_as_such(project, format):
    assert history() is None
    import_run("first", {"find": "pass", "small": "pass", "big": "fail"})
    assert "Its pass rate is 66.7% (2 of 3)" in told(format)
    import_run("second", {"quote": "pass"})
    assert "cannot be compared" in told(format)
    import_run("third", {"quote": "skip"})
    assert "none ran" in told(format)


def test_a_label_stays_text(project):
    label = "</li><img src=x> @someone `a` [b](c)"
    for outcome in ("pass", "fail"):
        import_run(label, {"find": outcome})
    assert not {"img", "a"} & set(as_github_would(sl.report().render("md")).tags)
    assert "<img" not in sl.report().render("html")


def test_no_report_vouches_for_an_altered_run(flattering):
    tamper("UPDATE imported_results SET outcome = 'pass' WHERE key = 'big'")
    with fails("ledger_damaged"):
        sl.report()


def test_the_demo_has_runs_before_during_and_after_the_drop():
    cli("demo", "demo")
    report = json.loads(sl.report(ledger="demo/.scenario-ledger.db").render("json"))
    found = report["suites"][0]["run_history"]
    assert [found["cells"][at]["kind"] for at in found["grid"]["loyalty-discount"]] == [
        "fail",
        "dropped",
        "pass",
    ]
