"""A project's files: which there are, their bytes and outlines, and which could not be read."""

import json
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.repository import LFS_POINTER, git
from scenario_ledger.scanning.code import Code
from scenario_ledger.scanning.data import DATA_SYNTAXES, Unreadable
from scenario_ledger.scanning.languages import LANGUAGES
from scenario_ledger.scanning.outline import Node, word_set
from scenario_ledger.scanning.paths import Role, role_of, suffix_of

Progress = Callable[[str], object]

LARGEST_CODE = 1024**2
LARGEST_DATA = 16 * 1024**2
LARGEST_SEARCHED = 64 * 1024**2
_ALL_PARSED = 512 * 1024
_SUBMODULE = 0o160000
_NEVER_ENTERED = word_set(".git .hg node_modules __pycache__ site-packages .venv venv .tox target")
_GENERATED = re.compile(
    rb"^\W*(?:@generated|code generated .*do not edit|.*\bgenerated\b.*\bdo not (?:edit|modify)"
    rb"|(?:this (?:file|code) (?:is|was) )?auto-?generated\b)",
    re.IGNORECASE | re.MULTILINE,
)
_HEADER_BYTES = 400
_MINIFIED_LINE = 500  # bytes, on average
_RUST_TESTS = re.compile(rb"^#\[cfg\(test\)\]\s*mod \w+ \{.*?^\}", re.DOTALL | re.MULTILINE)


