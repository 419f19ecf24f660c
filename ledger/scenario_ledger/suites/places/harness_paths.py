"""Where things are in a harness folder, in either of its two arrangements."""

from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.suites.scenario_folder.disk import refuse_link

_FIRST_ARRANGEMENT = ("contract.json", "sub_goals.json", "scenarios.json")


class HarnessPaths(NamedTuple):
    """Every part of a harness folder. A part need not exist."""

    contract: Path
    catalogue: Path
    scenarios: Path
    index_file: Path
    # These two are hidden, and outside scenarios/, where the harness would trip over them.
    staging: Path
    aside: Path


def is_harness(root: Path, tree: Tree = DISK) -> bool:
    """Whether the folder has a contract or a scenarios folder. It reads no file."""
    with reading(root):
        paths = _arranged(root, tree)
        return tree.exists(paths.contract) or tree.is_folder(paths.scenarios)


def harness_paths(root: Path, tree: Tree = DISK) -> HarnessPaths:
    if not is_harness(root, tree):
        raise bad_input(
            root,
            "not a harness folder: it has no contract.json, tools.json or scenarios/.",
            "Name the folder that has them, or a suite's JSON file.",
        )
    with reading(root):
        paths = _arranged(root, tree)
        written = (paths.scenarios, paths.index_file, paths.staging, paths.aside)
        for path in (paths.scenarios.parent, *written):
            if path != root:
                refuse_link(path, tree)
    return paths


def _arranged(root: Path, tree: Tree) -> HarnessPaths:
    contract, tools, nested = root / "contract.json", root / "tools.json", root / "suite"
    second = not tree.exists(root / "scenarios") and (
        tree.is_folder(nested) or not any(tree.exists(root / name) for name in _FIRST_ARRANGEMENT)
    )
    base = nested if second else root
    return HarnessPaths(
        tools if tree.exists(tools) and (second or not tree.exists(contract)) else contract,
        base / "sub_goals.json",
        base / "scenarios",
        base / "scenarios.json",
        root / ".scenario-ledger-tmp",
        root / ".scenario-ledger-aside",
    )
