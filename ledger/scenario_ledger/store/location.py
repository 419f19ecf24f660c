"""Where the ledger is, and how a suite's path is spelled inside it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

from scenario_ledger.errors import CannotRun
from scenario_ledger.repository import git, work_tree_of
from scenario_ledger.store.failures import size_warnings
from scenario_ledger.wording import flag

FILE_NAME = ".scenario-ledger.db"

StrPath = str | os.PathLike[str]


class _Named(Protocol):
    """A `Suite` or `MemorySuite`, whose modules are too slow for `check-key` to import."""

    @property
    def name(self) -> str | None: ...


WhichSuite = StrPath | _Named


def find_ledger(ledger: StrPath | None = None, suite: WhichSuite | None = None) -> Path:
    """The ledger's path, whether or not it exists yet.

    It is `ledger`, else $SCENARIO_LEDGER, else the nearest .scenario-ledger.db upward from the
    current folder or from `suite`, else where the first write puts one: at the git root, or in
    the current folder. One beyond a git root counts only if it already knows the suite.
    """
    try:
        chosen = _chosen(ledger)
        path = Path(os.path.abspath(chosen)) if chosen else _nearest(suite)
        with suppress(FileNotFoundError):
            path.stat()  # a ledger behind a closed folder must not pass for an absent one
    except OSError as error:
        raise CannotRun(
            "ledger_unavailable",
            f"{error.filename or 'The current folder'}: {error.strerror}. "
            "Check the ledger's path and its permissions.",
        ) from error
    return path


def path_from_ledger(path: StrPath, ledger: Path) -> str:
    """The same spelling on every machine, from every working folder and through any link."""
    return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(ledger.parent))).as_posix()


def git_root(path: StrPath) -> Path | None:
    """The top of the repository or worktree that holds `path`."""
    path = Path(os.path.realpath(path))
    return next((up for up in (path, *path.parents) if os.path.exists(up / ".git")), None)


def settings_files(folder: Path) -> Iterator[Path]:
    """Where settings may be, from the nearest up to the git root."""
    for up in (folder, *folder.parents):
        yield from (up / "scenario-ledger.toml", up / "pyproject.toml")
        if os.path.exists(up / ".git"):
            break


def settings_folder(ledger: Path) -> Path:
    """Where the search for a ledger's settings starts: here, unless it is another project's."""
    here = Path.cwd()
    return here if git_root(ledger) in (None, git_root(here)) else ledger.parent


def location_warnings(
    ledger: Path, given: StrPath | None, suite: StrPath | None, *, dropping: bool
) -> Iterator[str]:
    """Why committing the suite might leave the ledger behind. `given` is the `--ledger` option."""
    yield from size_warnings(ledger)
    root, real = git_root(suite or ledger), Path(os.path.realpath(ledger))
    if root is None:
        return
    try:
        work_tree_of(root)
    except CannotRun as error:
        yield f"Whether the ledger is ignored, unmerged or deleted is not known. {error}"
    if git_root(real) != root:
        if dropping or not _chosen(given):
            yield (
                f"The ledger {real} is outside the repository {root}, so no commit there will "
                "have it, and it holds the only copy of what is dropped."
            )
    elif dropping:
        yield from ignored_warnings(ledger, "what is dropped")


def ignored_warnings(ledger: Path, held: str) -> Iterator[str]:
    real = Path(os.path.realpath(ledger))
    if git(real.parent, "check-ignore", "--", f"./{real.name}"):
        yield (
            f"git ignores the ledger {ledger}, which holds the only copy of {held}. "
            f"Run {flag('git', 'add', '--force', '--', str(real))}, and commit it."
        )


def lost_ledger_warnings(ledger: Path) -> Iterator[str]:
    """Committing a new ledger in the place of a deleted or emptied one would lose its drops."""
    if (ledger.exists() and ledger.stat().st_size) or (root := git_root(ledger)) is None:
        return
    path = Path(os.path.realpath(ledger)).relative_to(root).as_posix()
    if int(git(root, "cat-file", "-s", f"HEAD:{path}") or 0):
        yield (
            f"THE LEDGER {ledger} WAS DELETED OR EMPTIED, but the last commit has it, with all "
            "that was dropped. Unless you mean to start afresh, undo any change to the suite and "
            f"run {flag('git', '-C', str(root), 'checkout', 'HEAD', '--', path)}."
        )


def _chosen(ledger: StrPath | None) -> StrPath | None:
    return ledger or os.environ.get("SCENARIO_LEDGER")


def _nearest(suite: WhichSuite | None) -> Path:
    here = Path.cwd()
    name, path = _name_and_path(suite)
    inside: dict[Path, None] = {}
    beyond: dict[Path, None] = {}
    for start in (here, path) if path else (here,):
        root = git_root(start)
        for folder in (start, *start.parents):
            if os.path.exists(folder / FILE_NAME):
                crossed = root is not None and not folder.is_relative_to(root)
                (beyond if crossed else inside)[folder / FILE_NAME] = None
                break
    home = git_root(here) or here
    if beyond or len(inside) > 1:
        for ledger in inside | beyond:
            if _knows(ledger, name, path, home):
                return ledger
    return next(iter(inside), home / FILE_NAME)


def _name_and_path(suite: WhichSuite | None) -> tuple[str | None, Path | None]:
    """A plain string may be a suite's name or its path, so it is returned as both."""
    if isinstance(suite, str | os.PathLike):
        return os.fspath(suite), Path(os.path.realpath(suite))
    path = getattr(suite, "path", None)
    return suite.name if suite else None, Path(os.path.realpath(path)) if path else None


def _knows(ledger: Path, name: str | None, path: Path | None, home: Path) -> bool:
    """Whether it has this suite or, if none is named, any suite under `home`."""
    try:
        with closing(sqlite3.connect(f"{ledger.as_uri()}?mode=rw", uri=True)) as connection:
            suites = connection.execute("SELECT DISTINCT suite, path FROM versions").fetchall()
    except sqlite3.Error:
        return True  # opening it reports the fault; skipping it would start a second ledger
    for known_name, known_path in suites:
        at = known_path and Path(os.path.realpath(ledger.parent / known_path))
        if at and at == path:
            return True
        is_ours = at.is_relative_to(home) if at else name is not None
        if is_ours and (known_name == name or (name, path) == (None, None)):
            return True
    return False
