"""Where the marks of the chart and the timelines go.

Positions are percentages, so a drawing stretches to any screen while its text keeps its size.
"""

import itertools
from typing import NamedTuple

from scenario_ledger.model import Kind, State
from scenario_ledger.reports.model import Step, SuiteReport, Version

_WIDEST_BAR = 14
_MOST_BARS_WITH_GAPS = 60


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
    kind: Kind
    at: float


class Drawing:
    """Each of a report's versions has an equal slot from left to right. There must be one."""

    def __init__(self, suite: SuiteReport) -> None:
        self.versions = suite.versions
        self.since = suite.since
        self.slot = 100 / len(self.versions)
        tallest = max(1, *(version.live + version.dropped for version in self.versions))
        self.count_step = _round_step(tallest, most=5)
        self.top = tallest + -tallest % self.count_step

    def x(self, version: int) -> float:
        """The middle of its slot, or the left edge for a version before the report's."""
        return max(0, (version - self.since - 0.5) * self.slot)

    def version_ticks(self) -> list[Tick]:
        step = _round_step(len(self.versions), most=7)
        numbers = (version.version for version in self.versions)
        return [Tick(number, self.x(number)) for number in numbers if number % step == 0]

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

    def spans(self, steps: list[Step]) -> list[Span]:
        edges = itertools.pairwise([*(self.x(step.version) for step in steps), 100])
        return [
            Span(step.state, start, end)
            for step, (start, end) in zip(steps, edges, strict=True)
            if start < end
        ]

    def marks(self, steps: list[Step]) -> list[Mark]:
        """One per version: a key that was added and dropped at once shows its drop."""
        last = {step.version: step.kind for step in steps if step.version > self.since}
        return [Mark(kind, self.x(version)) for version, kind in last.items()]

    def _height(self, scenarios: int) -> float:
        return 100 * scenarios / self.top


def _round_step(extent: int, *, most: int) -> int:
    """The first of 1, 2, 5, 10, 20... that covers `extent` in at most `most` steps."""
    steps = (digit * int(10**power) for power in itertools.count() for digit in (1, 2, 5))
    return next(step for step in steps if step * most >= extent)
