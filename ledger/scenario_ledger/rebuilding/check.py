"""The CI gate: would a rebuild have anything to drop, restore or refuse?"""

import shlex
from collections.abc import Iterator
from typing import Unpack

from scenario_ledger.model import Json
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.read import Survey, read
from scenario_ledger.rebuilding.rebuild import conclude
from scenario_ledger.results import CheckResult, Finding, RebuildResult
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import code, count, key_command, listed


def check(
    suite: AnySuite, *, rebuild_command: str | None = None, **options: Unpack[RebuildOptions]
) -> CheckResult:
    """Writes nothing. Raises `Refused` where a rebuild would.

    `rebuild_command` is what the findings tell people to run.
    """
    reject_unknown(options)
    with read(as_suite(suite), read_given(options), {**options, "dry_run": True}) as survey:
        disproved = _failed_proofs(survey) if options.get("prove") is None else {}
        result = conclude(survey.supposing(disproved=disproved))
    label = survey.place.label
    command = rebuild_command or shlex.join(["scenario-ledger", "rebuild", label])
    findings = [Finding(message=message, command=command) for message in _findings(result)]
    warnings = [
        f"{code(failed.key)} has already failed its restore: {failed.why}. Mend it with "
        f"{key_command('restore', label, failed.key)} and --from, or `discard` it."
        for failed in result.restore_failed
        if failed.already_failed
    ]
    if survey.recorded is None:
        warnings.append(
            f"{survey.ledger} has no record of {code(survey.name)}, so no tool can be found "
            f"missing yet. Run {code(command)} and commit the ledger."
        )
    fields: dict[str, Json] = dict(result) | {"warnings": result.warnings + warnings}
    return CheckResult(**fields, ok=not findings, findings=findings)


def _failed_proofs(survey: Survey) -> dict[str, str]:
    """With no prover to run, reuse its last failure while the tools are unchanged."""
    pending = (survey.situation.records[key] for key in survey.situation.pending)
    return {
        record.key: record.reason or ""
        for record in pending
        if record.gate == "prover" and survey.past.had_these_capabilities(record.version)
    }


def _findings(result: RebuildResult) -> Iterator[str]:
    for keys, outcome in (
        ([dropped.key for dropped in result.dropped], "would be dropped"),
        ([restored.key for restored in result.restored], "would be restored"),
        ([f.key for f in result.restore_failed if not f.already_failed], "would fail to restore"),
        (result.taken_out, "dropped earlier would be taken out of the suite again"),
        (result.replayed, "from an interrupted rebuild would be written"),
    ):
        if keys:
            yield f"{count(len(keys), 'scenario')} {outcome}: {listed(keys)}."
