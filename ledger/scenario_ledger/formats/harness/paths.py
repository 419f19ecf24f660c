"""Where things are in a harness folder, in either of its two layouts."""

from pathlib import Path
from typing import NamedTuple

from scenario_ledger.formats.problems import bad_input, reading
from scenario_ledger.formats.scenario_folder import refuse_link

_FIRST_LAYOUT = ("contract.json", "sub_goals.json", "scenarios.json")


class HarnessPaths(NamedTuple):
    contract: Path
    catalogue: Path
    scenarios: Path
    index_file: Path
    staging: Path  # hidden, and outside scenarios/, where the harness would trip over it


def harness_paths(root: Path) -> HarnessPaths:
    with reading(root):
        return _find(root)


def _find(root: Path) -> HarnessPaths:
    contract, tools, nested = root / "contract.json", root / "tools.json", root / "suite"
    second = not (root / "scenarios").exists() and (
        nested.is_dir() or not any((root / name).exists() for name in _FIRST_LAYOUT)
    )
    base = nested if second else root
    paths = HarnessPaths(
        tools if tools.exists() and (second or not contract.exists()) else contract,
        base / "sub_goals.json",
        base / "scenarios",
        base / "scenarios.json",
        root / ".scenario-ledger-tmp",
    )
    if not paths.contract.exists() and not paths.scenarios.is_dir():
        raise bad_input(
            root,
            "not a harness folder: it has no contract.json, tools.json or scenarios/. "
            "Name the folder that has them, or a suite's JSON file.",
        )
    for path in (nested if second else None, paths.scenarios, paths.index_file, paths.staging):
        if path is not None:
            refuse_link(path)
    return paths
