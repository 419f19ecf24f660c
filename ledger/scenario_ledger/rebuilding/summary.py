"""A decision, told as the result that callers get."""

from collections.abc import Iterator

from scenario_ledger.audit.rename_hints import rename_hints
from scenario_ledger.model import Kind, Needs, merge_needs
from scenario_ledger.rebuilding.commit import is_new
from scenario_ledger.rebuilding.proving.prove import prover_warnings
from scenario_ledger.rebuilding.read import Survey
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
from scenario_ledger.store.location import location_warnings, lost_ledger_warnings
from scenario_ledger.wording import count, listed


def summarise(survey: Survey, decision: Decision, *, dry_run: bool) -> RebuildResult:
    situation = survey.situation
    rewrites = warnings.rewrites(situation, decision)
    restored = {entry.subject.key for entry in decision.restored}
    renamed_to = set(situation.new_keys.values())  # a renamed drop is not a new drop
    drops = [entry for entry in decision.of_kind("drop") if entry.subject.key not in renamed_to]
    without_needs = sum(not scenario.needs for scenario in decision.live.values())
    dropped = decision.left_dropped(situation.records)
    needs = merge_needs([decision.needs, *(one.needs for one in dropped.values())])
    absent = [t for t in situation.capabilities.absent(needs).tools if t not in situation.provided]
    new = is_new(survey, decision)

    def keys(*kinds: Kind) -> list[str]:
        return [key for key in decision.keys(*kinds) if key not in restored]

    # Building the validator would take a tenth of a small check, for values that are our own.
    return RebuildResult.model_construct(
        suite=survey.name,
        version=situation.version if new else situation.version - 1,
        agent_version=situation.agent_version,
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
            RestoreFailed(key=key, why=stopped.why, already_failed=known)
            for key, stopped, known in decision.failures
        ],
        warnings=[
            *survey.warnings,
            *_about_the_tool_list(survey),
            *prover_warnings(survey.options),
            *_about_the_files(survey, decision, without_needs),
            *warnings.failing_prover(decision),
            *warnings.emptied(situation, decision),
            *warnings.unknown_names(situation, decision),
            *warnings.unchecked(situation, decision),
            *warnings.misfit_warnings(decision.misfits),
            *old_names.old_arguments(situation, decision),
            *old_names.likely_arguments(situation, decision),
            *old_names.old_keys(situation, decision),
            *(warnings.rewrite_warning(situation, *pair) for pair in rewrites.items()),
            *_about_the_ledger(survey, dropping=bool(drops or decision.taken_out)),
        ],
        note=write_note(situation, decision),
        taken_out=list(decision.taken_out),
        replayed=list(survey.replayed),
        lookalikes=[Lookalike(key=key, dropped_key=old) for key, old in rewrites.items()],
        live=len(decision.live),
        still_dropped=len(dropped),
        without_needs=without_needs,
        appended=new and not dry_run,
        dry_run=dry_run,
        ledger=str(survey.ledger),
        ledger_created=False,
        amended=keys("amended"),
        renamed=[
            *(Renamed(old=old, new=key) for old, key in decision.renamed.items()),
            *(Renamed(old=key, new=key) for key in (*decision.came_from, *decision.went_to)),
        ],
        moved=[
            *(Moved(key=k, old=old, new=survey.name) for k, old in decision.came_from.items()),
            *(Moved(key=k, old=survey.name, new=to) for k, to in decision.went_to.items()),
        ],
        misfits=[Misfit(key=key, why=why_of(found)) for key, found in decision.misfits.items()],
        likely_renames=rename_hints(
            survey.past.reader, absent, situation.capabilities.tools, situation.invocation
        ),
    )


def where_are_the_calls(survey: Survey) -> str:
    """Advice for a suite with few needs. A harness folder or an empty suite has nothing to map."""
    if survey.situation.harness or not survey.place.scenarios:
        return ""
    return f" Are their calls elsewhere? {survey.place.mapping_hint()}"


def _about_the_tool_list(survey: Survey) -> Iterator[str]:
    tools, before = survey.situation.capabilities.tools, survey.recorded
    is_all_new = (
        tools and before and len(before.tools) > 1 and before.tools.keys().isdisjoint(tools)
    )
    if is_all_new and not survey.situation.renames:
        yield (
            f"The tool list has {listed(list(tools))} and none of the last recorded tools. "
            "If it is the wrong list, a rebuild with the right one restores what this one drops."
        )


def _about_the_files(survey: Survey, decision: Decision, without_needs: int) -> Iterator[str]:
    suite = survey.place
    if 2 * without_needs > len(decision.live) and not decision.of_kind("drop"):
        yield (
            f"{without_needs:,} of {count(len(decision.live), 'scenario')} in {suite.label} "
            f"declare no needs, so no change of tools will drop them.{where_are_the_calls(survey)}"
        )
    yield from suite.losses(decision.live)


def _about_the_ledger(survey: Survey, *, dropping: bool) -> Iterator[str]:
    given, suite = survey.options.get("ledger"), survey.situation.invocation.suite
    yield from lost_ledger_warnings(survey.ledger)
    yield from location_warnings(survey.ledger, given, suite, dropping=dropping)
