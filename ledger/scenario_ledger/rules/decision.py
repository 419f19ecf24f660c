"""What a rebuild has decided, before any of it is written."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from scenario_ledger.model import STATE_AFTER, Entry, Kind, Needs, Record, Scenario, merge_needs
from scenario_ledger.plan import Plan
from scenario_ledger.rules.gates import GateFailure
from scenario_ledger.rules.misfits import Misfit
from scenario_ledger.rules.state import State


class FailedRestore(NamedTuple):
    key: str
    failure: GateFailure
    already_failed: bool  # against these capabilities


@dataclass(eq=False, repr=False)
class Decision:
    """Each step of `decide` adds to it, and the last makes the `plan`."""

    entries: list[Entry] = field(default_factory=list)
    live: dict[str, Scenario] = field(default_factory=dict)
    # Retired, yet in the suite: they are taken out of it, unless it keeps its dropped cases.
    retired_in_suite: dict[str, Scenario] = field(default_factory=dict)
    restored: list[Entry] = field(default_factory=list)
    failed: list[FailedRestore] = field(default_factory=list)
    can_return: list[str] = field(default_factory=list)  # due, but deleted from a suite that keeps
    renamed: dict[str, str] = field(default_factory=dict)  # old keys to new
    came_from: dict[str, str] = field(default_factory=dict)  # keys to other suites
    went_to: dict[str, str] = field(default_factory=dict)
    misfits: dict[str, list[Misfit]] = field(default_factory=dict)  # among the live

    plan: Plan = field(init=False)
    is_new: bool = field(init=False)  # whether the plan is worth a version
    suite: list[Scenario] = field(init=False)  # what the suite is to hold, in order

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

    def dropped_after(self, state: State) -> dict[str, Scenario | Record]:
        dropped: dict[str, Scenario | Record] = dict(state.dropped)
        for entry in self.entries:
            if STATE_AFTER[entry.kind] == "dropped":
                dropped[entry.subject.key] = entry.subject
            else:
                dropped.pop(entry.subject.key, None)
        return dropped
