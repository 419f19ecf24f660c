"""The work tree where git stopped: its result, a person's edits to that, and unrelated work."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.git.merging.conflict import Conflict
from scenario_ledger.git.trees import with_disk
from scenario_ledger.repository.objects import Repository
from scenario_ledger.wording import listed

_MARKER = re.compile(rb"^(?:<{7,}|>{7,}|\|{7,}) .*", re.MULTILINE)
_DIVIDER = re.compile(rb"={7,}")


class WorkTree:
    """Only two kinds of unstaged change belong to the merge: those to files still in conflict, and
    a stash's untracked files. `tree` is git's index with these. Any other is `uncommitted`.
    """

    def __init__(self, conflict: Conflict, *, is_settled: bool) -> None:
        self.conflict = conflict
        status = unstaged_changes(conflict.repository)
        untracked = {path for path, letter in status.items() if letter in "?A"}
        stash = conflict.stashed_untracked()
        popped = {p for p in untracked if stash.is_file(p) and _read(stash, p) == _read(DISK, p)}
        own = popped if is_settled else popped | (conflict.stopped_at & status.keys())
        self.touched = conflict.touched() | popped
        self.uncommitted, self.untracked = status.keys() - own, untracked - own
        self.tree = with_disk(conflict.index, own)
        self._as_left = conflict.as_git_left_it()

    def is_edited(self, path: Path, sides: Collection[Tree]) -> bool:
        """Whether a file that git touched is neither as git left it nor as a side has it."""
        data = _read(self.tree, path)
        as_left = _read(self._as_left, path) if self._as_left else None
        if self._as_left and data == as_left:
            return False
        if data in (known := [_read(side, path) for side in sides]):
            return False
        markers = _MARKER.findall(data or b"")
        if not data or not markers or markers == _MARKER.findall(as_left or b""):
            return True
        # Git kept no copy of these markers, but it wrote only lines that a side has.
        lines = {line for text in (*known, as_left) if text for line in text.splitlines()}
        lines.update(markers)
        return any(line not in lines and not _DIVIDER.fullmatch(line) for line in data.splitlines())

    def changes_for(self, suites: Iterable[Mapping[Path, File | None]]) -> dict[Path, File | None]:
        """The files that differ from the disk. Refuses to replace what git does not know of."""
        changes: dict[Path, File | None] = {}
        for path, file in (item for files in suites for item in files.items()):
            is_change = _read(DISK, path) != (file and _with_lf(file.data))
            if is_change and changes.setdefault(path, file) != file:
                why = f"Two suites share {named([path])}, and each merges it differently."
                advice = "Settle it by hand, then run this again."
                raise Refused("merge_conflict", why, advice, untouched=True)
        refuse_uncommitted([p for p in changes if _read(DISK, p) != _read(self.tree, p)])
        return {path: file and _with_line_ends_of(path, file) for path, file in changes.items()}


def unstaged_changes(repository: Repository) -> dict[Path, str]:
    """Git's letter for each file that differs from the index. An untracked one has `?` or `A`."""
    return {path: code[1] for path, code in repository.status().items() if code[1] != " "}


def has_markers(path: Path) -> bool:
    return path.is_file() and bool(_MARKER.search(DISK.read(path)))


def named(paths: Iterable[Path]) -> str:
    return listed(sorted(os.path.relpath(path) for path in paths))


def refuse_uncommitted(paths: Collection[Path], advice: str = "") -> None:
    if paths:
        raise Refused(
            "uncommitted_work",
            f"The merge would record or overwrite uncommitted work in {named(paths)}.",
            advice
            or "To keep it out, move it elsewhere, and `git restore` a file that git tracks. To "
            "make it part of the merge, `git add --force` it. Then run this again.",
            untouched=True,
        )


def _read(tree: Tree, path: Path) -> bytes | None:
    return _with_lf(tree.read(path)) if tree.is_file(path) else None


def _with_line_ends_of(path: Path, file: File) -> File:
    """A file that git checked out with CRLF keeps them, though it was merged with LF."""
    was = DISK.read(path) if path.is_file() else b""
    is_converted = was.count(b"\r\n") == was.count(b"\n") > 0 and b"\r" not in file.data
    return File(file.data.replace(b"\n", b"\r\n"), file.mode) if is_converted else file


def _with_lf(data: bytes) -> bytes:
    """Git may convert line ends on checkout."""
    return data.replace(b"\r\n", b"\n")
