"""One suite's part of the HTML page: its scenarios, and the links that lead to them."""

import itertools
import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlencode

from scenario_ledger.model import matching
from scenario_ledger.reports import comparison
from scenario_ledger.reports.changes import Changes
from scenario_ledger.reports.drawing import VersionDrawing
from scenario_ledger.reports.groups import needed
from scenario_ledger.reports.model import Life, Moment, SuiteReport
from scenario_ledger.reports.present import present
from scenario_ledger.wording import printable

_FITS_A_PHONE = 20  # characters of a suite's name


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
        groups = (group for section in self.present for group in section.groups)
        self._now = {key: group.reason for group in groups for key in group.keys}
        self._now |= {it.key: f"no longer fits its tool: {it.why}" for it in suite.misfits}
        self._misfits = {it.key for it in suite.misfits}
        compared = suite.run_history and suite.run_history.comparison
        differences = comparison.differences(compared) if compared else []
        self._regressed = {key for it in differences if it.kind == "fail" for key in it.keys}
        self._eventful = {timeline.key for timeline in suite.timelines}

    def address(self, **view: object) -> str:
        """The fragment from which the script shows a view. Elements take theirs as an id."""
        return _fragment(("suite", self.suite.suite), *view.items())

    def numbers(self, keys: list[str]) -> str:
        return " ".join(str(self._numbers[key]) for key in keys if key in self._numbers)

    def needs(self, life: Life) -> str:
        return ", ".join(needed(life.needs)).replace("`", "")

    def waiting_for(self, kind: str, capability: str) -> list[str]:
        return [
            it.key
            for it in self.suite.waiting
            for name in (it.waiting_for.tools if kind == "tool" else it.waiting_for.sub_goals)
            if matching(name, [capability])
        ]

    def stories(self) -> dict[Story, list[Life]]:
        alike = defaultdict(list)
        for life in self.suite.scenarios:
            state = "moved" if life.moved else "misfit" if life.key in self._misfits else life.state
            story = Story(state, self._now.get(life.key, ""), tuple(life.moments))
            alike[story].append(life)
        return alike

    def rank(self, life: Life) -> int:
        """Rows that need attention come first."""
        concerns = (self._regressed, self._now, self._eventful)
        return next((at for at, keys in enumerate(concerns) if life.key in keys), len(concerns))

    def cells(self) -> list[dict[str, object]]:
        """What the script draws for each number in a scenario's runs."""
        cells = self.suite.run_history.cells if self.suite.run_history else []
        return [{**vars(it), "why": printable(it.why or "").replace("`", "")} for it in cells]


@lru_cache(maxsize=4096)  # many pairs of runs link to the same scenarios
def _fragment(*fields: tuple[str, object]) -> str:
    return urlencode({name: printable(str(value)) for name, value in fields})


def short_names(names: list[str]) -> dict[str, str]:
    """Names for the bar. A long one loses the words that it shares with all names like it."""
    words = {name: set(re.findall(r"[^\W_]+", name)) for name in names}

    def shortened(name: str) -> str:
        own = words[name]
        alike = [it for it in words.values() if it != own and 2 * len(it & own) >= len(own)]
        if (
            len(name) <= _FITS_A_PHONE
            or not alike
            or not own - (shared := own.intersection(*alike))
        ):
            return name
        gapped = re.sub(r"[^\W_]+", lambda word: "…" if word[0] in shared else word[0], name)
        return re.sub(r"…([\W_]*…)+", "…", gapped)

    short = [shortened(name) for name in names]
    return {
        name: it if short.count(it) == 1 else name for name, it in zip(names, short, strict=True)
    }
