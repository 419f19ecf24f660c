"""Finding the work that a merge is not about, and that its closing rebuild would record."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.sides import Side
from scenario_ledger.git.merging.texts import home_of
from scenario_ledger.git.merging.work_tree import WorkTree, has_markers, named
from scenario_ledger.git.trees import CommitTree, fixed_part, with_disk
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.repository import git
from scenario_ledger.repository.objects import Repository
from scenario_ledger.settings import read_settings, recording_in, recording_of
from scenario_ledger.suites.scenario_folder.stored import BYTECODE, is_hidden
from scenario_ledger.suites.suite import is_part_of
from scenario_ledger.tools.sources import sources_in

_INPUT_NAMES = ("scenario-ledger.toml", "contract.json", "sub_goals.json", "tools.json")


def where_git_stopped(work: WorkTree, sides: Sequence[Side], inputs: set[Path]) -> set[Path]:
    """The suite's files and `inputs` that hold work from neither side."""
    side = next((side for side in sides if side.place), sides[0])
    where = side.where
    if not (side.place and side.tree and where.suite):
        return set()
    # A tool list that was never committed is generated, and no work of anyone's.
    found = inputs & (work.uncommitted - work.untracked)
    if ignored := _ignored(side):
        found |= unrecorded(side.reading(with_disk(side.tree, ignored)), side.tree)
    if side.place.harness:
        root, parts = Path(where.suite.path), {Path(os.path.abspath(p)) for p in side.place.files()}
        inside = {path for path in work.uncommitted if not parts.isdisjoint([path, *path.parents])}
        return found | {p for p in inside if not (p in work.untracked and _is_local(p, root))}
    paths = set[Path]().union(*(one.paths for one in sides))
    if not all(map(os.path.lexists, work.uncommitted)):
        paths |= side.reading(work.conflict.index).paths
    if work.untracked and (len(paths) > 1 or not os.path.isfile(where.suite.path)):
        try:
            paths |= Side(side.ledger, where, with_disk(side.tree, work.untracked)).paths
        except LedgerError:
            paths |= {p for p in work.untracked if is_part_of(p, where.suite.path, where.layout)}
    return found | (paths & work.uncommitted)


def since_head(repository: Repository | None, ours: Side, options: RebuildOptions) -> set[Path]:
    """With a ref to merge: the files with work that is neither committed nor recorded."""
    if not (repository and ours.place and repository.commit("HEAD")):
        return set()
    if not ((status := repository.status()) or _ignored(ours)):
        return set()
    edited = {path for path, code in status.items() if code != "??"}
    ledger, head = ours.ledger.store.path, CommitTree(repository, "HEAD")
    found = set() if ledger.resolve() in edited else read_by_rebuild(ledger, options, head) & edited
    return found | unrecorded(ours, head)


def read_by_rebuild(ledger: Path, options: RebuildOptions, saved: Tree | None = None) -> set[Path]:
    """The lists of tools and sub-goals, and the settings unless they are as in `saved`."""
    given = filter(None, (options.get("tools"), options.get("sub_goals")))
    paths = (source.path for one in given for source in sources_in(one) or ())
    recording = recording_of(ledger)
    settings: Path | None = recording.file
    with suppress(LedgerError):  # most edits to a pyproject.toml are none of ours
        if saved and recording_in(recording.file, saved.text(recording.file)) == recording:
            settings = None
    return {Path(os.path.realpath(path)) for path in (settings, *paths) if path}


def refuse_unsettled_inputs(unmerged: Iterable[Path], ledger: Path, given: RebuildOptions) -> None:
    """The closing rebuild goes by the tool lists and the settings, so those come first."""
    read: set[Path] = set()
    with suppress(LedgerError):
        for options in (given, *(suite.options for suite in read_settings())):
            read |= read_by_rebuild(ledger, options)
    refuse_markers(p for p in unmerged if p.name in _INPUT_NAMES or read & {p, *p.parents})


def refuse_markers(paths: Iterable[Path]) -> None:
    """For files that are git's to merge, but that the closing rebuild reads."""
    if marked := list(filter(has_markers, paths)):
        first = f"Settle git's conflict in {named(marked)} first"
        why = f"{first}, as the merge goes by what you end up with there."
        raise Refused("merge_conflict", why, "Then run it again.", untouched=True)


def unrecorded(now: Side, saved: Tree) -> set[Path]:
    """The homes of the scenarios that differ both from the ledger and from the `saved` files."""
    found, place = set(), now.reading(saved).place
    for key in now.keys:
        copy, then = now.copy(key), place.scenarios.get(key) if place else None
        if copy and copy.in_file:
            is_saved = any(copy.says(Copy(one, now.reader)) for one in (then, copy.record) if one)
        else:
            is_saved = not copy or copy.recorded or not then
        if now.place and copy and not is_saved:
            found.add(home_of(now.place, copy.scenario))
    return found


def _ignored(side: Side) -> list[Path]:
    """The files in the suite's folder that `git status` leaves out, and a rebuild may read."""
    assert side.where.suite
    root = Path(os.path.commonpath([fixed_part(side.where.suite), *side.paths]))
    listed = git(root, "ls-files", "--others", "--ignored", "--exclude-standard", "-z") or b""
    paths = (root / name for name in os.fsdecode(listed).split("\0")[:-1])
    return [path for path in paths if not _is_local(path, root)]


def _is_local(path: Path, root: Path) -> bool:
    return is_hidden(os.path.relpath(path, root)) or BYTECODE in path.parts
