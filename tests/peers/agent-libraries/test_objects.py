"""The `python` tool source, on objects of the real libraries. No model is called."""

import sys
from pathlib import Path

import pytest
from google.genai import types

import scenario_ledger as sl
from scenario_ledger.rules.arguments import Signature
from support import fails


def refund(first="", last=""):
    return f'''
def refund({first}order_id: str, percent: int = 100, note: str | None = None{last}) -> str:
    """Refund an order."""
    return ""
def invoice(number: int) -> str:
    """Show an invoice."""
    return ""
'''


SERVER = f"""from mcp.server import MCPServer{refund()}
agent = MCPServer("desk")
agent.add_tool(refund)
if __name__ == "__main__": agent.run()
"""
OPENAI_WITH_SERVER = """from agents import Agent
from agents.mcp import MCPServerStdio
server = MCPServerStdio({"command": sys.executable, "args": ["server.py"]}, name="shop",
                        client_session_timeout_seconds=120)
agent = Agent("desk", mcp_servers=[server])
"""
ADK_WITH_SERVER = """from google.adk.agents import Agent
from google.adk.tools.mcp_tool import McpToolset, StdioConnectionParams
from mcp import StdioServerParameters
program = StdioServerParameters(command=sys.executable, args=["server.py"])
shop = McpToolset(connection_params=StdioConnectionParams(server_params=program, timeout=120))
def invoice(number: int): ...
agent = Agent(name="desk", model="gemini-2.5-flash", tools=[invoice, shop])
"""
FASTMCP_WITH_SERVER = """from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
agent = FastMCP("desk")
@agent.tool
def invoice(number: int): ...
agent.mount(create_proxy(StdioTransport(sys.executable, ["server.py"])))
"""

