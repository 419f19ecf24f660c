"""YAML as a syntax. A case's placement keeps its source, comments and all."""

import json
from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress

from scenario_ledger.errors import Refused
from scenario_ledger.model import Content, Json
from scenario_ledger.suites.syntax.base import (
    CaseList,
    Found,
    ListPath,
    Recall,
    Source,
    is_same,
    json_text,
    newline_of,
)
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.suites.syntax.values import changed_at, value_at
from scenario_ledger.suites.syntax.yaml_edit import dump_yaml, rewrite_yaml
from scenario_ledger.suites.syntax.yaml_headings import among_headings, split_head, split_item
from scenario_ledger.suites.syntax.yaml_item_values import (
    NO_VALUE,
    Anchors,
    aliases_in,
    edit_item,
    read_item,
    without_orphans,
)
from scenario_ledger.suites.syntax.yaml_items import (
    Frame,
    Item,
    cut,
    emptied,
    items_at,
    name_indent,
    opened,
)
from scenario_ledger.suites.syntax.yaml_values import Loaded
from scenario_ledger.wording import code, listed


class YamlSource(Source):
    def __init__(self, text: str, lists: Collection[ListPath] = ()) -> None:
        super().__init__(text)
        self._loaded = Loaded(text, lists)

    def root(self) -> Json:
        return self._loaded.root

    def has_list(self, path: ListPath) -> bool:
        return path in self._loaded.lists or (bool(path) and path in self._loaded.blanks)

    def list_at(self, path: ListPath, *, blank_is_empty: bool = False) -> CaseList:
        if self.has_list(path):
            return YamlCases(self.text, self._loaded, path)
        if self.root() is None:
            raise ValueError("the file is empty. For no cases, write `[]`")
        raise ValueError(f"there is no list at `{'.'.join(path)}`" if path else "not a list")

    def rewritten(self, root: Json) -> str:
        if not self.text:
            return dump_yaml(root)
        for keep_aliases in (True, False):
            with suppress(ValueError):
                text = rewrite_yaml(self.text, self.root(), root, keep_aliases=keep_aliases)
                if is_same(Loaded(text).root, root):
                    return text
        raise ValueError("the change cannot be made in place, as an alias shares the value")


