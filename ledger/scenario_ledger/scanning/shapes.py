"""The ways to define a tool. Each is one function in `SHAPES`."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from scenario_ledger.scanning.constants import Constants, may_be_imported
from scenario_ledger.scanning.outline import (
    RECEIVER,
    RETURNED,
    Kind,
    Node,
    folded,
    is_name,
    is_prose,
    word_set,
    words,
)
from scenario_ledger.scanning.project import File

_NAME_FIELDS = ("toolname", "name", "nameoverride", "id", "toolid")
_DESCRIPTIONS = ("description", "desc", "tooldescription", "descriptionoverride")
_TOOL_SCHEMAS = ("inputschema", "parameters", "argsschema", "paramsjsonschema", "paramsoneof")
_OTHER_SCHEMAS = ("schema", "params", "args", "input", "inputs", "execute", "handler", "func", "fn")
_FUNCTION_FIELDS = ("fn", "func", "function", "coroutine", "asyncfn", "agent", "handler")
_MARKS = word_set(
    "kernelfunction aifunction registerforllm registerfunction aicallable toolplain zodfunction "
    "functiondeclaration functionschema usecopilotaction"
)
_TAKES_TOOLS = word_set(  # as a list with no keyword
    "ToolNode create_agent create_react_agent create_deep_agent ReAct from_tools_or_functions"
)
# What may follow `tool` in the name of something that defines one.
_DEFINING = word_set(
    "def definition spec schema info metadata meta config descriptor entry declaration param "
    "base new create define make builder build from function defaults with register add handler "
    "wrapper decorator factory impl registry of type raw class model macro"
)
_USING = word_set(
    "call calls invoke execute exec run dispatch get find has is remove delete unregister disable "
    "enable use set select on log track record emit check validate require expect assert mock "
    "lookup resolve render format parse handle list skip detect install ensure try"
)
_NOT_OFFERED = word_set(
    "call calls result results used called expected actual disabled blocked denied excluded "
    "forbidden dev build cli missing required aliases icons labels"
)
_OTHER_THINGS = word_set("prompt prompts resource resources")  # MCP describes them as it does tools
_TOOL_MEMBERS = word_set(
    "description schema inputschema argsschema parameters definition config execute exec run arun "
    "call invoke forward handle handler init constructor spec"
)
_HOLDERS = word_set(
    "registry map table list functions funcs handlers executors impls definitions defs specs "
    "schemas descriptions dispatch"
)
NOT_NAMES = word_set(
    "function tool toolname tools object string name unknown none self true false null"
)


class Site(NamedTuple):
    """The file that a shape is looked for in."""

    file: File
    constants: Constants

    def name(self, node: Node | None) -> str | None:
        text = node and self.constants.text(node, self.file)
        if text and " " in text and b"crewai" in self.file.data:  # it makes a name of a title
            text = "_".join(words(text))
        return text if text and is_name(text) else None

    def is_for_tools(self) -> bool:
        return not {"tool", "tools"}.isdisjoint(words(self.file.path))


Shape = Callable[[Node, Site], Iterable[tuple[str | None, Node]]]


def decorated(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`@mcp.tool() def refund`, `#[tool(name = "refund")]`."""
    for decorator in node.decorators:
        if _defines_a_tool(decorator.text):
            holders = (decorator, *(one for one in decorator.arguments if one.kind is Kind.RECORD))
            stated = [holder.field(*_NAME_FIELDS) for holder in holders] + decorator.arguments[:1]
            own = node.field("name") if node.kind is Kind.CLASS else None
            yield next(filter(None, map(site.name, [*stated, own])), node.text), node


