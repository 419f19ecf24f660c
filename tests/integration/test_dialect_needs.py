"""Needs that are one of several, optional or forbidden, as each dialect spells them."""

import shlex
from contextlib import nullcontext
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import scenario_ledger as sl
from scenario_ledger.model import Layout, layout_to_json
from scenario_ledger.suites.dialects import DIALECTS, dialect_of
from scenario_ledger.suites.dialects.needs import reading_of
from support import fails, keys, read_json, tool, write_json


def spelled(reading):
    """`a b|c !d` needs a, and b or c, and forbids d."""
    groups = ("|".join(group) for group in reading.any_of)
    return " ".join([*sorted({*reading.tools}), *groups, *(f"!{t}" for t in reading.forbids)])


def needs(dialect, case):
    """What the quick `read` finds, which must be what a rename's `mentions` finds."""
    found = spelled(dialect.read(case))
    assert spelled(reading_of("", "", dialect.mentions(case))) == found
    return found


def mapped(**mapping):
    return dialect_of(Layout("mapped", **mapping))


def used(value, kind="trajectory:tool-used", **more):
    return {"type": kind, "value": value, **more}


def f1(value, **more):
    return used(value, "tool-call-f1", **more)


def assert_set(threshold, *members):
    return {"type": "assert-set", "threshold": threshold, "assert": list(members)}


NOT_USED, COUNT = "not-trajectory:tool-used", "trajectory:step-count"


@pytest.mark.parametrize(
    ("assertion", "expected"),
    [
        (used({"name": "a", "max": 1}), "a"),
        (used({"name": "a", "min": 0, "max": 2}), ""),
        (used({"name": "a", "min": 0, "max": 0}), "!a"),
        (used({"name": "a", "max": 0}), "!a"),
        (used({"name": "x", "pattern": "a_*"}), "a_*"),
        (used(["a", "b?"]), "a b*"),
        (used(["a", "b*"], NOT_USED), "!a !b*"),
        (used("a", NOT_USED, weight=0), ""),
        (used({"name": "a", "min": 0, "max": 0}, NOT_USED), "a"),
        (used({"name": "a", "args": {}}, "not-trajectory:tool-args-match"), "!a"),
        (used({"type": "tool", "name": "a", "min": 1}, COUNT), "a"),
        (used({"type": ["tool"], "name": "a", "max": 0}, COUNT), "!a"),
        (used({"type": "tool", "name": "a", "max": 3}, COUNT), ""),
        (used({"name": "a", "min": 1}, COUNT), ""),
        (used({"type": "tool", "min": 1}, COUNT), ""),
        (used("a, b", "not-tool-call-f1"), "!a !b"),
        (f1("a, b", threshold=0.5), "a|b"),
        (f1("a, b, c", threshold=0.8), "a|b a|c b|c"),
        (f1("a, b", threshold=0), ""),
        (assert_set(0.5, used("a"), used("b")), "a|b"),
        (assert_set(0.6, used("a"), used("b")), "a b"),
        (assert_set(0.5, used(["a", "b"]), used("c")), "a|c b|c"),
        (assert_set(0.5, used("a", weight=3), used("b")), "a"),
        (assert_set(0.5, used("a"), used("hello", "contains")), ""),
        (assert_set(0.5, used("a"), used("b", NOT_USED)), "!b"),
        (assert_set(0.5, assert_set(None, used("a"), used("b")), used("c")), "a|b|c"),
        (assert_set(0.05, *map(used, "abcdefghijkl")), "|".join("abcdefghijkl")),
    ],
)
def test_promptfoo_asserts(assertion, expected):
    assert needs(DIALECTS["promptfoo"], {"assert": [assertion]}) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ({"threshold": 0.5, "assert": [used("a"), used("b")]}, "a|b"),
        ({"threshold": 0.5, "assert": [used("a"), {"$ref": "#/tests/0/assert/0"}]}, ""),
        ({"assertScoringFunction": "file://score.js", "assert": [used("a")]}, ""),
        ({"__expected": "tool-call-f1:a,b", "__config:__expected:threshold": "0.5"}, "a|b"),
        ({"__expected": "tool-call-f1(0.5):a,b", "__config:__expected1:threshold": "1"}, "a b"),
        (
            {
                "__expected1": "Hello",
                "__expected2": "tool-call-f1:a,b",
                "__config:__expected2:threshold": "0.5",
            },
            "a|b",
        ),
        ({"__expected1": "Hello", "__expected2": "tool-call-f1:a", "__threshold": "0.5"}, ""),
    ],
)
def test_promptfoo_thresholds_of_a_test_or_a_row(test, expected):
    assert needs(DIALECTS["promptfoo"], test) == expected


