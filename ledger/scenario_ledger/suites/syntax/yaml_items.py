"""Cutting a YAML list into items that can be left out and put back, and joining them again.

A block item starts at the comments that adjoin its dash, and ends where the next thing starts.
A flow item ends after its comma, or at the end of its line if only a comment follows.

Headings are comments that stand apart between block items, and so stay when an item leaves. An
item's place among them is the number above it, which holds however many neighbours are away.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from scenario_ledger.files.reading import BOM
from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import spliced
from scenario_ledger.suites.syntax.yaml_values import (
    Anchor,
    ListSpan,
    Loaded,
    comments_in,
    names_in,
    outside_aliases,
)

NO_VALUE = object()  # that of an item which does not read

_DASH = re.compile(r"^( *)-(?=\s|\Z)", re.MULTILINE)
_COMMENT = re.compile(r"( *)#(?! *(?:yaml-language-server|yamllint|vim):?\s)")
_FLOW_END = re.compile(r"(?:(?:\s|#[^\n]*\n)*(,))?(?:[ \t]*(?:#[^\r\n]*)?\r?\n)?")
_REST_OF_LINE = re.compile(r"[ \t]*(#[^\r\n]*)?(?:\r?\n|\Z)")
_HEADING = re.compile(r"[ \t]*#[^\n]*\n(?:[ \t]*\r?\n)*")
_HEADINGS_TO_END = re.compile(f"(?:{_HEADING.pattern})+\\Z")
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
        source = self.source
        if not self.is_flow:
            return self if source.endswith("\n") else Item(source + newline, False)
        end = len(source.rstrip())
        if "#" in source:
            anchors = dict.fromkeys(self.aliases, Anchor({}, 0, 0))
            end = Loaded(self.document, {()}, anchors).lists[()].items[0].end - 1
        has_comma = source[:end].endswith(",") or _flow_end(source, end)[1]
        return self if has_comma else Item(f"{source[:end]},{source[end:]}", True)

    def commented(self, comments: Counter[str], newline: str) -> "Item":
        """The item with each of these comments that it lacks, on lines above it."""
        margin = "  " if self.is_flow else " " * self.indent
        lost = (comments - comments_in(self.source)).elements()
        return self._replace(source="".join(margin + c + newline for c in lost) + self.source)

    @property
    def aliases(self) -> set[str]:
        """The anchors that it uses and does not define."""
        return {alias.name for alias in outside_aliases(self.document)}

    @property
    def anchors(self) -> set[str]:
        return {found.name for found in names_in(self.document) if found.is_anchor}

    def read(self, anchors: Mapping[str, Anchor]) -> Json:
        with suppress(ValueError):
            used = {name: anchors[name] for name in self.aliases if name in anchors}
            root = Loaded(self.document, anchors=used).root
            if isinstance(root, list) and len(root) == 1:
                return root[0]
        return NO_VALUE

    def without_orphans(self, anchors: Mapping[str, Anchor]) -> "Item":
        """The item with `{}` for each alias whose anchor is away, so that it can be edited."""
        orphans = (alias for alias in outside_aliases(self.document) if alias.name not in anchors)
        splices = [(at, at + 1 + len(name), "{}") for at, name, _ in orphans]
        return self.with_document(spliced(self.document, splices))

    def with_names(self, anchors: Mapping[str, str], outside: Mapping[str, str]) -> "Item":
        """The item with new names for its own anchors, and for those that it uses from outside."""
        splices, now = [], dict(outside)
        for at, name, is_anchor in names_in(self.document):
            if is_anchor:
                now[name] = anchors.get(name, name)
            splices.append((at + 1, at + 1 + len(name), now.get(name, name)))
        return self.with_document(spliced(self.document, splices))


class Frame(NamedTuple):
    """The text before and after a list's items."""

    head: str
    tail: str


def cut(text: str, span: ListSpan) -> list[int]:
    """Where each item starts, and where the last ends."""
    if span.is_flow:
        return [_flow_end(text, end)[0] for end in (span.start, *(end for _, end in span.items))]
    dashes = [_dash_line(text, start) for start, _ in span.items]
    indent = _indent_at(text, dashes[0])
    following = span.end if span.end >= len(text) else line_start(text, span.end)
    floors = [int(text.startswith(BOM)), *(end for _, end in span.items)]
    starts = zip([*dashes, min(following, len(text))], floors, strict=True)
    return [_above_comments(text, start, floor, indent) for start, floor in starts]


def _flow_end(text: str, position: int) -> tuple[int, bool]:
    """Where the flow item whose value ends here ends, and whether it has a comma."""
    found = _FLOW_END.match(text, position)
    return (found.end(), bool(found[1])) if found else (position, False)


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


def split_head(head: str) -> tuple[str, list[str]]:
    """The text before a list, and the comments that it ends with."""
    start = position = len(head)
    while position > (line := line_start(head, position - 1)):
        content = head[line:position].strip()
        if content and not content.startswith("#"):
            break
        start, position = line if content else start, line
    return head[:start], _HEADING.findall(head, start)


def split_item(item: Item, content_length: int) -> tuple[Item, list[str]]:
    """An item, and the comments after it that are not indented under it."""
    source = item.source
    position = source.find("\n", content_length - 1) + 1
    while position and "#" in source[position:]:
        comment = _HEADING.match(source, position)
        if comment and source.index("#", position) - position <= item.indent:
            if not _HEADINGS_TO_END.match(source, position):
                break
            return Item(source[:position], False), _HEADING.findall(source, position)
        position = source.find("\n", position) + 1
    return item, []


def among_headings(
    sources: Sequence[str], places: Sequence[tuple[int | None, bool]], lines: Sequence[str]
) -> Iterator[str]:
    """Interleave items and headings. A place is how many headings are above, and if that is sure.

    An item that returns stays between its neighbours, whatever was edited while it was away.
    """
    limits, limit = [], len(lines)
    for above, is_sure in reversed(places):
        limit = above if is_sure and above is not None else limit
        limits.append(limit)
    written = 0
    for source, (above, is_sure), limit in zip(sources, places, reversed(limits), strict=True):
        if above is None:  # a new item follows the one before it, and any title
            above = written or limit
        above = max(written, min(above, limit))
        while not is_sure and 0 < above < limit and _runs_on(lines[above - 1], source):
            above += 1
        yield from lines[written:above]
        yield source
        written = above
    yield from lines[written:]


def _runs_on(line: str, source: str) -> bool:
    """Whether a comment would become the item's own if that came right after it."""
    comment = _COMMENT.match(line)
    return bool(comment and line.count("\n") == 1 and len(comment[1]) <= Item(source, False).indent)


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
        comment = _COMMENT.match(text, line)
        if not comment or len(comment[1]) > indent:
            break
        start = line
    return start


def line_start(text: str, position: int, *, bom: bool = True) -> int:
    return text.rfind("\n", 0, max(position, 0)) + 1 or int(bom and text.startswith(BOM))


def _indent_at(text: str, line: int) -> int:
    indent = _INDENT.match(text, line)
    return len(indent[0]) if indent else 0
