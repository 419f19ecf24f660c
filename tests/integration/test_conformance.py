"""Every syntax, dialect and place, however it was saved: drop, restore, edit, kill and rename."""

import gc
import json
import os
import signal
import sys
import weakref
from itertools import permutations
from pathlib import Path

import pytest

import scenario_ledger as sl
from reliability.processes import Child, die
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from suite_kinds import KINDS, Case
from support import keys, scenario, snapshot, write_harness

CASES = {"café-1": ["a"], "日本語": ["b"], "x:[3]": ["c"], "=4": ["a", "c"]}
TOOLS = ["a", "b", "c"]


def plain(key, tools):
    return scenario(key, *tools, scenario_key=key)


def tau2(key, tools):
    actions = [{"name": tool, "arguments": {}} for tool in tools]
    by_the_user = {"name": "a", "requestor": "user"}
    return {"id": key, "evaluation_criteria": {"actions": [*actions, by_the_user]}}


def adk_tool_uses(key, tools):
    uses = [{"name": tool, "args": None} for tool in tools]
    turns = [{"intermediate_data": None}, {"intermediate_data": {"toolUses": uses}}]
    return {"eval_id": key, "conversation": turns}


def adk_events(key, tools):
    parts = [{"text": "Hm."}, *({"functionCall": {"name": tool}} for tool in tools)]
    events = [{"content": None}, {"content": {"parts": parts}}]
    return {"evalId": key, "conversation": [{"intermediateData": {"invocationEvents": events}}]}


def adk_older(key, tools):
    uses = [{"tool_name": tool, "tool_input": {}} for tool in tools]
    return {"name": key, "data": [{"query": "Hi", "expected_tool_use": uses}]}


def mapped(key, tools):
    return {"meta": {"ref": key}, "expect": [tools[0], *({"name": tool} for tool in tools[1:])]}


MAPPING = {"key": "meta.ref", "calls": "expect"}

# Each format: how it writes a case, what it wraps the list in, and its mapping.
FORMATS = {
    "scenarios": (plain, None, {}),
    "tau2": (tau2, None, {}),
    "adk": (adk_tool_uses, lambda cases: {"name": "[]", "eval_cases": cases, "at": 1.50}, {}),
    "adk-events": (adk_events, lambda cases: {"evalCases": cases}, {}),
    "adk-older": (adk_older, None, {}),
    "mapped-root": (mapped, None, MAPPING),
    "mapped": (
        mapped,
        lambda cases: {"decoy": cases, "data": {"n": [], "cases": cases}},
        MAPPING | {"cases": "data.cases"},
    ),
}


def dumps(value, **options):
    return json.dumps(value, ensure_ascii=False, **options)


SAVED = {
    "indented": lambda root: dumps(root, indent=4) + "\n",
    "bom-crlf-tabs": lambda root: "\ufeff" + dumps(root, indent="\t").replace("\n", "\r\n"),
    "one-line-escaped": json.dumps,
    "comma-first": lambda root: " \n" + dumps(root, separators=("\n ,  ", " : ")) + "\n\n",
}
SAVED_AS_LINES = {
    "lines": lambda cases: "".join(dumps(case) + "\n" for case in cases),
    "lines-cr": lambda cases: "".join(dumps(case) + "\r" for case in cases),
    "lines-bom-crlf-unended": lambda cases: "\ufeff" + "\r\n".join(map(dumps, cases)),
    "lines-with-blanks": lambda cases: "\n{}\n\n\n{} \n{}\n \n{}\n\n".format(*map(dumps, cases)),
}


def file_suites():
    for name, (case, wrap, mapping) in FORMATS.items():
        cases = [case(*item) for item in CASES.items()]
        for saved, save in (SAVED if wrap else SAVED | SAVED_AS_LINES).items():
            yield pytest.param(save(wrap(cases) if wrap else cases), mapping, id=f"{name}-{saved}")


def round_trip(suite, order):
    """Lose the tools one by one, then get them back in `order`."""
    original = snapshot(suite.path)
    assert sl.rebuild(suite, tools=TOOLS).added == list(CASES)
    tools, live = set(TOOLS), set(CASES)
    for tool in (*TOOLS, *order):
        tools ^= {tool}
        result = sl.rebuild(suite.path, tools=tools)  # the mapping is remembered
        expected = {key for key, needs in CASES.items() if tools.issuperset(needs)}
        assert set(keys(result.dropped)) == live - expected
        assert set(keys(result.restored)) == expected - live
        assert not (result.changed or result.removed or result.added)
        assert not result.warnings or not expected  # a drop that empties the suite says so
        live = expected
    assert snapshot(suite.path) == original
    assert not sl.rebuild(suite, tools=TOOLS).appended


