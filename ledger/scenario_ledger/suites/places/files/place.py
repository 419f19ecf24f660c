"""A suite in a file, a folder of files or a glob, with the files that these refer to."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from scenario_ledger.files.tree import DISK, PLAIN_FILE, File, Tree
from scenario_ledger.files.writing import temporary_for
from scenario_ledger.model import Content, Json, Layout, NotAScenario, Record, Scenario
from scenario_ledger.suites.dialects import dialect_of
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import as_not_a_scenario, unreadable
from scenario_ledger.suites.places.files.around import rename_around
from scenario_ledger.suites.places.files.changes import (
    Change,
    by_file,
    carry_out,
    changes_for,
    is_as_read,
)
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.homes import home_of
from scenario_ledger.suites.places.files.losses import about_code, about_emptied, require_free
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.suites.places.files.reading import read_parts, recall_from
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite, document_of
from scenario_ledger.suites.renaming import Renamer, cannot_rename
from scenario_ledger.suites.syntax.base import ListPath, is_same
from scenario_ledger.suites.syntax.placement import notes_of, noting, with_notes_of
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import is_turns, is_whole
from scenario_ledger.wording import code


class FilesPlace(Place):
    def __init__(self, path: Path, chosen: Layout | None, stored: StoredSuite, tree: Tree) -> None:
        self._tree = tree
        self._finder = Finder(path, chosen or stored.layout, stored, tree)
        super().__init__(str(path), self._finder.dialect, stored)
        self.editor = self
        self._parts: dict[str, Part] = {}
        self._holders: list[Part] = []  # the part of each case, in order
        self._hiding: list[int] = []
        self._add_all(self._identified(), self._place_of)
        for part, key in zip(self._holders, self.scenarios, strict=True):
            part.keys.append(key)
        self._finder.require_none_lost(self.scenarios)
        if self.layout and "" in self._parts:
            self.layout = self.layout._replace(lines=self._parts[""].cases.lines)
        for part in self._parts.values():
            self._recall_first(part)

    def files(self) -> list[Path]:
        return [part.path for part in self._parts.values()]

    def locate(self, key: str) -> tuple[Path, int]:
        part, number = self._positions[key]
        return part.path, part.cases.line_at(part.offsets[number])

    @cached_property
    def _positions(self) -> dict[str, tuple[Part, int]]:
        return {key: (p, n) for p in self._parts.values() for n, key in enumerate(p.keys)}

    def write(self, scenarios: Sequence[Scenario]) -> None:
        changes = list(self._changes(scenarios))
        if len(changes) > 1:
            self.require_unchanged()
        for change in changes:
            carry_out(change, partial(self._require_as_read, change))

    def is_unchanged(self) -> bool:
        return self._tree is not DISK or (
            self._finder.is_listed_as_before()
            and all(is_as_read(part.path, part) for part in self._parts.values())
        )

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        changes = {change.path: change for change in self._changes(scenarios)}
        as_read = {p.path: Change(p.path, p, p.cases.as_read()) for p in self._parts.values()}
        return {
            path: File("".join(pieces).encode(), _mode_of(part, mode))
            for path, part, pieces, mode in (as_read | changes).values()
            if pieces is not None
        }

    def leftovers(self) -> list[Path]:
        """A temporary is named after its file, which may be new, or gone by now."""
        if self._finder.is_one_file and not self._finder.referred:
            return list(filter(os.path.exists, [temporary_for(Path(self.label))]))
        folders = {temporary_for(part.path).parent for part in self._parts.values()}
        folders.add(Path(os.path.realpath(self._finder.members.base)))
        pattern = temporary_for(Path("*")).name
        return sorted(path for folder in folders for path in folder.glob(pattern))

    def revise(self, document: Json, base: Content | None) -> Content:
        with as_not_a_scenario():
            if base is None or "source" not in notes_of(base.placement):
                return super().revise(document, base)
            old = document_of(base)
            if is_same(old, document):
                return base
            return self._edited(base, old, document, renaming=False)

    def rename_key(self, content: Content, new: str) -> Content:
        if is_turns(content) and self._finder.is_one_file:
            raise cannot_rename(
                f"The key is the name of {self.label}, which is the whole suite. Keep the key, or "
                "make its folder the suite."
            )
        return super().rename_key(content, new)

    def unique_names(self, scenario: Scenario) -> set[str]:
        slots, content = super().unique_names(scenario), scenario.content
        if is_whole(content):
            slots.add(f"\0{notes_of(content.placement).get('file', '').casefold()}")
        return slots

    def warnings(self, live: Mapping[str, Scenario]) -> Iterator[str]:
        yield from super().warnings(live)
        yield from self._finder.warnings()
        keys = list(self.scenarios) if self._hiding else []
        yield from about_code([keys[n] for n in self._hiding if keys[n] in live], self.label)

    def write_warnings(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        require_free(self._parts.values(), staying, self._tree)
        return about_emptied(self._parts.values(), staying, self.dialect)

    def _identified(self) -> Iterator[Scenario]:
        recorded, dialect = self._stored.layout, self.dialect
        is_same_way = recorded and recorded._replace(lines=dialect.layout.lines) == dialect.layout
        recall = recall_from(self._stored.records.values() if is_same_way else (), dialect)
        for part, cases in read_parts(self._finder, dialect, recall, self._parts):
            for number, (content, value, _) in enumerate(cases):
                self._holders.append(part)
                if isinstance(value, Record):
                    yield value.with_content(content)
                    continue
                try:
                    scenario = self.identify(content, value)
                except UNREADABLE as error:
                    raise unreadable(f"{part.path}, {part.where(number)}", error) from error
                if part.dialect.hides_needs(value):
                    self._hiding.append(len(self._holders) - 1)
                yield scenario

    def _place_of(self, index: int) -> str:
        part = self._holders[index]
        where = part.where(index - self._holders.index(part))
        return f"{part.name}, {where}" if part.name else where

    def _recall_first(self, part: Part) -> None:
        first = self.scenarios[part.keys[0]] if part.keys and part.is_list else None
        record = first and self._stored.records.get(first.key)
        if first and record and record.digest == first.digest and part.indexes[0] == 0:
            with suppress(*UNREADABLE):
                content = part.cases.as_first(first.content, self._stored.content(record).placement)
                self.scenarios[first.key] = first._replace(
                    content=with_notes_of(content, first.content)
                )

    def _changes(self, scenarios: Sequence[Scenario]) -> Iterator[Change]:
        is_one = self._finder.is_one_file and not self._finder.referred and scenarios
        wanted = {"": list(scenarios)} if is_one else by_file(scenarios)
        return changes_for(wanted, self.scenarios, self._parts, self._finder)

    def _require_as_read(self, change: Change) -> None:
        if not is_as_read(change.path, change.part):
            raise self._edited_meanwhile()

    def _dialect_for(self, content: Content) -> Dialect:
        if not self.dialect.reads_around:
            return self.dialect
        # A file that left with its case was referred to by the first.
        part = self._parts.get(notes_of(content.placement).get("file", ""))
        part = part or next((p for p in self._parts.values() if p.targets), None)
        return part.dialect if part else self.dialect

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        part = home_of(content, document, self._parts, self._finder)
        notes = notes_of(content.placement)
        self._require_own_list(part, notes)
        if part.is_list:
            neighbours = (document_of(self.scenarios[key].content) for key in part.keys)
            self.dialect.require_form(document, part.cases.path, neighbours)
        laid_out, place = part.cases.lay_out(content, document), part.notes()
        if part.is_whole and part.name not in self._parts:
            place["mode"] = notes.get("mode")
        after = notes.get("after") if part.references else None
        laid_out = noting(laid_out, after=after, key=notes.get("key"), **place)
        return laid_out, document if laid_out.text == content.text else document_of(laid_out)

    def _require_own_list(self, part: Part, notes: Mapping[str, Json]) -> None:
        """A changed --cases must not move a scenario. A list that was renamed is still its own."""
        recorded = self._stored.layout
        was = tuple(notes["list"].split("\n")) if "list" in notes else ()
        if not was and recorded and recorded.cases and recorded.cases != self.dialect.layout.cases:
            was = dialect_of(recorded).lists[0]  # format 1 noted no list
        if was and was != part.cases.path and isinstance(value_at(part.cases.around, was), list):
            raise NotAScenario(
                f"it belongs to the list {code('.'.join(was))}, and --cases now names another. "
                "Give each list a suite of its own with --suite NAME"
            )

    def _edited(self, content: Content, old: Json, new: Json, renaming: bool = True) -> Content:
        if "source" not in notes_of(content.placement):
            return super()._edited(content, old, new)
        part = home_of(content, old, self._parts, self._finder)
        return with_notes_of(part.cases.edited(content, old, new, renaming=renaming), content)

    def _rename_shared(self, rename: Renamer) -> bool:
        return rename_around(list(self._parts.values()), self.scenarios, rename)

    def _list_path(self) -> ListPath:
        return next((part.cases.path for part in self._parts.values()), ())


def _mode_of(part: Part | None, mode: int | None) -> int:
    if part:
        return part.mode
    return PLAIN_FILE if mode is None else PLAIN_FILE & ~0o777 | mode
