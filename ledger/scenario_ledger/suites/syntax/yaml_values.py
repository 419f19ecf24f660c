"""YAML's values as JSON, built from the C parser's events, with where a list's items sit.

PyYAML's own constructor is slower, refuses an anchor that is defined again, and reads `no`, `on`
and `12:30` as YAML 1.1 does. Here they stay text, as do dates and numbers with a leading zero.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml
from yaml import AliasEvent, MappingEndEvent, MappingStartEvent, ScalarEvent, SequenceEndEvent

from scenario_ledger import limits
from scenario_ledger.files.input_errors import too_large
from scenario_ledger.files.reading import BOM
from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import ListPath, json_text
from scenario_ledger.wording import code

ALIAS_BYTES = 64 * 1024**2  # what all the aliases of one file may stand for

_VALUE_BYTES = 8  # what a value costs beyond its text
_WORDS: dict[str, Json] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})")
_FLOAT = re.compile(
    r"[-+]?(?:(?:0|[1-9][0-9]{0,99})(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
)
_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = {"!", *(_TAG + name for name in ("str", "binary", "timestamp"))}
_OTHER_TAGS = {
    _TAG + name for name in ("null", "bool", "int", "float", "map", "seq", "set", "omap", "pairs")
}

Event = Any


class Anchor(NamedTuple):
    value: Json
    size: int
    offset: int


class ItemSpan(NamedTuple):
    start: int
    end: int  # of its last value, before any comment


class ListSpan(NamedTuple):
    start: int
    end: int  # a block list ends where the next thing starts
    is_flow: bool
    items: list[ItemSpan]


class Loaded:
    """A YAML text. Several documents are a list. Offsets count characters of `text`."""

    def __init__(
        self, text: str, lists: Collection[ListPath] = (), anchors: dict[str, Anchor] | None = None
    ) -> None:
        """Aliases may name `anchors`, to which the text's own are added."""
        self.anchors = {} if anchors is None else anchors
        self.defined: list[tuple[str, Anchor]] = []
        self.aliases: list[tuple[int, str, Anchor]] = []  # each with its offset and name
        self.repeated: list[tuple[str, int]] = []  # fields given twice, each with its line
        self.lists: dict[ListPath, ListSpan] = {}
        self.blanks: dict[ListPath, int] = {}  # where nothing at all stands for a wanted list
        documents: list[Json] = []
        self._wanted = set(lists)
        self._on_the_way = {path[:n] for path in lists for n in range(len(path) + 1)}
        self._shift = int(text.startswith(BOM))
        self._size = self._expanded = 0
        self._last: Event = None
        with parser_for(text) as parser:
            self._next = parser.get_event
            self._next()
            while isinstance(self._next(), yaml.DocumentStartEvent):
                event = self._next()
                if getattr(event, "value", None) != "":  # a closing `---` starts no document
                    documents.append(self._value(event, 0, () if lists and not documents else None))
                self._next()
        self.has_documents = len(documents) > 1
        self.root: Json = documents if self.has_documents else next(iter(documents), None)
        del self._next

    def _value(self, event: Event, depth: int, path: ListPath | None = None) -> Json:
        kind, before = type(event), self._size
        if kind is AliasEvent:
            return self._alias(event)
        if event.tag and event.tag not in _TEXT_TAGS and event.tag not in _OTHER_TAGS:
            raise _at(event, f"the tag {code(event.tag)} is not one of YAML's safe types")
        if kind is ScalarEvent:
            self._last, value = event, event.value
            self._size += len(value) + _VALUE_BYTES
            if event.tag in _OTHER_TAGS if event.tag else not event.style:
                if path is not None and not value:
                    self.blanks[path] = event.end_mark.index + self._shift
                value = plain_value(value)
        elif depth > 2 * limits.NESTING:
            raise RecursionError
        else:
            self._size += _VALUE_BYTES
            build = self._mapping if kind is MappingStartEvent else self._list
            value = build(event, depth + 1, path)
        if event.anchor:
            offset = event.start_mark.index + self._shift
            self.anchors[event.anchor] = anchor = Anchor(value, self._size - before, offset)
            self.defined.append((event.anchor, anchor))
        return value

    def _alias(self, event: Event) -> Json:
        if event.anchor not in self.anchors:
            raise _at(event, f"no anchor before it defines {code('*' + event.anchor)}")
        self._last, anchor = event, self.anchors[event.anchor]
        self.aliases.append((event.start_mark.index + self._shift, event.anchor, anchor))
        self._size += anchor.size
        self._expanded += anchor.size
        if self._expanded > ALIAS_BYTES:
            line = event.start_mark.line + 1
            raise too_large(f"What the YAML aliases up to line {line} stand for", ALIAS_BYTES)
        return anchor.value

    def _mapping(self, start: Event, depth: int, path: ListPath | None) -> dict[str, Json]:
        fields: dict[str, Json] = {}
        has_merge = False
        while type(event := self._next()) is not MappingEndEvent:
            if type(event) is ScalarEvent and not event.anchor:
                name = event.value
                self._size += len(name)
            elif isinstance(name := self._value(event, depth), dict | list):
                name = json_text(name)  # as a {{template}} with no quotes gives
            name = str(name)
            if name in fields and not has_merge:
                self.repeated.append((name, event.start_mark.line + 1))
            if name == "<<" and not getattr(event, "style", None):
                has_merge = True
                self._merge(fields, event, self._value(self._next(), depth))
            elif path is not None and (*path, name) in self._on_the_way:
                if (*path, name) in self.lists:
                    raise _at(event, f"{code(name)} is given twice")
                fields[name] = self._value(self._next(), depth, (*path, name))
            else:
                fields[name] = self._value(self._next(), depth)
        if start.flow_style:
            self._last = event
        return fields

    def _merge(self, fields: dict[str, Json], event: Event, merged: Json) -> None:
        for other in merged if isinstance(merged, list) else [merged]:
            if not isinstance(other, dict):
                raise _at(event, "`<<` should merge a mapping")
            for name, value in other.items():
                fields.setdefault(name, value)

    def _list(self, start: Event, depth: int, path: ListPath | None) -> list[Json]:
        values, spans, shift, is_wanted = [], [], self._shift, path in self._wanted
        while type(event := self._next()) is not SequenceEndEvent:
            values.append(self._value(event, depth))
            if is_wanted:
                end = self._last.end_mark.index
                spans.append(ItemSpan(event.start_mark.index + shift, end + shift))
        if start.flow_style:
            self._last = event
        if path is not None and is_wanted:
            # A flow list's span is what its brackets hold.
            closing: Event = event
            mark = start.end_mark if start.flow_style else start.start_mark
            ends = (mark.index + shift, closing.start_mark.index + shift)
            self.lists[path] = ListSpan(*ends, bool(start.flow_style), spans)
        return values


