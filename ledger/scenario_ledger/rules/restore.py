"""Which retired scenarios a rebuild tries to bring back, and what it records of each."""

from collections.abc import Mapping
from dataclasses import replace

from scenario_ledger.errors import Refused
from scenario_ledger.model import (
    Content,
    Entry,
    Needs,
    Proof,
    Record,
    Scenario,
    merge_needs,
    needs_of,
)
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
        proof = _checked(situation, outcome) if isinstance(outcome, Scenario) else None
        attempts.append(Attempt(record, outcome, proof))
    return attempts


def to_prove(decision: Decision) -> list[Scenario]:
    return [outcome for _, outcome, _ in decision.attempts if isinstance(outcome, Scenario)]


def settle(situation: Situation, decision: Decision, verdicts: Verdicts) -> Decision:
    """Restore what passed, in order. Of two that want one name, the first to pass has it."""
    entries, live, restored, failures = list(decision.entries), dict(decision.live), [], []
    claimed: set[str] = set()
    for record, outcome, proof in decision.attempts:
        wanting = outcome if isinstance(outcome, Scenario) else outcome.scenario
        if wanting and not claimed.isdisjoint(situation.place.slots(wanting)):
            outcome = name_taken(wanting)
        elif (why := verdicts.get(record.key)) is not None:
            outcome = Stopped("prover", why)
        if isinstance(outcome, Scenario):
            proof = "proved" if record.key in verdicts else proof
            restored.append(_taken_back(situation, record, outcome, proof))
            entries.append(restored[-1])
            live[record.key] = outcome
            claimed |= situation.place.slots(outcome)
        else:
            _refuse_if_asked_for(situation, record.key, outcome)
            failures.append(_failure(situation, record, outcome))
            entries += _failure_entries(situation, record, failures[-1])
    taken_out = [key for key in decision.taken_out if key not in live]
    return replace(
        decision,
        entries=entries,
        live=live,
        taken_out=taken_out,
        attempts=(),
        restored=restored,
        failures=failures,
    )


def _candidates(situation: Situation, decision: Decision) -> dict[str, Content | None]:
    """The keys to try, with the content to try them with. None is the last stored."""
    candidates: dict[str, Content | None] = {
        key: None for key in situation.records if key in situation.asked_back
    }
    if not situation.no_restore:
        candidates |= dict.fromkeys(situation.pending)
    for key in decision.taken_out:
        scenario = situation.scenarios[key]
        if key in situation.asked_back or not (
            situation.no_restore or situation.missing_of(scenario.needs)
        ):
            candidates[key] = scenario.content
    for key, scenario in situation.amended.items():
        candidates[key] = scenario.content
        if situation.no_restore or situation.missing_of(scenario.needs):
            del candidates[key]
    candidates |= situation.mended
    return {key: content for key, content in candidates.items() if key not in decision.renamed}


def _taken_back(
    situation: Situation, record: Record, scenario: Scenario, proof: Proof | None
) -> Entry:
    entry = Entry("returned", scenario, proof=proof)
    if record.state != "dropped":
        return entry
    missed = _last_waited_for(situation, record, scenario)
    reason = restore_reason(missed, situation.capabilities.absent(missed), situation.agent_version)
    return entry._replace(
        kind="restore",
        missing=Needs(),
        reason=f"restored by hand: {reason}" if record.key in situation.asked_back else reason,
        agent_version=situation.agent_version,
    )


def _checked(situation: Situation, scenario: Scenario) -> Proof:
    unread = any(map(situation.has_unread_schema, scenario.needs.tools)) or any(
        call.unread for call in situation.place.calls(scenario.content)
    )
    return "unchecked" if unread else "checked"


def _last_waited_for(situation: Situation, record: Record, scenario: Scenario) -> Needs:
    """Return the needs that came back last, and the absent ones that an edit took away."""
    retired = situation.retirements[record.key]
    shed = Needs()
    if record.needs != scenario.needs:
        awaited = record.needs & merge_needs([situation.missing, retired.missing])
        shed = situation.capabilities.absent(awaited)
    back_since, present = situation.past.back_since, situation.capabilities
    tools = {t: back_since("tool", t) for t in record.needs.tools if t in present.tools}
    goals = {g: back_since("sub_goal", g) for g in record.needs.sub_goals if g in present.sub_goals}
    last = situation.version if shed else max((*tools.values(), *goals.values()), default=0)
    if last <= retired.version:
        return retired.missing
    return needs_of(
        [*shed.tools, *(tool for tool, since in tools.items() if since == last)],
        [*shed.sub_goals, *(goal for goal, since in goals.items() if since == last)],
    )


def _refuse_if_asked_for(situation: Situation, key: str, stopped: Stopped) -> None:
    if key in situation.asked_back:
        hint = how_to_declare(stopped.missing, harness=situation.harness)
        hint = hint or "Mend it and pass it with --from."
        raise Refused(
            "restore_failed",
            f"{code(key)} cannot be restored: {capped(stopped.why)}. Nothing was written. {hint}",
        )


def _failure(situation: Situation, record: Record, stopped: Stopped) -> Failure:
    known = record.gate is not None and situation.past.had_these_capabilities(record.version)
    known = known and record.key not in situation.amended
    return Failure(record.key, stopped._replace(why=capped(stopped.why)), known)


def _failure_entries(situation: Situation, record: Record, failure: Failure) -> list[Entry]:
    """A failure is recorded once, until the tools or its why change."""
    gate, why, _, missing = failure.stopped
    if failure.already_failed and record.reason == why:
        return []
    subject = situation.amended.get(record.key, record)
    return [Entry("restore_failed", subject, missing, why, situation.agent_version, gate=gate)]
