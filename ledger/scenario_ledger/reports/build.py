"""Reading a report from the views."""

from collections import defaultdict

from scenario_ledger.audit.status import status_of
from scenario_ledger.reports.model import Event, Report, Step, SuiteReport, Timeline, Version
from scenario_ledger.store.connection import Store, read_ledger
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.suites import (
    SuiteHead,
    choose_suite,
    head_hash,
    suite_heads,
    version_number,
)
from scenario_ledger.store.views import Events, KeyHistory, Scenarios, SuiteVersions


def report(
    *, since: int | str | None = None, suite: StrPath | None = None, ledger: StrPath | None = None
) -> Report:
    """Every suite, or one. `since` keeps the versions after that one, so it needs one suite."""
    with read_ledger(ledger) as store:
        suites = [
            _suite_report(store, head, 0 if since is None else version_number(head, since))
            for head in _chosen(store, suite, since)
        ]
        return Report(head=head_hash(store), suites=suites)


def _chosen(store: Store, suite: StrPath | None, since: int | str | None) -> list[SuiteHead]:
    heads = suite_heads(store)
    # Even an empty ledger has a version 0.
    if suite is None and (since is None or (not heads and since in (0, "0", "v0"))):
        return list(heads.values())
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
