"""An auditor's own SQL, which can read the ledger and do nothing else."""

import math
from collections.abc import Mapping, Sequence

from scenario_ledger.files.spreadsheet import to_csv
from scenario_ledger.model import Json
from scenario_ledger.results import Result
from scenario_ledger.store.confined import run_confined
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.snapshot import read_ledger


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
        names, rows = run_confined(store, query, parameters, timeout)
    columns = _distinct(names)
    return QueryResult(
        columns=columns, rows=[dict(zip(columns, map(_plain, row), strict=True)) for row in rows]
    )


def _plain(value: Json) -> Json:
    if isinstance(value, bytes):
        return value.hex()
    return str(value) if isinstance(value, float) and math.isinf(value) else value


def _distinct(names: list[str]) -> list[str]:
    taken: list[str] = []
    for name in names:
        candidates = (name, *(f"{name}_{number}" for number in range(2, len(names) + 2)))
        taken.append(next(candidate for candidate in candidates if candidate not in taken))
    return taken
