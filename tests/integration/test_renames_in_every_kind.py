"""Renames and links in every syntax, dialect and place."""

import pytest

import scenario_ledger as sl
from suite_kinds import KINDS, Case
from support import keys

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