@pytest.mark.parametrize(("text", "mapping"), list(file_suites()))
def test_a_file_comes_back_byte_for_byte(text, mapping):
    path = Path("épreuves 試験.data")
    path.write_bytes(text.encode())
    path.chmod(0o640)
    round_trip(sl.Suite(path, **mapping), "bca")


@pytest.mark.parametrize("order", list(permutations(TOOLS)))
def test_the_order_of_restores_does_not_matter(order):
    Path("s.jsonl").write_text(
        SAVED_AS_LINES["lines-with-blanks"]([tau2(*c) for c in CASES.items()])
    )
    round_trip(sl.Suite("s.jsonl"), order)


@pytest.mark.parametrize("saved", SAVED)
def test_a_harness_folder_comes_back_byte_for_byte(saved):
    root = write_harness("épreuves", [plain(*item) for item in CASES.items()])
    for path in root.rglob("*.json"):
        path.write_bytes(SAVED[saved](json.loads(path.read_bytes())).encode())
    round_trip(sl.Suite(root), "cba")


def test_a_restore_follows_line_ends_that_were_converted_meanwhile(project):
    original = project.path.read_bytes()
    project.rebuild(["find"])
    project.path.write_bytes(project.path.read_bytes().replace(b"\n", b"\r\n"))
    project.rebuild()
    assert project.path.read_bytes() == original.replace(b"\n", b"\r\n")


def test_a_restore_into_a_file_since_turned_into_json_lines_takes_one_line(project):
    documents = project.read()
    project.rebuild(["find"])
    project.path.write_text(SAVED_AS_LINES["lines"](project.read()))
    project.rebuild()
    assert project.path.read_text() == SAVED_AS_LINES["lines"](documents)


def test_a_list_emptied_by_hand_opens_up_again(project):
    original = project.path.read_bytes()
    project.write()
    project.rebuild([])
    project.rebuild()
    assert project.path.read_bytes() == original


def test_a_suite_that_is_a_link_stays_one(project):
    Path("link.json").symlink_to(project.path)
    assert sl.rebuild("link.json", tools=["find"]).suite == "suite.json"
    assert Path("link.json").is_symlink()
    assert project.names() == ["find"]


def test_a_number_is_a_key_and_null_criteria_are_no_needs():
    Path("s.json").write_text('[{"id": 7, "evaluation_criteria": null}, {"id": 8.5}]')
    result = sl.rebuild("s.json", tools=[])
    assert (result.added, result.without_needs) == (["7", "8.5"], 2)


def test_calls_in_an_unexpected_place_are_reported_and_a_mapping_then_finds_them():
    cases = [{"eval_id": "a", "conversation": [{"steps": ["find"]}]}]
    Path("s.json").write_text(json.dumps({"eval_cases": cases}))
    (warning,) = sl.rebuild("s.json", tools=["find"]).warnings
    assert "1 of 1 scenario" in warning
    assert "--calls" in warning
    suite = sl.Suite("s.json", cases="eval_cases", key="eval_id", calls="conversation[].steps")
    assert keys(sl.rebuild(suite, tools=[]).dropped) == ["a"]


PLAIN = [
    Case("one", ["tool_a"], "Where is my order of blue lamps"),
    Case("two", ["tool_b"], "Refund the café kettle and say tool_a in prose"),
    Case("three", ["tool_c"], "Change the address to 5 High Street"),
    Case("four", ["tool_a", "tool_c"], "Swap both chairs for one bench"),
]
ALL = ["tool_a", "tool_b", "tool_c"]

every_kind = pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)


def start(kind):
    suite = kind.write(PLAIN)
    key_of = kind.keys(PLAIN)
    assert sorted(sl.rebuild(suite, tools=ALL).added) == sorted(key_of.values())
    return suite, key_of


@every_kind
@pytest.mark.parametrize("back", [["tool_c", "tool_a", "tool_b"], ["tool_b", "tool_a", "tool_c"]])
def test_every_kind_comes_back_byte_for_byte(kind, back):
    suite = kind.write(PLAIN)
    if back[0] == "tool_b":  # as an editor on Windows saves it
        for path in (path for path in kind.files() if path.suffix != ".py"):
            lines = path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
            path.write_bytes(b"\xef\xbb\xbf" + lines)
    original, key_of = kind.snapshot(), kind.keys(PLAIN)
    sl.rebuild(suite, tools=ALL)
    tools, live = set(ALL), set(key_of.values())
    for tool in (*ALL, *back):
        tools ^= {tool}
        result = sl.rebuild(kind.path, tools=tools)
        expected = {key_of[case.name] for case in PLAIN if tools.issuperset(case.tools)}
        assert set(keys(result.dropped)) == live - expected
        assert set(keys(result.restored)) == expected - live
        assert not (result.changed or result.removed or result.added)
        live = expected
    assert kind.snapshot() == original


