"""The ledger's answers to the rules' questions about history."""

from functools import cache

from scenario_ledger.model import Content, Record, Retirement
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.tools.lists import tool_schema


class LedgerPast:
    def __init__(self, reader: SuiteReader, capabilities_digest: str) -> None:
        self._reader = reader
        self._capabilities_digest = capabilities_digest
        self._signature = cache(self._find_signature)
        self.versions = reader.versions()

    def content(self, record: Record) -> Content:
        return self._reader.content(record)

    def has_revision(self, key: str, fingerprint: str) -> bool:
        return self._reader.has_revision(key, fingerprint)

    def had_these_capabilities(self, version: int) -> bool:
        return self.versions[version].capabilities_digest == self._capabilities_digest

    def signature_when_live(self, tool: str, retired: Retirement) -> Signature:
        version = retired.version
        if self.versions[version].action == "discard":  # it had been away since its drop
            version = self._reader.entries_at(version - 1, only=retired.key)[retired.key].version
        return self._signature(tool, version)

    def _find_signature(self, tool: str, retired_in: int) -> Signature:
        # An imported drop was live under definitions that this ledger never saw.
        if self.versions[retired_in].action == "import":
            return Signature(None)
        known = [d for d in self._reader.definitions("tool", tool) if d.version <= retired_in]
        # A change in the very version of the drop came too late for the scenario to live with.
        earlier = [past for past in known if past.version < retired_in] or known
        return Signature(tool_schema(earlier[-1].definition) if earlier else None)
