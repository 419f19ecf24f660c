"""Comments that stand apart between a block list's items, and so stay when an item leaves.

They are kept as lines, each with the blank lines after it. An item's place among them is the
number above it, which holds however many of its neighbours are away.
"""

import re
from collections.abc import Iterator, Sequence

from scenario_ledger.suites.syntax.yaml_items import COMMENT, Item, line_start

_LINE = re.compile(r"[ \t]*#[^\n]*\n(?:[ \t]*\r?\n)*")
_LINES_TO_END = re.compile(f"(?:{_LINE.pattern})+\\Z")


def split_head(head: str) -> tuple[str, list[str]]:
    """The text before a list, and the comments that it ends with."""
    start = position = len(head)
    while position > (line := line_start(head, position - 1)):
        content = head[line:position].strip()
        if content and not content.startswith("#"):
            break
        start, position = line if content else start, line
    return head[:start], _LINE.findall(head, start)


def split_item(item: Item, content_length: int) -> tuple[Item, list[str]]:
    """An item, and the comments after it that are not indented under it."""
    source = item.source
    position = source.find("\n", content_length - 1) + 1
    while position and "#" in source[position:]:
        comment = _LINE.match(source, position)
        if comment and source.index("#", position) - position <= item.indent:
            if not _LINES_TO_END.match(source, position):
                break
            return Item(source[:position], False), _LINE.findall(source, position)
        position = source.find("\n", position) + 1
    return item, []


def among_headings(
    sources: Sequence[str], places: Sequence[tuple[int | None, bool]], lines: Sequence[str]
) -> Iterator[str]:
    """Each place is a number of lines above, and whether the file shows that it is right.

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
    comment = COMMENT.match(line)
    return bool(comment and line.count("\n") == 1 and len(comment[1]) <= Item(source, False).indent)
