"""A suite whose scenarios are folders."""

import json
import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import File, Tree
from scenario_ledger.files.writing import remove_all, writing
from scenario_ledger.model import Content, Json, NotAScenario, Scenario
from scenario_ledger.suites.dialects.scenarios import HARNESS
from scenario_ledger.suites.places.base import Place, SuiteEditor
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.harness.aside import LocalFileStash
from scenario_ledger.suites.places.harness.checks import refresh_checks, trailer_among
from scenario_ledger.suites.places.harness.index import Index, require_entry, with_entry_for
from scenario_ledger.suites.places.harness.losses import (
    about_checks,
    about_clashes,
    about_index,
    about_leaving,
)
from scenario_ledger.suites.places.harness.mending import split_document
from scenario_ledger.suites.places.harness.snapshot import SnapshotTaker
from scenario_ledger.suites.places.harness.swap import Leaving, Swap, carry_out
from scenario_ledger.suites.places.harness.unrecorded import unrecorded_paths
from scenario_ledger.suites.places.harness_paths import harness_paths
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite
from scenario_ledger.suites.scenario_folder.stored import (
    DOCUMENT,
    Folder,
    Member,
    check_scenario_name,
    folder_name,
    folder_of,
    with_code,
)
from scenario_ledger.suites.scenario_folder.writing import render_folder
from scenario_ledger.wording import listed

_HARNESS_STYLE = "{\n  0\n}"


