"""What each dialect takes for a need, and what a rename makes of it."""

import json
import re
import shlex
from pathlib import Path

import pytest
import yaml

import scenario_ledger as sl
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import open_place
from support import fails, keys, read_json, tool, write_json


def opened(text, name="s.yaml", **mapping):
    Path(name).write_text(text if isinstance(text, str) else json.dumps(text))
    return open_place(sl.Suite(name, **mapping), NOTHING_STORED)


def only(place):
    (scenario,) = place.scenarios.values()
    return scenario


def text_with(place, *contents):
    (file,) = place.editor.render([place.fit(content, {}) for content in contents]).values()
    return file.data.decode()


@pytest.mark.parametrize(
    ("assertion", "needs"),
    [
        ("{type: tool-call-f1, value: [a, b]}", "ab"),
        ("{type: tool-call-f1, value: 'a, b', threshold: 1}", "ab"),
        ("{type: tool-call-f1, value: [a, b], threshold: 0.8}", "ab"),
        ("{type: tool-call-f1, value: [a], weight: 0}", ""),
        ("{type: not-tool-call-f1, value: [a]}", ""),
        ("{type: tool-call-f1, value: '{{ want }}'}", "w"),
        ("{type: tool-call-f1, value: '{{unset}}'}", ""),
        ("""{type: tool-call-f1, value: 'a, {{ want | join(",") }}'}""", "aw"),
        ("""{type: tool-call-f1, value: '{{ want | replace("w", "x") }}'}""", ""),
        ("{type: tool-call-f1, value: '{% if x %}a, b, c{% endif %}'}", ""),
        ("{type: tool-call-f1, value: 'file://tools.txt'}", ""),
        ("{type: 'trajectory:tool-used', value: a}", "a"),
        ("{type: 'trajectory:tool-used', value: [a, 'b*']}", "a"),
        ("{type: 'trajectory:tool-used', value: {name: a, min: 2}}", "a"),
        ("{type: 'trajectory:tool-used', value: {name: a, min: 0, max: 2}}", ""),
        ("{type: 'trajectory:tool-used', value: {name: a, max: 0}}", ""),
        ("{type: 'trajectory:tool-used', value: {pattern: 'a?'}}", ""),
        ("{type: 'not-trajectory:tool-used', value: a}", ""),
        ("{type: 'trajectory:tool-sequence', value: {steps: [a, {name: b}]}}", "ab"),
        ("{type: 'trajectory:tool-args-match', value: {name: a, args: {x: 1}}}", "a"),
        ("{type: assert-set, assert: [{type: tool-call-f1, value: [a]}]}", "a"),
        ("{type: assert-set, threshold: 0.5, assert: [{type: tool-call-f1, value: [a]}]}", "a"),
        ("{$ref: '#/assertionTemplates/t'}", "t"),
        ("{$ref: '#/assertionTemplates/loop'}", ""),
        ("{type: contains, value: a}", ""),
    ],
)
def test_a_promptfoo_need_is_a_tool_without_which_the_test_cannot_pass(assertion, needs):
    templates = "{t: {type: tool-call-f1, value: [t]}, loop: {$ref: '#/assertionTemplates/loop'}}"
    test = f"{{vars: {{want: w}}, assert: [{assertion}]}}"
    place = opened(f"assertionTemplates: {templates}\ntests:\n- {test}\n")
    assert only(place).needs.tools == tuple(needs)


CONFIG = """\
prompts: [hi]
defaultTest:
  assert:
    - {type: tool-call-f1, value: [login]}  # always
tests:
  - description: plain
  - description: exempt
    options: {disableDefaultAsserts: true}
  - description: lenient
    threshold: 0
"""


def test_default_asserts_are_needs_of_every_test_that_takes_them_as_the_config_now_is():
    Path("s.yaml").write_text(CONFIG)
    sl.rebuild("s.yaml", tools=["login", "sso"])
    Path("s.yaml").write_text(CONFIG.replace("login", "sso"))
    assert keys(sl.rebuild("s.yaml", tools=["login"]).dropped) == ["plain"]


