"""Where an agent's tools come from, and how several lists become one."""

import math
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Json
from scenario_ledger.scanning import CODE_SUFFIXES
from scenario_ledger.tools.definitions import with_name
from scenario_ledger.tools.lists import CapabilityList, read_capabilities
from scenario_ledger.tools.source_code import ToolsRead, read_source
from scenario_ledger.wording import code, did_you_mean, listed

# The kinds of source that only read, so they can read any commit. Each value is a path.
_READERS: dict[str, Callable[[Path, Tree], dict[str, Json]]] = {
    "file": lambda path, tree: read_capabilities(path, "tool", tree),
    "source": read_source,
}
# The others run a program or ask a server.
_KINDS = (*_READERS, "mcp", "mcp_config", "command", "python")
_PYTHON_OBJECT = re.compile(r"([\w.-]+|.+\.py):[^\W\d][\w.]*(\(\))?")
_URL = re.compile(r"https?://", re.I)
_SERVER = "{server}"
_DEFAULT_SECONDS = 60.0


class BadSource(CannotRun, ValueError):
    """It is a ValueError too, so that a reader of settings can add the file's name."""


@dataclass(frozen=True, kw_only=True)
class ToolSource:
    """One place that tools come from. Give exactly one kind. Commands run without a shell."""

    # The kinds.
    file: str | os.PathLike[str] | None = None  # a tool list
    source: str | os.PathLike[str] | None = None  # a folder or a file of the agent's code
    mcp: str | Sequence[str] | None = None  # a server's command or URL
    mcp_config: str | os.PathLike[str] | None = None  # an MCP client's file of servers
    command: str | Sequence[str] | None = None  # a program that prints a tool list
    python: str | None = None  # an agent, a server or a list of tools, as `pkg.module:name`

    prefix: str = ""  # put before each name; with `mcp_config`, "{server}" is the server's name
    cwd: str | os.PathLike[str] | None = None  # where programs run and relative paths start
    timeout: float | None = None  # seconds for each program or server
    servers: Sequence[str] = ()  # the ones to ask in `mcp_config`, if not all
    interpreter: str | Sequence[str] | None = None  # the command that runs `python`

    def __post_init__(self) -> None:
        if problem := _problem_with(self):
            raise BadSource("usage", problem)
        for name, value in list(vars(self).items()):
            if isinstance(value, list):  # tuples keep it hashable
                object.__setattr__(self, name, tuple(value))

    @staticmethod
    def parse(text: str | os.PathLike[str], folder: str | os.PathLike[str] = "") -> "ToolSource":
        """The source that `--tools TEXT` names. A relative path starts from `folder`."""
        text = os.fspath(text)
        path = os.path.relpath(Path(folder, text)) if folder and text not in ("", "-") else text
        if _PYTHON_OBJECT.fullmatch(text) and not _is_meant_as_file(path):
            return ToolSource(python=text, cwd=folder or None)
        if path.endswith(CODE_SUFFIXES) or os.path.isdir(path):
            return ToolSource(source=path)
        return ToolSource(file=path)

    @property
    def kind(self) -> str:
        """The name of the field that was given, such as `file` or `mcp`."""
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)

    @property
    def is_live(self) -> bool:
        """Whether reading it runs a program or asks a server."""
        return self.kind not in _READERS

    @property
    def path(self) -> Path | None:
        """What it reads from disk, if anything."""
        if self.is_live and not self.mcp_config:
            return None
        path = getattr(self, self.kind)
        if self.mcp_config:  # Codex and Windsurf keep their servers only in the home folder
            path = os.path.expanduser(path)
        is_moved = self.cwd is not None and path != "-"
        return Path(os.path.relpath(Path(self.cwd or "", path)) if is_moved else path)


Tools = CapabilityList | ToolSource | Sequence[ToolSource]


class _ToolGroup(NamedTuple):
    """The tools of one file, program or server."""

    label: str
    prefix: str
    tools: dict[str, Json]


