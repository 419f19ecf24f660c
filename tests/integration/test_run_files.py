"""Results as people have them: shards, retries, several models or suites, and never imported."""

import json
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import add_run, stored, suite_of, write_outcomes
from support import LEDGER, cli, cli_json, fails, query, without

ALL_PASS = {"find": "pass", "small": "pass", "quote": "pass", "big": "pass"}


def write(name, *lines):
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def junit(*cases):
    """A case is its name and its properties."""
    body = "".join(
        f'<testcase name="{name}"><properties>'
        + "".join(f'<property name="{field}" value="{it}"/>' for field, it in properties.items())
        + "</properties></testcase>"
        for name, properties in cases
    )
    return write("results.xml", f"<testsuite>{body}</testsuite>")


class TestJoin:
    def test_shards_and_a_retry_are_one_run_and_only_errors_are_replaced(self, project):
        files = [
            write_outcomes("1.csv", find="pass error error", small="fail"),
            write_outcomes("2.csv", quote="error", big="error"),
            write_outcomes("3.csv", find="pass", small="pass", quote="fail", big="skip"),
        ]
        (run,) = cli_json("runs", "import", *files, "--join", "--label", "pr")["runs"]
        assert run["label"] == "pr"
        assert stored() == [
            *(("big", "error"), ("big", "skip")),
            *(("find", "pass"), ("find", "error"), ("find", "pass")),
            ("quote", "fail"),
            *(("small", "fail"), ("small", "pass")),
        ]
        assert sl.import_runs("?.csv").runs[0].already_imported
        assert sl.import_runs([*files, "./1.csv"], join=True).runs[0].already_imported

    def test_later_goes_by_the_start_and_a_retried_trial_keeps_its_number(self, project):
        header = "key,outcome,trial,started_at"
        retry = write("a.csv", header, "find,pass,1,2026-01-06")
        first = write("b.csv", header, "find,error,0,2026-01-05", "find,error,1,2026-01-05")
        (run,) = sl.import_runs([retry, first], join=True).runs
        assert stored("trial, outcome") == [(0, "error"), (1, "pass")]
        assert run.started_at == "2026-01-05T00:00:00"

    def test_what_a_resumed_run_repeats_counts_once(self, project):
        def log(name, *samples):
            return write(name, json.dumps({"eval": {"task_id": "t"}, "samples": samples}))

        done = {"id": "find", "scores": {"s": {"value": "C"}}}
        files = (
            log("1.json", done, {"id": "big", "error": "down"}),
            log("2.json", done, done | {"id": "big"}),
        )
        sl.import_runs(files, join=True)
        assert stored() == [("big", "pass"), ("find", "pass")]

    def test_a_shard_may_match_nothing_but_may_not_be_empty(self, project):
        files = [write_outcomes("1.csv", find="pass"), write_outcomes("2.csv", unit="pass")]
        assert sl.import_runs(files, join=True).runs[0].unmatched == ["unit"]
        with fails("bad_input", "3.csv: it holds no results"):
            sl.import_runs([*files, write_outcomes("3.csv")], join=True)


def table_of_models(results):
    return write(
        "models.csv", "key,model,outcome", *(f"{key},{model},pass" for key, model in results)
    )


def promptfoo_of_models(results):
    rows = (
        {"success": True, "testCase": {"description": key}, "provider": {"id": "x", "label": model}}
        for key, model in results
    )
    return write("models.jsonl", *map(json.dumps, rows))


def pytest_of_models(results):
    return junit(*((f"test[{model}-{key}]", {}) for key, model in results))


def properties_of_models(results):
    return junit(*((key + model, {"scenario_key": key, "model": model}) for key, model in results))


@pytest.mark.parametrize(
    "form", [table_of_models, promptfoo_of_models, pytest_of_models, properties_of_models]
)
def test_a_variant_is_picked_from_a_file_of_several_models(project, form):
    file = form([(key, model) for key in ALL_PASS for model in ("gpt-4", "gpt-5")])
    both = sl.import_runs(file)
    assert both.runs[0].results == 8
    assert "results of `gpt-4`, `gpt-5`" in both.warnings[0]
    for model in ("gpt-4", "gpt-5"):
        one = sl.import_runs(file, variant=model)
        assert (one.runs[0].results, one.runs[0].already_imported, one.warnings) == (4, False, [])
    with fails("usage", "no variant `gpt`, only `gpt-4`, `gpt-5`"):
        sl.import_runs(file, variant="gpt")


def test_numbered_trials_are_no_variants(project):
    file = junit(*((f"test[{key}-trial{n}]", {}) for key in ALL_PASS for n in (0, 1)))
    assert sl.import_runs(file).warnings == []
    with fails("usage", "names no model"):
        sl.import_runs(file, variant="trial0")


