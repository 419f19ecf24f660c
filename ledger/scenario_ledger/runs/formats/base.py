"""What every reader of results returns."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated, NamedTuple

from pydantic import Field

from scenario_ledger.store.append import timestamp
from scenario_ledger.store.runs import Outcome

Text = Annotated[str, Field(coerce_numbers_to_str=True)]
TrialNumber = Annotated[int, Field(ge=0, lt=2**63)]

# What the file calls the scenario, its key if the suite has it, trial, outcome, score and seconds.
Row = tuple[str, str | None, int | None, Outcome, float | None, float | None]


class RunFile(NamedTuple):
    source: str  # the format's name
    rows: list[Row]
    identity: str | None  # what tells it from another run with equal results
    started_at: str | None
    warnings: Sequence[str] = ()


def start_time(written: str | float | None) -> str | None:
    """ISO 8601 to the second: in UTC, unless the file gives a local time with no zone."""
    if written is None:
        return None
    try:
        if not isinstance(written, str):
            return timestamp(datetime.fromtimestamp(written, UTC))
        moment = datetime.fromisoformat(written)
        return timestamp(moment) if moment.tzinfo else moment.isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        return None
