"""What git has stopped in the middle of, and the three sides of it."""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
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
    onto_index: bool = False  # whether git lets it begin with changes staged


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
        if stage != OURS or not self.operation.onto_index:
            return tree
        # Where git merged a staged file cleanly, its result is the only copy of what was staged.
        ahead = {p: s for p, s in self._index().items() if tree.find(p) != s.get(OURS)}
        return self._staged(tree, OURS, ahead) if ahead else tree

    def next_step(self) -> str | None:
        if (_git_folder(self.repository) / "rebase-apply" / "applying").exists():
            return "git am --continue"
        return self.operation.next_step if self.operation else None

    def as_git_left_it(self) -> Tree | None:
        """The work tree as git wrote it, conflict markers and all. Old gits keep no copy."""
        tree = self.repository.ask("rev-parse", "--verify", "--quiet", "AUTO_MERGE")
        return CommitTree(self.repository, tree) if tree else None

    def located(self, path: Path) -> Path:
        return self.repository.root / self.repository.relative(path)

    def _index(self) -> Stages:
        """Our side of each file in which the index differs from HEAD."""
        fields = self.repository.run("diff-index", "--cached", "-z", "HEAD", "--").split("\0")
        found: Stages = {}
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, id, _ = change.split()
            is_file = stat.S_ISREG(int(mode, 8))
            found[self.repository.root / path] = {OURS: Object(int(mode, 8), id)} if is_file else {}
        return found | self.unmerged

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

    operation = next(_noted(repository), None)
    for candidates in _unnoted(repository, unmerged) if unmerged and not operation else ():
        if fitting := list(filter(explains, candidates)):
            # A wrong guess would bring another's edits, and the stages alone are enough to go by.
            operation = fitting[0] if len(fitting) == 1 else None
            break
    return Conflict(repository, unmerged, operation)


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
        yield Operation(undone, theirs, "git revert --continue", False, onto_index=True)
    # REBASE_HEAD can outlive its rebase.
    if rebasing and (theirs := commit("REBASE_HEAD")):
        yield Operation(commit(f"{theirs}^"), theirs, "git rebase --continue", False)


def _unnoted(repository: Repository, unmerged: Stages) -> Iterator[Iterator[Operation]]:
    """A squash, a stash pop and `cherry-pick -n` leave no ref, so these are only candidates."""
    yield _squash(repository)
    yield _stashes(repository)
    yield _picks(repository, unmerged)


def _squash(repository: Repository) -> Iterator[Operation]:
    message = _git_folder(repository) / "SQUASH_MSG"
    squashed = message.exists() and re.search(rb"\b[0-9a-f]{40,64}\b", message.read_bytes())
    if squashed and (theirs := repository.commit(squashed[0].decode())):
        yield Operation(repository.ask("merge-base", "HEAD", theirs), theirs, "git commit", True)


def _stashes(repository: Repository) -> Iterator[Operation]:
    for depth, theirs in enumerate((repository.ask("stash", "list", "--format=%H") or "").split()):
        next_step = f"git stash drop {depth or ''}".strip()
        yield Operation(repository.commit(f"{theirs}^"), theirs, next_step, False, onto_index=True)


def _picks(repository: Repository, unmerged: Stages) -> Iterator[Operation]:
    """The commits that make the very change which git could not apply."""
    for path, stages in islice(((p, s) for p, s in unmerged.items() if THEIRS in s), 1):
        search = "--all", "--format=%H", f"--find-object={stages[THEIRS].id}"
        for theirs in (repository.ask("log", *search) or "").split():
            parent = repository.commit(f"{theirs}^")
            if parent and CommitTree(repository, parent).find(path) == stages.get(BASE):
                yield Operation(parent, theirs, "git commit", False, onto_index=True)


def _git_folder(repository: Repository) -> Path:
    return Path(repository.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
