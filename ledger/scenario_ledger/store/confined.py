"""Running an auditor's own SQL so that it can read the ledger and do nothing else."""

import sqlite3
import time
from collections.abc import Mapping, Sequence

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Json
from scenario_ledger.store.connection import Store
from scenario_ledger.wording import printable

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_DESCRIBING_PRAGMAS = ("table_info", "index_list", "foreign_key_list")


def run_confined(
    store: Store, query: str, parameters: Mapping[str, Json] | Sequence[Json], timeout: float
) -> tuple[list[str], list[Sequence[Json]]]:
    """The names of the columns, and the rows."""
    connection = store.connection
    deadline = time.monotonic() + timeout
    _confine(connection, deadline)
    try:
        cursor = connection.execute(query, parameters)
        rows = cursor.fetchmany(limits.QUERY_ROWS + 1)
    except sqlite3.Error as error:
        if _status(error) == sqlite3.SQLITE_INTERRUPT and time.monotonic() <= deadline:
            # A signal's exception came up in the progress handler, where sqlite3 drops it.
            raise KeyboardInterrupt from None
        raise _explained(error, timeout) from error
    finally:
        connection.set_authorizer(None)
        connection.set_progress_handler(None, 0)
    columns = [column[0] for column in cursor.description or ()]
    cursor.close()
    if not columns:
        raise CannotRun("bad_query", "The query is empty.")
    if len(rows) > limits.QUERY_ROWS:
        raise CannotRun(
            "too_large", f"The query was stopped at {limits.QUERY_ROWS:,} rows. Add a LIMIT."
        )
    return columns, rows


def _confine(connection: sqlite3.Connection, deadline: float) -> None:
    """Opening a file read-only is not enough: ATTACH and VACUUM INTO would still write."""
    connection.execute("PRAGMA query_only = ON")
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    # The first use of a table-valued function asks for more than the authorizer grants.
    for function in ("json_each", "json_tree", *(f"pragma_{p}" for p in _DESCRIBING_PRAGMAS)):
        connection.execute(f"SELECT * FROM {function}('1')").fetchall()
    connection.set_authorizer(_authorize)
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 1000)


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    describes = action == sqlite3.SQLITE_PRAGMA and str(subject).lower() in _DESCRIBING_PRAGMAS
    return sqlite3.SQLITE_OK if action in _READING or describes else sqlite3.SQLITE_DENY


def _status(error: sqlite3.Error) -> int | None:
    return getattr(error, "sqlite_errorcode", None)


def _explained(error: sqlite3.Error, timeout: float) -> CannotRun:
    status = _status(error)
    if status == sqlite3.SQLITE_INTERRUPT:
        return CannotRun(
            "query_timeout", f"The query was stopped after {timeout:g} s. Raise --timeout for more."
        )
    if status == sqlite3.SQLITE_AUTH or str(error).startswith(("cannot modify", "cannot VACUUM")):
        return CannotRun("query_not_read_only", "`sql` only reads: give it one SELECT statement.")
    problem, hint = printable(str(error)).rstrip("."), ""
    if "binding" in problem.lower():
        hint = " Write each parameter as :NAME, and pass it with -p NAME VALUE."
    elif problem.startswith("no such"):
        hint = " `SELECT sql FROM sqlite_master WHERE type = 'view'` shows the views."
    return CannotRun("bad_query", f"The query failed: {problem}.{hint}")
