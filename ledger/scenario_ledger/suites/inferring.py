"""A mapping for a data suite that is in no known dialect, inferred from where it names tools."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Json
from scenario_ledger.suites.places.files.members import members_of
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import MAPPING_FIELDS, Suite, open_place
from scenario_ledger.wording import mapping_flags

_MOST_FILES = 200


def with_inferred_mapping(
    suite: Suite, tools: Callable[[], Collection[str]], tree: Tree = DISK
) -> Suite:
    """The suite as it is, unless it needs a mapping and some field of its cases holds `tools`."""
    if suite.format or any(getattr(suite, name) is not None for name in MAPPING_FIELDS):
        return suite
    try:
        open_place(suite, NOTHING_STORED, tree)
    except CannotRun as error:
        if error.code == "unknown_format":
            return _mapped(suite, tools(), tree) or suite
    return suite


def inferred(suite: Suite) -> str:
    """The warning that a guess was made."""
    mapping = {name: part for name in MAPPING_FIELDS if (part := getattr(suite, name))}
    return (
        f"{suite.path} is in none of the known formats, so it is read with "
        f"{mapping_flags(mapping)}. If that is wrong, correct it in the settings."
    )


def _mapped(suite: Suite, tools: Collection[str], tree: Tree) -> Suite | None:
    from scenario_ledger.scanning.mapping import infer_mapping  # most commands parse no code
    from scenario_ledger.scanning.project import File

    path = Path(suite.path)
    members = members_of(path, tree)
    paths = [path] if tree.is_file(path) else [members.base / name for name in members.names()]
    files = [File(one.name, tree.read(one)) for one in paths[:_MOST_FILES]]
    mapping: dict[str, Json] = infer_mapping([file for file in files if file.is_outlined], tools)
    return replace(suite, **mapping) if mapping else None
