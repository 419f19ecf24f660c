"""A suite that the caller holds as a list of documents."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

from scenario_ledger.model import Content, Json, Layout, Scenario
from scenario_ledger.suites.dialects import dialect_of, recognise, unknown_format
from scenario_ledger.suites.places.base import Place, SuiteEditor
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite, document_of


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
    any_of: str | None = None
    forbids: str | None = None


class MemoryPlace(Place, SuiteEditor):
    def __init__(self, suite: MemorySuite, chosen: Layout | None, stored: StoredSuite) -> None:
        documents, layout = list(suite.scenarios), chosen or stored.layout
        dialect = dialect_of(layout) if layout else recognise(documents)
        if documents and not dialect:
            raise unknown_format(suite.name, documents, stored.tool_names)
        super().__init__(suite.name, dialect, stored)
        self._suite = suite
        self.editor = self
        self._add_all(self._identified(documents), lambda index: f"scenario {index + 1}")

    def _identified(self, documents: Sequence[Json]) -> Iterator[Scenario]:
        for number, document in enumerate(documents, 1):
            try:
                content = Content(json.dumps(document))
                yield self.identify(content, document_of(content))
            except (*UNREADABLE, TypeError) as error:
                raise unreadable(f"{self.label}, scenario {number}", error) from error

    def write(self, scenarios: Sequence[Scenario]) -> None:
        if list(scenarios) == list(self.scenarios.values()):
            return
        originals = dict(zip(self.scenarios.values(), self._suite.scenarios, strict=True))
        documents = [originals.get(s) or document_of(s.content) for s in scenarios]
        if self._suite.save:
            self._suite.save(documents)
        self._suite.scenarios = documents

    def is_unchanged(self) -> bool:
        read = [scenario.content.text for scenario in self.scenarios.values()]
        return [json.dumps(document, default=repr) for document in self._suite.scenarios] == read
