"""What a merge has decided, kept in git's folder until all of it is written and staged.

If the merge is killed or its rebuild fails, the next run finishes from here. Deciding again would
take the merge's own writes for a person's, and lose what only the merged ledger holds.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from scenario_ledger.files.tree import DISK, File
from scenario_ledger.files.writing import (
    replace_file,
    sync_folder,
    temporary_for,
    write_new,
    writing,
)
from scenario_ledger.git.merging.conflict import Conflict
from scenario_ledger.git.merging.outcome import MergeResult
from scenario_ledger.git.merging.sides import Ledger
from scenario_ledger.store.connection import Store

_NAME = "scenario-ledger-merge.json"


class _Change(NamedTuple):
    replaces: str | None  # the digest of the file as the merge found it
    file: File | None


class Journal(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    stop: set[str]  # tells this stop of git's from any other
    ledger_holds: set[str]  # the merged ledger's last hash, and its runs
    take: dict[str, str]
    changes: dict[Path, _Change]
    paths: dict[str, set[Path]]  # each suite to rebuild, with its files to stage
    result: MergeResult

    @classmethod
    def left_by(cls, conflict: Conflict, ledger: Path) -> Self | None:
        """That of an earlier run, if it is of this stop and its ledger is in place."""
        with suppress(FileNotFoundError, ValidationError):
            journal = cls.model_validate_json((conflict.git_folder / _NAME).read_bytes())
            if stop_of(conflict) <= journal.stop:
                with Store.in_memory(ledger) as store:
                    held = Ledger(store)
                return journal if journal.ledger_holds <= {*held.chain.known, *held.runs} else None
        return None

    def save(self, conflict: Conflict) -> None:
        replace_file(conflict.git_folder / _NAME, [self.model_dump_json()])

    def remove(self, conflict: Conflict) -> None:
        (conflict.git_folder / _NAME).unlink()

    def write_files(self, root: Path) -> None:
        """A file that has changed since is written already, or has been edited."""
        due = {path: file for path, (was, file) in self.changes.items() if _digest(path) == was}
        for path, file in due.items():
            with writing(path):
                _replace(path, file) if file else path.unlink()
        for folder in {path.parent for path in due}:
            sync_folder(folder)
        _prune((path for path, change in self.changes.items() if not change.file), root)


def changes_of(files: Mapping[Path, File | None]) -> dict[Path, _Change]:
    return {path: _Change(_digest(path), file) for path, file in files.items()}


def stop_of(conflict: Conflict) -> set[str]:
    """It only shrinks as files are settled."""
    notes = [conflict.git_folder / name for name in ("MERGE_MSG", "AUTO_MERGE")]
    return {
        str(conflict.repository.commit("HEAD")),
        *(str(note.stat().st_mtime_ns) for note in notes if note.exists()),
        *(blob.id for stages in conflict.unmerged.values() for blob in stages.values()),
    }


def _digest(path: Path) -> str | None:
    return hashlib.sha256(DISK.read(path)).hexdigest() if path.is_file() else None


def _replace(path: Path, file: File) -> None:
    temporary = temporary_for(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary.unlink(missing_ok=True)
    write_new(temporary, [file.data], like=path)
    if file.mode & stat.S_IXUSR:
        mode = temporary.stat().st_mode
        temporary.chmod(mode | (mode & 0o444) >> 2)
    os.replace(temporary, os.path.realpath(path))


def _prune(deleted: Iterable[Path], root: Path) -> None:
    """Remove folders that are now empty, as git would."""
    folders = {folder for path in deleted for folder in path.parents if root in folder.parents}
    for folder in sorted(folders, reverse=True):
        if folder != Path.cwd() and folder.name != "scenarios":
            with suppress(OSError):
                folder.rmdir()
