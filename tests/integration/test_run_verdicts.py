"""The verdict on two runs, what it blames, and the gates."""

import random
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import add_run
from support import TOOLS, Project, cli, cli_json, fails, scenario, without

PASS, FAIL = "pass " * 4, "fail " * 4


@pytest.fixture
def desk():
    """Six scenarios for each tool, which all need `find` as well."""
    project = Project("suite.json")
    project.write(*(scenario(f"{tool}-{n}", "find", tool) for tool in TOOLS for n in range(6)))
    project.rebuild()
    return project


def each(tool, outcomes):
    return {f"{tool}-{n}": outcomes for n in range(6)}


def all_of(outcomes):
    return {key: outcomes for tool in TOOLS for key in each(tool, outcomes)}


def parts(found):
    return {name: pytest.approx(part) for name, part in found.split if part}


def test_the_tool_whose_scenarios_fell_is_named_and_not_one_that_they_share(desk):
    add_run("main", **all_of(PASS))
    add_run("pr", **all_of(PASS) | each("quote", "pass fail fail fail"))
    found = cli_json("runs", "compare", "--gate", expect=1)
    assert found["verdict"] == "worse"
    (broken,) = found["broken_tools"]
    assert (broken["tool"], broken["old"], broken["new"]) == ("quote", 1, 0.25)
    assert broken["keys"] == found["flaky"] == list(each("quote", ""))
    assert (found["change"]["old"], found["change"]["new"]) == (1, 0.75)
    assert found["change"]["low"] < -0.25 < found["change"]["high"] < 0
    assert "need `quote` fell from 100% to 25%" in cli("runs", "compare").stdout
    assert sl.compare_runs("pr", "main", gate=True).verdict == "better"


def test_tools_with_the_same_scenarios_are_named_together(project):
    project.write(scenario("both", "discount", "quote"), scenario("other", "find"))
    project.rebuild()
    add_run(both=PASS * 2, other=PASS)
    add_run(both=FAIL * 2, other=PASS)
    assert [(it.tool, it.alike) for it in sl.compare_runs().broken_tools] == [
        ("discount", ["quote"])
    ]


def test_noise_passes_the_gate_and_says_what_could_hide(desk):
    add_run(**all_of(PASS) | {"find-0": "pass fail pass pass"})
    add_run(**all_of(PASS) | {"find-1": "pass fail fail pass"})
    found = sl.compare_runs(gate=True)
    assert (found.verdict, found.ok, found.regressed) == ("no_evidence", True, ["find-1"])
    assert f"A fall of up to {-100 * found.change.low:.1f} points" in found.summary[1]
    assert not sl.compare_runs(max_regressions=0).ok


@pytest.mark.parametrize("limit", ["gate", "max_regressions", "max_unrun"])
def test_a_fall_among_scenarios_that_never_passed_every_trial_fails_each_gate(desk, limit):
    add_run(**all_of("fail pass pass pass"))
    add_run(**all_of(FAIL))
    found = sl.compare_runs(**{limit: limit == "gate" or 0})
    assert (found.regressed, found.verdict, found.ok) == ([], "worse", False)
    assert sl.compare_runs().ok
    assert "No scenario regressed" not in cli("runs", "compare").stdout


def test_errors_are_no_failures_and_too_many_leave_no_verdict(desk):
    add_run("main", **all_of(PASS))
    add_run("some", **all_of(PASS) | each("quote", "error"))
    found = sl.compare_runs(gate=True)
    assert (found.verdict, found.p, found.change.scenarios) == ("inconclusive", 1, 12)
    assert (found.errored, parts(found)) == (list(each("quote", "")), {"errors": -1 / 3})
    assert "6 scenarios had errors" in found.summary[0]
    assert "quote-0 (error)" in cli("runs", "compare").stdout

    add_run("outage", **all_of("error") | each("quote", PASS))
    for pair in (("main", "outage"), ("outage", "main")):
        found = sl.compare_runs(*pair, max_unrun=0)
        assert (found.verdict, found.ok) == ("inconclusive", False)
        assert "only 6 of the new run's 18 scenarios" in found.summary[0]


