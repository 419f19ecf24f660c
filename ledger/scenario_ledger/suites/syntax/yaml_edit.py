"""Giving a YAML text another value, and changing only the bytes of what differs.

YAML has too many styles for every such edit to be right, so callers read the result back.
"""

import json
import re
import sys
from collections.abc import Collection, Iterator, Mapping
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
from scenario_ledger.suites.syntax.yaml_values import Anchor, Event, Loaded, parser_for, plain_value

_WORD = re.compile(r"[^\W\d][\w./-]*")
_WORD_CHARACTERS = re.compile(r"[\w./-]*")
_BOOLEANS_OF_1_1 = {"yes", "no", "on", "off"}
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")
_REST_OF_LINE = re.compile(r"[^\r\n]*")


class Node(NamedTuple):
    event: Event
    start: int
    end: int
    children: list["Node"]  # of a mapping, its names and values in turn


class _Dumper(yaml.CSafeDumper):
    bare: Collection[str] = ()

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        resolve: Any = super().resolve
        return self.DEFAULT_SCALAR_TAG if value in self.bare else resolve(kind, value, implicit)

    def ignore_aliases(self, data: Json) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        # PyYAML quotes only what YAML 1.1 would misread, which `1e3` is not.
        style = None if isinstance(plain_value(data), str) else "'"
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def dump_yaml(value: Json, bare: Collection[str] = (), *, flow: bool = False) -> str:
    """The words in `bare` get no quotes, though YAML 1.1 does not read them as text."""
    dumper = type("Dumper", (_Dumper,), {"bare": tuple(bare)}) if bare else _Dumper
    text: str = yaml.dump(
        value, Dumper=dumper, sort_keys=False, allow_unicode=True, default_flow_style=flow,
        width=sys.maxsize >> 33,
    )  # fmt: skip
    return text


def rewrite_yaml(
    text: str,
    old: Json,
    new: Json,
    anchors: Mapping[str, Anchor],
    bare: Collection[str],
    follow: Collection[str] = (),
) -> str:
    """`old` is the value that the text has, given these `anchors` from outside it.

    An alias stays while it gives the right value, and else is written out. Aliases of the anchors
    in `follow` always stay.
    """
    text = _Editor(text, bare, None).rewrite(old, new)
    anchors = {**anchors, **dict.fromkeys(follow, Anchor({}, 0, 0))}
    for _ in range(2):  # writing an alias out may change an anchored value around it
        if is_same(now := Loaded(text, anchors=dict(anchors)).root, new):
            break
        text = _Editor(text, bare, follow).rewrite(now, new)
    return text


def documents_in(text: str) -> Iterator[Node]:
    """The root of each document that is not empty. Offsets do not count a byte order mark."""
    with parser_for(text) as parser:
        parser.get_event()
        while isinstance(parser.get_event(), yaml.DocumentStartEvent):
            if getattr(event := parser.get_event(), "value", None) != "":
                yield _node(parser, event)
            parser.get_event()


def _node(parser: Any, event: Event) -> Node:
    children, end = [], event.end_mark.index
    if isinstance(event, yaml.CollectionStartEvent):
        while not isinstance(inner := parser.get_event(), yaml.CollectionEndEvent):
            children.append(_node(parser, inner))
        closing: Event = inner
        end = closing.end_mark.index if event.flow_style else children[-1].end
    start: Any = event.start_mark
    return Node(event, start.index, end, children)


