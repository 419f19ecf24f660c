"""The `source` kind of tool source: names that are read from the agent's code."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.tree import Tree
from scenario_ledger.model import Json, matching
from scenario_ledger.wording import code

if TYPE_CHECKING:
    from scenario_ledger.scanning.project import Project

# The field that marks a tool which is taken to be there only because its name is.
_EVIDENCE = "evidence"
_WAS_DEFINED, _NEVER_DEFINED, _MOVED_OUT = "was defined", "never seen defined", "moved out"


class Searchable(NamedTuple):
    project: "Project"
    prefix: str = ""


class ToolsRead(dict[str, Json]):
    """Tools by name, with the source code in which others may be defined unrecognised."""

    def __init__(self, tools: Mapping[str, Json], code: Iterable[Searchable] = ()) -> None:
        super().__init__(tools)
        self.code = list(code)


def read_source(path: Path, tree: Tree) -> ToolsRead:
    # Most commands parse no code.
    from scenario_ledger.scanning.constants import Constants
    from scenario_ledger.scanning.project import Project
    from scenario_ledger.scanning.tools import defined_tools

    if not tree.exists(path):
        raise bad_input(path, "it is not there.", "Give the folder of the agent's source.")
    project = Project(path, tree)
    names = sorted(defined_tools(project.files, Constants(project.files)))
    return ToolsRead({name: {"name": name} for name in names}, [Searchable(project)])


def with_unrecognised(
    tools: dict[str, Json],
    needed: Collection[str],
    recorded: Mapping[str, Json],
    case_files: Iterable[str | os.PathLike[str]] = (),
) -> tuple[dict[str, Json], list[str]]:
    """Add each needed name that is not stale, and warn of the doubtful ones.

    `needed` are the names and globs in the suite's cases, live or dropped. `recorded` are the tools
    of the last version. Tools that were not read from source code are returned as they are.
    """
    if not isinstance(tools, ToolsRead) or not tools.code:
        return tools, []
    from scenario_ledger.scanning.evidence import Evidence
    from scenario_ledger.scanning.names import ToolNames

    names = {
        one for name in needed for one in (matching(name, recorded) if "*" in name else [name])
    }
    found, warnings, case_files = dict(tools), [], list(case_files)
    for project, prefix in tools.code:
        cases = {Path(os.path.relpath(file, project.root)).as_posix() for file in case_files}
        evidence, defined = Evidence(project, cases), ToolNames(tools)
        for name in sorted(name for name in names - found.keys() if name.startswith(prefix)):
            bare = name.removeprefix(prefix)
            if defined.meant_by(name):
                found[name] = {"name": name}
                continue
            was_defined = name in recorded and _evidence_for(recorded[name]) != _NEVER_DEFINED
            kind, where = _WAS_DEFINED if was_defined else _NEVER_DEFINED, evidence.where(bare)
            if not where and name in recorded:
                where = evidence.trace(bare) or next(iter(evidence.blind_spots()), None)
            if not where and name in recorded and (provider := evidence.provider):
                is_known = _evidence_for(recorded[name]) == _MOVED_OUT
                kind, where = _MOVED_OUT, provider if is_known else _moved_to(bare, project, cases)
            if not (where or was_defined) and name in recorded and evidence.may_be_a_hosts(bare):
                found[name] = {"name": name, _EVIDENCE: kind}
                warnings.append(
                    f"{code(name)} was never seen defined, and the source no longer has that word. "
                    "Its cases stay. If a host supplies it, list it in `provided-tools`."
                )
            if where:
                found[name] = {"name": name, _EVIDENCE: kind}
            if where and was_defined:
                warnings.append(
                    f"{code(name)} is no longer defined in a way that is recognised, but may "
                    f"still be at {os.path.normpath(project.root / where)}, so its cases stay."
                )
    return found, warnings


def _moved_to(name: str, project: "Project", cases: Collection[str]) -> str | None:
    from scenario_ledger.scanning.history import History

    with History(project, cases) as history:
        past = history.pasts([name]).get(name)
        return history.provider_added_in(past.commit) if past else None


def _evidence_for(definition: Json) -> str | None:
    return definition.get(_EVIDENCE) if isinstance(definition, dict) else None
