"""Catching a copy of the ledger up: with the main line's commits, and then with the work tree."""

from collections.abc import Callable, Sequence
from typing import Self

from scenario_ledger.errors import CannotRun
from scenario_ledger.git.adopting.cache import Cache
from scenario_ledger.git.adopting.commits import Commit, first_parents, with_paths
from scenario_ledger.git.adopting.former_suites import FormerSuite, former_suites
from scenario_ledger.git.adopting.main_line import (
    commits_left_out,
    fork_point,
    resume_at,
    too_shallow,
)
from scenario_ledger.git.adopting.outcome import Outcome, SkippedCommit
from scenario_ledger.git.adopting.recorder import Recorder
from scenario_ledger.git.adopting.tool_history import TOOL_OPTIONS, ToolHistory
from scenario_ledger.rebuilding.proving.prove import has_prover
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.unmerged import refuse_during_merge
from scenario_ledger.settings import ConfiguredSuite, Recording
from scenario_ledger.store import schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import upgraded
from scenario_ledger.store.publishing import last_rows, publish
from scenario_ledger.wording import code

Progress = Callable[[int, int], object]
_LEFT_OUT = (
    "it changed {} after the ledger was written by hand on a branch. A case that came and went "
    "in such commits is only in git."
)


class CatchUp:
    """A scratch copy of a ledger, and a recorder for each suite. Only `publish` writes the file."""

    def __init__(
        self,
        store: Store,
        repository: Repository | None,
        suites: Sequence[ConfiguredSuite],
        *,
        ask_tools: bool = True,
    ) -> None:
        self.store, self.repository = store, repository
        self.fork: str | None = None  # where HEAD left the main line
        self.warnings: list[str] = []  # shown only by `record` and `adopt`
        self.recorders: list[Recorder] = []
        self._former: list[FormerSuite] = []
        self._ask_tools, self._as_read = ask_tools, last_rows(store)
        shared: dict[str, ToolHistory] = {}  # so that each server starts once
        for one in suites:
            if (tools := repr([*map(one.options.get, TOOL_OPTIONS)])) not in shared:
                shared[tools] = ToolHistory(repository, one.options, ask_tools=ask_tools)
            self.recorders.append(Recorder(store, one, shared[tools]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()
        if self.repository:
            self.repository.__exit__()

    @property
    def outcomes(self) -> list[Outcome]:
        return [one.outcome for one in (*self.recorders, *(f.recorder for f in self._former))]

    @property
    def skipped(self) -> list[SkippedCommit]:
        return [one for outcome in self.outcomes for one in outcome.skipped]

    def read_main_line(self, recording: Recording) -> None:
        """Go on from the newest commit that the cache has."""
        if not (self.repository and (fork := self._begin(recording))):
            return
        cache = Cache(self.repository, self.store, [one.settings() for one in self.recorders])
        if self._load(cache, self._with_paths(first_parents(self.repository, fork, "-1"))[0]):
            return
        commits, starts = self._unrecorded_main_line(recording, whole=True)
        newest_first = reversed(range(len(commits)))
        done = next((at + 1 for at in newest_first if self._load(cache, commits[at])), 0)
        self._replay(commits[done:], [start - done for start in starts])
        if all(recorder.is_cacheable for recorder in self.recorders):
            cache.save(commits[-1], [recorder.notes() for recorder in self.recorders])

    def record_main_line(
        self,
        recording: Recording,
        progress: Progress | None,
        *,
        since: str | None = None,
        whole: bool = True,
    ) -> None:
        """Unlike reading, this may ask the prover. `whole`: a new suite needs all of its past."""
        if not (self.repository and (fork := self._begin(recording))):
            return
        commits, starts = self._unrecorded_main_line(recording, whole, since)
        outside = [one for one in self.recorders if not one.tools.is_in_git]
        differing = self.repository.run("diff", "--name-only", "-z", fork, "--").split("\0")[:-1]
        our_own = map(self.repository.relative, (self.store.path, recording.file))
        is_checked_out = not set(differing).difference(our_own)
        self._replay(commits, starts, progress, is_checked_out=is_checked_out)
        if not is_checked_out and (
            outside or any(has_prover(one.options) for one in self.recorders)
        ):
            self.warnings.append(
                f"The work tree differs from commit {fork[:12]}, so no prover was run, and no "
                "tools from outside git were recorded. For those, record from a clean main line."
            )
        self.warnings += (
            f"No commit of the main line holds the latest version of {code(one.name)}, so where to "
            "go on is not known. Commit the ledger there, and record again."
            for one, start in zip(self.recorders, starts, strict=True)
            if start == len(commits)
        )

    def record_to_head(self, progress: Progress | None, since: str | None) -> None:
        """For a ledger that does not lag, whatever branch is checked out counts."""
        if self.repository and self.repository.commit("HEAD"):
            line = first_parents(self.repository, "HEAD")
            self._replay(*self._unrecorded(line, False, since), progress)

    def record_work_tree(self) -> dict[str, int]:
        """Returns the new version of each suite that gets one."""
        versions = {}
        with self.store.writing():
            for recorder in self.recorders:
                try:
                    versions[recorder.name] = recorder.record_work_tree()
                except CannotRun as error:
                    if error.code != "tools_required" or self._ask_tools:
                        raise
                    self.store.warnings.append(f"{error.cause} It is left out.")
        return {name: version for name, version in versions.items() if version}

    def publish(self) -> list[str]:
        """Put the copy in the file's place, if it has gained anything. Returns warnings."""
        if last_rows(self.store) == self._as_read:
            return []
        refuse_during_merge(self.store.path)
        publish(self.store, self.store.path, self._as_read)
        return [upgraded(self.store.path)] if self.store.original_format < schema.FORMAT else []

    def _begin(self, recording: Recording) -> str | None:
        assert self.repository
        for recorder in self.recorders:
            recorder.pin_format()
        self.fork = fork_point(self.repository, recording.main_branch)
        return self.fork

    def _unrecorded_main_line(
        self, recording: Recording, whole: bool, since: str | None = None
    ) -> tuple[list[Commit], list[int]]:
        assert self.repository and self.fork
        line = first_parents(self.repository, self.fork)
        commits, starts = self._unrecorded(line, whole, since)
        listed = {recorder.name for recorder in self.recorders}
        self._former = [*former_suites(self.store, recording.file, listed, line, commits)]
        return commits, starts

    def _unrecorded(
        self, line: list[Commit], whole: bool, since: str | None = None
    ) -> tuple[list[Commit], list[int]]:
        """The end of the line that any suite has yet to read, and where in it each one starts."""
        repository, ids = line[0].repository, [commit.id for commit in line]
        first = 0
        if since:
            after = first_parents(repository, ids[-1], f"^{repository.required_commit(since)}")
            first = max(len(ids) - len(after) - 1, 0)

        def start_of(recorder: Recorder) -> int:
            return resume_at(repository, self.store, recorder.head, ids) if recorder.head else first

        starts = [start_of(recorder) for recorder in self.recorders]
        oldest = min([*starts, len(line) - 1])
        commits = self._with_paths(line[oldest:])
        for place, recorder in enumerate(self.recorders):
            if recorder.head:
                ids_before = ids[: starts[place]]
                recorder.outcome.skipped += (
                    SkippedCommit(commit=id, why=_LEFT_OUT.format(recorder.name))
                    for id in commits_left_out(repository, self.store, recorder.root, ids_before)
                )
                continue
            recorder.follow_move(commits, [other.name for other in self.recorders])
            if recorder.head:
                starts[place] = start_of(recorder)
            elif whole and recorder.is_in(commits[0]) and repository.is_shallow():
                raise too_shallow(f"the first commit of {recorder.name}")
        return commits, [start - oldest for start in starts]

    def _with_paths(self, commits: list[Commit]) -> list[Commit]:
        followed = (path for one in self.recorders for path in (one.root, *one.tools.followed))
        return with_paths(commits, followed)

    def _load(self, cache: Cache, commit: Commit) -> bool:
        notes = cache.load(commit)
        for recorder, own in zip(self.recorders, notes, strict=True) if notes else ():
            recorder.resume(*own)
        return bool(notes)

    def _replay(
        self,
        commits: Sequence[Commit],
        starts: Sequence[int],
        progress: Progress | None = None,
        *,
        is_checked_out: bool = False,
    ) -> None:
        with self.store.writing():
            for done, commit in enumerate(commits):
                if progress:
                    progress(done, len(commits))
                for recorder, unread in self._former:
                    if commit.id in unread:
                        recorder.record_commit(unread[commit.id])
                for recorder, start in zip(self.recorders, starts, strict=True):
                    if done >= start:
                        recorder.record_commit(
                            commit, is_checked_out=is_checked_out and commit is commits[-1]
                        )
        if progress:
            progress(len(commits), len(commits))
