"""What a caller asks for. Every request is a rebuild, and most ask for one thing more."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from scenario_ledger.model import Action, Capabilities, Content, Rename, Scenario

Scenarios = Mapping[str, Scenario]


class Policy(NamedTuple):
    """The options that the rules heed."""

    author: str | None = None
    agent_version: str | None = None
    no_restore: bool = False
    max_drops: int | None = None
    max_removals: int | None = None
    limits_only_stale: bool = False  # a dropped case that was also deleted is not counted
    retired_on_branch: Collection[str] = ()  # on record already, but the limits count them too


@dataclass(frozen=True, eq=False, repr=False)
class Rebuild:
    """Drop what lacks a need, and restore what has its needs back."""

    action: ClassVar[Action] = "rebuild"
    policy: Policy

    def edit(self, scenarios: Scenarios) -> Scenarios:
        """The suite with this request's own changes to it."""
        return scenarios

    def asks_back(self, key: str) -> bool:
        return False

    def new_renames(self) -> Sequence[Rename]:
        return ()


@dataclass(frozen=True, eq=False, repr=False)
class Restore(Rebuild):
    """Take these retired keys back, or refuse."""

    action = "restore"
    wanted: Mapping[str, Content | None]  # each with its mended content, if it was given any

    def asks_back(self, key: str) -> bool:
        return key in self.wanted


@dataclass(frozen=True, eq=False, repr=False)
class RenameInCalls(Rebuild):
    """Rename tools or arguments. The scenarios come already rewritten."""

    action = "rename"
    renames: Sequence[Rename]
    in_suite: Scenarios
    taken_out: Scenarios  # dropped ones that only the ledger holds
    still_fitting: frozenset[str] = frozenset()  # rewritten in a way that cannot misfit

    def edit(self, scenarios: Scenarios) -> Scenarios:
        return {**scenarios, **self.in_suite}

    def new_renames(self) -> Sequence[Rename]:
        return self.renames


@dataclass(frozen=True, eq=False, repr=False)
class RenameKey(Rebuild):
    """Retire `old`, and let its scenario go on as `new`."""

    action = "rename"
    old: str
    new: str


@dataclass(frozen=True, eq=False, repr=False)
class LinkKey(Rebuild):
    """`new`, which the suite has already, continues `old`, whose own content is given up."""

    action = "rename"
    old: str
    new: str

    def edit(self, scenarios: Scenarios) -> Scenarios:
        return {key: scenario for key, scenario in scenarios.items() if key != self.old}


@dataclass(frozen=True, eq=False, repr=False)
class Build(Rebuild):
    """A builder's edits during an open rebuild."""

    scenarios: Scenarios  # the suite as the builder left it, apart from what is being restored
    mended: Mapping[str, Content | None]  # restored ones. None: the builder took it out again

    def edit(self, scenarios: Scenarios) -> Scenarios:
        return self.scenarios


@dataclass(frozen=True, eq=False, repr=False)
class Observe(Rebuild):
    """Record what a commit, or the work tree, shows. Nothing is refused, and nothing is edited."""

    action = "adopt"
    commit: str | None = None
    time: str | None = None
    today: Capabilities | None = None  # to judge a deletion by, where the lists of the time cannot
