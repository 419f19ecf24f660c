"""`merge`: one command that joins two branches' ledgers and suites."""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Unpack

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import DISK
from scenario_ledger.git.merging import uncommitted
from scenario_ledger.git.merging.choices import Choices
from scenario_ledger.git.merging.conflict import Conflict
from scenario_ledger.git.merging.inputs import InputReader, MergeInputs
from scenario_ledger.git.merging.joining import join
from scenario_ledger.git.merging.journal import Journal
from scenario_ledger.git.merging.outcome import MergeResult, overruled_edits, summarise, warnings_of
from scenario_ledger.git.merging.sides import Ledger, Side, SuiteLocation, locate
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.git.merging.texts import fitted, render
from scenario_ledger.git.merging.work_tree import WorkTree, refuse_uncommitted, unstaged_changes
from scenario_ledger.git.trees import Overlay
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.rebuild import rebuild
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.unmerged import merging, refuse_during_merge
from scenario_ledger.results import RebuildResult
from scenario_ledger.store import schema
from scenario_ledger.store.append import append_receipt
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import upgraded
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.publishing import last_rows, publish
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import head_hash, suite_heads


def merge(
    other: StrPath | None = None,
    *,
    onto: str | None = None,
    take: Mapping[str, StrPath] | None = None,
    merge_command: str | None = None,
    **options: Unpack[RebuildOptions],
) -> MergeResult:
    """Settle git's conflict in the ledger and the suites, or join `other`: a ref or a ledger file.

    `take` settles each conflicting key with "trunk", "branch" or a file. It ends with a rebuild of
    every suite, by its settings and `options`. `merge_command` begins the command that a conflict
    tells people to run.
    """
    reject_unknown(options)
    named = [] if other is None else [os.fspath(other)]
    command = shlex.split(merge_command) if merge_command else ["scenario-ledger", "merge", *named]
    ledger, choices = find_ledger(options.get("ledger")), Choices(take or {}, command)
    if named:
        refuse_during_merge(ledger)
    if onto or not named:
        repository: Repository | None = Repository.required(ledger)
    else:  # a ledger file can be joined without git
        repository = Repository.holding(ledger) if shutil.which("git") else None
    with repository or nullcontext(), ExitStack() as stack, merging():
        reader, work = InputReader(ledger, repository, onto, stack), None
        if named or not repository:
            inputs = reader.named(named[0])
        else:
            conflict = Conflict(repository)
            uncommitted.refuse_unsettled_inputs(conflict.unmerged, ledger, options)
            if conflict.operation or conflict.unmerged:
                journal = Journal.left_by(conflict, ledger)
                if journal and choices.take in ({}, journal.take):
                    return _resume(journal, WorkTree(conflict, is_settled=False), ledger, options)
                work = WorkTree(conflict, is_settled=not reader.has_unmerged_files(conflict))
                refuse_uncommitted(work.uncommitted & {conflict.repository.located(ledger)})
            inputs = reader.stopped(conflict)
        suites = [SuiteMerge(where, inputs, options) for where in inputs.locations()]
        for suite in suites:
            suite.decide(choices, work, repository)
        choices.require_settled(inputs.trunk.label)
        return _carry_out(inputs, suites, work, choices, options)


