"""List the tools of a Python object. Usage: python - MODULE:NAME < THIS_FILE

The last line that it prints is JSON: the list, or a string that says why there is none.

This runs in the project's interpreter, which may be as old as 3.9 and lacks our packages. It
imports a library only after it has met one of that library's objects.
"""

from __future__ import annotations

import asyncio
import importlib
import inspect
import json
import os
import re
import sys
import traceback
import typing
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, suppress
from pathlib import Path
from typing import Any

Definition = dict[str, Any]

# What frameworks pass to a function themselves, so that the model never sees it.
_INJECTED = re.compile(r"\b(Tool|Run)?Context(Wrapper)?\b|\bToolRuntime\b|\bInjected[A-Z]")
_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", list: "array"}
_SCHEMA_FIELDS = ("input_schema", "inputSchema", "parameters", "args_schema")


class ToolsError(Exception):
    """Its message is enough, with no traceback."""


def load(target: str) -> Any:
    """`pkg.module:name` or `path/file.py:name`. With `()` after it, what that function returns."""
    module, _, name = target.rpartition(":")
    sys.argv = [module]  # it may parse its arguments on import
    sys.dont_write_bytecode = True  # a cache would hide an edit made within the same second
    sys.path.insert(0, os.getcwd())
    top = module.partition(".")[0]
    if Path("src", top).is_dir() or Path("src", f"{top}.py").is_file():
        sys.path.insert(1, os.path.abspath("src"))
    if module.endswith(".py"):
        root = Path(os.path.abspath(module))
        names = [root.stem]
        while ((root := root.parent) / "__init__.py").is_file():
            names.insert(0, root.name)
        sys.path.insert(0, str(root))
        module = ".".join(names).removesuffix(".__init__")
    found: Any = importlib.import_module(module)
    for part in name.removesuffix("()").split("."):
        found = getattr(found, part)
    return found() if name.endswith("()") else found


