"""Which retired scenarios a rebuild tries to bring back, and what it records of each."""

from collections.abc import Callable, Iterable

from scenario_ledger.errors import Refused
from scenario_ledger.model import Content, Entry, Needs, Record, Scenario
from scenario_ledger.rules.decision import Decision, Failure
from scenario_ledger.rules.gates import Stopped, examine
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import capped, code, how_to_declare, restore_reason

# Says why a scenario does not hold, or None if it does.
Prove = Callable[[Scenario], str | None]
Progress = Callable[[int, int], object]


def restore(
    situation: Situation,
    decision: Decision,
    reappeared: dict[str, Scenario],
    prove: Prove | None,
    progress: Progress | None,
) -> None:
    candidates = _candidates(situation, reappeared)
    taken = _slots(situation, decision.live.values()) if candidates else set()
    for done, (key, content) in enumerate(candidates.items()):
        if prove and progress:
            progress(done, len(candidates))
        record = situation.records[key]
        if content is None and key in situation.mended:
            outcome: Scenario | Stopped = Stopped("builder", "the builder removed it again")
        else:
            outcome = examine(situation, record, content, taken)
        if isinstance(outcome, Scenario) and prove and (why := prove(outcome)) is not None:
            outcome = Stopped("prover", why)
        if isinstance(outcome, Stopped):
            _fail(situation, decision, record, outcome._replace(why=capped(outcome.why)))
        else:
            _take_back(situation, decision, record, outcome, proved=prove is not None)
            taken |= situation.format.slots(outcome)
    if prove and progress and candidates:
        progress(len(candidates), len(candidates))


def _candidates(situation: Situation, reappeared: dict[str, Scenario]) -> dict[str, Content | None]:
    """The keys to try, with the content to try them with. None is the last stored."""
    candidates: dict[str, Content | None] = {
        key: None for key in situation.records if key in situation.by_hand
    }
    if not situation.no_restore:
        candidates |= dict.fromkeys(situation.pending)
    for key, scenario in reappeared.items():
        if key in situation.by_hand or not (
            situation.no_restore or situation.missing_of(scenario.needs)
        ):
            candidates[key] = scenario.content
    return candidates | situation.mended


def _slots(situation: Situation, scenarios: Iterable[Scenario]) -> set[str]:
    return {slot for scenario in scenarios for slot in situation.format.slots(scenario)}


def _take_back(
    situation: Situation, decision: Decision, record: Record, scenario: Scenario, *, proved: bool
) -> None:
    entry = Entry("returned", scenario, proof="proved" if proved else "checked")
    if record.state == "dropped":
        missed = situation.retirements[record.key].missing
        reason = restore_reason(
            missed, situation.capabilities.absent(missed), situation.agent_version
        )
        entry = entry._replace(
            kind="restore",
            missing=Needs(),
            reason=f"restored by hand: {reason}" if record.key in situation.by_hand else reason,
            agent_version=situation.agent_version,
        )
    decision.entries.append(entry)
    decision.restored.append(entry)
    decision.live[record.key] = scenario


def _fail(situation: Situation, decision: Decision, record: Record, stopped: Stopped) -> None:
    if record.key in situation.by_hand:
        hint = how_to_declare(stopped.missing, harness=situation.harness)
        hint = hint or "Mend it and pass it with --from."
        raise Refused(
            "restore_failed",
            f"{code(record.key)} cannot be restored: {stopped.why}. Nothing was written. {hint}",
        )
    known = record.gate is not None and situation.past.had_these_capabilities(record.version)
    decision.failures.append(Failure(record.key, stopped, known))
    if not (known and record.reason == stopped.why):
        missing, agent_version = stopped.missing, situation.agent_version
        decision.entries.append(
            Entry("restore_failed", record, missing, stopped.why, agent_version, gate=stopped.gate)
        )
