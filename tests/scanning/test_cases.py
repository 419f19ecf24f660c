"""Finding cases by their slots, and what each asks of a tool."""

from textwrap import dedent

import pytest

from scanned import python_tools, scan
from scenario_ledger.scanning.cases import find_cases
from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.names import ToolNames
from scenario_ledger.scanning.project import File

SIGNS = {"required": "", "one_of": "|", "optional": "?", "forbidden": "!"}


def needs(path, text):
    """By key, such as `find |a |b !refund`."""
    files = [File(path, dedent(text).encode())]
    cases = find_cases(files, ToolNames(["find", "refund", "track"]), Constants(files))
    return {c.key: " ".join(SIGNS[n.demand] + n.tool for n in c.needs) for c in cases}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("expected_tools: [find, gone_tool]", "find gone_tool"),
        ("expected: find, arguments: {action: refund}", "find"),
        ("expect: {tool: [find, track], forbid: [refund]}", "|find |track !refund"),
        ("expected_tool: find|track", "|find |track"),
        (
            "expected_variants: [{name: one, tools: [{name: find}, {name: track}]}]",
            "|find |track",
        ),
        ("expected_tool: '^(find|track)_order$'", "|find_order |track_order"),
        ("assert: [{value: 'output[0].function.name === \"gone\"'}]", "?gone"),
        ("expected_tools: 'find, track', allowed_tools: [refund]", "find track ?refund"),
        ("tools: {any_of: [find, track]}", "|find |track"),
        ("calls: [{name: find}, {name: track, optional: true}]", "find ?track"),
        ("checks: [{tool: find, min: 0}, {tool: refund, max: 0}]", "?find !refund"),
        ("assert: [{type: not-tool-used, tool: refund}]", "!refund"),
        ("expected_tool_args: {refund: 1}, expected_tool: find", "find"),
        ("expected_tool_outcomes: {find: empty}", "find"),
        ("tools: [find, refund, track], expected_tool: track", "track"),
        ("category: refund, expected_keywords: [refund], expected_tool: find", "find"),
        ("turns: [{user: Where is my order, expected_tool: track}]", "track"),
        ("expected_calls: ['mcp__shop__find', 'refund(order=1)']", "mcp__shop__find refund"),
    ],
)
def test_a_case_in_data(fields, expected):
    text = f"- {{id: k, prompt: Help me with it, {fields}}}"
    assert needs("evals/a.yaml", text) == {"k": expected}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("cases.jsonl", '{"id": "a", "q": "Where is it now?", "expected": "track"}\n{"id": "b"}'),
        ("evals/a.csv", "id;question;expected tool\na;Where?;track\nb;Hello;none"),
        ("evals/a.csv", "Cases\n\nid, question, tool\n  \na, Where?, track\nb, Hello, none"),
        ("evals/a.json", '{"cases": [{"id": "a", "input": "Hi", "tool": "track"},\n{"id": "b"},]}'),
        ("evals/a.yaml", "id: a\nprompt: Where\nexpected_tool: track\n---\nid: b\nprompt: Hi"),
        ("evals/a.yaml", "a: {prompt: Where, expected_tool: track}\nb: {prompt: Hi}"),
        ("evals/a.py", 'C = [Case(id="a", input="Hi", expected_tools=["track"]), Case(id="b")]'),
        ("a.eval.ts", 'run([{name: "a", input: "Hi", expectedTools: ["track"]}, {name: "b"}])'),
        (
            "eval_test.go",
            'package a\nvar c = []C{{name: "a", prompt: "Hi", wantTool: "track"}, {name: "b"}}',
        ),
    ],
)
def test_a_table_of_cases_in_each_syntax(path, text):
    assert needs(path, text) == {"a": "track", "b": ""}


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ('assert "refund" in calls', "refund"),
        ('assert "gone_tool" in calls', "gone_tool"),
        ('assert calls == ["find", "refund"]', "find refund"),
        ('assert "refund" not in calls', "!refund"),
        ('assert not any(call.name == "refund" for call in calls)', "!refund"),
        ('assert any(call.name == "refund" for call in calls)', "refund"),
        ('assert "find" in calls or "track" in calls', "|find |track"),
        ('assert calls[0] in ("find", "track")', "|find |track"),
        ('calls.expect.is_function_call(name="gone_tool")', "gone_tool"),
        ('check(lambda state: state.has_tool_call("gone_tool"))', "gone_tool"),
        ('self.assertNotIn("refund", calls)', "!refund"),
        ('assert "find" in calls; assert "refund" in calls.output', "find"),
    ],
)
def test_an_assertion_in_python(check, expected):
    text = f'def test_it():\n    calls = tools_called("Refund my order 7")\n    {check}\n'
    assert needs("tests/test_agent.py", text) == {"test_it": expected}


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ('expect(run.toolNames).toContain("refund")', "refund"),
        ('assert(run.toolCalls.some((c) => c.name === "gone_tool"))', "gone_tool"),
        ('expect(run.toolNames).not.toContain("refund")', "!refund"),
        ('expect(run.toolCalls[0]?.toolName).toBe("find")', "find"),
        ('expect(run.toolCalls.some((c) => c.toolName === "find")).toBe(false)', "!find"),
    ],
)
def test_an_assertion_in_typescript(check, expected):
    text = f'it("pays", async () => {{ const run = await ask("Refund my order 7"); {check} }})'
    assert needs("agent.test.ts", text) == {"pays": expected}


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ('assert!(run.tool_calls.iter().any(|call| call.name == "refund"))', "refund"),
        ('assert!(!run.tool_calls.iter().any(|call| call.name == "refund"), "paid")', "!refund"),
        ('assert_eq!(run.tool_calls[0].name, "refund")', "refund"),
        ('assert_ne!(run.tool_calls[0].name, "refund")', "!refund"),
        ('assert!(tools_called.contains(&"refund".to_string()))', "refund"),
    ],
)
def test_an_assertion_in_rust(check, expected):
    text = f'#[test]\nfn pays() {{ let run = ask("Refund my order 7"); {check}; }}'
    assert needs("tests/agent.rs", text) == {"pays": expected}


