"""The ledgers that a merge joins: where they come from, and which of them is the trunk."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from scenario_ledger.audit.lost_versions import ledger_at
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.git.merging.conflict import Conflict
from scenario_ledger.git.merging.sides import Branch, Ledger, SuiteLocation, locate
from scenario_ledger.git.trees import CommitTree
from scenario_ledger.repository import git
from scenario_ledger.repository.objects import Repository
from scenario_ledger.repository.operations import BASE, OURS, THEIRS, merge_bases
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.origins import Chain, VersionId, has_moved
from scenario_ledger.wording import code

# The first of these that tells the sides apart decides. A local branch may be stale, or unpushed.
_MAIN_LINES = [
    f"refs/{where}/{name}"
    for where in ("remotes/upstream", "remotes/origin", "remotes/*", "heads")
    for name in ("HEAD", "main", "master", "trunk", "develop")
]


@dataclass(frozen=True)
class MergeInputs:
    """Two branches. The merged ledger begins as `start`, and takes in the `incoming` versions."""

    ours: Branch
    theirs: Branch
    ours_is_trunk: bool
    start: Ledger
    incoming: list[VersionId]
    bases: Sequence[Branch] = ()
    root: Branch | None = None  # where several bases began
    from_stages: bool = True  # git has stopped in our files; else the other side brings none
    may_undo: bool = False  # a side may be older than the base, as in a revert

    @property
    def trunk(self) -> Branch:
        return self.ours if self.ours_is_trunk else self.theirs

    @property
    def branch(self) -> Branch:
        return self.theirs if self.ours_is_trunk else self.ours

    def locations(self) -> Iterator[SuiteLocation]:
        """Each suite with the trunk's path and layout, unless the branch has changed either."""
        branch = self.branch.ledger
        firsts = {held.suite: held.version for held in reversed(self.incoming)}
        for name in sorted({*self.start.heads, *firsts}):
            head, first = self.start.heads.get(name), firsts.get(name)
            if not head or (first and has_moved(branch.store, name, since=first - 1)):
                head = branch.heads[name]
            yield locate(head, self.start.store.path)

    def brings_versions_of(self, name: str) -> bool:
        """Whether the other side has changed this suite's part of the ledger."""
        theirs = self.theirs.ledger
        if self.from_stages:
            return any(b.ledger.heads.get(name) != theirs.heads.get(name) for b in self.bases)
        return any(held.suite == name for held in self.ours.ledger.chain.lacks(theirs.chain))

    def runs_to_gain(self) -> set[str]:
        return self.theirs.ledger.runs - self.ours.ledger.runs


