"""Giving a JSON text another value, and changing only the bytes of what differs."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from scenario_ledger.files.reading import parse_json
from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import (
    Splice,
    is_same,
    json_text,
    paired_fields,
    parse,
    require_same_value,
    spliced,
)
from scenario_ledger.suites.syntax.json_list import render_like

_decode = json.JSONDecoder().raw_decode
_BETWEEN = re.compile(r"[\ufeff \t\r\n,:]*")


class _Span(NamedTuple):
    start: int
    end: int


def rewrite_json(text: str, old: Json, new: Json) -> str:
    """`old` is the value that the text has."""
    # A name is usually nowhere else, and then replacing it is far faster than finding it.
    with suppress(ValueError):
        guess = text
        for name, successor in dict(_changed_names(old, new)).items():
            guess = guess.replace(f'"{name}"', json_text(successor))
        if parse(guess) == new:
            return guess
    edited = spliced(text, _splices(text, _Span(_skip(text, 0), len(text.rstrip())), old, new))
    require_same_value(parse_json(edited), new)
    return edited


def members_at(text: str, start: int) -> list[tuple[str | int, int, int]]:
    """Each name or index in the object or list at `start`, with its offset and its value's."""
    start = _skip(text, start)
    spans = _spans(text, _Span(start, _decode(text, start)[1]))
    if text[start] == "[":
        return [(index, span.start, span.start) for index, span in enumerate(spans)]
    pairs = zip(spans[::2], spans[1::2], strict=True)
    return [(_name(text, name), name.start, value.start) for name, value in pairs]


def _changed_names(old: Json, new: Json) -> Iterator[tuple[str, str]]:
    """Each text that has become another. It is quick where the two share their other parts."""
    if type(old) is not type(new):
        raise ValueError("more than names have changed")
    if isinstance(old, str) and old != new:
        yield old, new
    elif isinstance(old, dict | list):
        sides = ((*v, *v.values()) if isinstance(v, dict) else v for v in (old, new))
        for before, after in zip(*sides, strict=False):
            if before is not after:
                yield from _changed_names(before, after)


def _splices(text: str, span: _Span, old: Json, new: Json) -> Iterator[Splice]:
    if is_same(old, new):
        return
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for inner, before, after in zip(_spans(text, span), old, new, strict=True):
            if before is not after:
                yield from _splices(text, inner, before, after)
        return
    if old and isinstance(old, dict) and isinstance(new, dict):
        spans, pairs = _spans(text, span), paired_fields(old, new)
        if len(pairs) == len(old):
            names = spans[::2]
            # Of a field that is given twice, the last value counts.
            values = dict(zip((_name(text, name) for name in names), spans[1::2], strict=True))
            for name, successor in pairs.items():
                if name != successor:
                    yield from (_put(text, s, successor) for s in names if _name(text, s) == name)
                if old[name] is not new[successor]:
                    yield from _splices(text, values[name], old[name], new[successor])
            if added := {name: new[name] for name in new if name not in pairs.values()}:
                yield _append(text, span, spans, added)
            return
    yield _put(text, span, new)


def _put(text: str, span: _Span, value: Json) -> Splice:
    raw = text[span.start : span.end]
    is_escaped = "\\u" in raw and "\n" not in raw
    return (*span, json.dumps(value) if is_escaped else render_like(value, raw))


def _append(text: str, whole: _Span, spans: list[_Span], fields: dict[str, Json]) -> Splice:
    """More fields, spaced like the last one."""
    name, value = spans[-2:]
    colon = text[name.end : value.start]
    if len(spans) > 2:
        comma = text[spans[-3].end : name.start]
    else:
        comma = "," + (text[whole.start + 1 : name.start] or colon.partition(":")[2])
    added = "".join(comma + json_text(n) + colon + json_text(v) for n, v in fields.items())
    return value.end, value.end, added


def _spans(text: str, container: _Span) -> list[_Span]:
    """A list's items, or an object's names and values in turn."""
    spans, position = [], container.start + 1
    while (start := _skip(text, position)) < container.end - 1:
        position = _decode(text, start)[1]
        spans.append(_Span(start, position))
    return spans


def _name(text: str, span: _Span) -> str:
    name: str = _decode(text, span.start)[0]
    return name


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position
