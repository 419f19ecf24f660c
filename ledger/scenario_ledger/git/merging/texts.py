"""A merged suite as files. Each side renders the same scenarios, so only the rest can differ."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import File, Tree
from scenario_ledger.git.merging.sides import Side
from scenario_ledger.git.trees import Overlay
from scenario_ledger.model import Content, NotAScenario, Scenario
from scenario_ledger.repository import git
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.recalled import NOTHING_RECALLED
from scenario_ledger.suites.suite import Suite, open_place
from scenario_ledger.suites.syntax.placement import notes_of, noting

Files = dict[Path, File]


class Rendering(NamedTuple):
    files: Files
    clashes: list[Path]  # files whose text around the cases both sides edited


def fitted(place: Place, scenarios: Sequence[Scenario]) -> list[Scenario]:
    """Scenarios from any side as they would sit in this one's suite."""
    return [
        own if (own := place.scenarios.get(s.key)) and own.content == s.content
        else place.fit(s.content, {}, s.key)
        for s in scenarios
    ]  # fmt: skip


def render(place: Place, scenarios: Sequence[Scenario]) -> Files:
    rendered = place.render(fitted(place, scenarios))
    return {Path(os.path.abspath(path)): file for path, file in rendered.items()}


def files_of(place: Place) -> Files:
    return render(place, list(place.scenarios.values()))


def paths_of(place: Place) -> set[Path]:
    """The keys of `files_of`, which for a suite of one file need no rendering."""
    if len(files := place.files()) == 1 and not place.harness:
        return {Path(os.path.abspath(files[0]))}
    return set(files_of(place))


def own_files(place: Place, scenario: Scenario) -> set[Path]:
    """The files that exist only for this scenario, if it is a folder or a whole file."""
    return render(place, [scenario]).keys() - render(place, []).keys()


def render_merged(
    base: Place | None,
    trunk: Place,
    branch: Place,
    scenarios: Sequence[Scenario],
    take: Mapping[Path, str],
) -> Rendering:
    around = [render(place, []) if place else {} for place in (base, trunk, branch)]
    if around[2] in (around[0], around[1]):
        return Rendering(render(trunk, scenarios), [])
    if around[1] == around[0]:
        return Rendering(render(branch, scenarios), [])
    then, one, other = (render(p, scenarios) if p else {} for p in (base, trunk, branch))
    merged, clashes = merge_files(then, one, other)
    for path in take.keys() & clashes:
        taken, passed = (one, other) if take[path] == "trunk" else (other, one)
        if file := taken.get(path):
            # Only the lines in conflict go to the side that is taken.
            data = _merge_text(then.get(path), file, passed.get(path, file), "--ours")
            merged[path] = file if data is None else File(data, file.mode)
    return Rendering(merged, [path for path in clashes if path not in take])


def merge_files(base: Files, one: Files, other: Files) -> Rendering:
    merged, clashes = {}, []
    for path in sorted(base.keys() | one.keys() | other.keys()):
        then, mine, theirs = base.get(path), one.get(path), other.get(path)
        if theirs in (then, mine) or mine == then:
            if file := theirs if mine == then else mine:
                merged[path] = file
        elif mine and theirs and (data := _merge_text(then, mine, theirs)) is not None:
            merged[path] = File(data, theirs.mode if then and then.mode == mine.mode else mine.mode)
        else:
            clashes.append(path)
    return Rendering(merged, clashes)


def merge_scenario(
    suite: Suite | None, side: Side, key: str, base: Content, one: Content, other: Content
) -> Scenario | None:
    """Merge two edits as git would merge a suite of just this scenario, and read the result."""
    if not (place := side.place) or not side.tree or not suite:
        return None
    was_in, *now_in = (notes_of(c.placement).get("file") for c in (base, one, other))
    home = next((file for file in now_in if file != was_in), was_in)
    with suppress(LedgerError, NotAScenario):
        versions = [place.fit(noting(c, file=home), {}, key) for c in (base, one, other)]
        then, mine, theirs = (render(place, [version]) for version in versions)
        merged, clashes = merge_files(then, mine, theirs)
        # An index only repeats the scenario's own files, and is written anew from them.
        if own := set[Path]().union(*(own_files(place, version) for version in versions)):
            merged |= {path: mine[path] for path in clashes if path not in own}
            clashes = [path for path in clashes if path in own]
        found = [] if clashes else [*reread(suite, place, side.tree, merged).scenarios.values()]
        if len(found) == 1 and (result := place.fit(found[0].content, {}, key)).key == key:
            return result._replace(content=noting(result.content, file=home))
    return None


def reread(suite: Suite, place: Place, tree: Tree, files: Files) -> Place:
    """The suite as it would read with `files` instead of its own."""
    replaced: dict[Path, File | None] = dict.fromkeys(paths_of(place))
    unknown = NOTHING_RECALLED._replace(layout=place.layout)
    return open_place(suite, unknown, Overlay(tree, {**replaced, **files}))


def _merge_text(base: File | None, one: File, other: File, *flags: str) -> bytes | None:
    with tempfile.TemporaryDirectory() as folder:
        for name, file in (("one", one), ("base", base), ("other", other)):
            Path(folder, name).write_bytes(file.data if file else b"")
        return git(Path(folder), "merge-file", "--stdout", *flags, "one", "base", "other")