def test_a_tool_whose_every_scenario_errors_is_named_and_fails_the_gate(desk):
    add_run("main", **all_of(PASS))
    add_run("broken", **all_of(PASS) | each("quote", "error"))
    found = cli_json("runs", "compare", "--gate", expect=1)
    assert found["errored_tools"] == [{"tool": "quote", "keys": list(each("quote", ""))}]
    assert "Every scenario that needs `quote` now ends in an error." in found["summary"][0]
    assert sl.compare_runs("broken", "broken", gate=True).ok

    add_run("one-works", **all_of(PASS) | each("quote", "error") | {"quote-0": "error pass"})
    found = sl.compare_runs("main", "one-works", gate=True)
    assert (found.verdict, found.ok, found.errored_tools) == ("no_evidence", True, [])

    add_run("and-worse", **all_of(PASS) | each("quote", "error") | each("discount", FAIL))
    assert sl.compare_runs("main", "and-worse").verdict == "worse"


def test_a_tool_with_too_few_scenarios_to_rule_out_chance_is_only_named(project):
    add_run(find=PASS, small=PASS, quote=PASS, big=PASS)
    add_run(find=PASS, small="error", quote=PASS, big="error")
    found = sl.compare_runs(gate=True)
    assert (found.ok, [it.tool for it in found.errored_tools]) == (True, ["discount"])


def test_a_pooled_baseline_shows_a_collapse_that_one_run_cannot(desk):
    for night in range(6):
        rows = [f"{key},{one},{night}" for key in all_of("") for one in PASS.split()]
        Path("night.csv").write_text("\n".join(["key,outcome,night", *rows]))
        sl.import_runs("night.csv", label="main")
    flaky = dict.fromkeys(["quote-1", "discount-1"], "pass fail pass pass")
    add_run("pr", **all_of(PASS) | flaky | {"find-0": FAIL})
    assert sl.compare_runs("main", "pr").collapsed == []
    found = sl.compare_runs("main", "pr", baseline=5)
    assert [(it.key, it.old, it.new) for it in found.collapsed] == [("find-0", 1, 0)]
    assert found.baseline == [run.run for run in sl.list_runs()[1:6]]
    assert sl.compare_runs("main", baseline=9).warnings == ["The baseline has only 6 runs, not 9."]
    assert found.old.run not in sl.compare_runs("main", "main", baseline=5).baseline


def test_a_baseline_pools_only_trials_of_the_scenario_as_it_now_is(desk):
    add_run("main", **all_of(PASS))
    desk.edit("find-0", instruction="Harder.")
    desk.rebuild()
    add_run("main", **all_of(PASS) | {"find-0": FAIL})
    add_run("pr", **all_of(PASS) | {"find-0": FAIL})
    found = sl.compare_runs(baseline=2)
    assert (found.p, found.change.old, found.change.scenarios) == (1, 17 / 18, 18)


def test_a_baseline_needs_a_label(desk):
    add_run(**all_of(PASS))
    add_run(**all_of(FAIL))
    with fails("usage", "has none"):
        sl.compare_runs(baseline=2)


def test_a_label_that_hides_a_shard_gives_no_verdict(desk):
    whole = add_run("main", **all_of(PASS))
    add_run("pr", **each("find", FAIL) | each("quote", FAIL))
    last = add_run("pr", **each("discount", PASS))
    for pair in (("main", "pr"), ("main",), ("pr", whole.run)):
        found = sl.compare_runs(*pair, gate=True)
        assert (found.verdict, found.ok) == ("inconclusive", False)
        assert "which has 12 other scenarios" in found.summary[0]
    assert sl.compare_runs("main", last.run, max_unrun=12).verdict == "no_evidence"


def test_a_label_whose_last_run_lacks_one_scenario_hides_no_shard(desk):
    add_run("main", **all_of(PASS))
    add_run("main", **all_of(PASS) | {"find-0": ""})
    add_run("pr", **all_of(PASS))
    assert sl.compare_runs("main", "pr").verdict == "no_evidence"


def test_scenarios_that_came_back_are_set_beside_their_last_result_before_the_drop(desk):
    add_run("first", **all_of(FAIL))
    before = add_run("before", **all_of(PASS) | {"quote-5": ""})
    desk.rebuild(without("quote"))
    add_run("during", **each("find", PASS) | each("discount", PASS))
    desk.rebuild()
    desk.edit("quote-4", instruction="Harder.")
    desk.rebuild()
    add_run("after", **all_of(PASS) | each("quote", FAIL))

    found = sl.compare_runs()
    first = found.came_back[0]
    assert (first.key, first.dropped_in, first.restored_in) == ("quote-0", 2, 3)
    assert dict(first.before) == {"run": before.run, "outcome": "pass", "passed": 4, "trials": 4}
    assert (first.now.outcome, first.now.passed) == ("fail", 0)
    assert found.summary[0].startswith(
        "4 scenarios passed, were dropped, came back and now fail. "
        "1 scenario passed, was dropped, came back edited and now fails. Worse in part."
    )
    assert (found.p, found.verdict) == (1, "worse")
    assert found.summary[1:] == [
        "Scenarios that need `quote` fell from 80% to 0% (p < 0.001): `quote-0`, `quote-1`, "
        "`quote-2`, `quote-3`, `quote-5`.",
        "1 scenario failed, was dropped, came back and now fails.",
        "The raw rate went from 100% to 66.7%: -33.3 points from scenarios that came back.",
    ]
    across = sl.compare_runs("before", "after")
    assert (across.came_back, across.verdict) == (found.came_back, "worse")
    assert sl.compare_runs("before", "during").came_back == []
    add_run("later", **all_of(PASS))
    assert sl.compare_runs().came_back == []


