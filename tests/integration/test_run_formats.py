"""Each format of results, with its traps."""

import io
import json
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import stored, suite_of
from scenario_ledger.store.runs import runs_damage
from scenario_ledger.store.snapshot import read_ledger
from support import LEDGER, fails, query, scenario, write_json

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile

EVERY_COLUMN = "key, trial, outcome, score, seconds"


def imported(content, name="results"):
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    result = sl.import_runs(name)
    with read_ledger(LEDGER) as store:
        assert runs_damage(store) is None
    return result.runs[0], " ".join(result.warnings)


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def junit(*cases):
    """A case is its name, or its name and its children."""
    pairs = [(case, "") if isinstance(case, str) else case for case in cases]
    body = "".join(f'<testcase name="{n}" time="1">{inner}</testcase>' for n, inner in pairs)
    return f'<testsuites><testsuite timestamp="2026-01-05T10:00:00+01:00">{body}</testsuite></testsuites>'  # noqa: E501


def simulation(task, reward, trial=0, **fields):
    info = None if reward is None else {"reward": reward}
    return {"task_id": task, "trial": trial, "reward_info": info, "duration": 2, **fields}


def promptfoo_row(success=True, failure=0, **test):
    fields = {"score": 0.25, "latencyMs": 1500, "failureReason": failure, "promptIdx": 0}
    return {"success": success, "testCase": test, "error": None if success else "no", **fields}


class TestTau2:
    def test_rewards_trials_and_infrastructure_errors(self):
        suite_of("1", "2", "3")
        simulations = [
            simulation("1", 0.9999999, trial=1),
            simulation("1", 0.999, messages=["a transcript"]),
            simulation(2, None, trial=None),
            simulation(2, 1, trial=None),
            simulation("3", 0, termination_reason="infrastructure_error"),
        ]
        run, warnings = imported({"timestamp": "2026-01-05T10:00:00.5", "simulations": simulations})
        assert stored(EVERY_COLUMN) == [
            ("1", 0, "fail", 0.999, 2),
            ("1", 1, "pass", 0.9999999, 2),
            ("2", 0, "error", None, 2),
            ("2", 1, "pass", 1, 2),
            ("3", 0, "skip", None, 2),
        ]
        assert (run.source, run.started_at) == ("tau2", "2026-01-05T10:00:00")
        assert "1 simulation ended in an infrastructure error" in warnings
        assert b"a transcript" not in LEDGER.read_bytes()

    def test_a_voice_run_is_read_from_its_folder_or_its_summary(self):
        suite_of("a", "b")
        write_json("voice/results.json", {"info": {}, "tasks": [], "simulation_index": []})
        write_json("voice/simulations/x.json", simulation("a", 1))
        write_json("voice/simulations/y.json", simulation("b", 0))
        runs = sl.import_runs(["voice", "voice/results.json"]).runs
        assert [run.already_imported for run in runs] == [False, True]
        assert stored() == [("a", "pass"), ("b", "fail")]
        Path("voice/simulations/y.json").write_text('{"task_id": "b", ')
        with fails("bad_input", r"y\.json: .*not valid JSON"):
            sl.import_runs("voice")

    @pytest.mark.parametrize("domain", ["airline", "retail", "retail-workflow", None])
    def test_a_run_of_another_domain_gets_a_warning(self, domain):
        task = {
            "id": "0",
            "user_scenario": {"instructions": {"domain": "retail"}},
            "evaluation_criteria": {"actions": [{"name": "find", "arguments": {}}]},
        }
        sl.rebuild(write_json("tasks.json", [task]), tools=["find"])
        info = {"environment_info": {"domain_name": domain}}
        _, warnings = imported({"info": info, "simulations": [simulation("0", 1)]})
        assert ("domain `airline`" in warnings) == bool(warnings) == (domain == "airline")

    def test_a_voice_run_that_lacks_a_listed_simulation_is_refused(self):
        suite_of("a")
        index = [{"id": "x"}, {"id": "y"}]
        write_json("voice/results.json", {"info": {}, "tasks": [], "simulation_index": index})
        write_json("voice/simulations/x.json", simulation("a", 1, id="x"))
        with fails("bad_input", "not there: `y`"):
            sl.import_runs("voice")

    def test_a_crash_is_an_error_whatever_its_reward(self):
        suite_of("a")
        imported({"simulations": [simulation("a", 0, termination_reason="unexpected_error")]})
        assert stored() == [("a", "error")]

    def test_numbers_that_sqlite_cannot_keep_leave_the_digest_sound(self):
        suite_of("a", "b")
        imported({"simulations": [simulation("a", float("nan")), simulation("b", -0.0)]})
        assert stored("outcome, score") == [("fail", None), ("fail", 0)]


