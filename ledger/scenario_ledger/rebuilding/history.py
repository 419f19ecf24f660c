"""The ledger's answers to the rules' questions about history."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from scenario_ledger.model import (
    CapabilityKind,
    Content,
    NotAScenario,
    Record,
    Rename,
    Scenario,
)
from scenario_ledger.rebuilding.capabilities import signature_of
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.state import LastLive
from scenario_ledger.store import past
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.stored import UNREADABLE, meaning_of


class LedgerHistory:
    def __init__(self, reader: SuiteReader, capabilities_digest: str) -> None:
        self._reader = reader
        self._capabilities_digest = capabilities_digest
        self._signatures: dict[str, list[tuple[int, Signature]]] = {}
        self._versions = reader.versions()
        agents = [one.agent_version for one in self._versions.values() if one.agent_version]
        self.last_agent_version = agents[-1] if agents else None
        self.has_tool_list = reader.was_rebuilt()
        self.has_current_needs = reader.has_current_needs()
        self.has_judged_misfits = past.has_judged_misfits(reader)
        self.renames: Sequence[Rename] = past.recorded_renames(reader)
        links = past.links_within(reader)
        self.successors = {link.old_key: link.key for link in links}
        self._predecessors = {link.key: link.old_key for link in links}

    def content(self, record: Record) -> Content:
        return self._reader.content(record)

    def has_revision(self, key: str, fingerprint: str) -> bool:
        return self._reader.has_revision(key, fingerprint)

    def had_these_tools(self, version: int) -> bool:
        return self._versions[version].capabilities_digest == self._capabilities_digest

    def is_imported(self, version: int) -> bool:
        return version in self._versions and self._versions[version].action == "import"

    def back_since(self, kind: CapabilityKind, name: str) -> int:
        known = self._presence.get((kind, name))
        if known is None or not known.was_missing:
            return 0
        return known.since if known.present else len(self._versions) + 1

    def signatures(self, tool: str) -> list[tuple[int, Signature]]:
        if tool not in self._signatures:
            known = self._reader.definitions("tool", tool) if self._versions else []
            self._signatures[tool] = [(one.version, signature_of(one.definition)) for one in known]
        return self._signatures[tool]

    def last_live(self, key: str) -> LastLive | None:
        left = past.departure(self._reader, key)
        # A scenario that got its key while it was dropped lived under the one before.
        seen = {key}
        while left.is_new and (key := self._predecessors.get(key, key)) not in seen:
            seen.add(key)
            left = past.departure(self._reader, key)
        if self.is_imported(left.version):
            return None
        content_of = self._reader.content_of
        unedited = partial(content_of, left.unedited) if left.unedited else None
        return LastLive(
            left.version - 1, left.fingerprint, partial(content_of, left.digests), unedited
        )

    def came_from(self, arrived: Iterable[Scenario]) -> dict[str, str]:
        contents = {scenario.key: scenario.content for scenario in arrived}
        return {
            there.key: there.suite
            for there, content in self._readable(past.removed_elsewhere(self._reader, contents))
            if _mean_the_same(content, contents[there.key])
        }

    def went_to(self, deleted: Iterable[Record]) -> dict[str, str]:
        records, found = {record.key: record for record in deleted}, {}
        for there, content in self._readable(past.arrived_elsewhere(self._reader, records)):
            with suppress(NotAScenario):
                if _mean_the_same(content, self.content(records[there.key])):
                    found[there.key] = there.suite
        return found

    @cached_property
    def _presence(self) -> dict[tuple[CapabilityKind, str], past.Presence]:
        return past.presence(self._reader)

    def _readable(
        self, found: list[past.KeyInOtherSuite]
    ) -> Iterator[tuple[past.KeyInOtherSuite, Content]]:
        for there in found:
            with suppress(NotAScenario):
                yield there, self._reader.content_of(there.digests)


def _mean_the_same(one: Content, other: Content) -> bool:
    with suppress(*UNREADABLE):
        return one.is_same_scenario(other) or meaning_of(one) == meaning_of(other)
    return False
