"""JSON and JSON Lines as a syntax. A case's content is its own bytes."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from scenario_ledger.files.reading import BOM, parse_json
from scenario_ledger.model import Content, Json, ValuePath
from scenario_ledger.suites.syntax.base import SAMPLE, CaseList, Found, ListPath, Recall, Source
from scenario_ledger.suites.syntax.json_edit import members_at, rewrite_json
from scenario_ledger.suites.syntax.json_list import Item, JsonList, find_list
from scenario_ledger.suites.syntax.placement import item_in, placement_of

_OBJECT = re.compile(r"\ufeff?\s*(?=\{)")
_NO_MORE = re.compile(r"\s*\Z")


class JsonSource(Source):
    def root(self) -> Json:
        single = self.single()
        return [value for _, value, _ in JsonList(self.text).scan()] if single is None else single

    def sample(self) -> Json:
        if (single := self.single()) is not None:
            return single
        return [value for _, value, _ in islice(JsonList(self.text).scan(), SAMPLE)]

    def single(self) -> dict[str, Json] | None:
        if not (start := _OBJECT.match(self.text)):
            return None
        value, end = json.JSONDecoder().raw_decode(self.text, start.end())
        return value if _NO_MORE.match(self.text, end) else None

    def first(self) -> Json:
        start = find_list(self.text, ())
        return None if start is None else next(JsonList(self.text).scan(), (None, None))[1]

    def is_one_line(self) -> bool:
        return "\n" not in self.text.strip()

    def has_list(self, path: ListPath) -> bool:
        return find_list(self.text, path) is not None

    def list_at(self, path: ListPath, *, blank_is_empty: bool = False) -> CaseList:
        return JsonCases(JsonList(self.text, path, blank_is_empty=blank_is_empty), path)

    def as_json(self) -> str:
        return self.text.removeprefix(BOM).strip()

    def members(self, path: ValuePath) -> list[tuple[str | int, int]]:
        found: list[tuple[str | int, int, int]]
        if not path and self.single() is None:  # a list, or JSON Lines
            lines = JsonList(self.text, blank_is_empty=True).scan()
            found = [(index, at, at) for index, (_, _, at) in enumerate(lines)]
        else:
            found = members_at(self.text, self._starts[path])
        self._starts.update({(*path, step): start for step, _, start in found})
        return [(step, offset) for step, offset, _ in found]

    @cached_property
    def _starts(self) -> dict[ValuePath, int]:
        return {(): 0}

    def _rewrite(self, root: Json) -> str:
        if not self.text:
            return json.dumps(root, indent=2) + "\n"
        return rewrite_json(self.text, parse_json(self.text), root)


class JsonLinesSource(JsonSource):
    """By its suffix, a list even when it has one line or none."""

    is_lines = True

    @classmethod
    def with_no_cases(cls, root: Json, case: Json, source: str) -> str:
        return "\n"

    def sample(self) -> Json:
        lines = JsonList(self.text, blank_is_empty=True).scan()
        return [value for _, value, _ in islice(lines, SAMPLE)]

    def single(self) -> None:
        return None


class JsonCases(CaseList):
    def __init__(self, items: JsonList, path: ListPath) -> None:
        self._list = items
        self.path = path
        self.lines = items.lines

    def scan(self, recall: Recall) -> Iterator[Found]:
        within = self._list
        for item, value, offset in within.scan(recall):
            yield Found(Content(item.text, None, placement_of(item, within)), value, offset)
        self.around = within.remainder

    def as_read(self) -> Iterable[str]:
        return self._list.pieces(self._list.items)

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        within = self._list
        return within.pieces([item_in(within, c.text, c.placement) or Item(c.text) for c in cases])

    def lay_out(self, content: Content, value: Json) -> Content:
        item = item_in(self._list, content.text, content.placement) or self._list.new_item(value)
        return Content(item.text, None, placement_of(item, self._list))

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        return content._replace(text=rewrite_json(content.text, old, new))

    def to_read_back(self, cases: Sequence[Content]) -> Sequence[Content]:
        """A case is a whole JSON value, so only the text between cases can go wrong."""
        return [*cases[:1], *{case.placement: case for case in cases[1:]}.values()]

    def as_first(self, content: Content, placement: str | None) -> Content:
        """The first item shows no separator, but needs its own if one is restored ahead of it."""
        then = item_in(self._list, "", placement)
        if not (then and then.separator):
            return content
        item = self._list.items[0]._replace(separator=then.separator)
        return Content(item.text, None, placement_of(item, self._list))