class TestAdk:
    @pytest.mark.parametrize("wrap", [lambda text: text, json.dumps], ids=["now", "older"])
    def test_only_judging_metrics_are_scores(self, wrap):
        suite_of("a", "b")
        metrics = [
            {"metric_name": "trajectory", "score": 1.0, "eval_status": 1},
            {"metric_name": "response", "score": 0.5, "eval_status": 2},
            {"metric_name": "tool_call_count_v1", "score": 9, "eval_status": 4},
            {"metric_name": "invocation_duration_v1", "score": 3.5, "eval_status": 4},
        ]
        a = {"eval_id": "a", "final_eval_status": 2, "overall_eval_metric_results": metrics}
        cases = [a | {"repetition_index": 1}, {"eval_id": "b", "final_eval_status": 3}]
        run, _ = imported(
            wrap(json.dumps({"eval_case_results": cases, "creation_timestamp": 60.5}))
        )
        assert stored(EVERY_COLUMN) == [("a", 1, "fail", 0.75, 3.5), ("b", 0, "skip", None, None)]
        assert run.started_at == "1970-01-01T00:01:00Z"

    def test_a_failure_with_no_metric_is_a_crash(self):
        suite_of("a", "b", "c")
        failed = {"final_eval_status": 2, "overall_eval_metric_results": []}
        judged = {"eval_metric_result_per_invocation": [{"eval_metric_results": [{"score": 0}]}]}
        in_go = {"evalId": "c", "finalEvalStatus": "failed", "errorMessage": "timeout"}
        cases = [failed | {"eval_id": "a"}, failed | judged | {"eval_id": "b"}, in_go]
        imported({"eval_case_results": cases})
        assert stored() == [("a", "error"), ("b", "fail"), ("c", "error")]

    def test_a_case_that_adk_passed_on_its_mean_gets_a_warning(self):
        suite_of("a", "b")
        results = [("a", 1), ("a", 2), ("b", 1), ("b", 1)]
        cases = [{"eval_id": key, "final_eval_status": status} for key, status in results]
        _, warnings = imported({"eval_case_results": cases, "multi_run_case_summaries": cases[::2]})
        assert "ADK passed `a` over several runs" in warnings

    def test_camel_case_with_words_and_runs_that_differ_only_by_id(self):
        suite_of("a")
        cases = [{"evalId": "a", "finalEvalStatus": "passed"}]
        for name in ("first", "second"):
            run, _ = imported({"evalSetResultId": name, "evalCaseResults": cases})
            assert (run.passed, run.already_imported) == (1, False)


def test_agent_learning_kit_is_matched_by_name_before_key():
    scenarios = [scenario("b", "find", scenario_key="a"), scenario("c", "find", scenario_key="b")]
    sl.rebuild(write_json("suite.json", scenarios), tools=["find"])
    results = [
        {"scenario": "b", "passed": False, "met": 1, "of": 4, "seconds": 7, "problems": []},
        {"scenario": "c", "passed": True, "met": 0, "of": 0, "problems": ["no world"]},
    ]
    write_json("runs/r1/run.json", {"run_id": "r1", "results": results})
    sl.import_runs("runs/r1")
    assert stored(EVERY_COLUMN) == [("a", 0, "fail", 0.25, 7), ("b", 0, "error", None, None)]


def test_agent_learning_kits_receipts():
    statuses = ["errored", "failed", "passed", "skipped"]
    suite_of(*statuses)
    receipts = [{"scenario_key": it, "status": it, "call": None} for it in statuses]
    receipts[2]["call"] = {"duration_ms": 1500}
    _, warnings = imported({"run_id": "r", "aborted": {"code": "quota"}, "receipts": receipts})
    assert stored("outcome, seconds") == [
        ("error", None),
        ("fail", None),
        ("pass", 1.5),
        ("skip", None),
    ]
    assert "was aborted" in warnings


