"""A suite's tools and sub-goals, as each commit had them and as they are today."""

import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.adopting.commits import Commit, WhenChanged
from scenario_ledger.model import Json
from scenario_ledger.rebuilding.capabilities import ToolInputs, read_given
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.repository import git
from scenario_ledger.repository.objects import Repository
from scenario_ledger.tools.lists import read_capabilities
from scenario_ledger.tools.sources import ToolSource, read_tool_files, sources_in

TOOL_OPTIONS = ("tools", "sub_goals", "provided_tools")


class ToolHistory:
    """Without `ask_tools`, no program or server is asked, and their tools stay as last recorded."""

    def __init__(
        self, repository: Repository | None, options: RebuildOptions, *, ask_tools: bool
    ) -> None:
        tools, sub_goals = options.get("tools"), options.get("sub_goals")
        sources = (sources_in(tools) if tools is not None else None) or []
        self._repository, self._options = repository, options
        if not ask_tools and any(source.is_live for source in sources):
            self._options = options | {"tools": None}
        self._sources = {Path(os.path.realpath(one.path or "-")): one for one in sources}
        is_file = isinstance(sub_goals, str | os.PathLike)
        self._sub_goals = Path(os.path.realpath(str(sub_goals))) if is_file else None
        # Part of a list would make the rest look removed, so one source outside git means no list.
        self.is_in_git = tools is None or self._are_in_git()
        self.followed = [
            *(self._sources if self.is_in_git else ()),
            *filter(None, [self._sub_goals]),
        ]
        self.at = WhenChanged(self._read)

    @cached_property
    def today(self) -> ToolInputs:
        return read_given(self._options)

    def _are_in_git(self) -> bool:
        repository, sources = self._repository, self._sources
        if not (repository and sources):
            return False
        if any(one.is_live or str(one.path) == "-" for one in sources.values()):
            return False
        paths = [repository.relative(path) for path in sources]
        is_outside = any(path.startswith("../") for path in paths)
        return not (is_outside or git(repository.root, "check-ignore", "--", *paths))

    def _read(self, commit: Commit, tree: Tree) -> ToolInputs | LedgerError:
        """A file that is not there yet had no tools. With no file at all, nothing is known."""
        sources = [
            _moved(source, commit.paths[at])
            for at, source in self._sources.items()
            if self.is_in_git and tree.exists(commit.paths[at])
        ]
        catalogue = self._sub_goals and commit.paths[self._sub_goals]
        try:
            tools = read_tool_files(sources, tree) if sources else None
            has_goals = catalogue and tree.is_file(catalogue)
            goals = (
                read_capabilities(catalogue, "sub_goal", tree) if catalogue and has_goals else None
            )
        except LedgerError as error:
            return error
        return ToolInputs(tools, goals, self._options.get("provided_tools") or ())


def _moved(source: ToolSource, path: Path) -> ToolSource:
    fields: dict[str, Json] = {source.kind: path, "cwd": None}
    return replace(source, **fields)