members = st.tuples(st.booleans(), st.sets(st.sampled_from("abcd"), min_size=1), st.integers(0, 3))


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(members, min_size=1, max_size=4), st.sampled_from([0, 0.25, 0.5, 0.7, 1]))
def test_a_threshold_never_drops_a_test_that_can_reach_it(members, threshold):
    asserts = [(f1 if is_f1 else used)(sorted(names), weight=w) for is_f1, names, w in members]
    reading = DIALECTS["promptfoo"].read({"threshold": threshold, "assert": asserts})
    for tools in (set(some) for size in range(5) for some in combinations("abcd", size)):
        best = sum(
            weight * (2 * len(names & tools) / (len(names) + len(names & tools)))
            if is_f1
            else weight * (names <= tools)
            for is_f1, names, weight in members
        )
        can_pass = best >= threshold * sum(weight for *_, weight in members) - 1e-9
        is_met = tools >= {*reading.tools} and all(tools & {*group} for group in reading.any_of)
        # Partial F1 scores are only bounded, so such a test may stay although it cannot pass.
        assert is_met >= can_pass if any(m[0] for m in members) else is_met == can_pass


A, B, C = ({"has_attributes": {"gen_ai.tool.name": name}} for name in "abc")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ({"or_": [A, B]}, "a|b"),
        ({"or_": [{"and_": [A, {"some_child_has": B}]}, C]}, "a|c b|c"),
        ({"or_": [A, {"name_contains": "x"}]}, ""),
        ({"some_child_has": A, "no_descendant_has": {"or_": [B, C]}}, "a !b !c"),
        ({"not_": {"no_child_has": A}, "all_children_have": B}, ""),
    ],
)
def test_span_queries(query, expected):
    case = {"inputs": "Hi", "evaluators": [{"HasMatchingSpan": {"query": query}}]}
    assert needs(DIALECTS["pydantic-evals"], case) == expected


@pytest.mark.parametrize(
    ("dialect", "case", "expected"),
    [
        ("deepeval", {"expected_tools": ["a|b", {"name": "c", "optional": True}]}, "a|b"),
        ("deepeval", {"expected_tools": ["a"], "forbidden_tools": ["b"]}, "a !b"),
        ("deepeval", {"turns": [{"expected_tools": [{"name": "a"}]}]}, "a"),
        ("adk", {"eval_id": "k", "expected_tool_use": [{"tool_name": "a"}, "b|c"]}, "a b|c"),
        ("adk", {"eval_id": "k", "conversation": [{"expectedToolUse": [{"toolName": "a"}]}]}, "a"),
        ("adk", {"eval_id": "k", "expected_tool_use": True}, ""),
    ],
)
def test_what_people_add_to_a_frameworks_cases(dialect, case, expected):
    assert needs(DIALECTS[dialect], case) == expected


WRITTEN = [
    (["a|b", "c"], "c a|b"),
    ("a | b, c", "c a|b"),
    ("a or b", "a|b"),
    (["a|b", "a"], "a"),
    ("a|none", ""),
    (["a_*"], "a_*"),
    (["^(a|b)$"], "a|b"),
    (["x_.*"], "x_*"),
    (["(get|list)_pods?"], ""),
    (["x_(get|list)"], "x_get|x_list"),
    ([["a(q='b, c)', n=f(3))"], ["math.add()"]], "a math.add"),
    ("[a(x=1), b(y='a|c')]", "a b"),
    ({"tool": "none"}, ""),
    ({"reply_contains": "a"}, ""),
    ({"tool": None, "forbid": ["a"]}, "!a"),
    ({"tool": ["a", "b"], "forbid": ["c"]}, "a|b !c"),
    ({"name": "a", "alternatives": ["b"]}, "a|b"),
    ({"name": "a", "required": ["city"], "pattern": "x"}, "a"),
    ([{"toolName": "a", "optional": True}, {"toolName": "b", "optional": False}], "b"),
    ([{"tool": "a", "required": False}], ""),
    ([{"tool": "a", "min": 0, "max": 2}, {"tool": "b", "min": 1}], "b"),
    ([{"tool": "a", "min": 0, "max": 0}, {"tool": "b", "called": False}], "!a !b"),
    ([{"tool": "a", "minCalls": 0}], ""),
    ([{"tool": "a", "min": 0.0}, {"tool": "b", "max": "0"}], "!b"),
    ([{"server": "s", "toolPattern": "a|b_.+"}], "a|b_*"),
    ({"any_of": ["a", {"name": "b"}]}, "a|b"),
    ({"oneOf": [["a", "b"], ["a"]]}, "a"),
    ({"required": ["a"], "allowed_tools": ["b"], "must_not_call": ["c"]}, "a !c"),
    ({"toolsUsed": [{"tool": "a"}], "toolsNotUsed": [{"tool": "b"}], "maxToolCalls": 5}, "a !b"),
    ({"called": ["a"], "not_called": ["b"]}, "a !b"),
    ({"tool_used": "a", "tool_not_used": "b"}, "a !b"),
    ({"tool": "a", "called": "true"}, "a"),
    ({"tool": "a", "alternatives": "N/A"}, "a"),
    ({"at_least_one_of": ["a", "b"], "none_of": ["c"]}, "a|b !c"),
    ({"tools": ["a", "b"], "mode": "any"}, "a|b"),
    ({"tools": ["a", "b"], "match": "any_order"}, "a b"),
    ([{"type": "tool_called", "tool": "a"}, {"type": "tool-not-called", "tool": "b"}], "a !b"),
    ([{"name": "a", "negate": True}, {"name": "b", "negate": False}], "b !a"),
]


