"""A decision, told as the result that callers get."""

from collections.abc import Iterator

from scenario_ledger.audit.rename_hints import rename_hints
from scenario_ledger.model import Kind, Needs, merge_needs, needs_of
from scenario_ledger.rebuilding.commit import editor_for
from scenario_ledger.rebuilding.proving.prove import prover_warnings
from scenario_ledger.rebuilding.read import Inputs
from scenario_ledger.rebuilding.sightings import lost_comments
from scenario_ledger.results import (
    Dropped,
    Lookalike,
    Misfit,
    Moved,
    RebuildResult,
    Renamed,
    Restored,
    RestoreFailed,
)
from scenario_ledger.rules import old_names, warnings
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.misfits import why_of
from scenario_ledger.rules.note import write_note
from scenario_ledger.rules.state import State
from scenario_ledger.store.location import location_warnings, lost_ledger_warnings
from scenario_ledger.wording import count, listed


def summarise(inputs: Inputs, decision: Decision, *, dry_run: bool) -> RebuildResult:
    state, cases, plan = inputs.state, inputs.cases, decision.plan
    rewrites = warnings.rewrites(state, decision)
    restored = {entry.subject.key for entry in decision.restored}
    # A scenario that gets a new key while it is dropped repeats its drop, which is not a new one.
    given_keys = set(decision.renamed.values()) - cases.scenarios.keys()
    drops = [entry for entry in decision.of_kind("drop") if entry.subject.key not in given_keys]
    in_suite = () if cases.keeps_dropped else decision.retired_in_suite
    taken_out = [key for key in in_suite if key in state.dropped]
    without_needs = sum(not scenario.needs for scenario in decision.live.values())
    dropped = decision.dropped_after(state)
    needs = merge_needs([decision.needs, *(one.needs for one in dropped.values())])
    named = needs_of([*needs.used_tools, *needs.forbids], ())
    absent = [t for t in state.tools.present.absent(named).tools if t not in state.tools.provided]
    editor = editor_for(inputs, decision)

    def keys(*kinds: Kind) -> list[str]:
        return [key for key in decision.keys(*kinds) if key not in restored]

    # Building the validator would take a tenth of a small check, for values that are our own.
    return RebuildResult.model_construct(
        suite=inputs.reader.suite,
        version=plan.version if decision.is_new else state.recorded.version,
        agent_version=inputs.policy.agent_version,
        added=keys("added", "returned"),
        changed=keys("changed"),
        removed=decision.keys("removed"),
        dropped=[
            Dropped(
                key=drop.subject.key,
                reason=drop.reason or "",
                needs=drop.subject.needs,
                missing=drop.missing or Needs(),
            )
            for drop in drops
        ],
        restored=[
            Restored(key=entry.subject.key, name=entry.subject.name, proof=entry.proof or "checked")
            for entry in decision.restored
        ],
        restore_failed=[
            RestoreFailed(key=key, why=failure.why, already_failed=known)
            for key, failure, known in decision.failed
        ],
        warnings=[
            *inputs.warnings,
            *_about_the_tool_list(state, decision),
            *prover_warnings(inputs.options),
            *_about_the_files(inputs, decision, without_needs),
            *(editor.write_warnings({one.key: one for one in decision.suite}) if editor else ()),
            *lost_comments(inputs.reader, state.records, decision, taken_out),
            *warnings.failing_prover(decision),
            *warnings.emptied(state, cases, decision),
            *warnings.unknown_names(state, cases, decision),
            *warnings.forbidding_nothing(state, decision),
            *warnings.can_return(cases, decision, has_editor=bool(inputs.place.editor)),
            *warnings.unchecked(state, decision),
            *warnings.misfit_warnings(decision.misfits),
            *old_names.old_arguments(state, cases, decision),
            *old_names.likely_arguments(state, cases, decision),
            *old_names.old_keys(state, cases, decision),
            *(warnings.rewrite_warning(cases, *pair) for pair in rewrites.items()),
            *_about_the_ledger(
                inputs, dropping=bool(drops or taken_out) and not cases.keeps_dropped
            ),
        ],
        note=write_note(state, cases, decision),
        taken_out=taken_out,
        replayed=list(inputs.replayed),
        lookalikes=[Lookalike(key=key, dropped_key=old) for key, old in rewrites.items()],
        live=len(decision.live),
        still_dropped=len(dropped),
        without_needs=without_needs,
        appended=decision.is_new and not dry_run,
        dry_run=dry_run,
        ledger=str(inputs.reader.store.path),
        ledger_created=False,
        keeps_dropped=cases.keeps_dropped,
        from_git=inputs.lagging is not None,
        amended=keys("amended"),
        renamed=[
            *(Renamed(old=old, new=key) for old, key in decision.renamed.items()),
            *(Renamed(old=key, new=key) for key in (*decision.came_from, *decision.went_to)),
        ],
        moved=[
            *(
                Moved(key=k, old=old, new=inputs.reader.suite)
                for k, old in decision.came_from.items()
            ),
            *(Moved(key=k, old=inputs.reader.suite, new=to) for k, to in decision.went_to.items()),
        ],
        misfits=[Misfit(key=key, why=why_of(found)) for key, found in decision.misfits.items()],
        likely_renames=rename_hints(
            inputs.reader, absent, state.tools.present.tools, cases.invocation
        ),
    )


def where_are_the_calls(inputs: Inputs) -> str:
    """Advice for a suite with few needs. A harness folder or an empty suite has nothing to map."""
    if inputs.cases.harness or not inputs.place.scenarios:
        return ""
    return f" Are their calls elsewhere? {inputs.place.mapping_hint()}"


def _about_the_tool_list(state: State, decision: Decision) -> Iterator[str]:
    tools, before = state.tools.present.tools, state.recorded.capabilities.tools
    is_all_new = tools and len(before) > 1 and before.keys().isdisjoint(tools)
    if is_all_new and not decision.plan.changes.renames:
        yield (
            f"The tool list has {listed(list(tools))} and none of the last recorded tools. "
            "If it is the wrong list, a rebuild with the right one restores what this one drops."
        )


def _about_the_files(inputs: Inputs, decision: Decision, without_needs: int) -> Iterator[str]:
    suite = inputs.place
    if 2 * without_needs > len(decision.live) and not decision.of_kind("drop"):
        yield (
            f"{without_needs:,} of {count(len(decision.live), 'scenario')} in {suite.label} "
            f"declare no needs, so no change of tools will drop them.{where_are_the_calls(inputs)}"
        )
    yield from suite.warnings(decision.live)


def _about_the_ledger(inputs: Inputs, *, dropping: bool) -> Iterator[str]:
    given, suite = inputs.options.get("ledger"), inputs.cases.invocation.suite
    yield from lost_ledger_warnings(inputs.reader.store.path)
    yield from location_warnings(inputs.reader.store.path, given, suite, dropping=dropping)
