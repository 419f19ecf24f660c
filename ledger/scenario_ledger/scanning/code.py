"""The outline of source code, made from its syntax tree by the language's table."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from tree_sitter import Node as Syntax
from tree_sitter import Parser

from scenario_ledger.scanning.languages import Language, parser_for
from scenario_ledger.scanning.outline import RECEIVER, RETURNED, Kind, Node

_QUOTED = re.compile(r"""[A-Za-z]*(#*)(\"\"\"|'''|["'`])(.*)\2\1""", re.DOTALL)
_HOLES = ("interpolation", "template_substitution")
_HERITAGE = ("class_heritage", "argument_list")
_LONGEST_TYPE = 200
_UP_TO_A_FORMATTER = (",", ";", "(", ")", "line_continuation")


class Code:
    """One parsed text. A grammar reads on past a line that it cannot parse."""

    def __init__(self, data: bytes, language: Language, first_line: int = 1) -> None:
        self._data = data
        self._language = language
        self._first_line = first_line
        self._root = parser_for(language.grammar).parse(data).root_node

    def outline(self) -> Node:
        return self._node(Kind.FILE, "", self._root, lambda: self._all(self._root.named_children))

    def bad_line(self) -> int | None:
        """The first line that does not parse."""
        syntax = self._root
        if not syntax.has_error:
            return None
        while inner := next((child for child in syntax.children if child.has_error), None):
            syntax = inner
        return self._line(syntax)

    def parses(self, node: Node) -> bool:
        return not (
            self._root.descendant_for_byte_range(node.start, node.end) or self._root
        ).has_error

    @cached_property
    def tokens(self) -> list[tuple[int, str]]:
        """Each with its offset. Comments, quotes and what else a formatter changes are left out."""
        tokens, waiting = [], [self._root]
        while waiting:
            syntax = waiting.pop()
            if syntax.type in self._language.strings:
                text = self._string(syntax).text
                tokens.append((syntax.start_byte, " ".join(text.split()) if "\n" in text else text))
            elif "comment" not in syntax.type and syntax.type not in _UP_TO_A_FORMATTER:
                if children := syntax.children:
                    waiting += reversed(children)
                else:
                    tokens.append((syntax.start_byte, self._text(syntax)))
        return tokens

    def token_at(self, offset: int) -> tuple[str, str]:
        """Whether the byte is in a `comment`, a `string` or `code`, and that token's text."""
        syntax = self._root.descendant_for_byte_range(offset, offset + 1) or self._root
        if "comment" in syntax.type:
            return "comment", ""
        is_text = "string" in syntax.type or syntax.type == "jsx_text"
        return "string" if is_text else "code", self._text(syntax)

    def _all(self, children: Iterable[Syntax]) -> list[Node]:
        """The outline of some siblings. Decorators go to the function or class after them."""
        nodes: list[Node] = []
        decorators: list[Syntax] = []
        for syntax in children:
            if syntax.type in self._language.decorators:
                decorators.append(syntax)
            elif found := self._one(syntax):
                if decorators:
                    self._decorate(found[0], decorators)
                    decorators = []
                nodes += found
        return nodes

    def _one(self, syntax: Syntax) -> list[Node]:
        kind, language = syntax.type, self._language
        if kind in language.names:
            name = self._node(Kind.NAME, self._text(syntax), syntax)
            name.key = name.text if kind.startswith("shorthand") else ""
            return [name]
        if kind in language.strings:
            return [self._string(syntax)]
        if kind in language.ignored:
            return []
        if kind in language.pairs:
            return self._pair(syntax, *language.pairs[kind])
        if kind in language.calls:
            return [self._call(syntax, *language.calls[kind])]
        if kind in language.members:
            text, receiver = self._dotted(syntax)
            return [self._node(Kind.NAME, text, syntax, lambda: self._receiver(receiver))]
        if kind in language.lists or kind in language.records:
            return [self._collection(syntax)]
        if kind in language.typed:
            return self._typed(syntax, *language.typed[kind])
        if kind in language.operators:
            signs = " ".join(child.type for child in syntax.children if not child.is_named)
            return [self._holder(Kind.OPERATOR, signs.removesuffix(" ,"), syntax)]
        if kind in language.functions or kind in language.classes:
            return [self._definition(syntax)]
        if kind == "token_tree":
            return [self._tokens(syntax)]
        inner = self._all(syntax.named_children)
        if kind.startswith("return") and inner:
            inner[0].key = RETURNED
        return inner

    def _string(self, syntax: Syntax) -> Node:
        parts = syntax.named_children
        if syntax.type == "concatenated_string":
            return self._node(Kind.STRING, "".join(one.text for one in self._all(parts)), syntax)
        text = self._text(syntax)
        if quoted := _QUOTED.fullmatch(text):
            text = _unescaped(quoted[3])
        if not any(part.type in _HOLES for part in parts):
            return self._node(Kind.STRING, text, syntax)

        def pieces(part: Syntax) -> list[Node]:
            if part.type in _HOLES:
                return self._one(part)[:1]
            is_quote = part.type.endswith(("start", "end"))
            return [] if is_quote else [self._node(Kind.STRING, self._text(part), part)]

        return self._node(
            Kind.TEMPLATE, text, syntax, lambda: [one for part in parts for one in pieces(part)]
        )

    def _pair(self, syntax: Syntax, key_field: str, value_field: str) -> list[Node]:
        key, value = syntax.child_by_field_name(key_field), syntax.child_by_field_name(value_field)
        values = self._one(value) if value else []
        if key and values:
            keys = self._one(key)
            name = keys[0].text if keys else self._text(key)
            is_computed = key.type == "computed_property_name"
            stated = syntax.child_by_field_name("type")
            for one in values:  # each branch of `a if b else c`
                one.key = one.key if value and value.type == syntax.type else name
                if stated and one.kind in (Kind.RECORD, Kind.LIST) and not one.text:
                    one.text = self._text(stated).lstrip(": ")[:_LONGEST_TYPE]
                if is_computed:
                    one.key = f"[{name}]"
            values[0].start = syntax.start_byte
        body = syntax.child_by_field_name("body")
        return values + (self._one(body) if body else [])

    def _call(self, syntax: Syntax, callee_field: str, arguments_field: str) -> Node:
        children = syntax.named_children
        callee = syntax.child_by_field_name(callee_field) if callee_field else children[0]
        held = syntax.child_by_field_name(arguments_field) if arguments_field else children[-1]
        text, receiver = self._dotted(callee) if callee else ("", None)

        def items() -> list[Node]:
            if held and held.type == "token_tree" and text.startswith("assert"):
                return self._as_expressions(held)
            found = self._one(held) if held else []
            if found and found[0].kind is Kind.TEMPLATE and text.endswith(".each"):
                return [_as_table(found[0])]
            if held and held.type == "token_tree" and self._text(held.children[0]) == "(":
                found = list(found[0].items)
            return self._receiver(receiver) + found

        return self._node(Kind.CALL, text, syntax, items)

    def _dotted(self, syntax: Syntax) -> tuple[str, Syntax | None]:
        """`a.b.c` for `a(x).b["c"]`, and the nearest part that is more than a name: `a(x)`."""
        language, names, receiver = self._language, [], None
        part: Syntax | None = syntax
        while part:
            if part.type in language.members:
                holder, member = map(part.child_by_field_name, language.members[part.type])
                names.append(self._text(member).strip("\"'") if member else "")
                part = holder
            elif part.type in language.calls:
                receiver = receiver or part
                part = part.child_by_field_name(language.calls[part.type][0] or "function")
            elif part.type == "generic_function":
                part = part.child_by_field_name("function")
            elif part.named_child_count or part.type in language.strings:
                receiver, part = receiver or part, None
            else:
                names.append(self._text(part))
                part = None
        return ".".join(reversed(names)), receiver

    def _receiver(self, syntax: Syntax | None) -> list[Node]:
        nodes = self._one(syntax) if syntax else []
        for node in nodes:
            node.key = RECEIVER
        return nodes

    def _collection(self, syntax: Syntax) -> Node:
        is_list = syntax.type in self._language.lists
        if not is_list and not self._language.lists:  # one syntax serves for both
            is_list = not any(one.type in self._language.pairs for one in syntax.named_children)
        return self._holder(Kind.LIST if is_list else Kind.RECORD, "", syntax)

    def _typed(self, syntax: Syntax, type_field: str, body_field: str) -> list[Node]:
        stated, body = map(syntax.child_by_field_name, (type_field, body_field))
        nodes = self._one(body) if body else []
        if stated and nodes:
            nodes[0].text = self._text(stated).replace("::", ".")[:_LONGEST_TYPE]
            nodes[0].start = syntax.start_byte
        return nodes

    def _definition(self, syntax: Syntax) -> Node:
        field = syntax.child_by_field_name
        is_class = syntax.type in self._language.classes
        name, body = field("name") or field("type"), field("body")
        node = self._node(
            Kind.CLASS if is_class else Kind.FUNCTION,
            self._text(name) if name else "",
            syntax,
            lambda: self._one(body) if body else [],
        )
        if not name and (parameters := field("parameters")):
            node.parameters = self._text(parameters)
        children = syntax.named_children
        bases = [field("receiver"), field("trait"), *(c for c in children if c.type in _HERITAGE)]
        node.bases = " ".join(self._text(base)[:_LONGEST_TYPE] for base in bases if base)
        if own := [child for child in children if child.type in self._language.decorators]:
            self._decorate(node, own)
        return node

    def _decorate(self, node: Node, decorators: Sequence[Syntax]) -> None:
        node.decorators = [one for each in decorators for one in self._all(each.named_children)]
        node.start = min(node.start, decorators[0].start_byte)
        for decorator in node.decorators:
            decorator.parent = node

    def _tokens(self, syntax: Syntax) -> Node:
        """A macro's arguments, which the grammar leaves as tokens between brackets."""

        def items() -> list[Node]:
            nodes: list[Node] = []
            key, before = "", ""
            for token in syntax.children[1:-1]:
                last = nodes[-1] if nodes and before not in (",", ":", "=") else None
                if token.type in (":", "=") and last:
                    key = nodes.pop().text
                elif last and last.kind is Kind.NAME and token.type == "token_tree":
                    inner = self._tokens(token)
                    call = self._node(Kind.CALL, last.text, token, _items_of(inner))
                    call.key, call.start, nodes[-1] = last.key, last.start, call
                elif last and last.kind is Kind.NAME and before in ("::", "."):
                    last.text += f".{self._text(token)}"
                elif token.is_named and (found := self._one(token)):
                    found[0].key, key = key, ""
                    nodes += found
                before = token.type
            return nodes

        kind = Kind.RECORD if syntax.children[0].type == "{" else Kind.LIST
        return self._node(kind, "", syntax, items)

    def _as_expressions(self, tokens: Syntax) -> list[Node]:
        """The arguments of `assert!`, parsed again where they stand, as the code that they are."""
        parser = Parser(parser_for(self._language.grammar).language, included_ranges=[tokens.range])
        found = self._one(parser.parse(self._data).root_node)
        return list(found[0].items) if len(found) == 1 and found[0].kind is Kind.LIST else found

    def _holder(self, kind: Kind, text: str, syntax: Syntax) -> Node:
        return self._node(kind, text, syntax, lambda: self._all(syntax.named_children))

    def _node(
        self, kind: Kind, text: str, syntax: Syntax, expand: Callable[[], list[Node]] | None = None
    ) -> Node:
        return Node(kind, text, self._line(syntax), syntax.byte_range, expand)

    def _line(self, syntax: Syntax) -> int:
        return syntax.start_point[0] + self._first_line

    def _text(self, syntax: Syntax) -> str:
        return self._data[syntax.start_byte : syntax.end_byte].decode(errors="replace")


def _as_table(template: Node) -> Node:
    """The rows of `it.each` with a template, whose first line names the columns."""
    header = template.text.strip().partition("\n")[0]
    columns = [name.strip() for name in header.split("|")]
    cells = [
        one for one in template.items if one.kind is not Kind.STRING or one.text.strip("| \t\r\n")
    ][1:]
    rows = []
    for at in range(0, len(cells), len(columns)):
        own = cells[at : at + len(columns)]
        for cell, name in zip(own, columns, strict=False):
            cell.key = name
        rows.append(Node(Kind.RECORD, "", own[0].line, (own[0].start, own[-1].end), own.copy))
    return Node(Kind.LIST, "", template.line, (template.start, template.end), rows.copy)


def _items_of(node: Node) -> Callable[[], list[Node]]:
    return lambda: list(node.items)


def _unescaped(text: str) -> str:
    if "\\" in text:
        with suppress(ValueError):  # an escape that only this language has stays as written
            return str(json.loads(f'"{text}"', strict=False))
    return text