@pytest.mark.parametrize(
    "text",
    [
        'it.each([["Refund my order 7", "refund", "track"]])("%s", (q, tool, forbidden) => {})',
        'const rows = [["Refund my order 7", "refund", "track"]] as const;\n'
        'describe("a", () => { test.each(rows)("%s", (q: string, tool, notTool) => {}) })',
        'it.for([{q: "Refund my order 7", tool: "refund", notTool: "track"}])("$q", () => {})',
        'it.each`\n q | tool | notTool\n ${"Refund my order 7"}|${"refund"}|${"track"}\n`("", f)',
    ],
)
def test_a_table_of_it_each(text):
    text += "\nconst names = (run) => run.toolCalls"
    assert list(needs("agent.test.ts", text).values()) == ["refund !track"]


def test_an_expected_call_may_be_given_the_tools_function():
    text = (
        "from shop import gone_tool\n"
        'add_case(name="a", user_message="Refund my order", expected_tool_calls=[\n'
        "    ExpectedToolCall(func=gone_tool, args=shared), ExpectedToolCall(func=local)])"
    )
    assert needs("evals/shop.py", text) == {"a": "gone_tool"}


def test_cases_in_toml_have_their_lines():
    case = '[[case]]\nid = "{}"\nprompt = "Where is it now?"\nexpected_tools = ["track"]\n\n'
    files = [File("evals/a.toml", (case.format("a") + case.format("b")).encode())]
    cases = find_cases(files, ToolNames(["track"]), Constants(files))
    assert [(case.key, case.needs[0].line) for case in cases] == [("a", 4), ("b", 9)]


def test_an_adk_test_file_is_a_suite_wherever_it_is():
    turn = '"user_content": {}, "intermediate_data": {"tool_uses": [{"name": "track", "args": {}}]}'
    text = (
        f'{{"eval_set_id": "s", "eval_cases": [{{"eval_id": "a", "conversation": [{{{turn}}}]}}]}}'
    )
    found = scan({"agent.py": python_tools("track"), "shop/a.test.json": text})
    assert [suite.named_tools for suite in found.suites] == [["track"]]


def test_parametrize_names_its_columns():
    text = """
    ROWS = [pytest.param("Refund my order 7", "refund", "track", id="back")]

    @pytest.mark.parametrize("prompt, expected_tool, forbidden", ROWS)
    def test_rows(prompt, expected_tool, forbidden): ...

    @pytest.mark.parametrize(("prompt", "tools"), [("Where is it now?", ["track"])], ids=["where"])
    def test_more(prompt, tools):
        assert tools_called(prompt) == tools

    @pytest.mark.needs("find", any_of=["a", "b"])
    def test_marked(): ...
    """
    assert needs("tests/test_agent.py", text) == {
        "back": "refund !track",
        "where": "track",
        "test_marked": "find |a |b",
    }


@pytest.mark.parametrize(
    "body",
    [
        'result = client.call_tool("refund", {"query": "Refund my order 7"})\n    assert result',
        'assert "refund" in [tool.name for tool in server.list_tools()]',
        'model = [ToolCall(name="refund")]\n    assert "refund" in run("Pay me back").tool_calls',
        'llm = MagicMock()\n    assert "refund" in run("Pay me back now").tool_calls',
    ],
)
def test_a_unit_test_is_no_case(body):
    assert needs("tests/test_agent.py", f"def test_it():\n    {body}\n") == {}


def test_results_are_no_cases():
    case = '"id": "a", "prompt": "Where is it now?", "expected_tool": "track"'
    files = {
        "agent.py": python_tools("track"),
        "evals/cases.json": f"[{{{case}}}]",
        "evals/last.json": f'[{{{case}, "actual_tool": "track"}}]',
        "evals/results/1.json": f"[{{{case}}}]",
    }
    assert [suite.files for suite in scan(files).suites] == [["evals/cases.json"]]
