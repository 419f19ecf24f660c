from pathlib import Path

import pytest

from scenario_ledger.tools.lists import read_capabilities, tool_schema
from support import fails, write_json

SCHEMA = {"properties": {"id": {}}}
MCP = {"name": "find", "inputSchema": SCHEMA}
CHAT = {"type": "function", "function": {"name": "find", "parameters": SCHEMA}}
BARE = {"name": "find", "parameters": SCHEMA}


def schemas(path):
    return {name: tool_schema(tool) for name, tool in read_capabilities(path, "tool").items()}


@pytest.mark.parametrize(
    "document",
    [
        {"agent": "deals", "tools": [{"name": "find", "args": ["id"]}]},
        [CHAT],
        {"model": "any", "tools": [CHAT, CHAT]},
        [{"type": "function", **BARE}, {"type": "web_search"}],
        [{"name": "find", "input_schema": SCHEMA}],
        {"tools": [MCP], "nextCursor": None},
        {"jsonrpc": "2.0", "result": {"tools": [MCP]}},
        MCP,
        [{"functionDeclarations": [BARE]}, {"googleSearch": {}}],
        {"tools": [{"function_declarations": [BARE]}, {"code_execution": {}}]},
    ],
)
def test_every_vendors_list_gives_the_same_tool(document):
    assert schemas(write_json("tools.json", document)) == {"find": SCHEMA}


@pytest.mark.parametrize(
    "text",
    [
        '["find", "é"]',
        "\ufefffind\r\n\r\n  é  ",
        "# the agent's tools\nfind\né\n",
        '[{"name": "find", "args": []}, {"name": "é", "parameters": null}]',
    ],
)
def test_names_alone_leave_the_arguments_unknown(text):
    Path("tools.txt").write_bytes(text.encode())
    assert schemas("tools.txt") == {"find": None, "é": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"result": {"tools": [], "nextCursor": "2"}}', "one page of several"),
        ('{"error": {"code": -32601}}', "expected a list"),
        ('{"tools": null}', "expected a list"),
        ('[{"description": "no name"}]', "entry 1 has no `name`"),
        ('[{"type": "function", "function": {}}]', "entry 1 has no `name`"),
        ('["a", 7]', "entry 2 is neither"),
        ('[{"name": "a", "args": ["x"]}, "a"]', "defined twice"),
        ('{"tools": ["a"], "tools": ["b"]}', "`tools` is given twice"),
        ('[{"type": "tool", "tool_name": "a"}]', "entry 1 has no `name`"),
        ("null\n", "neither JSON nor one name"),
        ('"a"\n"b"\n', "neither JSON nor one name"),
        ("", "it is empty"),
        ("Error: the server did not start", "line 1 is neither JSON nor one name"),
    ],
)
def test_a_list_that_would_make_tools_look_removed_is_refused(text, cause):
    Path("tools").write_text(text)
    with fails("bad_input", f"^tools: .*{cause}"):
        read_capabilities("tools", "tool")
