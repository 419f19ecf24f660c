"""Putting a ledger that was built aside in the file's place, all at once."""

from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.store.connection import PAGE_BYTES, Store

_GROWING = ("versions", "receipts", "sightings", "imported_runs")


def last_rows(store: Store) -> list[object]:
    """A value that every write changes."""
    tables = {name for (name,) in store.connection.execute("SELECT name FROM sqlite_master")}
    return [
        store.connection.execute(f"SELECT max(seq) FROM {table}").fetchall()[0][0]
        if table in tables
        else None
        for table in _GROWING
    ]


def publish(built: Store, ledger: Path, as_read: list[object] | None) -> None:
    """`as_read` is the file's `last_rows` when it was copied. With None it is just replaced."""
    with Store.open(ledger, create=True) as file, file.translating_errors():
        # A backup cannot run inside a transaction, so this mode keeps the lock between the two.
        file.connection.execute("PRAGMA locking_mode = EXCLUSIVE")
        file.connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
        file.connection.execute("PRAGMA cache_size = -1000")  # no page is wanted again
        file.connection.execute("BEGIN EXCLUSIVE")
        is_unchanged = as_read is None or last_rows(file) == as_read
        file.connection.execute("ROLLBACK")
        if not is_unchanged:
            raise CannotRun(
                "ledger_busy",
                f"{ledger} is busy: another process wrote to it meanwhile. Nothing was written. "
                "Run the command again.",
            )
        built.connection.backup(file.connection)
