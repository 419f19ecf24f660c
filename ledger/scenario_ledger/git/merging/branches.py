"""The ledgers that a merge joins: where they come from, and which of them is the trunk."""

import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from scenario_ledger.audit.lost_versions import ledger_at
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.git.merging.conflict import BASE, OURS, THEIRS, Conflict
from scenario_ledger.git.merging.sides import Ledger, Side, Whereabouts
from scenario_ledger.repository import git
from scenario_ledger.repository.objects import Repository
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.origins import Chain, VersionId
from scenario_ledger.suites.suite import Suite
from scenario_ledger.wording import code

_DEFAULT_BRANCHES = ("origin/HEAD", "main", "master", "origin/main", "origin/master")


@dataclass(frozen=True)
class Branch:
    label: str
    ledger: Ledger
    tree: Callable[[dict[Path, Path]], Tree | None] = lambda moved: None
    commit: str | None = None

    def side(self, where: Whereabouts) -> Side:
        """It reads the suite from where this branch keeps it, should the other have moved it."""
        head, moved = self.ledger.heads.get(where.name), {}
        if head and head.path and where.path and head.path != where.path:
            folder = self.ledger.store.path.parent
            moved[folder / where.path] = folder / head.path
        return Side(self.ledger, where, self.tree(moved))


@dataclass(frozen=True)
class Meeting:
    """Two branches. The merged ledger begins as `start`, and takes in the `incoming` versions.

    With `from_stages`, git has stopped in the suites' files, and they are written anew. With
    `may_undo`, a side may be older than the base, as in a revert.
    """

    trunk: Branch
    branch: Branch
    ours: Branch
    base: Branch | None
    start: Ledger
    incoming: list[VersionId]
    from_stages: bool = True
    may_undo: bool = False

    @property
    def ours_is_trunk(self) -> bool:
        return self.ours is self.trunk

    def whereabouts(self, name: str, configured: Callable[[Suite], Suite]) -> Whereabouts:
        """Use the trunk's path and layout, unless the branch has changed either."""
        branch = self.branch.ledger
        head = self.start.heads.get(name)
        first = next((held.version for held in self.incoming if held.suite == name), None)
        if head is None or (first and _has_moved(branch, name, first)):
            head = branch.heads[name]
        suite = None
        if head.path:
            suite = configured(Suite(head.label(self.start.store.path), name=name))
        return Whereabouts(name, head.path, head.layout, suite)

    def runs_to_gain(self) -> set[str]:
        return (self.trunk.ledger.runs | self.branch.ledger.runs) - self.ours.ledger.runs

    def suite_names(self) -> list[str]:
        return sorted({*self.start.heads, *(held.suite for held in self.incoming)})


def meet_in_conflict(
    conflict: Conflict, ledger: Path, onto: str | None, stack: ExitStack
) -> Meeting:
    def branch(stage: int, label: str) -> Branch:
        store = stack.enter_context(Store.from_bytes(conflict.ledger(stage, ledger), ledger))
        return Branch(label, Ledger(store), lambda moved: conflict.tree(stage, moved))

    ours, theirs = branch(OURS, "HEAD"), branch(THEIRS, "the incoming side")
    base = branch(BASE, "the merge base")
    is_pick = not (conflict.operation and conflict.operation.whole_history)
    if conflict.located(ledger) in conflict.unmerged:
        commits = conflict.repository.commit("HEAD"), conflict.commit(THEIRS)
        loaded = dict(zip(commits, (ours.ledger.chain, theirs.ledger.chain), strict=True))
        against = _onto(conflict.repository, onto, ledger, loaded)
        return replace(_meet(ours, theirs, base, is_pick, against), may_undo=is_pick)
    # Only one side wrote to the ledger, so git has settled it. That file is the one to go on from.
    start = Ledger(stack.enter_context(Store.in_memory(ledger)))
    has_ours = not start.chain.lacks(ours.ledger.chain)
    incoming = _unknown(theirs, start.chain, base if is_pick else None)
    has_only_ours = ours.ledger.chain.known.keys() >= start.chain.known.keys()
    if has_ours and (incoming or has_only_ours):
        return Meeting(ours, theirs, ours, base, start, incoming, may_undo=is_pick)
    return Meeting(theirs, ours, ours, base, start, _unknown(ours, start.chain, None))


def meet_ledger(
    other: Branch, picked_from: Branch | None, ledger: Path, onto: str | None, stack: ExitStack
) -> Meeting:
    """The work tree and another ledger, which brings no files."""
    store = stack.enter_context(Store.in_memory(ledger))
    ours = Branch("this ledger", Ledger(store), lambda moved: DISK)
    repository = Repository.required(ledger) if onto else Repository.holding(ledger)
    against = _onto(stack.enter_context(repository), onto, ledger, {}) if repository else None
    meeting = _meet(ours, other, picked_from, picked_from is not None, against)
    # What came after a revert outranks what was reverted, which only the ledger takes back.
    undone = other if repository and _was_reverted(other, ours, repository, ledger) else None
    return replace(meeting, base=undone, from_stages=False, may_undo=undone is not None)


