"""The order in which runs took place, which may not be the order of their import."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cmp_to_key
from itertools import groupby
from operator import attrgetter
from typing import Protocol

from scenario_ledger.store.runs import RunRow

_WIDEST_ZONE = timedelta(hours=14)


class _Timed(Protocol):
    @property
    def started_at(self) -> str | None: ...


def started_before(one: _Timed, other: _Timed) -> bool:
    """False if it is in doubt: a start is unknown, or a local time is too near a time in UTC."""
    if not (one.started_at and other.started_at):
        return False
    first, second = map(datetime.fromisoformat, (one.started_at, other.started_at))
    doubt = timedelta() if first.tzinfo == second.tzinfo else _WIDEST_ZONE
    return second.replace(tzinfo=None) - first.replace(tzinfo=None) > doubt


def order_of_start(runs: Sequence[_Timed]) -> list[int]:
    """Their indexes. Runs with a start time swap among themselves, and the others stay put."""

    def compare(one: int, other: int) -> int:
        return started_before(runs[other], runs[one]) - started_before(runs[one], runs[other])

    timed = [at for at, run in enumerate(runs) if run.started_at]
    in_order = iter(sorted(timed, key=cmp_to_key(compare)))
    return [next(in_order) if run.started_at else at for at, run in enumerate(runs)]


def by_version_and_start(runs: Sequence[RunRow]) -> list[RunRow]:
    version = attrgetter("version")
    groups = (list(group) for _, group in groupby(sorted(runs, key=version), key=version))
    return [group[at] for group in groups for at in order_of_start(group)]
