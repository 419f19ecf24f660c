"""Reading a scenario's folder from a tree, and writing it to disk."""

import json
import os
import stat
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scenario_ledger import limits
from scenario_ledger.files.input_errors import bad_input, reading, too_large
from scenario_ledger.files.reading import BOM
from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.files.writing import sync_folder, write_new
from scenario_ledger.model import Content, NotAScenario
from scenario_ledger.suites.scenario_folder.stored import (
    BYTECODE,
    DOCUMENT,
    Entry,
    Folder,
    entries_of,
    files_of,
    folder_name,
    folder_name_for,
    is_hidden,
    is_storable,
)

# A ledger may come from anyone, so it never makes a program that runs as its owner.
_RUNS_AS_OWNER = stat.S_ISUID | stat.S_ISGID


class FolderOnDisk(NamedTuple):
    content: Content
    local: list[str]  # the files and folders that the content leaves out


def read_folder(
    path: Path, tree: Tree = DISK, dot_files: Collection[str] = (), name: str | None = None
) -> FolderOnDisk:
    """Of the folder's dot-files, the content has only those in `dot_files`."""
    refuse_link(path, tree)
    with reading(path):
        entries, local = _read_entries(path, tree, set(filter(is_storable, dot_files)))
        files = Folder(name or path.name, entries).dump()
    if (data := entries.get(DOCUMENT, Entry()).data) is None:
        advice = "Put it back, or delete the folder to remove the scenario."
        raise bad_input(path, f"there is no {DOCUMENT}.", advice)
    with reading(path / DOCUMENT):
        return FolderOnDisk(Content(data.decode().removeprefix(BOM), files), sorted(local))


def mended_folder(path: Path, name: str, base: Content | None) -> Content:
    """The folder at `path` as new content for the scenario `name`, whose last content is `base`.

    It keeps the folder name that `base` had, unless the scenario has a new name. Of its dot-files,
    it has only those that `base` had, since any other may be a secret.
    """
    dot_files: list[str] = []
    folder = folder_name_for(name)
    if base and base.files:
        # Unreadable content can be mended too.
        with suppress(NotAScenario, ValueError, AttributeError):
            dot_files = list(files_of(base))
            if json.loads(base.text).get("name") == name:
                folder = folder_name(base)
    content = read_folder(path, DISK, dot_files, folder).content
    return content._replace(placement=base.placement if base else None)


def render_folder(path: Path, content: Content) -> dict[Path, File]:
    return {
        path / relative: File(data) if mode is None else File(data, stat.S_IFREG | mode)
        for relative, (mode, data) in entries_of(content).items()
        if data is not None
    }


def write_folder(path: Path, content: Content) -> None:
    """Create `path`, which must not exist."""
    entries = entries_of(content).items()
    for relative, (mode, data) in entries:
        if data is None:
            (path / relative).mkdir(0o777 if mode is None else 0o700)
        else:
            write_new(path / relative, [data])
    # From the inside out, since a folder's own mode may forbid further writes.
    for relative, (mode, data) in reversed(entries):
        if data is None:
            sync_folder(path / relative)
        if mode is not None:
            (path / relative).chmod(mode if data is None else mode & ~_RUNS_AS_OWNER)


def refuse_link(path: Path, tree: Tree) -> None:
    if tree.is_link(path):
        raise bad_input(
            path,
            "a symbolic link, which could lead outside the suite.",
            "Put a copy of its target there.",
        )


def walk(
    tree: Tree, folder: Path, enters: Callable[[str], bool] = lambda path: True, prefix: str = ""
) -> Iterator[tuple[str, int]]:
    """Each path under a folder, with its st_mode. It follows no link, and skips bytecode."""
    for name in tree.names(folder):
        if name != BYTECODE:
            status = tree.mode(folder / name) or 0
            yield prefix + name, status
            if stat.S_ISDIR(status) and enters(prefix + name):
                yield from walk(tree, folder / name, enters, f"{prefix}{name}/")


def _read_entries(
    path: Path, tree: Tree, dot_files: set[str]
) -> tuple[dict[str, Entry], list[str]]:
    on_the_way = {str(parent) for file in dot_files for parent in PurePosixPath(file).parents}

    def enters(folder: str) -> bool:
        return not is_hidden(folder) or folder in on_the_way

    entries, local, room = {".": Entry(_own_mode(path, tree))}, [], limits.SCENARIO_BYTES
    # Dot-files come last, so that they only take the room that is left.
    for relative, status in sorted(walk(tree, path, enters), key=lambda at: is_hidden(at[0])):
        file = path / relative
        size = tree.size(file) if stat.S_ISREG(status) else None
        fits = size is not None and size <= room
        if stat.S_ISDIR(status) and enters(relative):
            entries[relative] = Entry(stat.S_IMODE(status))
        elif is_hidden(relative) and not (fits and relative in dot_files):
            local.append(relative)
        elif size is None:
            refuse_link(file, tree)
            raise bad_input(file, "neither a file nor a folder.", "Move it away.")
        elif not fits:
            raise too_large(path, limits.SCENARIO_BYTES)
        else:
            entries[relative] = Entry(stat.S_IMODE(status), tree.read(file))
            room -= size
    return entries, local


def _own_mode(path: Path, tree: Tree) -> int:
    """A read-only folder must be made writable before it can leave, so record it as that."""
    mode = stat.S_IMODE(tree.mode(path) or 0)
    return mode if mode & stat.S_IWUSR or os.access(path, os.W_OK) else mode | stat.S_IWUSR
