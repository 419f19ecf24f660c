"""One suite's part of the HTML page: its scenarios, and the links that lead to them."""

import itertools
from collections import defaultdict
from typing import NamedTuple
from urllib.parse import urlencode

from scenario_ledger.reports.changes import Changes
from scenario_ledger.reports.drawing import VersionDrawing
from scenario_ledger.reports.model import Life, SuiteReport
from scenario_ledger.reports.moments import Moment
from scenario_ledger.reports.present import present, standing
from scenario_ledger.wording import printable


class Story(NamedTuple):
    """What scenarios may share. The page holds each story once, however many share it."""

    state: str
    now: str
    moments: tuple[Moment, ...]


class SuitePage:
    def __init__(self, suite: SuiteReport) -> None:
        self.suite = suite
        self.present = present(suite)
        self.changes = Changes(suite)
        self.drawing = VersionDrawing(suite.versions) if suite.versions else None
        self.removed = sum(life.state == "removed" and not life.moved for life in suite.scenarios)
        self.selection_ids = itertools.count(1)
        self._numbers = {life.key: life.number for life in suite.scenarios}
        self._now = {it.key: standing(it) for it in suite.waiting}
        self._now |= {it.key: f"no longer fits its tool: {it.why}" for it in suite.misfits}
        self._misfits = {it.key for it in suite.misfits}
        compared = suite.run_history and suite.run_history.comparison
        self._regressed = set(compared.regressed if compared else ())
        self._eventful = {timeline.key for timeline in suite.timelines}

    def address(self, **view: object) -> str:
        """The fragment from which the script shows a view. Elements take theirs as an id."""
        fields = {"suite": self.suite.suite, **view}
        return urlencode({name: printable(str(value)) for name, value in fields.items()})

    def numbers(self, keys: list[str]) -> str:
        return " ".join(str(self._numbers[key]) for key in keys if key in self._numbers)

    def waiting_for(self, kind: str, capability: str) -> list[str]:
        return [
            it.key
            for it in self.suite.waiting
            if capability in (it.waiting_for.tools if kind == "tool" else it.waiting_for.sub_goals)
        ]

    def stories(self) -> dict[Story, list[Life]]:
        alike = defaultdict(list)
        for life in self.suite.scenarios:
            state = "moved" if life.moved else "misfit" if life.key in self._misfits else life.state
            story = Story(state, self._now.get(life.key, ""), self.changes.moments[life.key])
            alike[story].append(life)
        return alike

    def rank(self, life: Life) -> int:
        """Rows that need attention come first."""
        concerns = (self._regressed, self._now, self._eventful)
        return next((at for at, keys in enumerate(concerns) if life.key in keys), len(concerns))

    def cells(self) -> list[dict[str, str]]:
        """What the script draws for each number in a scenario's runs."""
        cells = self.suite.run_history.cells if self.suite.run_history else []
        return [{"kind": it.kind, "why": printable(it.why or "").replace("`", "")} for it in cells]
