"""A suite whose scenarios are folders."""

import json
import os
import shutil
import tempfile
import unicodedata
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import File, Tree
from scenario_ledger.files.writing import (
    require_writable,
    sync_folder,
    write_new,
    writing,
)
from scenario_ledger.model import Content, Json, NotAScenario, Scenario
from scenario_ledger.suites.dialects.scenarios import HARNESS
from scenario_ledger.suites.places.base import UNREADABLE, Place, Recalled, unreadable
from scenario_ledger.suites.places.harness.index import Index
from scenario_ledger.suites.places.harness.paths import harness_paths
from scenario_ledger.suites.scenario_folder import (
    BYTECODE,
    CODE_FIELDS,
    DOCUMENT,
    Folder,
    FolderOnDisk,
    Member,
    check_folder_name,
    folder_of,
    read_folder,
    render_folder,
    with_code,
    write_folder,
)
from scenario_ledger.suites.syntax.placement import read_placement
from scenario_ledger.wording import listed

_HARNESS_STYLE = "{\n  0\n}"


class HarnessPlace(Place):
    def __init__(self, root: Path, recalled: Recalled, tree: Tree) -> None:
        super().__init__(str(root), HARNESS, recalled)
        self._root = root
        self._tree = tree
        self.paths = harness_paths(root, tree)
        self._index_text, self._folders = self._snapshot()
        self._index = (
            None if self._index_text is None else Index(self.paths.index_file, self._index_text)
        )
        self._refuse_if_folders_vanished()
        names = self._index.sort(self._folders) if self._index else list(self._folders)
        for name in names:
            placement = self._index.placement(name) if self._index else None
            content = self._folders[name].content._replace(placement=placement)
            try:
                scenario = self.identify(content, json.loads(content.text))
            except UNREADABLE as error:
                raise unreadable(str(self.paths.scenarios / name / DOCUMENT), error) from error
            self._add(scenario, lambda index: f"scenarios/{names[index]}")

    def identify(self, content: Content, document: Json) -> Scenario:
        scenario = super().identify(content, document)
        if not document.get("name"):
            raise NotAScenario("it has no `name`")
        check_folder_name(scenario.name)
        return scenario

    def document(self, content: Content) -> Json:
        return with_code(content)

    def revise(self, document: Json, base: Content | None) -> Content:
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        folder = (base and folder_of(base)) or _new_folder(document)
        before = json.loads(base.text) if base and base.files else {}
        if document.get("name") != before.get("name"):
            folder.name = str(document.get("name"))
        document = dict(document)
        for field, name in CODE_FIELDS.items():
            if isinstance(document.get(field), str):
                source = document.pop(field) if field not in before else document[field]
                if source or name in folder.members:
                    folder.put(name, source)
        styled = base if base and base.files else Content(_HARNESS_STYLE)
        return super().revise(document, styled)._replace(files=folder.dump())

    def slots(self, scenario: Scenario) -> set[str]:
        # On some file systems, names that differ only in case or accents are one folder.
        folder = unicodedata.normalize("NFC", _folder_name(scenario.content)).casefold()
        return {scenario.name, f"/{folder}"}

    def losses(self, staying: Collection[str]) -> Iterator[str]:
        leaving = (
            _folder_name(s.content) for key, s in self.scenarios.items() if key not in staying
        )
        if paths := [
            f"{name}/{path}" for name in leaving for path in self._folders[name].dot_files
        ]:
            yield (
                "Dot-files are not part of a scenario, so these go with their folders and are not "
                f"kept: {listed([f'scenarios/{path}' for path in paths])}."
            )
        if stray := self._only_in_index():
            yield (
                f"{self.paths.index_file} lists {listed(stray)}, with no folder and no record in "
                "the ledger. The next write of the index leaves them out."
            )
        if fields := self._fields_only_in_index():
            yield (
                f"{self.paths.index_file} has {listed(fields)} where {DOCUMENT} does not. Writing "
                f"the index leaves that out; to keep a field, put it in {DOCUMENT}."
            )

    def is_unchanged(self) -> bool:
        return self._snapshot() == (self._index_text, self._folders)

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        wanted = {_folder_name(scenario.content): scenario.content for scenario in scenarios}
        files = {}
        if self._index:
            files[self.paths.index_file] = File(self._index.text_for(wanted).encode())
        for name, content in wanted.items():
            files |= render_folder(self.paths.scenarios / name, content)
        return files

    def leftovers(self) -> list[Path]:
        return [self.paths.staging] if os.path.exists(self.paths.staging) else []

    def write(self, scenarios: Sequence[Scenario]) -> None:
        wanted = {_folder_name(scenario.content): scenario.content for scenario in scenarios}
        kept = {
            name
            for name, on_disk in self._folders.items()
            if name in wanted and on_disk.content.is_same_scenario(wanted[name])
        }
        arriving = {name: content for name, content in wanted.items() if name not in kept}
        leaving = [name for name in self._folders if name not in kept]
        index = self._index.text_for(wanted) if self._index else None
        if arriving or leaving or index != self._index_text:
            with writing(self._root):
                try:
                    self._swap(arriving, leaving, None if index == self._index_text else index)
                finally:
                    self.tidy()

    def _only_in_index(self) -> list[str]:
        recorded = {record.name for record in self._recalled.records.values()}
        indexed = self._index.folders() if self._index else []
        return [name for name in indexed if name not in self._folders and name not in recorded]

    def _fields_only_in_index(self) -> list[str]:
        fields: set[str] = set()
        for key, scenario in self.scenarios.items():
            record = self._recalled.records.get(key)
            # An edit may have just taken the field out of the scenario.
            if self._index and (record is None or record.fingerprint == scenario.fingerprint):
                fields |= self._index.extra_fields(_folder_name(scenario.content), scenario.content)
        return sorted(fields)

    def _refuse_if_folders_vanished(self) -> None:
        # Git keeps no empty folder, so a clone of a suite with everything dropped has none.
        had_live = any(record.state == "live" for record in self._recalled.records.values())
        if had_live and not self._tree.is_folder(self.paths.scenarios):
            raise bad_input(
                self.paths.scenarios,
                "the folder is gone. Put it back, or create it empty to remove every scenario.",
            )
        if not self._folders and (stray := self._only_in_index()):
            raise bad_input(
                self.paths.index_file,
                f"it lists {listed(stray)}, but there are no scenario folders. Put them back, "
                "or empty the index.",
            )

    def _swap(self, arriving: dict[str, Content], leaving: list[str], index: str | None) -> None:
        """Build everything aside, so that the suite itself only ever sees renames."""
        paths = self.paths
        # Under a name of its own: an earlier write may have left another user's files there.
        paths.staging.mkdir(exist_ok=True)
        aside = Path(tempfile.mkdtemp(dir=paths.staging))
        new, old = aside / "new", aside / "old"
        new.mkdir()
        old.mkdir()
        for name, content in arriving.items():
            write_folder(new / name, content)
            if name in self._folders:
                _copy_all(self._folders[name].dot_files, paths.scenarios / name, new / name)
        if index is not None:
            require_writable(paths.index_file)
            write_new(aside / "index", [index.encode()], like=paths.index_file)
        self.require_unchanged()
        # The index goes first: after a kill, it is what tells the next rebuild the order.
        if index is not None:
            os.replace(aside / "index", paths.index_file)
        paths.scenarios.mkdir(parents=True, exist_ok=True)
        for name in leaving:
            os.rename(paths.scenarios / name, old / name)
        for name in arriving:
            os.rename(new / name, paths.scenarios / name)
        sync_folder(paths.scenarios)
        sync_folder(paths.index_file.parent)

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        if content.files is None:
            content = self.revise(document, None)
            document = json.loads(content.text)
        elif content.placement and (entry := read_placement(content.placement).index_entry):
            _require_object(json.loads(entry))
        folder = Folder.model_validate_json(content.files or "")
        folder.members.setdefault(DOCUMENT, Member(text=""))
        named = self.dialect.read(document).sub_goals
        folder.refresh_checks({name: sub_goals[name] for name in named if name in sub_goals})
        return content._replace(files=folder.dump()), document

    def _snapshot(self) -> tuple[str | None, dict[str, FolderOnDisk]]:
        root, index, tree = self.paths.scenarios, self.paths.index_file, self._tree
        with reading(root):
            folders = {
                name: read_folder(root / name, tree)
                for name in (tree.names(root) if tree.exists(root) else ())
                if not name.startswith(".")
                and name != BYTECODE
                and (tree.is_link(root / name) or tree.is_folder(root / name))
            }
        return tree.text(index) if tree.exists(index) else None, folders


def _require_object(value: Json) -> None:
    if not isinstance(value, dict):
        raise NotAScenario("its index entry is not a JSON object")


def _new_folder(document: dict[str, Json]) -> Folder:
    if not document.get("name"):
        raise NotAScenario("it has no `name`")
    return Folder(name=str(document["name"]), members={DOCUMENT: Member(text="")})


def _folder_name(content: Content) -> str:
    return str(json.loads(content.files or "")["name"])


def _copy_all(paths: list[str], source: Path, target: Path) -> None:
    for path in paths:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        if (source / path).is_dir() and not (source / path).is_symlink():
            shutil.copytree(source / path, target / path, symlinks=True)
        else:
            shutil.copy2(source / path, target / path, follow_symlinks=False)