@pytest.mark.parametrize(("found", "expected"), WRITTEN)
def test_what_calls_may_find(found, expected):
    assert needs(mapped(calls="x"), {"x": found}) == expected


@pytest.mark.parametrize("found", [7, [True], [{"max": 3}], [{"nmae": "a"}], {"name": 7}])
def test_what_is_no_call_is_never_read_as_none(found):
    write_json("s.json", [{"id": 1, "x": found}])
    with fails("bad_input", "must be tool names"):
        sl.rebuild(sl.Suite("s.json", calls="x"), tools=[])


@pytest.mark.parametrize(
    ("mapping", "case", "expected"),
    [
        ({"any_of": "x"}, {"x": ["a", "b"]}, "a|b"),
        ({"any_of": "x"}, {"x": "a, b"}, "a|b"),
        ({"any_of": "x"}, {"x": "a"}, "a"),
        ({"any_of": "x"}, {"x": [["a", "b"], ["c", "d"], "e"]}, "e a|b c|d"),
        ({"calls": "x", "any_of": "x"}, {"x": ["a", "b"]}, "a|b"),
        ({"calls": "y", "any_of": "x"}, {"x": ["a", "b"], "y": "a"}, "a"),
        ({"forbids": "x"}, {"x": ["a|b", "c*"]}, "!a !b !c*"),
        (
            {"calls": "x[].tool", "forbids": "x[?kind == 'absent'].tool"},
            {"x": [{"tool": "a"}, {"tool": "b", "kind": "absent"}]},
            "a !b",
        ),
        ({"calls": "e.tool"}, {"e": {"tool": ["a", "b"]}}, "a|b"),
        ({"calls": "[e.tool][]"}, {"e": {"tool": ["a", "b"]}}, "a b"),
        ({"calls": "tool"}, {"tool": "a|b"}, "a|b"),
        ({"calls": "tools"}, {"tools": "a|b"}, "a b"),
        ({"calls": "tools", "forbids": "never"}, {"Tools": "a", "NEVER": "b"}, "a !b"),
        ({"calls": "tools"}, {"Tools": "a", "tools": None}, ""),
        ({"calls": "x"}, {"x": {"include": ["a"], "exclude": ["b"]}}, "a !b"),
        ({"calls": "x"}, {"x": {"tools": {"include": ["a"], "exclude": ["b"]}}}, "a !b"),
        ({"calls": "x"}, {"x": [{"tool": "a", "count": {"min": 0}}, {"tool": "b"}]}, "b"),
        ({"calls": "x"}, {"x": [{"tool": "a", "times": {"max": 0}}]}, "!a"),
        (
            {"calls": "tools"},
            {"tools": {"a": 1, "b": 0, "c": {"min": 0}, "d": {"max": 2}}},
            "a d !b",
        ),
        ({"calls": "tool"}, {"tool": {"a": 1}}, "a"),
        ({"calls": "tools"}, {"tools": {"a": 1, "order": 1}}, "a order"),
        ({"calls": "x"}, {"x": {"tool_calls": {"a": 2}, "forbidden_tools": {"b": 1}}}, "a !b"),
        ({"calls": "x"}, {"x": {"status": 200, "must": {"turns": 3}}}, ""),
        ({"calls": "tools"}, {"tools": {"min": 1, "max": 3}}, ""),
    ],
)
def test_mappings(mapping, case, expected):
    assert needs(mapped(**mapping), case) == expected


