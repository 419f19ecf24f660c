"""A whole rebuild in one call: read, decide, prove, commit."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.commit import commit
from scenario_ledger.rebuilding.mended_source import MendedSource, Source, ask_back
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.proving.prove import prove
from scenario_ledger.rebuilding.read import Overtaken, Survey, read
from scenario_ledger.rebuilding.summary import summarise
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.decide import complete, decide
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.restore import to_prove
from scenario_ledger.suites.suite import AnySuite, as_suite

_ATTEMPTS = 4


def rebuild(suite: AnySuite, **options: Unpack[RebuildOptions]) -> RebuildResult:
    """Drop what lacks a need, restore what has its needs back, and record both."""
    return rebuild_with(suite, options, lambda survey: survey)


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
    return rebuild_with(suite, options, lambda survey: ask_back(survey, wanted, mends))


def rebuild_with(
    suite: AnySuite, options: RebuildOptions, request: Callable[[Survey], Survey]
) -> RebuildResult:
    """A rebuild of what `request` makes of the survey. It starts over if it is overtaken."""
    reject_unknown(options)
    given = read_given(options)

    def attempt() -> RebuildResult:
        with read(as_suite(suite), given, options) as survey:
            return conclude(request(survey))

    for _ in range(_ATTEMPTS - 1):
        with suppress(Overtaken):
            return attempt()
    return attempt()


def decide_and_prove(survey: Survey) -> Decision:
    decision = decide(survey.situation)
    return complete(survey.situation, decision, prove(to_prove(decision), survey.options))


def conclude(survey: Survey) -> RebuildResult:
    """The steps after reading."""
    decision = decide_and_prove(survey)
    dry_run = survey.options.get("dry_run", False)
    result = summarise(survey, decision, dry_run=dry_run)
    if dry_run:
        return result
    began_ledger, warnings = commit(survey, decision)
    return result.model_copy(
        update={"ledger_created": began_ledger, "warnings": [*warnings, *result.warnings]}
    )
