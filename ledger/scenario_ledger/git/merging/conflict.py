"""What git has stopped in the middle of, and the three sides of it."""

import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import Refused
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.trees import CommitTree, Overlay
from scenario_ledger.repository.objects import Object, Repository

BASE, OURS, THEIRS = 1, 2, 3  # git's numbers for the stages of an unmerged file

Stages = dict[Path, dict[int, Object]]


class Operation(NamedTuple):
    bases: list[str]  # several after a criss-cross
    theirs: str
    next_step: str
    whole_history: bool = False  # a merge brings all that the other side has; a pick, one commit
    onto_index: bool = False  # whether git lets it begin with changes staged
    untracked: str | None = None  # the commit that holds a stash's untracked files


class _Blob(NamedTuple):
    repository: Repository
    mode: int
    id: str

    @property
    def data(self) -> bytes:
        return self.repository.data(self.id)


@dataclass(frozen=True)
class Conflict:
    repository: Repository
    git_folder: Path
    unmerged: Stages
    operation: Operation | None  # None if git kept no note of it, as after `git apply --3way`

    def commit(self, stage: int) -> str | None:
        if not (operation := self.operation):
            return None
        return {OURS: "HEAD", THEIRS: operation.theirs}.get(stage, [*operation.bases, None][0])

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

    def touched(self, untracked: Iterable[Path]) -> set[Path]:
        """The files that the operation changed. Git checked that they had no unstaged work."""
        paths, operation = set(self._staged), self.operation
        if operation and operation.onto_index:
            trees = [CommitTree(self.repository, c) for c in (*operation.bases, operation.theirs)]
            paths = {path for path in paths if trees[0].find(path) != trees[-1].find(path)}
        if operation and operation.untracked:
            paths.update(filter(CommitTree(self.repository, operation.untracked).find, untracked))
        return paths | self.unmerged.keys()

    @cached_property
    def renames(self) -> dict[Path, Path]:
        """The new path of each file that either side moved."""
        asked = "diff-tree", "-r", "-z", "--name-status", "--find-renames", "--diff-filter=R"
        words, root = list[str](), self.repository.root
        if (base := self.commit(BASE)) and self.operation:
            for side in ("HEAD", self.operation.theirs):
                words += self.repository.run(*asked, base, side).split("\0")[:-1]
        return {root / old: root / new for old, new in zip(words[1::3], words[2::3], strict=True)}

    def next_step(self) -> str | None:
        if (self.git_folder / "rebase-apply" / "applying").exists():
            return "git am --continue"
        return self.operation.next_step if self.operation else None

    def located(self, path: Path) -> Path:
        return self.repository.root / self.repository.relative(path)

    @cached_property
    def _staged(self) -> dict[Path, Object | None]:
        """Each file in which the index differs from HEAD. One that is unmerged counts as gone."""
        fields = self.repository.run("diff-index", "--cached", "-z", "HEAD", "--").split("\0")
        found: dict[Path, Object | None] = {}
        for change, path in zip(fields[:-1:2], fields[1::2], strict=True):
            _, mode, _, id, _ = change.split()
            is_file = stat.S_ISREG(int(mode, 8))
            found[self.repository.root / path] = Object(int(mode, 8), id) if is_file else None
        return found

    def _overlaid(self, under: Tree, blobs: Mapping[Path, Object | None]) -> Tree:
        held = {path: _Blob(self.repository, *one) if one else None for path, one in blobs.items()}
        return Overlay(under, held)


