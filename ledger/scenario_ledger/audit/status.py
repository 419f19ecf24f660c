"""What is dropped, and what it waits for."""

from pydantic import Field

from scenario_ledger.audit.rename_hints import rename_hints
from scenario_ledger.model import CapabilityKind, Needs, merge_needs
from scenario_ledger.results import LikelyRename, Misfit, Result, StoredNeeds
from scenario_ledger.store import audits
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import (
    SuiteHead,
    WhichSuite,
    choose_suite,
    head_hash,
    invocation_for,
    suite_heads,
)
from scenario_ledger.wording import how_to_declare, not_declared


class DroppedKey(Result):
    """`missing` is what it lacked when it was dropped; `waiting_for` is what it lacks now."""

    key: str
    name: str
    number: int
    version: int
    agent_version: str | None
    reason: str
    needs: StoredNeeds
    missing: StoredNeeds
    waiting_for: Needs
    restore_failed: str | None


class Blocker(Result):
    kind: CapabilityKind
    capability: str
    scenarios: int
    since_version: int
    since_agent_version: str | None
    since: str


class Status(Result):
    suite: str
    version: int
    agent_version: str | None
    live: int
    dropped: list[DroppedKey]
    pending: list[str]
    blocking: list[Blocker]
    interrupted: bool
    advice: str
    head: str | None
    misfits: list[Misfit] = Field(default_factory=list)
    likely_renames: list[LikelyRename] = Field(default_factory=list)
    from_git: bool = False  # if so, only `restore` puts a pending one back in the suite
    warnings: list[str] = Field(default_factory=list)


def status(*, suite: WhichSuite | None = None, ledger: StrPath | None = None) -> Status:
    """A suite as of its latest version."""
    with read_ledger(find_ledger(ledger, suite)) as store:
        return status_of(store, choose_suite(store, suite))


def statuses(*, ledger: StrPath | None = None) -> list[Status]:
    """Every suite of the ledger, by name."""
    with read_ledger(ledger) as store:
        heads = list(suite_heads(store).values()) or [choose_suite(store, None)]
        return [status_of(store, head) for head in heads]


def recorded_head(store: Store) -> str | None:
    """The head of the file, which `verify` checks. A copy may have versions that it lacks."""
    if not store.is_scratch:
        return head_hash(store)
    if not store.path.exists():
        return None
    with Store.open(store.path) as file, file.reading():
        return head_hash(file) if file.format() else None


def status_of(store: Store, head: SuiteHead) -> Status:
    reader = SuiteReader(store, head.suite)
    waiting = reader.waiting_for()
    dropped = [
        DroppedKey(**row, waiting_for=waiting.get(row["key"], Needs()))
        for row in audits.dropped_keys(store, head.suite)
    ]
    absent = merge_needs(key.waiting_for for key in dropped)
    lack = not_declared(absent, harness=head.harness)
    advice = f"{lack}. {how_to_declare(absent, harness=head.harness)}"
    tools = reader.capabilities().tools if absent.tools else {}
    return Status(
        suite=head.suite,
        version=head.version,
        agent_version=head.agent_version,
        live=audits.count_live(store, head.suite),
        dropped=dropped,
        pending=reader.pending_restores(),
        blocking=[Blocker(**row) for row in audits.blocking_capabilities(store, head.suite)],
        interrupted=reader.unwritten() is not None,
        advice=advice if absent else "",
        head=recorded_head(store),
        misfits=[Misfit(key=key, why=why) for key, why in reader.misfits().items()],
        from_git=store.from_git,
        warnings=store.warnings,
        likely_renames=rename_hints(reader, absent.tools, tools, invocation_for(store, head)),
    )