class Lister:
    """Finds the tools in an object, and in the agents that it hands work to."""

    def __init__(self) -> None:
        self._seen: dict[int, Any] = {}  # holds the objects, so that no id is used twice
        # The first row whose class an object has, in that package, says how to read it.
        self._readers: list[tuple[str, str, Callable[[Any], Awaitable[list[Definition]]]]] = [
            ("agents", "AgentBase", self._openai_agent),
            ("agents", "FunctionTool", _openai_tool),
            ("langchain_core", "BaseTool", _langchain_tool),
            ("langgraph", "Pregel", self._langgraph),
            ("pydantic_ai", "AbstractAgent|AbstractToolset|Tool", _pydantic_ai),
            ("google.adk", "App", lambda app: self.tools(app.root_agent)),
            ("google.adk", "BaseAgent|BaseNode", self._adk_agent),
            ("google.adk", "BaseToolset", self._adk_toolset),
            ("google.adk", "BaseTool", _adk_tool),
            ("fastmcp", "FastMCP", self._fastmcp),
            ("mcp", "MCPServer|FastMCP", self._mcp_server),
        ]

    async def tools(self, holder: Any, *, may_be_a_tool: bool = False) -> list[Definition]:
        for package, classes, read in self._readers:
            if _is_a(holder, package, classes):
                return await read(holder)
        if isinstance(holder, (list, tuple, set, frozenset, type({}.values()))):
            listed = [await self.tools(item, may_be_a_tool=True) for item in holder]
            found = [tool for tools in listed for tool in tools]
            is_unordered = isinstance(holder, (set, frozenset))
            return sorted(found, key=lambda tool: str(tool.get("name"))) if is_unordered else found
        if isinstance(holder, Mapping):
            return [dict(holder)] if may_be_a_tool else await self._mapping(holder)
        if _is_a(holder, "google.genai", "Tool|FunctionDeclaration"):
            return [holder.model_dump(mode="json", exclude_none=True)]
        if may_be_a_tool and hasattr(holder, "__fastmcp__"):  # its `@tool` returns the function
            server = importlib.import_module("fastmcp").FastMCP()
            server.add_tool(holder)
            return await self._fastmcp(server)
        for field in ("tools_by_name", "get_tools", "tools"):
            if not inspect.isclass(holder) and (held := getattr(holder, field, None)) is not None:
                return await self.tools(await _awaited(held() if callable(held) else held))
        if may_be_a_tool and (tool := _plain_tool(holder)):
            return [tool]
        raise ToolsError(
            "it is a function. If it returns the agent, put `()` after its name"
            if inspect.isroutine(holder)
            else f"cannot read tools from an object of type `{type(holder).__name__}`. "
            "Name an agent, a server or a list of tools, or use a `command` that prints them"
        )

    async def _mapping(self, holder: Mapping[str, Any]) -> list[Definition]:
        """A request with `tools`, or a table of tools by their names."""
        if isinstance(holder.get("tools"), (list, tuple)):
            return await self.tools(holder["tools"])
        found = []
        for name, item in holder.items():
            if isinstance(item, str):
                raise ToolsError(f"`{name}` in its dict is no tool. Put a single tool in a list")
            tools = await self.tools(item, may_be_a_tool=True)
            # Such a table dispatches calls, so its key is the name, unless a tool has its own.
            is_named_by_key = inspect.isroutine(item) or not hasattr(item, "name")
            found += [{**tools[0], "name": name}] if is_named_by_key and len(tools) == 1 else tools
        return found

    def _is_new(self, agent: Any) -> bool:
        is_new = id(agent) not in self._seen
        self._seen[id(agent)] = agent
        return is_new

    async def _openai_agent(self, agent: Any) -> list[Definition]:
        if not self._is_new(agent):
            return []
        agents = importlib.import_module("agents")
        async with AsyncExitStack() as connected:
            for server in agent.mcp_servers:
                if getattr(server, "session", None) is None:
                    await connected.enter_async_context(server)
            served = await agent.get_mcp_tools(agents.RunContextWrapper(None))
        found = await self.tools([*agent.tools, *served])
        for given in getattr(agent, "handoffs", ()):
            handoff = given if isinstance(given, agents.Handoff) else agents.handoff(given)
            if handoff.is_enabled is not False:
                schema = _without_defaulted(handoff.input_json_schema)
                found.append(_definition(handoff.tool_name, handoff.tool_description, schema))
                found += await self.tools(_agent_behind(handoff) if given is handoff else given)
        return found

    async def _langgraph(self, graph: Any) -> list[Definition]:
        if not self._is_new(graph):
            return []
        steps = [getattr(node, "bound", None) for node in graph.nodes.values()]
        tool_nodes = [step for step in steps if hasattr(step, "tools_by_name")]
        return await self.tools([*tool_nodes, *(inner for _, inner in graph.get_subgraphs())])

    async def _adk_agent(self, agent: Any) -> list[Definition]:
        if not self._is_new(agent):
            return []
        found, children = [], list(getattr(agent, "sub_agents", ()))
        if hasattr(agent, "canonical_tools"):
            # `canonical_tools` passes over a toolset that fails, so those are asked apart.
            toolsets = [tool for tool in agent.tools if _is_a(tool, "google.adk", "BaseToolset")]
            others = [tool for tool in agent.tools if not any(tool is one for one in toolsets)]
            own = await agent.model_copy(update={"tools": others}).canonical_tools()
            found = await self.tools([*own, *toolsets])
            if any(getattr(child, "mode", None) in (None, "chat") for child in children):
                found.append({"name": "transfer_to_agent"})
        if graph := getattr(agent, "graph", None):
            children += graph.nodes
        return found + await self.tools(children)

    async def _adk_toolset(self, toolset: Any) -> list[Definition]:
        return await self.tools(await toolset.get_tools_with_prefix(None))

    async def _fastmcp(self, server: Any) -> list[Definition]:
        settings = importlib.import_module("fastmcp").settings
        settings.mounted_components_raise_on_load_error = True  # else it skips a failing one
        list_tools = getattr(server, "list_tools", None) or server.get_tools  # before version 3
        return await self.tools(await list_tools())

    async def _mcp_server(self, server: Any) -> list[Definition]:
        return await self.tools(await server.list_tools())


