"""What a report says. Every format is a rendering of this."""

from scenario_ledger.audit.status import Blocker, DroppedKey
from scenario_ledger.model import Action, Gate, Kind, Proof, State
from scenario_ledger.results import Result, StoredNeeds


class Version(Result):
    """What a version did, and how many scenarios it left `live` and `dropped`."""

    version: int
    action: Action
    agent_version: str | None
    author: str
    recorded_at: str
    added: int
    changed: int
    removed: int
    drops: int
    restores: int
    failed_restores: int
    live: int
    dropped: int
    hash: str


class Event(Result):
    """`dropped_for` is the reason of the drop that a restore undid, or failed to."""

    seq: int
    version: int
    kind: Kind
    key: str
    name: str
    reason: str
    dropped_for: str | None
    proof: Proof | None
    gate: Gate | None
    needs: StoredNeeds
    missing: StoredNeeds
    agent_version: str | None
    author: str
    recorded_at: str


class Revision(Result):
    """A removal or a return: no event, but a change to the suite that a reviewer should see."""

    version: int
    kind: Kind
    key: str
    reason: str | None


class Step(Result):
    version: int
    kind: Kind
    state: State
    reason: str | None
    proof: Proof | None


class Timeline(Result):
    """A key's whole life, apart from its edits."""

    key: str
    name: str
    number: int
    state: State
    steps: list[Step]


class SuiteReport(Result):
    """Versions, events, removals and returns are those after `since`. The rest is the present."""

    suite: str
    since: int
    version: int
    agent_version: str | None
    live: int
    versions: list[Version]
    events: list[Event]
    removals: list[Revision]
    returns: list[Revision]
    waiting: list[DroppedKey]
    blocking: list[Blocker]
    timelines: list[Timeline]
    advice: str
    interrupted: bool


class Findings(Result):
    head: str | None
    suites: list[SuiteReport]
