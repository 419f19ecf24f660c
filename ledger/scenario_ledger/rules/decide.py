"""The decision of a rebuild: from a situation to the entries to append and the suite to write."""

from scenario_ledger.model import Entry, Needs, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.refusals import refuse_reused_keys, refuse_too_many_drops
from scenario_ledger.rules.restore import Progress, Prove, restore
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import drop_reason

REMOVAL_REASON = "deleted from the suite while it had all it needs"


def decide(
    situation: Situation,
    *,
    max_drops: int | None = None,
    prove: Prove | None = None,
    progress: Progress | None = None,
) -> Decision:
    """Apply the rules. Raises `Refused`, as far as it can before it spends time on proofs."""
    decision = Decision()
    reappeared = _settle_suite(situation, decision)
    _settle_deleted(situation, decision)
    refuse_reused_keys(situation, decision)
    refuse_too_many_drops(situation, decision, max_drops)
    restore(situation, decision, reappeared, prove, progress)
    decision.taken_out = [key for key in reappeared if key not in decision.live]
    return decision


def _settle_suite(situation: Situation, decision: Decision) -> dict[str, Scenario]:
    """Record what is new in the suite and drop what lacks a need. Returns retired ones it holds."""
    reappeared = {}
    for key, scenario in situation.scenarios.items():
        record = situation.records.get(key)
        if record is None:
            decision.entries.append(Entry("added", scenario))
        elif record.state == "live":
            if not record.describes(scenario):
                decision.entries.append(Entry("changed", scenario))
        elif record.state == "removed" and key not in situation.by_hand:
            decision.entries.append(Entry("returned", scenario))
        else:
            reappeared[key] = scenario
            continue
        if missing := situation.missing_of(scenario.needs):
            decision.entries.append(_drop(situation, scenario, missing))
        else:
            decision.live[key] = scenario
    return reappeared


def _settle_deleted(situation: Situation, decision: Decision) -> None:
    for key, record in situation.records.items():
        if record.state == "live" and key not in situation.scenarios:
            missing = situation.missing_of(record.needs)
            removal = Entry("removed", record, reason=REMOVAL_REASON)
            decision.entries.append(_drop(situation, record, missing) if missing else removal)


def _drop(situation: Situation, subject: Scenario | Record, missing: Needs) -> Entry:
    agent_version = situation.agent_version
    return Entry("drop", subject, missing, drop_reason(missing, agent_version), agent_version)
