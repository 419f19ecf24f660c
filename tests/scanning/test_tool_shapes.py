"""Each way to define a tool, and things that only look like one."""

import pytest

from scanned import scan

MODEL = {"llm.py": "import openai\n"}

SHAPES = {
    "decorator": {"a.py": "@agent.tool_plain\ndef refund(): ..."},
    "decorator with a name": {"a.py": '@function_tool(name_override="refund")\ndef f(): ...'},
    "decorator's first argument": {"a.py": '@tool("refund", "Pay back", {})\nasync def f(a): ...'},
    "decorated method": {"a.py": "class P:\n  @kernel_function()\n  def refund(self): ..."},
    "typescript decorator": {"a.ts": 'class A {\n @Tool({name: "refund"})\n pay() {} }'},
    "rust attribute": {"a.rs": 'impl S {\n #[tool(description = "Pay")]\n async fn refund() {} }'},
    "rust attribute with a name": {"a.rs": '#[tool(name = "refund")]\nfn pay() {}'},
    "registered": {"a.ts": 'server.registerTool("refund", {description: "Pay"}, pay);'},
    "go constructor": {
        "a.go": 'package a\nvar t = mcp.NewTool("refund", mcp.WithDescription("P"))'
    },
    "go second argument": {"a.go": 'package a\nvar t = genkit.DefineTool(g, "refund", "Pay", f)'},
    "go struct": {"a.go": 'package a\nvar t = &mcp.Tool{Name: "refund"}'},
    "go method": {"a.go": 'package a\nfunc (t *PayTool) Name() string { return "refund" }'},
    "rust macro": {"a.rs": 'fn f() { vec![Tool { name: "refund".into(), x: 1 }] }'},
    "rust json": {"a.rs": 'fn f() { json!({"name": "refund", "inputSchema": {}}) }'},
    "rust trait": {"a.rs": 'impl Tool for P { const NAME: &str = "refund"; fn call() {} }'},
    "wrapped function": {"a.py": "def refund(): ...\nt = FunctionTool.from_defaults(fn=refund)"},
    "decorator called": {"a.py": "def refund(): ...\nmcp.tool()(logged(refund))"},
    "record": {"a.js": 'x = {name: "refund", description: "Pay", parameters: {type: "object"}}'},
    "class": {"a.py": 'class Pay(BaseTool):\n  name: str = "refund"\n  def _run(self): ...'},
    "constructor": {"a.ts": 'class P extends BaseTool { constructor() { super("refund", "P") } }'},
    "list": {"a.py": "from b import refund\nAgent(tools=[refund])", "b.py": "def refund(): ..."},
    "list of imports": {"a.py": "from b import (\n  # pay (back)\n  refund,\n)\ntools = [refund]"},
    "registry": {"a.py": 'hub.register("refund", f, description="Pay", input_schema={})'},
    "loop": {"a.py": "def refund(): ...\nfor f in (refund,):\n  mcp.tool()(f)"},
    "model": {"a.py": "class refund(BaseModel): ...\nllm.bind_tools([refund])"},
    "toolkit": {"a.py": "class K(Toolkit):\n  def refund(s): ...\n  self.register(self.refund)"},
    "spec": {"a.py": 'class S(BaseToolSpec):\n  spec_functions = ["refund"]'},
    "returned": {"a.py": "def refund(): ...\ndef get_tools():\n  return [refund]"},
    "agent as a tool": {"a.py": 'b = Agent(name="refund")\nAgent(tools=[AgentTool(agent=b)])'},
    "map": {"a.py": 'def pay(): ...\nTOOLS = {"refund": pay}'},
    "key": {"a.ts": 'run({tools: {refund: tool({description: "Pay", execute})}})'},
    "key for a variable": {
        "a.ts": 'const payTool = tool({description: "Pay"});\nexport default {refund: payTool};'
    },
    "file": {"tools/refund.ts": 'export default defineTool({description: "Pay", execute});'},
    "json": {"t.json": '[{"name": "refund", "description": "Pay", "input_schema": {}}]'},
    "yaml": {"t.yaml": "tools:\n  refund:\n    description: Pay\n    statement: SELECT 1"},
    "constant": {
        "a.ts": 'import {Names} from "./n";\nserver.tool(Names.Pay, "Pay", {}, pay);',
        "n.ts": 'export enum Names { Pay = "refund" }',
    },
    "sum": {"a.go": 'package a\nconst p = "re"\nvar t = api.Tool{Name: p + "fund"}'},
    "enum": {"a.py": 'class ToolName(Enum):\n  REFUND = "refund"'},
    "list with no keyword": {"a.py": "def refund(): ...\ncreate_react_agent(model, [refund])"},
    "toolset": {"a.py": "def refund(): ...\ntoolset.add_function(refund)"},
    "map by constants": {"a.py": 'PAY = "refund"\ndef pay(): ...\nTOOLS = {PAY: pay}'},
    "go package": {"a.go": 'package a\nvar t = functiontool.New(Config{Name: "refund"}, f)'},
    "go interface": {
        "a.go": 'package a\nimport "x/tools"\nfunc (Pay) Name() string { return "refund" }\n'
        "func (Pay) Description() string {}\nfunc (Pay) Call() {}"
    },
    "a crew's title": {"a.py": 'import crewai\n@tool("Refund ")\ndef f(): ...'},
    "named where it is added": {
        "a.py": 'def f(): ...\nshop_toolset.add_function(f, name="refund")'
    },
    "named before it is called": {"a.py": 'def f(): ...\nmcp.tool(name="refund")(f)'},
    "comprehension": {"a.py": "def refund(): ...\nx = [FunctionTool(f) for f in [refund]]"},
    "named after its types": {
        "a.py": 'class P(BaseTool):\n  def __init__(s): super().__init__(I, O, "refund", "Pay it")'
    },
    "list after a signature": {"a.py": "def refund(): ...\ndspy.ReAct(Shop, [refund])"},
    "declaration": {"a.py": 'types.FunctionDeclaration(name="refund")'},
    "key for a factory": {
        "a.ts": 'const make = (s) => tool({description: "Pay"});\nrun({tools: {refund: make(s)}})'
    },
    "variable for a factory's result": {
        "a.ts": 'function make() { return tool({description: "Pay"}) }\n'
        "const refund = make();\nrun({tools: {refund}})"
    },
    "go item": {"a.go": 'package a\nvar all = []*mcp.Tool{{Name: "refund", Description: "Pay"}}'},
    "builder": {"a.rs": 'fn f() { Args::new().name("refund").description("Pay").parameters(p) }'},
    "toml": {"t.toml": '[[tools]]\nname = "refund"\ndescription = "Pay"'},
    "utf-16": {"a.py": "@tool\ndef refund(): ...".encode("utf-16")},
}

