"""Which operation git has stopped in, and between which commits."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import Refused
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


def unmerged_files(repository: Repository) -> Stages:
    unmerged: Stages = {}
    for line in repository.run("ls-files", "--unmerged", "-z").split("\0")[:-1]:
        mode, id, stage, path = re.split(r"[ \t]", line, maxsplit=3)
        unmerged.setdefault(repository.root / path, {})[int(stage)] = Object(int(mode, 8), id)
    return unmerged


def find_operation(repository: Repository, git_folder: Path, unmerged: Stages) -> Operation | None:
    """None if git kept no note of it, as after `git apply --3way`, or if several fit as well."""

    def matches(commit: str, stage: int) -> int:
        return sum(_find(repository, commit, p) == at.get(stage) for p, at in unmerged.items())

    def fit(operation: Operation) -> int:
        theirs = matches(operation.theirs, THEIRS)
        return theirs and theirs + sum(matches(base, BASE) for base in operation.bases[:1])

    noted = list(_noted(repository, git_folder))
    if len(noted) == 1 or not unmerged:
        return noted[0] if len(noted) == 1 else None
    guesses = _squash(repository, git_folder), _stashes(repository), _picks(repository, unmerged)
    for operations in [noted] if noted else guesses:
        fits = [(fit(operation), operation) for operation in operations]
        if most := max((count for count, _ in fits), default=0):
            best = [operation for count, operation in fits if count == most]
            return None if best[1:] else best[0]  # a wrong guess would bring another's edits
    return None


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
            if parent and _find(repository, parent, path) == stages.get(BASE):
                yield Operation([parent], theirs, "git commit", onto_index=True)


def merge_bases(repository: Repository, *commits: str) -> list[str]:
    return (repository.ask("merge-base", "--all", *commits) or "").split()


def _whole(repository: Repository, theirs: str, next_step: str) -> Operation:
    return Operation(merge_bases(repository, "HEAD", theirs), theirs, next_step, whole_history=True)


def _find(repository: Repository, commit: str, path: Path) -> Object | None:
    return repository.find(repository.root_of(commit), repository.relative(path))


def _parents(repository: Repository, commit: str) -> list[str]:
    return repository.run("rev-parse", f"{commit}^@").split()
