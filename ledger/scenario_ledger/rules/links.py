"""Keys that continue others: renamed by hand or by command, or moved between suites."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress

from scenario_ledger.errors import Refused
from scenario_ledger.model import Content, Entry, NotAScenario, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.request import LinkKey, Rebuild, RenameKey
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import code


def renamed_reason(new: str) -> str:
    return f"renamed to {code(new)}"


def link_keys(state: State, cases: Cases, request: Rebuild, decision: Decision) -> None:
    """Find the scenarios that only changed their key or their suite."""
    linked = {request.old: request.new} if isinstance(request, LinkKey) else {}
    gone = [
        r for key, r in state.records.items() if key not in cases.scenarios and key not in linked
    ]
    deleted = [record for record in gone if record.state == "live"]
    if cases.keeps_dropped:
        deleted += (record for record in gone if record.key in state.dropped)
    new_keys = (key for key in decision.keys("added", "returned") if key not in linked.values())
    arrived = [cases.scenarios[key] for key in new_keys]
    by_hand = _changed_by_hand(state, cases, arrived, deleted)
    decision.renamed = linked | by_hand
    continuing = set(by_hand.values())
    decision.came_from = state.history.came_from(s for s in arrived if s.key not in continuing)
    # One that lacks a need is dropped, whatever copy another suite has.
    decision.went_to = state.history.went_to(
        record
        for record in deleted
        if record.state == "live" and record.key not in by_hand
        if not state.tools.missing_of(record.needs)
    )


def _changed_by_hand(
    state: State, cases: Cases, arrived: Sequence[Scenario], deleted: Sequence[Record]
) -> dict[str, str]:
    """Map each deleted key to the new key whose scenario is otherwise the same."""
    shared = {one.needs for one in arrived} & {one.needs for one in deleted} if deleted else set()
    new = {one.key: one.content for one in arrived if one.needs in shared}
    old = {}
    for record in deleted:
        with suppress(NotAScenario):
            if record.needs in shared:
                old[record.key] = state.content_of(record)
    pairs: dict[str, str] = {}
    for and_name in (False, True):  # a name that is the key changes with it
        were, are = _grouped(cases, old, and_name), _grouped(cases, new, and_name)
        for text, keys in were.items():
            if len(keys) == 1 == len(are.get(text, ())):  # of several alike, none is certain
                pairs[keys[0]] = are[text][0]
                del old[keys[0]], new[are[text][0]]
    return pairs


def give_new_key(state: State, cases: Cases, request: RenameKey, decision: Decision) -> None:
    """Retire the old key, and let its scenario go on under the new one in the same state."""
    old, new = request.old, request.new
    own = [entry for entry in decision.entries if entry.subject.key == old]
    in_suite = decision.retired_in_suite if cases.keeps_dropped else {}
    recorded = own[-1].subject if own else state.records[old]
    subject = decision.live.get(old) or in_suite.get(old) or recorded
    scenario = _under_key(cases, state.content_of(subject), new)
    decision.entries += [
        Entry("removed", subject, reason=renamed_reason(new)),
        Entry("returned" if new in state.records else "added", scenario),
    ]
    decision.renamed[old] = new
    if decision.live.pop(old, None):
        decision.live[new] = scenario
        return
    if in_suite.pop(old, None):
        in_suite[new] = scenario
    if drop := next((entry for entry in own if entry.kind == "drop"), None):
        decision.entries.append(drop._replace(subject=scenario))
        return
    retired = state.retired[old]
    decision.entries.append(Entry("drop", scenario, retired.missing, retired.reason))
    decision.entries += (
        Entry("restore_failed", scenario, failure.missing, failure.why, gate=failure.gate)
        for key, failure, _ in decision.failed
        if key == old
    )


def _under_key(cases: Cases, content: Content, key: str) -> Scenario:
    try:
        scenario = cases.format.fit(cases.format.rename_key(content, key), {}, key)
        if scenario.key != key:
            raise NotAScenario(f"it would read as {code(scenario.key)}")
    except NotAScenario as error:
        why = f"The scenario cannot take the key {code(key)}: {error}."
        raise Refused("cannot_rename", why, untouched=True) from error
    return scenario


def _grouped(cases: Cases, contents: Mapping[str, Content], and_name: bool) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, content in contents.items():
        with suppress(NotAScenario):
            groups[cases.format.without_key(content, and_name=and_name)].append(key)
    return groups
