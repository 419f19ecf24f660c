"""The decision of a rebuild: from the ledger's state and the suite's cases to the next version."""

from contextlib import suppress
from dataclasses import replace

from scenario_ledger.model import Entry, Link, Needs, NotAScenario, Record, Scenario
from scenario_ledger.plan import Changes, VersionMetadata
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.links import give_new_key, link_keys, renamed_reason
from scenario_ledger.rules.misfits import standing_misfits, why_of
from scenario_ledger.rules.observed import inferred_drop, is_replaced, put_back
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.rules.refusals import refuse_reused_keys, refuse_too_many
from scenario_ledger.rules.request import Observe, Rebuild, RenameInCalls, RenameKey
from scenario_ledger.rules.restore import Prove, restore_what_can
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import code, drop_reason, listed

REREAD_REASON = "it was not edited, but now reads differently"


def decide(state: State, found: Cases, request: Rebuild, prove: Prove) -> Decision:
    """Apply every rule, and write nothing. Raises `Refused`."""
    cases, decision = replace(found, scenarios=request.edit(found.scenarios)), Decision()
    _amend_dropped(state, cases, request, decision)
    _revise_and_drop(state, cases, request, decision)
    link_keys(state, cases, request, decision)
    _note_deletions(state, cases, request, decision, found)
    if not isinstance(request, Observe):
        refuse_reused_keys(state, cases, request, decision)
        refuse_too_many(state, cases, request.policy, decision)
    if not _is_taken_as_found(cases, request):
        restore_what_can(state, cases, request, decision, prove)
    if isinstance(request, RenameKey):
        give_new_key(state, cases, request, decision)
    touched = {entry.subject.key for entry in decision.entries}
    decision.misfits = standing_misfits(state, cases, request, decision.live, touched)
    _plan(state, found, request, decision)
    return decision


def deleted_reason(state: State, needs: Needs) -> str:
    """Why a scenario with nothing missing is gone, as far as is known."""
    if not needs:
        return "deleted from the suite; it declared no needs"
    if not state.tools.is_given:
        return "deleted from the suite; what tools the agent had then is not known"
    if unknown := state.tools.unknown(needs):
        names = listed([*unknown.tools, *unknown.sub_goals])
        return f"deleted from the suite; it needs {names}, which no list had"
    return "deleted from the suite while it had all it needs"


def _is_taken_as_found(cases: Cases, request: Rebuild) -> bool:
    """Where a drop means taking a case out, a commit's live cases are just those that it has."""
    return isinstance(request, Observe) and not cases.keeps_dropped


def _amend_dropped(state: State, cases: Cases, request: Rebuild, decision: Decision) -> None:
    """Record changes to the dropped scenarios that only the ledger holds."""
    rewritten = request.taken_out if isinstance(request, RenameInCalls) else {}
    decision.entries += (Entry("amended", scenario) for scenario in rewritten.values())
    if state.history.has_current_needs and cases.layout == state.recorded.layout:
        return
    # A case that was dropped for a need that it never had must not wait for it.
    for key, record in state.dropped.items():
        if key not in rewritten and key not in cases.scenarios and not state.is_imported(key):
            with suppress(NotAScenario):
                now = cases.format.fit(state.history.content(record), {}, key)
                if now.key == key and now.needs != record.needs:
                    reread = record._replace(needs=now.needs)
                    decision.entries.append(Entry("amended", reread, reason=REREAD_REASON))