def test_a_scenario_edited_between_its_last_run_and_its_drop_is_not_held_to_that_run(desk):
    add_run(**all_of(PASS))
    for key in each("quote", ""):
        desk.edit(key, instruction="Harder.")
    desk.rebuild()
    desk.rebuild(without("quote"))
    add_run(**each("find", PASS) | each("discount", PASS))
    desk.rebuild()
    add_run(**all_of(PASS) | each("quote", FAIL))
    found = sl.compare_runs()
    assert (found.verdict, [it.edited for it in found.came_back]) == ("no_evidence", [True] * 6)
    assert "No scenario regressed" not in cli("runs", "compare").stdout


@pytest.mark.parametrize("rest", ["", "skip"])
def test_a_run_of_a_few_scenarios_fails_the_gate_unless_that_is_allowed(desk, rest):
    add_run(**all_of(PASS))
    add_run(**all_of(rest) | each("find", PASS))
    found = sl.compare_runs(gate=True)
    assert (found.verdict, found.ok) == ("inconclusive", False)
    assert "only 6 of the 18 live scenarios" in found.summary[0]
    assert not sl.compare_runs(gate=True, max_regressions=0).ok
    for allowed in ({"gate": True, "max_unrun": 12}, {"max_regressions": 0}):
        found = sl.compare_runs(**allowed)
        assert found.ok
        assert found.summary[0].endswith("12 live scenarios did not run this time.")


def test_a_run_in_which_most_trials_crashed_gives_no_verdict(desk):
    add_run(**all_of(PASS))
    add_run(**all_of("pass error error error"))
    found = sl.compare_runs(gate=True)
    assert (found.verdict, found.ok) == ("inconclusive", False)
    assert "54 of the new run's 72 trials ended in an error" in found.summary[0]


def test_a_stale_file_of_results_is_pointed_out(desk):
    add_run("main", **all_of(PASS))
    (warning,) = sl.compare_runs("main", "run.csv").warnings
    assert "the very same results" in warning


def test_scenarios_made_easier_are_edited_and_not_fixed(desk):
    add_run(**all_of(PASS) | each("quote", FAIL))
    for key in each("quote", ""):
        desk.edit(key, instruction="Easier.")
    desk.rebuild()
    add_run(**all_of(PASS))
    found = sl.compare_runs()
    assert (found.verdict, found.fixed, len(found.changed)) == ("no_evidence", [], 6)
    assert parts(found) == {"edited": 1 / 3}


def test_fewer_trials_raise_the_raw_rate_and_are_blamed_for_it(desk):
    add_run(**all_of("pass pass pass fail"))
    add_run(**all_of("pass"))
    found = sl.compare_runs()
    assert parts(found) == {"agent": 0.25, "trials": 0.75}
    assert "+75.0 points from unequal numbers of trials" in found.summary[-1]


def test_the_split_of_any_two_runs_adds_up(desk):
    chance = random.Random(3)
    for number in range(8):
        desk.edit(chance.choice(list(each("find", ""))), instruction=str(number))
        desk.rebuild(["find", *chance.sample(TOOLS[1:], chance.randint(0, 2))])
        outcomes = ["pass"] * 5 + ["fail", "error", "skip"]
        ran = chance.sample(desk.names(), chance.choice([1, 6, len(desk.names())]))
        trials = {key: " ".join(chance.choices(outcomes, k=chance.randint(1, 3))) for key in ran}
        add_run(str(number), **trials | {ran[0]: chance.choice(["pass", "fail"])})
    seen = set()
    for old in range(8):
        for new in range(8):
            found = sl.compare_runs(str(old), str(new))
            raw = found.new.passed / found.new.total - found.old.passed / found.old.total
            assert sum(part for _, part in found.split) == pytest.approx(raw, abs=1e-9)
            seen |= parts(found).keys()
    assert seen == set(dict(found.split))
