"""A suite whose scenarios are folders."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.tree import Tree
from scenario_ledger.model import Content, Json, NotAScenario, Scenario
from scenario_ledger.suites.dialects.scenarios import HARNESS
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.harness.editor import HarnessEditor
from scenario_ledger.suites.places.harness.index import Index, require_entry, with_entry_for
from scenario_ledger.suites.places.harness.snapshot import SnapshotTaker, folded
from scenario_ledger.suites.places.harness_paths import harness_paths
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite
from scenario_ledger.suites.scenario_folder import DOCUMENT, folder_name, with_code
from scenario_ledger.suites.scenario_folder.checks import refresh_checks, trailer_among
from scenario_ledger.suites.scenario_folder.stored import Folder, check_scenario_name, without_code
from scenario_ledger.wording import listed

_HARNESS_STYLE = "{\n  0\n}"


class HarnessPlace(Place):
    def __init__(self, root: Path, stored: StoredSuite, tree: Tree) -> None:
        super().__init__(str(root), HARNESS, stored)
        self.paths = self.harness = harness_paths(root, tree)
        self._snapshots = SnapshotTaker(self.paths, tree, stored)
        self._found = text, folders, _ = self._snapshots.take()
        index = None if text is None else Index(self.paths.index_file, text)
        self._editor = HarnessEditor(root, self.scenarios, self._snapshots, self._found, index)
        self.editor = self._editor
        self._refuse_if_folders_vanished(index, tree)
        names = index.sort(folders) if index else list(folders)
        for name in names:
            content = folders[name].content._replace(
                placement=index.placement(name) if index else None
            )
            try:
                scenario = self.identify(content, json.loads(content.text))
            except UNREADABLE as error:
                raise unreadable(str(self.paths.scenarios / name / DOCUMENT), error) from error
            self._add(scenario, lambda number: f"scenarios/{names[number]}")

    def identify(self, content: Content, document: Json) -> Scenario:
        scenario = super().identify(content, document)
        if not document.get("name"):
            raise NotAScenario("it has no `name`")
        check_scenario_name(scenario.name)
        return scenario

    def document(self, content: Content) -> Json:
        return with_code(content)

    def revise(self, document: Json, base: Content | None) -> Content:
        document, folder = without_code(document, base)
        styled = base if base and base.files else Content(_HARNESS_STYLE)
        return super().revise(document, styled)._replace(files=folder.dump())

    def rename_key(self, content: Content, new: str) -> Content:
        """The new key is written as `scenario_key`, so the name and the folder stay."""
        renamed = super().rename_key(content, new)
        self._editor.new_keys[self.dialect.read(json.loads(content.text)).key] = new
        return renamed

    def unique_names(self, scenario: Scenario) -> set[str]:
        return {scenario.name, f"/{folded(folder_name(scenario.content))}"}

    def is_unchanged(self) -> bool:
        return self._snapshots.take() == self._found

    def files(self) -> list[Path]:
        return list(self.paths)

    def home(self, content: Content) -> Path:
        return self.paths.scenarios / folder_name(content)

    def locate(self, key: str) -> tuple[Path, int]:
        return self.home(self.scenarios[key].content) / DOCUMENT, 1

    def _refuse_if_folders_vanished(self, index: Index | None, tree: Tree) -> None:
        # Git keeps no empty folder, so a clone of a suite with everything dropped has none.
        had_live = any(record.state == "live" for record in self._stored.records.values())
        if had_live and not tree.is_folder(self.paths.scenarios):
            advice = "Put it back, or create it empty to remove every scenario."
            raise bad_input(self.paths.scenarios, "the folder is gone.", advice)
        if index and not self._found.folders and (strays := index.strays((), self._stored.records)):
            raise bad_input(
                self.paths.index_file,
                f"it lists {listed(strays)}, but there are no scenario folders.",
                "Put them back, or empty the index.",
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
        folder, read = Folder.of(content), self.dialect.read(document)
        left_alone = self._live_sub_goals(read.key)
        named = [name for name in read.sub_goals if name not in left_alone]
        outdated = refresh_checks(folder, named, sub_goals, lambda: self._usual_trailer)
        self._editor.outdated_checks[read.key].update(outdated)
        return content._replace(files=folder.dump()), document

    def _live_sub_goals(self, key: str) -> Sequence[str]:
        """The harness looks after a live scenario's checks, so an edit leaves them."""
        found, record = self.scenarios.get(key), self._stored.records.get(key)
        return found.needs.sub_goals if found and (record is None or record.state == "live") else ()

    @cached_property
    def _usual_trailer(self) -> str:
        return trailer_among(Folder.of(s.content) for s in self.scenarios.values())