class TestSeveralSuites:
    @pytest.fixture(autouse=True)
    def two_suites(self):
        suite_of("refund", "hello", path="billing.json")
        suite_of("parcel", "hello", path="support.json")

    def results(self):
        return query("SELECT suite, key FROM run_results ORDER BY 1, 2")

    def test_each_suite_gets_the_results_that_fit_it(self):
        file = junit(("t[refund]", {}), ("t[parcel]", {}), ("unit", {}))
        done = cli("runs", "import", file, "--label", "pr")
        assert self.results() == [("billing.json", "refund"), ("support.json", "parcel")]
        assert "(pr) of support.json, version 1: 1 result" in done.stdout
        assert "Left out 1 result" in done.stderr and "parcel" not in done.stderr

    def test_a_key_of_two_suites_needs_one_to_be_named(self):
        with fails("suite_required", "`hello`, which is in `billing.json`, `support.json`"):
            sl.import_runs(write_outcomes(refund="pass", hello="pass"))
        file = junit(
            ("a", {"scenario_key": "hello", "scenario_suite": "billing.json"}),
            ("b", {"scenario_key": "hello", "scenario_suite": "support.json"}),
        )
        assert sl.import_runs(file, suite="support.json").warnings == []
        assert self.results() == [("support.json", "hello")]
        assert [run.already_imported for run in sl.import_runs(file).runs] == [False, True]
        assert self.results() == [("billing.json", "hello"), ("support.json", "hello")]

    def test_a_compared_file_is_of_the_other_runs_suite(self):
        add_run("main", suite="support.json", parcel="pass", hello="pass")
        file = write_outcomes(parcel="fail", refund="pass")
        assert sl.compare_runs("main", file).regressed == ["parcel"]
        with fails("suite_required", "has results of `billing.json`, `support.json`"):
            sl.compare_runs(file, file)


class TestComparingFiles:
    def test_a_file_or_a_glob_is_compared_and_nothing_is_written(self, project):
        add_run("main", **ALL_PASS)
        write_outcomes("pr-1.csv", find="fail", small="error")
        write_outcomes("pr-2.csv", small="pass", quote="pass", big="pass")
        before = LEDGER.read_bytes()
        found = cli_json("runs", "compare", "main", "pr-*.csv", "--max-regressions", 0, expect=1)
        assert (found["regressed"], found["new"]["total"]) == (["find"], 4)
        assert sl.compare_runs("pr-*.csv").regressed == ["find"]
        assert sl.compare_runs(Path("pr-1.csv"), "pr-2.csv").fixed == ["small"]
        piped = cli_json("runs", "compare", "main", "-", stdin="key,outcome\nbig,fail\n")
        assert piped["regressed"] == ["big"]
        assert LEDGER.read_bytes() == before
        with fails("run_not_found", "no file has that name"):
            sl.compare_runs("main", "absent-*.csv")

    def test_a_label_outranks_a_file_of_its_name(self, project):
        add_run("main", **ALL_PASS)
        write_outcomes("main", find="fail")
        assert sl.compare_runs("main", Path("main")).regressed == ["find"]

    def test_an_old_file_is_of_the_version_that_it_fits_or_was_imported_at(self, project):
        sl.import_runs(write_outcomes("imported.csv", **ALL_PASS))
        project.rebuild(without("discount"))
        project.edit("find", instruction="Harder.")
        project.rebuild()
        new = write_outcomes("new.csv", **ALL_PASS)
        found = sl.compare_runs("imported.csv", new)
        assert (found.old.version, found.new.version, found.changed) == (1, 3, ["find"])
        found = sl.compare_runs(write_outcomes("during.csv", find="pass", quote="pass"), new)
        assert [it.key for it in found.came_back] == ["small", "big"]

    @pytest.mark.parametrize("is_imported", [False, True])
    def test_a_case_edited_since_the_last_rebuild_is_not_fixed(self, project, is_imported):
        add_run("main", **ALL_PASS | {"find": "fail"})
        add_run("earlier", **ALL_PASS)
        project.edit("find", instruction="Easier.")
        new = add_run("pr", **ALL_PASS).run if is_imported else write_outcomes(**ALL_PASS)
        before = LEDGER.read_bytes()
        found = sl.compare_runs("main", new)
        assert (found.changed, found.fixed, found.split.edited) == (["find"], [], 0.25)
        assert ["since the last rebuild" in it for it in found.warnings] == [True] * is_imported
        assert LEDGER.read_bytes() == before
        add_run("later", **ALL_PASS)
        assert sl.compare_runs("main", "earlier").fixed == ["find"]

    def test_an_old_file_is_of_the_suite_before_such_an_edit(self, project):
        old = write_outcomes("old.csv", **ALL_PASS | {"find": "fail"})
        project.edit("find", instruction="Easier.")
        assert sl.compare_runs(old, write_outcomes(**ALL_PASS)).changed == ["find"]

    def test_a_suite_that_does_not_read_gets_a_warning_and_runs_are_still_compared(self, project):
        add_run("main", **ALL_PASS)
        project.path.write_text("[{")
        found = sl.compare_runs("main", write_outcomes(**ALL_PASS | {"find": "fail"}))
        assert found.regressed == ["find"]
        assert "would not show" in found.warnings[0] and "suite.json" in found.warnings[0]

    def test_a_variant_is_picked_from_a_compared_file(self, project):
        add_run("main", **ALL_PASS)
        file = write("models.csv", "key,model,outcome", "find,a,pass", "find,b,fail")
        assert sl.compare_runs("main", file, variant="a").regressed == []
        assert "--variant" in sl.compare_runs("main", file).warnings[0]
        with fails("usage", "picks from a file"):
            sl.compare_runs("main", "main", variant="a")
