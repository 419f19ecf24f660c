"""The files of each side of the operation that git has stopped in."""

import stat
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.tree import HeldTree, Tree
from scenario_ledger.git.trees import CommitTree, Overlay
from scenario_ledger.repository.objects import Object, Repository
from scenario_ledger.repository.operations import BASE, OURS, THEIRS, find_operation, unmerged_files
from scenario_ledger.suites.suite import is_harness


class _Blob(NamedTuple):
    repository: Repository
    mode: int
    id: str

    @property
    def data(self) -> bytes:
        return self.repository.data(self.id)


def _in_a_harness(path: Path, tree: Tree) -> bool:
    return any(up.name == "scenarios" and is_harness(up.parent, tree) for up in path.parents)


class Conflict:
    """With no `operation`, the stages in git's index are all there is to go by."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.git_folder = Path(repository.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
        self.unmerged = unmerged_files(repository)
        self.operation = find_operation(repository, self.git_folder, self.unmerged)

    def commit(self, stage: int) -> str | None:
        if not (operation := self.operation):
            return None
        return {OURS: "HEAD", THEIRS: operation.theirs}.get(stage, [*operation.bases, None][0])

    def ledger(self, stage: int, path: Path) -> bytes:
        """One side's ledger, or no bytes if it has none."""
        if stages := self.unmerged.get(self.repository.located(path)):
            found = stages.get(stage)
        elif self.operation is None:
            return path.read_bytes() if path.exists() else b""
        else:
            commit = self.commit(stage)
            found = CommitTree(self.repository, commit).find(path) if commit else None
        return self.repository.checked_out(found.id, path) if found else b""

    def tree(self, stage: int, moved: dict[Path, Path]) -> Tree | None:
        """One side's files. A file in conflict is at the path that git chose for it."""
        blobs = {path: stages.get(stage) for path, stages in self.unmerged.items()}
        if self.operation is None:
            return self._overlaid(self.index, blobs)
        if (commit := self.commit(stage)) is None:
            return None
        tree = CommitTree(self.repository, commit, moved)
        if stage == OURS and self.operation.onto_index:
            # Where git merged a staged file cleanly, its result is the only copy of that work.
            return self._overlaid(tree, self._staged | blobs)
        renamed = {path: blob for path, blob in blobs.items() if blob and not tree.find(path)}
        # Git takes like files of two scenarios' folders for one that was renamed.
        renamed = {path: blob for path, blob in renamed.items() if not _in_a_harness(path, tree)}
        gone = [old for old, new in self.renames.items() if new in renamed] if renamed else []
        return self._overlaid(tree, {**dict.fromkeys(gone), **renamed}) if renamed else tree

    @cached_property
    def index(self) -> Tree:
        """The files as git merged them, without those in conflict."""
        return self._overlaid(CommitTree(self.repository, "HEAD"), self._staged)

    def as_git_left_it(self) -> Tree | None:
        """The work tree as git wrote it, markers and all. `git am` and old gits keep no copy."""
        tree = self.repository.ask("rev-parse", "--verify", "--quiet", "AUTO_MERGE")
        return CommitTree(self.repository, tree) if tree else None

    def touched(self) -> set[Path]:
        """The tracked files that the operation changed."""
        was_staged = self.operation and self.operation.onto_index
        return (self._brought(self._staged) if was_staged else set(self._staged)) | self.stopped_at

    def stashed_untracked(self) -> Tree:
        commit = self.operation and self.operation.untracked
        return CommitTree(self.repository, commit) if commit else HeldTree({})

    @cached_property
    def stopped_at(self) -> set[Path]:
        """The files that git could not merge, even if they have been added since."""
        lines = self.repository.run("ls-files", "--resolve-undo", "-z").split("\0")[:-1]
        added = (self.repository.root / line.partition("\t")[2] for line in lines)
        return self.unmerged.keys() | self._brought(added)  # that list outlives its operation

    @cached_property
    def renames(self) -> dict[Path, Path]:
        """The new path of each file that either side moved."""
        asked = "diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R"
        words, root = list[str](), self.repository.root
        if operation := self.operation:
            for base, side in product(operation.bases, ("HEAD", operation.theirs)):
                words += self.repository.run(*asked, base, side).split("\0")[:-1]
        return {root / old: root / new for old, new in zip(words[1::3], words[2::3], strict=True)}

    def next_step(self) -> str | None:
        if (self.git_folder / "rebase-apply" / "applying").exists():
            return "git am --continue"
        return self.operation.next_step if self.operation else None

    @cached_property
    def _staged(self) -> dict[Path, Object | None]:
        """Each file in which the index differs from HEAD. One that is unmerged counts as gone."""
        asked = "diff-index", "--cached", "--ita-invisible-in-index", "-z", "HEAD", "--"
        fields = self.repository.run(*asked).split("\0")
        found: dict[Path, Object | None] = {}
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, id, _ = change.split()
            is_file = stat.S_ISREG(int(mode, 8))
            found[self.repository.root / path] = Object(int(mode, 8), id) if is_file else None
        return found

    def _brought(self, paths: Iterable[Path]) -> set[Path]:
        """Those that the other side changed."""
        base, theirs = (self.commit(stage) for stage in (BASE, THEIRS))
        trees = [CommitTree(self.repository, commit) for commit in (base, theirs) if commit]
        return {path for path in paths if trees and trees[0].find(path) != trees[-1].find(path)}

    def _overlaid(self, under: Tree, blobs: Mapping[Path, Object | None]) -> Tree:
        held = {path: _Blob(self.repository, *one) if one else None for path, one in blobs.items()}
        return Overlay(under, held)