def _carry_out(
    inputs: MergeInputs,
    suites: list[SuiteMerge],
    work: WorkTree | None,
    choices: Choices,
    options: RebuildOptions,
) -> MergeResult:
    """The ledger is joined and the files are rendered in memory, before the first write."""
    store, ours, ledger = inputs.start.store, inputs.ours.ledger.store, inputs.start.store.path
    as_read = None if inputs.from_stages else last_rows(ours)
    warnings = [warning for suite in suites for warning in warnings_of(suite)]
    replays = join(inputs, suites, options.get("author"), has_journal=work is not None)
    rebuilt = {suite: replays[suite.where.name].dropped() for suite in suites if suite.is_rebuilt}
    rendered = {s.where.name: s.render(dropped, choices) for s, dropped in rebuilt.items() if work}
    choices.require_settled(inputs.trunk.label)
    files = work.changes_for(rendered.values()) if work else {}
    result = summarise(inputs, suites, replays, work, [*warnings, *choices.warnings()])
    if options.get("dry_run"):
        return result.model_copy(update={"dry_run": True})
    is_new = store is not ours or last_rows(store) != as_read
    if is_new and ours.original_format < schema.FORMAT:
        result.warnings.append(upgraded(ledger))
    if not work:
        if is_new:
            publish(store, ledger, as_read)
            for suite, dropped in rebuilt.items():
                _catch_up(suite, dropped, ledger)
        rebuilds = [_rebuild(suite.where, ledger, options) for suite in rebuilt]
        return result.model_copy(update={"suites": rebuilds})
    for suite in rebuilt:
        result.warnings.extend(overruled_edits(suite, files, work.conflict.repository))
        if suite.place and suite.place.harness:  # git keeps no empty folder
            suite.place.harness.scenarios.mkdir(parents=True, exist_ok=True)
    holds = {*filter(None, [head_hash(store)]), *inputs.runs_to_gain()}
    paths = {name: set(held) for name, held in rendered.items()}
    journal = Journal.begin(
        work.conflict, files, ledger_holds=holds, take=choices.take, paths=paths, result=result
    )
    if is_new:  # the ledger goes first, since it is what holds every scenario
        publish(store, ledger, as_read)
    return _finish(journal, work.conflict, ledger, options)


def _resume(journal: Journal, work: WorkTree, ledger: Path, given: RebuildOptions) -> MergeResult:
    """What was edited since the first run is no part of the merge."""
    written = {p: file for p, (_, file) in journal.changes.items() if p in work.uncommitted}
    saved = Overlay(work.tree, written)
    for now in _on_disk(journal, ledger):
        inputs = uncommitted.read_by_rebuild(ledger, now.where.options | given, work.tree)
        around, then = render(now.place, []), render(now.reading(saved).place, [])
        edited = {path for path in around.keys() & then if around[path].data != then[path].data}
        edited = (edited | (inputs - work.untracked)) & work.uncommitted
        refuse_uncommitted(edited | uncommitted.unrecorded(now, saved))
    return _finish(journal, work.conflict, ledger, given)


def _finish(
    journal: Journal, conflict: Conflict, ledger: Path, options: RebuildOptions
) -> MergeResult:
    """Stage all files at once, and last, so that git's conflict stands until all is written."""
    if options.get("dry_run"):
        return journal.result.model_copy(update={"dry_run": True})
    journal.write_files(conflict.repository.root)
    with Store.open(ledger) as store:
        heads = suite_heads(store)
    rebuilds = [_rebuild(locate(heads[name], ledger), ledger, options) for name in journal.paths]
    paths = {conflict.repository.located(ledger)}.union(*journal.paths.values())
    unstaged = unstaged_changes(conflict.repository).keys() | conflict.unmerged.keys()
    if not unstaged <= paths:  # a rebuild may have restored a scenario to a file of its own
        paths.update(*(s.paths for s in _on_disk(journal, ledger) if journal.paths[s.where.name]))
    staged = journal.end(conflict, unstaged & paths)
    return journal.result.model_copy(update={"suites": rebuilds, "staged": staged})


def _on_disk(journal: Journal, ledger: Path) -> Iterator[Side]:
    with Store.in_memory(ledger) as store:
        merged = Ledger(store)
        for name in journal.paths:
            yield Side(merged, locate(merged.heads[name], ledger), None).reading(DISK)


def _catch_up(suite: SuiteMerge, dropped: set[str], ledger: Path) -> None:
    """As a rebuild writes: under the lock, with a plan before it and a receipt after."""
    if suite.verdicts and (place := suite.place) and place.editor:
        scenarios = fitted(place, suite.scenarios(dropped))
        with Store.open(ledger) as store, store.writing():
            place.editor.tidy()
            place.editor.write(scenarios)
            if plan := SuiteReader(store, suite.where.name).unwritten():
                append_receipt(store, suite.where.name, plan.version)


def _rebuild(where: SuiteLocation, ledger: Path, given: RebuildOptions) -> RebuildResult:
    assert where.suite
    options: RebuildOptions = {**where.options, **given, "ledger": ledger}
    try:
        return rebuild(where.suite, **options)
    except LedgerError as error:
        error.message = " ".join(filter(None, [error.cause, error.advice])) + (
            f" That stopped the closing rebuild of {os.fspath(where.suite.path)}; the merge itself "
            "is written, and running it again finishes it."
        )
        raise
