"""A local folder, which git ignores, for files that the ledger must not hold or does not have.

Files come and go by renames alone, so after a kill each is whole, either here or in its scenario.
"""

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path

from scenario_ledger.files.tree import Tree
from scenario_ledger.files.writing import move, replace_file, sync_folder, temporary_for
from scenario_ledger.keys import derive_key
from scenario_ledger.model import Record, Scenario, sha256

_IGNORE_ALL = "# Kept by scenario-ledger for this clone alone. Some of it may be secret.\n*\n"


class LocalFileStash:
    def __init__(self, root: Path, tree: Tree) -> None:
        self._root, self._tree = root, tree
        self._ignore_file = root / ".gitignore"
        self._waiting = root / "waiting"  # by key, until the scenario is back
        self.replaced = root / "replaced"  # for the user to look through

    def waiting(self, key: str) -> Path:
        """By key, not by folder name, which another scenario may take meanwhile."""
        return self._waiting / f"{derive_key(key)[:60]}-{sha256(key)[:12]}"

    def due(
        self,
        scenarios: Mapping[str, Scenario],
        records: Mapping[str, Record],
        new_keys: Mapping[str, str],
    ) -> dict[str, Scenario]:
        """Each key whose files can stop waiting, with the scenario that gets them.

        After a key was renamed, perhaps in another clone, the scenario is found by its name.
        """
        due = {}
        keys = {**records, **scenarios} if self._tree.is_folder(self._waiting) else {}
        for key in (key for key in keys if self._tree.is_folder(self.waiting(key))):
            heir = scenarios.get(key) or scenarios.get(new_keys.get(key, key))
            if heir is None and records[key].state == "removed":
                heir = next((s for s in scenarios.values() if s.name == records[key].name), None)
            if heir:
                due[key] = heir
        return due

    def take(self, key: str, folder: Path, paths: Iterable[str]) -> None:
        """Move these paths out of a scenario's folder, to wait for it."""
        for path in paths:
            self._prepare(self._waiting)
            target = self.waiting(key) / path
            for parent in reversed(Path(path).parents):  # each no more open than it was
                mode = stat.S_IMODE((folder / parent).stat().st_mode) | stat.S_IRWXU
                (self.waiting(key) / parent).mkdir(mode, exist_ok=True)
            if os.path.lexists(target):
                self.keep(target, f"{folder.name}-{target.name}")
            _move_durably(folder / path, target)

    def give_back(self, key: str, folder: Path) -> None:
        """Where the folder has a file of the same name, that one stays."""
        self._merge(self.waiting(key), folder, folder.name)

    def keep(self, path: Path, name: str) -> None:
        """Move a file or a folder that would otherwise be lost to `replaced`."""
        self._prepare(self.replaced, stat.S_IRWXU)
        targets = (self.replaced / f"{name[:60]}.{number}" for number in count(1))
        _move_durably(path, next(target for target in targets if not os.path.lexists(target)))

    def remove_if_empty(self) -> None:
        if self._root.exists():
            for folder in (self._waiting, self.replaced):
                with suppress(OSError):
                    folder.rmdir()
            own = (self._ignore_file, temporary_for(self._ignore_file))
            if set(os.listdir(self._root)) <= {path.name for path in own}:
                for path in own:
                    path.unlink(missing_ok=True)
                self._root.rmdir()

    def _merge(self, source: Path, target: Path, owner: str) -> None:
        for name in os.listdir(source):
            if not os.path.lexists(target / name):
                _move_durably(source / name, target / name)
            elif all(stat.S_ISDIR(os.lstat(at / name).st_mode) for at in (source, target)):
                self._merge(source / name, target / name, owner)
            else:
                self.keep(source / name, f"{owner}-{name}")
        source.rmdir()

    def _prepare(self, folder: Path, mode: int = 0o777) -> None:
        """Git must ignore the folder before anything is in it."""
        if not self._ignore_file.exists():
            self._root.mkdir(exist_ok=True)
            replace_file(self._ignore_file, [_IGNORE_ALL])
        folder.mkdir(mode, exist_ok=True)


def _move_durably(source: Path, target: Path) -> None:
    move(source, target)
    sync_folder(target.parent)
