"""Finding the tools that a project defines."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from scenario_ledger.scanning.constants import Constants
from scenario_ledger.scanning.languages import LANGUAGES
from scenario_ledger.scanning.outline import (
    Kind,
    is_name,
    words,
)
from scenario_ledger.scanning.paths import Role, suffix_of
from scenario_ledger.scanning.project import File
from scenario_ledger.scanning.shapes import NOT_NAMES, SHAPES, Site, description_of, keyed

# Every shape has one of these within it, so only the code around them is outlined.
_HINT = re.compile(
    rb"tool|description|input_?schema|regist|function(?:s|_?decl)|_function|ai_callable|_agent\("
    rb"|\) name\(|react\(|zodfunction"
)
_WORTH_PARSING = re.compile(
    rb"tool(?!tip|bar|chain|s\.(?:wraps|partial|lru_cache|cache|chain)\b)(?<!functool)(?<!itertool)"
)
_OTHER_WORDS = (
    b"input_schema", b"inputschema", b"kernel_function", b"ai_function", b"register_for_llm",
    b"register_function", b"ai_callable", b"functions=", b"functiondecl", b"function_decl",
    b"create_agent(", b"create_react_agent(", b"create_deep_agent(", b"react(", b"functionschema(",
)  # fmt: skip
# A short word must stand alone, or it would be found in base64.
_ABOUT_MODELS = re.compile(
    rb"(?<![a-z0-9+/])(?:(?:fast|r)?mcp|llms?|claude|gemini|genai|ai-sdk|bedrock|groq|gpt-\d|agno"
    rb"|strands|adk|autogen|tool_?calls?|(?<=from )(?:agents|['\"]ai)|(?<=use )rig|(?<=@)tool"
    rb"|agent(?=[ (]))(?![a-z0-9+])"
    rb"|openai|anthropic|langchain|langgraph|ollama|llama_?index|modelcontextprotocol|genkit|crewai"
    rb"|dspy|smolagents|pydantic_ai|@mastra|cloudwego/eino|golang\.org/adk|function_tool|kernel_function"
    rb"|input_?schema"
)


class Tool(NamedTuple):
    name: str
    path: str
    line: int
    description: str = ""
    variable: str = ""  # what the code calls it, where a map gives it another name


def find_tools(files: Iterable[File], constants: Constants) -> dict[str, Tool]:
    """The tools of a project that may have no agent: a paint program has tools too."""
    tools = defined_tools(files, constants)
    homes = {tool.path for tool in tools.values()}
    likeliest_first = sorted(constants.files, key=lambda file: file.path not in homes)
    return tools if tools and any(map(_is_about_models, likeliest_first)) else {}


def defined_tools(files: Iterable[File], constants: Constants) -> dict[str, Tool]:
    """The tools of the agent's source. With none there, those that its evals define."""
    found = [one for file in files if file.role is Role.SOURCE for one in tools_in(file, constants)]
    if not found:
        evals = (file for file in constants.files if file.role is Role.EVAL)
        found = [one for file in evals for one in tools_in(file, constants)]
    variables = {tool.variable for tool in found if not tool.path.endswith(".py")}
    found = [tool for tool in found if tool.name not in variables]
    tools: dict[str, Tool] = {}
    # Code comes before a table, which is often made from it.
    for tool in sorted(found, key=lambda tool: suffix_of(tool.path) not in LANGUAGES):
        tools.setdefault(tool.name, tool)
    return tools


def tools_in(file: File, constants: Constants) -> list[Tool]:
    return constants.remembered(file, _tools_in)


def _tools_in(file: File, constants: Constants) -> list[Tool]:
    if not _may_define_tools(file) or not file.outline:
        return []
    site, found = Site(file, constants), []
    near = [hint.start() for hint in _HINT.finditer(file.lowered)] if file.language else None
    try:
        for node in file.outline.walk(near):
            for shape in SHAPES.get(node.kind, ()):
                for name, at in shape(node, site):
                    if name and is_name(name) and name.lower() not in NOT_NAMES:
                        is_renamed = (
                            shape is keyed and at.kind is not Kind.RECORD and at.text != name
                        )
                        variable = at.text if is_renamed else ""
                        found.append(Tool(name, file.path, at.line, description_of(at), variable))
    except RecursionError:
        file.problem = "it is nested too deeply"
    return found


def _may_define_tools(file: File) -> bool:
    text = file.lowered
    if not file.language and (b"description" not in text or not file.path.endswith(("son", "ml"))):
        return b"tools" in text and b"agent" in text and file.path.endswith("ml")
    if _WORTH_PARSING.search(text) or "tool" in file.path.lower():
        return True
    has_schema = b"parameters" in text and b"description" in text
    return has_schema or any(word in text for word in _OTHER_WORDS)


def _is_about_models(file: File) -> bool:
    if not {"agent", "agents", "mcp", "llm"}.isdisjoint(words(file.path)):
        return True
    text = file.lowered.replace(b"user agent", b"").replace(b"user-agent", b"")
    return bool(file.language and _ABOUT_MODELS.search(text))
