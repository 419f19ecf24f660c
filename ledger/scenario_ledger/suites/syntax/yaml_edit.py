"""Giving a YAML text another value, and changing only the bytes of what differs.

YAML has too many styles for every such edit to be right, so callers read the result back.
"""

import json
import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from scenario_ledger.files.reading import BOM
from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import (
    Splice,
    is_same,
    json_text,
    newline_of,
    paired_fields,
    spliced,
)
from scenario_ledger.suites.syntax.yaml_values import Event, parser_for, plain_value

_WORD = re.compile(r"[^\W\d][\w./-]*")
_WORD_CHARACTERS = re.compile(r"[\w./-]*")
_BOOLEANS_OF_1_1 = {"yes", "no", "on", "off"}
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class _Node(NamedTuple):
    event: Event
    start: int
    end: int
    children: list["_Node"]  # of a mapping, its names and values in turn


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes only what YAML 1.1 would misread, which `1e3` is not.
        style = None if isinstance(plain_value(data), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(value: Json, *, flow: bool = False) -> str:
    text: str = yaml.dump(
        value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=flow,
        width=sys.maxsize >> 33,
    )  # fmt: skip
    return text


def rewrite_yaml(text: str, old: Json, new: Json, *, keep_aliases: bool) -> str:
    """`old` is the value that the text has. With `keep_aliases`, what they give is left to them."""
    body = text.removeprefix(BOM)
    with parser_for(body) as parser:
        parser.get_event()
        if not isinstance(parser.get_event(), yaml.DocumentStartEvent):
            return text
        root = _node(parser, parser.get_event())
    splices = _Editor(body, keep_aliases).splices(root, old, new)
    return text[: len(text) - len(body)] + spliced(body, splices)


def _node(parser: Any, event: Event) -> _Node:
    children, end = [], event.end_mark.index
    if isinstance(event, yaml.CollectionStartEvent):
        while not isinstance(inner := parser.get_event(), yaml.CollectionEndEvent):
            children.append(_node(parser, inner))
        closing: Event = inner
        end = closing.end_mark.index if event.flow_style else children[-1].end
    start: Any = event.start_mark
    return _Node(event, start.index, end, children)


class _Editor:
    def __init__(self, text: str, keep_aliases: bool) -> None:
        self._text = text
        self._keep_aliases = keep_aliases

    def splices(self, node: _Node, old: Json, new: Json) -> Iterator[Splice]:
        kind = type(node.event)
        if is_same(old, new) or (kind is yaml.AliasEvent and self._keep_aliases):
            return
        if kind is yaml.MappingStartEvent and isinstance(old, dict) and isinstance(new, dict):
            yield from self._in_mapping(node, old, new)
        elif kind is yaml.SequenceStartEvent and _as_long(node.children, old, new):
            for child, before, after in zip(node.children, old, new, strict=True):
                yield from self.splices(child, before, after)
        else:
            yield self._put(node, old, new)

    def _in_mapping(self, node: _Node, old: Json, new: Json) -> Iterator[Splice]:
        names, values = node.children[::2], node.children[1::2]
        own = {getattr(n.event, "value", None): (n, v) for n, v in zip(names, values, strict=True)}
        pairs = paired_fields(old, new)
        is_left_to_anchor = self._keep_aliases and "<<" in own
        if not own or (len(pairs) < len(old) and not is_left_to_anchor):
            yield self._put(node, old, new)
            return
        added = {name: new[name] for name in new if name not in pairs.values()}
        for name, successor in pairs.items():
            if name in own:
                if name != successor:
                    yield self._put(own[name][0], name, successor)
                yield from self.splices(own[name][1], old[name], new[successor])
            elif not is_left_to_anchor and not is_same(old[name], new[successor]):
                added[successor] = new[successor]
        merged = own["<<"][1] if "<<" in own else None
        if added and merged and self._text[merged.start : merged.end] == "{}":
            yield self._put(merged, {}, added)  # in the place of an alias whose anchor is away
        elif added:
            yield self._append(node, added)

    def _append(self, mapping: _Node, fields: dict[str, Json]) -> Splice:
        written = [f"{_inline(name)}: {_inline(value)}" for name, value in fields.items()]
        end = mapping.children[-1].end
        if mapping.event.flow_style:
            return end, end, "".join(f", {field}" for field in written)
        newline = newline_of(self._text) or "\n"
        indent = " " * mapping.children[0].event.start_mark.column
        if self._text[end - 1] == "\n":  # a block of text takes its line end with it
            return end, end, "".join(indent + field + newline for field in written)
        rest = _REST_OF_LINE.match(self._text, end)
        end = rest.end() if rest else end
        return end, end, "".join(newline + indent + field for field in written)

    def _put(self, node: _Node, old: Json, new: Json) -> Splice:
        properties = _PROPERTIES.match(self._text, node.start, node.end)
        start = properties.end() if properties else node.start
        raw = self._text[start : node.end]
        is_text = isinstance(node.event, yaml.ScalarEvent) and isinstance(old, str) and old
        if is_text and isinstance(new, str) and old in raw and _suits(node.event.style, old, new):
            start += raw.rindex(old)
            return start, start + len(old), new
        if not raw:
            return start, start, " " + _inline(new)
        is_block_list = raw.startswith("-") and node.children  # its dash may be level with its name
        return start, start + len(raw.rstrip()), ("  " if is_block_list else "") + _inline(new)


def _as_long(children: list[_Node], *values: Json) -> bool:
    return all(isinstance(value, list) and len(value) == len(children) for value in values)


def _suits(style: str | None, old: str, new: str) -> bool:
    """Whether `new` can stand where `old` does, in the same quotes or with none."""
    if style in ("'", '"'):
        return style not in new and "\\" not in new and new.isprintable()
    strange = "".join(set(new) - set(old))
    is_text = isinstance(plain_value(new), str) and new.lower() not in _BOOLEANS_OF_1_1
    return is_text and bool(_WORD.match(new)) and bool(_WORD_CHARACTERS.fullmatch(strange))


def _inline(value: Json) -> str:
    if isinstance(value, dict | list):
        return dump_yaml(value, flow=True).strip()
    if isinstance(value, str) and _WORD.fullmatch(value) and _suits(None, value, value):
        return value
    return json_text(value) if isinstance(value, str) else json.dumps(value)