def constructed(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`Tool("refund", ...)`, `server.registerTool(REFUND, ...)`, `FunctionTool(refund)`."""
    is_decorator = node.parent and node in node.parent.decorators
    if is_decorator or not _defines_a_tool(node.text, is_type=node.kind is Kind.RECORD):
        return
    arguments = node.arguments
    # In `tool(name="refund")(pay)`, the first call is the receiver of the second.
    options = (one for one in node.items if one.key == RECEIVER and one.text == node.text)
    holders = (node, *options, *(one for one in arguments if one.kind is Kind.RECORD))
    if stated := next(filter(None, (holder.field(*_NAME_FIELDS) for holder in holders)), None):
        is_keyed = folded(stated.key) == "id" and node.parent and node.parent.kind is Kind.RECORD
        yield node.key if is_keyed else site.name(stated), node
    elif node.kind is Kind.RECORD:
        return
    elif name := next(filter(None, map(site.name, _before_prose(arguments))), None):
        if len(node.items) > 1 or words(node.text)[0] not in ("self", "this"):
            yield name, node
    elif any(one.kind is Kind.RECORD and one.field(*_DESCRIPTIONS) for one in arguments):
        is_named_at_run_time = arguments[0].kind is Kind.NAME and "name" in words(arguments[0].text)
        yield None if is_named_at_run_time else _name_of_place(node, site), node
    elif function := node.field(*_FUNCTION_FIELDS) or next(iter(arguments), None):
        yield from ((_name_of_function(one, site), node) for one in _values_of(function, site))


def registered(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`registry.register("refund", refund, description=...)`, also as a decorator."""
    if words(node.last_name)[:1] not in (("register",), ("add",), ("action",), ("define",)):
        return
    is_described = node.field(*_DESCRIPTIONS) or any(map(is_prose, node.arguments[:3]))
    is_theirs = site.is_for_tools() and len(words(node.last_name)) == 1
    decorated = node.parent if node.parent and node in node.parent.decorators else None
    is_registry = is_theirs and ("registry" in words(node.text) or decorated is not None)
    has_schema = node.field(*_TOOL_SCHEMAS) is not None
    if (is_described and (has_schema or is_registry)) or (is_theirs and decorated):
        stated = site.name(node.field("name") or next(iter(node.arguments), None))
        yield stated or (decorated.text if decorated else None), decorated or node


def described(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`{"name": "refund", "description": ..., "parameters": ...}`, in code or in a table."""
    if not node.field(*_DESCRIPTIONS) and not node.field("inputschema"):
        return
    around = [one for one, _ in zip((node, *node.ancestors()), range(4), strict=False)]
    is_among_tools = any(
        _is_for_tools(one.key) or _defines_a_tool(one.text.strip("[]*")) for one in around[:3]
    )
    schema = node.field(*_TOOL_SCHEMAS)
    if not (stated := node.field(*_NAME_FIELDS, "tool", "functionname")):
        return
    if any(folded(one.key) in (*_TOOL_SCHEMAS, "properties", "arguments") for one in around):
        return  # an argument has a name and a description too
    place = words(node.text) + (() if is_among_tools else words(site.file.path.rpartition("/")[0]))
    if not _OTHER_THINGS.isdisjoint(place) or words(node.text)[-1:] == ("agent",):
        return
    is_surely = schema and (schema.kind is not Kind.LIST or site.is_for_tools())
    has_other = node.field(*_OTHER_SCHEMAS, *_TOOL_SCHEMAS)
    is_listed = is_among_tools and node.kind is Kind.RECORD and not node.field("url", "version")
    if is_surely or is_listed or (has_other and (is_among_tools or site.is_for_tools())):
        yield site.name(stated), node


def built(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`builder.name("refund").description(...).parameters(...)`."""
    if folded(node.last_name) in _TOOL_SCHEMAS and ".name." in node.text:
        calls = (one for one in node.walk() if one.kind is Kind.CALL and one.last_name == "name")
        yield from ((site.name(one), node) for call in calls for one in call.arguments[:1])


def named_class(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`class Refund(BaseTool): name = "refund"`, or a method or a constructor that says so."""
    members = {folded(item.key or item.text).removeprefix("get"): item for item in node.items}
    is_tool = "tool" in words(f"{node.text} {node.bases}") and not node.text.endswith("Error")
    if not (is_tool or "toolname" in members or (site.is_for_tools() and "description" in members)):
        return
    if _TOOL_MEMBERS.isdisjoint(members):
        return
    stated = [members.get("toolname"), members.get("name")]
    if constructor := members.get("init") or members.get("constructor"):
        stated.append(constructor.field("selfname", "thisname"))
        for call in constructor.items:
            if call.kind is Kind.CALL and call.text.startswith("super"):
                stated += [call.field("name"), *call.arguments[:3]]
                stated += [one.field("name") for one in call.arguments[:1]]
    yield next(filter(None, map(site.name, stated)), None), node


def name_method(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`func (t *RefundTool) Name() string`, where methods stand outside their type."""
    if not node.bases or folded(node.text) not in ("name", "getname", "toolname"):
        return
    beside = node.parent.items if node.parent else ()
    methods = {one.text for one in beside if one.bases == node.bases}
    is_a_tool = "tool" in words(node.bases) or {"Description", "Call"} <= methods
    if is_a_tool or site.is_for_tools():
        yield site.name(node), node


def listed(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`tools=[refund, track]`, `tools.append(refund)`."""
    if node.kind is Kind.CALL:
        owner, _, verb = node.text.rpartition(".")
        if owner == "self":  # a toolkit that registers its own methods
            owner = next((one.bases for one in node.ancestors() if one.kind is Kind.CLASS), "")
        if (
            len(node.arguments) > 1
            or verb not in ("append", "push", "register", "add", "add_function")
            or not _is_for_tools(owner)
        ):
            return
        if stated := node.field("name"):
            yield site.name(stated), node
            return
    elif not _is_for_tools(_label(node)):
        return
    for item in node.arguments:
        if node.key == "spec_functions":  # LlamaIndex lists methods by name
            yield site.name(item), item
        function = item.field(*_FUNCTION_FIELDS) if item.kind is Kind.RECORD else item
        if function and (function is item or not item.field(*_NAME_FIELDS)):
            yield _name_of_function(function, site), item


def keyed(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`TOOLS = {"refund": refund}`, `tools: {refund: {description: ...}}`."""
    is_labelled = _is_for_tools(_label(node))
    if node.field("name", "type", "description", "listchanged") or node.text.endswith("Toolset"):
        return
    for item in node.items:
        if not is_labelled:
            is_handler = item.kind is Kind.NAME and _is_named_as_tool(item)
            is_tool = is_handler or ("tool" in words(item.text) and _is_nameless_tool(item, site))
        elif item.kind is Kind.RECORD:
            is_described = item.field(*_DESCRIPTIONS, *_TOOL_SCHEMAS, "properties", "handler")
            is_tool = bool(is_described) and not item.field(*_NAME_FIELDS)
        elif "descriptions" in words(node.key):
            is_tool = is_prose(item)
        else:
            is_tool = _is_callable(item, site) or _is_nameless_tool(item, site)
        if is_tool:
            is_computed = item.key.startswith("[") or "." in item.key or item.key.isupper()
            key = Node(Kind.NAME, item.key.strip("[]"), item.line)
            key.parent = node
            yield (is_computed and site.name(key)) or item.key, item


def handed_on(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`def get_tools(): return [refund]`, `bind_tools([refund])`, `tools = [refund] + more`."""
    if "tool" in f"{node.key} {node.text}".lower() or node.last_name in _TAKES_TOOLS:
        for item in node.items:
            if item.kind is Kind.LIST:
                yield from listed(item, site)


def enumerated(node: Node, site: Site) -> Iterator[tuple[str | None, Node]]:
    """`class ToolName(Enum): REFUND = "refund"`, `TOOL_NAMES = {REFUND: "refund"}`."""
    said = words(node.text if node.kind is Kind.CLASS else node.key)
    if said[-2:] in (("tool", "name"), ("tool", "names")) or said[-1:] == ("tools",):
        for item in node.items if _NOT_OFFERED.isdisjoint(said) else ():
            if item.kind is Kind.STRING and folded(item.text).endswith(folded(item.key) or " "):
                yield item.text, item


SHAPES: dict[Kind, tuple[Shape, ...]] = {
    Kind.FUNCTION: (decorated, name_method, handed_on),
    Kind.CLASS: (decorated, named_class, enumerated),
    Kind.CALL: (constructed, registered, described, built, listed, handed_on),
    Kind.OPERATOR: (handed_on,),
    Kind.RECORD: (constructed, described, keyed, enumerated),
    Kind.LIST: (listed,),
}


def _defines_a_tool(callee: str, *, is_type: bool = False) -> bool:
    """True of `mcp.tool`, `createTool` and `Tool.from_function`; not of `callTool`, `ToolError`."""
    if "ool" not in callee and "OOL" not in callee:
        return folded(callee.rpartition(".")[2]) in _MARKS
    callee = callee.replace("functiontool", "function_tool")  # Go runs a package's words together
    parts = [words(part) for part in callee.split(".")[-2:]]
    said = parts[-1] if "tool" in parts[-1] else sum(parts, ())
    if "tool" not in said or "[" in callee:
        return False
    # `listClustersTool{...}` is a tool's own type, and `listTool(...)` only uses one.
    if not _USING.isdisjoint(said) and not (is_type and said[-1] == "tool"):
        return False
    return _DEFINING.issuperset(said[said.index("tool") + 1 :]) or "".join(said) in _MARKS


def _is_for_tools(label: str) -> bool:
    """True of `tools`, `READ_TOOLS` and `tool_registry`; not of `tool_calls`."""
    said = words(label)
    if not said or not _NOT_OFFERED.isdisjoint(said):
        return False
    if said[-1] in ("tools", "toolset", "toolkit") or said[0] == "tools":
        return True
    is_held = "tool" in said and said[-1] in _HOLDERS
    return is_held or said in (
        ("functions",),
        ("spec", "functions"),
        ("available", "functions"),
        ("function", "map"),
    )


def _label(node: Node) -> str:
    """What a list or a map is called, by its variable, its function or the call it is given to."""
    while not node.key and node.parent and node.parent.kind in (Kind.OPERATOR, node.kind):
        node = node.parent
    parent = node.parent
    if parent and (node.key == RETURNED or not node.key):
        if parent.kind is Kind.FUNCTION:
            return parent.text or parent.key
        if parent.kind is Kind.CALL:
            callee = "tools" if parent.last_name in _TAKES_TOOLS else parent.text
            callee = callee.removesuffix(".extend")
            return callee if node.kind is Kind.LIST else ""  # a record there is likelier options
    return node.key


def _is_named_as_tool(item: Node) -> bool:
    """`"refund": tool_refund`."""
    said, own = words(item.last_name), words(item.key)
    return "tool" not in own and said in (("tool", *own), (*own, "tool")) and len(own) > 1


def _is_nameless_tool(node: Node, site: Site) -> bool:
    """Whether it is a variable for `tool({description: ...})`, or a call that returns that."""
    is_plain = node.kind in (Kind.NAME, Kind.CALL) and node.key not in (*_FUNCTION_FIELDS, "tool")
    found = site.constants.definition(node, site.file) if is_plain else None
    if found and found[0].kind is Kind.CALL and not _defines_a_tool(found[0].text):
        found = site.constants.definition(*found)  # `const refund = makeRefund()`
    made = found and (found[0].field(RETURNED) or found[0])
    if made and made.kind is Kind.FUNCTION:
        made = made.field(RETURNED) or next(iter(made.arguments), None)
    if not (made and made.kind is Kind.CALL and _defines_a_tool(made.text) and made.arguments):
        return False
    return bool(made.arguments[0].field(*_DESCRIPTIONS)) and not made.arguments[0].field("name")


def _is_callable(node: Node, site: Site) -> bool:
    """Whether it is a function or a tool, by its definition or else by its name."""
    if node.kind is Kind.NAME and (found := site.constants.definition(node, site.file)):
        node = found[0]
    elif node.kind is Kind.NAME:
        is_a_function = "." not in node.text or node.text.startswith(("self._", "this."))
        is_named_for_it = node.key != node.text and folded(node.key) in folded(node.last_name)
        return words(node.text)[-1:] == ("tool",) or (is_a_function and is_named_for_it)
    is_made = node.kind is Kind.CALL and (_defines_a_tool(node.text) or node.text == "partial")
    return node.kind in (Kind.FUNCTION, Kind.CLASS) or is_made


def _values_of(function: Node, site: Site) -> Sequence[Node]:
    """What a loop's variable goes through; else the function itself."""
    call, looped = function.parent, function
    around = call.parent.items if call and call.parent and call.parent.kind is Kind.OPERATOR else ()
    if len(around) == 3 and around[1].text == function.text:  # `[Tool(f) for f in ...]`
        looped = around[2]
    if looped.kind is Kind.NAME and (found := site.constants.definition(looped, site.file)):
        looped = found[0]
    return looped.items if looped.kind is Kind.LIST and looped is not function else [function]


def _before_prose(arguments: list[Node]) -> list[Node]:
    """A name comes first, or after a server or a context."""
    is_second = len(arguments) > 2 and arguments[0].kind is Kind.NAME
    return arguments[: 2 if is_second else 1]


def _name_of_place(node: Node, site: Site) -> str | None:
    """A tool that states no name has that of its key, its variable or its file."""
    if node.key not in ("", RETURNED, RECEIVER):
        return node.key.rpartition(".")[2]
    holder = node.parent
    if holder and holder.kind is Kind.FUNCTION:
        return holder.key if holder.parent and holder.parent.kind is Kind.FILE else None
    if holder and holder.kind is Kind.FILE:
        folder, _, name = site.file.path.rpartition("/")
        stem = name.partition(".")[0]
        return folder.rpartition("/")[2] if stem == "index" else stem
    return None


def _name_of_function(node: Node, site: Site) -> str | None:
    """The name that a function has as a tool. An agent that is used as a tool states its own."""
    if node.kind is Kind.CALL and len(node.arguments) == 1 and not _defines_a_tool(node.text):
        node = node.arguments[0]  # a wrapper keeps the name
    if node.kind is not Kind.NAME or not site.file.path.endswith(".py"):
        return None  # only in Python is a bare function a tool
    found = site.constants.definition(node, site.file)
    if not found:
        is_method = node.text.count(".") == 1 and "_" in node.last_name.strip("_")
        is_method = is_method and "config" not in node.text and "settings" not in node.text
        is_imported = node.text.islower() and may_be_imported(node.text, site.file)
        is_many = not {"tools", "toolset", "toolkit"}.isdisjoint(words(node.last_name))
        return node.last_name if (is_method or is_imported) and not is_many else None
    definition, file = found
    if definition.kind is Kind.FUNCTION:
        is_marked = any(_defines_a_tool(one.text) for one in definition.decorators)
        return None if is_marked else definition.text
    if definition.kind is Kind.CLASS and re.search("BaseModel|TypedDict", definition.bases):
        return definition.text
    if definition.kind is Kind.CALL and "toolset" not in words(definition.text):
        return Site(file, site.constants).name(definition.field("name"))
    return None


def description_of(node: Node) -> str:
    for holder in (*node.decorators, node, *node.arguments[:2]):
        if (stated := holder.field(*_DESCRIPTIONS)) and is_prose(stated):
            return stated.text.strip()
    return next((one.text.strip() for one in node.arguments[:2] if is_prose(one)), "")
