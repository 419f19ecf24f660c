"""The decision of a rebuild: from a situation to the entries to append and the suite to write."""

from collections.abc import Iterator
from dataclasses import replace

from scenario_ledger.model import Entry, Needs, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.links import changed_by_hand, give_new_keys, renamed_reason
from scenario_ledger.rules.misfits import standing_misfits
from scenario_ledger.rules.refusals import refuse_reused_keys, refuse_too_many
from scenario_ledger.rules.restore import Verdicts, attempt_restores, settle
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import code, drop_reason

REMOVAL_REASON = "deleted from the suite while it had all it needs"


def decide(situation: Situation) -> Decision:
    """Apply every rule that needs no proof. Raises `Refused`."""
    decision = _with_departures(situation, _from_the_suite(situation))
    refuse_reused_keys(situation, decision)
    refuse_too_many(situation, decision)
    return replace(decision, attempts=attempt_restores(situation, decision))


def complete(situation: Situation, decision: Decision, verdicts: Verdicts) -> Decision:
    """Apply the rules that come after the proofs."""
    decision = give_new_keys(situation, settle(situation, decision, verdicts))
    touched = {entry.subject.key for entry in decision.entries}
    return replace(decision, misfits=standing_misfits(situation, decision.live, touched))


def _from_the_suite(situation: Situation) -> Decision:
    """Record what is new in the suite, and drop what lacks a need."""
    entries = [Entry("amended", scenario) for scenario in situation.amended.values()]
    live, reappeared = {}, []
    for key, scenario in situation.scenarios.items():
        record = situation.records.get(key)
        if record is None:
            entries.append(Entry("added", scenario))
        elif record.state == "live":
            if not record.describes(scenario):
                entries.append(Entry("changed", scenario))
        elif record.state == "removed" and key not in situation.asked_back:
            entries.append(Entry("returned", scenario))
        else:
            reappeared.append(key)
            continue
        if missing := situation.missing_of(scenario.needs):
            entries.append(_drop(situation, scenario, missing))
        else:
            live[key] = scenario
    return Decision(entries, live, reappeared)


def _with_departures(situation: Situation, decision: Decision) -> Decision:
    """Record what is gone from the suite, and link what only changed its key or its suite."""
    linked = situation.same_as
    deleted = [
        record
        for key, record in situation.records.items()
        if record.state == "live" and key not in situation.scenarios and key not in linked
    ]
    arrived = [
        situation.scenarios[key]
        for key in decision.keys("added", "returned")
        if key not in linked.values()
    ]
    by_hand = changed_by_hand(arrived, deleted, situation.past.content, situation.keyless_forms)
    renamed = {**linked, **by_hand}
    continuing = set(renamed.values())
    deleted = [record for record in deleted if record.key not in renamed]
    decision = replace(
        decision,
        renamed=renamed,
        came_from=situation.past.came_from(s for s in arrived if s.key not in continuing),
        # One that lacks a need is dropped, whatever copy another suite has.
        went_to=situation.past.went_to(r for r in deleted if not situation.missing_of(r.needs)),
    )
    return replace(decision, entries=[*decision.entries, *_leaving(situation, decision, deleted)])


def _leaving(situation: Situation, decision: Decision, deleted: list[Record]) -> Iterator[Entry]:
    for record in deleted:
        if suite := decision.went_to.get(record.key):
            yield Entry("removed", record, reason=f"moved to {code(suite)}")
        elif missing := situation.missing_of(record.needs):
            yield _drop(situation, record, missing)
        else:
            subject = situation.withdrawn.get(record.key, record)
            yield Entry("removed", subject, reason=REMOVAL_REASON)
    for old, new in decision.renamed.items():
        if situation.records[old].state != "removed":
            subject = situation.withdrawn.get(old, situation.records[old])
            yield Entry("removed", subject, reason=renamed_reason(new))


def _drop(situation: Situation, subject: Scenario | Record, missing: Needs) -> Entry:
    agent_version = situation.agent_version
    return Entry("drop", subject, missing, drop_reason(missing, agent_version), agent_version)