def test_default_asserts_may_be_in_a_file_of_their_own():
    Path("usual.yaml").write_text("assert: [{type: tool-call-f1, value: [login]}]")
    place = opened("defaultTest: file://usual.yaml\ntests: [{description: a}]")
    assert only(place).needs.tools == ("login",)
    with fails("cannot_rename", "by hand"):
        place.editor.rename_shared_tools({"login": "sso"}, {})


def test_a_name_around_the_cases_is_renamed_there_or_not_at_all():
    place = opened(CONFIG)
    contents = [scenario.content for scenario in place.scenarios.values()]
    with fails("cannot_rename", "text around the cases"):
        place.rename_tools(contents[0], {"login": "sso"}, {})
    assert not place.editor.rename_shared_tools({"other": "sso"}, {})
    assert place.editor.rename_shared_tools({"login": "sso"}, {})
    assert place.rename_tools(contents[0], {"login": "sso"}, {}) is contents[0]
    assert place.fit(contents[0], {}).needs.tools == ("sso",)
    assert text_with(place, *contents) == CONFIG.replace("login", "sso")


def test_a_rename_reaches_negations_and_variables_and_may_swap_two_names():
    text = (
        "- vars: {{want: {0}, say: a}}\n  assert:\n"
        "  - {{type: tool-call-f1, value: '{{{{want}}}}'}}\n"
        "  - {{type: not-tool-call-f1, value: '{0}, ab,{1}'}}\n"
    )
    place = opened(text.format("a", "b"))
    content = place.rename_tools(only(place).content, {"a": "b", "b": "a"}, {})
    assert text_with(place, content) == text.format("b", "a")


@pytest.mark.parametrize(
    ("fields", "hides"),
    [
        ("assert: [{type: javascript, value: 'true'}]", True),
        ("assert: [{type: equals, value: a, transform: 'output[0].function.name'}]", True),
        ("options: {transform: 'output.tool'}, assert: [{type: equals, value: a}]", True),
        ("assert: 'file://asserts.yaml'", True),
        ("assert: [{$ref: 'shared.yaml#/a'}]", True),
        ("assert: [{type: tool-call-f1, value: 'file://tools.json'}]", True),
        ("vars: 'file://vars.yaml', assert: [{type: tool-call-f1, value: '{{want}}'}]", True),
        ("assert: [{type: tool-call-f1, value: '{{ want | first }}'}]", True),
        ("assert: [{type: equals, value: 'file://a.txt', transform: 'output.trim()'}]", False),
        ("vars: {want: a}, assert: [{type: tool-call-f1, value: '{{want}}'}]", False),
    ],
)
def test_code_or_a_file_that_may_hide_needs_is_pointed_out(fields, hides):
    Path("s.yaml").write_text(f"prompts: [hi]\ntests:\n- {{description: t, {fields}}}")
    warnings = sl.rebuild("s.yaml", tools=["a"]).warnings
    assert any("may hide needs" in w and "`t`" in w for w in warnings) == hides


def test_a_config_with_only_scenarios_or_with_code_for_defaults_is_read_and_says_so():
    Path("s.yaml").write_text("prompts: [hi]\nscenarios: [{config: [], tests: [{vars: {}}]}]")
    assert "takes cases from `scenarios`" in sl.rebuild("s.yaml", tools=[]).warnings[0]
    Path("s.yaml").write_text("defaultTest: file://usual.js\ntests: [{description: t}]")
    assert "may hide needs" in sl.rebuild("s.yaml", tools=[]).warnings[-1]


@pytest.mark.parametrize(
    ("tests", "message"), [("*all", "from a YAML anchor"), ("{description: t}", "should be a list")]
)
def test_tests_that_are_no_list_of_their_own_are_not_taken_for_none(tests, message):
    with fails("bad_input", message):
        opened(f"prompts: [hi]\nkept: &all [{{description: t}}]\ntests: {tests}\n")


def test_a_drop_never_makes_a_ref_point_at_another_test():
    tests = [{"description": n, "assert": [{"type": "tool-call-f1", "value": n}]} for n in "abc"]
    tests.append({"description": "like b", "assert": [{"$ref": "#/tests/1/assert/0"}]})
    write_json("s.json", {"tests": tests})
    sl.rebuild("s.json", tools=["a", "b", "c"])
    with fails("anchor_in_use", "`a` .* case 2 of that file by its position"):
        sl.rebuild("s.json", tools=["b", "c"])
    assert keys(sl.rebuild("s.json", tools=["a", "b"]).dropped) == ["c"]


