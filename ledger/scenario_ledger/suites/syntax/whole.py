"""Files with no list to cut: one that is a single case, and one whose cases can only be read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from scenario_ledger.model import Content, Json, ValuePath
from scenario_ledger.suites.syntax import open_source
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
from scenario_ledger.wording import code

EACH = "*"  # in a path: each item of a list, or each value of a map
_READ_ONLY = json_text({"read_only": True})


class NoCases(CaseList):
    def __init__(self, text: str, around: Json, path: ListPath) -> None:
        """At `path`, where the list would be, is a reference or nothing."""
        self._text = text
        self.around = around
        self.path = path

    def scan(self, recall: Recall) -> Iterator[Found]:
        return iter(())

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        return [self._text]

    def lay_out(self, content: Content, value: Json) -> Content:
        raise ValueError("the file has no list of cases")


class ReadOnlyCases(NoCases):
    """Cases that are not one list. One that is a map's value has the map's name for it as `id`."""

    def __init__(self, source: Source, path: ListPath, why: str) -> None:
        super().__init__(source.text, None, path)
        self.why_read_only = why
        self.found = list(_cases_under(source, source.root(), (), path, 0))

    def scan(self, recall: Recall) -> Iterator[Found]:
        return iter(self.found)


def _cases_under(
    source: Source, value: Json, at: ValuePath, path: ListPath, offset: int
) -> Iterator[Found]:
    if not path and not isinstance(value, list):
        if isinstance(value, dict) and at and isinstance(at[-1], str) and value.get("id") is None:
            value = value | {"id": at[-1]}
        if value is not None:
            yield Found(Content(json_text(value), None, _READ_ONLY), value, offset)
    elif isinstance(value, dict | list):
        wanted, *rest = path or [EACH]
        members = [member for member in source.members(at) if wanted in (EACH, member[0])]
        for name, times in Counter(name for name, _ in members).most_common(1):
            if times > 1:
                raise ValueError(f"{code(str(name))} is given twice")
        offsets = dict(members)  # what an alias or a merge brings in has none of its own
        for step, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if wanted in (EACH, step):
                is_map = isinstance(inner, dict) and wanted != EACH and not rest
                deeper = (EACH,) if is_map else tuple(rest)
                yield from _cases_under(
                    source, inner, (*at, step), deeper, offsets.get(step, offset)
                )


class WholeFile(CaseList):
    """A file that is one case. `name` is the file's, and with no `source` it is not there.

    A file that is a list of turns has no field for a key. Its case is an object with the file's
    name as `name` and the turns as `data`.
    """

    def __init__(self, name: str, source: Source | None = None) -> None:
        self._name = name
        self._source = source
        self._text = source.text if source else ""

    def scan(self, recall: Recall) -> Iterator[Found]:
        source, self._source = self._source, None
        if source:
            yield Found(*self._case(source), 0)

    def pieces(self, cases: Sequence[Content]) -> Iterable[str]:
        return [notes_of(case.placement)["source"] for case in cases[:1]]

    def lay_out(self, content: Content, value: Json) -> Content:
        notes = notes_of(content.placement)
        root = value.get("data") if is_turns(content) else value
        source = open_source(self._name, "")
        with suppress(ValueError):  # it may come from a file of another syntax
            if (
                notes.get("whole")
                and (stored := open_source(self._name, notes.get("source", ""))).root()
            ):
                source = stored
        if not (source.text and is_same(source.root(), root)):
            source = type(source)(source.rewritten(root))
        return self._case(source)[0]

    def edited(self, content: Content, old: Json, new: Json, *, renaming: bool) -> Content:
        edited = self.lay_out(content, new)
        return edited._replace(text=json_text(new)) if is_turns(content) else edited

    def with_source(self, content: Content, source: str) -> Content:
        return self._case(open_source(self._name, source))[0]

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
