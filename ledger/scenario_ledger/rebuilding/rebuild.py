"""A whole rebuild in one call: read, decide, commit."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Unpack

from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.commit import commit
from scenario_ledger.rebuilding.mended_source import MendedSource, Source, ask_back
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.proving.prove import prove
from scenario_ledger.rebuilding.read import ConcurrentRebuild, Inputs, open_inputs
from scenario_ledger.rebuilding.summary import summarise
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.decide import decide
from scenario_ledger.rules.request import Rebuild
from scenario_ledger.rules.restore import Verdicts
from scenario_ledger.suites.suite import AnySuite, as_suite

_ATTEMPTS = 4


def rebuild(suite: AnySuite, **options: Unpack[RebuildOptions]) -> RebuildResult:
    """Drop what lacks a need, restore what has its needs back, and record both."""
    return rebuild_with(suite, options, lambda inputs: Rebuild(inputs.policy))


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
    return rebuild_with(suite, options, lambda inputs: ask_back(inputs, wanted, mends))


def rebuild_with(
    suite: AnySuite, options: RebuildOptions, make_request: Callable[[Inputs], Rebuild]
) -> RebuildResult:
    """Read, and carry out the request. It starts over if another process gets there first."""
    reject_unknown(options)
    tools = read_given(options)

    def attempt() -> RebuildResult:
        with open_inputs(as_suite(suite), tools, options) as inputs:
            return carry_out(inputs, make_request(inputs))

    for _ in range(_ATTEMPTS - 1):
        with suppress(ConcurrentRebuild):
            return attempt()
    return attempt()


def carry_out(inputs: Inputs, request: Rebuild) -> RebuildResult:
    dry_run = inputs.options.get("dry_run", False)
    with inputs.reader.store.sharing_lock() as unlock:

        def prove_unlocked(scenarios: Sequence[Scenario]) -> Verdicts:
            unlock()  # a proof may take minutes, and others must be able to write meanwhile
            return prove(scenarios, inputs.options)

        decision = decide(inputs.state, inputs.cases, request, prove_unlocked)
        result = summarise(inputs, decision, dry_run=dry_run)
    if dry_run:
        return result
    if inputs.lagging:
        existed = os.path.exists(result.ledger)
        appended, warnings = inputs.lagging(inputs, decision)
        began_ledger = appended and not existed
    else:
        appended, (began_ledger, warnings) = result.appended, commit(inputs, decision)
    warnings = list(dict.fromkeys([*warnings, *result.warnings]))
    update = {"appended": appended, "ledger_created": began_ledger, "warnings": warnings}
    return result.model_copy(update=update)