def test_partial_arguments_are_no_misfit_but_a_wrong_one_is():
    match = {"type": "trajectory:tool-args-match", "value": {"name": "a", "args": {"x": 1}}}
    write_json("s.json", [{"description": "t", "assert": [match]}])
    for tools in ([tool("a", "x")], []):
        sl.rebuild("s.json", tools=tools)
    assert keys(sl.rebuild("s.json", tools=[tool("a", "y")]).restore_failed) == ["t"]
    assert keys(sl.rebuild("s.json", tools=[tool("a", "x", "y")]).restored) == ["t"]


def test_pydantic_evals_has_needs_in_short_and_long_forms_and_at_the_root():
    evaluators = [
        "EqualsExpected",
        {"ToolCorrectness": ["a"]},
        {"TrajectoryMatch": {"expected_trajectory": ["b"], "order": "exact"}},
        {"ArgumentCorrectness": {"tool_name": "c", "expected_arguments": {"x": 1}}},
        {"HasMatchingSpan": {"query": {"has_attributes": {"gen_ai.tool.name": "d"}}}},
    ]
    root = {"cases": [{"inputs": "Hi", "evaluators": evaluators}]}
    place = opened(
        yaml.dump(root | {"evaluators": [{"ToolCorrectness": {"expected_tools": ["e"]}}]})
    )
    assert only(place).needs.tools == tuple("abcde")
    call = place.calls(only(place).content)[2]
    assert (call.arguments, call.partial) == ({"x": 1}, True)


def test_a_span_query_needs_what_all_its_matches_have():
    a, b, c, d = ({"has_attributes": {"gen_ai.tool.name": name}} for name in "abcd")
    query = {"and_": [a, {"some_child_has": b}], "or_": [c, {"name_equals": "x"}], "not_": d}
    case = {"inputs": "Hi", "evaluators": [{"HasMatchingSpan": {"query": query}}]}
    assert only(opened({"cases": [case]})).needs.tools == ("a", "b")


@pytest.mark.parametrize(
    ("golden", "needs"),
    [
        ({"input": "Hi", "expectedTools": [{"name": "a"}]}, ("a",)),
        ({"input": "Hi", "expected_output": "Hello"}, ()),
    ],
)
def test_goldens_are_recognised_in_camel_case_and_with_no_tools(golden, needs):
    place = opened([golden], "s.json")
    assert (place.layout.format, only(place).needs.tools) == ("deepeval", needs)


@pytest.mark.parametrize("mapping", [{}, {"calls": "expected_tools"}])
@pytest.mark.parametrize(
    ("cell", "needs"),
    [
        ("a|b", "ab"),
        ("a\r\nb", "ab"),
        ("a -> b", "ab"),
        ("1. a\n2. b", "ab"),
        ("- a\n- b", "ab"),
        ("[a, b]", "ab"),
        ("['a', 'b']", "ab"),
        ("[{'name': 'a', 'input_parameters': {'x': None}}, {'name': 'b'}]", "ab"),
        ("N/A", ""),
        ("-", ""),
        ("None", ""),
    ],
)
def test_a_cell_is_read_as_people_and_pandas_write_it(cell, needs, mapping):
    text = f'input,expected_tools\nHi,"{cell}"\n'
    place = opened(text, "s.csv", **mapping)
    assert only(place).needs.tools == tuple(needs)
    content = place.rename_tools(only(place).content, {"b": "z"}, {})
    assert text_with(place, content).replace("\r", "") == text.replace("b", "z").replace("\r", "")


def test_a_row_keeps_its_key_when_git_converts_the_line_ends_inside_it():
    text = 'input,expected_tools\n"two\nlines",a\n'
    assert only(opened(text, "s.csv")).key == only(opened(text.replace("\n", "\r\n"), "s.csv")).key


def test_words_may_follow_a_quote_in_a_cell():
    text = 'id\tsay\ttools\n1\t"Stop" he wrote\ta\n2\t5" disk\tb\n'
    place = opened(text, "s.tsv", calls="tools")
    contents = (place.rename_tools(s.content, {"a": "z"}, {}) for s in place.scenarios.values())
    assert text_with(place, *contents) == text.replace("\ta", "\tz")


