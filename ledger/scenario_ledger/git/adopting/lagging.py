"""How commands open a ledger that may lag, and `record`, which brings the file up to date."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenario_ledger.audit.lost_versions import ledger_at
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.git.adopting.catch_up import CatchUp, Progress
from scenario_ledger.git.adopting.outcome import RecordResult
from scenario_ledger.git.adopting.recorder import Recorder
from scenario_ledger.git.trees import Overlay
from scenario_ledger.rebuilding.capabilities import ToolInputs
from scenario_ledger.rebuilding.commit import editor_for, sightings_of
from scenario_ledger.rebuilding.commit import record as record_decision
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.rebuilding.live import decide_plainly
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Inputs, read_inputs
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.unmerged import refuse_during_merge
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.request import Policy
from scenario_ledger.settings import ConfiguredSuite, Recording, recording_of
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.past import retired_from_work_trees
from scenario_ledger.store.publishing import last_rows
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.suite import MAPPING_FIELDS, Suite, is_gone
from scenario_ledger.wording import count, listed


def record(
    *, dry_run: bool = False, ledger: StrPath | None = None, progress: Progress | None = None
) -> RecordResult:
    """Write the main line's commits into the ledger file. `progress(done, total)` counts them."""
    path = find_ledger(ledger)
    recording, existed = recording_of(path), path.exists()
    if not (recording.from_git and recording.suites):
        raise CannotRun(
            "usage",
            '`record` needs settings that list suites and have `record = "from-git"`.',
            "Without that, each rebuild records itself.",
        )
    repository = Repository.required(recording.file)
    with CatchUp(Store.in_memory(path, spilling=True), repository, recording.suites) as catch_up:
        catch_up.record_main_line(recording, progress)
        return RecordResult(
            versions=sum(outcome.versions for outcome in catch_up.outcomes),
            commit=catch_up.fork,
            skipped_commits=catch_up.skipped,
            warnings=[*catch_up.warnings, *(() if dry_run else catch_up.publish())],
            ledger=str(path),
            ledger_created=path.exists() and not existed,
            dry_run=dry_run,
        )


@contextmanager
def at_work_tree(ledger: Path, *, ask_tools: bool) -> Iterator[CatchUp]:
    with at_main_line(ledger, ask_tools=ask_tools) as catch_up:
        catch_up.store.unrecorded = catch_up.record_work_tree()
        yield catch_up


@contextmanager
def writing_by_hand(ledger: Path) -> Iterator[Store]:
    """For a change that git cannot show. The file is written only if the caller adds rows."""
    refuse_during_merge(ledger)
    with at_work_tree(ledger, ask_tools=True) as catch_up:
        store, before = catch_up.store, last_rows(catch_up.store)
        with store.writing():
            yield store
        if last_rows(store) != before:
            store.warnings += [*catch_up.publish(), _by_hand(ledger)]


@contextmanager
def open_on_main_line(
    ledger: Path, suite: Suite, tools: ToolInputs, options: RebuildOptions
) -> Iterator[Inputs]:
    """The inputs of a rebuild from the main line's suite to the work tree's."""
    lists = RebuildOptions(tools=options.get("tools"), sub_goals=options.get("sub_goals"))
    recording, own = recording_of(ledger).including(suite, lists)
    with at_main_line(ledger, recording) as catch_up:
        store, recorder = catch_up.store, catch_up.recorders[recording.suites.index(own)]
        options = options | {"on_drop": "keep"}
        if all(getattr(suite, name) is None for name in ("format", *MAPPING_FIELDS)):
            suite = replace(own.suite, path=suite.path)
        if identify(store, suite).name != recorder.name:
            suite = replace(suite, name=recorder.name)
        if tools.tools is None:  # as Python callers may leave it
            tools = recorder.tools.today

        def read(tree: Tree) -> Inputs:
            with store.writing(keep=False), blaming_damage(store):
                return read_inputs(store, suite, tools, options, tree)

        inputs = read(DISK)
        yield replace(
            inputs,
            policy=_policy(inputs, catch_up),
            warnings=[*store.warnings, *inputs.warnings, *_unrecorded_tools(recorder, inputs)],
            lagging=partial(_commit, catch_up, read),
        )


def _policy(inputs: Inputs, catch_up: CatchUp) -> Policy:
    """No rebuild confirms a removal here, so a suite may be emptied only if a limit allows it."""
    policy = inputs.policy._replace(limits_only_stale=True)
    if policy.max_removals is None and inputs.cases.scenarios.keys() <= inputs.state.dropped.keys():
        policy = policy._replace(max_removals=0)
    if policy.max_drops is None and policy.max_removals is None:
        return policy
    return policy._replace(retired_on_branch=_retired_on_branch(inputs, catch_up))


