"""Where the marks of the charts and the timelines go.

Positions are percentages, so a drawing stretches to any screen while its text keeps its size.
"""

import itertools
from bisect import bisect_left
from typing import NamedTuple

from scenario_ledger.model import State
from scenario_ledger.reports.model import Moment, RunHistory, RunTotals, Version

_WIDEST_BAR = 14
_MOST_BARS_WITH_GAPS = 60
_RATE_STEP = 20


class Tick(NamedTuple):
    value: int
    at: float


class Bar(NamedTuple):
    """`live` and `dropped` are heights."""

    version: Version
    x: float
    width: float
    live: float
    dropped: float


class Span(NamedTuple):
    state: State
    start: float
    end: float


class Mark(NamedTuple):
    kind: str
    at: float


class Point(NamedTuple):
    """One run's rate. `above` puts its label on the side away from the other rate's."""

    run: RunTotals
    passed: int
    total: int
    x: float
    y: float
    above: bool

    @property
    def at(self) -> tuple[float, float]:
        return self.x, self.y


class Between(NamedTuple):
    """The scenarios dropped, or restored, just before a run. `y` is in pixels, above the chart."""

    kind: str
    scenarios: int
    run: RunTotals
    x: float
    y: int


class VersionDrawing:
    """Each of a report's versions has an equal slot from left to right. There must be one."""

    def __init__(self, versions: list[Version]) -> None:
        self.versions = versions
        self._numbers = [version.version for version in versions]
        self._covered = set(self._numbers)
        self.slot = 100 / len(versions)
        tallest = max(1, *(version.live + version.dropped for version in versions))
        self.count_step = _round_step(tallest, most=5)
        self.top = tallest + -tallest % self.count_step

    def x(self, version: int) -> float:
        """The middle of its slot, or an edge between slots if the report does not cover it."""
        return (bisect_left(self._numbers, version) + 0.5 * (version in self._covered)) * self.slot

    def version_ticks(self) -> list[Tick]:
        step = _round_step(len(self.versions), most=7)
        return [Tick(number, self.x(number)) for number in self._numbers if number % step == 0]

    def count_ticks(self) -> list[Tick]:
        return [Tick(n, 100 - self._height(n)) for n in range(0, self.top + 1, self.count_step)]

    def bars(self) -> list[Bar]:
        gaps = len(self.versions) <= _MOST_BARS_WITH_GAPS
        # Without gaps they overlap a little, or rounding to pixels would leave seams.
        width = min(0.72 * self.slot, _WIDEST_BAR) if gaps else 1.05 * self.slot
        return [
            Bar(it, self.x(it.version), width, self._height(it.live), self._height(it.dropped))
            for it in self.versions
        ]

    def spans(self, moments: list[Moment]) -> list[Span]:
        edges = itertools.pairwise([*(self.x(moment.version) for moment in moments), 100])
        return [
            Span(moment.state, start, end)
            for moment, (start, end) in zip(moments, edges, strict=True)
            if start < end
        ]

    def marks(self, moments: list[Moment]) -> list[Mark]:
        """One per version: a key that was added and dropped at once shows its drop."""
        last = {it.version: it.kind for it in moments if it.version in self._covered}
        return [Mark(kind, self.x(version)) for version, kind in last.items()]

    def _height(self, scenarios: int) -> float:
        return 100 * scenarios / self.top


class RateDrawing:
    """The pass rate of each run: `raw`, and on the `common` scenarios."""

    def __init__(self, history: RunHistory) -> None:
        self.runs = history.runs
        raw = {at: (it.passed, it.total) for at, it in enumerate(self.runs) if it.total}
        common = {
            at: (it.common_passed, history.common)
            for at, it in enumerate(self.runs)
            if it.common_passed is not None
        }
        lowest = min((100 * a // b for a, b in (*raw.values(), *common.values())), default=0)
        self._floor = max(0, (lowest - _RATE_STEP // 2) // _RATE_STEP * _RATE_STEP)
        raw_is_higher = {at for at, (a, b) in common.items() if a * raw[at][1] < b * raw[at][0]}
        self.raw = [self._point(at, *it, above=at in raw_is_higher) for at, it in raw.items()]
        self.common = [
            self._point(at, *it, above=at not in raw_is_higher) for at, it in common.items()
        ]

    @property
    def marks(self) -> list[Between]:
        return [
            Between(kind, scenarios, run, self._x(at - 0.5), y)
            for at, run in enumerate(self.runs)
            for kind, scenarios, y in (
                ("drop", run.drops, -40 if run.restores else -26),
                ("restore", run.restores, -26),
            )
            if scenarios
        ]

    def rate_ticks(self) -> list[Tick]:
        step = _round_step(100 - self._floor, most=5)
        return [Tick(percent, self._y(percent)) for percent in range(self._floor, 101, step)]

    def run_ticks(self) -> list[Tick]:
        """Runs count from 1."""
        step = _round_step(len(self.runs), most=7)
        return [Tick(n, self._x(n - 1)) for n in range(step, len(self.runs) + 1, step)]

    def _point(self, at: int, passed: int, total: int, *, above: bool) -> Point:
        y = self._y(100 * passed / total)
        return Point(self.runs[at], passed, total, self._x(at), y, above or y > 85)

    def _x(self, at: float) -> float:
        return 100 * (at + 0.5) / len(self.runs)

    def _y(self, percent: float) -> float:
        return 100 * (100 - percent) / (100 - self._floor)


def _round_step(extent: int, *, most: int) -> int:
    """The first of 1, 2, 5, 10, 20... that covers `extent` in at most `most` steps."""
    steps = (digit * int(10**power) for power in itertools.count() for digit in (1, 2, 5))
    return next(step for step in steps if step * most >= extent)