class HarnessPlace(Place, SuiteEditor):
    def __init__(self, root: Path, stored: StoredSuite, tree: Tree) -> None:
        super().__init__(str(root), HARNESS, stored)
        self._root = root
        self.editor = self
        self._tree = tree
        self.paths = self.harness = harness_paths(root, tree)
        self._aside = LocalFileStash(self.paths.aside, tree)
        self._snapshots = SnapshotTaker(self.paths, tree, stored)
        self._found = self._snapshots.take()
        index_text, folders = self._found.index_text, self._found.folders
        self._index = None if index_text is None else Index(self.paths.index_file, index_text)
        self._in_folder: dict[str, Scenario] = {}
        self._outdated_checks: dict[str, set[str]] = defaultdict(set)  # by key, as `fit` finds them
        self._new_keys: dict[str, str] = {}  # by old key, as `rename_key` gives them
        self._refuse_if_folders_vanished()
        names = self._index.sort(folders) if self._index else list(folders)
        for name in names:
            placement = self._index.placement(name) if self._index else None
            content = folders[name].content._replace(placement=placement)
            try:
                self._in_folder[name] = self.identify(content, json.loads(content.text))
            except UNREADABLE as error:
                raise unreadable(str(self.paths.scenarios / name / DOCUMENT), error) from error
            self._add(self._in_folder[name], lambda index: f"scenarios/{names[index]}")

    def identify(self, content: Content, document: Json) -> Scenario:
        scenario = super().identify(content, document)
        if not document.get("name"):
            raise NotAScenario("it has no `name`")
        check_scenario_name(scenario.name)
        return scenario

    def document(self, content: Content) -> Json:
        return with_code(content)

    def revise(self, document: Json, base: Content | None) -> Content:
        document, folder = split_document(document, base)
        styled = base if base and base.files else Content(_HARNESS_STYLE)
        return super().revise(document, styled)._replace(files=folder.dump())

    def rename_key(self, content: Content, new: str) -> Content:
        """A key that derives from the name is stated instead, so name and folder stay."""
        renamed = super().rename_key(content, new)
        self._new_keys[self.dialect.read(json.loads(content.text)).key] = new
        return renamed

    def unique_names(self, scenario: Scenario) -> set[str]:
        return {scenario.name, f"/{_folded(folder_name(scenario.content))}"}

    def write_warnings(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        swap = self._swap_for(list(staying.values()))
        yield from about_leaving(swap, staying, self.paths, self._aside)
        with reading(self.paths.aside):
            yield from about_clashes(swap, self._due(staying), self.paths, self._aside, self._tree)
        yield from about_checks(
            [
                f"scenarios/{folder_name(staying[key].content)}/{path}"
                for key, paths in self._outdated_checks.items()
                for path in sorted(paths)
                if key in staying
            ]
        )
        if self._index:
            fields = self._index.extra_fields(self._in_folder, self._stored.records)
            yield from about_index(self.paths.index_file, self._strays(), fields)

    def is_unchanged(self) -> bool:
        return self._snapshots.take() == self._found

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        wanted = {folder_name(scenario.content): scenario.content for scenario in scenarios}
        files = {}
        if self._index:
            files[self.paths.index_file] = File(self._index.text_for(wanted).encode())
        for name, content in wanted.items():
            files |= render_folder(self.paths.scenarios / name, content)
        return files

    def files(self) -> list[Path]:
        return list(self.paths)

    def home(self, content: Content) -> Path:
        return self.paths.scenarios / folder_name(content)

    def locate(self, key: str) -> tuple[Path, int]:
        return self.home(self.scenarios[key].content) / DOCUMENT, 1

    def leftovers(self) -> list[Path]:
        """Include the files that wait for a scenario which is back, as after a `git pull`."""
        return [*self._staging(), *map(self._aside.waiting, self._due(self.scenarios))]

    def tidy(self) -> list[Path]:
        """Leaves the waiting files, which `write` puts back."""
        remove_all(self._staging())
        return self._staging()

    def write(self, scenarios: Sequence[Scenario]) -> None:
        swap = self._swap_for(scenarios)
        index = self._index_after(scenarios)
        with writing(self._root):
            if swap.leaving or swap.arriving or index is not None:
                try:
                    carry_out(swap, index, self.paths, self._aside, self.require_unchanged)
                finally:
                    self.tidy()
            for key, heir in self._due({scenario.key: scenario for scenario in scenarios}).items():
                self._aside.give_back(key, self.paths.scenarios / folder_name(heir.content))
            self._aside.remove_if_empty()

    def _swap_for(self, scenarios: Sequence[Scenario]) -> Swap:
        successors = {scenario.key: scenario.content for scenario in scenarios}
        leaving, kept = [], set()
        for name, found in self._in_folder.items():
            key = found.key if found.key in successors else self._new_keys.get(found.key, found.key)
            successor = successors.get(key)
            if successor and successor.is_same_scenario(found.content):
                kept.add(key)
            else:
                unrecorded = unrecorded_paths(found, successor, self._stored)
                leaving.append(Leaving(name, key, self._found.folders[name].local, unrecorded))
        arriving = {folder_name(s.content): s for s in scenarios if s.key not in kept}
        keys = {_folded(name): scenario.key for name, scenario in arriving.items()}
        for name, local in self._found.remnants.items():
            if _folded(name) in keys:
                leaving.append(Leaving(name, keys[_folded(name)], local))
        return Swap(leaving, arriving)

    def _due(self, scenarios: Mapping[str, Scenario]) -> dict[str, Scenario]:
        return self._aside.due(scenarios, self._stored.records, self._new_keys)

    def _index_after(self, scenarios: Sequence[Scenario]) -> str | None:
        """The index's new text, or None if it needs no write."""
        if self._index is None:
            return None
        text = self._index.text_for({folder_name(s.content): s.content for s in scenarios})
        return None if text == self._found.index_text else text

    def _staging(self) -> list[Path]:
        return [self.paths.staging] if os.path.exists(self.paths.staging) else []

    def _strays(self) -> list[str]:
        return self._index.strays(self._found.folders, self._stored.records) if self._index else []

    def _refuse_if_folders_vanished(self) -> None:
        # Git keeps no empty folder, so a clone of a suite with everything dropped has none.
        had_live = any(record.state == "live" for record in self._stored.records.values())
        if had_live and not self._tree.is_folder(self.paths.scenarios):
            raise bad_input(
                self.paths.scenarios,
                "the folder is gone. Put it back, or create it empty to remove every scenario.",
            )
        if not self._found.folders and (stray := self._strays()):
            raise bad_input(
                self.paths.index_file,
                f"it lists {listed(stray)}, but there are no scenario folders. Put them back, "
                "or empty the index.",
            )

    def _edited(self, content: Content, old: Json, new: Json) -> Content:
        return with_entry_for(new, super()._edited(content, old, new))

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        if content.files is None:
            content = self.revise(document, None)
            document = json.loads(content.text)
        require_entry(content.placement)
        folder = Folder.model_validate_json(content.files or "")
        folder.members.setdefault(DOCUMENT, Member(text=""))
        read = self.dialect.read(document)
        left_alone = self._live_sub_goals(read.key)
        named = [name for name in read.sub_goals if name not in left_alone]
        outdated = refresh_checks(folder, named, sub_goals, lambda: self._usual_trailer)
        self._outdated_checks[read.key].update(outdated)
        return content._replace(files=folder.dump()), document

    def _live_sub_goals(self, key: str) -> Sequence[str]:
        """The harness looks after a live scenario's checks, so an edit leaves them."""
        found, record = self.scenarios.get(key), self._stored.records.get(key)
        return found.needs.sub_goals if found and (record is None or record.state == "live") else ()

    @cached_property
    def _usual_trailer(self) -> str:
        return trailer_among(filter(None, (folder_of(s.content) for s in self.scenarios.values())))


def _folded(name: str) -> str:
    """On some file systems, names that differ only in case or accents are one folder."""
    return unicodedata.normalize("NFC", name).casefold()