def test_a_row_of_a_file_with_one_column_is_not_taken_for_its_header():
    place = opened("question\nHi\nthis; and that\nBye\n", "s.csv", format="promptfoo")
    assert len(place.scenarios) == 3


@pytest.mark.parametrize("more", [{}, {"expected_intermediate_agent_responses": []}])
def test_an_oldest_adk_file_may_open_with_a_turn_that_expects_nothing(more):
    turns = [{"query": "Hi", **more}, *older("a")["data"]]
    assert only(opened(turns, "chat.test.json"))[:2] == ("chat", "chat")


def test_deepeval_needs_what_is_expected_and_not_what_was_called():
    golden = {"input": "Hi", "tools_called": [{"name": "a"}], "expected_tools": [{"name": "b"}]}
    assert only(opened([golden], "s.json")).needs.tools == ("b",)


def test_tau2_needs_the_tool_behind_a_gateway_and_renames_inside_its_arguments():
    text = (
        '[{"id": 1, "evaluation_criteria": {"actions": [\n'
        ' {"name": "call_discoverable_agent_tool",\n'
        '  "arguments": {"agent_tool_name": "pay", "arguments": "{\\"sum\\":  5}"}},\n'
        ' {"name": "pay", "arguments": {"sum": 1.50}, "compare_args": ["sum"]}]}}]'
    )
    place = opened(text, "s.json")
    assert only(place).needs.tools == ("call_discoverable_agent_tool", "pay")
    content = place.rename_argument(only(place).content, "pay", "sum", "total")
    content = place.rename_tools(content, {"pay": "send"}, {})
    assert text_with(place, content) == text.replace("sum", "total").replace("pay", "send")


def test_a_gateway_whose_argument_is_no_name_is_read_as_format_1_did():
    action = {"name": "call_discoverable_agent_tool", "arguments": {"agent_tool_name": 7}}
    place = opened([{"id": 1, "evaluation_criteria": {"actions": [action]}}], "s.json")
    assert only(place).needs.tools == (action["name"],)


def older(name):
    return {"name": name, "data": [{"query": "Hi", "expected_tool_use": [{"tool_name": name}]}]}


def current(name):
    turn = {"intermediate_data": {"tool_uses": [{"name": name}]}}
    return {"eval_id": name, "conversation": [turn], "data": {"ticket": 7}}


def test_an_older_adk_case_does_not_return_to_a_file_that_adk_has_converted():
    write_json("s.json", [older("a"), older("b")])
    sl.rebuild("s.json", tools=["a", "b"])
    sl.rebuild("s.json", tools=["a"])
    converted = {"eval_set_id": "s", "eval_cases": [current("a")]}
    write_json("s.json", converted)
    (failed,) = sl.rebuild("s.json", tools=["a", "b"]).restore_failed
    assert "in ADK's older form" in failed.why
    assert read_json("s.json") == converted
    sl.restore("s.json", "b", source=current("b"), tools=["a", "b"])
    assert read_json("s.json")["eval_cases"] == [current("a"), current("b")]


def test_adk_supplies_its_own_tools_and_fails_on_an_empty_set():
    write_json("s.json", {"eval_cases": [current("transfer_to_agent")]})
    assert sl.rebuild("s.json", tools=["a"], drop_unknown=True).warnings == []
    for name in "ab":
        write_json(f"sets/{name}.json", {"eval_cases": [current(name)]})
    sl.rebuild("sets", tools=["a", "b"])
    (warning,) = sl.rebuild("sets", tools=["b"]).warnings
    assert "`sets/a.json` with no scenarios, and ADK raises" in warning