def source_from_setting(value: Json, folder: Path) -> ToolSource:
    """One item of the `tools` setting, whose paths start from `folder`. Raises ValueError."""
    if isinstance(value, str):
        return ToolSource.parse(value, folder)
    if not isinstance(value, dict):
        raise ValueError('each item of `tools` is a path, or a table such as {mcp = "COMMAND"}')
    known = [_spelled(field.name) for field in fields(ToolSource)]
    for name in value.keys() - known:
        hint = did_you_mean(name, known) or f" Known here: {listed(known, len(known))}."
        raise ValueError(f"a tool source has no setting {code(name)}.{hint}".rstrip(".?"))
    given = {name.replace("-", "_"): item for name, item in value.items()}
    source = ToolSource(**given)
    if source.path and source.cwd is not None:
        raise ValueError("in a tool source, `cwd` goes with `mcp`, `command` or `python`")
    if source.is_live:
        return replace(source, cwd=folder / (source.cwd or ""))
    if given[source.kind] != "-":
        given[source.kind] = os.path.relpath(folder / given[source.kind])
    return ToolSource(**given)


def read_tools(given: Tools) -> dict[str, Json]:
    """Each tool's name with its definition, from one list or from several sources joined."""
    if isinstance(given, ToolsRead):
        return given
    if not isinstance(given, ToolSource | str | os.PathLike | Mapping):
        given = list(given)  # it may be an iterator, and it is looked at twice
    sources = sources_in(given)
    if sources is None:
        assert not isinstance(given, ToolSource)
        return read_capabilities(given, "tool")
    # Files come first, so that a bad one stops the call before any server starts.
    groups = {source: [_read(source, DISK)] for source in sources if not source.is_live}
    if live := [source for source in sources if source.is_live]:
        groups |= _ask(live)
    return _join(group for source in sources for group in groups[source])


def read_tool_files(sources: Iterable[ToolSource], tree: Tree) -> dict[str, Json]:
    """Join the sources that only read, as `tree` holds them. Live ones are left out."""
    return _join(_read(one, tree) for one in dict.fromkeys(sources) if not one.is_live)


def sources_in(given: Tools) -> list[ToolSource] | None:
    """The distinct sources. None if `given` is a tool list itself, such as a list of names."""
    if isinstance(given, str | os.PathLike):
        return [ToolSource.parse(Path(given))]
    items: list[Json] = [given] if isinstance(given, ToolSource | Mapping) else list(given)
    sources = [ToolSource.parse(item) if isinstance(item, os.PathLike) else item for item in items]
    are_sources = {isinstance(source, ToolSource) for source in sources}
    if len(are_sources) > 1:
        raise CannotRun(
            "usage",
            "`tools` mixes sources with names or definitions. "
            "Give a file in such a list as ToolSource(file=PATH).",
        )
    return list(dict.fromkeys(sources)) if are_sources == {True} else None


def _read(source: ToolSource, tree: Tree) -> _ToolGroup:
    path = source.path or Path()
    return _ToolGroup(str(path), source.prefix, _READERS[source.kind](path, tree))


def _ask(sources: list[ToolSource]) -> dict[ToolSource, list[_ToolGroup]]:
    # Most commands start no program.
    from scenario_ledger.tools.live.asking import ask_all
    from scenario_ledger.tools.live.client_config import read_client_config
    from scenario_ledger.tools.live.provider import (
        Provider,
        command_words,
        find_python,
        kind_of_url,
    )

    def providers(source: ToolSource) -> list[Provider]:
        seconds, cwd = source.timeout or _DEFAULT_SECONDS, Path(source.cwd or "")
        if source.path:
            return read_client_config(source.path, source.servers, cwd, seconds)
        if source.python:
            python = source.interpreter or os.environ.get("SCENARIO_LEDGER_PYTHON")
            words = command_words(python, cwd) if python else (find_python(cwd),)
            return [Provider("python", seconds, words=words, cwd=cwd, name=source.python)]
        if isinstance(source.mcp, str) and _URL.match(source.mcp):
            return [Provider(kind_of_url(source.mcp), seconds, url=source.mcp)]
        words = command_words(source.mcp or source.command or (), cwd)
        return [Provider("stdio" if source.mcp else "command", seconds, words=words, cwd=cwd)]

    asked = [(source, provider) for source in sources for provider in providers(source)]
    answers = ask_all([provider for _, provider in asked])
    groups: dict[ToolSource, list[_ToolGroup]] = {source: [] for source in sources}
    for (source, provider), tools in zip(asked, answers, strict=True):
        prefix = source.prefix.replace(_SERVER, provider.name_in_prefix)
        groups[source].append(_ToolGroup(provider.label, prefix, tools))
    return groups


