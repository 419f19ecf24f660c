"""Reading a report from the views."""

from collections import defaultdict

from scenario_ledger.audit.status import status_of
from scenario_ledger.model import Kind
from scenario_ledger.reports.model import (
    Event,
    Revision,
    Step,
    SuiteReport,
    Timeline,
    Version,
)
from scenario_ledger.reports.render import Report
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import require_truthful
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.models import Events, KeyHistory, Scenarios, SuiteVersions
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import (
    SuiteHead,
    WhichSuite,
    choose_suite,
    head_hash,
    suite_files,
    suite_heads,
    version_number,
)


def report(
    *,
    since: int | str | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Report:
    """Every suite, or one. `since` keeps the versions after that one, so it needs one suite."""
    with read_ledger(ledger) as store:
        require_truthful(store)
        suites = [
            _suite_report(store, head, 0 if since is None else version_number(head, since))
            for head in _chosen(store, suite, since)
        ]
        found = Report(head=head_hash(store), suites=suites)
        found._suite_files = suite_files(store)
        return found


def _chosen(store: Store, suite: WhichSuite | None, since: int | str | None) -> list[SuiteHead]:
    if suite is None and since in (None, 0, "0", "v0"):
        return list(suite_heads(store).values())
    return [choose_suite(store, suite)]


def _suite_report(store: Store, head: SuiteHead, since: int) -> SuiteReport:
    status = status_of(store, head)
    versions = (
        SuiteVersions.select()
        .where((SuiteVersions.suite == head.suite) & (SuiteVersions.version > since))
        .order_by(SuiteVersions.version)
    )
    return SuiteReport(
        suite=head.suite,
        since=since,
        version=head.version,
        agent_version=head.agent_version,
        live=status.live,
        versions=[Version(**row) for row in store.dicts(versions)],
        events=_events(store, head.suite, since),
        removals=_revisions(store, head.suite, since, "removed"),
        returns=_revisions(store, head.suite, since, "returned"),
        waiting=status.dropped,
        blocking=status.blocking,
        timelines=_timelines(store, head.suite, since),
        advice=status.advice,
        interrupted=status.interrupted,
    )


def _events(store: Store, suite: str, since: int) -> list[Event]:
    events = []
    dropped_for: dict[str, str] = {}
    # Earlier events are read too: a restore may undo a drop from before `since`.
    for row in store.dicts(Events.select().where(Events.suite == suite).order_by(Events.seq)):
        is_drop = row["kind"] == "drop"
        if is_drop:
            dropped_for[row["key"]] = row["reason"]
        if row["version"] > since:
            events.append(Event(**row, dropped_for=None if is_drop else dropped_for[row["key"]]))
    return events


def _revisions(store: Store, suite: str, since: int, kind: Kind) -> list[Revision]:
    wanted = (KeyHistory.suite == suite) & (KeyHistory.version > since) & (KeyHistory.kind == kind)
    rows = store.dicts(KeyHistory.select().where(wanted).order_by(KeyHistory.seq))
    return [Revision(**row) for row in rows]


def _timelines(store: Store, suite: str, since: int) -> list[Timeline]:
    """Of each key that has an event after `since`, or is still dropped."""
    eventful = Events.select(Events.key).where((Events.suite == suite) & (Events.version > since))
    affected = Scenarios.select().where(
        (Scenarios.suite == suite) & (Scenarios.key.in_(eventful) | (Scenarios.state == "dropped"))
    )
    lives = KeyHistory.select().where(
        (KeyHistory.suite == suite)
        & KeyHistory.key.in_(affected.select(Scenarios.key))
        & (KeyHistory.kind != "changed")
    )
    steps = defaultdict(list)
    for row in store.dicts(lives.order_by(KeyHistory.seq)):
        steps[row["key"]].append(Step(**row))
    return [
        Timeline(**row, steps=steps[row["key"]])
        for row in store.dicts(affected.order_by(Scenarios.number))
    ]
