"""One suite's part in a merge: decided and rendered before anything is written."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.git.merging.choices import Choices, Unsettled
from scenario_ledger.git.merging.order import arrange_keys, merge_orders
from scenario_ledger.git.merging.sides import Ancestor, Copy, Side, Whereabouts
from scenario_ledger.git.merging.texts import (
    Files,
    merge_scenario,
    own_files,
    render,
    render_merged,
    reread,
)
from scenario_ledger.git.merging.verdicts import Clash, Verdict, judge
from scenario_ledger.git.merging.work_tree import WorkTree
from scenario_ledger.model import NotAScenario, Scenario
from scenario_ledger.store.lineage import Lineage
from scenario_ledger.suites.places.base import Place
from scenario_ledger.wording import listed


class SuiteMerge:
    def __init__(
        self,
        where: Whereabouts,
        ancestor: Ancestor,
        trunk: Side,
        branch: Side,
        work: WorkTree | None,
        choices: Choices,
    ) -> None:
        self.where, self.trunk, self.branch, self.work = where, trunk, branch, work
        self.ancestor, self._choices = ancestor, choices
        # The side whose place takes in the merged scenarios.
        self.host = next((s for s in (work and work.side, trunk, branch) if s and s.place), trunk)
        found = judge(ancestor, trunk, branch, partial(merge_scenario, where.suite, self.host))
        found |= dict(self._edits_under_old_keys(found))
        self.order = merge_orders(ancestor.order, trunk.order, branch.order)
        if work and work.side and work.side.place:
            found |= dict(self._edits_in_work_tree(found, work, work.side))
            self.order = arrange_keys(self.order, work.side.place.scenarios, ())
        self.order = list(dict.fromkeys([*self.order, *found]))
        self.verdicts: dict[str, Verdict] = {}
        self.unsettled: list[Unsettled] = []
        for key, outcome in found.items():
            if isinstance(outcome, Verdict):
                self.verdicts[key] = outcome
            elif verdict := choices.settle(where.name, key, outcome, self.host.place):
                self.verdicts[key] = verdict
            else:
                self.unsettled.append(Unsettled(where.name, key, outcome.why))

    def scenarios(self, dropped: set[str]) -> list[Scenario]:
        """The merged suite. The ledger says which keys are `dropped`, whatever git made of them."""
        copies = (self.verdicts[key].copy for key in self.order if key in self.verdicts)
        return [c.scenario for c in copies if c.kept and c.subject.key not in dropped]

    def overruled_in_work_tree(self) -> list[str]:
        """Keys that a person left as one side has them, and that the merge has otherwise."""
        side = self.work.side if self.work else None
        found = side.place.scenarios if side and side.place else {}
        return [
            key
            for key, scenario in found.items()
            if (verdict := self.verdicts.get(key))
            and not _is_as(Copy(scenario, self.host.reader, None), verdict.copy)
        ]

    def files(self, scenarios: list[Scenario]) -> Files:
        """The suite's files. What cannot be merged is added to `unsettled`."""
        host, trunk, branch = self.host.place, self.trunk.place, self.branch.place
        assert host and self.host.tree and self.where.suite
        try:
            if trunk and branch and self.host is self.trunk:
                base = self.ancestor.side.place if self.ancestor.side else None
                files, clashes = render_merged(base, trunk, branch, scenarios, {})
                if take := self._choices.for_files(clashes):
                    files, clashes = render_merged(base, trunk, branch, scenarios, take)
                why = "both sides edited the same lines around its cases"
                self.unsettled += [
                    Unsettled(self.where.name, os.path.relpath(p), why) for p in clashes
                ]
            else:
                files = render(host, scenarios)
            # Two scenarios may want one folder, and text merged as lines may no longer read.
            if not self.unsettled and (len(files) > 1 or not _same_around(trunk, branch)):
                held = reread(self.where.suite, host, self.host.tree, files).scenarios
                if len(held) != len(scenarios):
                    lost = [scenario.key for scenario in scenarios if scenario.key not in held]
                    raise NotAScenario(f"{listed(lost)} would have no place of its own")
        except (LedgerError, NotAScenario) as error:
            raise Refused(
                "merge_conflict",
                f"The merged {self.where.name} would not read: {str(error).removesuffix('.')}. "
                "Nothing was written. Mend that on one of the branches, and merge again.",
            ) from error
        return files

    def _edits_under_old_keys(
        self, found: dict[str, Verdict | Clash]
    ) -> Iterator[tuple[str, Verdict]]:
        """An edit to a key that the other side renamed goes to the new key."""
        place, name = self.host.place, self.where.name
        for key, clash in found.items():
            if not (place and isinstance(clash, Clash) and clash.trunk and clash.branch):
                continue
            edited, gone, renamer = clash.trunk, clash.branch, self.branch
            if gone.kept:
                edited, gone, renamer = gone, edited, self.trunk
            suite, new = Lineage.of_key(renamer.ledger.store, name, key).present(name, key)
            base, renamed = self.ancestor.copy(key), found.get(new)
            if suite == name and base and not gone.kept and isinstance(renamed, Verdict):
                with suppress(LedgerError, NotAScenario):
                    then, mine = (place.rename_key(c.content, new) for c in (base, edited))
                    sides = then, mine, renamed.copy.content
                    if merged := merge_scenario(self.where.suite, self.host, new, *sides):
                        copy = replace(renamed.copy, subject=merged, recorded=False)
                        yield key, Verdict(gone)
                        yield new, Verdict(copy, combined=True)

    def _edits_in_work_tree(
        self, found: dict[str, Verdict | Clash], work: WorkTree, side: Side
    ) -> Iterator[tuple[str, Verdict]]:
        """What a person has done to the suite since git stopped outranks both sides."""
        assert side.place
        for key, scenario in side.place.scenarios.items():
            mine, outcome = Copy(scenario, side.reader, None, recorded=False), found.get(key)
            theirs = [c for c in (self.trunk.copy(key), self.branch.copy(key)) if c and c.kept]
            known = [*theirs, outcome.copy] if isinstance(outcome, Verdict) else theirs
            if not any(_is_as(mine, copy) for copy in known):
                own = own_files(side.place, scenario)
                if not own or own & work.edited:
                    yield key, Verdict(mine, tuple(theirs), combined=isinstance(outcome, Clash))
        for key, outcome in found.items():
            if isinstance(outcome, Verdict) and key not in side.place.scenarios:
                copies = [self.trunk.copy(key), self.branch.copy(key), outcome.copy]
                # Git never deletes what both sides hold. The rebuild says what the deletion is.
                if all(copy and copy.in_file and copy.recorded for copy in copies):
                    yield key, Verdict(replace(outcome.copy, kept=False, recorded=False))


def _is_as(mine: Copy, copy: Copy) -> bool:
    return copy.kept and mine.means(copy) and not mine.differs_around(copy)


def _same_around(one: Place | None, other: Place | None) -> bool:
    return not (one and other) or render(one, []) == render(other, [])
