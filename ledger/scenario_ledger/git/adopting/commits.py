"""The first-parent history, with the path that each followed file or folder had in each commit."""

import os
import stat
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from posixpath import dirname
from typing import Generic, NamedTuple, TypeVar

from scenario_ledger.git.trees import CommitTree
from scenario_ledger.repository.objects import Object, Repository
from scenario_ledger.store.append import timestamp

_T = TypeVar("_T")
_END_OF_9999 = 253_402_300_799


class Commit(NamedTuple):
    repository: Repository
    id: str
    root: Object
    author: str
    time: str
    paths: dict[Path, Path]  # for each path of today, the one that it had then


class WhenChanged(Generic[_T]):
    """Calls `read` only if a file that it last looked at differs.

    So a commit that touches nothing of ours costs only a look at its top folder.
    """

    def __init__(self, read: Callable[[Commit, CommitTree], _T]) -> None:
        self._read = read
        self._last: tuple[dict[Path, Path], dict[str, Object | None], _T] | None = None

    def forget(self) -> None:
        self._last = None

    def __call__(self, commit: Commit) -> _T:
        if self._last and self._last[0] is commit.paths:
            _, seen, answer = self._last
            if all(commit.repository.find(commit.root, at) == was for at, was in seen.items()):
                return answer
        tree = CommitTree(commit.repository, commit.id)
        answer = self._read(commit, tree)
        # A folder's id stands for all that is in it.
        seen = {at: was for at, was in tree.consulted.items() if dirname(at) not in tree.consulted}
        self._last = commit.paths, seen, answer
        return answer


def first_parents(repository: Repository, tip: str, *limits: str) -> list[Commit]:
    """Oldest first, with no paths yet. A mailmap is not heeded: it may change, and a hash not."""
    printed = repository.run(
        "log", "--first-parent", "--reverse", "--no-show-signature", "--encoding=UTF-8", "-z",
        "--format=%H %T %at %an", tip, *limits, "--",
    )  # fmt: skip
    lines = os.fsencode(printed).decode(errors="replace").split("\0")[:-1]
    return [
        Commit(repository, id, Object(stat.S_IFDIR, tree), author, _time(seconds), {})
        for id, tree, seconds, author in (line.split(" ", 3) for line in lines)
    ]


def with_paths(commits: Sequence[Commit], followed: Iterable[Path]) -> list[Commit]:
    """Follow today's paths back through renames, from git's index to the first of the commits."""
    repository = commits[0].repository
    paths = {path: repository.located(path) for path in followed}
    spelled = cache(repository.relative)
    found: list[Commit] = []
    present = set(paths)
    for commit in reversed(commits):
        has = {today for today, at in paths.items() if repository.find(commit.root, spelled(at))}
        if arrived := {today: spelled(paths[today]) for today in present - has}:
            renamed = _renamed(repository, arrived, commit.id, found[-1].id if found else None)
            paths, has = paths | renamed, has | renamed.keys()
        found.append(commit._replace(paths=paths))
        present = has
    return found[::-1]


def _time(seconds: str) -> str:
    """git takes any number for a date, and prints none if it is malformed."""
    return timestamp(datetime.fromtimestamp(min(int(seconds or 0), _END_OF_9999), UTC))


def _renamed(
    repository: Repository, arrived: dict[Path, str], older: str, newer: str | None
) -> dict[Path, Path]:
    """Of the paths that `newer` (None is the index) gained, where each renamed one was before."""
    compared = ["diff-tree", older, newer] if newer else ["diff-index", "--cached", older]

    def changed(*how: str) -> list[str]:
        return repository.run(*compared, "-r", "-z", "--find-renames=30%", *how, "--").split("\0")

    fields = changed("--diff-filter=R", "--name-status")
    renames = list(zip(fields[1::3], fields[2::3], strict=True))
    sources = {today: _source(path, renames) for today, path in arrived.items()}
    if newer and None in sources.values():
        deleted = changed("--diff-filter=D", "--name-only")[:-1]
        for today, path in arrived.items():
            sources[today] = sources[today] or _cut_from(repository, path, newer, deleted, older)
    return {today: repository.root / source for today, source in sources.items() if source}


def _cut_from(
    repository: Repository, path: str, newer: str, deleted: list[str], older: str
) -> str | None:
    """Find the deleted file that `path` was cut down from, which git sees as no rename."""

    def lines(commit: str, path: str) -> set[bytes]:
        found = repository.find(repository.root_of(commit), path)
        data = repository.data(found.id) if found and stat.S_ISREG(found.mode) else b""
        return {line.strip(b" \t,") for line in data.splitlines() if len(line.strip()) > 2}

    kept = lines(newer, path)
    alike = (old for old in deleted if kept and Path(old).suffix == Path(path).suffix)
    return next((old for old in alike if len(kept - lines(older, old)) < len(kept) / 10), None)


def _source(path: str, renames: list[tuple[str, str]]) -> str | None:
    """Where a file came from, or most of a folder's files did."""
    sources = Counter(
        old.removesuffix(inside)
        for old, new in renames
        if f"{new}/".startswith(f"{path}/") and old.endswith(inside := new.removeprefix(path))
    )
    return next((source for source, _ in sources.most_common(1)), None)
