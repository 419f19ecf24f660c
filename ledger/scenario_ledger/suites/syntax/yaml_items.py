"""Cutting a YAML list into items that can be left out and put back, and joining them again.

A block item starts at the comments that adjoin its dash, and ends where the next thing starts.
A flow item ends after its comma.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from scenario_ledger.files.reading import BOM
from scenario_ledger.suites.syntax.yaml_values import ListSpan

_DASH = re.compile(r"^( *)-(?=\s|\Z)", re.MULTILINE)
COMMENT = re.compile(r"( *)#(?! *(?:yaml-language-server|yamllint|vim):?\s)")
_THROUGH_COMMA = re.compile(r"(?:\s|#[^\n]*\n)*,(?:[ \t]+#[^\r\n]*\r?\n)?")
_ENDS_WITH_COMMA = re.compile(r",(?:[ \t]+#[^\r\n]*\r?\n)?\Z")
_REST_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?(?:\r?\n|\Z)")
_INDENT = re.compile(r" *")
_ENDS_WITH_NAME = re.compile(r"^[^#\n]*:\r?\n\Z", re.MULTILINE)


class Item(NamedTuple):
    source: str
    is_flow: bool

    @property
    def document(self) -> str:
        """A text that is a list of this one item."""
        return f"[{self.source}\n]" if self.is_flow else self.source

    def with_document(self, document: str) -> "Item":
        return self._replace(source=document[1:-2] if self.is_flow else document)

    @property
    def indent(self) -> int:
        dash = _DASH.search(self.source)
        return len(dash[1]) if dash else 0

    def indented(self, indent: int) -> "Item":
        shift = 0 if self.is_flow else indent - self.indent
        if shift > 0:
            return Item(re.sub(r"(?m)^(?=[^\r\n])", " " * shift, self.source), False)
        return Item(re.sub(f"(?m)^ {{1,{-shift}}}", "", self.source), False) if shift else self

    def ended(self, newline: str) -> "Item":
        """The item as it must be when more follows it."""
        if self.is_flow:
            return self if _ENDS_WITH_COMMA.search(self.source) else Item(self.source + ",", True)
        return self if self.source.endswith("\n") else Item(self.source + newline, False)

    @property
    def comments(self) -> str:
        """Return the comments above a block item."""
        dash = None if self.is_flow else _DASH.search(self.source)
        return self.source[: dash.start()] if dash else ""


class Frame(NamedTuple):
    """The text before and after a list's items."""

    head: str
    tail: str


def cut(text: str, span: ListSpan) -> list[int]:
    """Where each item starts, and where the last ends."""
    if span.is_flow:
        commas = (_THROUGH_COMMA.match(text, end) or end for _, end in span.items)
        return [span.start, *(end if isinstance(end, int) else end.end() for end in commas)]
    dashes = [_dash_line(text, start) for start, _ in span.items]
    indent = _indent_at(text, dashes[0])
    following = span.end if span.end >= len(text) else line_start(text, span.end)
    floors = [int(text.startswith(BOM)), *(end for _, end in span.items)]
    starts = zip([*dashes, min(following, len(text))], floors, strict=True)
    return [_above_comments(text, start, floor, indent) for start, floor in starts]


def items_at(text: str, cuts: list[int], is_flow: bool) -> Iterator[Item]:
    return (Item(text[start:end], is_flow) for start, end in pairwise(cuts))


def opened(text: str, start: int, end: int, newline: str) -> Frame | None:
    """The frame for block items in the place of an empty list. None inside a flow mapping."""
    rest = _REST_OF_LINE.match(text, end)
    if not rest:
        return None
    line = line_start(text, start)
    before = text[line:start].rstrip(" ")
    kept = " ".join(filter(None, (before, rest[1])))
    return Frame(text[:line] + (kept and kept + newline), text[rest.end() :])


def emptied(frame: Frame, indent: int, newline: str) -> str:
    """A block list cannot be empty, and a framework may refuse the null that it would leave."""
    head, tail = frame
    if _ENDS_WITH_NAME.match(head, line_start(head, len(head) - 1, bom=False)):
        return head.rstrip("\r\n") + " []" + newline + tail
    return f"{head}{' ' * indent}[]{newline}{tail}"


def name_indent(head: str) -> int:
    """The indent of the last field in `head`, which is the list's name."""
    lines = reversed(head.removeprefix(BOM).splitlines())
    return _indent_at(next((n for n in lines if n.strip()[:1] not in ("", "#")), ""), 0)


def _dash_line(text: str, position: int) -> int:
    """The item's value may start some lines below its dash."""
    line = line_start(text, position)
    while not text.startswith("-", line + _indent_at(text, line)):
        if line <= 1:
            raise ValueError("the list of cases should start on a line of its own")
        line = line_start(text, line - 1)
    return line


def _above_comments(text: str, start: int, floor: int, indent: int) -> int:
    while start > floor and (line := line_start(text, start - 1)) >= floor:
        comment = COMMENT.match(text, line)
        if not comment or len(comment[1]) > indent:
            break
        start = line
    return start


def line_start(text: str, position: int, *, bom: bool = True) -> int:
    return text.rfind("\n", 0, max(position, 0)) + 1 or int(bom and text.startswith(BOM))


def _indent_at(text: str, line: int) -> int:
    indent = _INDENT.match(text, line)
    return len(indent[0]) if indent else 0
