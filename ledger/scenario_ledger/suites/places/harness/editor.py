"""Editing a harness folder. New folders are built apart, so the suite itself sees only renames."""

import os
import stat
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import (
    move,
    remove_all,
    require_writable,
    sync_folder,
    write_new,
    writing,
)
from scenario_ledger.model import Content, Scenario
from scenario_ledger.suites.places.base import SuiteEditor, edited_meanwhile
from scenario_ledger.suites.places.harness.index import Index
from scenario_ledger.suites.places.harness.snapshot import Snapshot, SnapshotTaker, folded
from scenario_ledger.suites.places.harness.stash import LocalFileStash
from scenario_ledger.suites.scenario_folder.disk import render_folder, walk, write_folder
from scenario_ledger.suites.scenario_folder.stored import (
    entries_of,
    files_of,
    folder_name,
    is_authored,
)
from scenario_ledger.wording import listed


class _Leaving(NamedTuple):
    """A folder that goes, or makes way for another."""

    name: str
    key: str  # the one that its local files will wait for
    local: Sequence[str]
    unrecorded: Sequence[str] = ()  # if there are any, the folder is kept in the stash


_Arriving = Mapping[str, Scenario]  # by folder name


class HarnessEditor(SuiteEditor):
    def __init__(
        self,
        root: Path,
        scenarios: Mapping[str, Scenario],
        taker: SnapshotTaker,
        found: Snapshot,
        index: Index | None,
    ) -> None:
        self._root, self._scenarios = root, scenarios
        self._taker, self._found, self._index = taker, found, index
        self._paths, self._tree, self._stored = taker.paths, taker.tree, taker.stored
        self._stash = LocalFileStash(self._paths.aside, self._tree)
        self.new_keys: dict[str, str] = {}  # by old key, as `rename_key` gives them
        self.outdated_checks: dict[str, set[str]] = defaultdict(set)  # by key, as `fit` finds them

    def write(self, scenarios: Sequence[Scenario]) -> None:
        staying = {scenario.key: scenario for scenario in scenarios}
        leaving, arriving = self._changes(staying)
        index = self._index.text_for(_by_folder(scenarios)) if self._index else None
        index = None if index == self._found.index_text else index
        with writing(self._root):
            if leaving or arriving or index is not None:
                try:
                    self._swap(leaving, arriving, index)
                finally:
                    self.tidy()
            for key, heir in self._due(staying).items():
                self._stash.give_back(key, self._paths.scenarios / folder_name(heir.content))
            self._stash.remove_if_empty()

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        wanted, files = _by_folder(scenarios), {}
        if self._index:
            files[self._paths.index_file] = File(self._index.text_for(wanted).encode())
        for name, content in wanted.items():
            files |= render_folder(self._paths.scenarios / name, content)
        return files

    def write_warnings(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        leaving, arriving = self._changes(staying)
        gone = [folder for folder in leaving if folder.key not in staying]
        if local := [_shown(folder.name, path) for folder in gone for path in folder.local]:
            yield (
                f"These dot-files stay out of the ledger, since they are not plain files that git "
                f"tracks: {listed(local)}. They wait in {self._paths.aside}, in this clone alone, "
                "until their scenarios are restored."
            )
        if unrecorded := [_shown(one.name, path) for one in leaving for path in one.unrecorded]:
            yield (
                f"The ledger has other bytes or modes for {listed(unrecorded)}. "
                f"The folders as they were found go to {self._stash.replaced}."
            )
        with reading(self._paths.aside):
            twice = self._clashes(leaving, arriving, self._due(staying))
        if twice:
            yield (
                f"There are two versions of {listed(twice)}. "
                f"The one that was left or set aside earlier goes to {self._stash.replaced}."
            )
        if outdated := [
            _shown(folder_name(staying[key].content), path)
            for key, paths in self.outdated_checks.items()
            for path in sorted(paths)
            if key in staying
        ]:
            yield (
                f"These checks did not match the sub-goal catalogue, and are rewritten from it, or "
                f"removed where it has no check: {listed(outdated)}. `show` with --at and --folder "
                "gives a scenario's earlier files."
            )
        if self._index:
            yield from self._index.warnings(self._scenarios.values(), self._stored.records)

    def leftovers(self) -> list[Path]:
        """Include the files that wait for a scenario which is back, as after a `git pull`."""
        return [*self._staging(), *map(self._stash.waiting, self._due(self._scenarios))]

    def tidy(self) -> list[Path]:
        """Leaves the waiting files, which `write` puts back."""
        remove_all(self._staging())
        return self._staging()

    def _staging(self) -> list[Path]:
        return [self._paths.staging] if os.path.exists(self._paths.staging) else []

    def _due(self, scenarios: Mapping[str, Scenario]) -> dict[str, Scenario]:
        return self._stash.due(scenarios, self._stored.records, self.new_keys)

    def _changes(self, staying: Mapping[str, Scenario]) -> tuple[list[_Leaving], _Arriving]:
        leaving, kept = [], set()
        for old_key, found in self._scenarios.items():
            key = old_key if old_key in staying else self.new_keys.get(old_key, old_key)
            successor = staying[key].content if key in staying else None
            if successor and successor.is_same_scenario(found.content):
                kept.add(key)
            else:
                name, unrecorded = folder_name(found.content), self._unrecorded(found, successor)
                leaving.append(_Leaving(name, key, self._found.folders[name].local, unrecorded))
        arriving = {folder_name(s.content): s for s in staying.values() if s.key not in kept}
        keys = {folded(name): scenario.key for name, scenario in arriving.items()}
        for name, local in self._found.remnants.items():
            if folded(name) in keys:
                leaving.append(_Leaving(name, keys[folded(name)], local))
        return leaving, arriving

    def _unrecorded(self, found: Scenario, successor: Content | None) -> list[str]:
        """The paths whose bytes or mode would be lost if `successor` took the place of `found`."""
        record = self._stored.records.get(found.key)
        # Anything may differ in the folder of a retired key, since its return is not recorded.
        is_retired = record is not None and record.state != "live"
        if successor is None and not is_retired:
            return []  # the drop stores it as it stands
        revisions = (content for _, content in self._stored.revisions(found.key))
        contents = filter(None, (successor, *revisions))
        known = {entry for content in contents for entry in entries_of(content).items()}
        return [
            path
            for path, entry in entries_of(found.content).items()
            if is_retired or not is_authored(path)
            if known.isdisjoint([(path, entry), (path, entry._replace(mode=None))])
        ]

    def _clashes(
        self, leaving: Sequence[_Leaving], arriving: _Arriving, due: Mapping[str, Scenario]
    ) -> list[str]:
        """The files that have two sources among the stash, the suite and the ledger."""
        root, claims = self._paths.scenarios, defaultdict[str, Counter[str]](Counter)
        for key, heir in due.items():
            claims[folder_name(heir.content)].update(self._files_at(self._stash.waiting(key)))
        arriving_as = {scenario.key: name for name, scenario in arriving.items()}
        for name, key, local, _ in leaving:
            if local and key in arriving_as:
                claims[arriving_as[key]].update(self._files_at(root / name, local))
        for name, claimed in claims.items():
            is_new = name in arriving
            claimed.update(
                [*files_of(arriving[name].content)] if is_new else self._files_at(root / name)
            )
        return [_shown(name, path) for name in claims for path, n in claims[name].items() if n > 1]

    def _files_at(self, folder: Path, tops: Sequence[str] = (".",)) -> Iterator[str]:
        for top in tops:
            if stat.S_ISDIR(status := self._tree.mode(folder / top) or 0):
                inside = walk(self._tree, folder / top, prefix=f"{top}/".removeprefix("./"))
                yield from (path for path, status in inside if not stat.S_ISDIR(status))
            elif status:
                yield top

    def _swap(self, leaving: Sequence[_Leaving], arriving: _Arriving, index: str | None) -> None:
        """`index` is the index's new text, or None if it stays as it is."""
        paths = self._paths
        # Under a name of its own: an earlier write may have left another user's files there.
        paths.staging.mkdir(exist_ok=True)
        staging = Path(tempfile.mkdtemp(dir=paths.staging))
        new, old = staging / "new", staging / "old"
        new.mkdir()
        old.mkdir()
        for name, scenario in arriving.items():
            write_folder(new / name, scenario.content)
        if index is not None:
            require_writable(paths.index_file)
            write_new(staging / "index", [index.encode()], like=paths.index_file)
        if (leaving or arriving) and paths.scenarios.exists():
            for name in (".", *(folder.name for folder in leaving)):
                require_writable(paths.scenarios / name)
        if self._taker.take() != self._found:
            raise edited_meanwhile(self._root)

        # In this order the index lists every folder that is there, so a kill cannot reorder them.
        for name, key, local, unrecorded in leaving:
            self._stash.take(key, paths.scenarios / name, local)
            if unrecorded:
                self._stash.keep(paths.scenarios / name, name)
            else:
                os.rename(paths.scenarios / name, old / name)
        if index is not None:
            os.replace(staging / "index", paths.index_file)
        paths.scenarios.mkdir(parents=True, exist_ok=True)
        for name in arriving:
            move(new / name, paths.scenarios / name)
        sync_folder(paths.scenarios)
        sync_folder(paths.index_file.parent)


def _by_folder(scenarios: Sequence[Scenario]) -> dict[str, Content]:
    return {folder_name(scenario.content): scenario.content for scenario in scenarios}


def _shown(folder: str, path: str) -> str:
    return f"scenarios/{folder}/{path}".removesuffix("/.")
