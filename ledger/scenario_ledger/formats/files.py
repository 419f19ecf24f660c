"""Reading users' files, and replacing them so that no moment shows half of one."""

import json
import os
import stat
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pydantic import ValidationError

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Json, NotAScenario
from scenario_ledger.wording import code

BOM = "\ufeff"
STANDARD_INPUT = Path("-")
_IN_PLAIN_WORDS = {
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "string_pattern_mismatch": "holds a character that it may not, such as NUL",
}
_SQLITE_HEADER = b"SQLite format 3\0"


def bad_input(where: object, problem: str) -> CannotRun:
    return CannotRun("bad_input", f"{where}: {problem}")


def too_large(where: object, limit: int) -> CannotRun:
    return CannotRun("too_large", f"{where} is over the limit of {limit // 1024**2:,} MiB.")


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Turn whatever goes wrong with an input into an error that names it and the place."""
    try:
        yield
    except OSError as error:
        problem = f"{error.strerror}. Check the path and its permissions."
        raise bad_input(error.filename or where, problem) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise bad_input(where, f"line {line} is not UTF-8 text. Save the file as UTF-8.") from error
    except (ValueError, RecursionError, NotAScenario) as error:
        raise bad_input(where, f"{explain(error)}. Mend it and run again.") from error


def explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
    if isinstance(error, RecursionError):
        return f"nested deeper than the limit of {limits.NESTING} levels"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        problem = _IN_PLAIN_WORDS.get(first["type"], first["msg"])
        problem = problem.removeprefix("Input ").removeprefix("Value error, ")
        return f"{place.lstrip('.')}: {problem}" if place else problem
    return str(error)


@contextmanager
def writing(where: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotRun(
            "write_failed",
            f"Could not write {where}: {error.strerror}. Mend that and run the command again.",
        ) from error


def read_bytes(path: Path) -> bytes:
    with reading(path):
        if path == STANDARD_INPUT:
            return _standard_input()
        if path.stat().st_size > limits.FILE_BYTES:
            raise too_large(path, limits.FILE_BYTES)
        return path.read_bytes()


@cache
def _standard_input() -> bytes:
    """One pipe may serve every suite of a run."""
    return sys.stdin.buffer.read()


def read_text(path: Path) -> str:
    """The file's text exactly: line ends are untouched, and a byte order mark is kept."""
    with reading(path):
        return read_bytes(path).decode()


def parse_json(text: str, *, unique_fields: bool = False) -> Json:
    return json.loads(text.removeprefix(BOM), object_pairs_hook=_unique if unique_fields else None)


def _unique(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    for field, times in Counter(field for field, _ in pairs).most_common(1):
        if times > 1:
            raise ValueError(f"{code(field)} is given twice")
    return dict(pairs)


def check_nesting(value: Json) -> None:
    level = [value]
    for _ in range(limits.NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [v for c in containers for v in (c.values() if isinstance(c, dict) else c)]
    raise RecursionError


def temporary_for(path: Path) -> Path:
    """Hidden, and the same each time, so that the next run clears what a kill left."""
    target = path.resolve()
    return target.with_name(f".{target.name[:60]}.scenario-ledger-tmp")


def replace_file(
    path: Path, pieces: Iterable[str], before_rename: Callable[[], None] = lambda: None
) -> None:
    """Swap in new text by one rename. A link is written through; mode and owner are kept."""
    target, temporary = path.resolve(), temporary_for(path)
    with writing(path):
        _refuse_to_replace(path)
        try:
            temporary.unlink(missing_ok=True)
            write_new(temporary, (piece.encode() for piece in pieces), like=target)
            before_rename()
            os.replace(temporary, target)
            sync_folder(target.parent)
        finally:
            with suppress(OSError):
                temporary.unlink()


def _refuse_to_replace(path: Path) -> None:
    """A rename would put a plain file in the place of a device, or text in that of a ledger."""
    if path.is_file():
        with open(path, "rb") as file:
            if file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER:
                raise CannotRun("usage", f"{path} is a ledger or another database. Name another.")
    elif path.exists():
        raise CannotRun("usage", f"{path} is not a regular file. Name another.")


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
