"""A folder, a glob, or a promptfoo config with the files that it refers to, as one suite."""

import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger.model import Layout
from scenario_ledger.suites.suite import is_gone, is_part_of
from suite_kinds import Case, adk_turns, as_yaml, promptfoo, tau2
from support import fails, keys, read_json, snapshot, write_json

TOOLS = ["a", "b"]


def task(name, tool):
    return tau2(Case(name, [tool]))


@pytest.fixture
def tasks():
    write_json("tasks/one.json", task("one", "a")).chmod(0o600)
    write_json("tasks/list.json", [task("two", "a"), task("three", "b")])
    sl.rebuild("tasks", tools=TOOLS)
    return Path("tasks")


def test_a_case_that_is_a_file_leaves_and_returns_as_that_file(tasks):
    original = snapshot(tasks)
    with fails("too_many_drops"):
        sl.rebuild(tasks, tools=["b"], max_drops=1)
    sl.rebuild(tasks, tools=["b"])
    assert list(snapshot(tasks)) == ["list.json"]
    sl.rebuild(tasks, tools=TOOLS)
    assert snapshot(tasks) == original


def test_a_case_that_moves_between_files_is_unchanged_and_returns_to_its_new_one(tasks):
    write_json("tasks/list.json", [task("three", "b")])
    Path("tasks/new.yaml").write_text(as_yaml([task("two", "a")]))
    moved = snapshot(tasks)
    assert not sl.rebuild(tasks, tools=TOOLS).appended
    sl.rebuild(tasks, tools=["b"])
    sl.rebuild(tasks, tools=TOOLS)
    assert snapshot(tasks) == moved


def test_a_case_whose_list_is_gone_returns_to_another(tasks):
    sl.rebuild(tasks, tools=["b"])
    Path("tasks/list.json").rename("tasks/renamed.json")
    sl.rebuild(tasks, tools=TOOLS)
    assert [case["id"] for case in read_json("tasks/renamed.json")] == ["two", "three"]


def test_a_file_taken_meanwhile_is_never_overwritten(tasks):
    sl.rebuild(tasks, tools=["b"])
    write_json("tasks/one.json", task("other", "b"))
    assert keys(sl.rebuild(tasks, tools=TOOLS).restore_failed) == ["one"]
    assert read_json("tasks/one.json")["id"] == "other"


def test_files_that_never_held_cases_get_one_warning(tasks):
    write_json("tasks/test_config.json", {"criteria": {}})
    Path("tasks/broken.yaml").write_text("a: [")
    Path("tasks/README.md").write_text("Notes")
    (warning,) = sl.rebuild(tasks, tools=TOOLS).warnings
    assert "2 files" in warning
    assert "`broken.yaml` (not valid YAML" in warning


@pytest.mark.parametrize("text", ['{"id": "one", ', ""])
def test_a_file_that_held_cases_and_no_longer_reads_is_an_error(tasks, text):
    Path("tasks/one.json").write_text(text)
    with fails("bad_input", "one.json"):
        sl.rebuild(tasks, tools=TOOLS)


def test_so_is_one_that_a_case_has_moved_to_since_the_ledger_last_noted_it(tasks):
    moved = Path("tasks/one.json").rename("tasks/moved.json")
    moved.write_text(moved.read_text()[:-1])
    with fails("bad_input", "moved.json"):
        sl.rebuild(tasks, tools=TOOLS)


def test_one_key_in_two_files_names_both(tasks):
    write_json("tasks/twin.json", task("two", "b"))
    with fails("scenario_key_taken", "list.json, scenario 1, line 2.*twin.json"):
        sl.rebuild(tasks, tools=TOOLS)


def test_a_file_added_while_a_rebuild_is_open_stops_it(tasks):
    with sl.OpenRebuild(tasks, tools=["b"]) as rebuild, fails("suite_changed"):
        write_json("tasks/late.json", task("late", "a"))
        rebuild.finish()


