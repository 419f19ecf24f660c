"""A suite that the caller holds as a list of documents."""

import json
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass

from scenario_ledger.model import Content, Json, Layout, Scenario
from scenario_ledger.suites.dialects import dialect_of, recognise
from scenario_ledger.suites.places.base import UNREADABLE, Place, Recalled, unreadable


@dataclass
class MemorySuite:
    """Scenarios that your own code loads and stores.

    A rebuild that changes the suite calls `save` with the new list, then sets `scenarios` to it.
    If `save` raises or never returns, the next rebuild makes the same changes again.
    """

    name: str
    scenarios: Sequence[dict[str, Json]]
    _: KW_ONLY
    save: Callable[[list[dict[str, Json]]], object] | None = None
    format: str | None = None
    key: str | None = None
    calls: str | None = None


class MemoryPlace(Place):
    def __init__(self, suite: MemorySuite, chosen: Layout | None, recalled: Recalled) -> None:
        documents, layout = list(suite.scenarios), chosen or recalled.layout
        dialect = dialect_of(layout) if layout else recognise(documents, suite.name)
        super().__init__(suite.name, dialect, recalled)
        self._suite = suite
        for number, document in enumerate(documents, 1):
            try:
                text = json.dumps(document)
                scenario = self.identify(Content(text), json.loads(text))
            except (*UNREADABLE, TypeError) as error:
                raise unreadable(f"{suite.name}, scenario {number}", error) from error
            self._add(scenario, lambda index: f"scenario {index + 1}")

    def write(self, scenarios: Sequence[Scenario]) -> None:
        if list(scenarios) == list(self.scenarios.values()):
            return
        originals = dict(zip(self.scenarios.values(), self._suite.scenarios, strict=True))
        documents = [originals.get(s) or json.loads(s.content.text) for s in scenarios]
        if self._suite.save:
            self._suite.save(documents)
        self._suite.scenarios = documents

    def is_unchanged(self) -> bool:
        read = [scenario.content.text for scenario in self.scenarios.values()]
        return [json.dumps(document, default=repr) for document in self._suite.scenarios] == read
