"""Asking git about the repository that holds a path. Without git, there is no repository."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.wording import command

_merging = ContextVar("merging", default=False)


def git(folder: Path, *words: str, stdin: bytes = b"") -> bytes | None:
    """What git prints when it runs in `folder`, or None if it fails or is not installed."""
    try:
        done = run_git(folder, *words, stdin=stdin)
    except OSError:
        return None
    return done.stdout if done.returncode == 0 else None


def run_git(folder: Path, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        ["git", *words], cwd=folder, env=git_environment(), input=stdin, capture_output=True
    )


def git_environment() -> dict[str, str]:
    """A hook's GIT_DIR would make git take any folder for the top of the work tree."""
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    if index := environment.get("GIT_INDEX_FILE"):
        environment["GIT_INDEX_FILE"] = os.path.abspath(index)
    return environment


def refuse_during_merge(ledger: Path) -> None:
    """A write to one side's ledger would be lost when the two are joined."""
    if not _merging.get() and is_unmerged(ledger):
        is_usual = ledger.name == ".scenario-ledger.db" and Path.cwd().is_relative_to(ledger.parent)
        where = [] if is_usual else ["--ledger", os.path.relpath(ledger)]
        raise Refused(
            "merge_in_progress",
            f"git lists {ledger} as unmerged. Nothing was written. "
            f"Run {command('merge', *where)} first.",
        )


def is_unmerged(path: Path) -> bool:
    return bool(git(path.parent, "ls-files", "--unmerged", "--", f":(literal){path.name}"))


@contextmanager
def merging() -> Iterator[None]:
    """Let the merge itself write to the unmerged ledger."""
    token = _merging.set(True)
    try:
        yield
    finally:
        _merging.reset(token)
