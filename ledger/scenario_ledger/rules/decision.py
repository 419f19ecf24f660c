"""What a rebuild has decided, before any of it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scenario_ledger.model import Entry, Kind, Record, Scenario
from scenario_ledger.rules.gates import Stopped


class Attempt(NamedTuple):
    """A retired scenario that may come back, and how far it has got through the gates."""

    record: Record
    outcome: Scenario | Stopped


class Failure(NamedTuple):
    key: str
    stopped: Stopped
    already_failed: bool  # against these capabilities


@dataclass(frozen=True)
class Decision:
    """`decide` leaves its `attempts` open, and `settle` turns them into restores and failures."""

    entries: Sequence[Entry]
    live: Mapping[str, Scenario]
    taken_out: Sequence[str]  # dropped earlier, yet found in the suite
    attempts: Sequence[Attempt] = ()
    restored: Sequence[Entry] = ()
    failures: Sequence[Failure] = ()

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]
