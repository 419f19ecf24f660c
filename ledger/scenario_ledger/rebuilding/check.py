"""The CI gate: would a rebuild have anything to drop, restore or refuse?"""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Unpack

from scenario_ledger.model import Json
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.coverage import Configured, uncovered
from scenario_ledger.rebuilding.live import refuse_empty_tool_list
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.proving.prove import has_prover, prove
from scenario_ledger.rebuilding.read import Inputs, open_inputs
from scenario_ledger.rebuilding.summary import summarise, where_are_the_calls
from scenario_ledger.repository.unmerged import is_unmerged, merge_command
from scenario_ledger.results import CheckResult, Finding, RebuildResult
from scenario_ledger.rules import warnings
from scenario_ledger.rules.decide import decide
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.request import Rebuild
from scenario_ledger.rules.restore import last_failures
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import code, count, drop_reason, listed, shell_line


def check(
    suite: AnySuite,
    *,
    rebuild_command: str | None = None,
    base: str | None = None,
    require_coverage: bool = False,
    other_suites: Sequence[Configured] = (),
    **options: Unpack[RebuildOptions],
) -> CheckResult:
    """Writes nothing. Raises `Refused` where a rebuild would.

    With `strict`, what is otherwise a warning fails too. With `base`, a git ref, it also fails if
    the ledger has lost a version since then. `rebuild_command` is what findings tell people to run.
    With `require_coverage`, it fails on a tool that no live scenario of any suite needs. The
    `other_suites`, from `read_settings`, then count as they are now, and the rest as recorded.
    """
    reject_unknown(options)
    with open_inputs(as_suite(suite), read_given(options), {**options, "dry_run": True}) as inputs:
        state, cases = inputs.state, inputs.cases
        prover = (
            partial(prove, options=options)
            if has_prover(options)
            else partial(last_failures, state)
        )
        decision = decide(state, cases, Rebuild(inputs.policy), prover)
        result = summarise(inputs, decision, dry_run=True)
        gaps = [*uncovered(inputs, decision, other_suites)] if require_coverage else []
    command = rebuild_command or cases.invocation.command("rebuild")
    findings = _lost_versions(inputs, base) if base else []
    told = [*result.warnings, *_failed_before(inputs, result)]
    if result.from_git:  # git shows all this, so the author has nothing to record
        refuse_empty_tool_list(inputs, decision)
        told += [*_stale(inputs, decision), *_removals(decision, links=False)]
    else:
        findings += (Finding(message=text, command=command, due=True) for text in _due(result))
    if options.get("strict"):
        # These warnings become findings, which leave out the advice to use --drop-unknown.
        repeated = {*warnings.unknown_names(state, cases, decision)}
        repeated.update(warnings.misfit_warnings(decision.misfits))
        told = [warning for warning in told if warning not in repeated]
        findings += _broken(inputs, decision, result, command)
    elif not result.from_git:
        told += _removals(decision)
        if not state.history.has_tool_list:
            told.append(f"{_unrecorded(inputs)} Run {code(command)} and commit the ledger.")
    findings += gaps
    if findings and is_unmerged(
        inputs.reader.store.path
    ):  # until then, their commands would all refuse
        message = f"git lists {inputs.reader.store.path} as unmerged."
        findings = [Finding(message=message, command=merge_command(inputs.reader.store.path))]
    fields: dict[str, Json] = dict(result) | {"warnings": told}
    return CheckResult.model_construct(**fields, ok=not findings, findings=findings)


def _lost_versions(inputs: Inputs, base: str) -> list[Finding]:
    from scenario_ledger.audit.lost_versions import lost_versions  # most checks read no commit

    return lost_versions(inputs.reader.store.path, base, may_be_behind=bool(inputs.lagging))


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


def _broken(
    inputs: Inputs, decision: Decision, result: RebuildResult, rebuild: str
) -> Iterator[Finding]:
    """What fails a strict check. A finding has the `rebuild` command only if that settles it."""
    state, cases = inputs.state, inputs.cases
    to_record = [*_removals(decision)]
    if not state.history.has_tool_list:
        to_record.append(_unrecorded(inputs))
    elif new := [
        t for t in state.tools.present.tools if t not in state.recorded.capabilities.tools
    ]:
        to_record.append(
            f"No rebuild has recorded {listed(new)}, and until then a removal would go unseen."
        )
    to_mend = [*warnings.misfit_warnings(decision.misfits)]
    to_mend += warnings.unknown_names(state, cases, decision, offer_drop=False)
    if result.without_needs == result.live and not _drops_explain_it(inputs, decision, result):
        to_mend.append(
            f"No scenario in {cases.label} declares a need, so no change of tools would be "
            f"noticed.{where_are_the_calls(inputs)}"
        )
    if not result.from_git:
        yield from (Finding(message=text, command=rebuild) for text in to_record)
    yield from (Finding(message=text, command="") for text in to_mend)


def _drops_explain_it(inputs: Inputs, decision: Decision, result: RebuildResult) -> bool:
    """Whether no live scenario has a need only because those that have one are dropped."""
    records = inputs.state.records
    had_needs = any(records[key].needs for key in decision.live if key in records)
    return bool(result.still_dropped) and not had_needs


def _stale(inputs: Inputs, decision: Decision) -> Iterator[str]:
    by_reason = defaultdict(list)
    for key, scenario in decision.retired_in_suite.items():
        if missing := inputs.state.tools.missing_of(scenario.needs):
            by_reason[drop_reason(missing, None)].append(key)
    for reason, keys in by_reason.items():
        where = inputs.place.locate(keys[0])
        start = f" (see {where[0]}:{where[1]})" if where else ""
        yield (
            f"{inputs.cases.label} holds {count(len(keys), 'dropped scenario')}{start}, since "
            f"{reason}: {listed(keys, warnings.KEYS_TO_ACT_ON)}."
        )


def _removals(decision: Decision, *, links: bool = True) -> Iterator[str]:
    if keys := decision.lost():
        yield (
            f"{count(len(keys), 'scenario')} would be removed for good: "
            f"{listed(keys, warnings.KEYS_TO_ACT_ON)}. If that is not meant, put back what was "
            "deleted, or commit what git is not tracking."
        )
    if links and (keys := [*decision.renamed, *decision.went_to]):
        yield (
            f"{count(len(keys), 'key')} would be removed, and linked to a new key or suite: "
            f"{listed(keys, warnings.KEYS_TO_ACT_ON)}. Rebuild before any further edit, or the "
            "link is not made."
        )


def _failed_before(inputs: Inputs, result: RebuildResult) -> Iterator[str]:
    ledger = inputs.options.get("ledger")
    where = ["--suite", inputs.reader.suite, *(["--ledger", os.fspath(ledger)] if ledger else [])]
    for failed in result.restore_failed:
        if failed.already_failed:
            show = shell_line(["scenario-ledger", "show", *where, "--", failed.key])
            restore = inputs.cases.invocation.quoted(
                "restore", failed.key, flags=["--from", "mended.json"]
            )
            yield (
                f"{code(failed.key)} has already failed its restore: {failed.why}. To mend it, run "
                f"{code(show + ' > mended.json')}, edit that file and run {restore}. "
                "Or `discard` it."
            )


def _unrecorded(inputs: Inputs) -> str:
    name = code(inputs.reader.suite)
    return (
        f"{inputs.reader.store.path} has no record of {name}, so no tool can be found missing yet."
    )