def find_conflict(repository: Repository) -> Conflict:
    git_folder = Path(repository.run("rev-parse", "--absolute-git-dir").removesuffix("\n"))
    unmerged: Stages = {}
    for line in repository.run("ls-files", "--unmerged", "-z").split("\0")[:-1]:
        mode, id, stage, path = re.split(r"[ \t]", line, maxsplit=3)
        unmerged.setdefault(repository.root / path, {})[int(stage)] = Object(int(mode, 8), id)

    def fit(operation: Operation) -> int:
        """How many of git's stages it accounts for. It must account for one of theirs."""
        counts = []
        for stage, commit in zip(
            (THEIRS, BASE), (operation.theirs, *operation.bases), strict=False
        ):
            tree = CommitTree(repository, commit)
            counts.append(sum(tree.find(path) == at.get(stage) for path, at in unmerged.items()))
        return counts[0] and sum(counts)

    candidates = list(_noted(repository, git_folder))
    if len(candidates) == 1:
        return Conflict(repository, git_folder, unmerged, candidates[0])
    guesses = _squash(repository, git_folder), _stashes(repository), _picks(repository, unmerged)
    for operations in ([candidates] if candidates else guesses) if unmerged else ():
        fits = [(fit(operation), operation) for operation in operations]
        if most := max((count for count, _ in fits), default=0):
            # A wrong guess would bring another's edits, and the stages alone are enough to go by.
            best = [operation for count, operation in fits if count == most]
            return Conflict(repository, git_folder, unmerged, None if best[1:] else best[0])
    return Conflict(repository, git_folder, unmerged, None)


def _noted(repository: Repository, git_folder: Path) -> Iterator[Operation]:
    """Git does not note which parent `-m` named, so a picked merge gives one for each."""
    commit = repository.commit
    rebasing = any((git_folder / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
    if theirs := commit("MERGE_HEAD"):
        if len((git_folder / "MERGE_HEAD").read_text().split()) > 1:
            raise Refused(
                "merge_conflict",
                "git is merging several branches at once.",
                "Run `git merge --abort`, and merge them one at a time.",
                untouched=True,
            )
        yield _whole(repository, theirs, "git rebase --continue" if rebasing else "git commit")
    elif undone := commit("REVERT_HEAD"):
        for parent in _parents(repository, undone):
            yield Operation([undone], parent, "git revert --continue", onto_index=True)
    # REBASE_HEAD can outlive its rebase.
    elif theirs := commit("CHERRY_PICK_HEAD") or (commit("REBASE_HEAD") if rebasing else None):
        next_step = f"git {'rebase' if rebasing else 'cherry-pick'} --continue"
        for bases in [[parent] for parent in _parents(repository, theirs)] or [[]]:
            yield Operation(bases, theirs, next_step)


def _squash(repository: Repository, git_folder: Path) -> Iterator[Operation]:
    """A squash, a stash pop and `cherry-pick -n` leave no ref, so these are only candidates."""
    message = git_folder / "SQUASH_MSG"
    squashed = message.exists() and re.search(rb"\b[0-9a-f]{40,64}\b", message.read_bytes())
    if squashed and (theirs := repository.commit(squashed[0].decode())):
        yield _whole(repository, theirs, "git commit")


def _stashes(repository: Repository) -> Iterator[Operation]:
    for depth, line in enumerate(repository.run("stash", "list", "--format=%H %P").splitlines()):
        theirs, base, _, *untracked = line.split()
        next_step = f"git stash drop {depth or ''}".strip()
        yield Operation([base], theirs, next_step, False, True, *untracked)


def _picks(repository: Repository, unmerged: Stages) -> Iterator[Operation]:
    """The commits that make the very change which git could not apply."""
    for path, stages in islice(((p, s) for p, s in unmerged.items() if THEIRS in s), 1):
        search = "--all", "--format=%H", f"--find-object={stages[THEIRS].id}"
        for theirs in (repository.ask("log", *search) or "").split():
            parent = repository.commit(f"{theirs}^")
            if parent and CommitTree(repository, parent).find(path) == stages.get(BASE):
                yield Operation([parent], theirs, "git commit", onto_index=True)


def merge_bases(repository: Repository, *commits: str) -> list[str]:
    return (repository.ask("merge-base", "--all", *commits) or "").split()


def _whole(repository: Repository, theirs: str, next_step: str) -> Operation:
    return Operation(merge_bases(repository, "HEAD", theirs), theirs, next_step, whole_history=True)


def _parents(repository: Repository, commit: str) -> list[str]:
    return repository.run("rev-parse", f"{commit}^@").split()
