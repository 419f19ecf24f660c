"""What reports say of runs."""

import json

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
        "From the run `before` (version 1) to `during` (version 2). **Of the 2 scenarios that both "
        "ran, just as many passed. The raw rate rose only because different scenarios ran.**\n\n"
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
    for words in ("1 fewer passed", "2 regressed find quote", "1 fixed small", "between quote"):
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


def test_an_early_run_with_nothing_in_common_does_not_empty_the_chart(project):
    for label, key in (("smoke", "big"), ("monday", "find"), ("tuesday", "find")):
        import_run(label, {key: "fail" if label == "monday" else "pass"})
    assert [it.common_passed for it in history().runs] == [None, 0, 1]
    assert "1 scenario common to the last 2 runs" in told("html")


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
