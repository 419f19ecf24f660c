"""Making a scenario's folder from its stored content."""

import stat
from pathlib import Path

from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import sync_folder, write_new
from scenario_ledger.model import Content
from scenario_ledger.suites.scenario_folder.stored import parts_of

# A ledger may come from anyone, so it never makes a program that runs as its owner.
_RUNS_AS_OWNER = stat.S_ISUID | stat.S_ISGID


def render_folder(path: Path, content: Content) -> dict[Path, File]:
    return {
        path / relative: File(data) if mode is None else File(data, stat.S_IFREG | mode)
        for relative, mode, data in parts_of(content)
        if data is not None
    }


def write_folder(path: Path, content: Content) -> None:
    """Create `path`, which must not exist."""
    parts = list(parts_of(content))
    for relative, mode, data in parts:
        if data is None:
            (path / relative).mkdir(0o777 if mode is None else 0o700)
        else:
            write_new(path / relative, [data])
    # From the inside out, since a folder's own mode may forbid further writes.
    for relative, mode, data in reversed(parts):
        if data is None:
            sync_folder(path / relative)
        if mode is not None:
            (path / relative).chmod(mode if data is None else mode & ~_RUNS_AS_OWNER)
