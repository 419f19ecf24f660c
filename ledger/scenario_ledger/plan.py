"""A version before it is written, and what it is planned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scenario_ledger.model import (
    Action,
    Capabilities,
    CapabilityKind,
    Content,
    Entry,
    Json,
    Layout,
    Link,
    Needs,
    Record,
    Rename,
)


class RecordedSuite(NamedTuple):
    """A suite as its latest version left it. Before the first, `version` is 0 and all is empty."""

    name: str
    version: int
    path: str | None
    layout: Layout | None
    records: Mapping[str, Record]  # in order of number
    ordering: list[list[int]]  # scenario numbers in suite order, as [first, last] runs
    capabilities: Capabilities
    missing: Needs  # names that it has had, and that are gone


class VersionMetadata(NamedTuple):
    """What a version says about itself."""

    action: Action
    author: str | None
    path: str | None
    layout: Layout | None
    agent_version: str | None = None
    recorded_at: str | None = None  # None: now
    git_commit: str | None = None
    format: int | None = None  # None: this release's


class CapabilityChange(NamedTuple):
    kind: CapabilityKind
    name: str
    definition: Json = None  # None: it is missing, or no longer provided
    position: int | None = None


class Origin(NamedTuple):
    """A version of another branch that a merged version accounts for."""

    hash: str
    hashed_text: str | None  # None for a copy that an earlier merge made


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    """What happens in one version. False when nothing does."""

    entries: Sequence[Entry] = ()
    capabilities: Sequence[CapabilityChange] = ()
    links: Sequence[Link] = ()
    renames: Sequence[Rename] = ()
    misfits: Mapping[str, str | None] = field(default_factory=dict)  # None: it fits again
    origins: Sequence[Origin] = ()
    texts: Sequence[str] = ()  # to store although no entry refers to them

    def __bool__(self) -> bool:
        return any(vars(self).values())


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """One version, with nothing left to decide. `rules.plan.make_plan` makes it."""

    suite: str
    version: int
    metadata: VersionMetadata
    changes: Changes
    new_numbers: Mapping[str, int]
    ordering: list[list[int]]
    order: Sequence[str]  # the same order, as keys
    digest: str
    capabilities_digest: str


Sightings = Mapping[str, Content]  # live scenarios that are written differently, by key
