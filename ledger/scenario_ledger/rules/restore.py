"""Which retired scenarios a rebuild tries to bring back, and what it records of each."""

from collections.abc import Callable, Mapping, Sequence

from scenario_ledger.errors import Refused
from scenario_ledger.model import (
    Content,
    Entry,
    Needs,
    Proof,
    Record,
    Scenario,
    matching,
    merge_needs,
    needs_of,
)
from scenario_ledger.rules.decision import Decision, FailedRestore
from scenario_ledger.rules.gates import GateFailure, Gates, name_taken
from scenario_ledger.rules.request import Build, Rebuild, Restore
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import capped, code, how_to_declare, restore_reason

Verdicts = Mapping[str, str | None]  # why each proved key does not hold, or None if it does
Prove = Callable[[Sequence[Scenario]], Verdicts]


def restore_what_can(
    state: State, cases: Cases, request: Rebuild, decision: Decision, prove: Prove
) -> None:
    """Restore what passes the gates, in order. Of two that want one name, the first has it."""
    amended = {entry.subject.key: entry.subject for entry in decision.of_kind("amended")}
    candidates = _candidates(state, cases, request, decision, amended)
    names_of = cases.format.unique_names
    taken = {name for one in decision.live.values() for name in names_of(one)} if candidates else ()
    gates = Gates(state, cases, request, set(taken))
    outcomes: dict[str, Scenario | GateFailure] = {}
    proofs: dict[str, Proof] = {}
    for key, content in candidates.items():
        if isinstance(request, Build) and key in request.mended and content is None:
            outcomes[key] = GateFailure("builder", "the builder removed it again")
        elif isinstance(outcome := gates.examine(state.records[key], content), Scenario):
            outcomes[key], proofs[key] = outcome, _proof_without_prover(state, cases, outcome)
        else:
            outcomes[key] = outcome
            _refuse_if_asked_for(cases, request, key, outcome)  # before any time goes on proofs

    verdicts = prove([one for one in outcomes.values() if isinstance(one, Scenario)])
    claimed: set[str] = set()
    for key, outcome in outcomes.items():
        wanting = outcome if isinstance(outcome, Scenario) else outcome.scenario
        if wanting and not claimed.isdisjoint(names_of(wanting)):
            outcome = name_taken(wanting)
        elif (why := verdicts.get(key)) is not None:
            outcome = GateFailure("prover", why)
        if isinstance(outcome, Scenario):
            entry = _taken_back(
                state, request, outcome, "proved" if key in verdicts else proofs[key]
            )
            decision.restored.append(entry)
            decision.entries.append(entry)
            decision.live[key] = outcome
            decision.retired_in_suite.pop(key, None)
            claimed |= names_of(outcome)
        else:
            _refuse_if_asked_for(cases, request, key, outcome)
            _note_failure(state, request, decision, amended.get(key, state.records[key]), outcome)


def last_failures(state: State, scenarios: Sequence[Scenario]) -> Verdicts:
    """With no prover to run, its last failure stands until the tools or the scenario change."""
    return {
        record.key: record.reason or ""
        for scenario in scenarios
        if (record := state.records[scenario.key]).gate == "prover"
        if record.fingerprint == scenario.fingerprint
        and state.history.had_these_tools(record.version)
    }


def _candidates(
    state: State,
    cases: Cases,
    request: Rebuild,
    decision: Decision,
    amended: Mapping[str, Scenario | Record],
) -> dict[str, Content | None]:
    """The keys to try, with the content to try them with. None is the last stored."""
    at_hand = {key: one for key, one in decision.retired_in_suite.items() if key in state.dropped}
    # An old copy that lacks a need is taken out, and does not hold back the ledger's newer one.
    outdated = {
        key
        for key, one in at_hand.items()
        if not (cases.keeps_dropped or request.asks_back(key))
        and one.fingerprint != state.records[key].fingerprint
        and state.tools.missing_of(one.needs)
    }
    at_hand = {key: one for key, one in at_hand.items() if key not in outdated}
    due = dict.fromkeys(state.pending, True)
    for key, now in {**at_hand, **amended}.items():
        if now.needs != state.records[key].needs:  # the view knows only the recorded ones
            due[key] = not state.tools.missing_of(now.needs)
    keys = [] if request.policy.no_restore else [key for key, is_due in due.items() if is_due]
    mended: Mapping[str, Content | None] = request.mended if isinstance(request, Build) else {}
    if isinstance(request, Restore):
        keys = [*filter(request.asks_back, state.records), *keys]
        mended = {key: content for key, content in request.wanted.items() if content}

    candidates: dict[str, Content | None] = {}
    for key in keys:
        if key in decision.renamed:
            continue
        if cases.keeps_dropped and key not in cases.scenarios and not request.asks_back(key):
            decision.can_return.append(key)
        else:
            newest = amended.get(key) or (None if key in outdated else cases.scenarios.get(key))
            candidates[key] = newest.content if isinstance(newest, Scenario) else None
    return {**candidates, **mended}


