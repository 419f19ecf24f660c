"""A suite's files where git stopped. The merge starts from those that are settled."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.files.tree import File
from scenario_ledger.git.merging.choices import Choices
from scenario_ledger.git.merging.copies import Copy
from scenario_ledger.git.merging.sides import Side, SuiteLocation
from scenario_ledger.git.merging.texts import Surroundings, fitted, home_of, paths_of, render
from scenario_ledger.git.merging.verdicts import Clash, Outcomes, Verdict
from scenario_ledger.git.merging.work_tree import WorkTree, has_markers, named
from scenario_ledger.git.trees import Overlay
from scenario_ledger.model import NotAScenario, Scenario
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.suite import open_place
from scenario_ledger.wording import listed


class SuiteFiles:
    """`settled` is the suite in the work tree, without the cases of the `conflicted` files.

    It is None if that does not read, as when git has put a key in twice. Then no file is settled.
    """

    def __init__(
        self,
        where: SuiteLocation,
        bases: Sequence[Side],
        trunk: Side,
        branch: Side,
        outcomes: Outcomes,
        work: WorkTree,
    ) -> None:
        host = trunk.place or branch.place
        assert host and where.suite
        self._suite, self._host, self._work = where.suite, host, work
        self._trunk, self._branch = trunk, branch
        self._stored = _as_stored(outcomes, host)
        self._around = Surroundings([base.place for base in bases], trunk.place, branch.place)
        self._trees = [side.tree for side in (*bases, trunk, branch) if side.tree]
        self.paths = set[Path]().union(*(side.paths for side in (*bases, trunk, branch)))
        touched = self.paths & work.touched
        self.edited = {path for path in touched if work.is_edited(path, self._trees)}
        self.conflicted = (touched & work.conflict.stopped_at) - self.edited
        self.conflicted |= set(filter(has_markers, touched))
        if harness := host.harness:  # a scenario's folder is settled as a whole
            top = Path(os.path.abspath(harness.scenarios))
            folders = {up for path in self.conflicted for up in path.parents if up.parent == top}
            self.conflicted |= {path for path in self.paths if not folders.isdisjoint(path.parents)}
        self._refuse_edits(self.edited & self.conflicted, "a conflict remains there")
        self.settled = self._read_settled()
        new = paths_of(self.settled) - self.paths
        self.edited |= {path for path in new if work.is_edited(path, self._trees)}
        self.paths |= new
        if self.settled is None:
            self.conflicted |= set(filter(work.tree.is_file, self.paths))

    def outcomes(self, judged: Outcomes) -> Iterator[tuple[str, Verdict]]:
        """The settled files' own text where it agrees with a verdict, and what outranks one."""
        if not (place := self.settled):
            return
        by_hand = {up for path in self.edited for up in (path, *path.parents)}
        for key, scenario in place.scenarios.items():
            found, outcome = Copy(scenario, self._trunk.reader, recorded=False), judged.get(key)
            if isinstance(outcome, Verdict) and outcome.copy.kept and found.says(outcome.copy):
                yield key, outcome._replace(copy=replace(outcome.copy, subject=scenario))
                continue
            sides = [copy for copy in self._copies(key) if copy and copy.kept]
            if any(found.says(copy) for copy in sides):
                continue
            # Git may merge two edits that we could not. Against one edit it has only misplaced it.
            is_contested = isinstance(outcome, Clash) or bool(outcome and outcome.combined)
            if is_contested or not outcome or home_of(place, scenario) in by_hand:
                yield key, Verdict(found, tuple(sides), combined=is_contested)
        for key, outcome in judged.items() if by_hand else ():
            if isinstance(outcome, Verdict) and key not in place.scenarios:
                copies = [*self._copies(key), outcome.copy]
                # Git never deletes what both sides hold. The rebuild says what the deletion is.
                is_held = all(copy and copy.in_file and copy.recorded for copy in copies)
                if is_held and home_of(place, outcome.copy.scenario) in by_hand:
                    yield key, Verdict(replace(outcome.copy, kept=False, recorded=False))

    def order(self) -> list[str]:
        """The keys whose order is settled."""
        harness = self._host.harness
        if harness and Path(os.path.abspath(harness.index_file)) in self.conflicted:
            return []
        return list(self.settled.scenarios) if self.settled else []

    def with_only(self, scenarios: list[Scenario], choices: Choices) -> dict[Path, File | None]:
        """Every file of the suite, with None for one that goes. Clashes are noted in `choices`."""
        host = self.settled or self._host
        try:
            if host.harness:
                files = render(host if self.order() else self._host, scenarios)
            else:
                placed = [
                    s if home_of(host, s) in self.conflicted else fitted(host, [s])[0]
                    for s in scenarios
                ]
                files = render(host, [s for s in placed if home_of(host, s) not in self.conflicted])
                files = {path: file for path, file in files.items() if path not in self.conflicted}
                merged, clashes = self._around.merge(self.conflicted, placed, {})
                if take := choices.for_files(str(self._suite.name), clashes):
                    merged, _ = self._around.merge(self.conflicted, placed, take)
                files |= merged
            # A file that is no longer the suite's stays, and one that is gone is staged as gone.
            gone = {path for path in self.edited if not self._work.tree.is_file(path)}
            result = {**dict.fromkeys(paths_of(self.settled) | self.conflicted | gone), **files}
            # Two scenarios may want one folder, and text merged as lines may no longer read.
            is_as_read = not self.conflicted and scenarios == list(host.scenarios.values())
            is_sure = is_as_read or (len(files) == 1 and self._around.are_alike)
            if scenarios and not (choices.unsettled or is_sure):
                held = self._open(result).scenarios
                if len(held) != len(scenarios):
                    lost = [scenario.key for scenario in scenarios if scenario.key not in held]
                    raise NotAScenario(f"{listed(lost)} would have no place of its own")
        except (LedgerError, NotAScenario) as error:
            cause = error.cause if isinstance(error, LedgerError) else str(error)
            raise Refused(
                "merge_conflict",
                f"The merged {self._suite.name} would not read: {cause.removesuffix('.')}.",
                "Mend that on one of the branches, and merge again.",
                untouched=True,
            ) from error
        return result

    def _read_settled(self) -> Place | None:
        emptied, _ = self._around.merge(self.conflicted, [], {})
        try:
            return self._open({path: emptied.get(path) for path in self.conflicted})
        except LedgerError as error:
            self._refuse_edits(self.edited, f"the suite does not read: {error.cause.rstrip('.')}")
            return None

    def _refuse_edits(self, paths: set[Path], why: str) -> None:
        if paths:
            raise Refused(
                "uncommitted_work",
                f"You have edited {named(paths)}, but {why}.",
                "Finish that and run this again, or give up those edits with "
                "`git checkout --ours -- FILE`.",
                untouched=True,
            )

    def _open(self, files: dict[Path, File | None]) -> Place:
        return open_place(self._suite, self._stored, Overlay(self._work.tree, files))

    def _copies(self, key: str) -> list[Copy | None]:
        return [self._trunk.copy(key), self._branch.copy(key)]


def _as_stored(outcomes: Outcomes, host: Place) -> StoredSuite:
    """As if one ledger had both sides' scenarios, so that a case with no key is given its own."""
    copies = {key: o.copy if isinstance(o, Verdict) else o.copies[0] for key, o in outcomes.items()}
    records = {
        key: copy.record._replace(
            name=now.name, needs=now.needs, fingerprint=now.fingerprint, digest=now.digest
        )
        for key, copy in copies.items()
        if copy.record and (now := copy.subject)
    }
    return StoredSuite(
        host.layout,
        records,
        lambda record: copies[record.key].content,
        lambda key: copies[key].reader.revisions(key),
    )
