"""What is said when a ledger cannot be used as it is."""

import sqlite3
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.repository import LFS_POINTER
from scenario_ledger.store import schema
from scenario_ledger.wording import capped, command

BUSY_SECONDS = 10
LARGE_BYTES = 50 * 10**6
OLDEST_SQLITE = (3, 31)  # the first with generated columns
GO_BACK = "Restore it from git or a backup."


class Damaged(CannotRun):
    def __init__(self, path: Path, what: str, next_step: str) -> None:
        super().__init__("ledger_damaged", f"{path} is damaged: {what}. {next_step}")
        self.what = what
        self.next_step = next_step


def translated(error: Exception, path: Path) -> CannotRun:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return CannotRun(
                "ledger_busy",
                f"{path} is busy: another process has held it for {BUSY_SECONDS} "
                "seconds. Try again when it is done.",
            )
        case sqlite3.SQLITE_NOTADB:
            return not_a_ledger(path)
        case (
            sqlite3.SQLITE_CANTOPEN
            | sqlite3.SQLITE_READONLY
            | sqlite3.SQLITE_FULL
            | sqlite3.SQLITE_IOERR
        ):
            return CannotRun(
                "ledger_unavailable",
                f"{path}: {error}. Check that its folder exists, that you may write "
                "to both, and that the disk has room.",
            )
    if "no such table" in str(error) and "json_each" in str(error):
        return sqlite_too_old()
    return Damaged(path, capped(str(error)), GO_BACK)


def not_a_ledger(path: Path, start: bytes = b"") -> CannotRun:
    if start.startswith(LFS_POINTER):
        return CannotRun(
            "not_a_ledger",
            f"{path} is a Git LFS pointer, not the ledger itself. Run `git lfs pull`; in CI, "
            "check out with LFS turned on.",
        )
    return CannotRun(
        "not_a_ledger",
        f"{path} is some other kind of file, not a ledger. Check --ledger and $SCENARIO_LEDGER.",
    )


def upgraded(path: Path) -> str:
    return (
        f"{path} is now in format {schema.FORMAT}, which earlier releases cannot open. "
        "Your teammates and CI must upgrade scenario-ledger."
    )


def size_warnings(path: Path) -> list[str]:
    if not path.is_file() or path.stat().st_size <= LARGE_BYTES:
        return []
    return [
        f"{path} is over {LARGE_BYTES // 10**6} MB, and hosts such as GitHub refuse a file of "
        "100 MB. Keep it in Git LFS, or give a large suite or its runs a ledger of their own."
    ]


def sqlite_too_old() -> CannotRun:
    return CannotRun(
        "ledger_unavailable",
        f"The ledger needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or later with its JSON "
        f"functions, and this Python has {sqlite3.sqlite_version}. Install a newer one.",
    )


def too_new(path: Path, format: int) -> CannotRun:
    return CannotRun(
        "ledger_too_new",
        f"{path} is in format {format}, and this release reads up to format {schema.FORMAT}. "
        "Upgrade scenario-ledger.",
    )


def how_to_repair(path: Path) -> str:
    export = command("export", "--ledger", str(path), "--format", "jsonl", "-o", "ledger.jsonl")
    reload = command("import", "ledger.jsonl", "--ledger", "repaired.db")
    return (
        f"To repair the schema, run {export} and {reload}, which checks the whole chain, "
        "then put repaired.db in its place."
    )
