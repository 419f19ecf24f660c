"""A scenario's life as a reader thinks of it.

The ledger records a rename as a removal, an addition and a link. Here they are one moment.
"""

from typing import NamedTuple

from scenario_ledger.model import Proof, State
from scenario_ledger.reports.groups import named
from scenario_ledger.reports.model import DatedLink, Life, Step
from scenario_ledger.store.past import ARRIVALS
from scenario_ledger.wording import code


class Moment(NamedTuple):
    """`kind` is an entry's, or "renamed" or "moved". `state` is what it left."""

    kind: str
    suite: str
    version: int
    date: str
    state: State
    reason: str
    proof: Proof | None = None


def moments(life: Life) -> list[Moment]:
    by_seq = {step.seq: [_moment(step)] for step in life.steps}
    for link in life.links:
        # What either key did after the link is no part of it.
        so_far = [it for it in life.steps if it.suite != link.suite or it.version <= link.version]
        old = [it for it in so_far if (it.suite, it.key) == (link.old_suite, link.old_key)]
        new = [it for it in so_far if (it.suite, it.key) == (link.suite, link.key)]
        if link.suite == link.old_suite:
            place, date = so_far[-1], link.recorded_at[:10]
            reason = f"formerly {code(link.old_key)}"
            told = Moment("renamed", link.suite, link.version, date, new[-1].state, reason)
        elif new:
            # The link is made once both suites are rebuilt, which may be after it arrived.
            place = [it for it in new if it.kind in ARRIVALS][-1]
            reason = f"from the suite {code(link.old_suite)}{_under(link.old_key, link)}"
            told = _moment(place)._replace(kind="moved", reason=reason)
        else:
            place = old[-1]
            reason = f"to the suite {code(link.suite)}{_under(link.key, link)}"
            told = _moment(place)._replace(kind="moved", reason=reason)
        for step in _bookkeeping(told, old, new):
            by_seq[step.seq] = [it for it in by_seq[step.seq] if it.kind != step.kind]
        by_seq[place.seq].append(told)
    return [moment for told in by_seq.values() for moment in told]


def _bookkeeping(told: Moment, old: list[Step], new: list[Step]) -> list[Step]:
    """The entries that only carry a scenario from its old key to its new one."""
    arriving = [it for it in new if it.version == told.version]
    steps = [it for it in arriving if it.kind in ARRIVALS]
    if old[-1].kind == "removed":
        if told.kind == "moved" or old[-1].version == told.version:
            steps.append(old[-1])
        if old[-2].state == "dropped":
            steps += [it for it in arriving if it.kind == "drop"]
    return steps


def _under(key: str, link: DatedLink) -> str:
    return "" if link.key == link.old_key else f", as {code(key)}"


def _moment(step: Step) -> Moment:
    date = step.recorded_at[:10]
    return Moment(step.kind, step.suite, step.version, date, step.state, _why(step), step.proof)


def _why(step: Step) -> str:
    """Earlier releases credited a restore to what its drop had lacked, whatever came last."""
    reason, back = step.reason or "", step.came_back
    if not back or any(code(name) in reason for name in (*back.tools, *back.sub_goals)):
        return reason
    return f"it last waited for {named(back)} (recorded as: {reason})"
