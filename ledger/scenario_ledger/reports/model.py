"""What a report says. Every format is a rendering of this."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from scenario_ledger.audit.status import Blocker, DroppedKey
from scenario_ledger.model import Action, Gate, Kind, Needs, Proof, State
from scenario_ledger.results import LikelyRename, Misfit, Result, StoredNeeds
from scenario_ledger.runs.comparison import Comparison
from scenario_ledger.runs.lineup import Lineup


class Version(Result):
    """What a version did, and how many scenarios it left `live` and `dropped`."""

    version: int
    action: Action
    agent_version: str | None
    author: str
    recorded_at: str
    added: int
    changed: int
    amended: int
    removed: int
    drops: int
    restores: int
    failed_restores: int
    live: int
    dropped: int
    hash: str
    origin: str | None
    git_commit: str | None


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
    """A person's change to the suite: an addition, an edit, a removal or a return."""

    version: int
    kind: Kind
    key: str
    reason: str | None


class Step(Result):
    """One entry, under the suite and key that its scenario had then.

    `came_back` holds those of a restore's needs that returned in its own version.
    """

    seq: int
    version: int
    kind: Kind
    state: State
    reason: str | None
    proof: Proof | None
    suite: str
    key: str
    recorded_at: str
    came_back: Needs


class Timeline(Result):
    """One key's entries, apart from its edits."""

    key: str
    name: str
    number: int
    state: State
    steps: list[Step]


class DatedLink(Result):
    """`key` continues `old_key`, from this `version` of `suite`."""

    suite: str
    key: str
    old_suite: str
    old_key: str
    version: int
    recorded_at: str


@dataclass(frozen=True, slots=True)
class Moment:
    """A step as a person would tell it: `kind` is an entry's, or "renamed" or "moved"."""

    kind: str
    suite: str
    version: int
    date: str
    state: State
    reason: str
    proof: Proof | None


class Life(Timeline):
    """A scenario's entries under every key that it has had, edits included.

    `links` lead from its first key to this one, and on to another suite if it has moved.
    """

    moved: bool
    needs: StoredNeeds
    links: list[DatedLink]
    moments: list[Moment]


class NameChange(Result):
    """A tool, or an argument of `tool`."""

    version: int
    kind: str
    tool: str | None
    old: str
    new: str


class DatedMisfit(Misfit):
    version: int


class RunTotals(Result):
    """The numbers count scenarios. `name` tells it from the suite's other runs.

    `live` is as of its version; `drops` and `restores` are since the version of the run before.
    `common_passed` is None if it ran none of the common scenarios. Otherwise it takes the outcomes
    of those that it lacks, `common_carried` in number, from other runs.
    """

    run: str
    name: str
    label: str | None
    version: int
    started_at: str | None
    imported_at: str
    passed: int
    total: int
    live: int
    drops: int
    restores: int
    common_passed: int | None
    common_carried: int


class Cell(Result):
    """An outcome with its trials, or a kind of gap with the ledger's reason for it."""

    kind: str
    why: str | None
    passed: int = 0
    trials: int = 0


class RunHistory(Result):
    """`grid` gives each key an index into `cells` for each run.

    `common` counts the scenarios that the last two runs both ran. In `compare_command`, the
    words OLD and NEW stand for two runs.
    """

    runs: list[RunTotals]
    common: int
    comparison: Comparison | None
    cells: list[Cell]
    grid: dict[str, list[int]]
    compare_command: str
    _lineup: Lineup | None = None

    @property
    def has_trials(self) -> bool:
        return any(cell.trials > 1 for cell in self.cells)


class Advice(Result):
    """`command` is whole, and works from the folder where the report was made."""

    text: str
    command: str


class NextSteps(Result):
    """What to do about each finding. A list is empty if the suite has no such finding."""

    waiting: list[Advice]
    failed: list[Advice]
    pending: list[Advice]
    misfits: list[Advice]
    interrupted: list[Advice]


class SuiteReport(Result):
    """From `versions` to `renames`, it holds only the versions that the report covers."""

    suite: str
    since: int
    base: str | None
    version: int
    agent_version: str | None
    recorded_at: str
    harness: bool
    unrecorded: bool  # the latest version is the work tree, and is not in the ledger
    live: int
    versions: list[Version]
    events: list[Event]
    additions: list[Revision]
    edits: list[Revision]
    removals: list[Revision]
    returns: list[Revision]
    renames: list[NameChange]
    waiting: list[DroppedKey]
    pending: list[str]
    blocking: list[Blocker]
    likely_renames: list[LikelyRename]
    misfits: list[DatedMisfit]
    unexercised: list[str]
    timelines: list[Timeline]
    scenarios: list[Life]
    run_history: RunHistory | None
    advice: str
    next_steps: NextSteps
    interrupted: bool


class Findings(Result):
    head: str | None
    suites: list[SuiteReport]
    warnings: list[str] = Field(default_factory=list)
    _ledger: Path | None = None