def _taken_back(state: State, request: Rebuild, scenario: Scenario, proof: Proof) -> Entry:
    record, agent_version = state.records[scenario.key], request.policy.agent_version
    if record.state != "dropped":
        return Entry("returned", scenario, proof=proof)
    awaited = _last_waited_for(state, record, scenario)
    reason = restore_reason(awaited, state.tools.present.absent(awaited), agent_version)
    if request.asks_back(record.key):
        reason = f"restored by hand: {reason}"
    return Entry("restore", scenario, Needs(), reason, agent_version, proof)


def _proof_without_prover(state: State, cases: Cases, scenario: Scenario) -> Proof:
    unread = any(map(state.tools.has_unread_schema, scenario.needs.tools)) or any(
        call.unread for call in cases.format.calls(scenario.content)
    )
    return "unchecked" if unread else "checked"


def _last_waited_for(state: State, record: Record, scenario: Scenario) -> Needs:
    """The needs that came back last, and the absent ones that an edit took away."""
    present, back_since = state.tools.present, state.history.back_since
    drop = state.retired.get(record.key)
    dropped_for, dropped_in = (drop.missing, drop.version) if drop else (Needs(), 0)
    given_up = Needs()
    if record.needs != scenario.needs:
        given_up = present.absent(record.needs) & merge_needs([state.tools.missing, dropped_for])
    there = [tool for name in record.needs.used_tools for tool in matching(name, present.tools)]
    tools = {tool: back_since("tool", tool) for tool in there}
    goals = {g: back_since("sub_goal", g) for g in record.needs.sub_goals if g in present.sub_goals}
    last = state.next_version if given_up else max((*tools.values(), *goals.values()), default=0)
    if last <= dropped_in:
        # A new tool may have met a pattern, and then those that it was dropped for are still gone.
        return Needs() if record.needs.any_of else dropped_for
    return needs_of(
        [*given_up.tools, *(tool for tool, since in tools.items() if since == last)],
        [*given_up.sub_goals, *(goal for goal, since in goals.items() if since == last)],
    )


def _refuse_if_asked_for(cases: Cases, request: Rebuild, key: str, failure: GateFailure) -> None:
    if request.asks_back(key):
        advice = how_to_declare(failure.missing, harness=cases.harness)
        raise Refused(
            "restore_failed",
            f"{code(key)} cannot be restored: {capped(failure.why)}.",
            advice or "Mend it and pass it with --from.",
            untouched=True,
        )


def _note_failure(
    state: State,
    request: Rebuild,
    decision: Decision,
    subject: Scenario | Record,
    failure: GateFailure,
) -> None:
    """A failure is recorded once, until the tools, the scenario or the why change."""
    record, why = state.records[subject.key], capped(failure.why)
    known = (
        subject is record and bool(record.gate) and state.history.had_these_tools(record.version)
    )
    decision.failed.append(FailedRestore(record.key, failure._replace(why=why), known))
    if not known or record.reason != why:
        found = decision.retired_in_suite.get(record.key)  # it may have newer comments
        subject = found if found and subject is record and record.describes(found) else subject
        agent_version = request.policy.agent_version
        entry = Entry("restore_failed", subject, failure.missing, why, agent_version)
        decision.entries.append(entry._replace(gate=failure.gate))
