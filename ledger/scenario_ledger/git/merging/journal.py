"""What a merge has decided, kept in git's folder until all of it is written and staged.

If the merge is killed or its rebuild fails, the next run finishes from here. Deciding again would
take the merge's own writes for a person's, and lose what only the merged ledger holds.
"""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, ValidationError

from scenario_ledger.files.tree import DISK, File
from scenario_ledger.files.writing import replace_file, temporary_for, writing
from scenario_ledger.git.merging.conflict import Conflict
from scenario_ledger.git.merging.outcome import MergeResult
from scenario_ledger.git.merging.sides import Ledger
from scenario_ledger.store.connection import Store

_NAME = "scenario-ledger-merge.json"


class Journal(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", defer_build=True)

    stop: set[str]  # tells this stop of git's from any other
    ledger_holds: set[str]  # the merged ledger's last hash, and its runs
    take: dict[str, str]
    changes: dict[Path, tuple[str | None, File | None]]  # each with the digest that it replaces
    paths: dict[str, set[Path]]  # each suite to rebuild, with its files to stage
    result: MergeResult

    @classmethod
    def left_by(cls, conflict: Conflict, ledger: Path) -> Self | None:
        """That of an earlier run, if it is of this stop and its ledger is in place."""
        with suppress(FileNotFoundError, ValidationError):
            journal = cls.model_validate_json((conflict.git_folder / _NAME).read_bytes())
            if _stop_of(conflict) <= journal.stop:
                with Store.in_memory(ledger) as store:
                    held = Ledger(store)
                return journal if journal.ledger_holds <= {*held.chain.known, *held.runs} else None
        return None

    @classmethod
    def begin(cls, conflict: Conflict, files: Mapping[Path, File | None], **fields: object) -> Self:
        changes = {path: (_digest(path), file) for path, file in files.items()}
        journal = cls.model_validate({"stop": _stop_of(conflict), "changes": changes, **fields})
        replace_file(conflict.git_folder / _NAME, [journal.model_dump_json()])
        return journal

    def end(self, conflict: Conflict, paths: Iterable[Path]) -> list[str]:
        """Stage these all at once."""
        staged = sorted(map(conflict.repository.relative, paths))
        listing = b"".join(os.fsencode(path) + b"\0" for path in staged)
        conflict.repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=listing)
        (conflict.git_folder / _NAME).unlink()
        return staged

    def write_files(self, root: Path) -> None:
        """A file that has changed since is written already, or has been edited."""
        for path, (was, file) in self.changes.items():
            with writing(path):
                if _digest(path) != was:
                    continue
                if file:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    replace_file(path, [file.data], partial(_set_mode, temporary_for(path), file))
                else:
                    path.unlink()
        # Folders that are now empty go too, as with git.
        gone = (path for path, (_, file) in self.changes.items() if not file)
        for folder in sorted({up for path in gone for up in path.parents}, reverse=True):
            if root in folder.parents and folder != Path.cwd() and folder.name != "scenarios":
                with suppress(OSError):
                    folder.rmdir()


def _stop_of(conflict: Conflict) -> set[str]:
    """It only shrinks as files are settled."""
    notes = [conflict.git_folder / name for name in ("MERGE_MSG", "AUTO_MERGE")]
    return {
        str(conflict.repository.commit("HEAD")),
        *(str(note.stat().st_mtime_ns) for note in notes if note.exists()),
        *(blob.id for stages in conflict.unmerged.values() for blob in stages.values()),
    }


def _digest(path: Path) -> str | None:
    return hashlib.sha256(DISK.read(path)).hexdigest() if path.is_file() else None


def _set_mode(path: Path, file: File) -> None:
    if file.mode & stat.S_IXUSR:
        mode = path.stat().st_mode
        path.chmod(mode | (mode & 0o444) >> 2)
