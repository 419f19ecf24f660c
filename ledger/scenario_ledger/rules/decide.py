"""The decision of a rebuild: from a situation to the entries to append and the suite to write."""

from collections.abc import Sequence

from scenario_ledger.errors import Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import (
    Entry,
    Kind,
    Needs,
    Record,
    Retirement,
    Scenario,
    State,
    merge_needs,
)
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.restore import Progress, Prove, restore
from scenario_ledger.rules.retired_keys import refusal, why_retired, why_retiring
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import (
    count,
    drop_reason,
    how_to_declare,
    not_in_contract,
)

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
    _refuse_retired_keys(situation, decision)
    _refuse_too_many_drops(situation, decision, max_drops)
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
            if scenario[:4] != record[:4]:  # key, name, needs and fingerprint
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


def _refuse_retired_keys(situation: Situation, decision: Decision) -> None:
    reused = {
        key: retired
        for key, retired in situation.retirements.items()
        if key in situation.scenarios
        and key not in situation.by_hand
        and not situation.past.has_revision(key, situation.scenarios[key].fingerprint)
    }
    if added := decision.of_kind("added"):
        by_folded = {retired.folded_key: retired for retired in retiring(situation, decision)}
        for key in (entry.subject.key for entry in added) if by_folded else ():
            if retired := by_folded.get(fold_key(key)):
                reused[key] = retired
    if reused:
        raise refuse_key(situation, *next(iter(reused.items())), also=list(reused)[1:])


def retiring(situation: Situation, decision: Decision) -> list[Retirement]:
    """Keys that are retired, and those of earlier versions that this decision retires."""
    states: dict[Kind, State] = {"drop": "dropped", "removed": "removed"}
    leaving = [
        Retirement(
            subject.key,
            fold_key(subject.key),
            states[kind],
            situation.version,
            reason or "",
            missing or Needs(),
        )
        for kind, subject, missing, reason, *_ in decision.of_kind(*states)
        if subject.key in situation.records
    ]
    return [*leaving, *situation.retirements.values()]


def refuse_key(
    situation: Situation, key: str, retired: Retirement, also: Sequence[str] = ()
) -> Refused:
    if retired.version == situation.version:
        return refusal(why_retiring(key, retired), [key, *also])
    waiting = situation.missing_of(situation.records[retired.key].needs)
    why = why_retired(key, retired, situation.label, waiting, harness=situation.harness)
    return refusal(why, [key, *also])


def _refuse_too_many_drops(situation: Situation, decision: Decision, max_drops: int | None) -> None:
    drops = decision.of_kind("drop")
    if max_drops is not None and len(drops) > max_drops:
        missing = merge_needs(entry.missing or Needs() for entry in drops)
        raise Refused(
            "too_many_drops",
            f"This rebuild would drop {count(len(drops), 'scenario')}, more than --max-drops "
            f"{max_drops}, because {not_in_contract(missing)}. Nothing was written. "
            f"{how_to_declare(missing, harness=situation.harness)} "
            "If the drops are meant, raise --max-drops.",
        )
