"""Writing files so that no moment, and no kill, shows half of one."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scenario_ledger.errors import CannotRun

_SQLITE_HEADER = b"SQLite format 3\0"


@contextmanager
def writing(where: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        paths = " -> ".join(str(path) for path in (error.filename, error.filename2) if path)
        place = f" It failed at {paths}." if paths not in ("", str(where)) else ""
        raise CannotRun(
            "write_failed",
            f"Could not write {where}: {error.strerror}.{place}",
            "Mend that and run the command again.",
        ) from error


def temporary_for(path: Path) -> Path:
    """Return a hidden name that never varies, so that the next run clears what a kill left."""
    target = Path(os.path.realpath(path))
    return target.with_name(f".{target.name[:60]}.scenario-ledger-tmp")


def replace_file(
    path: Path, pieces: Iterable[str | bytes], before_rename: Callable[[], None] = lambda: None
) -> None:
    """Swap in new text by one rename. A link is written through; mode and owner are kept."""
    with writing(path):
        target, temporary = Path(os.path.realpath(path)), temporary_for(path)
        refuse_to_replace(path)
        try:
            temporary.unlink(missing_ok=True)
            data = (piece.encode() if isinstance(piece, str) else piece for piece in pieces)
            write_new(temporary, data, like=target)
            before_rename()
            os.replace(temporary, target)
            sync_folder(target.parent)
        finally:
            with suppress(OSError):
                temporary.unlink()


def refuse_to_replace(path: Path) -> None:
    """Refuse a device or a database, which the rename would replace with a text file."""
    if path.is_file():
        with open(path, "rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise CannotRun("usage", f"{path} is a ledger or another database. Name another.")
        require_writable(path)
    elif path.exists() or str(path) == "-":
        raise CannotRun("usage", f"{path} is not a regular file. Name another.")


def require_writable(path: Path) -> None:
    """Refuse a read-only file. A rename checks only the folder, and would replace it."""
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))


def move(source: Path, target: Path) -> None:
    """Rename, even where a folder of our own is read-only. Every mode ends as it was."""
    folders = (path for path in (source.parent, target.parent, source) if not path.is_symlink())
    locked = {
        folder: folder.stat().st_mode
        for folder in folders
        if folder.is_dir() and not os.access(folder, os.W_OK)
    }
    try:
        for folder, mode in locked.items():
            folder.chmod(mode | stat.S_IWUSR)
        os.rename(source, target)
    finally:
        for folder, mode in locked.items():
            (folder if folder.exists() else target).chmod(mode)


def remove_all(paths: Iterable[Path]) -> None:
    """Remove these files and folders, and pass over any that cannot be removed."""
    for path in paths:
        with suppress(OSError):
            if path.is_dir():
                remove_tree(path)
            else:
                path.unlink()


def remove_tree(root: Path) -> None:
    """Remove as much of a folder as can be removed, read-only folders included."""
    for parent, folders, _ in os.walk(root):
        for folder in (Path(parent, name) for name in folders):
            with suppress(OSError):
                if not folder.is_symlink() and not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
                    folder.chmod(0o700)
    shutil.rmtree(root, ignore_errors=True)


def write_new(path: Path, pieces: Iterable[bytes], like: Path | None = None) -> None:
    with open(path, "xb", buffering=1024**2) as file:
        if like is not None and like.exists():
            status = like.stat()
            with suppress(PermissionError):
                os.fchown(file.fileno(), status.st_uid, status.st_gid)
            os.fchmod(file.fileno(), stat.S_IMODE(status.st_mode))
        file.writelines(pieces)
        file.flush()
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a rename outlast a power cut before a receipt says that it happened."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