async def _openai_tool(tool: Any) -> list[Definition]:
    schema = tool.params_json_schema
    schema = _without_defaulted(schema) if tool.strict_json_schema else schema
    return [] if tool.is_enabled is False else [_definition(tool.name, tool.description, schema)]


def _without_defaulted(schema: Definition) -> Definition:
    """OpenAI's strict mode calls every argument required, also those with a default."""

    def is_optional(about: Definition) -> bool:  # it also erases a default of None
        return "default" in about or {"type": "null"} in about.get("anyOf", ())

    if models := schema.get("$defs"):
        schema = {**schema, "$defs": {name: _without_defaulted(models[name]) for name in models}}
    about = schema.get("properties", {})
    required = [name for name in schema.get("required", ()) if not is_optional(about.get(name, {}))]
    return {**schema, "required": required} if "required" in schema else schema


def _agent_behind(handoff: Any) -> Any:
    """A handoff that was built by hand picks its agent at run time, so it has none."""
    reference = getattr(handoff, "_agent_ref", None)
    return (reference and reference()) or []


async def _langchain_tool(tool: Any) -> list[Definition]:
    calling = importlib.import_module("langchain_core.utils.function_calling")
    offered = calling.convert_to_openai_tool(tool)  # without its injected arguments
    return [offered.get("function", offered)]


async def _pydantic_ai(holder: Any) -> list[Definition]:
    """Only a run applies the toolsets' prefixes and filters, so start one on a stand-in model."""
    library = importlib.import_module("pydantic_ai")
    messages = importlib.import_module("pydantic_ai.messages")
    agent = holder
    if not _is_a(holder, "pydantic_ai", "AbstractAgent"):
        field = "tools" if isinstance(holder, library.Tool) else "toolsets"
        agent = library.Agent(**{field: [holder]})
    found = []

    class Listed(BaseException):  # no handler of the agent's takes it for the model's error
        pass

    async def note(_: Any, info: Any) -> None:
        request = getattr(info, "model_request_parameters", info)  # it has deferred tools too
        for tool in request.function_tools:
            found.append(_definition(tool.name, tool.description, tool.parameters_json_schema))
        raise Listed

    model = importlib.import_module("pydantic_ai.models.function").FunctionModel(note)
    # Prompts may need the run's dependencies. With a history, no system prompt is made.
    history = [messages.ModelRequest([messages.UserPromptPart("")])]
    with agent.override(model=model, instructions=""), suppress(Listed):
        await agent.run("", message_history=history)
    return found


async def _adk_tool(tool: Any) -> list[Definition]:
    declaration = tool._get_declaration()  # None for one that the model does not call
    return [declaration.model_dump(mode="json", exclude_none=True)] if declaration else []


def _plain_tool(tool: Any) -> Definition | None:
    """A name, an object that has one, a pydantic model or a function."""
    if isinstance(tool, str):
        return {"name": tool}
    if inspect.isclass(tool) and hasattr(tool, "model_json_schema"):
        return _definition(tool.__name__, tool.__doc__, tool)
    if isinstance(name := getattr(tool, "name", None), str):
        schema = next(filter(None, (getattr(tool, field, None) for field in _SCHEMA_FIELDS)), None)
        return _definition(name, getattr(tool, "description", None), schema)
    function = getattr(tool, "func", tool)  # a partial has no name of its own
    if inspect.isroutine(inspect.unwrap(function)):
        return _definition(function.__name__, inspect.getdoc(function), _arguments_of(tool))
    return None


