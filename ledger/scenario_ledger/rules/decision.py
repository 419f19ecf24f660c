"""What a rebuild has decided, before any of it is written."""

from dataclasses import dataclass, field
from typing import NamedTuple

from scenario_ledger.model import Entry, Kind, Scenario
from scenario_ledger.rules.gates import Stopped


class Failure(NamedTuple):
    key: str
    stopped: Stopped
    already_failed: bool  # against these capabilities


@dataclass
class Decision:
    entries: list[Entry] = field(default_factory=list)
    live: dict[str, Scenario] = field(default_factory=dict)
    restored: list[Entry] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    taken_out: list[str] = field(default_factory=list)  # dropped earlier, yet found in the suite

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]
