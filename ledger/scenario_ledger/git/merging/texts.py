"""Merging text as git would: one scenario's, and that around the cases of a file."""

import os
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.git.merging.copies import CASE, home_name, own_files
from scenario_ledger.model import Content, Scenario
from scenario_ledger.repository import git
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.stored import UNREADABLE
from scenario_ledger.suites.scenario_folder import read_folder
from scenario_ledger.suites.syntax.placement import notes_of, noting
from scenario_ledger.suites.syntax.whole import is_whole

Files = dict[Path, File]

_BASE, _TRUNK, _BRANCH = range(3)


def fitted(place: Place, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Scenarios from any side as they would sit in this one's suite."""
    placed = []
    for scenario in scenarios:
        own = place.scenarios.get(scenario.key)
        if not (own and own.content == scenario.content):
            own = place.fit(scenario.content, {}, scenario.key)
        if "*" in notes_of(own.content.placement).get("source", ""):
            own = own._replace(content=noting(own.content, follows_anchors=True))
        placed.append(own)
    return placed


def render(place: Place | None, scenarios: Sequence[Scenario]) -> Files:
    rendered = place.editor.render(fitted(place, scenarios)) if place and place.editor else {}
    return {Path(os.path.abspath(path)): file for path, file in rendered.items()}


def home_of(place: Place, scenario: Scenario) -> Path:
    return Path(os.path.abspath(place.home(scenario.content)))


def paths_of(place: Place | None) -> set[Path]:
    """The files that hold a suite's scenarios."""
    if place and place.harness:
        return set(render(place, list(place.scenarios.values())))
    return {Path(os.path.abspath(path)) for path in (place.files() if place else ())}


def merge_scenario(
    place: Place, key: str, base: Content, one: Content, other: Content
) -> Scenario | None:
    """Merge two edits line by line. None if they conflict, or if the result does not read."""
    was_in, *now_in = map(home_name, (base, one, other))
    home = next((name for name in now_in if name != was_in), was_in)
    file = None if one.files else home
    with suppress(LedgerError, *UNREADABLE):
        versions = [place.fit(noting(c, file=file), {}, key).content for c in (base, one, other)]
        if (files := _merge_files(*map(own_files, versions))) is None:
            return None
        if place.harness:
            folder = Path(os.sep, str(home))
            tree = HeldTree({folder / path: held for path, held in files.items()})
            content = read_folder(folder, tree, [path.as_posix() for path in files]).content
            content = content._replace(placement=one.placement)
        else:
            content = place.with_source(versions[_TRUNK], files[CASE].data.decode())
        if (merged := place.fit(content, {}, key)).key == key:
            mode = files[CASE].mode if is_whole(content) else None
            return merged._replace(content=noting(merged.content, file=file, mode=mode))
    return None


class Surroundings:
    """The text around the cases, in files that git could not merge.

    Each side renders the same scenarios, so only that text can differ.
    """

    def __init__(
        self, bases: Sequence[Place | None], trunk: Place | None, branch: Place | None
    ) -> None:
        first, *others = [render(base, []) for base in bases] or [{}]
        # Where several bases differ, no side can be said to have left the text alone.
        agreed = {path: f for path, f in first.items() if all(o.get(path) == f for o in others)}
        self._places = (bases[0] if bases else None, trunk, branch)
        self._empty = (agreed, render(trunk, []), render(branch, []))
        self.are_alike = self._empty[_TRUNK] == self._empty[_BRANCH]

    def merge(
        self, paths: Collection[Path], scenarios: Sequence[Scenario], take: Mapping[Path, str]
    ) -> tuple[Files, list[Path]]:
        """These files with their scenarios, and those in conflict, which are as the trunk's."""
        host = next(filter(None, self._places[_TRUNK:]))

        @cache
        def filled(side: int) -> Files:
            place, empty = self._places[side], self._empty[side]
            at_home = (s for s in scenarios if is_whole(s.content) or home_of(host, s) in empty)
            return render(place, list(at_home))

        homes = {home_of(host, scenario) for scenario in scenarios}
        files, clashes = {}, []
        for path in sorted(paths):
            then, mine, theirs = (empty.get(path) for empty in self._empty)
            is_branchs = mine == then != theirs or take.get(path) == "branch"
            first, second = (_BRANCH, _TRUNK) if is_branchs else (_TRUNK, _BRANCH)
            file = filled(first).get(path) or (filled(second).get(path) if path in homes else None)
            if then != mine != theirs != then:
                data = None
                if file and mine and theirs:
                    # With a side taken, only the lines in conflict go to it.
                    texts = then and filled(_BASE)[path], file, filled(second)[path]
                    data = _merge_text(*texts, *["--ours"] * (path in take))
                    file = file if data is None else File(data, file.mode)
                if data is None and path not in take:
                    clashes.append(path)
            if file:
                files[path] = file
        return files, clashes


def _merge_files(base: Files, one: Files, other: Files) -> Files | None:
    merged = {}
    for path in sorted(base.keys() | one.keys() | other.keys()):
        then, mine, theirs = base.get(path), one.get(path), other.get(path)
        if theirs in (then, mine) or mine == then:
            if file := theirs if mine == then else mine:
                merged[path] = file
        elif mine and theirs and (data := _merge_text(then, mine, theirs)) is not None:
            merged[path] = File(data, theirs.mode if then and then.mode == mine.mode else mine.mode)
        else:
            return None
    return merged


def _merge_text(base: File | None, one: File, other: File, *flags: str) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, file in (("one", one), ("base", base), ("other", other)):
            Path(folder, name).write_bytes(file.data if file else b"")
        return git(Path(folder), "merge-file", "--stdout", *flags, "one", "base", "other")