@pytest.mark.parametrize(
    ("call", "arguments", "unread"),
    [
        ({"name": "a", "parameters": {"x": 1}}, {"x": 1}, False),
        ({"tool_name": "a", "tool_input": {"x": 1}}, {"x": 1}, False),
        ({"type": "function", "function": {"name": "a", "arguments": '{"x": 1}'}}, {"x": 1}, False),
        ({"name": "a", "arguments": "x=1"}, None, True),
        ({"name": "a", "args": [1]}, None, True),
        ({"name": "a", "expectedParams": {"x": 1}}, None, True),
        ({"name": "a", "payload": {"x": 1}}, None, True),
        ({"name": "a", "result": {"x": 1}}, None, False),
    ],
)
def test_a_mapped_calls_arguments_are_read_or_known_to_be_unread(call, arguments, unread):
    place = opened([{"id": 1, "calls": [call]}], "s.json", calls="calls")
    (found,) = place.calls(only(place).content)
    assert (found.tool, found.arguments, found.unread) == ("a", arguments, unread)


STEPS = '[{"id": 1, "say": "a", "want": ["a"], "steps": [{"tool": "a", "input": {"x": 1}}]}]'


@pytest.mark.parametrize(
    "calls",
    [
        "steps",
        "steps[].tool",
        "steps[].{name: tool, arguments: input}",
        "steps[?contains(tool, 'a')]",
    ],
)
def test_a_plain_mapping_gives_a_place_to_write(calls):
    place = opened(STEPS, "s.json", calls=calls)
    content = place.rename_argument(only(place).content, "a", "x", "y")
    content = place.rename_tools(content, {"a": "b"}, {"how": [1]})
    renamed = STEPS.replace('"a", "input": {"x": 1}', '"b", "input": {"y": 1, "how": [1]}')
    assert text_with(place, content) == renamed


def test_a_computed_name_key_or_argument_gives_none():
    place = opened(STEPS, "s.json", key="join('-', [say, say])", calls="join('_', want)")
    with fails("cannot_rename", "--calls computes the name `a`"):
        place.rename_tools(only(place).content, {"a": "b"}, {})
    with fails("cannot_rename", "--key computes"):
        place.rename_key(only(place).content, "b")
    place = opened(STEPS, "s.json", calls="steps[].{name: tool, arguments: {x: input.x}}")
    with fails("cannot_rename", "put together"):
        place.rename_argument(only(place).content, "a", "x", "y")


@pytest.mark.parametrize(
    "root",
    [
        {
            "models": [{"name": "m"}] * 3,
            "evals": {
                "tests": [{"name": "k", "tool_calls": {"allowed": ["z"], "required": ["a"]}}]
            },
        },
        [{"title": "k", "tools_available": ["z"], "expectedToolCalls": ["a"]}],
        [
            {
                "group_id": "k",
                "turns": [
                    {
                        "tool_calls": [[{"tool_name": "z"}]],
                        "expected_tool_calls": [[{"tool_name": "a"}]],
                    }
                ],
            }
        ],
        [{"test id": "k", "steps": [{"tool": "a", "args": {}}]}],
        [{"ask": "No key here", "expected tool": "a"}],
        {"id": "k", "expectedTools": ["a"], "hints": [{"text": "One case"}]},
        {"id": "k", "steps": [{"id": 1, "tool": "a"}, {"id": 2, "tool": "a"}]},
        {"name": "The suite", "cases": [{"ask": "No key here", "expected_tools": ["a"]}]},
        {"goldens": [{"ask": "No key here", "expected_tools": ["a"]}]},
        [{"id": "k", "tool_choice": "auto", "actual_tools": ["z"], "tools": ["a"]}],
    ],
)
def test_the_mapping_that_an_error_suggests_works_on_that_file(root):
    with fails("unknown_format") as caught:
        opened(yaml.dump(root))
    words = shlex.split(re.search("example `(.*)`", str(caught.value))[1])
    mapping = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    scenario = only(opened(yaml.dump(root), **mapping))
    assert scenario.needs.tools == ("a",)
    assert scenario.key == "k" or scenario.key.startswith("no-key-here-")


def test_a_changed_list_of_cases_takes_no_scenario_of_the_old_one():
    lists = {"smoke": [{"id": 1, "c": ["b"]}], "full": [{"id": 2, "c": ["a"]}]}
    write_json("s.json", lists)
    for tools in (["a", "b"], ["a"]):
        sl.rebuild(sl.Suite("s.json", cases="smoke", calls="c"), tools=tools)
    for _ in range(2):
        (failed,) = sl.rebuild(sl.Suite("s.json", cases="full"), tools=["a", "b"]).restore_failed
        assert "belongs to the list `smoke`" in failed.why
    write_json("s.json", {"quick": [], "full": lists["full"]})  # the old list, renamed
    assert keys(sl.rebuild(sl.Suite("s.json", cases="quick"), tools=["a", "b"]).restored) == ["1"]