def test_agent_learning_kits_flat_list_keeps_its_errors():
    suite_of("a")
    imported([{"scenario": "The a", "passed": False, "met": 0, "of": 0, "problems": ["no call"]}])
    assert stored() == [("a", "error")]


class TestDeepEval:
    @pytest.mark.parametrize("wrap", [lambda run: run, lambda run: {"testRunData": run}])
    def test_a_metric_that_crashed_is_an_error_unless_another_failed(self, wrap):
        suite_of(*"abcde")
        good, bad = {"success": True, "score": 1}, {"success": False, "score": 0}
        crashed = {"success": False, "error": "no judge"}
        cases = [
            {"name": "a", "success": True, "metricsData": [good, crashed | {"flaky": True}]},
            {"name": "b", "success": False, "metricsData": [good, crashed], "runDuration": 2},
            {"name": "c", "success": False, "metricsData": [good, bad, crashed]},
            {"name": "d"},
        ]
        talks = [{"name": "The e", "success": False, "metricsData": [bad]}]
        imported(wrap({"testCases": cases, "conversationalTestCases": talks}))
        assert stored("outcome, score, seconds") == [
            ("pass", 1, None),
            ("error", 1, 2),
            ("fail", 0.5, None),
            ("skip", None, None),
            ("fail", 0, None),
        ]

    def test_a_case_with_no_name_is_found_by_its_input_or_its_tests_parameter(self):
        goldens = [{"input": text, "expected_tools": [{"name": "find"}]} for text in ("Hi", "Bye")]
        goldens[1]["name"] = "bye"
        keys = sl.rebuild(write_json("goldens.json", goldens), tools=["find"]).added
        cases = [
            {"name": "test_case_0", "input": "Hi", "success": True},
            {"name": "test_agent[bye]", "input": "Bye, reworded", "success": False},
            {"name": "test_case_2", "input": "New", "success": True},
        ]
        run, _ = imported({"testCases": cases})
        assert dict(stored()) == dict(zip(keys, ["pass", "fail"], strict=True))
        assert run.unmatched == ["test_case_2"]


def inspect_log(*samples, status="success"):
    spec = {"task": "desk", "task_id": "t", "model": "m", "created": "2026-01-05T11:00:00+01:00"}
    return {"status": status, "eval": spec, "samples": list(samples)}


def sample(key, epoch=1, error=None, **scores):
    scores = {name: {"value": value} for name, value in scores.items()}
    return {"id": key, "epoch": epoch, "error": error, "scores": scores}


def zipped(members, compression=zipfile.ZIP_ZSTANDARD):
    with zipfile.ZipFile(data := io.BytesIO(), "w", compression) as archive:
        for name, value in members.items():
            archive.writestr(name, json.dumps(value))
    return data.getvalue()