class InputReader:
    """Opens the sides of a merge. Every ledger is a scratch copy, which `stack` closes."""

    def __init__(
        self, ledger: Path, repository: Repository | None, onto: str | None, stack: ExitStack
    ) -> None:
        self._ledger, self._repository, self._stack = ledger, repository, stack
        self._onto = repository.required_commit(onto) if repository and onto else None

    def named(self, other: str) -> MergeInputs:
        """The work tree and a ledger file, if there is one at that path, else a git ref."""
        if os.path.isfile(other) and DISK.read(Path(other)):
            store = self._stack.enter_context(Store.in_memory(Path(os.path.abspath(other))))
            store.path = self._ledger  # its suites' paths are taken to start from our folder
            return self._with(Branch(path_from_ledger(other, self._ledger), Ledger(store)))
        if not self._repository or not (commit := self._repository.commit(other)):
            raise CannotRun(
                "ref_not_found", f"{code(other)} is neither a ledger file nor a git commit."
            )
        if not (found := self._at(commit, other)).ledger.heads:
            missing = self._repository.relative(self._ledger)
            raise CannotRun("ledger_not_found", f"{code(other)} has no {missing}.")
        return self._with(found)

    def stopped(self, conflict: Conflict) -> MergeInputs:
        """The sides of the operation that git has stopped in, if there is one."""
        if self.has_unmerged_files(conflict):
            return self._from_stages(conflict)
        # The files are settled, by git, a person or an earlier run, but the ledger may lack a side.
        if operation := conflict.operation:
            parent = None if operation.whole_history else self._at(conflict.commit(BASE), "")
            for commit, unpicked in (("HEAD", None), (operation.theirs, parent)):
                inputs = self._with(self._at(commit, commit[:12]), unpicked)
                if inputs.incoming or not inputs.ours_is_trunk or inputs.runs_to_gain():
                    return inputs
        return self._with(self._at(None, "nothing"))

    def has_unmerged_files(self, conflict: Conflict) -> bool:
        """Whether the ledger or any file of its suites is unmerged."""
        if not conflict.unmerged or conflict.repository.located(self._ledger) in conflict.unmerged:
            return bool(conflict.unmerged)
        held = self._on_disk()
        sides = (
            Branch("", held, partial(conflict.tree, stage)).side(locate(head, self._ledger))
            for head in held.heads.values()
            for stage in (OURS, THEIRS)
        )
        return any(not side.paths.isdisjoint(conflict.unmerged) for side in sides)

    def _from_stages(self, conflict: Conflict) -> MergeInputs:
        def at_stage(stage: int, label: str) -> Branch:
            store = Store.from_bytes(conflict.ledger(stage, self._ledger), self._ledger)
            ledger = Ledger(self._stack.enter_context(store))
            return Branch(label, ledger, partial(conflict.tree, stage))

        def with_files(commit: str) -> Branch:
            tree: Callable[..., Tree] = partial(CommitTree, conflict.repository, commit)
            return replace(self._at(commit, commit[:12]), tree=tree)

        operation, root = conflict.operation, None
        if operation and len(operation.bases) > 1:
            bases = [with_files(commit) for commit in operation.bases]
            roots = merge_bases(conflict.repository, "--octopus", *operation.bases)
            root = with_files(roots[0]) if len(roots) == 1 else None
        else:
            bases = [at_stage(BASE, "the merge base")]
        is_pick = not (operation and operation.whole_history)
        ours, theirs = at_stage(OURS, "HEAD"), at_stage(THEIRS, "the incoming side")
        joined = self._join(ours, theirs, bases[0] if is_pick else None)
        inputs = replace(joined, bases=bases, root=root, may_undo=is_pick)
        is_unmerged = conflict.repository.located(self._ledger) in conflict.unmerged
        return inputs if is_unmerged else self._from_disk(inputs)

    def _from_disk(self, inputs: MergeInputs) -> MergeInputs:
        """Go on from the ledger on disk if it has more than the sides: a staged rebuild."""
        disk, ours, theirs = self._on_disk(), inputs.ours.ledger, inputs.theirs.ledger
        has_more = any(not theirs.chain.knows(held) for held in ours.chain.lacks(disk.chain))
        if not has_more and disk.runs <= ours.runs | theirs.runs:
            return inputs
        needed = (*inputs.start.chain.versions, *inputs.incoming)
        if not all(map(disk.chain.knows, needed)):
            raise Refused(
                "merge_conflict",
                f"{os.path.relpath(self._ledger)} was written after one side of it was taken.",
                "Settle the suites' files with `git add`, then run this again to join the other.",
                untouched=True,
            )
        return replace(inputs, start=disk, incoming=[])

    def _with(self, other: Branch, unpicked: Branch | None = None) -> MergeInputs:
        """The work tree and another ledger, which brings no files."""
        ours = Branch("this ledger", self._on_disk(), lambda moved: DISK)
        # What came after a revert outranks what was reverted, which only the ledger takes back.
        undone = [other] if self._was_reverted(other, ours) else []
        inputs = self._join(ours, other, unpicked)
        return replace(inputs, bases=undone, from_stages=False, may_undo=bool(undone))

    def _join(self, ours: Branch, theirs: Branch, unpicked: Branch | None) -> MergeInputs:
        """`unpicked` is the parent of a picked commit. Its versions stay behind."""
        mine, other = ours.ledger.chain, theirs.ledger.chain
        shared, behind = mine.shared_with(other), unpicked.ledger.chain if unpicked else None
        if shared == len(other.versions) or (behind and mine.lacks(behind)):
            is_trunk = True
        else:
            leads = (
                mine.shared_with(main) - other.shared_with(main) for main in self._main_lines()
            )
            is_trunk = shared < len(mine.versions) and next(filter(None, leads), 1) > 0
        if not is_trunk:
            return MergeInputs(ours, theirs, False, theirs.ledger, other.lacks(mine))
        incoming = [held for held in mine.lacks(other) if not (behind and behind.knows(held))]
        return MergeInputs(ours, theirs, True, ours.ledger, incoming)

    def _main_lines(self) -> Iterator[Chain]:
        """The chain of `--onto`, else that of each branch which may be the main line."""
        if not (repository := self._repository):
            return
        listed = repository.run("for-each-ref", "--format=%(objectname) %(refname)", *_MAIN_LINES)
        refs = [line.split() for line in listed.splitlines()]
        found = (commit for main in _MAIN_LINES for commit, ref in refs if fnmatchcase(ref, main))
        for commit in [self._onto] if self._onto else dict.fromkeys(found):
            with ledger_at(repository, commit, self._ledger) as store:
                chain = Chain(store)
            yield chain

    def _was_reverted(self, other: Branch, ours: Branch) -> bool:
        """Whether `other` is in our past, and a later revert took its ledger back."""
        repository, ledger = self._repository, self._ledger
        if not (repository and other.commit and repository.is_ancestor(other.commit, "HEAD")):
            return False
        since = f"{other.commit}..HEAD", "--", repository.relative(ledger)
        change, message, before, after = ["HEAD"], "", other.ledger.chain, ours.ledger.chain
        if later := repository.run("rev-list", "--ancestry-path", "--topo-order", *since).split():
            change, after = [f"{later[-1]}^", later[-1]], self._at(later[-1], "").ledger.chain
            message = repository.run("cat-file", "-p", later[-1])
        suites = [head.path for head in other.ledger.heads.values() if head.path]
        return before.shared_with(after) == len(after.versions) < len(before.versions) and (
            "This reverts commit" in message
            or bool(git(ledger.parent, "diff", "--name-only", *change, "--", *suites))
        )

    def _at(self, commit: str | None, label: str) -> Branch:
        assert self._repository
        store = self._stack.enter_context(ledger_at(self._repository, commit, self._ledger))
        return Branch(label, Ledger(store), commit=commit)

    def _on_disk(self) -> Ledger:
        return Ledger(self._stack.enter_context(Store.in_memory(self._ledger)))