class YamlCases(CaseList):
    def __init__(self, text: str, loaded: Loaded, path: ListPath) -> None:
        self.path = path
        self._text = text
        self._newline = newline_of(text)
        self._values = value_at(loaded.root, path) or []
        self.around = changed_at(loaded.root, path, lambda _: [])
        span = loaded.lists.get(path)
        self._cuts = cut(text, span) if span else [loaded.blanks[path]]
        self._items = list(items_at(text, self._cuts, bool(span and span.is_flow)))
        # An empty list takes items of either style.
        self._frames: dict[bool, Frame] = {}
        if span:
            self._frames[span.is_flow] = Frame(text[: self._cuts[0]], text[self._cuts[-1] :])
        if not self._items and (not span or span.start == span.end):
            brackets = (span.start - 1, span.end + 1) if span else (self._cuts[0],) * 2
            if frame := opened(text, brackets[0], brackets[1], self._line_end):
                self._frames[False] = frame
        self._headings: list[str] = []
        self._above = [0] * len(self._items)  # how many of those are above each item
        if False in self._frames:
            self._set_headings_apart([end for _, end in span.items] if span else [])
        self._aliases = loaded.aliases
        self._anchors = loaded.anchors
        self._head_anchors = {n: a for n, a in loaded.defined if a.offset < self._cuts[0]}

    def _set_headings_apart(self, ends: Sequence[int]) -> None:
        head, self._headings = split_head(self._frames[False].head)
        self._frames[False] = self._frames[False]._replace(head=head)
        for number, end in enumerate(ends):
            self._above[number] = len(self._headings)
            self._items[number], lines = split_item(self._items[number], end - self._cuts[number])
            self._headings += lines

    @property
    def _line_end(self) -> str:
        return self._newline or "\n"

    def scan(self, recall: Recall) -> Iterator[Found]:
        values, self._values = self._values[::-1], []  # each is let go once it has been read
        self._texts: dict[str, set[str]] = {}
        for item, start, above in zip(self._items, self._cuts, self._above, strict=False):
            value = values.pop()
            content = _content(item, json_text(value), above)
            self._texts.setdefault(item.source, set()).add(content.text)
            yield Found(content, value, start)

    def as_read(self) -> Iterable[str]:
        return [self._text]

    def lay_out(self, content: Content, value: Json) -> Content:
        item, above = self._item_of(content), notes_of(content.placement).get("above")
        if item is None:
            return _content(self._dumped(value), json_text(value), above)
        if content.text not in self._texts.get(item.source, ()):
            if aliases := aliases_in(item):
                item = edit_item(item, read_item(item, self._anchors), value, keep_aliases=True)
                # An anchor may have been edited while it was away, and the gates must see that.
                # What one in a case holds is known only when it is written, among the others.
                if aliases <= self._head_anchors.keys():
                    now = read_item(item, self._head_anchors)
                    value = value if now is NO_VALUE else now
            else:
                item = self._exactly(item, value, {})
        return _content(item, json_text(value), above)

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        item, above = self._item_of(content), notes_of(content.placement).get("above")
        if item is None:
            return self.lay_out(content, new)
        if renaming and (aliases := aliases_in(item)):
            is_in_the_file = item.source in self._texts
            item = edit_item(item, old, new, keep_aliases=True)
            if is_in_the_file:  # it is not returning, so `_among` must hold it to its new value
                self._texts.setdefault(item.source, set())
            is_shared = aliases <= self._head_anchors.keys()
            if is_shared and not is_same(read_item(item, self._head_anchors), new):
                raise Refused(
                    "cannot_rename",
                    f"The name comes from the anchor {listed([f'&{a}' for a in sorted(aliases)])}, "
                    "outside the cases. Change it there by hand, then run this again.",
                )
            return _content(item, json_text(new), above)
        return _content(self._exactly(item, new, self._anchors), json_text(new), above)

    def require_free(self, leaving: Collection[int], name_of: Callable[[int], str]) -> None:
        for offset, name, anchor in self._aliases:
            user, owner = (bisect_right(self._cuts, at) - 1 for at in (offset, anchor.offset))
            if owner in leaving and user not in leaving:
                whom = name_of(user) if user < len(self._items) else "the text after the cases"
                way = (
                    "Move the anchored value above the list of cases, under a field of its own"
                    if self.path
                    else "Move the anchored value to the first case that stays and uses it"
                )
                raise Refused(
                    "anchor_in_use",
                    f"{name_of(owner)} would leave, but it defines the anchor {code('&' + name)} "
                    f"(line {self.line_at(anchor.offset)}), which {whom} uses. Nothing was "
                    f"written. {way}, or write it out in place of each {code('*' + name)}.",
                )

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        if not cases:
            return [self._emptied()]
        items = [self._item_of(case) or self._dumped(json.loads(case.text)) for case in cases]
        is_flow = items[0].is_flow and all(item.is_flow for item in items)
        is_flow = is_flow or False not in self._frames
        head, tail = self._frames[is_flow]
        indent = next((item.indent for item in items if not item.is_flow), 0)
        written: list[str] = []
        anchors = dict(self._head_anchors)
        for number, (item, case) in enumerate(zip(items, cases, strict=True), 1):
            as_it_was = item
            if item.is_flow != is_flow:
                item = self._dumped(json.loads(case.text), is_flow=is_flow)
            if not self._items:
                item = item.indented(indent)
            if number < len(items) or ((tail or self._follows_last(case)) and not is_flow):
                item = item.ended(self._line_end)
            if item != as_it_was or "*" in item.source or "&" in item.source:
                item = self._among(item, case, anchors)
            written.append(item.source)
        if is_flow or not self._headings:
            return [head, *written, tail]
        known = {(item.source, above) for item, above in zip(self._items, self._above, strict=True)}
        aboves = (notes_of(case.placement).get("above") for case in cases)
        places = [(n, (item.source, n) in known) for item, n in zip(items, aboves, strict=True)]
        return [head, *among_headings(written, places, self._headings), tail]

    def _follows_last(self, case: Content) -> bool:
        """Whether a heading may come after this case, as the last."""
        return (notes_of(case.placement).get("above") or 0) < len(self._headings)

    def _among(self, item: Item, case: Content, anchors: Anchors) -> Item:
        """The item as it must be written after these anchors, to which it adds its own."""
        value, wanted = read_item(item, anchors), json.loads(case.text)
        # One that returns follows its anchors, which may have been edited while it was away.
        is_returning = item.source not in self._texts and aliases_in(item)
        if value is NO_VALUE or not (is_returning or is_same(value, wanted)):
            item = self._exactly(item, wanted, anchors)
        Loaded(item.document, anchors=anchors)
        return item

    def _emptied(self) -> str:
        if not self._items:
            return self._text
        if self._items[0].is_flow:
            return "".join(self._frames[True])
        head, tail = self._frames[False]
        frame = Frame(head + "".join(self._headings), tail)
        return emptied(frame, name_indent(frame.head) + 2 if self.path else 0, self._line_end)

    def _item_of(self, content: Content) -> Item | None:
        """Its source with this file's indent and line ends, if it has any in this list's style."""
        notes = notes_of(content.placement)
        item = Item(notes.get("source", ""), bool(notes.get("flow")))
        if notes.get("syntax") != "yaml" or item.is_flow not in self._frames:
            return None
        if item.source in self._texts:
            return item
        if self._newline and (then := newline_of(item.source)):
            item = item._replace(source=item.source.replace(then, self._newline))
        if item.is_flow:
            return item
        least = name_indent(self._frames[False].head) if self.path and not self._items else 0
        return item.indented(self._items[0].indent if self._items else max(item.indent, least))

    def _dumped(self, value: Json, *, is_flow: bool | None = None) -> Item:
        if False not in self._frames if is_flow is None else is_flow:
            return Item(" " + dump_yaml([value], flow=True).strip()[1:-1], True)
        item = Item(dump_yaml([value]).replace("\n", self._line_end), False)
        if self._items:
            return item.indented(self._items[0].indent)
        return item.indented(name_indent(self._frames[False].head) + 2 if self.path else 0)

    def _exactly(self, item: Item, value: Json, anchors: Anchors) -> Item:
        """The item with just this value, keeping what it can of its source."""
        item = without_orphans(item, anchors)
        old = read_item(item, anchors)
        if is_same(old, value):
            return item
        for keep_aliases in (True, False):
            edited = edit_item(item, old, value, keep_aliases=keep_aliases)
            if is_same(read_item(edited, anchors), value):
                return edited
        fresh = self._dumped(value, is_flow=item.is_flow).indented(item.indent)
        commented = fresh._replace(source=item.comments + fresh.source)
        best = commented if is_same(read_item(commented, {}), value) else fresh
        return best.ended(self._line_end)


def _content(item: Item, text: str, above: int | None) -> Content:
    placement = {"syntax": "yaml", "source": item.source, "flow": item.is_flow}
    return Content(
        text, None, json_text(placement if above is None else placement | {"above": above})
    )
