"""Where things are in a harness folder, in either of its two arrangements."""

from pathlib import Path
from typing import NamedTuple

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.suites.scenario_folder import refuse_link

_FIRST_ARRANGEMENT = ("contract.json", "sub_goals.json", "scenarios.json")


class HarnessPaths(NamedTuple):
    contract: Path
    catalogue: Path
    scenarios: Path
    index_file: Path
    staging: Path  # hidden, and outside scenarios/, where the harness would trip over it


def harness_paths(root: Path, tree: Tree = DISK) -> HarnessPaths:
    with reading(root):
        return _find(root, tree)


def _find(root: Path, tree: Tree) -> HarnessPaths:
    contract, tools, nested = root / "contract.json", root / "tools.json", root / "suite"
    second = not tree.exists(root / "scenarios") and (
        tree.is_folder(nested) or not any(tree.exists(root / name) for name in _FIRST_ARRANGEMENT)
    )
    base = nested if second else root
    paths = HarnessPaths(
        tools if tree.exists(tools) and (second or not tree.exists(contract)) else contract,
        base / "sub_goals.json",
        base / "scenarios",
        base / "scenarios.json",
        root / ".scenario-ledger-tmp",
    )
    if not tree.exists(paths.contract) and not tree.is_folder(paths.scenarios):
        raise bad_input(
            root,
            "not a harness folder: it has no contract.json, tools.json or scenarios/. "
            "Name the folder that has them, or a suite's JSON file.",
        )
    for path in (nested if second else None, paths.scenarios, paths.index_file, paths.staging):
        if path is not None:
            refuse_link(path, tree)
    return paths