def test_a_rename_reaches_a_map_of_counts_and_never_merges_two():
    text = "- id: k\n  tools:\n    a: 2  # twice\n    b: 1\n"
    (path := Path("s.yaml")).write_text(text)
    sl.rebuild(sl.Suite(path, calls="tools"), tools=["a", "b"])
    with fails("cannot_rename", "own count"):
        sl.rename_tool(path, "a", "b", tools=["b"])
    assert sl.rename_tool(path, "a", "c", tools=["b", "c"]).dropped == []
    assert path.read_text() == text.replace("a: 2", "c: 2")


def test_a_key_is_found_in_another_letter_case_only_if_it_was_asked_for():
    assert mapped(calls="x", key="id").read({"ID": "k"}).key == "k"
    assert mapped(calls="x").read({"ID": "k"}).key == ""


def test_a_layout_without_the_newer_expressions_is_stored_as_it_always_was():
    assert layout_to_json(Layout("mapped", calls="c")) == (
        '{"calls":"c","cases":null,"format":"mapped","key":null,"lines":false}'
    )


def test_an_empty_expression_forgets_the_recorded_one():
    write_json("s.json", [{"id": "k", "x": ["a", "b"]}])
    sl.rebuild(sl.Suite("s.json", calls="x", any_of="x"), tools=["a", "b"])
    assert keys(sl.rebuild(sl.Suite("s.json", any_of=""), tools=["a"]).dropped) == ["k"]


@pytest.mark.parametrize("more", [{"ignore": "trace"}, {"defaults": {"trace": 1}}])
def test_exact_arguments_may_lack_those_that_promptfoo_ignores(more):
    value = {"name": "a", "mode": "exact", "args": {"x": 1}, **more}
    write_json(
        "s.json", [{"description": "t", "assert": [used(value, "trajectory:tool-args-match")]}]
    )
    for tools in (["a"], []):
        sl.rebuild("s.json", tools=tools)
    assert keys(sl.rebuild("s.json", tools=[tool("a", "x", "trace")]).restored) == ["t"]


def test_adk_supplies_the_tool_for_a_typed_answer():
    turn = {"intermediate_data": {"tool_uses": [{"name": "set_model_response"}]}}
    write_json("s.json", {"eval_cases": [{"eval_id": "k", "conversation": [turn]}]})
    assert sl.rebuild("s.json", tools=["a"], drop_unknown=True).dropped == []


@pytest.mark.parametrize(
    ("field", "found", "stays"),
    [("tool", ["a", "b"], True), ("expected", ["a", "b"], False), ("tools", "a|b", False)],
)
def test_a_guess_is_said_once_with_a_flag_that_changes_it(field, found, stays):
    write_json("s.json", [{"id": "k", field: found}, {"id": "plain", field: "a"}])
    (warning,) = sl.rebuild(sl.Suite("s.json", calls=field), tools=["a", "b"]).warnings
    assert warning.startswith("`k` could mean all of some tools, or any.")
    assert sl.rebuild("s.json", tools=["a", "b"]).warnings == []
    without_b = sl.rebuild("s.json", tools=["a"], dry_run=True)
    assert (without_b.dropped == [], warning in without_b.warnings) == (stays, not stays)
    flag, expression = shlex.split(warning.split("`")[-2])
    other_way = sl.Suite("s.json", **{flag[2:].replace("-", "_"): expression})
    changed = sl.rebuild(other_way, tools=["a"])
    assert (changed.dropped == [], changed.warnings) == (not stays, [])


@pytest.mark.parametrize(
    "text",
    [
        '["X|b", "c | X", "X or b", "^(X|b)$", "ab", "a*"]',
        """["X(q='a', a=1)", "[b(a='a, a'), X()]"]""",
        '[{"tool": "X", "max": 0}, {"tool": ["X", "b"], "say": "a"}, {"toolPattern": "(X|b)"}]',
        '{"any_of": ["X", "b"], "allowed": ["X"], "forbid": "X, c"}',
    ],
)
def test_a_rename_reaches_a_name_in_any_role_and_nothing_else(text):
    suite = f'[{{"id": 1, "x": {text}, "some": ["X", "b"], "never": "X"}}]'
    Path("s.json").write_text(suite.replace("X", "a"))
    tools = ["a", "ab", "b", "c"]
    sl.rebuild(sl.Suite("s.json", calls="x", any_of="some", forbids="never"), tools=tools)
    sl.rename_tool("s.json", "a", "z", tools=["z", *tools[1:]])
    assert Path("s.json").read_text() == suite.replace("X", "z")