def _revise_and_drop(state: State, cases: Cases, request: Rebuild, decision: Decision) -> None:
    """Record what is new in the suite, and drop what lacks a need."""
    entries, records, missing_of = decision.entries, state.records, state.tools.missing_of
    as_found = _is_taken_as_found(cases, request)
    for key, scenario in cases.scenarios.items():
        record = records.get(key)
        if record is None:
            entries.append(Entry("added", scenario))
        elif record.state == "live":
            if not record.describes(scenario):
                entries.append(Entry("changed", scenario, reason=_unless_edited(record, scenario)))
        elif isinstance(request, Observe) and (
            as_found or record.state == "removed" or is_replaced(state, cases, scenario)
        ):
            entries += put_back(state, cases, record, scenario)
        elif record.state == "removed" and not request.asks_back(key):
            entries.append(Entry("returned", scenario))
        else:
            if cases.keeps_dropped and key in state.dropped and not record.describes(scenario):
                entries.append(Entry("amended", scenario, reason=_unless_edited(record, scenario)))
            decision.retired_in_suite[key] = scenario
            continue
        if not as_found and (missing := missing_of(scenario.needs)):
            entries.append(_drop(scenario, missing, request))
            decision.retired_in_suite[key] = scenario
        else:
            decision.live[key] = scenario


def _unless_edited(record: Record, scenario: Scenario) -> str | None:
    return REREAD_REASON if record.fingerprint == scenario.fingerprint else None


def _note_deletions(
    state: State, cases: Cases, request: Rebuild, decision: Decision, found: Cases
) -> None:
    """A scenario that the request itself took out is recorded as the suite had it."""
    today = request.today if isinstance(request, Observe) else None
    for key, record in state.records.items():
        if record.state != "live" or key in cases.scenarios or key in decision.renamed:
            continue
        if suite := decision.went_to.get(key):
            entry = Entry("removed", record, reason=f"moved to {code(suite)}")
        elif missing := state.tools.missing_of(record.needs):
            entry = _drop(record, missing, request)
        elif today and (inferred := inferred_drop(state, cases, record, today)):
            entry = inferred
        else:
            subject = found.scenarios.get(key, record)
            entry = Entry("removed", subject, reason=deleted_reason(state, subject.needs))
        decision.entries.append(entry)
    for old, new in decision.renamed.items():
        if state.records[old].state != "removed":
            subject = found.scenarios.get(old, state.records[old])
            decision.entries.append(Entry("removed", subject, reason=renamed_reason(new)))


def _drop(subject: Scenario | Record, missing: Needs, request: Rebuild) -> Entry:
    agent_version = request.policy.agent_version
    return Entry("drop", subject, missing, drop_reason(missing, agent_version), agent_version)


def _plan(state: State, found: Cases, request: Rebuild, decision: Decision) -> None:
    recorded, policy = state.recorded, request.policy
    links = [Link(new, recorded.name, old) for old, new in decision.renamed.items()]
    links += (Link(key, suite, key) for key, suite in decision.came_from.items())
    whys: dict[str, str | None] = {key: None for key in state.misfits if key in decision.live}
    whys |= {key: why_of(misfits) for key, misfits in decision.misfits.items()}
    misfits = {key: why for key, why in whys.items() if state.misfits.get(key) != why}
    changes = Changes(decision.entries, state.tools.changes, links, request.new_renames(), misfits)
    metadata = VersionMetadata(
        request.action, policy.author, found.path, found.layout, policy.agent_version
    )
    if isinstance(request, Observe):
        metadata = metadata._replace(recorded_at=request.time, git_commit=request.commit)
    staying = decision.retired_in_suite if found.keeps_dropped else {}
    # A dropped case that was pasted back and is taken out again keeps its old place.
    pasted = decision.retired_in_suite.keys() & state.dropped.keys() - staying.keys()
    in_order = (key for key in found.in_order if key not in pasted)
    decision.plan = make_plan(recorded, metadata, changes, in_order)
    decision.is_new = bool(
        changes
        or not state.history.has_tool_list
        or (recorded.path, recorded.layout) != (found.path, found.layout)
        or policy.agent_version not in (None, state.history.last_agent_version)
        or (metadata.git_commit and decision.plan.ordering != recorded.ordering)
    )
    after = decision.live | staying
    decision.suite = [after[key] for key in decision.plan.order if key in after]
