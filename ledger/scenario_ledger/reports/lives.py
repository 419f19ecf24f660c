"""Each scenario's life, from the `timeline` view, with the words that the ledger does not store."""

from collections import defaultdict

from scenario_ledger.model import Needs, matching, needs_from_json, needs_of
from scenario_ledger.reports.groups import named, needed
from scenario_ledger.reports.model import DatedLink, Life, Moment, Step
from scenario_ledger.store import audits
from scenario_ledger.store.connection import Store
from scenario_ledger.store.timeline import Step as TimelineStep
from scenario_ledger.store.timeline import timelines
from scenario_ledger.wording import code


class Lives:
    """`steps` holds every entry of the ledger by its `seq`: a life may span several suites."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._links = {row["seq"]: DatedLink(**row) for row in audits.key_links(store)}
        self._returned: dict[tuple[str, int, str], set[str]] = defaultdict(set)
        for suite, version, kind, name in audits.returns_of_capabilities(store):
            self._returned[suite, version, kind].add(name)
        self.steps = {row["seq"]: self._step(row) for row in audits.all_entries(store)}

    def of_suite(self, suite: str, scenarios: list[audits.Row]) -> list[Life]:
        lives = timelines(self._store, suite)
        return [self._life(row, lives[row["key"]]) for row in scenarios if row["key"] in lives]

    def _life(self, scenario: audits.Row, timeline: list[TimelineStep]) -> Life:
        moments = [self._moment(it) for it in timeline if not it.bookkeeping]
        return Life(
            **scenario,
            steps=[self.steps[it.seq] for it in timeline if not it.link],
            links=[self._links[it.link] for it in timeline if it.link],
            moments=moments,
            moved=scenario["state"] == "removed" and moments[-1].kind == "moved",
        )

    def _moment(self, it: TimelineStep) -> Moment:
        reason = _link_reason(self._links[it.link], it) if it.link else _why(self.steps[it.seq])
        proof = None if it.link else it.proof
        return Moment(
            it.kind, it.then_suite, it.version, it.recorded_at[:10], it.state, reason, proof
        )

    def _step(self, row: audits.Row) -> Step:
        came_back = Needs()
        if row["kind"] == "restore":
            needs, when = needs_from_json(row["needs"]), (row["suite"], row["version"])
            tools, goals = (self._returned[*when, kind] for kind in ("tool", "sub_goal"))
            others = (
                tool for group in needs.any_of for it in group for tool in matching(it, tools)
            )
            came_back = needs_of(tools & {*needs.tools, *others}, goals & {*needs.sub_goals})
        elif row["needs_before"] and not row["reason"]:
            row["reason"] = _edit_reason(row["needs_before"], row["needs"])
        return Step(**row, came_back=came_back)


def _link_reason(link: DatedLink, step: TimelineStep) -> str:
    if step.kind == "renamed":
        return f"formerly {code(link.old_key)}"
    way, suite, key = "to", link.suite, link.key
    if step.then_suite == link.suite:
        way, suite, key = "from", link.old_suite, link.old_key
    return f"{way} the suite {code(suite)}" + (f", as {code(key)}" if key != step.then_key else "")


def _why(step: Step) -> str:
    """Earlier releases credited a restore to what its drop had lacked, whatever came last."""
    reason, back = step.reason or "", step.came_back
    if not back or any(code(name) in reason for name in (*back.tools, *back.sub_goals)):
        return reason
    return f"it last waited for {named(back)} (recorded as: {reason})"


def _edit_reason(needs_before: str, needs_after: str) -> str:
    """An edit has no stored reason. What matters to the ledger is how it changed the needs."""
    before, after = map(needs_from_json, (needs_before, needs_after))
    old, new = set(needed(before)), set(needed(after))
    changes = (
        ("now needs", new - old),
        ("no longer needs", old - new),
        ("now forbids", {code(it) for it in after.forbids if it not in before.forbids}),
        ("no longer forbids", {code(it) for it in before.forbids if it not in after.forbids}),
    )
    said = [f"{verb} {', '.join(sorted(names))}" for verb, names in changes if names]
    if said or after:
        return "; ".join(said) or "new content, with the same needs"
    return "new content, which declares no needs"
