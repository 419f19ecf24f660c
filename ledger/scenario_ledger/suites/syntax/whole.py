"""Files with no list to cut: one that is a single case, and one that only points to others."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from scenario_ledger.model import Content, Json
from scenario_ledger.suites.syntax import syntax_of
from scenario_ledger.suites.syntax.base import (
    CaseList,
    Found,
    ListPath,
    Recall,
    Source,
    is_same,
    json_text,
)
from scenario_ledger.suites.syntax.placement import notes_of


class NoCases(CaseList):
    def __init__(self, text: str, around: Json, path: ListPath) -> None:
        """At `path`, where the list would be, is a reference or nothing."""
        self._text = text
        self.around = around
        self.path = path

    def scan(self, recall: Recall) -> Iterator[Found]:
        return iter(())

    def as_read(self) -> Iterable[str]:
        return [self._text]

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        return [self._text]

    def lay_out(self, content: Content, value: Json) -> Content:
        raise ValueError("the file has no list of cases")


class WholeFile(CaseList):
    """A file that is one case. `name` is the file's, and with no `source` it is not there.

    A file that is a list of turns has no field for a key. Its case is an object with the file's
    name as `name` and the turns as `data`.
    """

    def __init__(self, name: str, source: Source | None = None) -> None:
        self._name = name
        self._syntax = syntax_of(name)
        self._source = source
        self._text = source.text if source else ""

    def scan(self, recall: Recall) -> Iterator[Found]:
        source, self._source = self._source, None
        if source:
            yield Found(*self._case(source), 0)

    def as_read(self) -> Iterable[str]:
        return [self._text]

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        return [notes_of(case.placement)["source"] for case in cases[:1]]

    def lay_out(self, content: Content, value: Json) -> Content:
        notes = notes_of(content.placement)
        root = value.get("data") if is_turns(content) else value
        if notes.get("whole"):
            with suppress(ValueError):
                source = self._syntax(notes.get("source", ""))
                if not is_same(source.root(), root):
                    source = self._syntax(source.rewritten(root))
                return self._case(source)[0]
        return self._case(self._syntax(self._syntax("").rewritten(root)))[0]

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        edited = self.lay_out(content, new)
        return edited._replace(text=json_text(new)) if is_turns(content) else edited

    def _case(self, source: Source) -> tuple[Content, Json]:
        value = source.root()
        has_turns = isinstance(value, list)
        if has_turns:
            value = {"name": stem_of(self._name), "data": value}
        placement = json_text({"whole": "turns" if has_turns else "case", "source": source.text})
        return Content(json_text(value) if has_turns else source.as_json(), None, placement), value


def is_whole(content: Content) -> bool:
    return "whole" in notes_of(content.placement)


def is_turns(content: Content) -> bool:
    return notes_of(content.placement).get("whole") == "turns"


def stem_of(name: str) -> str:
    return name.rpartition(".")[0].removesuffix(".test") or name