def _arguments_of(function: Any) -> Definition:
    hints: dict[str, Any] = {}
    with suppress(Exception):  # a type may be imported only for type checkers
        hints = typing.get_type_hints(getattr(function, "func", function), include_extras=True)
    parameters = [
        given.replace(annotation=hints.get(given.name, Any))
        for given in inspect.signature(function).parameters.values()
        if given.kind is not given.VAR_POSITIONAL
        and given.name != "tool_context"
        and not _INJECTED.search(str(given.annotation))
    ]
    named = [
        one.replace(kind=one.KEYWORD_ONLY) for one in parameters if one.kind != one.VAR_KEYWORD
    ]
    schema: Definition = {
        "type": "object",
        "properties": {one.name: _plain_type(one.annotation) for one in named},
        "required": [one.name for one in named if one.default is one.empty],
    }

    def stand_in() -> None: ...

    stand_in.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    stand_in.__annotations__ = {one.name: one.annotation for one in named}
    with suppress(Exception):  # pydantic, if the project has it, knows nearly every type
        schema = importlib.import_module("pydantic").TypeAdapter(stand_in).json_schema()
    return {**schema, "additionalProperties": len(named) < len(parameters)}


def _plain_type(hint: Any) -> Definition:
    if typing.get_origin(hint) is typing.Literal:
        return {"enum": list(typing.get_args(hint))}
    name = _JSON_TYPES.get(typing.get_origin(hint) or hint)
    return {"type": name} if name else {}


def _definition(name: str, description: Any, schema: Any) -> Definition:
    if hasattr(schema, "model_json_schema"):
        schema = schema.model_json_schema()
    definition = {"name": name, "description": description if isinstance(description, str) else ""}
    return {**definition, "parameters": schema} if schema else definition


def _is_a(thing: Any, package: str, classes: str) -> bool:
    return any(
        f"{base.__module__}.".startswith(f"{package}.") and base.__name__ in classes.split("|")
        for base in type(thing).__mro__
    )


async def _awaited(value: Any) -> Any:
    return await value if inspect.isawaitable(value) else value


def _once_each(tools: list[Definition]) -> list[Definition]:
    """Two agents may each have a tool of one name. If those differ, no one schema is right."""
    by_name: dict[Any, Definition] = {}
    for place, tool in enumerate(tools):
        name = tool.get("name", place)
        if (first := by_name.setdefault(name, tool)) != tool:
            differs = {**first, "description": ""} != {**tool, "description": ""}
            by_name[name] = {"name": name} if differs else first
    return list(by_name.values())


def _as_json(value: Any) -> Any:
    """Some libraries write `{"id": str}` for a schema."""
    if isinstance(value, type):
        schema = getattr(value, "model_json_schema", None)
        return schema() if schema else value.__name__
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    return getattr(value, "value", None)  # an enum; or such as a handler, which JSON cannot hold


async def _print_tools(found: Any, answer: int) -> None:
    tools = _once_each(await Lister().tools(await _awaited(found)))
    with open(answer, "w") as file:
        print("\n" + json.dumps(tools, default=_as_json), file=file)
    os._exit(0)  # without waiting for the threads and connections that the agent left open


def main() -> None:
    answer = os.dup(1)
    os.dup2(2, 1)  # what the agent prints must not run into the answer
    try:
        asyncio.run(_print_tools(load(sys.argv[1]), answer))
    except BaseException as caught:
        error = caught
        while getattr(error, "exceptions", None):  # a task group's first failure
            error = error.exceptions[0]  # type: ignore[attr-defined]
        said = " ".join(str(error).split())
        if not isinstance(error, ToolsError):
            frames = traceback.extract_tb(error.__traceback__)
            own = [one for one in frames if _is_the_projects(one.filename)]
            where = f", at {os.path.relpath(own[-1].filename)}:{own[-1].lineno}" if own else ""
            said = f"{type(error).__name__}{where}: {said}"
        os.write(answer, b"\n" + json.dumps(said).encode() + b"\n")
        os._exit(0)


def _is_the_projects(file: str) -> bool:
    return file.startswith(os.getcwd()) and "site-packages" not in file


if __name__ == "__main__":
    main()
