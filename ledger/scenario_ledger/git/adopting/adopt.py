"""`adopt`: begin a suite's record with the past that git holds."""

import glob
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.files.input_errors import MEND_IT
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.git.adopting.commits import Commit, history
from scenario_ledger.git.adopting.outcome import AdoptResult, Losses, SkippedCommit
from scenario_ledger.git.adopting.recorder import Recorder, Today
from scenario_ledger.git.adopting.set_up import how_to_read_diffs, write_settings
from scenario_ledger.git.trees import CommitTree, is_there
from scenario_ledger.model import Capabilities
from scenario_ledger.rebuilding.capabilities import choose_capabilities, read_given
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.repository.objects import Object, Repository
from scenario_ledger.repository.unmerged import refuse_during_merge
from scenario_ledger.store import schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import upgraded
from scenario_ledger.store.location import StrPath, find_ledger, location_warnings
from scenario_ledger.store.publishing import last_rows, publish
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.recalled import NOTHING_RECALLED
from scenario_ledger.suites.suite import Suite, open_place
from scenario_ledger.tools.lists import read_capabilities
from scenario_ledger.tools.sources import Tools, ToolSource, read_tool_files, sources_in
from scenario_ledger.wording import capped, code

_NO_PAST = (
    "No commit has a {} that reads, so only its present is recorded, and nothing is known of "
    "what it lost. If it was moved, `git add --all` lets git see from where."
)
_SHALLOW = (
    "This clone is shallow, so the record begins at its oldest commit. For the whole past, run "
    "`git fetch --unshallow` and adopt the suite into a new ledger."
)