class File:
    """One file's text, parsed only if somebody asks. `path` starts at the project's root."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.language = LANGUAGES.get(suffix_of(path))
        self.role = role_of(path, is_code=self.language is not None)
        self.problem: str | None = None  # why it, or a part of it, was not read
        if (encoding := json.detect_encoding(data)) != "utf-8":
            data = data.decode(encoding, errors="replace").encode()
        if self.role is Role.SOURCE and path.endswith(".rs"):
            data = _RUST_TESTS.sub(lambda tests: b"\n" * tests[0].count(b"\n"), data)
        self.data = data
        self.memory: dict[object, Any] = {}  # what readers made of it, for the next commit

    @property
    def is_outlined(self) -> bool:
        return self.language is not None or suffix_of(self.path) in DATA_SYNTAXES

    @cached_property
    def lowered(self) -> bytes:
        return self.data.lower()

    @cached_property
    def code(self) -> Code | None:
        """None for data, and for code that is not for people to read."""
        if self.language is None or self.is_machine_made():
            return None
        code = Code(self.data, self.language)
        if line := code.bad_line():
            self.problem = f"line {line} does not parse, so what is near it may be missed"
        return code

    @cached_property
    def outline(self) -> Node | None:
        if self.language:
            return self.code.outline() if self.code else None
        try:
            if self.data.startswith(LFS_POINTER):
                raise Unreadable("it is in Git LFS, and not fetched")
            if len(self.data) > LARGEST_DATA:
                raise Unreadable(_too_large(LARGEST_DATA))
            return DATA_SYNTAXES[suffix_of(self.path)](self.data) if self.data.strip() else None
        except Unreadable as error:
            self.problem = str(error)
        except RecursionError:
            self.problem = "it is nested too deeply"
        return None

    def line_at(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def is_machine_made(self) -> bool:
        """If so, `problem` says how."""
        data, header = self.data, self.data[:_HEADER_BYTES]
        if len(data) > LARGEST_CODE:
            self.problem = _too_large(LARGEST_CODE)
        elif ".min." in self.path or len(data) > _MINIFIED_LINE * (data.count(b"\n") + 4):
            self.problem = "it is minified"
        elif b"generated" in header.lower() and _GENERATED.search(header):
            self.problem = "it is generated"
        else:
            return False
        return True


class _Folder(NamedTuple):
    content_id: str | None
    files: dict[str, str | None]  # all that are under it, each with its content's id
    unseen: dict[str, str]


# Commit after commit of one project is read, and few of its files change between two.
_last_folders: dict[tuple[Path, str], _Folder] = {}
_last_files: dict[tuple[Path, str], tuple[str, File | None]] = {}


class Project:
    """What git tracks or would track under `root`; outside git, or in another tree, all of it.

    `root` may be one file.
    """

    def __init__(self, root: Path, tree: Tree = DISK, progress: Progress | None = None) -> None:
        self.root = root if tree.is_folder(root) else root.parent
        self.tree = tree
        self.progress = progress or (lambda _: None)
        self.unseen: dict[str, str] = {}  # paths whose bytes could not be had at all, and why
        self._files: dict[str, File | None] = {}
        self._content_ids: dict[str, str | None] = {}
        self.paths = sorted(set(self._list("") if root == self.root else [root.name]))

    @cached_property
    def files(self) -> list[File]:
        """Those that an outline can be made of, but for docs, results and other people's code."""
        found = []
        for number, path in enumerate(self.paths):
            if not number % 500:
                self.progress(f"Reading files: {number:,} of {len(self.paths):,}")
            is_code = (suffix := suffix_of(path)) in LANGUAGES
            if not is_code and suffix not in DATA_SYNTAXES:
                continue
            is_own = role_of(path, is_code=is_code) in (Role.SOURCE, Role.TEST, Role.EVAL)
            if is_own and (file := self.file(path)):
                found.append(file)
        return found

    @cached_property
    def own_names(self) -> frozenset[str]:
        """What its folders and modules are called."""
        return frozenset(part.partition(".")[0] for path in self.paths for part in path.split("/"))

    def watched(self, doing: str) -> Iterator[File]:
        """`files`, with progress."""
        for number, file in enumerate(self.files):
            if not number % 100:
                self.progress(f"{doing}: {number:,} of {len(self.files):,} files")
            yield file

    def check_syntax(self) -> None:
        """Note the code that cannot be read, though nothing in it hinted at tools or cases.

        In a large project, parsing all of it would take many times longer than the rest of a scan.
        """
        code = [file for file in self.files if file.language and not file.is_machine_made()]
        if sum(len(file.data) for file in code) <= _ALL_PARSED:
            for file in code:
                _ = file.code

    def file(self, path: str) -> File | None:
        if path not in self._files:
            content_id = self._content_ids.get(path)
            last_id, file = _last_files.get((self.root, path), ("", None))
            if last_id != content_id:
                file = self._read(path)
            if content_id and file:
                _last_files[self.root, path] = content_id, file
            self._files[path] = file
        return self._files[path]

    def not_read(self) -> dict[str, str]:
        """So far: a file that nobody asked to parse has no problem yet."""
        problems = {f.path: f.problem for f in self._files.values() if f and f.problem}
        return dict(sorted((self.unseen | problems).items()))

    def _read(self, path: str) -> File | None:
        where = self.root / path
        try:
            mode = self.tree.mode(where) or 0
            if stat.S_ISLNK(mode):
                self.unseen |= self._link_out(path)
            if not stat.S_ISREG(mode):
                return None
            if self.tree is DISK and self.tree.size(where) > LARGEST_SEARCHED:
                self.unseen[path] = _too_large(LARGEST_SEARCHED)
                return None
            return File(path, self.tree.read(where))
        except (OSError, CannotRun) as error:
            cause = error.__cause__ or error
            self.unseen[path] = f"it cannot be read: {getattr(cause, 'strerror', cause)}"
            return None

    def _link_out(self, path: str) -> dict[str, str]:
        """What a link within the project leads to is read under its own name."""
        if self.tree is DISK and not Path(os.path.realpath(self.root / path)).is_relative_to(
            self.root.resolve()
        ):
            return {path: "it is a link that leads outside, and was not followed"}
        return {}

    def _list(self, folder: str) -> Iterable[str]:
        asked = ("ls-files", "-zt", "--stage", "--cached", "--others", "--exclude-standard")
        listing = git(self.root / folder, *asked) if self.tree is DISK else None
        if listing:
            return self._listed(folder, os.fsdecode(listing))
        walked = self._walk(folder)
        self.unseen |= walked.unseen
        self._content_ids |= walked.files
        return walked.files

    def _listed(self, folder: str, listing: str) -> Iterator[str]:
        for entry in listing.split("\0")[:-1]:
            is_tracked = entry[0] != "?"
            path = folder + (entry.partition("\t")[2] if is_tracked else entry[2:])
            mode = int(entry[2:8], 8) if is_tracked else self.tree.mode(self.root / path) or 0
            if entry[0] == "S" and not os.path.lexists(self.root / path):
                self.unseen[path] = "it is outside the sparse checkout"
            elif mode == _SUBMODULE and not os.path.exists(self.root / path / ".git"):
                self.unseen[path] = "it is a submodule that is not checked out"
            elif mode == _SUBMODULE or stat.S_ISDIR(mode):
                yield from self._list(path.rstrip("/") + "/")
            elif stat.S_ISLNK(mode):
                self.unseen |= self._link_out(path)
            else:
                yield path

    def _walk(self, folder: str) -> _Folder:
        found = _Folder(self.tree.content_id(self.root / folder), {}, {})
        last = _last_folders.get((self.root, folder))
        if last and last.content_id == found.content_id:
            return last
        try:
            names = self.tree.names(self.root / folder)
        except OSError as error:
            names = []
            found.unseen[folder.rstrip("/") or "."] = f"it cannot be read: {error.strerror}"
        for name in names:
            path = folder + name
            mode = self.tree.mode(where := self.root / path) or 0
            if mode == _SUBMODULE:
                found.unseen[path] = "it is a submodule"
            elif stat.S_ISLNK(mode):
                found.unseen.update(self._link_out(path))
            elif stat.S_ISREG(mode):
                found.files[path] = self.tree.content_id(where)
            elif stat.S_ISDIR(mode) and name not in _NEVER_ENTERED:
                inner = self._walk(f"{path}/")
                found.files.update(inner.files)
                found.unseen.update(inner.unseen)
        if found.content_id:
            _last_folders[self.root, folder] = found
        return found


def _too_large(limit: int) -> str:
    return f"it is over {limit // 1024**2} MiB"
