"""Warnings about the files that a write of a harness folder sets aside or leaves out."""

import stat
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from scenario_ledger.files.tree import Tree
from scenario_ledger.model import Scenario
from scenario_ledger.suites.places.harness.aside import LocalFileStash
from scenario_ledger.suites.places.harness.swap import Swap
from scenario_ledger.suites.places.harness_paths import HarnessPaths
from scenario_ledger.suites.scenario_folder.reading import walk
from scenario_ledger.suites.scenario_folder.stored import DOCUMENT, files_of, folder_name
from scenario_ledger.wording import listed


def about_leaving(
    swap: Swap, staying: Collection[str], paths: HarnessPaths, aside: LocalFileStash
) -> Iterator[str]:
    gone = [folder for folder in swap.leaving if folder.key not in staying]
    if local := [f"scenarios/{folder.name}/{path}" for folder in gone for path in folder.local]:
        yield (
            f"These dot-files stay out of the ledger, since they are not plain files that git "
            f"tracks: {listed(local)}. They wait in {paths.aside}, in this clone alone, until "
            "their scenarios are restored."
        )
    if unrecorded := [
        f"scenarios/{folder.name}/{path}".removesuffix("/.")
        for folder in swap.leaving
        for path in folder.unrecorded
    ]:
        yield (
            f"The ledger has other bytes or modes for {listed(unrecorded)}. "
            f"The folders as they were found go to {aside.replaced}."
        )


def about_clashes(
    swap: Swap, due: Mapping[str, Scenario], paths: HarnessPaths, aside: LocalFileStash, tree: Tree
) -> Iterator[str]:
    """Warn of a file that has two sources: the aside folder, the suite or the ledger."""
    claims: dict[str, Counter[str]] = defaultdict(Counter)
    for key, heir in due.items():
        claims[folder_name(heir.content)].update(_files_at(aside.waiting(key), ["."], tree))
    arriving_as = {scenario.key: name for name, scenario in swap.arriving.items()}
    for name, key, local, _ in swap.leaving:
        if local and key in arriving_as:
            claims[arriving_as[key]].update(_files_at(paths.scenarios / name, local, tree))
    for name, claimed in claims.items():
        if name in swap.arriving:
            claimed.update(files_of(swap.arriving[name].content).keys())
        else:
            claimed.update(_files_at(paths.scenarios / name, ["."], tree))
    if twice := [
        f"scenarios/{name}/{path}" for name in claims for path, n in claims[name].items() if n > 1
    ]:
        yield (
            f"There are two versions of {listed(twice)}. "
            f"The one that was left or set aside earlier goes to {aside.replaced}."
        )


def about_checks(outdated: Sequence[str]) -> Iterator[str]:
    if outdated:
        yield (
            f"These checks did not match the sub-goal catalogue, and are rewritten from it, or "
            f"removed where it has no check: {listed(outdated)}. `show` with --at and --folder "
            "gives a scenario's earlier files."
        )


def about_index(index_file: Path, stray: Sequence[str], fields: Sequence[str]) -> Iterator[str]:
    if stray:
        yield (
            f"{index_file} lists {listed(stray)}, with no folder and no record in the ledger. "
            "The next write of the index leaves them out."
        )
    if fields:
        yield (
            f"{index_file} has {listed(fields)} where {DOCUMENT} does not. Writing the index "
            f"leaves that out; to keep a field, put it in {DOCUMENT}."
        )


def _files_at(folder: Path, tops: Sequence[str], tree: Tree) -> Iterator[str]:
    for top in tops:
        if stat.S_ISDIR(status := tree.mode(folder / top) or 0):
            inside = walk(tree, folder / top, prefix=f"{top}/".removeprefix("./"))
            yield from (path for path, status in inside if not stat.S_ISDIR(status))
        elif status:
            yield top
