"""What every reader of results returns."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from pydantic import Field

from scenario_ledger.store.append import timestamp
from scenario_ledger.store.runs import Outcome
from scenario_ledger.wording import capped, code

_EPOCH = re.compile(r"(\d{10})(?:\d{3})?(?:\.\d+)?")  # in seconds or milliseconds

Text = Annotated[str, Field(coerce_numbers_to_str=True)]
TrialNumber = Annotated[int, Field(ge=0, lt=2**63)]

# What the file calls the scenario, its key if the suite has it, trial, outcome, score and seconds.
Row = tuple[str, str | None, int | None, Outcome, float | None, float | None]


class RunFile(NamedTuple):
    source: str  # the format's name
    rows: list[Row]
    identity: str | None  # what tells it from another run with equal results
    starts: Iterable[str | float | None]  # as written; the earliest is the run's
    warnings: Sequence[str] = ()
    variants: Sequence[str | None] = ()  # each row's model or provider, if the format has them
    suites: Sequence[str | None] = ()  # each row's suite, likewise


def start_time(starts: Iterable[str | float | None]) -> tuple[str | None, list[str]]:
    """The earliest, and a warning if one is unreadable.

    It is ISO 8601 to the second: in UTC, unless the file gives a local time with no zone.
    """
    moments, unreadable = [], []
    for written in dict.fromkeys(starts):
        try:
            if written is not None and str(written).strip():
                moments.append(_moment(written))
        except (ValueError, OverflowError, OSError):
            unreadable.append(
                f"The start time {code(capped(str(written)))} is left out, since it is not ISO "
                "8601, such as 2026-01-05T10:00:00Z. Runs with no start keep the order of import."
            )
    if not moments:
        return None, unreadable[:1]
    first = min(moments, key=lambda moment: moment.replace(tzinfo=None))
    return timestamp(first) if first.tzinfo else first.isoformat(timespec="seconds"), unreadable[:1]


def _moment(written: str | float) -> datetime:
    if not isinstance(written, str):
        return datetime.fromtimestamp(written, UTC)
    if epoch := _EPOCH.fullmatch(written.strip()):
        return datetime.fromtimestamp(int(epoch[1]), UTC)
    moment = datetime.fromisoformat(written.strip())
    return moment.astimezone(UTC) if moment.tzinfo else moment
