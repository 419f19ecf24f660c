"""Renames and links in every syntax, dialect and place."""

import shutil
from contextlib import chdir
from itertools import count
from pathlib import Path

import pytest

import scenario_ledger as sl
from reliability.processes import Child, at_step, die
from scenario_ledger_cli.main import run
from suite_kinds import KINDS, Case
from support import keys, query

CASES = [
    Case("first", ["tool_a"], "Where is the parcel with my lamp", {"order_no": 7}),
    Case("second", ["tool_a", "tool_b"], "Cancel the kettle that I ordered", {"order_no": 8}),
    Case("third", ["tool_c"], "Change the address on file", {}),
]
ALL = ["tool_a", "tool_b", "tool_c"]
NO_B = ["tool_a", "tool_c"]


def kinds(wanted=lambda kind: True):
    return pytest.mark.parametrize("kind", list(filter(wanted, KINDS)), ids=lambda kind: kind.name)


def started(kind):
    suite = kind.write(CASES)
    sl.rebuild(suite, tools=ALL)
    return suite, kind.snapshot()


def replaced(files, old, new):
    """A harness's contract is the user's to change."""
    return {p: data if "contract" in p else data.replace(old, new) for p, data in files.items()}


@kinds()
def test_a_tool_is_renamed_in_live_and_dropped_cases_and_no_other_byte_changes(kind):
    suite, original = started(kind)
    sl.rebuild(suite, tools=NO_B)
    result = sl.rename_tool(suite, "*_a", "mcp__*", tools=["mcp__tool", "tool_c"])
    assert (len(result.changed), len(result.amended), result.dropped) == (1, 1, [])
    result = sl.rebuild(suite, tools=["mcp__tool", "tool_b", "tool_c"])
    assert (len(result.restored), result.changed, result.added) == (1, [], [])
    assert kind.snapshot() == replaced(original, b"tool_a", b"mcp__tool")


@kinds(lambda kind: kind.has_arguments)
def test_an_argument_is_renamed_and_one_is_set(kind):
    suite, original = started(kind)
    sl.rebuild(suite, tools=NO_B)
    sl.rename_argument(suite, "tool_a", "order_no", "order", tools=NO_B)
    sl.rename_argument(suite, "tool_b", "order_no", "order", tools=ALL)
    assert kind.snapshot() == replaced(original, b"order_no", b"order")
    merged = {"name": "d", "parameters": {"required": ["order", "how"]}}
    result = sl.rename_tool(suite, "tool_b", "d", arguments={"how": "x"}, tools=[*NO_B, merged])
    assert (len(result.changed), result.live, result.misfits) == (1, 3, [])
    assert b"how" in b"".join(kind.snapshot().values())


@kinds()
def test_a_live_and_a_dropped_key_are_renamed(kind):
    suite, _ = started(kind)
    live = kind.keys(CASES)["first"]
    (dropped,) = keys(sl.rebuild(suite, tools=NO_B).dropped)
    sl.rename_key(suite, live, "one", tools=NO_B)
    sl.rename_key(suite, dropped, "two", tools=NO_B)
    result = sl.rebuild(suite, tools=ALL)
    assert (keys(result.restored), result.added, result.removed) == (["two"], [], [])
    assert not sl.rebuild(suite, tools=ALL).appended
    assert [keys(sl.history(key).formerly) for key in ("one", "two")] == [[live], [dropped]]


@kinds(lambda kind: kind.has_keys and kind.texts)
def test_a_key_changed_by_hand_is_linked(kind):
    suite, _ = started(kind)
    kind.write([CASES[0]._replace(name="fresh"), *CASES[1:]])
    result = sl.rebuild(suite, tools=ALL)
    assert [(pair.old, pair.new) for pair in result.renamed] == [("first", "fresh")]


def test_a_tool_that_promptfoo_asserts_for_every_case_is_renamed_there():
    config = Path("promptfooconfig.yaml")
    config.write_text(
        "defaultTest:\n  assert:\n    - {type: tool-call-f1, value: [tool_a]}  # always\n"
        "tests:\n  - description: first\n    vars: {ask: Use tool_a}\n"
    )
    expected = config.read_text().replace("[tool_a]", "[tool_z]")
    sl.rebuild(config, tools=["tool_a"])
    sl.rebuild(config, tools=["tool_z"])
    assert keys(sl.rename_tool(config, "tool_a", "tool_z").restored) == ["first"]
    assert config.read_text() == expected


def test_a_renamed_case_takes_no_other_change_from_an_anchor_in_another_case():
    config = Path("tests.yaml")
    config.write_text(
        "- description: first\n  assert:\n"
        "    - {type: 'trajectory:tool-args-match', value: {name: tool_a, args: &same {id: 1}}}\n"
        "- description: second\n  assert:\n"
        "    - {type: 'trajectory:tool-args-match', value: {name: tool_b, args: *same}}\n"
        "    - {type: tool-call-f1, value: [tool_a]}\n"
    )
    sl.rebuild(config, tools=ALL)
    sl.rename_tool(config, "tool_a", "tool_z", arguments={"how": "x"}, tools=["tool_z", "tool_b"])
    assert "{name: tool_b, args: {id: 1}}" in config.read_text()
    assert not sl.rebuild(config).appended


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("tau2-glob", ["rename-tool", "tool_a", "tool_z"]),
        ("promptfoo-keyless", ["rename-key", None, "z"]),
        ("harness", ["rename-key", None, "z"]),
    ],
)
def test_a_rename_that_is_killed_is_finished_by_running_it_again(name, words, pytestconfig):
    kind = next(kind for kind in KINDS if kind.name == name)
    suite = kind.write(CASES)
    verb, old, new = words[0], words[1] or kind.keys(CASES)["first"], words[2]
    sl.rebuild(suite, tools=ALL)
    sl.rebuild(suite, tools=NO_B)
    Path("tools.txt").write_text("tool_z\n" + "\n".join(NO_B))
    line = [verb, kind.path, old, new, "--tools", "tools.txt"]

    def outcome(folder, prepare):
        shutil.copytree(".", folder)
        with chdir(folder):
            status = Child(*line, prepare=prepare).finish().status
            assert run(line) == 0
            return status, (kind.snapshot(), query("SELECT key, kind FROM key_history"))

    _, expected = outcome(f"{Path.cwd()}-whole", lambda: None)
    for step in count(0, 1 if pytestconfig.getoption("long") else 7):
        status, found = outcome(f"{Path.cwd()}-{step}", at_step(step, die))
        assert found == expected
        if status == 0:
            break
    assert step > 3