class TestInspect:
    @pytest.mark.parametrize(
        ("scores", "outcome", "warning"),
        [
            ({"s": "C"}, "pass", ""),
            ({"s": "N"}, "fail", ""),
            ({"s": True, "t": "yes", "u": 1.0}, "pass", ""),
            ({"s": "C", "t": "I"}, "fail", ""),
            ({"s": {"tone": 1, "facts": 0}}, "fail", ""),
            ({"s": [1, "C", None]}, "pass", ""),
            ({"s": "P"}, "fail", "`s` gave part of one"),
            ({"s": "C", "tokens": 512}, "pass", "left out: `tokens`"),
            ({"s": float("nan")}, "skip", ""),
            ({}, "skip", ""),
            ({"s": "I", "error": {"message": "down"}}, "error", ""),
        ],
    )
    def test_a_sample_passes_with_a_full_score_from_every_scorer(self, scores, outcome, warning):
        suite_of("7")
        _, warnings = imported(inspect_log(sample(7, epoch=2, **scores)))
        assert stored("key, trial, outcome") == [("7", 1, outcome)]
        assert warning in warnings and bool(warning) == bool(warnings)

    @pytest.mark.parametrize("value", [7, "excellent"])
    def test_scores_that_say_nothing_of_passing_are_refused(self, value):
        suite_of("a", "b")
        with fails("bad_input", "the values of `rating` are not all"):
            imported(inspect_log(sample("a", rating=value), sample("b", rating=1)))

    @pytest.mark.parametrize("compression", [zipfile.ZIP_ZSTANDARD, zipfile.ZIP_DEFLATED])
    def test_an_archive_is_the_same_run_as_its_json(self, compression):
        suite_of("a", "b")
        samples = [sample("a", s="C"), sample("b", s="I")]
        run, warnings = imported(inspect_log(*samples, status="cancelled"))
        assert run.started_at == "2026-01-05T10:00:00Z" and "did not finish" in warnings
        files = {f"samples/{it['id']}_epoch_1.json": it for it in samples}
        for members in (files, {"summaries.json": samples}):
            archive = zipped(members | {"header.json": inspect_log()}, compression)
            assert imported(archive, "log.eval")[0].already_imported

    def test_a_damaged_or_unfinished_archive_is_refused(self):
        suite_of("a")
        whole = zipped({"header.json": inspect_log(), "summaries.json": [sample("a", s="C")]})
        for data in (whole[:-30], whole[:45] + b"\xff" * 9 + whole[54:]):
            with fails("bad_input", "damaged zip file"):
                imported(data)
        with fails("bad_input", "has not ended"):
            imported(zipped({"_journal/start.json": inspect_log()}))


def test_a_name_that_two_live_scenarios_share_matches_neither():
    scenarios = [scenario("same", "find", scenario_key=key) for key in "ab"]
    sl.rebuild(sl.MemorySuite("s", [*scenarios, scenario("c", "find")]), tools=["find"])
    run, _ = imported({"results": [{"scenario": name, "passed": True} for name in ("same", "c")]})
    assert (run.unmatched, stored()) == (["same"], [("c", "pass")])


class TestPromptfoo:
    @pytest.mark.parametrize("form", [lines, lambda rows: {"results": {"results": rows}}])
    def test_outcomes_come_from_success_and_failure_reason(self, form):
        suite_of("a", "b", "c")
        rows = [
            promptfoo_row(description="The a"),
            promptfoo_row(False, 1, description="The a"),
            promptfoo_row(False, 2, description="b"),
            promptfoo_row(description="The a", metadata={"testCaseId": "c"}),
            promptfoo_row(vars={"q": "unknown"}),
        ]
        run, _ = imported(form(rows))
        assert stored(EVERY_COLUMN) == [
            ("a", 0, "pass", 0.25, 1.5),
            ("a", 1, "fail", 0.25, 1.5),
            ("b", 0, "error", 0.25, 1.5),
            ("c", 0, "pass", 0.25, 1.5),
        ]
        assert run.unmatched == ['vars {"q":"unknown"}']

    def test_tests_with_a_shared_description_or_none_are_told_apart_by_content(self):
        def case(tool, **fields):
            return {**fields, "assert": [{"type": "tool-call-f1", "value": [tool]}]}

        tests = [
            case("kept", description="same", vars={"q": "one"}),
            case("lost", description="same", vars={"q": "two"}),
            case("kept", vars={"q": ["one", "three"]}),
            case("kept", vars={"q": "one", "tone": "rude"}),
            case("other", vars={"q": "one", "tone": "rude"}),
        ]
        write_json("suite.json", {"tests": tests})
        keys = sl.rebuild("suite.json", tools=["kept", "lost", "other"]).added
        sl.rebuild("suite.json", tools=["kept", "other"])
        tests[2]["vars"]["q"] = "three"
        rows = [
            promptfoo_row(**test | {"vars": test["vars"] | {"by": "default"}}) | {"score": number}
            for number, test in enumerate(tests)
        ]
        imported(lines(rows))
        assert dict(stored("key, score")) == {key: number for number, key in enumerate(keys)}

    def test_a_row_number_is_no_description_and_a_redacted_variable_fits_any_value(self):
        asserts = [{"type": "tool-call-f1", "value": ["find"]}]
        tests = [{"vars": {"q": q, "token": f"t-{q}"}, "assert": asserts} for q in ("one", "two")]
        keys = sl.rebuild(write_json("suite.json", {"tests": tests}), tools=["find"]).added
        rows = [
            promptfoo_row(q == "one", description="Row #1", vars={"q": q, "token": "[REDACTED]"})
            for q in ("two", "one")
        ]
        imported(lines(rows))
        assert dict(stored()) == dict(zip(keys, ["pass", "fail"], strict=True))

    def test_in_older_output_an_error_is_what_was_never_graded(self):
        suite_of("a", "b")
        failed = {"success": False, "error": "no", "testIdx": 0}
        graded = {"description": "b", "gradingResult": {"pass": False}}
        imported([failed | {"description": "a"}, failed | graded])
        assert stored() == [("a", "error"), ("b", "fail")]

    def test_several_providers_are_trials_with_a_warning(self):
        suite_of("a")
        row = promptfoo_row(description="a")
        run, warnings = imported(lines([row, row | {"promptIdx": 1}]))
        assert run.results == 2 and "2 prompts or providers" in warnings