def _join(groups: Iterable[_ToolGroup]) -> dict[str, Json]:
    joined = ToolsRead({})
    labels: dict[str, str] = {}
    for group in groups:
        tools = group.tools
        if isinstance(tools, ToolsRead):
            joined.code += [one._replace(prefix=group.prefix) for one in tools.code]
        if prefix := group.prefix:
            tools = {prefix + name: with_name(tool, prefix + name) for name, tool in tools.items()}
        if twice := [name for name in tools if name in joined]:
            shared = [name for name in twice if labels[name] == labels[twice[0]]]
            raise CannotRun(
                "bad_input",
                f"Two sources have {listed(shared)}: {labels[twice[0]]} and {group.label}. Give "
                "one of them the `prefix` that the agent puts before its tools, in the `tools` "
                'setting: {file = "jira.json", prefix = "jira_"} or '
                '{mcp-config = ".mcp.json", prefix = "mcp__{server}__"}.',
            )
        joined |= tools
        labels |= dict.fromkeys(tools, group.label)
    return joined


def _problem_with(source: ToolSource) -> str | None:
    if sum(getattr(source, kind) is not None for kind in _KINDS) != 1:
        return f"a tool source needs exactly one of {listed([_spelled(kind) for kind in _KINDS])}"
    value, kind = getattr(source, source.kind), code(_spelled(source.kind))
    if source.kind in (*_READERS, "mcp_config"):
        if not value or not isinstance(value, str | os.PathLike):
            return f"{kind} should be a path"
    elif source.kind == "python":
        if not isinstance(value, str) or not _PYTHON_OBJECT.fullmatch(value):
            return '`python` should name a module and an object in it, as in "pkg.module:agent"'
    elif not (source.mcp and isinstance(value, str) and _URL.match(value)) and (
        problem := _problem_with_command(value)
    ):
        return f"{kind} {problem}"
    if source.interpreter is not None:
        if source.python is None:
            return "`interpreter` goes only with `python`"
        if problem := _problem_with_command(source.interpreter):
            return f"`interpreter` {problem}"
    return _problem_with_options(source)


def _problem_with_command(command: Json) -> str | None:
    if not isinstance(command, str) and not _is_list_of_text(command):
        return "should be text or a list of words"
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError as error:
        return f"cannot be split into words: {str(error).lower()}"
    return None if any(words[:1]) else "is empty"


def _problem_with_options(source: ToolSource) -> str | None:
    if not isinstance(source.prefix, str) or "\0" in source.prefix:
        return "`prefix` should be text"
    if not isinstance(source.cwd, str | os.PathLike | None):
        return "`cwd` should be a path"
    seconds = source.timeout
    if seconds is not None and (type(seconds) not in (int, float) or not 0 < seconds < math.inf):
        return "`timeout` should be a number of seconds above 0"
    if not _is_list_of_text(source.servers):
        return "`servers` should be a list of names"
    if source.mcp_config is None and (source.servers or _SERVER in source.prefix):
        return f"`servers`, and `{_SERVER}` in a prefix, go only with `mcp-config`"
    return None


def _is_list_of_text(value: Json) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _is_meant_as_file(path: str) -> bool:
    return os.path.lexists(path) or path.lower().endswith((".json", ".txt"))


def _spelled(field: str) -> str:
    return field.replace("_", "-")
