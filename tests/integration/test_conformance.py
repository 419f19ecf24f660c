"""Every suite format, however its file was saved, through drop and restore and back."""

import json
from itertools import permutations
from pathlib import Path

import pytest

import scenario_ledger as sl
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
