"""One suite's part in a merge: decided and rendered before anything is written."""

import os
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.files.tree import File
from scenario_ledger.git.merging import uncommitted
from scenario_ledger.git.merging.choices import Choices
from scenario_ledger.git.merging.inputs import MergeInputs
from scenario_ledger.git.merging.sides import Ancestor, SuiteLocation
from scenario_ledger.git.merging.suite_files import SuiteFiles
from scenario_ledger.git.merging.texts import render
from scenario_ledger.git.merging.verdicts import Judge, Verdict
from scenario_ledger.git.merging.work_tree import WorkTree, named, refuse_uncommitted
from scenario_ledger.model import Scenario
from scenario_ledger.rebuilding.options import RebuildOptions, keeps_dropped
from scenario_ledger.repository.objects import Repository
from scenario_ledger.rules.ordering import arrange_around, merge_orders
from scenario_ledger.wording import code


class SuiteMerge:
    """A suite with no `verdicts` only has its ledgers joined, and its files are left alone."""

    def __init__(self, where: SuiteLocation, inputs: MergeInputs, options: RebuildOptions) -> None:
        self.where, self._inputs = where, inputs
        self.options = where.options | options
        self.trunk, self.branch = inputs.trunk.side(where), inputs.branch.side(where)
        self.ours = self.trunk if inputs.ours_is_trunk else self.branch
        self.place = self.trunk.place or self.branch.place
        bases = [base.base_side(where) for base in inputs.bases]
        root = inputs.root.base_side(where) if inputs.root else None
        self.ancestor = Ancestor(bases, root, self.trunk, self.branch)
        self.order = merge_orders(self.ancestor.order, self.trunk.order, self.branch.order)
        self.verdicts: dict[str, Verdict] = {}
        self.files: SuiteFiles | None = None
        self.is_rebuilt = self.place is not None
        self.warnings: list[str] = []

    def decide(
        self, choices: Choices, work: WorkTree | None, repository: Repository | None
    ) -> None:
        """`work` is None unless git has stopped."""
        inputs, name = self._inputs, self.where.name
        if work and inputs.from_stages and self._is_gone_on_a_side(work):
            self.is_rebuilt = False
        elif not self.place and any(held.suite == name for held in inputs.incoming):
            self.warnings.append(f"{code(name)} has no file here. Its next rebuild catches up.")
        sides = self.trunk, self.branch
        if work:
            read = uncommitted.read_by_rebuild(inputs.start.store.path, self.options, work.tree)
            in_the_way = uncommitted.where_git_stopped(work, [self.ours, *sides], read)
        else:
            in_the_way = uncommitted.since_head(repository, self.ours, self.options)
        if in_the_way and self.is_rebuilt:
            if inputs.brings_versions_of(name) or self._touched(work):
                refuse_uncommitted(in_the_way, "" if work else "Commit it or stash it, first.")
            self.is_rebuilt = False
            self.warnings.append(
                f"{code(name)} was not rebuilt, as {named(in_the_way)} has uncommitted work."
            )
            return
        if self.place and (not self.place.editor or keeps_dropped(self.options)):
            uncommitted.refuse_markers(self._touched(work))
            return
        judge = Judge(self.ancestor, self.trunk, self.branch, self.place, inputs.may_undo)
        found = judge.outcomes()
        if work and inputs.from_stages and self.is_rebuilt:
            self.files = SuiteFiles(self.where, self.ancestor.bases, *sides, found, work)
            found |= dict(self.files.outcomes(found))
            self.order = arrange_around(self.order, self.files.order())
        self.order = list(dict.fromkeys([*self.order, *found]))
        for key, outcome in found.items():
            if isinstance(outcome, Verdict):
                self.verdicts[key] = outcome
            elif verdict := choices.settle(name, key, outcome, self.place):
                self.verdicts[key] = verdict

    def scenarios(self, dropped: set[str]) -> list[Scenario]:
        """The merged suite. The ledger says which keys are `dropped`, whatever git made of them."""
        copies = (self.verdicts[key].copy for key in self.order if key in self.verdicts)
        return [c.scenario for c in copies if c.kept and c.subject.key not in dropped]

    def render(self, dropped: set[str], choices: Choices) -> dict[Path, File | None]:
        """Every file of the merged suite, with None for one that goes."""
        if self.files:
            return self.files.with_only(self.scenarios(dropped), choices)
        if not self.verdicts:
            return {}
        return dict.fromkeys(self.ours.paths) | render(self.place, self.scenarios(dropped))

    def _touched(self, work: WorkTree | None) -> set[Path]:
        return work.touched & (self.trunk.paths | self.branch.paths) if work else set()

    def _is_gone_on_a_side(self, work: WorkTree) -> bool:
        if not self.where.suite or (self.trunk.place and self.branch.place):
            return False
        name, root = self.where.name, Path(os.path.abspath(self.where.suite.path))
        before = set[Path]().union(*(base.paths for base in self.ancestor.bases))
        for old, new in work.conflict.renames.items():
            if old in before or old.is_relative_to(root):
                raise Refused(
                    "suite_moved",
                    f"One side moved {named([old])} to {named([new])}, and has not rebuilt.",
                    f"In the settings, give the suite at its new path the `name` {code(name)}. "
                    "Then `git add` the settings, and run this again.",
                    untouched=True,
                )
        if before:
            self.warnings.append(
                f"One side deleted {code(name)}, so its files are yours to settle in git."
            )
        return bool(before)
