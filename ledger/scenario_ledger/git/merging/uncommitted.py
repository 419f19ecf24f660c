"""Finding the work that a merge is not about, and that its closing rebuild would record."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.sides import Branch, Side
from scenario_ledger.git.merging.texts import home_of
from scenario_ledger.git.merging.work_tree import WorkTree, has_markers, named, with_disk
from scenario_ledger.git.trees import CommitTree
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.repository.objects import Repository
from scenario_ledger.suites.scenario_folder.stored import BYTECODE, is_hidden
from scenario_ledger.suites.suite import is_part_of
from scenario_ledger.tools.sources import sources_in


def in_suite(work: WorkTree, sides: Sequence[Side], inputs: set[Path]) -> set[Path]:
    """Where git has stopped: the suite's files and `inputs` that git left with other work."""
    side = next((side for side in sides if side.place), sides[0])
    where = side.where
    if not (work.uncommitted and side.place and side.tree and where.suite):
        return set()
    # A tool list that was never committed is generated, and no work of anyone's.
    found = inputs & (work.uncommitted - work.untracked)
    if side.place.harness:
        root, parts = Path(where.suite.path), {Path(os.path.abspath(p)) for p in side.place.files()}
        inside = {path for path in work.uncommitted if not parts.isdisjoint([path, *path.parents])}
        untracked = {path: os.path.relpath(path, root) for path in inside & work.untracked}
        local = {p for p, name in untracked.items() if is_hidden(name) or BYTECODE in p.parts}
        return found | (inside - local)
    paths = set[Path]().union(*(one.paths for one in sides))
    if not all(map(os.path.lexists, work.uncommitted)):
        paths |= _in_tree(side, work.conflict.index).paths
    if work.untracked and (len(paths) > 1 or not os.path.isfile(where.suite.path)):
        try:
            paths |= Side(side.ledger, where, with_disk(side.tree, work.untracked)).paths
        except LedgerError:
            paths |= {p for p in work.untracked if is_part_of(p, where.suite.path, where.layout)}
    return found | (paths & work.uncommitted)


def unsaved(repository: Repository | None, ours: Side, inputs: set[Path]) -> set[Path]:
    """With a ref to merge: the files with work that is neither committed nor recorded."""
    if not (repository and ours.place and repository.commit("HEAD")):
        return set()
    if not (status := repository.run("status", "--porcelain", "-z", "-unormal", "--no-renames")):
        return set()
    edited = {repository.root / line[3:] for line in status.split("\0") if line[:1] != "?"}
    is_rebuilt = ours.ledger.store.path.resolve() in edited
    found = set() if is_rebuilt else inputs & edited
    place = _in_tree(ours, CommitTree(repository, "HEAD")).place
    for key in ours.keys:
        copy, then = ours.copy(key), place.scenarios.get(key) if place else None
        if copy and copy.in_file:
            saved = (Copy(one, ours.reader) for one in (then, copy.record) if one)
            is_saved = any(copy.says(one) for one in saved)
        else:
            is_saved = not copy or copy.recorded or not then
        if copy and not is_saved:
            found.add(home_of(ours.place, copy.scenario))
    return found


def tool_files(options: RebuildOptions) -> set[Path]:
    given = filter(None, (options.get("tools"), options.get("sub_goals")))
    paths = (source.path for one in given for source in sources_in(one) or ())
    return {Path(os.path.realpath(path)) for path in paths if path}


def refuse_markers(paths: Iterable[Path]) -> None:
    """For files that are git's to merge, but that the closing rebuild reads."""
    if marked := list(filter(has_markers, paths)):
        first = f"Settle git's conflict in {named(marked)} first"
        why = f"{first}, as the merge goes by what you end up with there."
        raise Refused("merge_conflict", why, "Then run it again.", untouched=True)


def _in_tree(side: Side, tree: Tree) -> Side:
    return Branch("", side.ledger, lambda moved: tree).base_side(side.where)
