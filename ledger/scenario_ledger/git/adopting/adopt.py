"""`adopt`: begin a suite's record with the past that git holds."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack, overload

from scenario_ledger.errors import Refused
from scenario_ledger.files.writing import replace_file
from scenario_ledger.git.adopting.catch_up import CatchUp, Progress
from scenario_ledger.git.adopting.finding import find_suites
from scenario_ledger.git.adopting.outcome import AdoptResult
from scenario_ledger.git.adopting.recorder import Recorder
from scenario_ledger.git.adopting.set_up import (
    SETTINGS,
    flags_beyond_settings,
    how_to_read_diffs,
    project_settings,
    suite_settings,
)
from scenario_ledger.git.trees import fixed_part
from scenario_ledger.model import merge_needs
from scenario_ledger.rebuilding.live import decide_plainly
from scenario_ledger.rebuilding.options import OnDrop, RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.read import Inputs, read_inputs
from scenario_ledger.rebuilding.summary import summarise
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.unmerged import refuse_during_merge
from scenario_ledger.results import LikelyRename
from scenario_ledger.settings import ConfiguredSuite, Recording, recording_in, recording_of
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import (
    StrPath,
    find_ledger,
    git_root,
    ignored_warnings,
    location_warnings,
)
from scenario_ledger.suites.inferring import inferred, with_inferred_mapping
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.sources import Tools, ToolSource, read_tools
from scenario_ledger.wording import code, listed

_NO_PAST = (
    "No commit has a {} that reads, so nothing is known of what it lost. If it was moved, "
    "`git add --all` lets git see from where."
)
_ADOPT_AGAIN = "correct `main-branch` in the settings, delete the ledger and adopt again."
_SHALLOW = (
    "This clone is shallow, so the record begins at its oldest commit. For the whole past, run "
    "`git fetch --unshallow` and adopt the suite into a new ledger."
)


class AdoptOptions(TypedDict, total=False):
    tools: Tools | None
    sub_goals: StrPath | None
    provided_tools: Sequence[str]
    on_drop: OnDrop | None
    since: str | None
    dry_run: bool
    ledger: StrPath | None
    author: str | None
    progress: Progress | None  # progress(done, total) counts commits; both are 0 during the scan


class _SetUp(NamedTuple):
    file: Path
    text: str | None  # for the settings file, if there is none yet
    notes: list[str]


@overload
def adopt(suite: StrPath | Suite, **options: Unpack[AdoptOptions]) -> AdoptResult: ...
@overload
def adopt(suite: None = None, **options: Unpack[AdoptOptions]) -> list[AdoptResult]: ...
def adopt(
    suite: StrPath | Suite | None = None, **options: Unpack[AdoptOptions]
) -> AdoptResult | list[AdoptResult]:
    """Record each commit that changed a suite or its tools. It changes no file of the suite.

    With no suite, it adopts those of the settings, or else writes settings for what `scan` finds.
    """
    if unknown := options.keys() - AdoptOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    tools, sub_goals = options.get("tools"), options.get("sub_goals")
    tools = list(tools) if isinstance(tools, Iterator) else tools
    given = RebuildOptions(
        tools=tools,
        sub_goals=sub_goals,
        provided_tools=options.get("provided_tools") or None,
        on_drop=options.get("on_drop"),
        author=options.get("author"),
        ledger=options.get("ledger"),
    )
    reject_unknown(given)
    if suite is None:
        return _adopt_project(find_ledger(options.get("ledger")), given, options)
    suite = suite if isinstance(suite, Suite) else Suite(suite)
    path = find_ledger(options.get("ledger"), suite)
    recording, own = recording_of(path).including(suite, given)
    stated, sources = suite, own.options.get("tools")
    suite = with_inferred_mapping(suite, lambda: read_tools(sources) if sources else ())
    if suite is not stated:
        recording, own = recording_of(path).including(suite, given)
    text, notes = suite_settings(suite, given, path.parent / SETTINGS)
    if suite is not stated:
        notes.insert(0, inferred(suite))
    return _adopt(path, recording, [own], options, _SetUp(path.parent / SETTINGS, text, notes))[0]


def _adopt_project(path: Path, given: RebuildOptions, options: AdoptOptions) -> list[AdoptResult]:
    recording, text, notes = recording_of(path), None, list[str]()
    if not recording.suites:
        suites, notes = find_suites(given.get("tools"), options.get("progress"))
        file = (git_root(Path.cwd()) or Path.cwd()) / SETTINGS
        tools = given.get("tools") or ToolSource(source=".")
        text = project_settings(suites, given | {"tools": tools}, file)
        recording = recording_in(file, text)
        if name := recording.main_branch:
            notes.append(f"{code(name)} was taken for the main line. If it is not, {_ADOPT_AGAIN}")
    for one in recording.suites:
        recording, _ = recording.including(one.suite, given)
    return _adopt(path, recording, recording.suites, options, _SetUp(recording.file, text, notes))


def _adopt(
    path: Path,
    recording: Recording,
    suites: Sequence[ConfiguredSuite],
    options: AdoptOptions,
    set_up: _SetUp,
) -> list[AdoptResult]:
    """With `record = "from-git"`, all suites are recorded together, and the work tree is not."""
    refuse_during_merge(path)
    since, progress = options.get("since"), options.get("progress")
    dry_run = options.get("dry_run", False)
    existed, lags = path.exists(), recording.from_git
    root = fixed_part(suites[0].suite)
    repository = Repository.holding(recording.file if lags else root / "_")
    followed = recording.suites if lags else suites
    with CatchUp(Store.in_memory(path, spilling=True), repository, followed) as catch_up:
        recorders = [
            r for r, one in zip(catch_up.recorders, followed, strict=True) if one in suites
        ]
        if all(recorder.head for recorder in recorders):
            raise Refused(
                "suite_taken",
                f"{path} already has the suite {code(recorders[0].name)}, and a past cannot go "
                "before its first version.",
                "To look at that past, adopt it into another ledger with --ledger.",
            )
        recorders = [recorder for recorder in recorders if not recorder.head]
        # Read today's suite first: it fails early, and some warnings are only for unrecorded cases.
        notes = []
        for recorder in recorders:
            place = _read(catch_up.store, recorder).place
            recorder.pin_format(place)
            notes.append(list(place.warnings(place.scenarios)))
        if lags:
            catch_up.record_main_line(recording, progress, since=since, whole=False)
        else:
            catch_up.record_to_head(progress, since)
            catch_up.record_work_tree()
        warnings, settings = [*set_up.notes, *catch_up.warnings], None
        versions = [one.outcome.versions for one in recorders]
        if not dry_run:
            warnings += catch_up.publish()
            warnings += location_warnings(path, options.get("ledger"), root, dropping=not lags)
            warnings += ignored_warnings(path, "any runs and discards") if lags else ()
            if set_up.text:
                replace_file(set_up.file, [set_up.text])
                settings = str(set_up.file)
        if lags:
            catch_up.record_work_tree()
        return [
            _result(catch_up, recorder, [*warnings, *said]).model_copy(
                update={
                    "versions": recorded,
                    "ledger_created": path.exists() and not existed,
                    "settings": settings,
                    "dry_run": dry_run,
                }
            )
            for recorder, recorded, said in zip(recorders, versions, notes, strict=True)
        ]


def _read(store: Store, recorder: Recorder) -> Inputs:
    options = recorder.options | {"flags": flags_beyond_settings(recorder.suite, recorder.options)}
    with store.writing(keep=False):
        return read_inputs(store, recorder.suite, recorder.tools.today, options)


def _result(catch_up: CatchUp, recorder: Recorder, said: list[str]) -> AdoptResult:
    repository, store, outcome = catch_up.repository, catch_up.store, recorder.outcome
    inputs, warnings = _read(store, recorder), []
    if not repository:
        warnings.append(f"{inputs.place.label} is not in git, so only its present is recorded.")
    elif not outcome.first_commit:
        warnings.append(_NO_PAST.format(inputs.place.label))
    if repository and repository.is_shallow():
        warnings.append(_SHALLOW)
    of_a_rebuild, likely_renames = _what_a_rebuild_says(inputs)
    warnings += [*outcome.reused_keys(), *said, *of_a_rebuild]
    stale = [key for key in inputs.state.dropped if key in inputs.cases.scenarios]
    return AdoptResult(
        suite=recorder.name,
        versions=outcome.versions,
        first_commit=outcome.first_commit,
        live=len(inputs.cases.scenarios) - len(stale),
        dropped=outcome.dropped(),
        removed=outcome.removed(),
        pending=list(inputs.state.pending),
        lookalikes=outcome.rewrites(inputs.reader),
        skipped_commits=outcome.skipped,
        warnings=list(dict.fromkeys(warnings)),
        readable_diff=how_to_read_diffs(repository, store.path) if repository else [],
        ledger=str(store.path),
        path=os.fspath(recorder.suite.path),
        keeps_dropped=inputs.cases.keeps_dropped,
        stale=stale,
        likely_renames=likely_renames,
    )


def _what_a_rebuild_says(inputs: Inputs) -> tuple[list[str], list[LikelyRename]]:
    try:
        rebuild = summarise(inputs, decide_plainly(inputs), dry_run=True)
    except Refused as refusal:
        return [f"A rebuild would refuse. {refusal.cause} {refusal.advice}"], []
    warnings = rebuild.warnings
    if lost := merge_needs(one.missing for one in rebuild.dropped):
        names = listed([*lost.tools, *lost.sub_goals])
        warnings = [
            f"Live scenarios need {names}, which the agent lost. A rebuild drops them.",
            *warnings,
        ]
    return warnings, rebuild.likely_renames
