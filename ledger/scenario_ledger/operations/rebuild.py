"""A whole rebuild in one call: survey, decide, commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from scenario_ledger.formats.suite import AnySuite, as_suite
from scenario_ledger.operations.by_hand import MendedSource, Source, take_by_hand
from scenario_ledger.operations.capabilities import read_given
from scenario_ledger.operations.commit import commit
from scenario_ledger.operations.options import RebuildOptions, reject_unknown
from scenario_ledger.operations.prover import as_prove
from scenario_ledger.operations.summary import summarise
from scenario_ledger.operations.survey import Overtaken, Survey
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.decide import decide

_ATTEMPTS = 4


def rebuild(suite: AnySuite, **options: Unpack[RebuildOptions]) -> RebuildResult:
    """Drop what lacks a need, restore what has its needs back, and record both."""
    return _run(suite, options, lambda survey: None)


def restore(
    suite: AnySuite,
    keys: str | Sequence[str],
    *,
    source: Source | None = None,
    **options: Unpack[RebuildOptions],
) -> RebuildResult:
    """A rebuild that also takes back these dropped or removed keys, through the same gates.

    Each comes from `source` (a file, a scenario's folder, a document or several), else as the
    suite now has it, else from its last content. If one fails, nothing is written.
    """
    wanted = [keys] if isinstance(keys, str) else list(keys)
    mends = MendedSource(source)
    return _run(suite, options, lambda survey: take_by_hand(survey, wanted, mends))


def conclude(survey: Survey) -> RebuildResult:
    options = survey.options
    prover, dry_run = options.get("prove"), options.get("dry_run", False)
    decision = decide(
        survey.situation,
        max_drops=options.get("max_drops"),
        prove=None if prover is None else as_prove(prover, options.get("prove_timeout")),
        progress=options.get("progress"),
    )
    result = summarise(survey, decision, dry_run=dry_run)
    if not dry_run and commit(survey, decision):
        return result.model_copy(update={"ledger_created": True})
    return result


def _run(
    suite: AnySuite, options: RebuildOptions, prepare: Callable[[Survey], None]
) -> RebuildResult:
    reject_unknown(options)
    given = read_given(options)

    def attempt() -> RebuildResult:
        with Survey(as_suite(suite), given, options) as survey:
            prepare(survey)
            return conclude(survey)

    for _ in range(_ATTEMPTS - 1):
        with suppress(Overtaken):
            return attempt()
    return attempt()
