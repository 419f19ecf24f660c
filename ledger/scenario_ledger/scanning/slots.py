"""Where a file names tools, and what it asks of them.

A slot is a field's path, or an argument's place in a call. One whose values are mostly tool names
is a slot for tools, so its other values are tool names too.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from scenario_ledger.scanning.constants import Constants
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

TOOL_WORDS = word_set("tool tools function functions fn call calls called trajectory toolcalls")
EXPECTING = word_set(
    "expect expects expected expectation expectations assert asserts assertion assertions require "
    "required requires must should want wants wanted gold golden reference ideal correct truth "
    "target check checks needs needed criteria verify forbid forbidden"
)
_ACTING = word_set("action actions step steps sequence order used uses use invoked chain plan")
_FORBIDDING = word_set(
    "not no never forbid forbids forbidden disallow disallowed prohibited banned unexpected avoid "
    "exclude excluded excludes absent deny denied blocked without negative wrong incorrect falsy "
    "unwanted anti distractor distractors shouldnt refute"
)
_OPTIONAL = word_set("optional allow allowed allows permitted may tolerated ignore ignored bonus")
_ONE_OF = word_set("any anyof oneof either acceptable accept accepted alternatives alternative alt")
# Slots that hold tools' names, but not as something that a case expects.
_NOT_EXPECTED = word_set(
    "mock mocks mocked stub stubs fake fakes patch available offered provided enabled actual "
    "observed predicted history schema properties definitions registry"
)
_ARGUMENTS = word_set("args arguments params parameters kwargs input inputs response result output")
_LABELS = word_set(
    "id key category categories tag tags title description group suite type kind role label server "
    "skill skills agent mode status reason keywords model"
)
_NO_TOOL = word_set("none null nil no n/a na any true false unknown no_tool no_tools")
_CALLS_THE_TOOL = re.compile(
    r"(?:^|\.)_?(?:call|execute|invoke|run|exec|dispatch|get|find|register|add)_?(?:mcp)?_?tool$",
    re.IGNORECASE,
)
_BETWEEN = re.compile(r"\s*(?:[,;\n]|->|→|>)\s*")
_EITHER = re.compile(r"\s*\|\s*| or ")
_WILDCARD = re.compile(r"\.?\*|\.\+")
_CALLED = re.compile(r"([\w.-]+)\(.*\)", re.DOTALL)
_IN_PROSE = re.compile(r"\w+_\w+")
_SLOT_LABELS = 2


class Demand(StrEnum):
    REQUIRED = "required"
    ONE_OF = "one_of"
    OPTIONAL = "optional"
    FORBIDDEN = "forbidden"


class Mention(NamedTuple):
    """One value in a slot. It may name several tools, as `a, b` and `a|b` do."""

    file: File
    node: Node
    names: tuple[str, ...]
    is_choice: bool
    labels: tuple[str, ...]  # the fields and calls around it, from the nearest outward
    is_key: bool = False  # the name is the node's key, as in `{"refund": "succeeds"}`

    @property
    def said(self) -> frozenset[str]:
        return frozenset(word for label in self.labels for word in words(label))

    @property
    def is_expected(self) -> bool:
        """Whether the words around it say so. What is passed to the code under test is not."""
        for label in self.labels:
            if _says(label, EXPECTING):
                return True
            if "#" in label[1:] and not _says(label, word_set("contain containing call any set")):
                return _says(label, word_set("called uses used has"))
        return False

    @property
    def is_outright(self) -> bool:
        """Whether a field or a variable says so, as `expected_tools` and `expect: {tool}` do."""
        fields = " ".join(label for label in self.labels[:3] if is_name(label))
        is_asserted = "assert" in self.labels[:3] and self.file.language
        return _says(fields, EXPECTING) and _says(fields, TOOL_WORDS) and not is_asserted

    @property
    def is_declared(self) -> bool:
        """Whether `@pytest.mark.needs` states it."""
        return any(label.endswith(("mark.needs", "mark.needs()")) for label in self.labels)


def mentions_in(files: Iterable[File], tools: ToolNames, constants: Constants) -> list[Mention]:
    """The values of every slot for tools."""
    slots: dict[tuple[object, ...], list[Mention]] = defaultdict(list)
    for file in files:
        kind = (file.role, bool(file.language))
        try:
            for mention in _values(file, tools, constants):
                if _may_be_expected(mention):
                    slots[kind, *mention.labels[:_SLOT_LABELS]].append(mention)
        except RecursionError:
            file.problem = "it is nested too deeply"
    return [mention for held in slots.values() if _is_for_tools(held, tools) for mention in held]


def _values(file: File, tools: ToolNames, constants: Constants) -> Iterator[Mention]:
    for node in file.outline.walk() if file.outline else ():
        if node.kind is Kind.RECORD and any(item.key in tools for item in node.items):
            labels = ("{}", *_labels(node))
            for item in node.items:
                if is_name(item.key):
                    yield Mention(file, item, (item.key,), False, labels, is_key=True)
        text = node.text if node.kind is Kind.STRING else None
        if file.language and node.kind is Kind.NAME and _may_be_constant(node):
            text = constants.text(node, file)
        if text and (named := _names_in(text)):
            yield Mention(file, node, *named, tuple(_labels(node)))
        elif file.role is Role.EVAL and folded(node.key) == "expected" and is_prose(node):
            names = tuple(name for name in _IN_PROSE.findall(node.text) if name in tools)
            if names:
                yield Mention(file, node, names, False, ("expected tools in prose",))


def _may_be_constant(name: Node) -> bool:
    said = words(name.text)
    return name.last_name.isupper() or (len(said) > 1 and bool({"tool", "tools"} & {*said}))


def _names_in(text: str) -> tuple[tuple[str, ...], bool] | None:
    """The names in a text that is nothing else, and whether any one of them will do."""
    if is_name(text):
        return None if text.lower() in _NO_TOOL else ((text,), False)
    if len(text) > 500:
        return None
    if called := _CALLED.fullmatch(text):
        return ((called[1],), False) if is_name(called[1]) and "|" not in text else None
    bare = text.strip("^$()[] ").removeprefix("?:")
    is_choice = bool(_EITHER.search(bare) or _WILDCARD.search(bare))
    parts = [part.strip("'\" ") for part in (_EITHER if is_choice else _BETWEEN).split(bare)]
    names = tuple(_WILDCARD.sub("*", part) for part in parts)
    return (names, is_choice) if all(is_name(name.replace("*", "x")) for name in names) else None


def _labels(node: Node) -> Iterator[str]:
    """The fields, calls and comparisons around a value, as far as the statement that holds it."""
    for holder in node.ancestors():
        if node.key not in ("", RECEIVER, RETURNED):
            yield node.key
        if holder.kind is Kind.CALL and node.key != RECEIVER:
            at = "" if node.key else f"#{holder.arguments.index(node)}"
            yield f"{_subject(holder)}{holder.text}".replace("mark.needs", "mark.needs()") + at
        elif holder.kind is Kind.CALL:
            yield holder.text
        elif holder.kind is Kind.OPERATOR:
            others = (_spelled(one) for one in holder.items if one is not node)
            is_compared = holder.text in ("==", "===", "!=", "!==", "in", "not in")
            yield " ".join([holder.text, *(others if is_compared else ())])
        elif holder.kind is Kind.LIST and _is_row(holder):
            yield _column(holder, holder.items.index(node))
        elif holder.kind is Kind.RECORD and holder.text:
            yield holder.text
        elif holder.kind in (Kind.FUNCTION, Kind.CLASS) and _is_statements(holder, node):
            return
        node = holder


def _is_statements(holder: Node, inner: Node) -> bool:
    """False of a lambda such as `call => call.name === "x"`, which is part of an expression."""
    return bool(holder.text) or len(holder.items) > 1 or inner.kind is Kind.CALL


def _subject(call: Node) -> str:
    """`calls ` of `expect(calls).toContain("x")`, and of `assertIn("x", calls)`."""
    receiver = next((item for item in call.items if item.key == RECEIVER), None)
    holder = receiver if receiver and receiver.kind is Kind.CALL else call
    if not {"expect", "assert", "contains", "require"} & {*words(holder.text)}:
        return ""
    return "".join(f"{_spelled(one)} " for one in holder.arguments[:3] if _spelled(one))


def _spelled(node: Node) -> str:
    if node.kind is Kind.OPERATOR:
        return " ".join(map(_spelled, node.items))
    return node.text if node.kind in (Kind.NAME, Kind.CALL) else ""


def _is_row(items: Node) -> bool:
    """Whether a list is a row of a table, so that each place in it is a slot of its own."""
    if not items.parent or items.parent.kind is not Kind.LIST or items.key:
        return False
    return len(items.items) < 12 and any(map(is_prose, items.items))


def _column(row: Node, at: int) -> str:
    """`parametrize` names its columns in its first argument."""
    call = next((one for one in row.ancestors() if one.kind is Kind.CALL), None)
    if call and call.last_name == "parametrize" and call.arguments:
        header = call.arguments[0]
        columns = [one.text for one in header.items] or header.text.split(",")
        if at < len(columns):
            return columns[at].strip()
    return f"#{at}"


def _may_be_expected(mention: Mention) -> bool:
    labels = mention.labels
    if mention.is_declared:
        return True
    if not labels or not _NOT_EXPECTED.isdisjoint(mention.said):
        return False
    if (holder := mention.node.parent) and holder.field("description") and _has_schema(holder):
        return False  # it defines a tool
    if any(_CALLS_THE_TOOL.search(label.partition("#")[0]) for label in labels[:3]):
        return False
    nearest = words(labels[0])
    if mention.is_key:
        return len(labels) > 1 and _says(labels[1], TOOL_WORDS) and _says(labels[1], EXPECTING)
    if _says(labels[0], TOOL_WORDS) and nearest[-1] not in _LABELS | _ARGUMENTS:
        return True
    is_field = " " not in labels[0] and "#" not in labels[0]
    if nearest and nearest[-1] in _LABELS and (is_field or nearest[-1] != "agent"):
        return False
    return not any(_ARGUMENTS.intersection(words(label)[-1:]) for label in labels[1:3] if is_field)


def _has_schema(record: Node) -> bool:
    schema = record.field("inputschema", "parameters")
    return schema is not None and (
        schema.kind is not Kind.RECORD or bool(schema.field("properties"))
    )


def _says(label: str, among: frozenset[str]) -> bool:
    return not among.isdisjoint(words(label))


def _is_for_tools(held: list[Mention], tools: ToolNames) -> bool:
    first = held[0]
    if first.is_declared:
        return True
    names = [name for mention in held for name in mention.names]
    known = [name for name in names if tools.matching(name)]
    near = [word for label in first.labels[:_SLOT_LABELS] for word in words(label)]
    last = words(first.labels[0])[-1:]
    is_plainly = not {"tool", "tools", "trajectory"}.isdisjoint(near) and bool(
        {*last} <= {"name", "names", "sequence", "order"} | TOOL_WORDS | _ACTING | _ONE_OF
    )
    if is_plainly and (known or not EXPECTING.isdisjoint(first.said)):
        return bool(known) or not first.file.language or _says(first.labels[0], EXPECTING)
    is_mostly = 2 * len(known) >= len(names) or 2 * len({*known}) >= len({*names})
    if not known or not is_mostly:
        return False
    if not first.said.isdisjoint(TOOL_WORDS | EXPECTING | _ACTING):
        return True
    return len({*known}) > 1 and folded(first.labels[0]) != "name"


def demand_of(mention: Mention, case: Node) -> tuple[Demand, Node]:
    """What the case asks of the tool, by the words around it, and the node that groups a choice."""
    node, said = mention.node, set[str]()
    group = node if mention.is_choice else None
    negations = 0
    for inner, holder in zip((node, *node.ancestors()), node.ancestors(), strict=False):
        if inner is case:
            break
        own = {*words(inner.key)} if not (inner is node and mention.is_key) else set()
        if holder.kind is Kind.CALL:
            own |= {*words(holder.text)}
        if holder.kind in (Kind.RECORD, Kind.CALL) and holder is not case:
            own |= _said_beside(holder)
        if holder.kind is Kind.LIST and _is_row(holder):
            own |= {*words(_column(holder, holder.items.index(inner)))}
        if holder.kind is Kind.FUNCTION and _is_statements(holder, inner):
            break
        said |= own
        negations += _is_negated(holder, inner)
        group = _choice(inner, holder, own) or group
    if negations % 2 or not _FORBIDDING.isdisjoint(said):
        return Demand.FORBIDDEN, node
    if not _OPTIONAL.isdisjoint(said) or "prose" in mention.said:
        return Demand.OPTIONAL, node
    return (Demand.ONE_OF, group) if group else (Demand.REQUIRED, node)


def _said_beside(record: Node) -> set[str]:
    """What the other fields of `{type: not-called, tool: x}` or `{tool: x, max: 0}` say."""
    said = set()
    for item in record.items:
        key, value = folded(item.key), item.text.lower()
        if key in ("type", "key", "kind", "check", "assert", "op", "operator", "mode", "match"):
            said |= {*words(item.text)} - {"any"} if item.kind is Kind.STRING else set()
            said |= {"any"} if "any" in words(value) and "order" not in value else set()
        elif re.fullmatch(r"optional=true|required=false|min\w*=0", f"{key}={value}"):
            said.add("optional")
        elif re.fullmatch(r"(max\w*|count|times)=0|negate=true|called=false", f"{key}={value}"):
            said.add("not")
    return said


def _is_negated(holder: Node, inner: Node) -> bool:
    if holder.kind is Kind.OPERATOR:
        is_zero = holder.text in ("==", "===", "is") and holder.items[-1].text in ("0", "False")
        is_inverse = holder.text in ("not", "!", "not in", "!=", "!==")
        # Outside an assertion, `if name != "x": fail()` is how a tool is required.
        is_asserted = any("assert" in words(one.text) for one in holder.ancestors())
        return is_zero or (is_inverse and is_asserted)
    if holder.kind is Kind.CALL:
        said, last = words(holder.last_name), holder.items[-1]
        is_nothing = inner.key == RECEIVER and last.text in ("false", "0")
        return is_nothing or said[-1:] in (("false",), ("undefined",))
    return False


def _choice(inner: Node, holder: Node, said: set[str]) -> Node | None:
    """The node whose tools are alternatives, if this step outward shows one."""
    if holder.kind is Kind.OPERATOR:
        if holder.text in ("or", "||"):
            return holder
        is_among = holder.text == "in" and inner is holder.items[-1]
        return inner if inner.kind is Kind.LIST and (is_among or holder.text == "&") else None
    if inner.kind is Kind.LIST and inner.key == RECEIVER and holder.last_name != "every":
        return inner if holder.last_name in ("includes", "some") else None
    if "order" in said or inner.kind is Kind.STRING:
        return None
    is_one = inner.kind is Kind.LIST and words(inner.key)[-1:] == ("tool",)
    return inner if is_one or {"one", "of"} <= said or not _ONE_OF.isdisjoint(said) else None
