"""Naming a suite on disk, and opening any suite as a place."""

import os
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from scenario_ledger.errors import CannotRun, LedgerError
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Json, Layout
from scenario_ledger.scanning import CODE_SUFFIXES
from scenario_ledger.suites.places import harness_paths
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.files.members import code_members, members_of
from scenario_ledger.suites.places.files.place import FilesPlace
from scenario_ledger.suites.places.memory import MemoryPlace, MemorySuite
from scenario_ledger.suites.places.stored import NOTHING_STORED, StoredSuite

MAPPING_FIELDS = ("cases", "key", "calls", "any_of", "forbids")
_CODE_ENDINGS = tuple(mark + suffix[1:] for suffix in CODE_SUFFIXES for mark in ".,")  # *.{ts,js}


@dataclass(frozen=True)
class Suite:
    """A suite's file, folder or glob, for when its path alone does not say enough.

    `name` is what the ledger calls it. `format` overrides recognition, and `cases`, `key`,
    `calls`, `any_of` and `forbids` map a format of your own. The ledger remembers all of them.
    """

    path: str | os.PathLike[str]
    _: KW_ONLY
    name: str | None = None
    format: str | None = None
    cases: str | None = None
    key: str | None = None
    calls: str | None = None
    any_of: str | None = None
    forbids: str | None = None


AnySuite = str | os.PathLike[str] | Suite | MemorySuite


def as_suite(suite: AnySuite) -> Suite | MemorySuite:
    return suite if isinstance(suite, Suite | MemorySuite) else Suite(suite)


def open_place(suite: Suite | MemorySuite, stored: StoredSuite, tree: Tree = DISK) -> Place:
    was_harness = bool(stored.layout and stored.layout.format == "harness")
    if was_harness:
        stored = stored._replace(layout=None)  # a folder shows what it is
    chosen = _chosen_layout(suite, stored.layout)
    if isinstance(suite, MemorySuite):
        return MemoryPlace(suite, chosen, stored)
    path, layout = Path(suite.path), chosen or stored.layout
    with reading(path):
        is_folder = tree.is_folder(path)
    if is_folder and (
        layout.format == "harness" if layout else was_harness or is_harness(path, tree)
    ):
        from scenario_ledger.suites.places.harness.place import HarnessPlace

        return HarnessPlace(path, stored, tree)
    if is_folder and not (stored.layout or was_harness) and _has_scenario_folders(path, tree):
        raise bad_input(path, "a harness folder can only be read in the `harness` format.")
    if layout.format == "code" if layout else path.name.lower().rstrip("}").endswith(_CODE_ENDINGS):
        return _open_code(path, stored, tree)
    try:
        return FilesPlace(path, chosen, stored, tree)
    except CannotRun:
        if not layout and members_of(path, tree).pattern and code_members(path, tree).names():
            with suppress(CannotRun):  # with no cases in code either, the first error says more
                return _open_code(path, stored, tree)
        raise


def _open_code(path: Path, stored: StoredSuite, tree: Tree) -> Place:
    from scenario_ledger.suites.places.code import CodePlace  # loads the parsers

    return CodePlace(path, stored, tree)


def is_harness(folder: str | os.PathLike[str], tree: Tree = DISK) -> bool:
    """A folder of case files may have a tools.json or a scenarios/ too, and is no harness."""
    root = Path(folder)
    if not (tree.is_folder(root) and harness_paths.is_harness(root, tree)):
        return False
    if _has_scenario_folders(root, tree) or tree.exists(root / "contract.json"):
        return True
    own = {"tools.json", "sub_goals.json", "scenarios.json", "dropped.json"}
    return own.issuperset(os.path.basename(name) for name in members_of(root, tree).names())


def is_gone(path: str | os.PathLike[str], tree: Tree = DISK) -> bool:
    """Whether nothing is at a suite's path, which may be a glob."""
    kinds = (members_of, code_members)
    return not tree.exists(Path(path)) and not any(of(Path(path), tree).names() for of in kinds)


def is_part_of(
    file: str | os.PathLike[str], path: str | os.PathLike[str], layout: Layout | None
) -> bool:
    """Whether writing this file would change the suite at `path`."""
    file, path = Path(os.path.realpath(file)), Path(os.path.realpath(path))
    members = (code_members if layout and layout.format == "code" else members_of)(path, DISK)
    if file == path or (layout and layout.format == "harness" and file.is_relative_to(path)):
        return True
    if members.admits(members.name_of(file)) and (file.exists() or not path.is_dir()):
        return True
    if layout and (layout.format == "promptfoo" or layout.cases == "tests"):  # it may refer to it
        with suppress(LedgerError):
            files = FilesPlace(path, layout, NOTHING_STORED, DISK).files()
            return str(file) in map(os.path.realpath, files)
    return False


def _has_scenario_folders(root: Path, tree: Tree) -> bool:
    with reading(root):
        return any(
            tree.is_file(folder / name / "scenario.json")
            for folder in (root / "scenarios", root / "suite" / "scenarios")
            if tree.is_folder(folder)
            for name in tree.names(folder)
        )


def _chosen_layout(suite: Suite | MemorySuite, recorded: Layout | None) -> Layout | None:
    given = {n: value for n in MAPPING_FIELDS if (value := getattr(suite, n, None)) is not None}
    if not given and suite.format != "mapped":
        return Layout(suite.format) if suite.format else None
    if suite.format not in (None, "mapped"):
        raise CannotRun(
            "bad_mapping",
            f"--cases, --key, --calls, --any-of and --forbids do not go with the format "
            f"{suite.format}.",
        )
    base = (recorded or Layout("mapped"))._replace(format="mapped", lines=False)
    # An empty text forgets what was recorded, except the key, which would change every scenario's.
    changes: Json = {n: value or None for n, value in given.items() if value or n != "key"}
    return base._replace(**changes)