class TestJUnit:
    def test_reruns_and_teardown_errors_are_one_trial(self):
        suite_of("flaky", "torn", "xfail", "setup", "lost")
        run, warnings = imported(
            junit(
                *("t[flaky]", "t[flaky]", "t[lost]", ("t[lost]", "<failure/>")),
                *(("t[torn]", "<failure/>"), ("t[torn]", "<error/>"), ("t[setup]", "<error/>")),
                ("t[xfail]", '<skipped type="pytest.xfail"/>'),
            )
        )
        assert stored("key, outcome, seconds") == [
            ("flaky", "pass", 2),
            ("lost", "fail", 2),
            ("setup", "error", 1),
            ("torn", "fail", 2),
            ("xfail", "skip", 1),
        ]
        assert run.started_at == "2026-01-05T09:00:00Z"
        assert warnings.endswith("needed a rerun: `t[flaky]`.")

    @pytest.mark.parametrize(
        ("keys", "names", "found"),
        [
            ("a a-b b", "t[a-m-1] t[a-b-m-1] t[b-m-1]", "a a-b b"),
            ("a b", "t[m-a] t[m-b] t[other-model-a]", "a a b"),
            ("1 4 17 18", "t[17-gpt-4-1] t[18-gpt-4-1] t[4-gpt-4-1]", "17 18 4"),
            ("1 2 3", "t[2-1] t[3-1] t[999-1]", "2 3"),
            ("a b", "t[a-m] t[b-m] t[a-new-m]", "a b"),
            ("a 1 z", "t[a-1] u[z]", "z"),
            ("café a[b]::c 日本", r"t[caf\xe9] t[a[b]::c] t[\u65e5\u672c]", "a[b]::c café 日本"),
            ("dup 7 case", "t[dup0] t[dup1] t[7_0] t[7_1] t[case9]", "7 7 dup dup"),
            ("a-b c-d e", "test_a_b TestAll/c_d e", "a-b c-d e"),
        ],
    )
    def test_the_key_is_found_in_the_name(self, keys, names, found):
        suite_of(*keys.split())
        run, _ = imported(junit(*names.split()))
        assert [key for key, _ in stored()] == found.split()
        assert len(run.unmatched) == len(names.split()) - len(found.split())

    def test_two_parameters_that_are_both_keys_get_a_warning(self):
        suite_of("0", "1", "2")
        _, warnings = imported(junit(*(f"t[{key}-{trial}]" for key in "012" for trial in "01")))
        assert [key for key, _ in stored()] == list("001122")
        assert "record_property" in warnings

    def test_a_property_is_exact(self):
        suite_of("a", "b")
        stated = '<properties><property name="scenario_key" value="{}"/></properties>'
        run, _ = imported(junit(("t[a]", stated.format("b")), ("t[b]", stated.format("new"))))
        assert (stored(), run.unmatched) == ([("b", "pass")], ["new"])

    @pytest.mark.parametrize("name", ["scenario_key", "task_id"])
    def test_where_keys_are_stated_other_functions_are_not_guessed_at(self, name):
        suite_of("1", "2", "3", "status", "whole")
        stated = f'<properties><property name="{name}" value="1"/></properties>'
        unrelated = [("unit[1]", "<failure/>"), "unit[3]", "test_status"]
        run, _ = imported(junit(("t[1]", stated), ("t[2]", "<error/>"), "whole", *unrelated))
        assert stored() == [("1", "pass"), ("2", "error"), ("whole", "pass")]
        assert run.unmatched == ["unit[1]", "unit[3]", "test_status"]

    @pytest.mark.parametrize("tag", ["flakyFailure", "flakyError"])
    def test_a_pass_after_surefires_reruns_gets_a_warning(self, tag):
        suite_of("a")
        _, warnings = imported(junit(("a", f"<{tag}/>")))
        assert stored() == [("a", "pass")] and warnings.endswith("needed a rerun: `a`.")

    def test_one_test_with_several_keys_passes_for_all_or_blames_none(self):
        suite_of("a", "b")
        stated = "".join(f'<property name="scenario_key" value="{key}"/>' for key in "ab")
        imported(junit(("loop", f"<properties>{stated}</properties>")))
        assert stored() == [("a", "pass"), ("b", "pass")]
        _, warnings = imported(junit(("loop", f"<properties>{stated}</properties><failure/>")))
        assert sorted(set(stored())) == [(key, it) for key in "ab" for it in ("error", "pass")]
        assert "does not say which failed: `loop`" in warnings

    def test_jests_groups_are_left_out_of_names_and_a_todo_is_no_pass(self):
        suite_of("late-refund", "refund", "lost", "todo", "status")
        times = {"late refund": 1, "parcels lost": 1, "parcels refund": 1, "todo": 0}
        times["parser rejects a bad status"] = 1
        cases = "".join(
            f'<testcase classname="the agent {name}" name="the agent {name}" time="{time}"/>'
            for name, time in times.items()
        )
        run, warnings = imported(f'<testsuite name="the agent" tests="4">{cases}</testsuite>')
        assert dict(stored()) == dict.fromkeys(["late-refund", "lost", "refund"], "pass") | {
            "todo": "skip"
        }
        assert run.unmatched == ["the agent parser rejects a bad status"]
        assert "count as skipped: `the agent todo`" in warnings

    def test_an_error_of_a_whole_testsuite_is_told(self):
        suite_of("a")
        broken = '<testsuite name="Refunds"><error/></testsuite></testsuites>'
        _, warnings = imported(junit("a").replace("</testsuites>", broken))
        assert "no comparison will count them: `Refunds`" in warnings

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
    def test_it_is_read_in_the_encoding_that_it_declares(self, encoding):
        suite_of("é")
        declaration = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
        imported((declaration + junit("é")).encode(encoding), "results.xml")
        assert stored() == [("é", "pass")]

    @pytest.mark.parametrize("entity", ['e "a"', 'e SYSTEM "key.txt"', '% e "a"'])
    def test_entities_are_never_expanded(self, entity):
        suite_of("a")
        Path("key.txt").write_text("a")
        with fails("bad_input", "XML entity `e`"):
            imported(f"<!DOCTYPE testsuites [<!ENTITY {entity}>]>" + junit("&e;"))


