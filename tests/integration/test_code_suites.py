"""Suites that no rebuild edits: every kind of them, then what is particular to code."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from branching import commit, git, start_repository
from suite_kinds import KEPT_KINDS, Case, as_yaml, tau2
from support import cli, fails, keys

CASES = [
    Case("one", ["tool_a"], "Where is my order of blue lamps"),
    Case("two", ["tool_b"], "Refund the café kettle at once"),
    Case("three", ["tool_c"], "Change the address to 5 High Street"),
    Case("four", ["tool_a", "tool_c"], "Swap both chairs for one bench"),
]
ALL = ["tool_a", "tool_b", "tool_c"]

every_kind = pytest.mark.parametrize("kind", KEPT_KINDS, ids=lambda kind: kind.name)


def start(kind):
    kind.write(CASES)
    key_of = kind.keys(CASES)
    assert rebuild(kind, ALL).added == list(key_of.values())
    return key_of


def rebuild(kind, tools):
    return sl.rebuild(kind.suite(), tools=tools, **kind.options)


def life(key):
    return [entry.kind for entry in sl.history(key).entries]


@every_kind
def test_every_tool_goes_and_returns_and_no_file_changes(kind):
    key_of = start(kind)
    original, tools, live = kind.snapshot(), set(ALL), set(key_of.values())
    for tool in (*ALL, "tool_c", "tool_a", "tool_b"):
        tools ^= {tool}
        assert not sl.check(kind.suite(), tools=tools, **kind.options).ok
        result = rebuild(kind, tools)
        expected = {key_of[case.name] for case in CASES if tools.issuperset(case.tools)}
        assert set(keys(result.dropped)) == live - expected
        assert set(keys(result.restored)) == expected - live
        assert not (result.changed or result.removed or result.added or result.amended)
        assert kind.snapshot() == original
        live = expected
    assert life(key_of["four"]) == ["added", "drop", "restore"]


@every_kind
def test_a_dropped_case_is_edited_in_place(kind):
    key = start(kind)["two"]
    rebuild(kind, ["tool_a", "tool_c"])
    kind.edit("at once", "at last")
    assert rebuild(kind, ["tool_a", "tool_c"]).amended == [key]
    kind.edit("tool_b", "tool_a")
    assert keys(rebuild(kind, ["tool_a", "tool_c"]).restored) == [key]


@every_kind
def test_a_deleted_case_is_removed_unless_it_is_dropped(kind):
    key_of = start(kind)
    rebuild(kind, ["tool_a", "tool_c"])
    kind.write(CASES[2:])
    assert rebuild(kind, ["tool_a", "tool_c"]).removed == [key_of["one"]]
    assert "can come back" in " ".join(rebuild(kind, ALL).warnings)
    assert "café kettle" in str(sl.show(key_of["two"]))
    kind.write(CASES[1:])
    assert keys(rebuild(kind, ALL).restored) == [key_of["two"]]


@every_kind
def test_a_windows_editor_changes_nothing(kind):
    start(kind)
    for path in kind.files():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    result = rebuild(kind, ALL)
    assert not (result.appended or result.warnings)


@every_kind
def test_two_branches_merge(kind):
    start_repository()
    key_of = start(kind)
    commit()
    git("checkout", "--quiet", "-b", "feature")
    kind.edit("blue lamps", "green lamps")
    rebuild(kind, ALL)
    commit()
    git("checkout", "--quiet", "main")
    rebuild(kind, ALL[:2])
    commit()
    git("merge", "feature", ok=False)
    (result,) = sl.merge(tools=ALL[:2], **kind.options).suites
    assert (result.live, result.still_dropped, result.removed) == (2, 2, [])
    assert life(key_of["one"]) == ["added", "changed"]


@pytest.mark.parametrize("kind", [k for k in KEPT_KINDS if not k.options], ids=lambda k: k.name)
def test_the_past_of_code_is_adopted(kind):
    start_repository()
    kind.write(CASES)
    key = kind.keys(CASES)["two"]
    for tools in (ALL, ["tool_a", "tool_c"], ALL):
        Path("tools.txt").write_text("\n".join(tools))
        commit()
    sl.adopt(kind.suite(), tools="tools.txt")
    assert life(key) == ["added", "drop", "restore"]


TESTS = """\
import pytest


def test_refund():
    calls = ask("Give me my money back")
    assert "refund" in calls


def test_find():
    calls = ask("Where is my order now")
    assert "find" in calls