def plain_value(text: str) -> Json:
    """What a scalar with no quotes stands for."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789+-.":
        if _INTEGER.fullmatch(text):
            return int(text)
        if _FLOAT.fullmatch(text):
            return float(text)
    return text


class Name(NamedTuple):
    """An anchor or an alias. `offset` is that of its `&` or `*`."""

    offset: int
    name: str
    is_anchor: bool


def names_in(text: str) -> list[Name]:
    tokens = _tokens(text, yaml.AnchorToken, yaml.AliasToken) if "&" in text or "*" in text else ()
    return [Name(t.start_mark.index, t.value, type(t) is yaml.AnchorToken) for t in tokens]


def outside_aliases(text: str) -> list[Name]:
    """The aliases whose anchors are not in the text."""
    defined, outside = set(), []
    for found in names_in(text):
        if found.is_anchor:
            defined.add(found.name)
        elif found.name not in defined:
            outside.append(found)
    return outside


def comments_in(text: str) -> Counter[str]:
    if "#" not in text:
        return Counter()
    text, position, between = text.removeprefix(BOM), 0, []
    for scalar in _tokens(text, yaml.ScalarToken):
        start, end = scalar.start_mark.index, scalar.end_mark.index
        between.append(text[position:start])
        if scalar.style in ("|", ">"):  # its first line may have a comment
            between.append(text[start:end].splitlines()[0])
        position = end
    found = re.findall(r"#[^\r\n]*", "\n".join([*between, text[position:]]))
    return Counter(comment.rstrip() for comment in found)


def bare_words(text: str) -> frozenset[str]:
    """Words such as `yes` and dates that have no quotes. To YAML 1.1 quotes would change them."""
    scalars = {(scalar.value, scalar.plain) for scalar in _tokens(text, yaml.ScalarToken)}
    resolve: Any = yaml.resolver.Resolver().resolve
    return frozenset(
        word
        for word, is_plain in scalars
        if is_plain and (word, False) not in scalars and isinstance(plain_value(word), str)
        if resolve(yaml.ScalarNode, word, (True, False)) not in (_TAG + "str", _TAG + "merge")
    )


def _tokens(text: str, *kinds: type) -> Iterator[Any]:
    with parser_for(text) as parser:
        yield from (token for token in iter(parser.get_token, None) if type(token) in kinds)


@contextmanager
def parser_for(text: str) -> Iterator[Any]:
    """Its marks do not count a byte order mark, and its errors are `ValueError`s."""
    try:
        yield yaml.CSafeLoader(text.removeprefix(BOM))
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f" at line {mark.line + 1}, column {mark.column + 1}" if mark else ""
        raise ValueError(f"not valid YAML{where}: {error.problem}") from error
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise ValueError(f"not valid YAML at line {line}: {error.reason}") from error


def _at(event: Event, problem: str) -> ValueError:
    return ValueError(f"line {event.start_mark.line + 1}: {problem}")
