"""What git has stopped in the middle of, and the three sides of it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.tree import DISK, File, Tree
from scenario_ledger.git.trees import CommitTree, Overlay
from scenario_ledger.repository.objects import Object, Repository

BASE, OURS, THEIRS = 1, 2, 3  # git's numbers for the stages of an unmerged file

Stages = dict[Path, dict[int, Object]]


class Operation(NamedTuple):
    base: str | None
    theirs: str
    next_step: str
    whole_history: bool  # a merge brings all that the other side has; the rest, one commit's part


@dataclass(frozen=True)
class Conflict:
    repository: Repository
    unmerged: Stages
    operation: Operation | None  # None if git kept no note of it, as after `git apply --3way`

    def commit(self, stage: int) -> str | None:
        if self.operation is None:
            return None
        return {BASE: self.operation.base, OURS: "HEAD", THEIRS: self.operation.theirs}[stage]

    def ledger(self, stage: int, path: Path) -> bytes:
        """One side's ledger, or no bytes if it has none."""
        if stages := self.unmerged.get(self.located(path)):
            found = stages.get(stage)
        elif self.operation is None:
            return path.read_bytes() if path.exists() else b""
        else:
            commit = self.commit(stage)
            found = CommitTree(self.repository, commit).find(path) if commit else None
        return self.repository.checked_out(found.id, path) if found else b""

    def tree(self, stage: int, moved: dict[Path, Path]) -> Tree | None:
        if self.operation is None:
            return self._staged(DISK, stage, self.unmerged)
        if (commit := self.commit(stage)) is None:
            return None
        tree = CommitTree(self.repository, commit, moved)
        if stage != OURS:
            return tree
        # A stash is popped onto the index, which may hold more than HEAD does.
        ahead = {p: s for p, s in self.unmerged.items() if OURS in s and tree.find(p) != s[OURS]}
        return self._staged(tree, OURS, ahead) if ahead else tree

    def as_git_left_it(self) -> Tree | None:
        """The work tree as git wrote it, conflict markers and all. Old gits keep no copy."""
        tree = self.repository.ask("rev-parse", "--verify", "--quiet", "AUTO_MERGE")
        return CommitTree(self.repository, tree) if tree else None

    def located(self, path: Path) -> Path:
        return self.repository.root / self.repository.relative(path)

    def _staged(self, under: Tree, stage: int, paths: Stages) -> Tree:
        found = {path: stages.get(stage) for path, stages in paths.items()}
        data = self.repository.data
        return Overlay(
            under, {p: File(data(o.id), o.mode) if o else None for p, o in found.items()}
        )


def find_conflict(repository: Repository) -> Conflict:
    unmerged: Stages = {}
    for line in repository.run("ls-files", "--unmerged", "-z").split("\0")[:-1]:
        mode, id, stage, path = re.split(r"[ \t]", line, maxsplit=3)
        unmerged.setdefault(repository.root / path, {})[int(stage)] = Object(int(mode, 8), id)

    def explains(operation: Operation) -> bool:
        tree = CommitTree(repository, operation.theirs)
        return any(tree.find(path) == stages.get(THEIRS) for path, stages in unmerged.items())

    noted = next(_noted(repository), None)
    guessed = filter(explains, _unnoted(repository))
    return Conflict(repository, unmerged, noted or (next(guessed, None) if unmerged else None))


def _noted(repository: Repository) -> Iterator[Operation]:
    commit, git_folder = repository.commit, _git_folder(repository)
    rebasing = any((git_folder / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
    if theirs := commit("MERGE_HEAD"):
        next_step = "git rebase --continue" if rebasing else "git commit"
        yield Operation(repository.ask("merge-base", "HEAD", theirs), theirs, next_step, True)
    if theirs := commit("CHERRY_PICK_HEAD"):
        next_step = f"git {'rebase' if rebasing else 'cherry-pick'} --continue"
        yield Operation(commit(f"{theirs}^"), theirs, next_step, False)
    if (undone := commit("REVERT_HEAD")) and (theirs := commit(f"{undone}^")):
        yield Operation(undone, theirs, "git revert --continue", False)
    # REBASE_HEAD can outlive its rebase.
    if rebasing and (theirs := commit("REBASE_HEAD")):
        yield Operation(commit(f"{theirs}^"), theirs, "git rebase --continue", False)


def _unnoted(repository: Repository) -> Iterator[Operation]:
    """A squash and a stash pop leave no ref behind, so these are only candidates."""
    message = _git_folder(repository) / "SQUASH_MSG"
    squashed = message.exists() and re.search(rb"\b[0-9a-f]{40,64}\b", message.read_bytes())
    if squashed and (theirs := repository.commit(squashed[0].decode())):
        yield Operation(repository.ask("merge-base", "HEAD", theirs), theirs, "git commit", True)
    for theirs in (repository.ask("stash", "list", "--format=%H") or "").split():
        yield Operation(repository.commit(f"{theirs}^"), theirs, "git stash drop", False)


def _git_folder(repository: Repository) -> Path:
    return Path(os.fspath(repository.run("rev-parse", "--absolute-git-dir").removesuffix("\n")))