# Each agent has its library's traps. With it come the names that it has besides `refund`.
AGENTS = {
    "openai-agents": (
        f"""from agents import Agent, RunContextWrapper, WebSearchTool, function_tool, handoff
{refund(first="context: RunContextWrapper, ")}
billing = Agent("billing", tools=[function_tool(invoice, is_enabled=lambda c, _: c.context.staff)])
sales = Agent("sales", tools=[function_tool(invoice, name_override="quote")])
off = function_tool(invoice, name_override="off", is_enabled=False)
agent = Agent("desk", tools=[function_tool(refund), WebSearchTool(), off],
              handoffs=[billing, handoff(sales, tool_name_override="to_sales")])
billing.handoffs.append(agent)""",
        "web_search transfer_to_billing invoice transfer_to_desk to_sales quote",
    ),
    "openai-agents with a server": (OPENAI_WITH_SERVER, ""),
    "langchain-core": (
        f"""from typing import Annotated
from langchain_core.tools import InjectedToolArg, StructuredTool, tool
{refund(last=", *, user: Annotated[str, InjectedToolArg]")}
served = StructuredTool(name="served", args_schema={{"properties": {{}}}}, func=print)
agent = [tool(refund), invoice, served]""",
        "invoice served",
    ),
    "langchain": (
        f"""from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.language_models import GenericFakeChatModel
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
{refund(last=", *, runtime: ToolRuntime")}
graph = StateGraph(MessagesState).add_node("own", ToolNode([invoice]))
graph.add_node("desk", create_agent(GenericFakeChatModel(messages=iter([])), [refund]))
agent = graph.set_entry_point("desk").add_edge("desk", "own").compile()""",
        "invoice",
    ),
    "pydantic-ai": (
        f"""from pydantic_ai import Agent, FunctionToolset, RunContext, Tool, WebSearchTool
from pydantic_ai.capabilities import NativeTool
{refund(first="context: RunContext[dict], ")}
agent = Agent("openai:gpt-5", defer_model_check=True, deps_type=dict, output_type=int,
              tools=[refund, Tool(invoice, defer_loading=True)],
              toolsets=[FunctionToolset([refund]).prefixed("eu")],
              capabilities=[NativeTool(WebSearchTool())])
agent.system_prompt(lambda context: context.deps["name"])
agent.instructions(lambda context: context.deps["name"])""",
        "eu_refund invoice",
    ),
    "pydantic-ai toolsets": (
        f"""from pydantic_ai import FunctionToolset, Tool{refund()}
agent = [Tool(refund), FunctionToolset([invoice]).prefixed("eu")]""",
        "eu_invoice",
    ),
    "google-adk": (
        f"""from google.adk.agents import Agent, SequentialAgent
from google.adk.apps import App
from google.adk.tools import AgentTool, FunctionTool, ToolContext, google_search
from google.adk.tools.base_toolset import BaseToolset
{refund(last=", *, tool_context: ToolContext")}
class Shop(BaseToolset):
    async def get_tools(self, readonly_context=None): return [FunctionTool(invoice)]
steps = SequentialAgent(name="steps", sub_agents=[Agent(name="billing", tools=[invoice])])
tools = [refund, google_search, Shop(tool_name_prefix="eu"), AgentTool(Agent(name="expert"))]
root = Agent(name="desk", model="gemini-2.5-flash", tools=tools, sub_agents=[steps])
agent = App(name="shop", root_agent=root)""",
        "invoice eu_invoice expert transfer_to_agent",
    ),
    "google-adk workflow": (
        f"""from google.adk import Agent, Workflow{refund()}
steps = [Agent(name="desk", tools=[refund]), Agent(name="billing", tools=[invoice])]
agent = Workflow(name="flow", edges=[("START", *steps)])""",
        "invoice",
    ),
    "google-adk with a server": (ADK_WITH_SERVER, "invoice"),
    "fastmcp": (
        f"""from fastmcp import Context, FastMCP{refund(last=", *, context: Context")}
agent, inner = FastMCP("desk"), FastMCP("billing")
agent.tool(refund); inner.tool(invoice); agent.mount(inner, namespace="eu")""",
        "eu_invoice",
    ),
    "fastmcp's decorated functions": (
        f"""from fastmcp import Context, FastMCP{refund(last=", *, context: Context")}
server = FastMCP("desk")
agent = [server.tool(refund), server.tool(name="bill")(invoice)]""",
        "bill",
    ),
    "fastmcp with a server": (FASTMCP_WITH_SERVER, "invoice"),
    "mcp": (SERVER, ""),
}


def tools_of(agent, server=SERVER):
    Path("my_agent.py").write_text(f"import sys\n{agent}")
    Path("server.py").write_text(server)
    source = sl.ToolSource(python="my_agent:agent", interpreter=sys.executable, timeout=300)
    return {tool["name"]: tool for tool in sl.list_tools(source).tools}


@pytest.mark.parametrize("library", AGENTS)
def test_an_object_gives_the_tools_that_its_models_may_call(library):
    agent, others = AGENTS[library]
    tools = tools_of(agent)
    assert sorted(tools) == sorted(["refund", *others.split()])
    assert tools["refund"]["description"] == "Refund an order."
    signature = Signature(tools["refund"]["inputSchema"])
    assert signature.misfits({"order_id": "7"}) == []
    assert sorted(signature.misfits({"percent": "half", "user": "me"})) == [
        "no longer takes `user`",
        "now requires `order_id`",
        "now takes integer for `percent`",
    ]


@pytest.mark.parametrize("library", [name for name in AGENTS if name.endswith("with a server")])
def test_a_server_that_fails_does_not_look_like_removed_tools(library):
    with fails("tools_unavailable", "could not be read"):
        tools_of(AGENTS[library][0], server="raise SystemExit('no database')")


def test_every_hosted_tool_of_gemini_is_passed_over():
    hosted = types.Tool.model_fields.keys() - {"function_declarations"}
    assert list(sl.read_tools(["find", *({field: {"set": 1}} for field in hosted)])) == ["find"]
