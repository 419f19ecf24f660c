"""The decision of a rebuild: from a situation to the entries to append and the suite to write."""

from collections.abc import Iterator
from dataclasses import replace

from scenario_ledger.model import Entry, Needs, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.refusals import refuse_reused_keys, refuse_too_many_drops
from scenario_ledger.rules.restore import attempt_restores
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import drop_reason

REMOVAL_REASON = "deleted from the suite while it had all it needs"


def decide(situation: Situation) -> Decision:
    """Apply every rule that needs no proof. Raises `Refused`."""
    decision = _from_the_suite(situation)
    refuse_reused_keys(situation, decision)
    refuse_too_many_drops(situation, decision)
    return replace(decision, attempts=attempt_restores(situation, decision))


def _from_the_suite(situation: Situation) -> Decision:
    """Record what is new in the suite or gone from it, and drop what lacks a need."""
    entries, live, reappeared = [], {}, []
    for key, scenario in situation.scenarios.items():
        record = situation.records.get(key)
        if record is None:
            entries.append(Entry("added", scenario))
        elif record.state == "live":
            if not record.describes(scenario):
                entries.append(Entry("changed", scenario))
        elif record.state == "removed" and key not in situation.by_hand:
            entries.append(Entry("returned", scenario))
        else:
            reappeared.append(key)
            continue
        if missing := situation.missing_of(scenario.needs):
            entries.append(_drop(situation, scenario, missing))
        else:
            live[key] = scenario
    return Decision([*entries, *_deletions(situation)], live, reappeared)


def _deletions(situation: Situation) -> Iterator[Entry]:
    for key, record in situation.records.items():
        if record.state == "live" and key not in situation.scenarios:
            missing = situation.missing_of(record.needs)
            removal = Entry("removed", record, reason=REMOVAL_REASON)
            yield _drop(situation, record, missing) if missing else removal


def _drop(situation: Situation, subject: Scenario | Record, missing: Needs) -> Entry:
    agent_version = situation.agent_version
    return Entry("drop", subject, missing, drop_reason(missing, agent_version), agent_version)
