"""Everything a rebuild's decision depends on."""

from collections.abc import Mapping, Sequence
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


class Place(Protocol):
    """What the rules ask of the place that holds the suite."""

    def fit(self, content: Content, sub_goals: Mapping[str, Json], key: str = "") -> Scenario: ...

    def calls(self, content: Content) -> list[Call]: ...

    def slots(self, scenario: Scenario) -> set[str]: ...


@dataclass(frozen=True)
class Situation:
    """A command that asks for more than a plain rebuild makes a changed copy with `replace`."""

    label: str  # the suite as the user names it in commands
    harness: bool
    place: Place
    scenarios: Mapping[str, Scenario]  # in the suite now

    version: int  # the one that this rebuild would append
    past: Past
    records: Mapping[str, Record]
    retirements: Mapping[str, Retirement]
    pending: Sequence[str]

    capabilities: Capabilities
    signatures: Mapping[str, Signature]
    missing: Needs  # as the views have it, given these capabilities
    agent_version: str | None

    drop_unknown: bool = False
    no_restore: bool = False
    max_drops: int | None = None
    by_hand: frozenset[str] = frozenset()
    # Mended content for retired keys. None: the builder took the restored scenario out again.
    mended: Mapping[str, Content | None] = field(default_factory=dict)
    # Keys whose proof is known to fail, with why.
    disproved: Mapping[str, str] = field(default_factory=dict)

    _missing_of: dict[Needs, Needs] = field(default_factory=dict, init=False)

    def missing_of(self, needs: Needs) -> Needs:
        """Those needs that are missing. With `drop_unknown`, so is a name that no version had."""
        if (missing := self._missing_of.get(needs)) is None:
            missing = self.capabilities.absent(needs) if self.drop_unknown else needs & self.missing
            self._missing_of[needs] = missing
        return missing

    def fit(self, key: str, content: Content) -> Scenario:
        """Stored or mended content as it would sit in the suite. Raises `NotAScenario`."""
        return self.place.fit(content, self.capabilities.sub_goals, key)
