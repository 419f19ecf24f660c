import json
from pathlib import Path

import pytest

from scenario_ledger.rules.arguments import Signature
from scenario_ledger.tools.definitions import tool_schema, unread_arguments
from scenario_ledger.tools.lists import read_capabilities
from support import fails, write_json

SCHEMA = {"properties": {"id": {}}}
MCP = {"name": "find", "inputSchema": SCHEMA}
CHAT = {"type": "function", "function": {"name": "find", "parameters": SCHEMA}}
BEDROCK = {"toolSpec": {"name": "find", "inputSchema": {"json": SCHEMA}}}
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
        {"tools": [MCP], "nextCursor": ""},
        {"jsonrpc": "2.0", "result": {"tools": [MCP]}},
        MCP,
        [{"functionDeclarations": [BARE]}, {"googleSearch": {}}],
        {"tools": [{"function_declarations": [BARE]}, {"code_execution": {}}]},
        [{"functionDeclarations": [BARE]}, {"mcpServers": [{"name": "crm"}]}],
        [{"type": "namespace", "name": "crm", "tools": [{"type": "function", **BARE}]}],
        [CHAT, {"type": "tool_search", "parameters": SCHEMA}],
        [BARE, {"type": "mcp_toolset", "mcp_server_name": "crm"}],
        {"model": "any", "functions": [BARE]},
        {"tools": [BEDROCK, {"cachePoint": {"type": "default"}}]},
        {"modelId": "any", "toolConfig": {"tools": [BEDROCK]}},
        {"tools": [{"functionDeclarations": [BARE]}], "toolConfig": {"mode": "ANY"}},
        [{"name": "find", "parameters": json.dumps(SCHEMA)}],
        [{"name": "find", "params_json_schema": SCHEMA}],
        [{"name": "find", "arguments": [{"name": "id"}]}],
        [{"name": "find", "args": [], "parameters": {"id": "an order's id"}}],
    ],
)
def test_every_vendors_list_gives_the_same_tool(document):
    assert schemas(write_json("tools.json", document)) == {"find": SCHEMA}


@pytest.mark.parametrize(
    "text",
    [
        '["find", "é"]',
        "\ufefffind\r\n\r\n  é  ",
        "\ufefffind\r\n\ufeffé\r\n",
        "\ufefffind\ufeffé",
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
        ('{"openapi": "3.1.0", "servers": [{"url": "/"}]}', "an OpenAPI document"),
        ('{"servers": ["a.example"]}', "expected a list"),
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
        ('{"mcpServers": {"git": {}}}', "give it as `mcp-config`"),
        ('[{"type": "namespace", "name": "crm", "tools": [{}]}]', "entry 1 has no `name`"),
        ("", "it is empty"),
        ("Error: the server did not start", "line 1 is neither JSON nor one name"),
    ],
)
def test_a_list_that_would_make_tools_look_removed_is_refused(text, cause):
    Path("tools").write_text(text)
    with fails("bad_input", f"^tools: .*{cause}"):
        read_capabilities("tools", "tool")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", ['["find", "é"]', "find\r\né\r\n"])
def test_a_list_is_read_as_powershell_saves_it(text, encoding):
    Path("tools").write_bytes(text.encode(encoding))
    assert list(schemas("tools")) == ["find", "é"]


@pytest.mark.parametrize(
    ("text", "quoted", "has_advice"),
    [
        ('[\n  // billing\n  "pay"\n]', "// billing", True),
        ('["pay" /* new */]', '["pay" /* new */]', True),
        ('{"tools": ["pay",]}', '{"tools": ["pay",]}', True),
        ('[\n  {"name": "pay", },\r\n  "find"]', '{"name": "pay", },', True),
        ('["a", "pay" "find"]', '["a", "pay" "find"]', False),
        (
            "[" + '"a", ' * 99 + "oops" + ', "b"' * 99 + "]",
            "…" + '"a", ' * 8 + "oops" + ', "b"' * 7 + ",…",
            False,
        ),
    ],
)
def test_a_syntax_error_quotes_its_line(text, quoted, has_advice):
    Path("tools.json").write_bytes(text.encode())
    with fails("bad_input", "not valid JSON at line") as raised:
        read_capabilities("tools.json", "tool")
    assert f"`{quoted}`" in raised.value.message
    assert ("no comments or trailing commas" in raised.value.message) == has_advice


def misfits(definition, **arguments):
    return Signature(tool_schema({"name": "order", **definition})).misfits(arguments)


def test_a_contract_may_map_arguments_to_types():
    tool = {"parameters": {"type": "str", "count": "int", "items": "list[str]", "at": "a date"}}
    assert misfits(tool, type="gift", count=None, items=[], at=1) == []
    assert misfits(tool, count="1", old=1) == [
        "no longer takes `old`",
        "now takes integer for `count`",
    ]


def test_a_contract_may_list_an_arguments_values():
    tool = {"args": ["size", "note"], "arg_values": {"size": ["s", "m"], "note": "any text"}}
    assert misfits(tool, size="s", note="x") == misfits(tool, size=["s", "m"]) == []
    assert misfits(tool, size="xl") == ['no longer accepts "xl" for `size`']


def test_arguments_may_each_say_that_they_are_required():
    tool = {"parameter_definitions": {"id": {"type": "str", "required": True}, "note": {}}}
    assert misfits(tool, note="x") == ["now requires `id`"]


@pytest.mark.parametrize(
    ("fields", "unread"),
    [
        ({"inputs": {"id": "str"}}, "inputs"),
        ({"parameters": "id, reason"}, "parameters"),
        ({"spec": SCHEMA}, "spec"),
        ({"definition": {"parameters": SCHEMA}}, "definition"),
        ({"signature": "find(id: str)"}, "signature"),
        ({"parameters": {"_def": {"typeName": "ZodObject"}, "~standard": {}}}, "parameters"),
        ({"inputSchema": {"def": {"shape": {}}, "type": "object"}}, "inputSchema"),
        ({"parameters": {"type": "object", "properties": [{"name": "id"}]}}, "parameters"),
        ({"annotations": {"readOnlyHint": True}, "_meta": {"inputs": 1}}, None),
        ({"outputSchema": SCHEMA, "parameters": {}}, None),
        ({"inputs": {"id": "str"}, "parameters": SCHEMA}, None),
    ],
)
def test_arguments_that_are_not_read_are_pointed_out(fields, unread):
    assert unread_arguments({"name": "find", **fields}) == unread