NOT_TOOLS = {
    "a use": {"a.ts": 'client.callTool({name: "refund"}); getTool("refund");'},
    "the handler of all calls": {"a.py": "@server.call_tool()\ndef handle(name): ..."},
    "a comment": {"a.py": '# @tool\ndef refund():\n  """@tool"""'},
    "a test's own": {"tests/test_a.py": "@tool\ndef refund(): ..."},
    "a rust test's own": {"a.rs": "#[cfg(test)]\nmod tests {\n  #[tool]\n  fn refund() {}\n}"},
    "a prompt": {"prompts/a.ts": 'x = {name: "refund", description: "Pay", argsSchema}'},
    "a command": {"a.js": 'x = {name: "refund", description: "Pay", args: [], handler}'},
    "a dependency's": {"node_modules/a/a.js": 'server.tool("refund", "Pay", {}, pay)'},
}


@pytest.mark.parametrize("files", SHAPES.values(), ids=SHAPES)
def test_a_shape_of_tool(files):
    assert [tool.name for tool in scan(MODEL | files).tools] == ["refund"]


@pytest.mark.parametrize("files", NOT_TOOLS.values(), ids=NOT_TOOLS)
def test_what_is_no_tool(files):
    assert scan(MODEL | files).tools == []


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "from llama_index.core import tools\ndef refund(): ...\nFunctionTool(refund)"),
        ("a.rs", "use rmcp::tool;\n#[tool]\nfn refund() {}"),
        ("a.rs", 'use rig::tool;\nimpl Tool for P { const NAME: &str = "refund"; fn call() {} }'),
        ("a.go", 'package a\nimport "x/cloudwego/eino"\nvar t = InferTool("refund", "Pay", f)'),
    ],
)
def test_a_frameworks_import_shows_that_there_is_an_agent(path, text):
    assert [tool.name for tool in scan({path: text}).tools] == ["refund"]


def test_a_tool_has_its_place():
    (tool,) = scan(MODEL | {"agent/a.py": "x = 1\n\n@tool\ndef refund(): ..."}).tools
    assert (tool.path, tool.line) == ("agent/a.py", 4)


def test_a_paint_program_has_no_agent():
    found = scan({"paint.ts": 'registerTool("brush", {description: "Paints a line"}, paint);'})
    assert (found.tools, found.suites) == ([], [])