@pytest.mark.parametrize(
    ("prompt", "variable", "is_prose"),
    [
        ("Please {{ verb }} it", "verb", True),
        ("Please {{ verbatim }}", "verb", False),
        ("file://prompt.txt", "verb", True),
        ("file://prompt.txt", "expected_tool", False),
    ],
)
def test_a_variable_that_may_fill_a_prompt_is_not_renamed(prompt, variable, is_prose):
    test = {"description": "t", "vars": {variable: "a"}, "assert": [used(f"{{{{{variable}}}}}")]}
    write_json("s.json", {"prompts": [prompt], "tests": [test]})
    sl.rebuild("s.json", tools=["a"])
    with fails("cannot_rename", "prompt") if is_prose else nullcontext():
        sl.rename_tool("s.json", "a", "z", tools=["z"])
    assert read_json("s.json")["tests"][0]["vars"] == {variable: "a" if is_prose else "z"}


def test_an_argument_is_renamed_wherever_a_case_lists_it():
    def match(name):
        value = {"name": "a", "args": {"k": 1}, "ignore": [name], "defaults": {name: 1}}
        return [{"description": "t", "assert": [used(value, "trajectory:tool-args-match")]}]

    def step(name):
        return [
            {"name": "t", "solution": [{"tool": "a", "arguments": {name: 1}, "fixed": {name: 2}}]}
        ]

    for suite in (match, step):
        write_json(path := f"{suite.__name__}.json", suite("x"))
        sl.rebuild(path, tools=["a"])
        sl.rename_argument(path, "a", "x", "y", tools=["a"])
        assert read_json(path) == suite("y")


def test_a_drop_never_shifts_the_target_of_a_ref_in_a_file_of_tests():
    tests = [{"description": name, "assert": [used(name)]} for name in "ab"]
    write_json("s.json", [*tests, {"description": "like a", "assert": {"$ref": "#/0/assert"}}])
    sl.rebuild("s.json", tools=["a", "b"])
    with fails("anchor_in_use"):
        sl.rebuild("s.json", tools=["b"])
    assert keys(sl.rebuild("s.json", tools=["a"]).dropped) == ["b"]


def test_a_new_id_that_no_split_of_tau2_lists_is_pointed_out():
    actions = {"actions": [{"name": "a"}]}
    write_json("tasks.json", [{"id": key, "evaluation_criteria": actions} for key in "12"])
    write_json("split_tasks.json", {"base": ["1", "listed"]})
    assert sl.rebuild("tasks.json", tools=["a"]).warnings == []
    assert sl.rename_key("tasks.json", "2", "listed", tools=["a"]).warnings == []
    (warning,) = sl.rename_key("tasks.json", "1", "new", tools=["a"]).warnings
    assert "split_tasks.json chooses the cases that are run, and does not list `new`" in warning


def test_a_case_is_dropped_with_its_last_alternative_and_returns_with_any():
    cases = [{"id": "k", "some": ["a", "b"], "never": ["c"], "x": {"tool": "d", "min": 0}}]
    write_json("s.json", cases)
    Path("scenario-ledger.toml").write_text(
        '[[suites]]\npath = "s.json"\ncalls = "x"\nany-of = "some"\nforbids = "never"\n'
    )
    sl.rebuild(sl.read_settings()[0].suite, tools=[*"abcd"])
    assert sl.rebuild("s.json", tools=["b"]).dropped == []
    assert keys(sl.rebuild("s.json", tools=["c"]).dropped) == ["k"]
    assert keys(sl.rebuild("s.json", tools=["a"]).restored) == ["k"]
    assert read_json("s.json") == cases


@pytest.mark.parametrize(("before", "returns"), [(["q"], True), ([], False)])
def test_empty_arguments_that_never_fitted_hold_no_case_back(before, returns):
    turn = {"intermediate_data": {"tool_uses": [{"name": "a", "args": {}}]}}
    write_json("s.json", {"eval_cases": [{"eval_id": "k", "conversation": [turn]}]})
    for tools in ([tool("a", *before)], []):
        sl.rebuild("s.json", tools=tools)
    assert bool(sl.rebuild("s.json", tools=[tool("a", "query")]).restored) == returns


def test_toml_is_refused_as_a_suite_by_its_name():
    Path("s.toml").write_text('[[cases]]\nid = "k"\ntools = ["a"]\n')
    with fails("bad_input", "`scan` reads TOML"):
        sl.rebuild(sl.Suite("s.toml", calls="tools"), tools=["a"])
