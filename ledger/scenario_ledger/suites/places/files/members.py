"""Which files a path stands for: itself, a folder's, or those that a glob matches."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import Tree
from scenario_ledger.scanning import CODE_SUFFIXES
from scenario_ledger.suites.syntax import has_syntax

_MAGIC = re.compile(r"[*?[]|\{[^{}]*,")
_CHOICE = re.compile(r"\{([^{}]*,[^{}]*)\}")
_NOT_THE_USERS = {"node_modules", "__pycache__"}
_EVERY_FILE = ("**", "*")


class Members(NamedTuple):
    """A file is named by its path from `base`, with forward slashes."""

    tree: Tree
    base: Path
    pattern: tuple[str, ...]  # empty for one file
    only: str = ""  # that file

    def names(self) -> list[str]:
        """Those that are there."""
        with reading(self.base):
            if not self.pattern:
                return [self.only] if self.tree.is_file(self.base / self.only) else []
            found = self._walk("", self.pattern) if self.tree.is_folder(self.base) else ()
            return sorted({name for name in found if self.admits(name)})

    def admits(self, name: str) -> bool:
        """Whether a file of this name would be one of them."""
        if not self.pattern:
            return name == self.only
        is_any_suffix = self.pattern[-1].endswith("*")
        return _matches(name.split("/"), self.pattern) and (has_syntax(name) or not is_any_suffix)

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.base).replace(os.sep, "/")

    def name_for(self, stem: str, suffix: str) -> str:
        """What to call a new file, so that it is likely to be admitted."""
        last = self.pattern[-1]
        return last.replace("*", stem, 1) + (suffix if last.endswith("*") else "")

    def _walk(self, prefix: str, pattern: Sequence[str]) -> Iterator[str]:
        folder, (first, *rest) = self.base / prefix, pattern
        if first == "**":
            yield from self._walk(prefix, rest or ["*"])
        for name in self.tree.names(folder):
            if not _fits(name, first):
                continue
            if first == "**":
                if self.tree.is_folder(folder / name) and not self.tree.is_link(folder / name):
                    yield from self._walk(f"{prefix}{name}/", pattern)
            elif rest:
                if self.tree.is_folder(folder / name):
                    yield from self._walk(f"{prefix}{name}/", rest)
            elif self.tree.is_file(folder / name):
                yield prefix + name


def members_of(path: Path, tree: Tree) -> Members:
    """A name that exists is never a glob."""
    with reading(path):
        if tree.is_folder(path):
            return Members(tree, path, _EVERY_FILE)
        for length, part in enumerate(() if tree.is_file(path) else path.parts):
            if _MAGIC.search(part) and not tree.exists(Path(*path.parts[: length + 1])):
                return Members(tree, Path(*path.parts[:length]), path.parts[length:])
    return Members(tree, path.parent, (), path.name)


def code_members(path: Path, tree: Tree) -> Members:
    """As `members_of`, but a folder or an open-ended glob stands for source files."""
    members = members_of(path, tree)
    if not members.pattern or not members.pattern[-1].endswith("*"):
        return members
    *folders, last = (*members.pattern, "*") if members.pattern[-1] == "**" else members.pattern
    return members._replace(pattern=(*folders, last + "{" + ",".join(CODE_SUFFIXES) + "}"))


def whole_folder(path: Path, tree: Tree) -> Members:
    """For a folder that is not there."""
    return Members(tree, path, _EVERY_FILE)


def _matches(parts: Sequence[str], pattern: Sequence[str]) -> bool:
    if not parts or not pattern:
        return not parts and not pattern
    if pattern[0] == "**" and _matches(parts, pattern[1:] or ["*"]):
        return True
    rest = pattern if pattern[0] == "**" else pattern[1:]
    return _fits(parts[0], pattern[0]) and _matches(parts[1:], rest)


def _fits(name: str, pattern: str) -> bool:
    if name in ("", ".", "..") or (name.startswith(".") and not pattern.startswith(".")):
        return False
    if choice := _CHOICE.search(pattern):
        before, after = pattern[: choice.start()], pattern[choice.end() :]
        return any(_fits(name, before + option + after) for option in choice[1].split(","))
    return name == pattern or (name not in _NOT_THE_USERS and fnmatchcase(name, pattern))