"""
TOOLS = ["find", "refund"]
FILE = Path("test_agent.py")


def read(text, tools=TOOLS):
    FILE.write_text(text)
    return sl.rebuild(FILE, tools=tools)


def needs():
    found = sl.sql("SELECT key, capability, alternative FROM scenario_needs ORDER BY 1, 2")
    return [tuple(row.values()) for row in found.rows]


def test_formatting_is_no_edit_and_show_prints_the_source():
    read(TESTS)
    reformatted = TESTS.replace(
        '("Give me my money back")', "(\n        'Give me my money back',\n    )"
    )
    assert not read(reformatted.replace("def test_find():", "def test_find():  # slow")).appended
    assert cli("show", "test_find").stdout.startswith("def test_find():  # slow\n    calls = ask(")
    assert read(TESTS.replace('"find" in', '"find" not in')).changed == ["test_find"]


def test_a_renamed_test_continues_its_history():
    read(TESTS)
    (renamed,) = read(TESTS.replace("test_refund", "test_money_back")).renamed
    assert (renamed.old, renamed.new) == ("test_refund", "test_money_back")


def test_a_rename_lists_the_lines_and_edits_none():
    read(TESTS)
    result = sl.rename_tool(FILE, "refund", "pay_back", tools=["find", "pay_back"])
    assert "test_agent.py:6" in " ".join(result.warnings)
    with fails("suite_read_only", "test_agent.py:9"):
        sl.rename_key(FILE, "test_find", "test_look", tools=TOOLS)
    assert FILE.read_text() == TESTS


def test_a_rename_that_was_run_is_not_suggested_again():
    read(TESTS)
    tools = ["find", "refund_order"]
    (hint,) = sl.rebuild(FILE, tools=tools).likely_renames
    assert sl.rename_tool(FILE, hint.old, hint.new, tools=tools).likely_renames == []
    assert sl.check(FILE, tools=tools).likely_renames == sl.status().likely_renames == []


def test_marks_declare_needs_and_a_test_passes_them_to_its_rows():
    read(
        'import pytest\n\n@pytest.mark.needs("find", any_of=["refund", "credit"])\n'
        "def test_plain(): ...\n\n"
        '@pytest.mark.needs("find")\n@pytest.mark.parametrize("prompt, expected_tool", [\n'
        '    pytest.param("Give me my money back", "refund", id="row")])\n'
        "def test_rows(prompt, expected_tool): ...\n"
    )
    assert needs() == [
        ("row", "find", None),
        ("row", "refund", None),
        ("test_plain", "credit", 1),
        ("test_plain", "find", None),
        ("test_plain", "refund", 1),
    ]


def test_a_unit_test_among_the_cases_is_not_one():
    unit = '\n\ndef test_offered():\n    assert "refund" in agent.tools\n'
    assert read(TESTS + unit).added == ["test_refund", "test_find"]


def test_tests_of_one_name_keep_a_key_each():
    Path("evals").mkdir()
    Path("evals/test_a.py").write_text(TESTS)
    sl.rebuild("evals", tools=TOOLS)
    Path("evals/test_0.py").write_text(TESTS.replace("my", "our"))
    result = sl.rebuild("evals", tools=TOOLS)
    assert (len(result.added), result.changed) == (2, [])


def test_a_need_outlives_the_constant_that_spelled_it():
    Path("names.py").write_text('REFUND = "refund"\n')
    text = "from names import *\n" + TESTS.replace('"refund" in', "REFUND in")
    read(text)
    Path("names.py").write_text("")
    result = read(text, ["find"])
    assert (keys(result.dropped), result.changed) == (["test_refund"], [])


@pytest.mark.parametrize(
    ("old", "new"), [('back")', 'back"'), ("def test_refund():", "def test_refund(:"), (TESTS, "(")]
)
def test_a_file_that_does_not_parse_loses_no_case(old, new):
    read(TESTS)
    result = read(TESTS.replace(old, new), ["find"])
    assert not (result.removed or result.changed or result.added)
    assert keys(result.dropped) == ["test_refund"]
    assert "does not parse" in " ".join(result.warnings)


def test_a_case_that_is_no_longer_recognised_is_not_deleted():
    read(TESTS)
    result = read(TESTS.replace('assert "refund" in calls', 'go(calls, lambda: use("refund"))'))
    assert (result.changed, result.removed) == (["test_refund"], [])
    assert "test_agent.py:4 is no longer recognised" in " ".join(result.warnings)
    assert keys(sl.rebuild(FILE, tools=["find"]).dropped) == ["test_refund"]
    restored = read(TESTS.replace('assert "refund" in calls', "assert calls"), ["find"]).restored
    assert keys(restored) == ["test_refund"]


def test_a_deletion_is_questioned_while_the_file_names_the_tool():
    read(TESTS)
    rewritten = 'go("refund")\n' + TESTS[TESTS.index("def test_find") :]
    assert "still names `refund`" in " ".join(read(rewritten).warnings)


def test_source_with_no_cases_is_refused():
    with fails("bad_input", "no case that expects a tool"):
        read("x = 1\n")


@pytest.mark.parametrize(
    ("format", "other", "glob"), [(None, "test_a.py", "*.py"), ("code", "tasks.yaml", "*.yaml")]
)
def test_a_folder_of_data_and_code_names_the_half_that_no_suite_reads(format, other, glob):
    Path("evals").mkdir()
    Path("evals/test_a.py").write_text(TESTS)
    Path("evals/tasks.yaml").write_text(as_yaml([tau2(Case("a", ["find"]))]))
    folder = sl.Suite("evals", format=format)
    (warning,) = sl.rebuild(folder, tools=TOOLS).warnings
    assert f"evals/{other}" in warning
    sl.rebuild(f"evals/**/{glob}", tools=TOOLS)
    assert sl.rebuild(folder, tools=TOOLS).warnings == []