class _Editor:
    def __init__(self, text: str, bare: Collection[str], kept: Collection[str] | None) -> None:
        """`kept` names the aliases that stay whatever they give. None stands for all."""
        self._mark = BOM if text.startswith(BOM) else ""
        self._text = text.removeprefix(BOM)
        self._bare = bare
        self._kept = kept

    def rewrite(self, old: Json, new: Json) -> str:
        roots = list(documents_in(self._text))
        if len(roots) != 1:
            raise ValueError("it is not one YAML document")
        return self._mark + spliced(self._text, self.splices(roots[0], old, new))

    def _is_kept(self, node: Node) -> bool:
        if isinstance(node.event, yaml.AliasEvent):
            return self._kept is None or node.event.anchor in self._kept
        return False

    def splices(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        kind = type(node.event)
        if is_same(old, new) or self._is_kept(node):
            return
        if kind is yaml.MappingStartEvent and isinstance(old, dict) and isinstance(new, dict):
            yield from self._in_mapping(node, old, new)
        elif kind is yaml.SequenceStartEvent and _as_long(node.children, old, new):
            for child, before, after in zip(node.children, old, new, strict=True):
                yield from self.splices(child, before, after)
        else:
            yield self._put(node, old, new)

    def _in_mapping(self, node: Node, old: Json, new: Json) -> Iterator[Splice]:
        names, values = node.children[::2], node.children[1::2]
        own = {getattr(n.event, "value", None): (n, v) for n, v in zip(names, values, strict=True)}
        pairs = paired_fields(old, new)
        merge = own["<<"][1] if "<<" in own else None
        gone = old.keys() - pairs.keys()
        if not own or (gone and not merge) or not gone.isdisjoint(own):
            yield self._put(node, old, new)
            return
        for name in pairs.keys() & own.keys():
            if name != pairs[name]:
                yield self._put(own[name][0], name, pairs[name])
            yield from self.splices(own[name][1], old[name], new[pairs[name]])
        written = {successor for name, successor in pairs.items() if name in own}
        others = {name: value for name, value in new.items() if name not in written}
        if merge and any(map(self._is_kept, (merge, *merge.children))):
            # What is merged in is left to its anchor. Only the first pass knows what is new.
            added = {n: others[n] for n in others if n not in pairs.values() and self._kept is None}
        elif merge and (old.keys() - own.keys() - new.keys() or self._raw(merge) == "{}"):
            added = {}  # a field that is merged in can be overridden, but not renamed or removed
            yield self._put(merge, {}, others)
        else:
            added = {n: v for n, v in others.items() if n not in old or not is_same(old[n], v)}
        if added:
            yield self._append(node, added)

    def _raw(self, node: Node) -> str:
        return self._text[node.start : node.end]

    def _append(self, mapping: Node, fields: dict[str, Json]) -> Splice:
        written = [f"{self._inline(name)}: {self._inline(value)}" for name, value in fields.items()]
        end = mapping.children[-1].end
        if mapping.event.flow_style:
            return end, end, "".join(f", {field}" for field in written)
        newline = newline_of(self._text) or "\n"
        indent = " " * mapping.children[0].event.start_mark.column
        if self._text[end - 1] in "\r\n":  # a block of text takes its line end with it
            return end, end, "".join(indent + field + newline for field in written)
        rest = _REST_OF_LINE.match(self._text, end)
        end = rest.end() if rest else end
        return end, end, "".join(newline + indent + field for field in written)

    def _put(self, node: Node, old: Json, new: Json) -> Splice:
        properties = _PROPERTIES.match(self._text, node.start, node.end)
        start = properties.end() if properties else node.start
        raw = self._text[start : node.end]
        is_text = isinstance(node.event, yaml.ScalarEvent) and isinstance(old, str) and old
        if is_text and isinstance(new, str) and old in raw and _suits(node.event.style, old, new):
            start += raw.rindex(old)
            return start, start + len(old), new
        if not raw:
            return start, start, " " + self._inline(new)
        is_block_list = raw.startswith("-") and node.children  # its dash may be level with its name
        return start, start + len(raw.rstrip()), ("  " if is_block_list else "") + self._inline(new)

    def _inline(self, value: Json) -> str:
        if isinstance(value, dict | list):
            return dump_yaml(value, self._bare, flow=True).strip()
        if not isinstance(value, str):
            return json.dumps(value)
        is_plain = value in self._bare or (_WORD.fullmatch(value) and _suits(None, value, value))
        return value if is_plain else json_text(value)


def _as_long(children: list[Node], *values: Json) -> bool:
    return all(isinstance(value, list) and len(value) == len(children) for value in values)


def _suits(style: str | None, old: str, new: str) -> bool:
    """Whether `new` can stand where `old` does, in the same quotes or with none."""
    if style in ("'", '"'):
        return style not in new and "\\" not in new and new.isprintable()
    strange = "".join(set(new) - set(old))
    is_text = isinstance(plain_value(new), str) and new.lower() not in _BOOLEANS_OF_1_1
    return is_text and bool(_WORD.match(new)) and bool(_WORD_CHARACTERS.fullmatch(strange))
