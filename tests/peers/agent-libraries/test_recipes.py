"""The recipes of docs/tools.md, taken from its text and run against the real libraries."""

import re
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger.rules.arguments import Signature

PAGE = (Path(__file__).parents[3] / "docs" / "tools.md").read_text("utf-8")
SECTION = PAGE.partition("## Tools that are Python objects")[2].partition("\n## ")[0]
RECIPES = dict(re.findall(r"### ([^\n]+)\n.*?```python\n(.*?)```", SECTION, re.S))

REFUND = '''
def refund(order_id: str, percent: int = 100{more}) -> str:
    """Refund an order."""
    return ""
'''
# Each agent has its library's trap. With it come the names that it has besides `refund`.
AGENTS = {
    "OpenAI Agents": (
        "from agents import Agent, WebSearchTool, function_tool, handoff"
        + REFUND.format(more="")
        + "agent = Agent('desk', tools=[function_tool(refund), WebSearchTool()],"
        " handoffs=[Agent('billing'), handoff(Agent('sales'))])",
        ["transfer_to_billing", "transfer_to_sales"],
    ),
    "LangChain": (
        "from typing import Annotated\nfrom langchain_core.tools import InjectedToolArg, tool"
        + REFUND.format(more=", *, user: Annotated[str, InjectedToolArg]")
        + "tools = [tool(refund)]",
        [],
    ),
    "pydantic-ai": (
        "from pydantic_ai import Agent, FunctionToolset"
        + REFUND.format(more="")
        + "agent = Agent(tools=[refund], toolsets=[FunctionToolset([refund]).prefixed('eu')])",
        ["eu_refund"],
    ),
    "ADK": (
        "from google.adk.agents import Agent\n"
        "from google.adk.tools import ToolContext, google_search"
        + REFUND.format(more=", *, tool_context: ToolContext")
        + "root_agent = Agent(name='desk', model='gemini-2.5-flash',"
        " tools=[refund, google_search])",
        [],
    ),
    "FastMCP": (
        "from fastmcp import FastMCP"
        + REFUND.format(more="")
        + "server = FastMCP('desk')\nserver.tool(refund)",
        [],
    ),
    "Plain functions": (REFUND.format(more="") + "functions = [refund]", []),
}


def assert_recipe_works(recipe, agent, others):
    Path("my_agent.py").write_text(agent)
    Path("dump_tools.py").write_text(recipe)
    listing = sl.list_tools(sl.ToolSource(command=[sys.executable, "dump_tools.py"]))
    tools = {tool["name"]: tool for tool in listing.tools}
    assert sorted(tools) == sorted(["refund", *others])
    assert tools["refund"]["description"] == "Refund an order."
    signature = Signature(tools["refund"]["inputSchema"])
    assert signature.misfits({"order_id": "7"}) == []
    assert sorted(signature.misfits({"percent": "half", "user": "me"})) == [
        "no longer takes `user`",
        "now requires `order_id`",
        "now takes integer for `percent`",
    ]


def test_every_recipe_has_an_agent():
    assert list(RECIPES) == list(AGENTS)


@pytest.mark.parametrize("library", AGENTS)
def test_a_recipe_gives_the_tools_as_the_model_sees_them(library):
    assert_recipe_works(RECIPES[library], *AGENTS[library])


def test_the_fastmcp_recipe_serves_the_sdks_own_server_with_one_change():
    agent = (
        "from mcp.server import MCPServer"
        + REFUND.format(more="")
        + "server = MCPServer('desk')\nserver.add_tool(refund)"
    )
    assert_recipe_works(RECIPES["FastMCP"].replace('"parameters"', '"input_schema"'), agent, [])