@pytest.mark.parametrize("suite", ["evals", "evals/**/*.test.json", "evals/deep/a.test.json"])
def test_a_suite_with_every_file_away_comes_back_in_a_fresh_clone(suite):
    write_json("evals/deep/a.test.json", adk_turns(Case("a", ["a"])))
    original = snapshot("evals")
    sl.rebuild(suite, tools=TOOLS)
    assert len(sl.rebuild(suite, tools=["b"]).dropped) == 1
    shutil.rmtree("evals")  # git keeps no empty folder
    sl.rebuild(suite, tools=TOOLS)
    assert snapshot("evals") == original


def test_a_folder_that_vanishes_with_live_cases_is_an_error(tasks):
    shutil.rmtree(tasks)
    with fails("bad_input", "no such file or folder"):
        sl.rebuild(tasks, tools=TOOLS)
    with fails("bad_input", "no file matches"):
        sl.rebuild("other/*.json", tools=TOOLS)


def test_a_folder_with_a_tool_list_beside_its_cases_is_no_harness():
    write_json("evals/tools.json", TOOLS)
    write_json("evals/scenarios/one.json", task("one", "a"))
    assert sl.rebuild("evals", tools=TOOLS).added == ["one"]


def test_a_builders_new_case_gets_a_file_that_the_glob_matches():
    write_json("tasks/task_one.json", task("one", "a"))
    with sl.OpenRebuild("tasks/task_*.json", tools=TOOLS) as rebuild:
        rebuild.submit(task("two", "b"))
        rebuild.finish()
    assert read_json("tasks/task_two.json") == task("two", "b")


def config_with(tests):
    Path("tests").mkdir()
    for name in TOOLS:
        Path(f"tests/{name}.yaml").write_text(as_yaml(promptfoo(Case(name, [name]))))
    Path("config.yaml").write_text(as_yaml({"prompts": ["hi"], "tests": tests}))
    return "config.yaml"


@pytest.mark.parametrize(
    ("tests", "left"),
    [
        (["file://tests/a.yaml", "file://tests/b.yaml"], ["a.yaml", "b.yaml"]),
        ("file://tests/*.{yaml,yml}", ["b.yaml"]),
    ],
)
def test_a_drop_never_leaves_a_reference_with_no_file(tests, left):
    config = config_with(tests)
    original = snapshot("tests")
    for tools in (TOOLS, ["b"], []):
        sl.rebuild(config, tools=tools)
    assert {path.name: path.read_text() for path in Path("tests").iterdir()} == dict.fromkeys(
        left, "[]\n"
    )
    sl.rebuild(config, tools=TOOLS)
    assert snapshot("tests") == original


def test_references_that_cannot_be_read_are_named():
    config = config_with(["file://tests/a.yaml", "file://absent.yaml", "file://make.py:tests"])
    absent, code = sl.rebuild(config, tools=TOOLS).warnings
    assert "`absent.yaml` (it is not there)" in absent
    assert "`make.py:tests`" in code
    Path("tests/a.yaml").unlink()
    with fails("bad_input", "a.yaml: config.yaml refers to it"):
        sl.rebuild(config, tools=TOOLS)


@pytest.mark.parametrize("target", ["tests/*.js", "{{env.TESTS}}/a.yaml"])
def test_a_glob_of_programs_or_a_template_is_named_and_not_read(target):
    config = config_with([f"file://{target}", "file://tests/a.yaml"])
    Path("tests/more.js").write_text("module.exports = []")
    (warning,) = sl.rebuild(config, tools=TOOLS).warnings
    assert f"takes cases from `{target}`" in warning


