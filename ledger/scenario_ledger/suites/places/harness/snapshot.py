"""Reading a harness folder's index and scenario folders, and asking git which files count."""

import json
import os
import stat
import unicodedata
from collections import defaultdict
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Content
from scenario_ledger.repository import git
from scenario_ledger.suites.dialects.scenarios import HARNESS
from scenario_ledger.suites.places.harness_paths import HarnessPaths
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite
from scenario_ledger.suites.scenario_folder.disk import FolderOnDisk, read_folder, walk
from scenario_ledger.suites.scenario_folder.stored import BYTECODE, DOCUMENT, files_of, is_hidden


class Snapshot(NamedTuple):
    index_text: str | None
    folders: dict[str, FolderOnDisk]
    # Folders that hold only ignored files, as git leaves them when it deletes a scenario.
    remnants: dict[str, list[str]]


def folded(name: str) -> str:
    """On some file systems, names that differ only in case or accents are one folder."""
    return unicodedata.normalize("NFC", name).casefold()


class SnapshotTaker:
    """Git is asked only if there is a dot-file, and then once for the whole suite."""

    def __init__(self, paths: HarnessPaths, tree: Tree, stored: StoredSuite) -> None:
        self.paths, self.tree, self.stored = paths, tree, stored
        self._root, self._index_file = paths.scenarios, paths.index_file
        self._dot_files: dict[str, set[str]] = {}

    def take(self) -> Snapshot:
        root, tree = self._root, self.tree
        with reading(root):
            names = [
                name
                for name in (tree.names(root) if tree.exists(root) else ())
                if not is_hidden(name)
                and name != BYTECODE
                and (tree.is_link(root / name) or tree.is_folder(root / name))
            ]
            remnants = {name: self._top_of(name) for name in self._remnants_among(names)}
            folders = {name: self._read(name) for name in names if name not in remnants}
        index_text = tree.text(self._index_file) if tree.exists(self._index_file) else None
        return Snapshot(index_text, folders, remnants)

    def _read(self, name: str) -> FolderOnDisk:
        path = self._root / name
        folder = read_folder(path, self.tree, self._dot_files.get(name, ()))
        if folder.local and name not in self._dot_files:
            self._dot_files[name] = self._tracked[name] | self._already_stored(name, folder.content)
            if self._dot_files[name]:
                return self._read(name)
        return folder

    @cached_property
    def _tracked(self) -> dict[str, set[str]]:
        """The dot-files that git tracks, by folder. Any other tree holds only tracked files."""
        if self.tree is DISK:
            paths = os.fsdecode(git(self._root, "ls-files", "-z") or b"").split("\0")
        else:
            paths = [path for path, _ in walk(self.tree, self._root)]
        tracked = defaultdict(set)
        for path in filter(is_hidden, paths):
            name, _, inside = path.partition("/")
            tracked[name].add(inside)
        return tracked

    def _already_stored(self, name: str, content: Content) -> set[str]:
        """A restored dot-file is untracked until someone adds it, but the ledger has its bytes."""
        with suppress(*UNREADABLE):
            if record := self.stored.records.get(HARNESS.read(json.loads(content.text)).key):
                return {
                    path
                    for path, data in files_of(self.stored.content(record)).items()
                    if is_hidden(path)
                    and self.tree.is_file(file := self._root / name / path)
                    and self.tree.read(file) == data
                }
        return set()

    def _remnants_among(self, names: list[str]) -> list[str]:
        visible = {
            name: self._visible_files(name)
            for name in names
            if not self.tree.is_link(self._root / name)
            and self.tree.mode(self._root / name / DOCUMENT) is None
        }
        ignored = self._ignored(
            [
                f"{name}/{path}"
                for name in visible
                if visible[name]
                for path in (*visible[name], DOCUMENT)
            ]
        )
        # Where git would ignore scenario.json too, its ignoring the rest says nothing.
        return [
            name
            for name, paths in visible.items()
            if all(f"{name}/{path}" in ignored for path in paths)
            and f"{name}/{DOCUMENT}" not in ignored
        ]

    def _visible_files(self, name: str) -> list[str]:
        found = walk(self.tree, self._root / name, lambda folder: not is_hidden(folder))
        return [path for path, status in found if not (is_hidden(path) or stat.S_ISDIR(status))]

    def _ignored(self, paths: list[str]) -> set[str]:
        if not paths or self.tree is not DISK:
            return set()
        asked = os.fsencode("".join(f"./{path}\0" for path in paths))
        answer = git(self._root, "check-ignore", "-z", "--stdin", stdin=asked) or b""
        return {path.removeprefix("./") for path in os.fsdecode(answer).split("\0")}

    def _top_of(self, name: str) -> list[str]:
        return [path for path in self.tree.names(self._root / name) if path != BYTECODE]
