"""The CI gate: would a rebuild have anything to drop, restore or refuse?"""

import shlex
from collections.abc import Iterator
from typing import Unpack

from scenario_ledger.formats.suite import AnySuite, as_suite
from scenario_ledger.model import Json
from scenario_ledger.operations.capabilities import read_given
from scenario_ledger.operations.options import RebuildOptions, reject_unknown
from scenario_ledger.operations.rebuild import conclude
from scenario_ledger.operations.survey import Survey
from scenario_ledger.results import CheckResult, Finding, RebuildResult
from scenario_ledger.wording import code, count, key_command, listed


def check(
    suite: AnySuite, *, rebuild_command: str | None = None, **options: Unpack[RebuildOptions]
) -> CheckResult:
    """Writes nothing. Raises `Refused` where a rebuild would.

    `rebuild_command` is what the findings tell people to run.
    """
    reject_unknown(options)
    with Survey(as_suite(suite), read_given(options), {**options, "dry_run": True}) as survey:
        if options.get("prove") is None:
            _uphold_failed_proofs(survey)
        result = conclude(survey)
    label = survey.container.label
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


def _uphold_failed_proofs(survey: Survey) -> None:
    """With no prover to ask, one that said no against these capabilities is taken at its word."""
    situation = survey.situation
    for key in situation.pending:
        record = situation.records[key]
        if record.gate == "prover" and survey.past.had_these_capabilities(record.version):
            situation.disproved[key] = record.reason or ""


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
