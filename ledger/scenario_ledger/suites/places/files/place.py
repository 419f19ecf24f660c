"""A suite in a file, a folder of files or a glob, with the files that these refer to."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scenario_ledger.files.tree import Tree
from scenario_ledger.model import Content, Json, Layout, NotAScenario, Record, Scenario
from scenario_ledger.suites.dialects import dialect_of
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import as_not_a_scenario, unreadable
from scenario_ledger.suites.places.files.editor import FilesEditor
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.homes import Homes
from scenario_ledger.suites.places.files.reading import read_files, recall_from
from scenario_ledger.suites.places.files.suite_file import SuiteFile
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite, document_of
from scenario_ledger.suites.renaming import cannot_rename
from scenario_ledger.suites.syntax.base import ListPath, is_same, json_text
from scenario_ledger.suites.syntax.placement import notes_of, noting, with_notes_of
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import is_turns, is_whole
from scenario_ledger.wording import code, count, listed


class FilesPlace(Place):
    def __init__(self, path: Path, chosen: Layout | None, stored: StoredSuite, tree: Tree) -> None:
        self._finder = Finder(path, chosen or stored.layout, stored, tree)
        super().__init__(str(path), self._finder.dialect, stored)
        self._files: dict[str, SuiteFile] = {}
        self._homes = Homes(self._files, self._finder, stored)
        self._holders: list[SuiteFile] = []  # the file of each case, in order
        self._hiding: list[int] = []  # the cases that code checks, by their order
        self._add_all(self._identified(), self._place_of)
        for file, key in zip(self._holders, self.scenarios, strict=True):
            file.keys.append(key)
        self._finder.require_none_lost(self.scenarios)
        if self.layout and "" in self._files:
            self.layout = self.layout._replace(lines=self._files[""].cases.lines)
        for file in self._files.values():
            self._recall_first(file)
            if file.cases.why_read_only:
                self.why_read_only = f"{file.path} {file.cases.why_read_only}"
        if not self.why_read_only:
            self.editor = FilesEditor(
                self.scenarios, self._files, self._homes.new_lists, self._finder
            )

    def files(self) -> list[Path]:
        return [file.path for file in self._files.values()]

    def home(self, content: Content) -> Path:
        return self._finder.path_of(notes_of(content.placement).get("file", ""))

    def locate(self, key: str) -> tuple[Path, int]:
        file, number = self._positions[key]
        return file.path, file.cases.line_at(file.offsets[number])

    @cached_property
    def _positions(self) -> dict[str, tuple[SuiteFile, int]]:
        return {key: (p, n) for p in self._files.values() for n, key in enumerate(p.keys)}

    def is_unchanged(self) -> bool:
        return self._finder.is_unchanged(self._files.values())

    def revise(self, document: Json, base: Content | None) -> Content:
        with as_not_a_scenario():
            if base is None or "source" not in notes_of(base.placement):
                return super().revise(document, base)
            old = document_of(base)
            if is_same(old, document):
                return base
            return self._edited(base, old, document, renaming=False)

    def with_source(self, content: Content, source: str) -> Content:
        if "source" not in notes_of(content.placement):
            return super().with_source(content, source)
        with as_not_a_scenario():
            file = self._homes.of(content, document_of(content))
            return with_notes_of(file.cases.with_source(content, source), content)

    def rename_key(self, content: Content, new: str) -> Content:
        if is_turns(content) and self._finder.is_one_file:
            raise cannot_rename(
                f"The key is the name of {self.label}, which is the whole suite.",
                "Keep the key, or make its folder the suite.",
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
        for file in self._files.values():
            yield from (f"{file.path} {warning}" for warning in file.warnings)
            yield from self._about_unlisted(file, live)
        keys = list(self.scenarios) if self._hiding else []
        if hiding := [keys[n] for n in self._hiding if keys[n] in live]:
            yield (
                f"Code asserts or other files check {count(len(hiding), 'scenario')} in "
                f"{self.label}, and may hide needs. A tool that only they name will not drop "
                f"them: {listed(hiding, 3)}."
            )

    def _about_unlisted(self, file: SuiteFile, live: Mapping[str, Scenario]) -> Iterator[str]:
        """A key that is new or renamed is not run until the framework's list of keys has it."""
        records, tree = self._stored.records, self._finder.tree
        name = self.dialect.key_file(file.path.stem) if records and file.is_list else None
        if not (name and tree.is_file(path := file.path.with_name(name))):
            return
        arrived = [
            key
            for key, scenario in live.items()
            if key not in records or records[key].state != "live"
            if self.home(scenario.content) == file.path
        ]
        text = tree.text(path) if arrived else ""
        if unlisted := [
            k for k in arrived if json.dumps(k) not in text and json_text(k) not in text
        ]:
            yield (
                f"{path} chooses the cases that are run, and does not list {listed(unlisted)}. "
                "Add each there, in place of any key that it had before."
            )

    def _identified(self) -> Iterator[Scenario]:
        recorded, dialect = self._stored.layout, self.dialect
        is_same_way = recorded and recorded._replace(lines=dialect.layout.lines) == dialect.layout
        is_known = is_same_way and self._stored.has_current_needs
        recall = recall_from(self._stored.records.values() if is_known else (), dialect)
        for file, cases in read_files(self._finder, dialect, recall, self._files):
            for number, (content, value, _) in enumerate(cases):
                self._holders.append(file)
                if isinstance(value, Record):
                    yield value.with_content(content)
                    continue
                try:
                    scenario = self.identify(content, value)
                except UNREADABLE as error:
                    raise unreadable(f"{file.path}, {file.where(number)}", error) from error
                if file.dialect.hides_needs(value):
                    self._hiding.append(len(self._holders) - 1)
                yield scenario

    def _keeps_dropped(self) -> bool:
        return super()._keeps_dropped() or any(f.cases.why_read_only for f in self._files.values())

    def _place_of(self, index: int) -> str:
        file = self._holders[index]
        where = file.where(index - self._holders.index(file))
        return f"{file.name}, {where}" if file.name else where

    def _recall_first(self, file: SuiteFile) -> None:
        """A list's first case shows no separator, so it keeps the one that the ledger has."""
        first = self.scenarios[file.keys[0]] if file.keys and file.is_list else None
        record = first and self._stored.records.get(first.key)
        if first and record and record.digest == first.digest and file.indexes[0] == 0:
            with suppress(*UNREADABLE):
                content = file.cases.as_first(first.content, self._stored.content(record).placement)
                self.scenarios[first.key] = first._replace(
                    content=with_notes_of(content, first.content)
                )

    def _dialect_for(self, content: Content) -> Dialect:
        if not self.dialect.reads_around:
            return self.dialect
        # A file that left with its case was referred to by the first.
        file = self._files.get(notes_of(content.placement).get("file", ""))
        file = file or next((p for p in self._files.values() if p.targets), None)
        return file.dialect if file else self.dialect

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        if not self.editor:
            return content, document
        file = self._homes.of(content, document)
        notes = notes_of(content.placement)
        self._require_own_list(file, notes)
        if file.is_list:
            neighbours = (document_of(self.scenarios[key].content) for key in file.keys)
            self.dialect.require_form(document, file.cases.path, neighbours)
        laid_out, place = file.cases.lay_out(content, document), file.notes()
        if file.is_whole and file.name not in self._files:
            place["mode"] = notes.get("mode")
        after = notes.get("after") if file.references else None
        laid_out = noting(laid_out, after=after, key=notes.get("key"), **place)
        return laid_out, document if laid_out.text == content.text else document_of(laid_out)

    def _require_own_list(self, file: SuiteFile, notes: Mapping[str, Json]) -> None:
        """A changed --cases must not move a scenario. A list that was renamed is still its own."""
        recorded = self._stored.layout
        was = tuple(notes["list"].split("\n")) if "list" in notes else ()
        if not was and recorded and recorded.cases and recorded.cases != self.dialect.layout.cases:
            was = dialect_of(recorded).lists[0]  # format 1 noted no list
        if was and was != file.cases.path and isinstance(value_at(file.cases.around, was), list):
            raise NotAScenario(
                f"it belongs to the list {code('.'.join(was))}, and --cases now names another. "
                "Give each list a suite of its own with --suite NAME"
            )

    def _edited(self, content: Content, old: Json, new: Json, renaming: bool = True) -> Content:
        if "source" not in notes_of(content.placement) or not self.editor:
            return super()._edited(content, old, new)
        file = self._homes.of(content, old)
        return with_notes_of(file.cases.edited(content, old, new, renaming=renaming), content)

    def _list_path(self) -> ListPath:
        return next((file.cases.path for file in self._files.values() if self.editor), ())
