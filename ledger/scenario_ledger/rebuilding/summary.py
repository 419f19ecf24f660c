"""A decision, told as the result that callers get."""

from collections.abc import Iterator

from scenario_ledger.model import Kind, Needs
from scenario_ledger.rebuilding.commit import is_new
from scenario_ledger.rebuilding.read import Survey
from scenario_ledger.results import Dropped, Lookalike, RebuildResult, Restored, RestoreFailed
from scenario_ledger.rules import warnings
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.note import write_note
from scenario_ledger.suites.dialects.hint import mapping_hint
from scenario_ledger.tools.lists import tool_schema
from scenario_ledger.wording import count


def summarise(survey: Survey, decision: Decision, *, dry_run: bool) -> RebuildResult:
    situation = survey.situation
    recorded = survey.recorded.tools if survey.recorded else {}
    before = {
        name: Signature(tool_schema(recorded[name]))
        for kind, name, definition, _ in survey.changes
        if kind == "tool" and definition and name in recorded
    }
    misfits = warnings.live_misfits(situation, decision, before)
    rewrites = warnings.rewrites(situation, decision)
    drops = decision.of_kind("drop")
    restored = {entry.subject.key for entry in decision.restored}
    without_needs = sum(not scenario.needs for scenario in decision.live.values())
    dropped_before = (key for key, r in situation.retirements.items() if r.state == "dropped")
    new = is_new(survey, decision)

    def keys(*kinds: Kind) -> list[str]:
        return [e.subject.key for e in decision.of_kind(*kinds) if e.subject.key not in restored]

    return RebuildResult(
        suite=survey.name,
        version=situation.version if new else situation.version - 1,
        agent_version=situation.agent_version,
        added=keys("added", "returned"),
        changed=keys("changed"),
        removed=keys("removed"),
        dropped=[
            Dropped(key=s.key, reason=reason or "", needs=s.needs, missing=missing or Needs())
            for _, s, missing, reason, *_ in drops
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
            *_about_the_files(survey, decision, without_needs),
            *warnings.unknown_names(situation, decision),
            *warnings.misfit_warnings(misfits),
            *(warnings.rewrite_warning(situation, *pair) for pair in rewrites.items()),
        ],
        note=write_note(situation, decision, misfits),
        taken_out=list(decision.taken_out),
        replayed=list(survey.replayed),
        lookalikes=[Lookalike(key=key, dropped_key=old) for key, old in rewrites.items()],
        live=len(decision.live),
        still_dropped=len(drops) + sum(key not in restored for key in dropped_before),
        without_needs=without_needs,
        appended=new and not dry_run,
        dry_run=dry_run,
        ledger=str(survey.ledger),
        ledger_created=False,
    )


def _about_the_files(survey: Survey, decision: Decision, without_needs: int) -> Iterator[str]:
    suite = survey.place
    if 2 * without_needs > len(decision.live) and not decision.of_kind("drop"):
        hint = "" if survey.situation.harness else f" Are their calls elsewhere? {mapping_hint()}"
        yield (
            f"{without_needs:,} of {count(len(decision.live), 'scenario')} in {suite.label} "
            f"declare no needs, so no change of tools will drop them.{hint}"
        )
    yield from suite.losses(decision.live)
