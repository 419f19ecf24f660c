"""The CI gate: would a rebuild have anything to drop, restore or refuse?"""

import os
from collections.abc import Iterator
from typing import Unpack

from scenario_ledger.model import Json
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.proving.prove import has_prover
from scenario_ledger.rebuilding.read import Survey, read
from scenario_ledger.rebuilding.rebuild import decide_and_prove
from scenario_ledger.rebuilding.summary import summarise, where_are_the_calls
from scenario_ledger.repository.unmerged import is_unmerged, merge_command
from scenario_ledger.results import CheckResult, Finding, RebuildResult
from scenario_ledger.rules import warnings
from scenario_ledger.rules.decision import Decision
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import code, count, listed, shell_line


def check(
    suite: AnySuite,
    *,
    rebuild_command: str | None = None,
    base: str | None = None,
    **options: Unpack[RebuildOptions],
) -> CheckResult:
    """Writes nothing. Raises `Refused` where a rebuild would.

    With `strict`, what is otherwise a warning fails too. With `base`, a git ref, it also fails if
    the ledger has lost a version since then. `rebuild_command` is what findings tell people to run.
    """
    reject_unknown(options)
    with read(as_suite(suite), read_given(options), {**options, "dry_run": True}) as survey:
        survey = survey.supposing(disproved={} if has_prover(options) else _failed_proofs(survey))
        decision = decide_and_prove(survey)
        result = summarise(survey, decision, dry_run=True)
    command = rebuild_command or survey.situation.invocation.command("rebuild")
    findings = _lost_versions(survey, base) if base else []
    findings += (Finding(message=text, command=command, due=True) for text in _due(result))
    told = [*result.warnings, *_failed_before(survey, result)]
    if options.get("strict"):
        # These warnings become findings, which leave out the advice to use --drop-unknown.
        repeated = {*warnings.unknown_names(survey.situation, decision)}
        repeated.update(warnings.misfit_warnings(decision.misfits))
        told = [warning for warning in told if warning not in repeated]
        broken = _broken(survey, decision, result)
        findings += (Finding(message=text, command=command) for text in broken)
    else:
        told += _removals(decision)
        if survey.recorded is None:
            told.append(f"{_unrecorded(survey)} Run {code(command)} and commit the ledger.")
    if findings and is_unmerged(survey.ledger):  # until then, their commands would all refuse
        message = f"git lists {survey.ledger} as unmerged."
        findings = [Finding(message=message, command=merge_command(survey.ledger))]
    fields: dict[str, Json] = dict(result) | {"warnings": told}
    return CheckResult.model_construct(**fields, ok=not findings, findings=findings)


def _lost_versions(survey: Survey, base: str) -> list[Finding]:
    from scenario_ledger.audit.lost_versions import lost_versions  # most checks read no commit

    return lost_versions(survey.ledger, base)


def _failed_proofs(survey: Survey) -> dict[str, str]:
    """With no prover to run, reuse its last failure while the tools are unchanged."""
    pending = (survey.situation.records[key] for key in survey.situation.pending)
    return {
        record.key: record.reason or ""
        for record in pending
        if record.gate == "prover" and survey.past.had_these_capabilities(record.version)
    }


def _due(result: RebuildResult) -> Iterator[str]:
    for keys, outcome in (
        ([dropped.key for dropped in result.dropped], "would be dropped"),
        ([restored.key for restored in result.restored], "would be restored"),
        ([f.key for f in result.restore_failed if not f.already_failed], "would fail to restore"),
        (result.taken_out, "dropped earlier would be taken out of the suite again"),
        (result.replayed, "from an interrupted rebuild would be written"),
    ):
        if keys:
            yield f"{count(len(keys), 'scenario')} {outcome}: {listed(keys)}."


def _broken(survey: Survey, decision: Decision, result: RebuildResult) -> Iterator[str]:
    yield from _removals(decision)
    yield from warnings.misfit_warnings(decision.misfits)
    yield from warnings.unknown_names(survey.situation, decision, offer_drop=False)
    if survey.recorded is None:
        yield _unrecorded(survey)
    elif new := [t for t in survey.situation.capabilities.tools if t not in survey.recorded.tools]:
        yield f"No rebuild has recorded {listed(new)}, and until then a removal would go unseen."
    if result.without_needs == result.live and not _drops_explain_it(survey, decision, result):
        yield (
            f"No scenario in {survey.place.label} declares a need, so no change of tools would be "
            f"noticed.{where_are_the_calls(survey)}"
        )


def _drops_explain_it(survey: Survey, decision: Decision, result: RebuildResult) -> bool:
    """Whether no live scenario has a need only because those that have one are dropped."""
    records = survey.situation.records
    had_needs = any(records[key].needs for key in decision.live if key in records)
    return bool(result.still_dropped) and not had_needs


def _removals(decision: Decision) -> Iterator[str]:
    if keys := decision.lost():
        yield (
            f"{count(len(keys), 'scenario')} would be removed for good: "
            f"{listed(keys, warnings.KEYS_TO_ACT_ON)}. If that is not meant, put back what was "
            "deleted, or commit what git is not tracking."
        )
    if keys := [*decision.renamed, *decision.went_to]:
        yield (
            f"{count(len(keys), 'key')} would be removed, and linked to a new key or suite: "
            f"{listed(keys, warnings.KEYS_TO_ACT_ON)}. Rebuild before any further edit, or the "
            "link is not made."
        )


def _failed_before(survey: Survey, result: RebuildResult) -> Iterator[str]:
    ledger = survey.options.get("ledger")
    where = ["--suite", survey.name, *(["--ledger", os.fspath(ledger)] if ledger else [])]
    for failed in result.restore_failed:
        if failed.already_failed:
            show = shell_line(["scenario-ledger", "show", *where, "--", failed.key])
            restore = survey.situation.invocation.quoted(
                "restore", failed.key, flags=["--from", "mended.json"]
            )
            yield (
                f"{code(failed.key)} has already failed its restore: {failed.why}. To mend it, run "
                f"{code(show + ' > mended.json')}, edit that file and run {restore}. "
                "Or `discard` it."
            )


def _unrecorded(survey: Survey) -> str:
    name = code(survey.name)
    return f"{survey.ledger} has no record of {name}, so no tool can be found missing yet."
