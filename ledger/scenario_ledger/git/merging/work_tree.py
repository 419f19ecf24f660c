"""A suite's files in the work tree during a conflict: a person's edits to them, and ours."""

import os
import re
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.files.writing import sync_folder, temporary_for, write_new, writing
from scenario_ledger.git.merging.sides import Side, Whereabouts
from scenario_ledger.git.merging.texts import Files, paths_of
from scenario_ledger.repository.objects import Repository
from scenario_ledger.wording import listed

_MARKER = re.compile(rb"^(<{7,}|>{7,}) ", re.MULTILINE)
_UNREADABLE = "but did not read as a suite, so the merge replaced it"


class WorkTree:
    """`edited` has the files that are neither as git left them nor as any side has them."""

    def __init__(self, where: Whereabouts, sides: Sequence[Side], as_left: Tree | None) -> None:
        self.managed: set[Path] = set()
        for side in sides:
            self.managed |= paths_of(side.place) if side.place else set()
        known = [tree for tree in (as_left, *(side.tree for side in sides)) if tree]
        self.edited = {path for path in self.managed if _is_new(path, known)}
        self.side: Side | None = None
        is_one_file = where.suite is not None and os.path.isfile(where.suite.path)
        if self.edited or len(self.managed) > 1 or not is_one_file:  # there may be new files
            with suppress(LedgerError):
                found = Side(sides[0].ledger, where, DISK)
                others = paths_of(found.place) - self.managed if found.place else set()
                self.edited |= {path for path in others if _is_new(path, known)}
                if self.edited and not any(_MARKER.search(DISK.read(p)) for p in self.edited):
                    self.side = found

    def write(
        self, files: Files, overruled: Sequence[str], repository: Repository
    ) -> tuple[list[Path], list[str]]:
        """Make the suite these files. Returns the paths that changed, and warnings."""
        arriving = [path for path, file in files.items() if not _holds(path, file)]
        leaving = [path for path in self.managed - files.keys() if os.path.lexists(path)]
        overwritten = sorted(self.edited & {*arriving, *leaving})
        if not self.side:
            warnings = [_set_aside(path, _UNREADABLE, repository) for path in overwritten]
        else:
            why = f"and the merge has {listed(overruled)} as the other side left it"
            warnings = [_set_aside(path, why, repository) for path in overwritten if overruled]
        for path in arriving:
            _replace(path, files[path])
        for path in leaving:
            with writing(path):
                path.unlink()
        _prune(leaving, repository.root)
        return [*arriving, *leaving], warnings


def _is_new(path: Path, known: Iterable[Tree]) -> bool:
    if not path.is_file():
        return False
    data = DISK.read(path)
    return not any(_same(tree.read(path), data) for tree in known if tree.is_file(path))


def _same(stored: bytes, checked_out: bytes) -> bool:
    """Git may convert line ends on checkout."""
    return stored == checked_out or stored == checked_out.replace(b"\r\n", b"\n")


def _holds(path: Path, file: File) -> bool:
    return path.is_file() and _same(file.data, DISK.read(path))


def _set_aside(path: Path, why: str, repository: Repository) -> str:
    kept = repository.run("hash-object", "-w", "--no-filters", "--", str(path)).strip()
    return (
        f"{os.path.relpath(path)} had edits of yours, {why}. "
        f"`git show {kept[:12]}` prints it as it was."
    )


def _replace(path: Path, file: File) -> None:
    temporary = temporary_for(path)
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary.unlink(missing_ok=True)
        write_new(temporary, [file.data], like=path)
        if file.mode & stat.S_IXUSR:
            mode = temporary.stat().st_mode
            temporary.chmod(mode | (mode & 0o444) >> 2)
        os.replace(temporary, os.path.realpath(path))
        sync_folder(path.parent)


def _prune(deleted: Iterable[Path], root: Path) -> None:
    """Remove folders that are now empty, as git would."""
    folders = {folder for path in deleted for folder in path.parents if root in folder.parents}
    for folder in sorted(folders, reverse=True):
        if folder != Path.cwd() and folder.name != "scenarios":
            with suppress(OSError):
                folder.rmdir()
