"""Trees that a suite can be read from without being on disk."""

import errno
import glob
import os
import stat
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import DISK, Held, HeldTree, Tree
from scenario_ledger.repository.objects import Object, Repository
from scenario_ledger.suites.suite import Suite, is_gone


class CommitTree(Tree):
    """A commit's files. `moved` maps a path of today to the one that it had in that commit."""

    def __init__(
        self, repository: Repository, commit: str, moved: Mapping[Path, Path] | None = None
    ) -> None:
        self._repository = repository
        self._root = repository.root_of(commit)
        self._moved = {
            self._repository.relative(new): self._repository.relative(old)
            for new, old in (moved or {}).items()
        }
        self.consulted: dict[str, Object | None] = {}

    def find(self, path: Path) -> Object | None:
        relative = self._repository.relative(path)
        for new, old in self._moved.items():
            if relative == new or relative.startswith(f"{new}/"):
                relative = old + relative.removeprefix(new)
                break
        self.consulted[relative] = found = self._repository.find(self._root, relative)
        return found

    def content_id(self, path: Path) -> str | None:
        return found.id if (found := self.find(path)) else None

    def mode(self, path: Path) -> int | None:
        found = self.find(path)
        return found and found.mode | (0o755 if stat.S_ISDIR(found.mode) else 0)

    def is_file(self, path: Path) -> bool:
        return stat.S_ISREG(self.mode(path) or 0)

    def is_folder(self, path: Path) -> bool:
        return stat.S_ISDIR(self.mode(path) or 0)

    def names(self, folder: Path) -> list[str]:
        found = self.find(folder)
        return sorted(self._repository.folder(found.id)) if found and self.is_folder(folder) else []

    def read(self, path: Path) -> bytes:
        with reading(path):
            if not (found := self.find(path)) or not stat.S_ISREG(found.mode):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        return self._repository.data(found.id)


class Overlay(Tree):
    """Another tree with some files replaced, or deleted with None."""

    def __init__(self, under: Tree, files: Mapping[Path, Held | None]) -> None:
        self._under = under
        self._over = HeldTree({path: file for path, file in files.items() if file})
        deleted = [Path(os.path.abspath(path)) for path, file in files.items() if not file]
        self._deleted = set(map(str, deleted))
        self._thinned = {str(folder) for path in deleted for folder in path.parents}

    def mode(self, path: Path) -> int | None:
        return self._holder(path).mode(path)

    def is_file(self, path: Path) -> bool:
        return self._holder(path).is_file(path)

    def is_folder(self, path: Path) -> bool:
        return self._holder(path).is_folder(path)

    def size(self, path: Path) -> int:
        return self._holder(path).size(path)

    def read(self, path: Path) -> bytes:
        return self._holder(path).read(path)

    def names(self, folder: Path) -> list[str]:
        under = self._under.names(folder) if self._under.is_folder(folder) else []
        names = {*under, *self._over.names(folder)}
        return sorted(name for name in names if self.mode(folder / name) is not None)

    def _holder(self, path: Path) -> Tree:
        name = os.path.abspath(path)
        if name in self._deleted or self._over.exists(path):
            return self._over
        return self._over if name in self._thinned and not self.names(path) else self._under


class _OnDisk(NamedTuple):
    path: Path

    @property
    def data(self) -> bytes:
        return DISK.read(self.path)

    @property
    def mode(self) -> int:
        return self.path.stat().st_mode


def with_disk(tree: Tree, paths: Iterable[Path]) -> Tree:
    """A tree with these files as they are on disk. Each is read only if it is asked for."""
    return Overlay(tree, {path: _OnDisk(path) if path.is_file() else None for path in paths})


def is_there(suite: Suite, tree: Tree) -> bool:
    """Whether the tree has anything at a suite's path, which may be a glob."""
    return not is_gone(suite.path, tree)


def fixed_part(suite: Suite) -> Path:
    """The suite's file or folder, or the folder that its glob starts from."""
    path = Path(os.path.abspath(suite.path))
    if os.path.exists(path):
        return Path(os.path.realpath(path))
    return Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))
