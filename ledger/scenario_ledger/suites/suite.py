"""Naming a suite on disk, and opening any suite as a place."""

import os
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Layout
from scenario_ledger.suites.places.base import Place, Recalled
from scenario_ledger.suites.places.file import FilePlace
from scenario_ledger.suites.places.harness.place import HarnessPlace
from scenario_ledger.suites.places.memory import MemoryPlace, MemorySuite


@dataclass(frozen=True)
class Suite:
    """A suite's file or folder, for when its path alone does not say enough.

    `name` is what the ledger calls it. `format` overrides recognition, and `cases`, `key` and
    `calls` map a format of your own. The ledger remembers all of them.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    name: str | None = None
    format: str | None = None
    cases: str | None = None
    key: str | None = None
    calls: str | None = None


AnySuite = str | os.PathLike[str] | Suite | MemorySuite


def as_suite(suite: AnySuite) -> Suite | MemorySuite:
    return suite if isinstance(suite, Suite | MemorySuite) else Suite(suite)


def open_place(suite: Suite | MemorySuite, recalled: Recalled, tree: Tree = DISK) -> Place:
    if recalled.layout and recalled.layout.format == "harness":
        recalled = recalled._replace(layout=None)  # a folder shows what it is
    chosen = _chosen_layout(suite, recalled.layout)
    if isinstance(suite, MemorySuite):
        return MemoryPlace(suite, chosen, recalled)
    path = Path(suite.path)
    with reading(path):
        is_file, is_folder = tree.is_file(path), tree.is_folder(path)
    if is_file:
        return FilePlace(path, chosen, recalled, tree)
    if not is_folder:
        raise bad_input(path, "there is no such file or folder. Check the path.")
    if chosen and chosen.format != "harness":
        raise bad_input(path, "a folder can only be read in the `harness` format.")
    return HarnessPlace(path, recalled, tree)


def _chosen_layout(suite: Suite | MemorySuite, recorded: Layout | None) -> Layout | None:
    cases = suite.cases if isinstance(suite, Suite) else None
    if (cases, suite.key, suite.calls) == (None, None, None) and suite.format != "mapped":
        return Layout(suite.format) if suite.format else None
    if suite.format not in (None, "mapped"):
        raise CannotRun(
            "bad_mapping", f"--cases, --key and --calls do not go with the format {suite.format}."
        )
    base = recorded or Layout("mapped")
    cases = base.cases if cases is None else cases or None  # "" goes back to the root
    return Layout("mapped", cases, suite.key or base.key, suite.calls or base.calls)
