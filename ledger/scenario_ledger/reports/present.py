"""What needs attention now, and the next step for each, in the words that `status` uses.

Each text here is a sentence with `backticked` names. It may hold anything, so renderers escape it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from scenario_ledger.audit.status import DroppedKey
from scenario_ledger.model import Needs, merge_needs
from scenario_ledger.reports.groups import Group, Section, named, versions
from scenario_ledger.reports.model import DatedMisfit, SuiteReport

INTERRUPTED = "The last rebuild was recorded but not written to the suite. Run `rebuild` again."

_MEND_AND_RESTORE = (
    "Mend the tool and run `rebuild`, or mend the scenario: `show` prints it, and "
    "`restore --from` takes the mended copy. To give it up, run `discard`."
)
_RESTORE = "Run `rebuild`, which checks each one and puts it back."
_MEND_MISFITS = (
    "Edit the calls to fit the tool, then run `rebuild`. If an argument was only renamed, "
    "`rename-argument` does both."
)


class Present(NamedTuple):
    """Each dropped scenario is in one of the first three."""

    waiting: Section
    failed: Section
    pending: Section
    misfits: Section


def present(suite: SuiteReport) -> Present:
    waiting = [it for it in suite.waiting if it.waiting_for]
    failed = [it for it in suite.waiting if it.restore_failed and not it.waiting_for]
    pending = [it for it in suite.waiting if not (it.restore_failed or it.waiting_for)]
    absent = merge_needs(it.waiting_for for it in waiting)
    return Present(
        Section("waiting", _dropped(waiting), _bring_back(absent, harness=suite.harness)),
        Section("failed to restore", _dropped(failed), _MEND_AND_RESTORE),
        Section("due at the next rebuild", _dropped(pending), _RESTORE),
        Section("no longer fitting a tool", _misfits(suite.misfits), _MEND_MISFITS),
    )


def standing(dropped: DroppedKey) -> str:
    """Why it is still out of the suite."""
    if dropped.waiting_for:
        return f"waiting for {named(dropped.waiting_for)}"
    if dropped.restore_failed:
        return "nothing is missing, but it cannot come back as it is"
    return "nothing is missing, so the next rebuild tries a restore"


def _bring_back(absent: Needs, *, harness: bool) -> str:
    several = len(absent.tools) + len(absent.sub_goals) > 1
    what = " or ".join(
        noun for noun, names in (("tool", absent.tools), ("sub-goal", absent.sub_goals)) if names
    )
    ways = (
        (absent.tools, "with `declare-tool`" if harness else "to the tool list"),
        (absent.sub_goals, "with `declare-sub-goal`" if harness else "to the sub-goal catalogue"),
    )
    way = " or ".join(way for names, way in ways if names)
    return (
        f"When {'a' if several else 'the'} {what} is back, add it {way} and run `rebuild`. "
        "If it is gone for good, `discard` its scenarios."
    )


def _dropped(scenarios: Iterable[DroppedKey]) -> list[Group]:
    alike: dict[tuple[str, str, str | None], list[DroppedKey]] = defaultdict(list)
    for dropped in scenarios:
        alike[standing(dropped), dropped.reason, dropped.restore_failed].append(dropped)
    groups = []
    for (now, reason, why), members in alike.items():
        notes = (*([f"The last restore failed: {why}"] if why else []), f"Dropped: {reason}")
        when = f"dropped in {versions(it.version for it in members)}"
        groups.append(Group(now, notes, [it.key for it in members], when))
    return _largest_first(groups)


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
