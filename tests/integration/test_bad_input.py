"""Bad input names its cause and place, and changes nothing."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import limits
from scenario_ledger.store import connection
from support import COMMAND, LEDGER, TOOLS, Project, fails, query, scenario, snapshot


def nested(levels):
    return b'[{"name": "a", "solution": [], "x": ' + b"[" * levels + b"]" * levels + b"}]"


SUITES = {
    "cut short": (b'[\n{"name": "a", "solution": []},\n{"na', "line 3, column 2"),
    "an open string": (b'[{"name": "a', r"column 11: Unterminated string\. Mend"),
    "a tab in a string": (b'[{"name": "\t"}]', r"column 12: Invalid control character\. Mend"),
    "trailing comma": (b'[{"name": "a"},\n]', "line 2, column 1"),
    "missing comma": (b'[{"name": "a"}\n{"name": "b"}]', "line 2, column 1"),
    "text after the list": (b'[{"name": "a"}]\nmore', "line 2, column 1"),
    "two values on a line": (b'{"name": "a"} {"name": "b"}', "line 1, column 15"),
    "a conflict marker": (b'{"name": "a"}\n<<<<<<< HEAD\n', "line 2, column 1"),
    "empty": (b"", "the file is empty"),
    "Latin-1": (b'[\n{"name": "caf\xe9"}]', "line 2 is not UTF-8"),
    "UTF-16": ("[]".encode("utf-16"), "not UTF-8"),
    "not a list": (b"42", "not a list"),
    "not an object": (b'[{"name": "a"},\n 7]', "scenario 2, line 2: it is not a JSON object"),
    "a step with no tool": (b'[{"name": "a", "solution": [{"do": 1}]}]', r"solution\[0\]\.tool"),
    "a long key": (json.dumps([{"scenario_key": "k" * 1001}]).encode(), "limit of 1,000"),
    "deep": (nested(limits.NESTING), "limit of 128 levels"),
    "very deep": (nested(100_000), "limit of 128 levels"),
}


@pytest.mark.parametrize("case", SUITES)
def test_an_unreadable_suite(project, case):
    data, message = SUITES[case]
    project.path.write_bytes(data)
    before = snapshot(".")
    with fails("bad_input", f"^suite.json.*{message}"):
        project.rebuild([])
    assert snapshot(".") == before


def test_nesting_up_to_the_limit_is_read():
    Path("s.json").write_bytes(nested(limits.NESTING - 1))
    assert sl.rebuild("s.json", tools=[]).added == ["a"]


def test_a_file_over_the_limit_is_refused_unread(project):
    os.truncate(project.path, limits.FILE_BYTES + 1)
    with fails("too_large", "1,024 MiB"):
        project.rebuild()


def test_a_scenario_over_the_limit_is_refused(project):
    project.add(scenario("huge", filler="x" * limits.SCENARIO_BYTES))
    with fails("too_large", "`huge` in suite.json .* 32 MiB"):
        project.rebuild()


@pytest.mark.parametrize(("again", "cause"), [("eval_cases", "given twice"), ("evalCases", "both")])
def test_a_list_of_cases_given_twice_is_ambiguous(again, cause):
    Path("s.json").write_text(f'{{"eval_cases": [], "{again}": [{{"eval_id": "a"}}]}}')
    with fails("bad_input", cause):
        sl.rebuild("s.json", tools=[])


def test_an_unknown_format_shows_how_to_map_it_and_creates_no_ledger():
    Path("s.json").write_text('{"v": 1, "my tests": [{"caseId": "a", "wantTools": ["find"]}]}')
    with fails("unknown_format", "--cases '\"my tests\"' --key caseId --calls wantTools"):
        sl.rebuild("s.json", tools=TOOLS)
    assert not LEDGER.exists()


@pytest.mark.parametrize(
    "mapping", [{"key": "id"}, {"calls": "a["}, {"calls": "a", "cases": "groups[].cases"}]
)
def test_a_bad_mapping(project, mapping):
    with fails("bad_mapping"):
        sl.rebuild(sl.Suite(project.path, **mapping), tools=TOOLS)


def test_omitted_tools_are_the_last_recorded_or_an_error(project):
    assert "last recorded list (3 tools)" in sl.rebuild(project.path).warnings[0]
    Project("new.json").write(scenario("a"))
    with fails("tools_required"):
        sl.rebuild("new.json")


@pytest.mark.parametrize("fields", [{"id": "a_1", "instruction": "Go."}, {"solution": "In words."}])
def test_a_home_made_file_with_a_familiar_field_is_not_taken_for_scenarios(fields):
    Project("s.json").write({"name": "A 1", **fields})
    with fails("unknown_format", "Map it with"):
        sl.rebuild("s.json", tools=TOOLS)


def test_a_tool_list_with_nothing_in_common_with_the_last_is_questioned(project):
    assert "none of the last recorded tools" in project.rebuild(["Unauthorized"]).warnings[0]


def test_one_name_cannot_serve_two_suites(project):
    Project("other.json").write(scenario("other"))
    with fails("suite_taken", "still exists"):
        sl.rebuild(sl.Suite("other.json", name="suite.json"))


def test_a_second_name_for_a_suite_warns_that_its_history_stays_behind(project):
    result = sl.rebuild(sl.Suite(project.path, name="main"), tools=TOOLS)
    assert "go back to `--suite suite.json`" in result.warnings[0]


@pytest.mark.parametrize(("tools", "dropped"), [(["find"], 3), ([], 4)])
def test_a_moved_suite_is_refused_until_it_is_named_and_then_remembered(project, tools, dropped):
    project.rebuild(tools)
    project.path.rename("moved.json")
    with fails("suite_moved", "--suite suite.json"):
        sl.rebuild("moved.json", tools=TOOLS)
    sl.rebuild(sl.Suite("moved.json", name="suite.json"))
    result = sl.rebuild("moved.json", tools=TOOLS)
    assert (result.suite, len(result.restored)) == ("suite.json", dropped)


LEDGERS = {
    "text": (lambda: LEDGER.write_text("notes " * 50), "not_a_ledger"),
    "one byte": (lambda: LEDGER.write_text("x"), "not_a_ledger"),
    "another database": (lambda: (LEDGER.unlink(), query("CREATE TABLE t (x)")), "not_a_ledger"),
    "a newer format": (lambda: query("PRAGMA user_version = 4"), "ledger_too_new"),
    "cut short": (lambda: os.truncate(LEDGER, 40_000), "ledger_damaged"),
    "a folder": (lambda: (LEDGER.unlink(), LEDGER.mkdir()), "ledger_unavailable"),
}


@pytest.mark.parametrize("case", LEDGERS)
def test_a_ledger_path_that_is_something_else(project, case):
    spoil, code = LEDGERS[case]
    spoil()
    before = snapshot(".")
    for call in (lambda: project.rebuild([]), lambda: project.rebuild([], dry_run=True), sl.status):
        with fails(code, LEDGER.name):
            call()
    assert snapshot(".") == before


def test_a_ledger_held_by_another_writer_is_busy(project, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)
    with connection.Store.open(LEDGER.resolve()) as other, other.writing(), fails("ledger_busy"):
        project.rebuild([])


@pytest.mark.parametrize("name", ["tools.json", "tools.txt"])
def test_an_empty_tool_file_is_called_empty(project, name):
    Path(name).write_text("\n")
    with fails("bad_input", "it is empty .to say that there are none"):
        project.rebuild(name)


def test_a_dropped_json_is_read_as_powershell_writes_it(project):
    project.rebuild([])
    sl.export_dropped("dropped.json")
    Path("wide.json").write_text(Path("dropped.json").read_text(), "utf-16")
    assert len(sl.import_file("wide.json", suite="other", ledger="other.db").imported) == 4
    Path("wide.json").write_text("")
    with fails("bad_input", "it is empty"):
        sl.import_file("wide.json")


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_reader_that_left_changes_neither_the_exit_code_nor_the_other_stream(project, stream):
    project.delete("small")
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, stream: writer}
    done = subprocess.run([*COMMAND, "check", project.path], **streams)
    os.close(writer)
    assert done.returncode == 0
    assert b"removed for good" in done.stderr if stream == "stdout" else done.stdout
