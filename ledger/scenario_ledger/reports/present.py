"""What needs attention now.

Each text here is a sentence with `backticked` names. It may hold anything, so renderers escape it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from scenario_ledger.audit.status import DroppedKey
from scenario_ledger.model import Needs
from scenario_ledger.reports.groups import Group, Section, named, versions
from scenario_ledger.reports.model import DatedMisfit, SuiteReport

INTERRUPTED = "The last rebuild was recorded but not written to the suite."
WORK_TREE = "which is the work tree and is not yet recorded"
UNCOVERED = "No live scenario of any suite declares a need for"

_CANNOT_RETURN = "no need is known to be missing, but it cannot come back as it is"
_DUE = "no need is known to be missing, so a restore can be tried"


class Present(NamedTuple):
    """Each dropped scenario is in one of the first three."""

    waiting: Section
    failed: Section
    pending: Section
    misfits: Section


def present(suite: SuiteReport) -> Present:
    waiting, failed, due = by_standing(suite.waiting, suite.pending)
    steps = suite.next_steps
    return Present(
        Section("waiting", _dropped(waiting), steps.waiting),
        Section("failed to restore", _dropped(failed, _CANNOT_RETURN), steps.failed),
        Section("due to come back", _dropped(due, _DUE), steps.pending),
        Section("no longer fitting a tool", _misfits(suite.misfits), steps.misfits),
    )


def by_standing(dropped: list[DroppedKey], pending: list[str]) -> list[list[DroppedKey]]:
    """Those that wait for a need, those whose restore failed, and those whose restore is due."""
    unblocked = set(pending)
    return [
        [it for it in dropped if it.key not in unblocked],
        [it for it in dropped if it.key in unblocked and it.restore_failed],
        [it for it in dropped if it.key in unblocked and not it.restore_failed],
    ]


def _dropped(scenarios: Iterable[DroppedKey], standing: str = "") -> list[Group]:
    alike: dict[tuple[str, str, str | None], list[DroppedKey]] = defaultdict(list)
    for it in scenarios:
        now = standing or f"waiting for {named(lacking(it))}"
        alike[now, it.reason, it.restore_failed].append(it)
    groups = []
    for (now, reason, why), members in alike.items():
        notes = (*([f"The last restore failed: {why}"] if why else []), f"Dropped: {reason}")
        when = f"dropped in {versions(it.version for it in members)}"
        groups.append(Group(now, notes, [it.key for it in members], when))
    return _largest_first(groups)


def lacking(dropped: DroppedKey) -> Needs:
    """`waiting_for` lists alternatives among the rest, though one of them is enough."""
    needs, lacks = dropped.needs, dropped.waiting_for
    groups = tuple(group for group in needs.any_of if set(group) <= set(lacks.tools))
    return Needs(tuple(it for it in lacks.tools if it in needs.tools), lacks.sub_goals, groups)


def _misfits(misfits: Iterable[DatedMisfit]) -> list[Group]:
    alike: dict[str, list[DatedMisfit]] = defaultdict(list)
    for misfit in misfits:
        alike[misfit.why].append(misfit)
    return _largest_first(
        Group(
            why, (), [it.key for it in members], f"since {versions(it.version for it in members)}"
        )
        for why, members in alike.items()
    )


def _largest_first(groups: Iterable[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -len(group.keys))
