"""CSV that a spreadsheet shows as it is, and never runs."""

import csv
import io
from collections.abc import Iterable

from scenario_ledger.wording import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(columns: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = "\n".join(map(printable, value.split("\n")))
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
