"""Changing a harness folder on disk. All is built apart, so the suite itself sees only renames."""

import os
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.writing import move, require_writable, sync_folder, write_new
from scenario_ledger.model import Scenario
from scenario_ledger.suites.places.harness.aside import LocalFileStash
from scenario_ledger.suites.places.harness_paths import HarnessPaths
from scenario_ledger.suites.scenario_folder import write_folder


class Leaving(NamedTuple):
    """A folder that goes, or makes way for another."""

    name: str
    key: str  # the one that its local files will wait for
    local: Sequence[str]
    unrecorded: Sequence[str] = ()  # if there are any, the folder is kept


class Swap(NamedTuple):
    leaving: Sequence[Leaving]
    arriving: Mapping[str, Scenario]  # by folder name


def carry_out(
    swap: Swap,
    index: str | None,
    paths: HarnessPaths,
    aside: LocalFileStash,
    before_renames: Callable[[], None],
) -> None:
    """`index` is the index's new text, or None if it stays as it is."""
    # Under a name of its own: an earlier write may have left another user's files there.
    paths.staging.mkdir(exist_ok=True)
    staging = Path(tempfile.mkdtemp(dir=paths.staging))
    new, old = staging / "new", staging / "old"
    new.mkdir()
    old.mkdir()
    for name, scenario in swap.arriving.items():
        write_folder(new / name, scenario.content)
    if index is not None:
        require_writable(paths.index_file)
        write_new(staging / "index", [index.encode()], like=paths.index_file)
    if (swap.leaving or swap.arriving) and paths.scenarios.exists():
        for name in (".", *(folder.name for folder in swap.leaving)):
            require_writable(paths.scenarios / name)
    before_renames()

    # In this order the index lists every folder that is there, so a kill cannot reorder them.
    for name, key, local, unrecorded in swap.leaving:
        aside.take(key, paths.scenarios / name, local)
        if unrecorded:
            aside.keep(paths.scenarios / name, name)
        else:
            os.rename(paths.scenarios / name, old / name)
    if index is not None:
        os.replace(staging / "index", paths.index_file)
    paths.scenarios.mkdir(parents=True, exist_ok=True)
    for name in swap.arriving:
        move(new / name, paths.scenarios / name)
    sync_folder(paths.scenarios)
    sync_folder(paths.index_file.parent)