@pytest.mark.parametrize("path", ["config.yaml", "."])
@pytest.mark.parametrize("tests", ["file://t/*", ["file://t/list.yaml", "file://t/one.yaml"]])
def test_the_mapping_suggested_for_a_config_follows_its_references(path, tests):
    Path("config.yaml").write_text(as_yaml({"prompts": ["hi"], "tests": tests}))
    Path("t").mkdir()
    Path("t/list.yaml").write_text("- {description: A, vars: {expected_tool: a}}\n")
    Path("t/one.yaml").write_text("description: B\nvars: {expected_tool: b}\n")
    original = snapshot("t")
    (warning,) = sl.rebuild(path, tools=TOOLS).warnings
    assert "--cases tests --key description --calls vars.expected_tool" in warning
    mapped = sl.Suite(path, cases="tests", key="description", calls="vars.expected_tool")
    assert sl.rebuild(mapped, tools=TOOLS).warnings == []
    assert keys(sl.rebuild(path, tools=["c"]).dropped) == ["A", "B"]
    assert keys(sl.rebuild(path, tools=TOOLS).restored) == ["A", "B"]
    assert snapshot("t") == original


@pytest.mark.parametrize(
    "around",
    [
        {"defaultTest": "file://usual.yaml"},
        {"defaultTest": {"$ref": "./usual.yaml"}},
        {"assertionTemplates": {"usual": {"$ref": "usual.yaml#/assert/0"}}},
    ],
)
def test_a_file_that_a_config_includes_is_no_case_and_never_leaves(around):
    config = config_with("file://tests/*.yaml")
    Path(config).write_text(Path(config).read_text() + as_yaml(around))
    Path("usual.yaml").write_text("assert: [{type: tool-call-f1, value: [a]}]")
    assert sl.rebuild(".", tools=TOOLS).added == TOOLS
    sl.rebuild(".", tools=["b"])
    assert Path("usual.yaml").exists()


def test_a_glob_that_matches_no_file_is_named_and_is_an_error_if_it_had_cases():
    config = config_with(["file://tests/*.yaml", "file://later/*.yaml"])
    (warning,) = sl.rebuild(config, tools=TOOLS).warnings
    assert "`later/*.yaml` (no file matches it)" in warning
    Path("tests").rename("moved")
    with fails("bad_input", "refers to it, but no file matches it"):
        sl.rebuild(config, tools=TOOLS)


@pytest.mark.parametrize("suite", ["evals", "evals/config.yaml"])
def test_a_config_whose_list_is_misspelt_is_not_taken_for_one_case(suite):
    tests = [promptfoo(Case(name, [name])) for name in TOOLS]
    Path("evals").mkdir()
    Path("evals/config.yaml").write_text(as_yaml({"description": "All", "tests": tests}))
    sl.rebuild(suite, tools=TOOLS)
    Path("evals/config.yaml").write_text(as_yaml({"description": "All", "test": tests}))
    with fails("bad_input", "config.yaml: its list of cases is gone"):
        sl.rebuild(suite, tools=TOOLS)


@pytest.mark.parametrize("has_config", [True, False])
def test_a_stray_file_does_not_decide_a_folders_dialect(has_config):
    config_with("file://tests/*.yaml")
    if has_config:
        Path("a.csv").write_text("input,expected_tools\nHi,a\n")
    else:
        Path("config.yaml").unlink()
    write_json("agent_tools.json", [{"name": "a"}])
    assert sl.rebuild(".", tools=TOOLS).added == TOOLS


def test_a_folder_with_a_config_has_each_test_once_and_none_of_its_results():
    config_with("file://tests/*.yaml")
    Path("out.jsonl").write_text('{"testIdx": 0, "vars": {}, "success": true}\n')
    assert sl.rebuild(".", tools=TOOLS).added == TOOLS


def test_which_files_are_part_of_a_suite():
    config = config_with("file://tests/a.yaml")
    layout = Layout("promptfoo")
    assert [is_part_of(f"tests/{n}.yaml", config, layout) for n in TOOLS] == [True, False]
    assert [is_part_of(n, "tests", layout) for n in ("tests/b.yaml", "tests/r.md")] == [True, False]
    assert [is_gone(path) for path in ("tests/*.yaml", "tests/*.csv")] == [False, True]
