"""Where files are read from: the disk, or files that are not on it, such as a git commit's."""

import errno
import os
import stat
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Protocol

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.reading import read_bytes

PLAIN_FILE = stat.S_IFREG | 0o644
_FOLDER = stat.S_IFDIR | 0o755


class Held(Protocol):
    """A file that is not on disk. Its bytes may be fetched only when they are asked for."""

    @property
    def data(self) -> bytes: ...

    @property
    def mode(self) -> int: ...


class File(NamedTuple):
    data: bytes
    mode: int = PLAIN_FILE  # as st_mode


class Tree:
    """The disk. A place reads through a tree, so that it can read files from elsewhere too."""

    def mode(self, path: Path) -> int | None:
        """The st_mode of the path itself, even if it is a link. None if nothing is there."""
        try:
            return os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_file(self, path: Path) -> bool:
        return path.is_file()

    def is_folder(self, path: Path) -> bool:
        return path.is_dir()

    def size(self, path: Path) -> int:
        return os.path.getsize(path) if self is DISK else len(self.read(path))

    def names(self, folder: Path) -> list[str]:
        return sorted(os.listdir(folder))

    def read(self, path: Path) -> bytes:
        return read_bytes(path)

    def content_id(self, path: Path) -> str | None:
        """What is the same only for the same file or folder, if that is known without reading."""
        return None

    def exists(self, path: Path) -> bool:
        return self.is_file(path) or self.is_folder(path)

    def is_link(self, path: Path) -> bool:
        return stat.S_ISLNK(self.mode(path) or 0)

    def text(self, path: Path) -> str:
        """The file's text exactly: line ends are untouched, and a byte order mark is kept."""
        with reading(path):
            return self.read(path).decode()


DISK = Tree()


class HeldTree(Tree):
    """These files and no others. As in git, a folder exists only by holding a file."""

    def __init__(self, files: Mapping[Path, Held]) -> None:
        self._files = {os.path.abspath(path): file for path, file in files.items()}
        self._folders: dict[str, set[str]] = defaultdict(set)
        for path in self._files:
            folder, name = os.path.split(path)
            while name and name not in self._folders[folder]:
                self._folders[folder].add(name)
                folder, name = os.path.split(folder)

    def mode(self, path: Path) -> int | None:
        if file := self._files.get(os.path.abspath(path)):
            return file.mode
        return _FOLDER if self.is_folder(path) else None

    def is_file(self, path: Path) -> bool:
        return os.path.abspath(path) in self._files

    def is_folder(self, path: Path) -> bool:
        return os.path.abspath(path) in self._folders

    def names(self, folder: Path) -> list[str]:
        return sorted(self._folders.get(os.path.abspath(folder), ()))

    def read(self, path: Path) -> bytes:
        with reading(path):
            if not self.is_file(path):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
            return self._files[os.path.abspath(path)].data
