"""YAML as a syntax. A case's placement keeps its source, comments and all."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count, pairwise

from scenario_ledger.errors import Refused
from scenario_ledger.files.reading import BOM
from scenario_ledger.likeness import texts_in
from scenario_ledger.model import Content, Json, ValuePath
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
from scenario_ledger.suites.syntax.yaml_edit import Node, documents_in, dump_yaml, rewrite_yaml
from scenario_ledger.suites.syntax.yaml_items import (
    NO_VALUE,
    Frame,
    Item,
    among_headings,
    cut,
    emptied,
    name_indent,
    opened,
    split_head,
    split_item,
)
from scenario_ledger.suites.syntax.yaml_values import Anchor, Loaded, bare_words, comments_in
from scenario_ledger.wording import code, listed

_LONE_CR = re.compile(r"\r(?!\n)")


class YamlSource(Source):
    has_comments = True
    comments_in = staticmethod(comments_in)

    def __init__(self, text: str, lists: Collection[ListPath] = ()) -> None:
        super().__init__(text)
        self._lists = lists
        self._loaded = Loaded(text, lists)
        self.has_documents = self._loaded.has_documents

    def root(self) -> Json:
        return self._loaded.root

    def sample(self) -> Json:
        if not self.has_documents:
            return self.root()
        for document in self.root():
            if any(path and value_at(document, path) for path in self._lists):
                return document
        return [case for each in self.root() for case in (each if type(each) is list else [each])]

    def warnings(self) -> Iterator[str]:
        for name, line in self._loaded.repeated[:1]:
            yield (
                f"gives {code(name)} a second time at line {line}, and only the last counts. If a "
                "new case starts there, it lacks its dash."
            )

    def has_list(self, path: ListPath) -> bool:
        is_there = path in self._loaded.lists or (bool(path) and path in self._loaded.blanks)
        return is_there and not self.has_documents

    def list_at(self, path: ListPath, *, blank_is_empty: bool = False) -> CaseList:
        if self.has_list(path):
            return YamlCases(self.text, self._loaded, path)
        if self.root() is None:
            raise ValueError("the file is empty. For no cases, write `[]`")
        raise ValueError(f"there is no list at `{'.'.join(path)}`" if path else "not a list")

    def members(self, path: ValuePath) -> list[tuple[str | int, int]]:
        children = self._children.get(path, [])
        found: list[tuple[str | int, Node, Node]] = [(n, c, c) for n, c in enumerate(children)]
        if isinstance(value_at(self.root(), path), dict):
            pairs = zip(children[::2], children[1::2], strict=True)
            found = [(getattr(name.event, "value", ""), name, value) for name, value in pairs]
        self._children.update({(*path, step): value.children for step, _, value in found})
        return [(step, first.start + self.text.startswith(BOM)) for step, first, _ in found]

    @cached_property
    def _children(self) -> dict[ValuePath, list[Node]]:
        roots = list(documents_in(self.text))
        return {(): roots if self.has_documents else roots[0].children}

    def _rewrite(self, root: Json) -> str:
        if not self.text:
            return dump_yaml(root)
        text = rewrite_yaml(self.text, self.root(), root, {}, bare_words(self.text))
        lost = (comments_in(self.text) - comments_in(text)).elements()
        above = "".join(comment + (newline_of(text) or "\n") for comment in lost)
        return BOM * text.startswith(BOM) + above + text.removeprefix(BOM)


class YamlCases(CaseList):
    def __init__(self, text: str, loaded: Loaded, path: ListPath) -> None:
        self.path = path
        self._as_read = text
        self._text = text = _LONE_CR.sub("\n", text)  # the same to YAML, and no offset moves
        self._newline = newline_of(text)
        self._values = value_at(loaded.root, path) or []
        self.around = changed_at(loaded.root, path, lambda _: [])
        span = loaded.lists.get(path)
        self._cuts = cut(text, span) if span else [loaded.blanks[path]]
        is_flow = bool(span and span.is_flow)
        self._items = [Item(text[start:end], is_flow) for start, end in pairwise(self._cuts)]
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
        self._defined = loaded.defined
        # The values, as JSON, of each item's source. A case whose source is not here is returning.
        self._texts: dict[str, set[str]] = {}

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
        repeated = {name for name, n in Counter(name for name, _ in self._defined).items() if n > 1}
        for item, start, above in zip(self._items, self._cuts, self._above, strict=False):
            value = values.pop()
            notes: dict[str, Json] = {"above": above}
            if repeated and repeated & item.anchors:
                notes["repeats_anchor"] = True
            if self._bare and "*" in item.source:  # for if it returns and its anchor does not
                notes["bare"] = sorted(self._bare.intersection(texts_in(value))) or None
            content = _content(item, value, notes)
            self._texts.setdefault(item.source, set()).add(content.text)
            yield Found(content, value, start)

    @cached_property
    def _bare(self) -> frozenset[str]:
        """The bare words that an alias may give."""
        if not self._aliases:
            return frozenset()
        after = bisect_right(self._cuts, max(anchor.offset for _, _, anchor in self._aliases))
        return bare_words(self._text[: [*self._cuts, len(self._text)][after]])

    def lay_out(self, content: Content, value: Json) -> Content:
        item = self._item_of(content)
        if item is None:
            item = self._dumped(content, value)
        elif content.text in self._texts.get(item.source, ()):
            pass
        elif aliases := item.aliases:
            item = self._rewritten(item, content, item.read(self._anchors), value, follow=aliases)
            # An anchor above the list may have been edited meanwhile, and the gates must see that.
            # An anchor in another case can be read only once the cases are in order.
            if (now := item.read(self._head_anchors)) is not NO_VALUE:
                value = now
        else:
            item = self._exactly(item, content, value, {})
        return _content(item, value, notes_of(content.placement))

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        if (before := self._item_of(content)) is None:
            return self.lay_out(content, new)
        if renaming and (aliases := before.aliases):
            item = self._rewritten(before, content, old, new, follow=aliases)
            is_shared = aliases <= self._head_anchors.keys()
            if is_shared and not is_same(item.read(self._head_anchors), new):
                raise Refused(
                    "cannot_rename",
                    f"The name comes from the anchor {listed([f'&{a}' for a in sorted(aliases)])}, "
                    "outside the cases.",
                    "Change it there by hand, then run this again.",
                )
        else:
            item = self._exactly(before, content, new, self._anchors)
        if before.source in self._texts:
            self._texts.setdefault(item.source, set())
        return _content(item, new, notes_of(content.placement))

    def with_source(self, content: Content, source: str) -> Content:
        notes = notes_of(content.placement)
        item = Item(source, bool(notes.get("flow")))
        if (value := item.read(self._anchors)) is NO_VALUE:
            raise ValueError("it is not one item of a list")
        return _content(item, value, notes)

    def follows_anchors(self, case: Content) -> bool:
        """A case that returns takes up the edits that were made to its anchors meanwhile.

        So does one that a merge has marked, as the other side may have edited them.
        """
        item, is_marked = self._item_of(case), "follows_anchors" in notes_of(case.placement)
        return bool(item and (is_marked or item.source not in self._texts) and item.aliases)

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
                    f"(line {self.line_at(anchor.offset)}), which {whom} uses.",
                    f"{way}, or write it out in place of each {code('*' + name)}.",
                    untouched=True,
                )

    def as_read(self) -> Iterable[str]:
        return [self._as_read]

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        pieces = self._pieces(cases)
        if "\r" in self._as_read and "\n" not in self._as_read:
            return [piece.replace("\n", "\r") for piece in pieces]
        return pieces

    def _pieces(self, cases: Sequence[Content]) -> list[str]:
        if not cases:
            return [self._emptied()]
        items = [self._item_of(case) or self._dumped(case, json.loads(case.text)) for case in cases]
        is_flow = all(item.is_flow for item in items) or False not in self._frames
        head, tail = self._frames[is_flow]
        indent = next((item.indent for item in items if not item.is_flow), 0)
        written: list[str] = []
        anchors = dict(self._head_anchors)
        freed = self._with_free_anchors(items, cases)
        for number, (as_it_was, item, case) in enumerate(zip(items, freed, cases, strict=True), 1):
            if item.is_flow != is_flow:
                item = self._dumped(case, json.loads(case.text), is_flow=is_flow)
            if not self._items:
                item = item.indented(indent)
            if number < len(items) or ((tail or self._has_heading_below(case)) and not is_flow):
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

    def _has_heading_below(self, case: Content) -> bool:
        return (notes_of(case.placement).get("above") or 0) < len(self._headings)

    def _with_free_anchors(self, items: Sequence[Item], cases: Sequence[Content]) -> Sequence[Item]:
        """Rename a returning case's anchor if the name is now taken: PyYAML refuses twins."""
        if not any("&" in item.source and item.source not in self._texts for item in items):
            return items
        taken = {n for n, a in self._defined if not self._cuts[0] <= a.offset < self._cuts[-1]}
        taken = taken.union(*(item.anchors for item in items if item.source in self._texts))
        in_use = taken.union(*(item.anchors | item.aliases for item in items))
        freed, renamed = [], dict[str, str]()
        for item, case in zip(items, cases, strict=True):
            if item.source not in self._texts:
                own = {name: name for name in item.anchors}
                for name in () if "repeats_anchor" in notes_of(case.placement) else taken & {*own}:
                    own[name] = next(n for i in count(2) if (n := f"{name}_{i}") not in in_use)
                item = item.with_names(own, renamed)
                renamed |= own
                taken.update(own.values())
                in_use.update(own.values())
            freed.append(item)
        return freed

    def _among(self, item: Item, case: Content, anchors: dict[str, Anchor]) -> Item:
        """The item as it must be written after these anchors, to which it adds its own."""
        value, wanted = item.read(anchors), json.loads(case.text)
        if value is NO_VALUE or not (is_same(value, wanted) or self.follows_anchors(case)):
            item = self._exactly(item, case, wanted, anchors)
        if "&" in item.source:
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
        if self._newline:
            item = item._replace(source=re.sub(r"\r?\n", self._newline, item.source))
        if notes.get("flow") is True and item.source.startswith(("\n", "\r\n")):
            # Format 2 gave a flow item the line end before it, not the one after it.
            line = item.source.partition("\n")[2]
            return Item(line if line.endswith("\n") else line + self._line_end, True)
        if item.is_flow:
            return item
        least = name_indent(self._frames[False].head) if self.path and not self._items else 0
        return item.indented(self._items[0].indent if self._items else max(item.indent, least))

    def _dumped(self, case: Content, value: Json, *, is_flow: bool | None = None) -> Item:
        """A new item, which has the comments of the case's own source above it."""
        bare = self._bare_for(case)
        if False not in self._frames if is_flow is None else is_flow:
            item = Item(" " + dump_yaml([value], bare, flow=True).strip()[1:-1], True)
        else:
            first = name_indent(self._frames[False].head) + 2 if self.path else 0
            item = Item(dump_yaml([value], bare).replace("\n", self._line_end), False)
            item = item.indented(self._items[0].indent if self._items else first)
        return item.commented(comments_in(_yaml_source(case)), self._line_end)

    def _exactly(
        self, item: Item, case: Content, value: Json, anchors: Mapping[str, Anchor]
    ) -> Item:
        """The item with just this value, keeping what it can of its source."""
        item = item.without_orphans(anchors)
        edited = self._rewritten(item, case, item.read(anchors), value, anchors)
        if is_same(edited.read(anchors), value):
            return edited
        fresh = self._dumped(case, value, is_flow=item.is_flow)
        return fresh.indented(item.indent).ended(self._line_end)

    def _rewritten(
        self,
        item: Item,
        case: Content,
        old: Json,
        new: Json,
        anchors: Mapping[str, Anchor] | None = None,
        follow: Collection[str] = (),
    ) -> Item:
        """An attempt at the new value. A comment whose place is gone moves above the item."""
        if old is not NO_VALUE and not is_same(old, new):
            with suppress(ValueError):
                bare = self._bare_for(case)
                text = rewrite_yaml(item.document, [old], [new], anchors or {}, bare, follow)
                return item.with_document(text).commented(comments_in(item.source), self._line_end)
        return item

    def _bare_for(self, case: Content) -> frozenset[str]:
        return bare_words(_yaml_source(case)).union(notes_of(case.placement).get("bare", ()))


def _yaml_source(case: Content) -> str:
    """A file that is one case may be JSON, which reads as YAML too."""
    notes = notes_of(case.placement)
    if notes.get("syntax") == "yaml" or "whole" in notes:
        with suppress(ValueError):
            bare_words(source := str(notes.get("source", "")))
            return source
    return ""


def _content(item: Item, value: Json, notes: Mapping[str, Json]) -> Content:
    placement = {"syntax": "yaml", "source": item.source, "flow": item.is_flow and "lines"}
    for name in ("above", "repeats_anchor", "bare"):
        if notes.get(name) is not None:
            placement[name] = notes[name]
    return Content(json_text(value), None, json_text(placement))
