"""The first-parent history, with the path that each followed file or folder had in each commit."""

import os
import stat
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.repository.objects import Repository
from scenario_ledger.store.append import timestamp

_END_OF_9999 = 253_402_300_799


class Commit(NamedTuple):
    id: str
    author: str
    time: str
    paths: dict[Path, Path]  # for each path of today, the one that it had then


def history(repository: Repository, followed: Iterable[Path], since: str | None) -> list[Commit]:
    """Oldest first. With `since`, that commit and those after it."""
    start = repository.required_commit(since) if since else None
    if repository.commit("HEAD") is None:
        return []
    lines = _log(repository, "HEAD", *([f"^{start}"] if start else []))
    lines += _log(repository, "--max-count=1", start) if start else []
    paths = {path: repository.root / repository.relative(path) for path in followed}
    paths |= _renamed(repository, paths, "HEAD", None)
    commits: list[Commit] = []
    for line in lines:
        id, seconds, author = line.split(" ", 2)
        if commits and (renamed := _renamed(repository, paths, id, commits[-1].id)):
            paths = paths | renamed
        commits.append(Commit(id, author, _time(seconds), paths))
    return commits[::-1]


def _time(seconds: str) -> str:
    """git takes any number for a date, and prints none if it is malformed."""
    return timestamp(datetime.fromtimestamp(min(int(seconds or 0), _END_OF_9999), UTC))


def _log(repository: Repository, *words: str) -> list[str]:
    printed = repository.run(
        "log", "--first-parent", "--no-show-signature", "--encoding=UTF-8", "-z",
        "--format=%H %at %aN", *words, "--",
    )  # fmt: skip
    return os.fsencode(printed).decode(errors="replace").split("\0")[:-1]


def _renamed(
    repository: Repository, paths: dict[Path, Path], older: str, newer: str | None
) -> dict[Path, Path]:
    """Map each path that a rename gave to `newer` (None is the index) to its older path."""

    def has(commit: str, path: Path) -> bool:
        return repository.find(repository.root_of(commit), repository.relative(path)) is not None

    arrived = {
        today: repository.relative(path)
        for today, path in paths.items()
        if (newer is None or has(newer, path)) and not has(older, path)
    }
    if not arrived:
        return {}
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
