"""Results that other people's programs wrote. Without those files, these are skipped."""

import json
import shutil
from itertools import combinations, permutations
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import stored, suite_of
from support import SAMPLES, cli_json, needs_samples, read_json, write_json

pytestmark = needs_samples

PYTEST_KEYS = (
    "status init skipped xfailed setup-error fails-then-teardown-error café a[b]::c dup flaky"
)
OLD_PYTEST_KEYS = (
    "test_check_shape_compatibility test_get_available_devices test_get_col_info test_rsh_events "
    "test_rsh_with_non_zero_exit_code"
)


def counts(sample):
    (run,) = sl.import_runs(SAMPLES / sample).runs
    assert run.unmatched == []
    return run.results, run.passed, run.failed


@pytest.mark.parametrize(
    ("sample", "keys", "expected"),
    [
        ("made/adk_git.evalset_result.json", "status init", (4, 2, 2)),
        ("results/trpc_camel.evalset_result.json", "calc_add calc_multiply", (2, 2, 0)),
        ("made/pytest.junit.xml", PYTEST_KEYS, (11, 6, 3)),
        ("results/pytest_old.junit.xml", OLD_PYTEST_KEYS, (5, 3, 1)),
    ],
)
def test_a_file_imports_with_its_own_counts(sample, keys, expected):
    suite_of(*keys.split())
    assert counts(sample) == expected


def test_pytest_names_give_the_same_keys_as_its_properties(tmp_path):
    suite_of(*PYTEST_KEYS.split())
    xml = (SAMPLES / "made/pytest.junit.xml").read_bytes()
    (tmp_path / "bare.xml").write_bytes(xml.replace(b"scenario_key", b"other"))
    sl.import_runs(SAMPLES / "made/pytest.junit.xml")
    assert sl.import_runs("bare.xml").runs[0].already_imported


def test_telecom_has_four_trials_of_each_task():
    sample = "results/tau2_telecom_4trials.json"
    suite_of(*(task["id"] for task in read_json(SAMPLES / sample)["tasks"]))
    assert counts(sample) == (20, 16, 4)
    assert [trial for (trial,) in stored("trial")] == [0, 1, 2, 3] * 5


def test_retail_without_its_dropped_tasks_has_no_regression_and_each_gap_explained():
    sample = "results/tau2_retail_1trial.json"
    shutil.copyfile(SAMPLES / "tau2/retail_tasks.json", "suite.json")
    tools = read_json(SAMPLES / "tau2/retail_tools.json")
    sl.rebuild("suite.json", tools=tools)
    assert counts(sample) == (40, 34, 6)

    fewer = [tool for tool in tools if tool["function"]["name"] != "cancel_pending_order"]
    dropped = {drop.key for drop in sl.rebuild("suite.json", tools=fewer).dropped}
    results = read_json(SAMPLES / sample)
    absent = dropped & {one["task_id"] for one in results["simulations"]}
    results["simulations"] = [s for s in results["simulations"] if s["task_id"] not in absent]
    assert sl.import_runs(write_json("fewer.json", results)).warnings == []

    found = cli_json("runs", "compare", "--max-regressions", 0)
    assert found["common"]["total"] == 40 - len(absent) < 40
    assert found["common"]["old_passed"] == found["common"]["new_passed"] == found["new"]["passed"]
    why = "dropped in version 2: the agent no longer has `cancel_pending_order`"
    assert {gap["key"]: gap["why"] for gap in found["only_old"]} == dict.fromkeys(absent, why)


def test_one_agent_is_never_worse_than_itself():
    """Each of four real trials against each other, and each two against the other two."""
    shutil.copyfile(SAMPLES / "results/airline_needs.jsonl", "suite.jsonl")
    needs = map(json.loads, Path("suite.jsonl").read_text().splitlines())
    tools = sorted({tool for task in needs for tool in task["tools"]})
    sl.rebuild(sl.Suite("suite.jsonl", calls="tools"), tools=tools)
    header, *rows = (SAMPLES / "results/airline_gpt-4o_4trials.csv").read_text().splitlines()
    for trial in "0123":
        its = [row for row in rows if row.split(",")[1] == trial]
        Path(f"{trial}.csv").write_text("\n".join([header, *its]))
    halves = [({*two}, {*"0123"} - {*two}) for two in combinations("0123", 2)]
    found = [
        sl.compare_runs(*(f"[{''.join(side)}].csv" for side in pair), gate=True)
        for pair in [*permutations("0123", 2), *halves]
    ]
    assert [(it.verdict, it.ok, it.change.scenarios) for it in found] == [
        ("no_evidence", True, 50)
    ] * 18
    assert all(it.regressed for it in found)


def test_the_hermes_run_matches_its_suite_by_description():
    shutil.copyfile(SAMPLES / "promptfoo/anchors_hermes.yaml", "suite.yaml")
    sl.rebuild("suite.yaml", tools=["read_file"])
    rows = read_json(SAMPLES / "results/promptfoo_hermes.json")["results"]["results"]
    passed = sum(row["success"] for row in rows)
    assert counts("results/promptfoo_hermes.json") == (12, passed, 12 - passed)
    assert len(set(stored("key"))) == 12


@pytest.mark.parametrize("output", ["out.json", "out.jsonl", "out.junit.xml"])
def test_each_of_promptfoos_outputs_finds_all_eleven_tests(output):
    shutil.copytree(SAMPLES / "made/promptfoo-git", "evals", copy_function=shutil.copyfile)
    sl.rebuild("evals/promptfooconfig.yaml", tools=["git_init"])
    assert counts(f"made/promptfoo-git/{output}") == (12, 9, 3)
    assert len(set(stored("key"))) == 11
    assert [outcome for _, outcome in stored()].count("error") == 1