class TestPlain:
    @pytest.mark.parametrize(
        "text",
        [
            "key,outcome,score\n007,pass,0.5\n8,fail,\n",
            '\ufeffScore,Key,Outcome\r\n0.5,"007",PASS\r\n\r\n,8, Failed \r\n,,\r\n',
            "Nightly run\n\nkey;passed;score\n007;TRUE;0,5\n8;FALSE\n",
            "key,outcome,score\n 007 ,1,0.5\n8,0,NA\n",
            "id\tnote\tstatus\tscore\n007\t\tok\t0.5\n8\t\tfailure\t",
            '{"key": "007", "outcome": "pass", "score": 0.5}\n\n{"key": 8, "outcome": "fail"}',
            '[{"key": "007", "passed": true, "score": "0.5"}, {"key": 8, "passed": false}]',
        ],
    )
    def test_a_table_is_read_however_it_was_saved(self, text):
        suite_of("007", "7", "8")
        imported(text)
        assert stored("key, outcome, score") == [("007", "pass", 0.5), ("8", "fail", None)]

    @pytest.mark.parametrize(
        "text",
        [
            "id,key,outcome,passed\nb,a,pass,no\na,b,error,yes\n",
            "id,passed,status\na,true,done\nb,false,error\n",
            "id,name,status\n1,The a,pass\n2,The b,error\n",
            "id,name,result,status\na,The a,Refunded.,pass\nb,The b,,error\n",
        ],
    )
    def test_of_two_candidate_columns_the_one_that_fits_is_read(self, text):
        suite_of("a", "b")
        imported(text)
        assert stored() == [("a", "pass"), ("b", "error")]

    @pytest.mark.parametrize(
        ("cell", "started_at"),
        [
            ("1767607200", "2026-01-05T10:00:00Z"),
            ("1767607200123", "2026-01-05T10:00:00Z"),
            ("2026-01-05 10:00", "2026-01-05T10:00:00"),
            ("05/01/2026 10:00", None),
        ],
    )
    def test_a_start_is_read_or_gets_a_warning(self, cell, started_at):
        suite_of("a")
        run, warnings = imported(f"key,outcome,started_at\na,pass,{cell}\n")
        assert run.started_at == started_at
        assert (f"start time `{cell}` is left out" in warnings) == (started_at is None)

    def test_accents_and_spaces_may_be_encoded_another_way(self):
        suite_of("café noir")
        imported("key,outcome\ncafe\u0301\xa0noir,pass\n")
        assert stored() == [("café noir", "pass")]

    def test_one_line_with_every_column(self):
        suite_of("a")
        row = {"key": "a", "outcome": "skip", "trial": 3, "score": 1, "seconds": 2.5}
        run, _ = imported(lines([row | {"started_at": "2026-01-05T10:00:00Z"}]))
        assert stored(EVERY_COLUMN) == [("a", 3, "skip", 1, 2.5)]
        assert run.started_at == "2026-01-05T10:00:00Z"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n", "it is empty"),
        (b"key,outcome\n\xff,pass\n", "line 2 is not UTF-8"),
        ("key,outcome\n", "holds no results"),
        ("key,outcome\na,pass\nb,pa", "line 3: `outcome` is `pa`"),
        ("key,outcome\na,pass\n,pass\n", "line 3: `key` is absent"),
        ("key,outcome,score\na,pass,1\nb,pass", "line 3 .* cut short"),
        ('key,outcome\na,pass\n"b', "line 3 .* cut short"),
        ("key,outcome,trial\na,pass,-1\n", "`trial` is `-1`"),
        ("outcome,score\npass,1\n", "no `key` and `outcome` columns"),
        ('{"key": "a", "outcome": "pass"}\n{"key": "b", "outc', "cut short.* line 2"),
        ('{"key": "a", "outc\n{"key": "b", "outcome": "pass"}', "not valid JSON at line 1"),
        ('[{"key": "a", "passed": tr', "cut short"),
        ('[{"key": "a", "passed": true},\n', "cut short"),
        ("key,passed,status\na,1,ok\nb,0,ok\n", "`passed` and `status` .* disagree at line 3"),
        ("key,outcome,Outcome\na,pass,fail\n", "`outcome` and `Outcome` .* at line 2"),
        ('[{"id": "a", "name": "b", "passed": true}]', "`id` and `name` could each be the key"),
        ('{"key": "a", "outcome": "pass"}\n7\n', "result 2 should be an object"),
        ('{"key": "a", "outcome": "pass"}\n{"key": "b"}\n', "result 2: `outcome` is absent"),
        ('{"simulations": [{"task_id": "a"}, {"task_', "cut short"),
        ('{"simulations": [{"trial": 0}]}', r"simulations\[0\].task_id"),
        ('{"simulations": []}', "holds no results"),
        ('{"eval_case_results": [{"eval_id": "a", "final_eval_status": 9}]}', "should be 1"),
        ('{"results": {"results": [{"testCase": {}}]}}', r"results\[0\].success"),
        ("[]", "no `key` and `outcome` columns"),
        pytest.param("[" * 100_000, "nested deeper", id="nested"),
        (junit("a")[:-20], "not valid XML, or cut short"),
        ("<html></html>", "holds no results"),
    ],
)
def test_a_bad_file_gets_a_clear_error_and_stores_nothing(content, message):
    suite_of("a", "b")
    with fails("bad_input", f"^results: .*{message}"):
        imported(content)
    assert query("SELECT * FROM imported_results") == []