def adopt(
    suite: StrPath | Suite,
    *,
    tools: Tools | None = None,
    sub_goals: StrPath | None = None,
    provided_tools: Sequence[str] = (),
    since: str | None = None,
    dry_run: bool = False,
    ledger: StrPath | None = None,
    author: str | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> AdoptResult:
    """Record each commit that changed a suite or its tool files, and then the present.

    It changes no file of the suite. `progress(done, total)` counts commits.
    """
    suite = suite if isinstance(suite, Suite) else Suite(suite)
    path = find_ledger(ledger, suite)
    refuse_during_merge(path)
    with ExitStack() as stack:
        store = stack.enter_context(Store.in_memory(path, spilling=True))
        name = _unknown_name(store, suite)
        as_read, created = last_rows(store), not path.exists()
        present = open_place(suite, NOTHING_RECALLED)
        given = read_given({"tools": tools, "sub_goals": sub_goals})
        capabilities, _ = choose_capabilities(given, present, None)
        today = Today(capabilities, present.provided_tools | set(provided_tools), present.layout)
        root = _fixed_part(suite)
        # `holding` takes a file, so a folder is named by one inside it.
        repository = Repository.holding(root / "_" if root.is_dir() else root)
        losses, skipped, warnings = Losses(), list[SkippedCommit](), list[str]()
        with store.writing():
            recorder = Recorder(store, name, today)
            if repository:
                past = _Past(stack.enter_context(repository), suite, tools, sub_goals)
                skipped += past.record(recorder, losses, since, progress)
                if not recorder.versions:
                    warnings.append(_NO_PAST.format(present.label))
                if repository.ask("rev-parse", "--is-shallow-repository") == "true":
                    warnings.append(_SHALLOW)
            else:
                warnings.append(f"{present.label} is not in git, so only its present is recorded.")
            place = recorder.open(suite, DISK)
            losses.note(recorder.record(suite, place, capabilities, author), None)
            result = losses.result(recorder, place, capabilities, today.provided)
        settings = None
        if not dry_run:
            publish(store, path, as_read)
            if store.original_format < schema.FORMAT:
                warnings.append(upgraded(path))
            settings, advice = write_settings(suite, tools, sub_goals, path.parent)
            warnings += [*advice, *location_warnings(path, ledger, suite.path, dropping=True)]
        return result.model_copy(
            update={
                "skipped_commits": skipped,
                "warnings": [*warnings, *result.warnings],
                "settings": settings,
                "readable_diff": how_to_read_diffs(repository, path) if repository else [],
                "ledger_created": created and not dry_run,
                "dry_run": dry_run,
            }
        )


def _unknown_name(store: Store, suite: Suite) -> str:
    name, _, head = identify(store, suite)
    if head:
        raise Refused(
            "suite_taken",
            f"{store.path} already has the suite {code(name)}, and a past cannot go before its "
            "first version. To look at that past, adopt it into another ledger with --ledger.",
        )
    return name


def _fixed_part(suite: Suite) -> Path:
    """The suite's file or folder, or the folder that its glob starts from."""
    path = Path(os.path.abspath(suite.path))
    if os.path.exists(path):
        return Path(os.path.realpath(path))
    return Path(*takewhile(lambda part: not glob.has_magic(part), path.parts))


class _Past:
    """A suite and its tool files, commit by commit. No program is run on their account."""

    def __init__(
        self, repository: Repository, suite: Suite, tools: Tools | None, sub_goals: StrPath | None
    ) -> None:
        self._repository, self._suite, self._tools_given = repository, suite, tools is not None
        self._root = _fixed_part(suite)
        self._sub_goals = Path(os.path.realpath(sub_goals)) if sub_goals else None
        sources = (sources_in(tools) if tools is not None else None) or []
        # Part of a list would make the rest look removed, so one live source means no list.
        is_whole = not any(source.is_live or str(source.path) == "-" for source in sources)
        self._sources = {Path(os.path.realpath(s.path or "")): s for s in sources if is_whole}

    def record(
        self,
        recorder: Recorder,
        losses: Losses,
        since: str | None,
        progress: Callable[[int, int], object] | None,
    ) -> Iterator[SkippedCommit]:
        followed = [self._root, *self._sources, *filter(None, [self._sub_goals])]
        commits = history(self._repository, followed, since)
        consulted: dict[str, Object | None] = {}
        paths = None
        for done, commit in enumerate(commits):
            if progress:
                progress(done, len(commits))
            tree = CommitTree(self._repository, commit.id)
            if commit.paths is paths and tree.agrees_with(consulted):
                continue
            consulted, paths = tree.consulted, commit.paths
            suite = self._suite_in(commit)
            try:
                place = recorder.open(suite, tree)
                capabilities = self._capabilities_in(commit, tree, place)
            except LedgerError as error:
                if recorder.versions or is_there(suite, tree):
                    why = error.message.removesuffix(MEND_IT)
                    yield SkippedCommit(commit=commit.id, why=capped(why))
                continue
            losses.note(recorder.record(suite, place, capabilities, commit), commit.id)
        if progress and commits:
            progress(len(commits), len(commits))

    def _suite_in(self, commit: Commit) -> Suite:
        pattern = os.path.relpath(os.path.realpath(self._suite.path), self._root)
        return replace(self._suite, path=os.path.relpath(commit.paths[self._root] / pattern))

    def _capabilities_in(self, commit: Commit, tree: Tree, place: Place) -> Capabilities | None:
        sources = [replace(s, file=commit.paths[at], cwd=None) for at, s in self._sources.items()]
        catalogue = self._sub_goals and commit.paths[self._sub_goals]
        if place.harness:
            catalogue = catalogue or place.harness.catalogue
            if not self._tools_given:
                sources = [ToolSource(file=place.harness.contract)]
        # A server's file that is not there yet had no tools. With no file at all, nothing is known.
        sources = [source for source in sources if tree.is_file(source.path or Path())]
        has_goals = catalogue is not None and tree.is_file(catalogue)
        if not sources:
            return None
        goals = read_capabilities(catalogue, "sub_goal", tree) if catalogue and has_goals else {}
        return Capabilities(read_tool_files(sources, tree), goals)
