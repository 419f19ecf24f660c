"""Reading a report from the ledger."""

from collections.abc import Container
from typing import TypeVar

from scenario_ledger.audit.lost_versions import known_at
from scenario_ledger.audit.status import status_of
from scenario_ledger.errors import CannotRun
from scenario_ledger.reports.lives import lives
from scenario_ledger.reports.model import (
    DatedMisfit,
    Event,
    Life,
    NameChange,
    Revision,
    SuiteReport,
    Timeline,
    Version,
)
from scenario_ledger.reports.past import EDITS, Past
from scenario_ledger.reports.render import Report
from scenario_ledger.reports.run_history import run_history
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import require_truthful
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.models import Capabilities, Misfits, Renames, Scenarios, SuiteVersions
from scenario_ledger.store.runs import runs_damage
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import (
    SuiteHead,
    WhichSuite,
    choose_suite,
    head_hash,
    suite_heads,
    version_number,
)

_Dated = TypeVar("_Dated", Event, Revision, NameChange)


def report(
    *,
    since: int | str | None = None,
    base: str | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Report:
    """Every suite, or one, with all its history or a part.

    `since` keeps the versions after that one, so it needs one suite. `base` keeps those that the
    ledger lacks at that git ref.
    """
    if since is not None and base is not None:
        raise CannotRun("usage", "Choose one of --since and --base.")
    with read_ledger(find_ledger(ledger, suite)) as store:
        require_truthful(store)
        if damage := runs_damage(store):
            raise store.damaged(damage)
        known = set() if base is None else known_at(store.path, base)
        past = Past(store)
        suites = [
            _suite_report(store, head, past, _versions(store, head, since, known), base)
            for head in _chosen(store, suite, since)
        ]
        found = Report(head=head_hash(store), suites=suites)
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
    view = SuiteVersions
    query = view.select().where((view.suite == head.suite) & (view.version > after))
    return [
        Version(**row)
        for row in store.dicts(query.order_by(view.version))
        if row["hash"] not in known and row["origin"] not in known
    ]


def _suite_report(
    store: Store, head: SuiteHead, past: Past, versions: list[Version], base: str | None
) -> SuiteReport:
    suite, status = head.suite, status_of(store, head)
    numbers = {version.version for version in versions}

    def covered(items: list[_Dated]) -> list[_Dated]:
        return [item for item in items if item.version in numbers]

    events, revisions = covered(past.events[suite]), covered(past.revisions[suite])
    renames = store.dicts(Renames.select().where(Renames.suite == suite))
    misfits = store.dicts(Misfits.select().where(Misfits.suite == suite))
    rows = store.dicts(
        Scenarios.select().where(Scenarios.suite == suite).order_by(Scenarios.number)
    )
    scenarios = lives(suite, rows, past)
    eventful = {event.key for event in events}
    return SuiteReport(
        suite=suite,
        since=versions[0].version - 1 if versions else head.version,
        base=base,
        version=head.version,
        agent_version=head.agent_version,
        recorded_at=past.headings[suite, head.version].recorded_at,
        harness=head.harness,
        live=status.live,
        versions=versions,
        events=events,
        additions=[it for it in revisions if it.kind == "added"],
        edits=[it for it in revisions if it.kind in EDITS],
        removals=[it for it in revisions if it.kind == "removed"],
        returns=[it for it in revisions if it.kind == "returned"],
        renames=covered([NameChange(**row) for row in renames]),
        waiting=status.dropped,
        blocking=status.blocking,
        likely_renames=status.likely_renames,
        misfits=[DatedMisfit(**row) for row in misfits],
        unexercised=_unexercised(store, suite, scenarios),
        timelines=[
            Timeline(**row, steps=[it for it in past.steps[suite, key] if it.kind not in EDITS])
            for row in rows
            if (key := row["key"]) in eventful or row["state"] == "dropped"
        ],
        scenarios=scenarios,
        run_history=run_history(store, suite),
        advice=status.advice,
        interrupted=status.interrupted,
    )


def _unexercised(store: Store, suite: str, scenarios: list[Life]) -> list[str]:
    """The agent's tools that no live scenario needs."""
    view = Capabilities
    tools = view.select(view.name).where(
        (view.suite == suite) & (view.kind == "tool") & view.present
    )
    needed = {tool for life in scenarios if life.state == "live" for tool in life.needs.tools}
    return sorted({name for (name,) in store.rows(tools)} - needed)
