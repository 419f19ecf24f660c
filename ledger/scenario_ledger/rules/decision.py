"""What a rebuild has decided, before any of it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from scenario_ledger.model import Entry, Kind, Needs, Proof, Record, Scenario, merge_needs
from scenario_ledger.rules.gates import Stopped
from scenario_ledger.rules.misfits import Misfit


class Attempt(NamedTuple):
    """A retired scenario that may come back, and how far it has got through the gates."""

    record: Record
    outcome: Scenario | Stopped
    proof: Proof | None  # what its restore can claim without a prover


class Failure(NamedTuple):
    key: str
    stopped: Stopped
    already_failed: bool  # against these capabilities


@dataclass(frozen=True, eq=False, repr=False)
class Decision:
    """`decide` leaves its `attempts` open, and `complete` turns them into restores and failures."""

    entries: Sequence[Entry]
    live: Mapping[str, Scenario]
    taken_out: Sequence[str]  # dropped earlier, yet found in the suite
    attempts: Sequence[Attempt] = ()
    restored: Sequence[Entry] = ()
    failures: Sequence[Failure] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)  # old keys to new
    came_from: Mapping[str, str] = field(default_factory=dict)  # keys to other suites
    went_to: Mapping[str, str] = field(default_factory=dict)
    misfits: Mapping[str, list[Misfit]] = field(default_factory=dict)  # among the live

    @cached_property
    def needs(self) -> Needs:
        """All that the live scenarios need."""
        return merge_needs(scenario.needs for scenario in self.live.values())

    def of_kind(self, *kinds: Kind) -> list[Entry]:
        return [entry for entry in self.entries if entry.kind in kinds]

    def keys(self, *kinds: Kind) -> list[str]:
        return [entry.subject.key for entry in self.entries if entry.kind in kinds]

    def lost(self) -> list[str]:
        """The removed keys that nothing continues."""
        removed = self.keys("removed")
        return [key for key in removed if key not in self.renamed and key not in self.went_to]

    def left_dropped(self, records: Mapping[str, Record]) -> dict[str, Scenario | Record]:
        """Every scenario that is dropped once this decision is recorded."""
        dropped: dict[str, Scenario | Record] = {
            key: record for key, record in records.items() if record.state == "dropped"
        }
        dropped |= {entry.subject.key: entry.subject for entry in self.of_kind("drop", "amended")}
        removed = set(self.keys("removed"))
        return {k: one for k, one in dropped.items() if k not in self.live and k not in removed}
