"""Reading a report from the ledger."""

from collections import defaultdict
from collections.abc import Container
from contextlib import ExitStack

from scenario_ledger.audit.lost_versions import known_at
from scenario_ledger.audit.status import recorded_head, status_of
from scenario_ledger.errors import CannotRun
from scenario_ledger.reports.advice import next_steps, reader_flags
from scenario_ledger.reports.lives import Lives
from scenario_ledger.reports.model import (
    DatedMisfit,
    Event,
    NameChange,
    Revision,
    Step,
    SuiteReport,
    Timeline,
    Version,
)
from scenario_ledger.reports.render import Report
from scenario_ledger.reports.run_history import run_history
from scenario_ledger.store import audits
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import require_truthful
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import runs_damage
from scenario_ledger.store.snapshot import read_ledger, try_work_tree
from scenario_ledger.store.suites import (
    SuiteHead,
    WhichSuite,
    choose_suite,
    suite_heads,
    version_number,
)

_EDITS = ("changed", "amended")


def report(
    *,
    since: int | str | None = None,
    base: str | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Report:
    """Every suite, or one, with all its history or a part.

    `since` keeps the versions after that one, so it needs one suite. `base` keeps those that the
    ledger lacks at that git ref, and counts what the work tree has changed since as one more.
    """
    if since is not None and base is not None:
        raise CannotRun("usage", "Choose one of --since and --base.")
    path = find_ledger(ledger, suite)
    with ExitStack() as stack:
        if base is None:
            store = stack.enter_context(read_ledger(path))
        else:
            store, why = stack.enter_context(try_work_tree(path, ask_tools=True))
            if why:
                store.warnings.append(f"Changes that no rebuild has recorded are left out. {why}")
        require_truthful(store)
        if damage := runs_damage(store):
            raise store.damaged(damage)
        known = set() if base is None else known_at(store, base)
        lives, uncovered = Lives(store), audits.uncovered_tools(store)
        suites = [
            _suite_report(store, head, _versions(store, head, since, known), lives, uncovered, base)
            for head in _chosen(store, suite, since)
        ]
        found = Report(head=recorded_head(store), suites=suites, warnings=store.warnings)
        found._ledger = store.path
        return found


def _chosen(store: Store, suite: WhichSuite | None, since: int | str | None) -> list[SuiteHead]:
    if suite is None and since in (None, 0, "0", "v0"):
        return list(suite_heads(store).values())
    return [choose_suite(store, suite)]


def _versions(
    store: Store, head: SuiteHead, since: int | str | None, known: Container[str]
) -> list[Version]:
    """Return the versions to cover. After a merge, `known` ones may lie between them."""
    after = 0 if since is None else version_number(head, since)
    return [
        Version(**row)
        for row in audits.versions_after(store, head.suite, after)
        if row["hash"] not in known and row["origin"] not in known
    ]


def _suite_report(
    store: Store,
    head: SuiteHead,
    versions: list[Version],
    lives: Lives,
    uncovered: dict[str, list[str]],
    base: str | None,
) -> SuiteReport:
    suite, status = head.suite, status_of(store, head)
    covered = {version.version for version in versions}
    rows = audits.scenarios(store, suite)
    scenarios = lives.of_suite(suite, rows)
    steps = [step for step in lives.steps.values() if step.suite == suite]
    events = [Event(**row) for row in audits.events(store, suite) if row["version"] in covered]
    renames = [NameChange(**row) for row in audits.renames(store, suite)]
    eventful = {it.key for it in events} | {it.key for it in status.dropped}

    def revisions(*kinds: str) -> list[Revision]:
        return [Revision(**vars(it)) for it in steps if it.kind in kinds and it.version in covered]

    return SuiteReport(
        suite=suite,
        since=versions[0].version - 1 if versions else head.version,
        base=base,
        version=head.version,
        agent_version=head.agent_version,
        recorded_at=audits.recorded_at(store, suite, head.version),
        harness=head.harness,
        unrecorded=suite in store.unrecorded,
        live=status.live,
        versions=versions,
        events=events,
        additions=revisions("added"),
        edits=revisions(*_EDITS),
        removals=revisions("removed"),
        returns=revisions("returned"),
        renames=[it for it in renames if it.version in covered],
        waiting=status.dropped,
        pending=status.pending,
        blocking=status.blocking,
        likely_renames=status.likely_renames,
        misfits=[DatedMisfit(**row) for row in audits.misfits(store, suite)],
        unexercised=uncovered.get(suite, []),
        timelines=_timelines(rows, steps, eventful),
        scenarios=scenarios,
        run_history=run_history(store, suite, scenarios, reader_flags(store, head)),
        advice=status.advice,
        next_steps=next_steps(store, head, status),
        interrupted=status.interrupted,
    )


def _timelines(scenarios: list[audits.Row], steps: list[Step], keys: set[str]) -> list[Timeline]:
    own = defaultdict(list)
    for step in steps:
        if step.key in keys and step.kind not in _EDITS:
            own[step.key].append(step)
    return [Timeline(**row, steps=own[row["key"]]) for row in scenarios if row["key"] in keys]