@every_kind
def test_an_edit_keeps_the_key_and_comes_back_after_a_drop(kind):
    suite, key_of = start(kind)
    kind.edit("blue lamps", "green lamps")
    edited = kind.snapshot()
    result = sl.rebuild(suite, tools=ALL[1:])
    assert (result.changed, result.added, result.removed) == ([key_of["one"]], [], [])
    assert b"green lamps" not in b"".join(kind.snapshot().values())
    sl.rebuild(suite, tools=ALL)
    assert kind.snapshot() == edited


def dying_before_change(number):
    """Of a file that is not hidden, counting from 0."""

    def prepare():
        left = iter(range(number))

        def audit(event, arguments):
            is_deletion = event == "os.remove" and os.path.basename(arguments[0])[0] != "."
            if (is_deletion or event == "os.rename") and next(left, None) is None:
                die()

        sys.addaudithook(audit)

    return prepare


@every_kind
def test_a_kill_between_files_loses_nothing(kind):
    suite, _ = start(kind)
    original = kind.snapshot()
    Path("t.txt").write_text("tool_b")
    for number in (0, 1):
        sl.rebuild(suite, tools=["tool_a", "tool_c"])
        killed = Child(
            "rebuild", kind.path, "--tools", "t.txt", prepare=dying_before_change(number)
        )
        assert killed.finish().status in ((-signal.SIGKILL, 0) if number else (-signal.SIGKILL,))
        result = sl.rebuild(suite, tools=ALL)
        assert not (result.changed or result.removed or result.added)
        assert kind.snapshot() == original


def rendered(place, change):
    scenarios = [place.fit(change(s.content), {}, s.key) for s in place.scenarios.values()]
    return {
        str(path): file.data for path, file in place.editor.render(scenarios).items()
    }, scenarios


@every_kind
def test_a_rename_changes_only_the_bytes_of_the_name(kind):
    place = open_place(kind.write(PLAIN), NOTHING_STORED)
    before, _ = rendered(place, lambda content: content)
    assert before.items() <= kind.snapshot().items()

    def replaced(old, new):
        prose = (b"say " + new, b"say " + old)
        return {path: data.replace(old, new).replace(*prose) for path, data in before.items()}

    after, scenarios = rendered(place, lambda c: place.rename_tools(c, {"tool_a": "x.y-z"}, {}))
    assert after == replaced(b"tool_a", b"x.y-z")
    assert sum("x.y-z" in scenario.needs.tools for scenario in scenarios) == 2


@pytest.mark.parametrize("kind", [k for k in KINDS if k.has_arguments], ids=lambda kind: kind.name)
def test_arguments_are_renamed_and_added(kind):
    cases = [case._replace(arguments={"order_no": 7}) for case in PLAIN]
    place = open_place(kind.write(cases), NOTHING_STORED)
    before, _ = rendered(place, lambda content: content)

    def rename(content):
        for tool in ALL:
            content = place.rename_argument(content, tool, "order_no", "order")
        return content

    after, _ = rendered(place, rename)
    assert after == {path: data.replace(b"order_no", b"order") for path, data in before.items()}

    added, _ = rendered(place, lambda c: place.rename_tools(c, {"tool_b": "d"}, {"how": "no"}))
    held = {Path(path): File(data) for path, data in (kind.snapshot() | added).items()}
    again = open_place(kind.suite(), NOTHING_STORED, HeldTree(held))
    calls = [call for s in again.scenarios.values() for call in again.calls(s.content)]
    given = [call.arguments for call in calls if call.tool == "d" and call.arguments]
    assert given == [{"order_no": 7, "how": "no"}]


@every_kind
def test_a_key_is_renamed(kind):
    place = open_place(kind.write(PLAIN), NOTHING_STORED)
    first, *others = place.scenarios.values()
    renamed = place.fit(place.rename_key(first.content, "fresh"), {})
    assert (renamed.key, renamed.needs) == ("fresh", first.needs)
    place.editor.write([renamed, *others])
    found = open_place(kind.suite(), NOTHING_STORED).scenarios
    assert set(found) == {"fresh" if kind.has_keys else first.key, *keys(others)}


@every_kind
def test_a_place_is_freed_with_no_cycle_collector(kind):
    """The command turns the collector off, and adopt opens a place for every commit."""
    suite = kind.write(PLAIN)
    gc.disable()
    try:
        place = weakref.ref(open_place(suite, NOTHING_STORED))
        assert place() is None
    finally:
        gc.enable()
