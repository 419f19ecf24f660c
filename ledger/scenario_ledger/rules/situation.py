"""Everything a rebuild's decision depends on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from scenario_ledger.model import (
    Call,
    Capabilities,
    Content,
    Json,
    Needs,
    Record,
    Retirement,
    Scenario,
)
from scenario_ledger.rules.arguments import Signature


class Past(Protocol):
    """Questions about the ledger's history, which is too large to hand over whole."""

    def content(self, record: Record) -> Content: ...

    def has_revision(self, key: str, fingerprint: str) -> bool: ...

    def signature_when_live(self, tool: str, retired: Retirement) -> Signature: ...

    def had_these_capabilities(self, version: int) -> bool: ...


class Format(Protocol):
    """What only the suite's format knows about a scenario."""

    def place(self, content: Content, sub_goals: Mapping[str, Json]) -> Scenario: ...

    def calls(self, content: Content) -> list[Call]: ...

    def slots(self, scenario: Scenario) -> set[str]: ...


@dataclass
class Situation:
    label: str  # the suite as the user names it in commands
    harness: bool
    format: Format
    scenarios: dict[str, Scenario]  # in the suite now

    version: int  # the one that this rebuild would append
    past: Past
    records: dict[str, Record]
    retirements: dict[str, Retirement]
    pending: list[str]

    capabilities: Capabilities
    signatures: Mapping[str, Signature]
    missing: Needs
    agent_version: str | None

    drop_unknown: bool = False
    no_restore: bool = False
    by_hand: set[str] = field(default_factory=set)
    # Mended content for retired keys. None: the builder took the restored scenario out again.
    mended: dict[str, Content | None] = field(default_factory=dict)
    # Keys whose proof is known to fail, with why.
    disproved: dict[str, str] = field(default_factory=dict)

    _missing_of: dict[Needs, Needs] = field(default_factory=dict, init=False)

    def missing_of(self, needs: Needs) -> Needs:
        """Missing means removed. A name that was never there counts only with `drop_unknown`."""
        if (missing := self._missing_of.get(needs)) is None:
            missing = self.capabilities.absent(needs)
            if not self.drop_unknown:
                missing = Needs(
                    tuple(tool for tool in missing.tools if tool in self.missing.tools),
                    tuple(goal for goal in missing.sub_goals if goal in self.missing.sub_goals),
                )
            self._missing_of[needs] = missing
        return missing