def named_branch(other: str, ledger: Path, stack: ExitStack) -> Branch:
    """A ledger file if there is one at that path, else a git ref."""
    if os.path.isfile(other):
        data = DISK.read(Path(other))
        store = stack.enter_context(Store.in_memory(Path(os.path.abspath(other)))) if data else None
        if store:
            store.path = ledger  # its suites' paths are taken to start from our ledger's folder
            return Branch(path_from_ledger(other, ledger), Ledger(store))
    repository = Repository.holding(ledger)
    if not repository or not (commit := stack.enter_context(repository).commit(other)):
        raise CannotRun(
            "ref_not_found", f"{code(other)} is neither a ledger file nor a git commit."
        )
    found = at_commit(repository, commit, ledger, stack, other)
    if not found.ledger.heads:
        raise CannotRun("ledger_not_found", f"{code(other)} has no {repository.relative(ledger)}.")
    return found


def at_commit(
    repository: Repository, commit: str | None, ledger: Path, stack: ExitStack, label: str
) -> Branch:
    store = stack.enter_context(ledger_at(repository, commit, ledger))
    return Branch(label, Ledger(store), commit=commit)


def _was_reverted(other: Branch, ours: Branch, repository: Repository, ledger: Path) -> bool:
    """Whether `other` is in our past, and a later revert took its ledger back."""
    if not other.commit or not repository.is_ancestor(other.commit, "HEAD"):
        return False
    since = f"{other.commit}..HEAD", "--", repository.relative(ledger)
    if later := repository.run("rev-list", "--ancestry-path", "--topo-order", *since).split():
        change, message = [f"{later[-1]}^", later[-1]], repository.run("cat-file", "-p", later[-1])
        with ledger_at(repository, later[-1], ledger) as store:
            went_back = _goes_back(other.ledger.chain, Chain(store))
    else:
        change, message = ["HEAD"], ""
        went_back = _goes_back(other.ledger.chain, ours.ledger.chain)
    suites = [head.path for head in other.ledger.heads.values() if head.path]
    return went_back and (
        "This reverts commit" in message
        or bool(git(ledger.parent, "diff", "--name-only", *change, "--", *suites))
    )


def _goes_back(before: Chain, after: Chain) -> bool:
    return before.shared_with(after) == len(after.versions) < len(before.versions)


def _meet(
    ours: Branch,
    theirs: Branch,
    base: Branch | None,
    is_pick: bool,
    onto: Callable[[], Chain] | None,
) -> Meeting:
    mine, other = ours.ledger.chain, theirs.ledger.chain
    shared = mine.shared_with(other)
    has_unpicked = is_pick and base and mine.lacks(base.ledger.chain)  # a trunk would bring them
    theirs_is_behind, ours_is_behind = shared == len(other.versions), shared == len(mine.versions)
    if theirs_is_behind or has_unpicked:
        theirs_is_trunk = False
    elif ours_is_behind:
        theirs_is_trunk = True
    else:
        against = onto() if onto else None
        theirs_is_trunk = bool(against and other.shared_with(against) > mine.shared_with(against))
    trunk, branch = (theirs, ours) if theirs_is_trunk else (ours, theirs)
    unpicked = base if is_pick and not theirs_is_trunk else None
    return Meeting(
        trunk, branch, ours, base, trunk.ledger, _unknown(branch, trunk.ledger.chain, unpicked)
    )


def _unknown(branch: Branch, to: Chain, unpicked: Branch | None) -> list[VersionId]:
    lacking = to.lacks(branch.ledger.chain)
    return [held for held in lacking if not (unpicked and unpicked.ledger.chain.knows(held))]


def _onto(
    repository: Repository, ref: str | None, ledger: Path, loaded: dict[str | None, Chain]
) -> Callable[[], Chain]:
    """Return a function that reads the chain of `--onto`. A bad ref is refused at once."""
    named = repository.required_commit(ref) if ref else None

    def chain() -> Chain:
        commit = named or next(filter(None, map(repository.commit, _DEFAULT_BRANCHES)), None)
        if commit and commit in loaded:
            return loaded[commit]
        with ledger_at(repository, commit, ledger) as store:
            return Chain(store)

    return chain


def _has_moved(branch: Ledger, name: str, first_incoming: int) -> bool:
    query = "SELECT path, layout FROM versions WHERE suite = ? AND version IN (?, ?)"
    versions = [name, first_incoming - 1, branch.heads[name].version]
    return len(set(branch.store.connection.execute(query, versions))) > 1
