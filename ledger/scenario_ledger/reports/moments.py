"""A scenario's life as a reader thinks of it.

The ledger records a rename as a removal, an addition and a link. Here they are one moment.
"""

from typing import NamedTuple

from scenario_ledger.model import Proof, State
from scenario_ledger.reports.groups import named
from scenario_ledger.reports.model import KeyLink, Life, Step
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
        old = [it for it in life.steps if (it.suite, it.key) == (link.old_suite, link.old_key)]
        new = [it for it in life.steps if (it.suite, it.key) == (link.suite, link.key)]
        if not new:  # it has left for another suite, whose entries are told there
            reason = f"to the suite {code(link.suite)}{_under(link.key, link)}"
            by_seq[old[-1].seq] = [_moment(old[-1])._replace(kind="moved", reason=reason)]
            continue
        new = [step for step in new if step.version <= link.version]
        for step in _bookkeeping(link, old, new):
            by_seq[step.seq] = []
        when = (link.suite, link.version, link.recorded_at[:10], new[-1].state)
        if link.old_suite == link.suite:
            told = Moment("renamed", *when, f"formerly {code(link.old_key)}")
        else:
            reason = f"from the suite {code(link.old_suite)}{_under(link.old_key, link)}"
            told = Moment("moved", *when, reason)
        before = [it for it in life.steps if it.suite != link.suite or it.version <= link.version]
        by_seq[before[-1].seq if link.old_suite == link.suite else new[-1].seq].append(told)
    return [moment for told in by_seq.values() for moment in told]


def _bookkeeping(link: KeyLink, old: list[Step], new: list[Step]) -> list[Step]:
    """The entries that only carry a scenario from its old key to its new one."""
    leaving = [it for it in old if it.suite != link.suite or it.version <= link.version]
    arriving = [it for it in new if it.version == link.version]
    steps = [it for it in arriving if it.kind in ("added", "returned")]
    if leaving[1:] and leaving[-1].kind == "removed":
        if link.old_suite != link.suite or leaving[-1].version == link.version:
            steps.append(leaving[-1])
        if leaving[-2].state == "dropped":
            steps += [it for it in arriving if it.kind == "drop"]
    return steps


def _under(key: str, link: KeyLink) -> str:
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