def test_a_number_saved_again_with_a_point_keeps_its_key():
    for number in ("7", "7.0", "7e0"):
        Path("s.json").write_text(f'[{{"id": {number}, "evaluation_criteria": null}}]')
        sl.rebuild("s.json", tools=[])
    assert [entry.kind for entry in sl.history("7").entries] == ["added", "changed"]


def test_a_key_that_was_recorded_with_a_point_keeps_it():
    for key in ("7.0", 7.0):
        write_json("s.json", [{"id": key, "evaluation_criteria": None}])
        result = sl.rebuild("s.json", tools=[])
    assert (result.changed, result.added) == (["7.0"], [])


ROWS = (
    '\ufeffid;tools;note\r\n1;"a;b";"two\nlines"\r\n;;\r\n2;[\'b\', \'c\'];\r\n3;"[""a""]";x;more'
)


def test_a_spreadsheets_cells_hold_names_in_several_ways():
    Path("s.csv").write_bytes(ROWS.encode())
    place = open_place(sl.Suite("s.csv", calls="tools"), NOTHING_STORED)
    assert [s.needs.tools for s in place.scenarios.values()] == [("a", "b"), ("b", "c"), ("a",)]
    contents = (place.rename_tools(s.content, {"a": "z"}, {}) for s in place.scenarios.values())
    assert text_with(place, *contents) == ROWS.replace("a", "z")


def test_a_row_returns_under_the_columns_that_its_file_has_now():
    suite = sl.Suite("s.csv", calls="tools")
    Path("s.csv").write_text('id,tools,note\n1,a,"x, y"\n2,b,\n')
    for tools in (["a", "b"], ["b"]):
        sl.rebuild(suite, tools=tools)
    Path("s.csv").write_text("tools,id\nb,2\n")
    assert "no column for `note`" in sl.rebuild(suite, tools=["a", "b"]).restore_failed[0].why
    Path("s.csv").write_text("note,tools,new,id\n,b,,2\n")
    sl.rebuild(suite, tools=["a", "b"])
    assert Path("s.csv").read_text() == 'note,tools,new,id\n"x, y",a,,1\n,b,,2\n'


def test_an_open_quote_in_csv_names_its_row():
    with fails("bad_input", "not valid CSV in the row at line 3"):
        opened('id,tools\n1,a\n2,"b\n3,c\n', "s.csv", calls="tools")


def test_a_whole_suite_is_not_taken_for_one_case_with_no_key():
    write_json("s.json", {"tests": [{"id": 1, "tools": ["a"]}]})
    with fails("scenario_key_invalid", "--cases tests --key id --calls tools"):
        sl.rebuild(sl.Suite("s.json", calls="tests[].tools"), tools=[])


def test_a_suite_with_few_needs_gets_a_mapping_made_from_its_own_cases():
    place = opened("tests:\n- {description: t, vars: {tools: [{function: {name: a}}]}}\n")
    flags = "--cases tests --key description --calls 'vars.tools[].function'"
    assert flags in place.mapping_hint()


def test_no_mapping_is_suggested_where_none_would_find_needs():
    offered = {"type": "function", "function": {"name": "a", "parameters": {"properties": {}}}}
    assert "for example" not in opened([{"vars": {"tools": [offered]}}]).mapping_hint()


@pytest.mark.parametrize(
    "text",
    ['id, tools\n k , "a, b"\n', "sep=;\nid;tools\nk;a,b\n", "Our cases\t\n\nid\ttools\nk\ta,b\n"],
)
def test_a_spreadsheet_may_have_spaces_or_a_title(text):
    place = opened(text, "s.csv", calls="tools")
    assert (only(place).key, only(place).needs.tools) == ("k", ("a", "b"))
    content = place.rename_tools(only(place).content, {"b": "z"}, {})
    assert text_with(place, content) == text.replace("b", "z")
