"""While git lists the ledger as unmerged, only `merge` may write to it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.repository import git
from scenario_ledger.wording import code, shell_line

_merging = ContextVar("merging", default=False)


def refuse_during_merge(ledger: Path) -> None:
    """A write to one side's ledger would be lost when the two are joined."""
    if not _merging.get() and is_unmerged(ledger):
        raise Refused(
            "merge_in_progress",
            f"git lists {ledger} as unmerged. Nothing was written. "
            f"Run {code(merge_command(ledger))} first.",
        )


def merge_command(ledger: Path) -> str:
    is_usual = ledger.name == ".scenario-ledger.db" and Path.cwd().is_relative_to(ledger.parent)
    where = [] if is_usual else ["--ledger", os.path.relpath(ledger)]
    return shell_line(["scenario-ledger", "merge", *where])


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
