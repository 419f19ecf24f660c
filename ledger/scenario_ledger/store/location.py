"""Where the ledger is, and how a suite's path is spelled inside it."""

import os
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import CannotRun

FILE_NAME = ".scenario-ledger.db"

StrPath = str | os.PathLike[str]


def find_ledger(ledger: StrPath | None = None) -> Path:
    """The ledger's path, whether or not it exists yet.

    It is `ledger`, else $SCENARIO_LEDGER, else the nearest .scenario-ledger.db from the current
    folder upward, else where the first write puts one: at the git root, or in the current folder.
    """
    try:
        path = _chosen_or_nearest(ledger)
        with suppress(FileNotFoundError):
            path.stat()  # a ledger behind a closed folder must not pass for an absent one
    except OSError as error:
        raise CannotRun(
            "ledger_unavailable",
            f"{error.filename or 'The current folder'}: {error.strerror}. "
            "Check the ledger's path and its permissions.",
        ) from error
    return path


def _chosen_or_nearest(ledger: StrPath | None) -> Path:
    if chosen := ledger or os.environ.get("SCENARIO_LEDGER"):
        return Path(os.path.abspath(chosen))
    here = Path.cwd()
    for marker in (FILE_NAME, ".git"):
        for folder in (here, *here.parents):
            if os.path.exists(folder / marker):
                return folder / FILE_NAME
    return here / FILE_NAME


def path_from_ledger(path: StrPath, ledger: Path) -> str:
    """The same spelling on every machine, from every working folder and through any link."""
    return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(ledger.parent))).as_posix()
