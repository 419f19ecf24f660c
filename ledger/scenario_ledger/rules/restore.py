"""Which retired scenarios a rebuild tries to bring back, and what it records of each."""

from collections.abc import Mapping
from dataclasses import replace

from scenario_ledger.errors import Refused
from scenario_ledger.model import Content, Entry, Needs, Record, Scenario
from scenario_ledger.rules.decision import Attempt, Decision, Failure
from scenario_ledger.rules.gates import Stopped, examine, name_taken
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import capped, code, how_to_declare, restore_reason

# Why each proved key does not hold, or None if it does.
Verdicts = Mapping[str, str | None]


def attempt_restores(situation: Situation, decision: Decision) -> list[Attempt]:
    """Take each candidate through every gate but the prover."""
    candidates = _candidates(situation, decision)
    live = decision.live.values() if candidates else ()
    taken = {slot for scenario in live for slot in situation.place.slots(scenario)}
    attempts = []
    for key, content in candidates.items():
        record = situation.records[key]
        if content is None and key in situation.mended:
            outcome: Scenario | Stopped = Stopped("builder", "the builder removed it again")
        else:
            outcome = examine(situation, record, content, taken)
        if isinstance(outcome, Stopped):
            _refuse_if_asked_for(situation, key, outcome)  # before any time goes on proofs
        attempts.append(Attempt(record, outcome))
    return attempts


def to_prove(decision: Decision) -> list[Scenario]:
    return [outcome for _, outcome in decision.attempts if isinstance(outcome, Scenario)]


def settle(situation: Situation, decision: Decision, verdicts: Verdicts) -> Decision:
    """Restore what passed, in order. Of two that want one name, the first to pass has it."""
    entries, live, restored, failures = list(decision.entries), dict(decision.live), [], []
    claimed: set[str] = set()
    for record, outcome in decision.attempts:
        wanting = outcome if isinstance(outcome, Scenario) else outcome.scenario
        if wanting and not claimed.isdisjoint(situation.place.slots(wanting)):
            outcome = name_taken(wanting)
        elif (why := verdicts.get(record.key)) is not None:
            outcome = Stopped("prover", why)
        if isinstance(outcome, Scenario):
            restored.append(_taken_back(situation, record, outcome, proved=record.key in verdicts))
            entries.append(restored[-1])
            live[record.key] = outcome
            claimed |= situation.place.slots(outcome)
        else:
            _refuse_if_asked_for(situation, record.key, outcome)
            failures.append(_failure(situation, record, outcome))
            entries += _failure_entries(situation, record, failures[-1])
    taken_out = [key for key in decision.taken_out if key not in live]
    return replace(
        decision, entries=entries, live=live, taken_out=taken_out, attempts=(), restored=restored,
        failures=failures,
    )  # fmt: skip


def _candidates(situation: Situation, decision: Decision) -> dict[str, Content | None]:
    """The keys to try, with the content to try them with. None is the last stored."""
    candidates: dict[str, Content | None] = {
        key: None for key in situation.records if key in situation.by_hand
    }
    if not situation.no_restore:
        candidates |= dict.fromkeys(situation.pending)
    for key in decision.taken_out:
        scenario = situation.scenarios[key]
        if key in situation.by_hand or not (
            situation.no_restore or situation.missing_of(scenario.needs)
        ):
            candidates[key] = scenario.content
    return {**candidates, **situation.mended}


def _taken_back(situation: Situation, record: Record, scenario: Scenario, *, proved: bool) -> Entry:
    entry = Entry("returned", scenario, proof="proved" if proved else "checked")
    if record.state != "dropped":
        return entry
    missed = situation.retirements[record.key].missing
    reason = restore_reason(missed, situation.capabilities.absent(missed), situation.agent_version)
    return entry._replace(
        kind="restore",
        missing=Needs(),
        reason=f"restored by hand: {reason}" if record.key in situation.by_hand else reason,
        agent_version=situation.agent_version,
    )


def _refuse_if_asked_for(situation: Situation, key: str, stopped: Stopped) -> None:
    if key in situation.by_hand:
        hint = how_to_declare(stopped.missing, harness=situation.harness)
        hint = hint or "Mend it and pass it with --from."
        raise Refused(
            "restore_failed",
            f"{code(key)} cannot be restored: {capped(stopped.why)}. Nothing was written. {hint}",
        )


def _failure(situation: Situation, record: Record, stopped: Stopped) -> Failure:
    known = record.gate is not None and situation.past.had_these_capabilities(record.version)
    return Failure(record.key, stopped._replace(why=capped(stopped.why)), known)


def _failure_entries(situation: Situation, record: Record, failure: Failure) -> list[Entry]:
    """A failure is recorded once, until the tools or its why change."""
    gate, why, _, missing = failure.stopped
    if failure.already_failed and record.reason == why:
        return []
    return [Entry("restore_failed", record, missing, why, situation.agent_version, gate=gate)]
