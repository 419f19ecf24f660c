"""What the calls that change something return. Each dumps to the JSON that `--json` prints."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

from scenario_ledger.model import Needs, Proof, needs_from_json

# For results that are read straight from a view, where needs are JSON text.
StoredNeeds = Annotated[
    Needs,
    BeforeValidator(lambda value: needs_from_json(value) if isinstance(value, str) else value),
]


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Dropped(Result):
    key: str
    reason: str
    needs: Needs
    missing: Needs


class Restored(Result):
    key: str
    name: str
    proof: Proof


class RestoreFailed(Result):
    key: str
    why: str
    already_failed: bool


class Lookalike(Result):
    key: str
    dropped_key: str


class Renamed(Result):
    """A key and the one that continues it. They are equal if it only moved between suites."""

    old: str
    new: str


class Moved(Result):
    """`old` and `new` are suites."""

    key: str
    old: str
    new: str


class Misfit(Result):
    key: str
    why: str


class LikelyRename(Result):
    """An absent tool and its probable new name. Each may hold a `*`."""

    old: str
    new: str
    command: str


class RebuildResult(Result):
    suite: str
    version: int
    agent_version: str | None
    added: list[str]
    changed: list[str]
    removed: list[str]
    dropped: list[Dropped]
    restored: list[Restored]
    restore_failed: list[RestoreFailed]
    warnings: list[str]
    note: str
    taken_out: list[str]
    replayed: list[str]
    lookalikes: list[Lookalike]
    live: int
    still_dropped: int
    without_needs: int
    appended: bool
    dry_run: bool
    ledger: str
    ledger_created: bool
    amended: list[str] = []
    renamed: list[Renamed] = []
    moved: list[Moved] = []
    misfits: list[Misfit] = []
    likely_renames: list[LikelyRename] = []
    keeps_dropped: bool = False  # dropped cases stay in their files
    from_git: bool = False  # if so, the changes are those since the main line's commit


class Finding(Result):
    message: str
    command: str  # empty where no command settles it
    due: bool = False  # a rebuild is due for it, and is all that it takes


class CheckResult(RebuildResult):
    ok: bool
    findings: list[Finding]


class DiscardResult(Result):
    suite: str
    version: int
    discarded: list[str]
    ledger: str
    warnings: list[str] = []


class DeclareResult(Result):
    name: str
    file: str
    changed: bool
    from_version: int | None


class ImportResult(Result):
    format: str
    versions: int
    imported: list[str]
    warnings: list[str]
    head: str | None
    ledger: str
    ledger_created: bool
    runs: int = 0


class ExportResult(Result):
    format: str
    file: str
    records: int
    warnings: list[str]
    runs: int = 0
