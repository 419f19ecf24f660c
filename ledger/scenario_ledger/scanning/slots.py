"""Where a file names tools.

A slot is a field's path, or an argument's place in a call. One whose values are mostly tool names
is a slot for tools, so its other values are tool names too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from scenario_ledger.scanning.constants import Constants, may_be_imported
from scenario_ledger.scanning.names import ToolNames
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
from scenario_ledger.scanning.paths import Role
from scenario_ledger.scanning.project import File
from scenario_ledger.tool_text import UNSTORABLE, choices_in

TOOL = word_set("tool tools toolcalls trajectory")
CALLING = TOOL | word_set("function functions func fn call calls called invoked")
EXPECTING = word_set(
    "expect expects expected expectation expectations assert asserts assertion assertions require "
    "required requires must should want wants wanted gold golden reference ideal correct truth "
    "target check checks needs needed criteria verify forbid forbidden acceptable"
)
_ACTING = word_set("action actions step steps sequence order used uses use chain plan route")
# What may end the name of a field that holds tools: `expected_tool_names`, `tools_any`.
_ENDINGS = (
    CALLING | _ACTING | word_set("name names any of all pattern subset list set include required")
)
# Fields that hold tools' names, but not as something that a case expects.
_NOT_EXPECTED = word_set(
    "mock mocks mocked stub stubs fake fakes patch available offered provided enabled actual "
    "observed predicted history schema properties definitions registry script scripted simulate "
    "simulated"
)
_NAME = word_set("name")
_ARGUMENTS = word_set("args arguments params parameters kwargs input inputs")
_TEXTS = word_set(
    "output text content reply answer message stdout stderr lower prompt reasoning error keyword "
    "keywords phrases substrings terms response"
)
_LABELS = word_set(
    "id key category categories tag tags title description group suite type kind role label server "
    "skill skills agent mode status reason model"
)
FORBIDDING = word_set(
    "not no never forbid forbids forbidden disallow disallowed prohibited banned unexpected avoid "
    "exclude excluded excludes absent deny denied blocked without wrong incorrect falsy "
    "unwanted anti distractor distractors shouldnt refute ne"
)
OPTIONAL = word_set("optional allow allowed allows permitted may tolerated ignore ignored bonus")
ONE_OF = word_set(
    "any anyof oneof either acceptable accept accepted alternatives alternative alt variants"
)
_MAKES_A_VALUE = word_set("containing call set frozenset list tuple sorted param")
_ASKS_OF_A_RUN = word_set("called uses used has wait")
_NO_TOOL = word_set("none null nil no n/a na any true false unknown no_tool no_tools")
_CALLS_THE_TOOL = re.compile(
    r"(?:^|[._])(?:call|execute|invoke|run|exec|dispatch|get|find|register|add)_?(?:mcp)?_?tool$",
    re.IGNORECASE,
)
_COMPARISONS = ("==", "===", "!=", "!==", "in", "not in", "&", "<=", ">=")
_MATCHERS = re.compile(r"^(?:to[A-Z]|assert.|Equal|[Cc]ontains|includes$|has$|index|count$|issu)")
_IN_A_SCRIPT = re.compile(r"""(?:function\W+name|tool_?[nN]ame)\W*===? *["']([\w.-]+)["']""")
_IN_PROSE = re.compile(r"\w+_\w+")
_PARAMETER = re.compile(r"[(\[,]\s*(\w+)")
_TABLE_AT = {"parametrize": 1, "each": 0, "for": 0}  # its place among the arguments
_LONGEST_TEXT = 200
_MOST_NAMES = 8
_SLOT_STEPS = 2


class Via(Enum):
    FIELD = auto()  # also a variable, a keyword argument or a column
    CALL = auto()  # also a record's type
    COMPARISON = auto()  # its text is what the value is compared with
    ASSERT = auto()
    KEY = auto()  # the name is itself a key, as in `{"refund": "succeeds"}`
    PROSE = auto()  # within a sentence or a script, which may or may not require it


class Step(NamedTuple):
    """One step from a value outward."""

    via: Via
    text: str = ""
    at: int | None = None  # its place among a call's arguments, or in a row

    def says(self, among: frozenset[str]) -> bool:
        return not among.isdisjoint(words(self.text))

    def ends_in(self, among: frozenset[str]) -> bool:
        return not among.isdisjoint(words(self.text)[-1:])

    @property
    def names_tools(self) -> bool:
        return self.says(TOOL) or "functioncall" in folded(self.text)

    @property
    def asks_of_a_run(self) -> bool:
        """True of an argument of `was_called(...)` or `has_tool_call(...)`."""
        return self.via is Via.CALL and self.at is not None and self.says(_ASKS_OF_A_RUN)


class Mention(NamedTuple):
    """One value in a slot. It may name several tools, as `a, b` and `a|b` do."""

    file: File
    node: Node
    names: tuple[str, ...]
    is_choice: bool
    steps: tuple[Step, ...]

    def says(self, among: frozenset[str]) -> bool:
        return any(step.says(among) for step in self.steps)

    @property
    def is_declared(self) -> bool:
        """Whether it is in our own `pytest.mark.needs(...)`."""
        return any(step.text.endswith("mark.needs") for step in self.steps)

    @property
    def is_outright(self) -> bool:
        """Whether its fields say so, as `expected_tools` and `expect: {tool: ...}` do."""
        fields = [
            words(step.text) for step in self.steps[:4] if step.via is Via.FIELD and step.text
        ]
        starts = {word for said in fields for word in (*said[:1], *_after_tool(said))}
        is_about_calls = any(not CALLING.isdisjoint(said) for said in fields)
        return is_about_calls and not EXPECTING.isdisjoint(starts)

    @property
    def is_expected(self) -> bool:
        """Whether it is expected or looked for. What is passed to the code under test is not."""
        for step in self.steps:
            said = words(step.text)
            said = (*said[:1], *_after_tool(said)) if step.via is Via.FIELD else said
            if step.via in (Via.ASSERT, Via.COMPARISON) or not EXPECTING.isdisjoint(said):
                return True
            if step.asks_of_a_run:
                return True
            if step.via is Via.CALL and step.at is not None and not step.ends_in(_MAKES_A_VALUE):
                return False
        return False


def _after_tool(said: tuple[str, ...]) -> tuple[str, ...]:
    """`required` counts in `tools_required`, and not in `confirmation_required_tools`."""
    return said[1:] if "expected" in said or CALLING.intersection(said[:1]) else ()


def mentions_in(files: Iterable[File], tools: ToolNames, constants: Constants) -> list[Mention]:
    """The values of every slot for tools."""
    slots: dict[tuple[object, ...], list[Mention]] = defaultdict(list)
    for file in files:
        kind = (file.role, bool(file.language))
        try:
            for found in constants.remembered(file, _candidates):
                if (mention := _of_tools_only(found, tools)).names:
                    slots[kind, *mention.steps[:_SLOT_STEPS]].append(mention)
        except RecursionError:
            file.problem = "it is nested too deeply"
    return [mention for held in slots.values() if _is_for_tools(held, tools) for mention in held]


def _candidates(file: File, constants: Constants) -> list[Mention]:
    return list(filter(_may_be_expected, _values(file, constants)))


def _of_tools_only(mention: Mention, tools: ToolNames) -> Mention:
    """A sentence has other names in it too."""
    if mention.steps[0].via is not Via.PROSE or mention.node.key == "value":
        return mention
    return mention._replace(names=tuple(name for name in mention.names if name in tools))


def _values(file: File, constants: Constants) -> Iterator[Mention]:
    for node in file.outline.walk() if file.outline else ():
        if node.kind is Kind.RECORD and not TOOL.isdisjoint(words(node.key)):
            steps = (Step(Via.KEY), *_steps(node))
            keys = (item for item in node.items if is_name(item.key))
            yield from (Mention(file, item, (item.key,), False, steps) for item in keys)
        text = node.text if node.kind is Kind.STRING else None
        if file.language and node.kind is Kind.NAME and _may_be_constant(node):
            text = constants.text(node, file)
        if not text and _is_an_expected_function(node, file):
            text = node.last_name
        if text and (named := _names_in(text)):
            yield Mention(file, node, *named, tuple(_steps(node)))
        elif file.role is Role.EVAL and (names := _names_within(node)):
            yield Mention(file, node, names, False, (Step(Via.PROSE, "expected tools"),))


def _is_an_expected_function(node: Node, file: File) -> bool:
    """`ExpectedToolCall(func=refund)`, where the tool is imported."""
    if node.kind is not Kind.NAME or not node.parent or node.parent.kind is not Kind.CALL:
        return False
    said = words(node.parent.last_name)
    if "expected" not in said or TOOL.isdisjoint(said) or not node.last_name.islower():
        return False
    is_first = node in node.parent.items[:1]
    return is_first and node.key != RECEIVER and may_be_imported(node.text.partition(".")[0], file)


def _names_within(node: Node) -> tuple[str, ...]:
    """The names in a sentence that says what is expected, or in an assertion's script."""
    if folded(node.key) == "expected" and is_prose(node):
        return tuple(_IN_PROSE.findall(node.text))
    return tuple(_IN_A_SCRIPT.findall(node.text)) if node.key == "value" else ()


def _may_be_constant(name: Node) -> bool:
    if name.last_name.isupper():
        return True
    said = words(name.text)
    return len(said) > 1 and not TOOL.isdisjoint(said) and not name.text.islower()


def _names_in(text: str) -> tuple[tuple[str, ...], bool] | None:
    """The names in a text that is nothing else, and whether any one of them will do."""
    if is_name(text):
        return None if text.lower() in _NO_TOOL else ((text,), False)
    if len(text) > _LONGEST_TEXT or UNSTORABLE.search(text):
        return None
    choices = choices_in(text)
    names = tuple(name for choice in choices for name in choice.names)
    if not names or not all(is_name(name.replace("*", "x")) for name in names):
        return None
    return names, len(names) > len(choices) or "*" in "".join(names)


def _steps(node: Node) -> Iterator[Step]:
    """The fields, calls and comparisons around a value, as far as the statement that holds it."""
    for holder in node.ancestors():
        if node.key not in ("", RECEIVER, RETURNED):
            yield Step(Via.FIELD, node.key)
        if is_body(holder, node):
            return
        if is_row(holder) and not node.key:
            yield Step(Via.FIELD, column(holder, node), holder.items.index(node))
        elif holder.kind is Kind.CALL:
            yield _step_into_call(holder, node)
        elif holder.kind is Kind.OPERATOR and holder.text == "assert":
            yield Step(Via.ASSERT)
        elif holder.kind is Kind.OPERATOR and holder.text in _COMPARISONS:
            yield Step(Via.COMPARISON, _spelled(one for one in holder.items if one is not node))
        elif holder.kind is Kind.RECORD and holder.text:
            yield Step(Via.CALL, holder.text)
        node = holder


def is_body(holder: Node, inner: Node) -> bool:
    """False of a lambda such as `call => call.name === "x"`, which is part of an expression."""
    if holder.kind not in (Kind.FUNCTION, Kind.CLASS):
        return False
    is_a_lambda = not holder.text and len(holder.items) <= 1 and inner not in holder.decorators
    return not is_a_lambda or inner.kind is Kind.CALL


def _step_into_call(call: Node, inner: Node) -> Step:
    """`expect(calls).toContain("x")` and `assertIn("x", calls)` are comparisons with `calls`."""
    receiver = next((item for item in call.items if item.key == RECEIVER), None)
    is_matcher = _MATCHERS.match(call.last_name) and CALLING.isdisjoint(words(call.last_name))
    if is_matcher and inner.kind is not Kind.CALL:
        if receiver and receiver is not inner:
            others = receiver.arguments[:1] if receiver.text == "expect" else [receiver]
        else:
            others = [one for one in call.arguments[:3] if one is not inner]
        owner = call.text.rpartition(".")[0] if not receiver else ""
        return Step(Via.COMPARISON, f"{owner} {_spelled(others)}".strip())
    arguments = call.arguments
    return Step(Via.CALL, call.text, arguments.index(inner) if inner in arguments else None)


def _spelled(nodes: Iterable[Node]) -> str:
    """The names in some expressions, after those that a variable among them was made from."""
    named = [one for node in nodes for one in node.walk() if one.kind in (Kind.NAME, Kind.CALL)]
    if len(named) == 1 and named[0].text.isidentifier():
        scope = next((one for one in named[0].ancestors() if one.kind is Kind.FUNCTION), None)
        if value := scope and scope.field(folded(named[0].text)):
            named[:0] = (one for one in value.walk() if one.kind in (Kind.NAME, Kind.CALL))
    return " ".join(one.text for one in named[-_MOST_NAMES:])


def is_row(node: Node) -> bool:
    """Whether it is a row of a table, so that each place in it is a slot of its own."""
    is_sequence = node.kind is Kind.LIST or (node.kind is Kind.CALL and node.last_name == "param")
    if not is_sequence or node.key or not node.parent or node.parent.kind is not Kind.LIST:
        return False
    return bool(_columns(node.parent)) or (len(node.items) < 12 and any(map(is_prose, node.items)))


def column(row: Node, cell: Node) -> str:
    columns = _columns(row.parent) if row.parent else ()
    return next(
        (name for name, one in zip(columns, row.arguments, strict=False) if one is cell), ""
    )


def _columns(table: Node) -> list[str]:
    """`parametrize` names them in its first argument, and `it.each` in its test's parameters."""
    call = test_over(table)
    if call and call.last_name == "parametrize":
        header = call.arguments[0]
        return [one.text for one in header.items] or re.findall(r"\w+", header.text)
    tests = call.parent.arguments if call and call.parent else ()
    return [name for test in tests for name in _PARAMETER.findall(test.parameters)]


def test_over(table: Node) -> Node | None:
    """The `parametrize` or the `it.each` that is given this table, or its variable."""
    scope = table.parent
    if scope and table.key and scope.kind is not Kind.CALL:
        return _tests_over_variables(scope).get(table.key)
    return scope if scope and table is _table_of(scope) else None


@lru_cache(64)
def _tests_over_variables(scope: Node) -> dict[str, Node]:
    calls = scope.walk() if scope.kind in (Kind.FILE, Kind.CLASS, Kind.FUNCTION) else ()
    return {table.text: call for call in calls if (table := _table_of(call))}


def _table_of(call: Node) -> Node | None:
    at = _TABLE_AT.get(call.last_name) if call.kind is Kind.CALL else None
    return None if at is None else next(iter(call.arguments[at:]), None)


def _may_be_expected(mention: Mention) -> bool:
    """False of a tool that is called directly, mocked or defined, and of an argument or a label."""
    if not mention.steps:
        return False
    if mention.is_declared:
        return True
    first, *outer = mention.steps
    if first.via is Via.KEY:
        return mention.is_outright and outer[0].says(EXPECTING) and not outer[0].ends_in(_ARGUMENTS)
    if any(_rules_out(step, mention) for step in mention.steps):
        return False
    if first.via is Via.FIELD and (holder := mention.node.parent) and _is_a_definition(holder):
        return False
    if first.text == "name" and (holder := mention.node.parent) and holder.field("tools"):
        return False  # the label of a group of calls
    if first.ends_in(_TEXTS | _LABELS | _ARGUMENTS) and first.via is not Via.CALL:
        return False
    if first.says(TOOL) or first.via is Via.COMPARISON:
        return True
    return not any(step.via is Via.FIELD and step.ends_in(_ARGUMENTS) for step in outer[:2])


def _rules_out(step: Step, mention: Mention) -> bool:
    if step.via is not Via.CALL:
        return step.via is not Via.COMPARISON and step.says(_NOT_EXPECTED)
    if _CALLS_THE_TOOL.search(step.text):
        return True
    return step.says(_NOT_EXPECTED) and not mention.is_outright  # `expected=[MockToolCall(...)]`


def _is_a_definition(record: Node) -> bool:
    schema = record.field("inputschema", "parameters")
    if schema and schema.kind is Kind.RECORD:
        return bool(schema.field("properties"))
    return bool(schema and schema.kind is Kind.NAME and record.field("description"))


def _is_for_tools(slot: list[Mention], tools: ToolNames) -> bool:
    names = [name for mention in slot for name in mention.names]
    known = [name for name in names if tools.matching(name)]
    return (
        slot[0].is_declared
        or _is_named_for_tools(slot[0], has_a_tool=bool(known), tools=tools)
        or _holds_mostly_tools(slot[0], names, known)
    )


def _is_named_for_tools(mention: Mention, *, has_a_tool: bool, tools: ToolNames) -> bool:
    """Whether a slot's words are enough. They must be, when all the tools in it are gone."""
    step = mention.steps[0]
    near = [one for one in mention.steps if one.text != "function"][:_SLOT_STEPS]
    is_near_tools = any(one.names_tools for one in near)
    is_compound = len(words(mention.names[0])) > 1  # a plain word may be anything
    if step.via is Via.COMPARISON:
        # `"a_b" in calls`, or `toolCalls.some(call => call.name === "a_b")`
        is_of_a_call = step.says(CALLING) or (is_near_tools and step.ends_in(_NAME))
        is_about_tools = step.says(TOOL) or (is_of_a_call and is_compound)
        return is_about_tools and (step.ends_in(_ENDINGS) or has_a_tool)
    if not (is_near_tools and step.ends_in(_ENDINGS)):
        return False
    if step.via is Via.CALL:
        return has_a_tool or (step.asks_of_a_run and step.at == 0 and is_compound)
    is_all_there_is = not mention.file.language and not any(tools)
    return has_a_tool or mention.says(EXPECTING) or is_all_there_is


def _holds_mostly_tools(mention: Mention, names: list[str], known: list[str]) -> bool:
    is_mostly = 2 * len(known) >= len(names) or 2 * len({*known}) >= len({*names})
    if not known or not is_mostly:
        return False
    step = mention.steps[0]
    if mention.says(CALLING | EXPECTING | _ACTING) or step.via is Via.COMPARISON:
        return True
    # With no word to go by, one tool may be chance, and `name` may be the case's own.
    return len({*known}) > 1 and folded(step.text) != "name"
