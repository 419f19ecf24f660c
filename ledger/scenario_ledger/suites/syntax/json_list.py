"""A list in a JSON or JSON Lines file, cut so that items come and go and no other byte moves."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, NoReturn

from pydantic_core import from_json

from scenario_ledger.files.reading import BOM, parse_json
from scenario_ledger.model import Json
from scenario_ledger.suites.syntax.base import ListPath, Recall, newline_of

_decode = json.JSONDecoder().raw_decode
_SPACE = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,")
_LINE_END = re.compile(r"[ \t\r]*\n|[ \t]*\r")
_LAST_ON_LINE = re.compile(r"}(?=[ \t]*[\r\n])")
_COLON = re.compile(r"[ \t\r\n]*:[ \t\r\n]*")


class Item(NamedTuple):
    """An item owns the space before it, so that it can leave and return with it."""

    text: str
    lead: str = ""
    separator: str | None = None  # the comma or line end before `lead`, where one was seen


class JsonList:
    """The list at `path`. With no path, a file of objects is read as JSON Lines.

    Iterate `scan()` to the end before using anything else.
    """

    def __init__(self, text: str, path: ListPath = (), *, blank_is_empty: bool = False) -> None:
        self._text = text
        self._path = path
        self._ending: re.Pattern[str] | None = None
        self.items: list[Item] = []
        self.remainder: Json = None  # the rest of the document, with the list emptied
        self.newline = newline_of(text)
        root = _root(text)
        self.lines = not path and (text.startswith("{", root) or root == len(text))
        if root == len(text) and not blank_is_empty:
            raise ValueError("the file is empty")
        start = int(text.startswith(BOM)) if self.lines else find_list(text, path)
        if start is None:
            parse_json(text)
            raise ValueError(f"there is no list at `{'.'.join(path)}`" if path else "not a list")
        self._head, self._tail = text[:start], ""

    def scan(self, recall: Recall = lambda text: None) -> Iterator[tuple[Item, Json, int]]:
        """Each item with its value and offset. Values are not kept: they outweigh the text.

        What `recall` returns for an item's text, if anything, stands for its value.
        """
        text, end, separator = self._text, len(self._head), None
        between = _LINE_END if self.lines else _COMMA
        while True:
            after = end + len(separator or "")
            start = _skip_space(text, after)
            if start == len(text) if self.lines else not self.items and text.startswith("]", start):
                break
            value, end = self._item_at(start, recall)
            found = between.match(text, end)
            following = found[0] if found else None
            item = Item(text[start:end], text[after:start], separator or following)
            self.items.append(item)
            yield item, value, start
            if not (separator := following):
                break
        self._tail = text[end:]
        self._check_remainder(end)
        self._text = ""

    def pieces(self, items: Sequence[Item]) -> Iterator[str]:
        """The whole file's text, with `items` as the list."""
        usual = next(
            (item.separator for item in (*self.items[:1], *items) if item.separator),
            (self.newline or "\n") if self.lines else ",",
        )
        yield self._head
        for index, (text, lead, separator) in enumerate(items):
            yield (separator or usual) + lead if index else lead
            yield text
        if items and not self.items and self._tail.startswith("]"):
            yield self._closing_space(items[0])
        yield self._tail

    def new_item(self, value: Json) -> Item:
        """An item laid out like its neighbours."""
        if self.items:
            return self.items[-1]._replace(text=render_like(value, self.items[-1].text))
        if self.lines:
            return Item(render_like(value, ""))
        lead = (self.newline or "\n") + "  " * (len(self._path) + 1)
        return Item(render_like(value, f"{{{lead}  0{lead}}}"), lead)

    def _closing_space(self, item: Item) -> str:
        """`[]` opens up for an indented item: its bracket goes one level further out."""
        indent = len(item.lead.lstrip("\r\n"))
        is_indented = "\n" in item.lead and indent and item.text.endswith(item.lead + "}")
        return item.lead[: -indent // (len(self._path) + 1)] if is_indented else ""

    def _item_at(self, start: int, recall: Recall) -> tuple[Json, int]:
        """Its value and its end. An item most likely ends as the last one did.

        With the end guessed, a known item needs no parsing, and a new one can go to pydantic's
        parser, which is faster than the standard one but cannot find an end by itself.
        """
        if self._ending and (found := self._ending.search(self._text, start)):
            likely = self._text[start : found.end()]
            try:
                return recall(likely) or from_json(likely, cache_strings="keys"), found.end()
            except ValueError:
                pass  # the guess is wrong or the JSON is, and the standard parser knows which
        value, end = _decode(self._text, start)
        text = self._text[start:end]
        if "\n" in text:
            self._ending = re.compile(re.escape(text[text.rindex("\n") :]))
        else:
            self._ending = _LAST_ON_LINE if self.lines else None
        return recall(text) or value, end

    def _check_remainder(self, end: int) -> None:
        if self.lines:
            if (extra := _skip_space(self._text, end)) < len(self._text):
                raise json.JSONDecodeError("Expecting one value a line", self._text, extra)
            return
        if not self._text.startswith("]", _skip_space(self._text, end)):
            _raise_syntax_error(self._text)
        try:
            self.remainder = emptied = parse_json(self._head + self._tail)
        except ValueError:
            _raise_syntax_error(self._text)
        for name in self._path:
            emptied = emptied.get(name) if isinstance(emptied, dict) else None
        if emptied != []:
            raise ValueError(f"`{'.'.join(self._path)}` is given twice")


def find_list(text: str, path: ListPath) -> int | None:
    """The offset just inside the list at `path`, or None if there is no such list."""
    position: int | None = _root(text)
    for name in path:
        position = None if position is None else _member(text, position, name)
    return position + 1 if position is not None and text.startswith("[", position) else None


def render_like(value: Json, sample: str) -> str:
    """`value` as JSON, with the indentation and line ends of `sample`."""
    body = sample.rstrip()
    if breaks := re.findall(r"(\r?\n)([ \t]*)", body):
        (newline, inner), (_, outer) = breaks[0], breaks[-1]
        indent = inner.removeprefix(outer) or "  "
        text = json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", newline + outer)
    else:
        text = json.dumps(value, ensure_ascii=False)
    # A lone surrogate has no UTF-8, but its backslash escape is valid JSON.
    return text.encode(errors="backslashreplace").decode() + sample[len(body) :]


def _member(text: str, position: int, wanted: str) -> int | None:
    if not text.startswith("{", position):
        return None
    position += 1
    while text.startswith('"', position := _skip_space(text, position)):
        name, position = _decode(text, position)
        if not (colon := _COLON.match(text, position)):
            _raise_syntax_error(text)
        if name == wanted:
            return colon.end()
        if not (comma := _COMMA.match(text, _decode(text, colon.end())[1])):
            break
        position = comma.end()
    return None


def _raise_syntax_error(text: str) -> NoReturn:
    parse_json(text)  # its error has the right line and column
    raise ValueError("not valid JSON")


def _root(text: str) -> int:
    return _skip_space(text, int(text.startswith(BOM)))


def _skip_space(text: str, position: int) -> int:
    space = _SPACE.match(text, position)
    return space.end() if space else position