def _retired_on_branch(inputs: Inputs, catch_up: CatchUp) -> list[str]:
    """Writing the file by hand records the work tree, which must not take it past the limits."""
    retired = retired_from_work_trees(inputs.reader)
    if not (retired and catch_up.repository):
        return []
    with ledger_at(catch_up.repository, catch_up.fork, catch_up.store.path) as store:
        on_main_line = Chain(store).known
    # With no ledger in git, a branch's versions cannot be told from the others.
    return [key for key, hash in retired.items() if on_main_line and hash not in on_main_line]


def _commit(
    catch_up: CatchUp, read: Callable[[Tree], Inputs], inputs: Inputs, decision: Decision
) -> tuple[bool, list[str]]:
    """Edit the suite if that was asked for. Returns whether the file had to be written too."""
    editor, store, warnings = editor_for(inputs, decision), catch_up.store, []
    if not (
        editor or decision.plan.metadata.action != "rebuild" or inputs.state.tools.drop_unknown
    ):
        return False, []
    files: dict[Path, File | None] = {}
    if editor:
        files = dict.fromkeys(inputs.place.files()) | editor.render(decision.suite)
    if by_hand := not _git_shows(decision, read(Overlay(DISK, files))):
        inputs.place.require_unchanged()
        with store.writing():
            record_decision(store, decision, sightings_of(inputs, decision))
        warnings = [*catch_up.publish(), _by_hand(store.path)]
    if editor:
        editor.write(decision.suite)
    return by_hand, warnings


def _git_shows(decision: Decision, edited: Inputs) -> bool:
    """Whether a plain rebuild of the edited suite would come to the same."""
    state = replace(edited.state, tools=replace(edited.state.tools, drop_unknown=False))
    try:
        plain = decide_plainly(replace(edited, state=state))
    except Refused:
        return False
    mine, theirs = (
        (one.live.keys(), one.renamed, {k: s.needs for k, s in one.dropped_after(state).items()})
        for one in (decision, plain)
    )
    return mine == theirs


def _by_hand(ledger: Path) -> str:
    return (
        f"git cannot show this, so {os.path.relpath(ledger)} was written. Commit it. If another "
        "branch writes it too, `scenario-ledger merge` joins the two."
    )


def _unrecorded_tools(recorder: Recorder, inputs: Inputs) -> Iterator[str]:
    recorded = inputs.state.recorded.capabilities.tools
    new = [name for name in inputs.state.tools.present.tools if name not in recorded]
    if new and not recorder.tools.is_in_git:
        yield (
            f"No commit shows {listed(new)}, so a removal would go unseen until "
            "`scenario-ledger record` has run on the main line."
        )


@contextmanager
def at_main_line(
    ledger: Path, recording: Recording | None = None, *, ask_tools: bool = True
) -> Iterator[CatchUp]:
    """Caught up to where HEAD left the main line. A ledger that does not lag is there already."""
    recording = recording or recording_of(ledger)
    repository = Repository.holding(recording.file) if recording.from_git else None
    if not recording.from_git:
        Store.open(ledger).close()  # only a ledger that lags can do without a file
    store = Store.in_memory(ledger)
    store.from_git = recording.from_git
    suites = recording.suites if recording.from_git else _as_if_kept(store, recording)
    with CatchUp(store, repository, suites, ask_tools=ask_tools) as catch_up:
        catch_up.read_main_line(recording)
        if skipped := catch_up.skipped:
            store.warnings.append(
                f"Passed over {count(len(skipped), 'commit')} of the main line, whose edits count "
                f"toward the next. The last is {skipped[-1].commit[:12]}: {skipped[-1].why}"
            )
        if recording.from_git and not repository:
            store.warnings.append(f"{recording.file} is not in git, so no commit was read.")
        yield catch_up


def _as_if_kept(store: Store, recording: Recording) -> list[ConfiguredSuite]:
    """Each suite on disk that the settings list or the ledger has. None will be edited."""
    listed = {os.path.realpath(one.suite.path) for one in recording.suites}
    recorded = (
        Suite(h.label(store.path), name=h.suite) for h in suite_heads(store).values() if h.path
    )
    others = (
        ConfiguredSuite(suite, {})
        for suite in recorded
        if os.path.realpath(suite.path) not in listed and not is_gone(suite.path)
    )
    return [
        replace(one, options=one.options | {"on_drop": "keep"})
        for one in (*recording.suites, *others)
    ]
