"""An auditor's own SQL, which can read the ledger and do nothing else."""

import math
import sqlite3
import time
from collections.abc import Mapping, Sequence

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.spreadsheet import to_csv
from scenario_ledger.model import Json
from scenario_ledger.results import Result
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.wording import printable

_READING = {
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
}
_DESCRIBING_PRAGMAS = ("table_info", "index_list", "foreign_key_list")


class QueryResult(Result):
    """A column name that repeats gets a suffix, a blob becomes hexadecimal, and infinity `inf`."""

    columns: list[str]
    rows: list[dict[str, Json]]

    def to_csv(self) -> str:
        return to_csv(self.columns, (row.values() for row in self.rows))


def sql(
    query: str,
    parameters: Mapping[str, Json] | Sequence[Json] = (),
    *,
    timeout: float = 10,
    ledger: StrPath | None = None,
) -> QueryResult:
    """Run one read-only statement, for at most `timeout` seconds."""
    with read_ledger(ledger) as store:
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
        columns = _distinct([column[0] for column in cursor.description or ()])
        cursor.close()
    if not columns:
        raise CannotRun("bad_query", "The query is empty.")
    if len(rows) > limits.QUERY_ROWS:
        raise CannotRun(
            "too_large", f"The query was stopped at {limits.QUERY_ROWS:,} rows. Add a LIMIT."
        )
    return QueryResult(
        columns=columns, rows=[dict(zip(columns, map(_plain, row), strict=True)) for row in rows]
    )


def _plain(value: Json) -> Json:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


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


def _distinct(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        candidates = (name, *(f"{name}_{number}" for number in range(2, len(names) + 2)))
        taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken
