"""Where an agent's tools come from, and how several lists become one."""

import math
import os
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import DISK, Tree
from scenario_ledger.model import Json
from scenario_ledger.tools.definitions import with_name
from scenario_ledger.tools.lists import CapabilityList, read_capabilities
from scenario_ledger.wording import code, did_you_mean, listed

DEFAULT_SECONDS = 60.0
_KINDS = ("file", "mcp", "mcp_config", "command")
_SERVER = "{server}"


class BadSource(CannotRun, ValueError):
    """It is a ValueError too, so that a reader of settings can add the file's name."""


@dataclass(frozen=True, kw_only=True)
class ToolSource:
    """One place that tools come from. Give exactly one of the first four.

    `file` is a tool list, `mcp` a server's command or URL, `mcp_config` an MCP client's file of
    servers, and `command` a program that prints a tool list. Commands run without a shell.
    """

    file: str | os.PathLike[str] | None = None
    mcp: str | Sequence[str] | None = None
    mcp_config: str | os.PathLike[str] | None = None
    command: str | Sequence[str] | None = None
    prefix: str = ""  # put before each name; with `mcp_config`, "{server}" is the server's name
    cwd: str | os.PathLike[str] | None = None  # where programs run and relative paths start
    timeout: float | None = None  # seconds for each program or server
    servers: Sequence[str] = ()  # the ones to ask in `mcp_config`, if not all

    def __post_init__(self) -> None:
        if problem := _problem_with(self):
            raise BadSource("usage", problem)
        for name in ("mcp", "command", "servers"):  # tuples keep it hashable
            if isinstance(value := getattr(self, name), list):
                object.__setattr__(self, name, tuple(value))

    @property
    def is_live(self) -> bool:
        """Whether reading it runs a program or asks a server."""
        return self.file is None

    @property
    def path(self) -> Path | None:
        """The file that it reads: a tool list, or a client's file of servers."""
        # Codex and Windsurf keep their servers only in the home folder.
        path = os.path.expanduser(self.mcp_config) if self.mcp_config else self.file
        if path is None or path == "-" or self.cwd is None:
            return None if path is None else Path(path)
        return Path(os.path.relpath(Path(self.cwd, path)))


Tools = CapabilityList | ToolSource | Sequence[ToolSource]


class _Part(NamedTuple):
    label: str
    prefix: str
    tools: dict[str, Json]


def source_from_setting(value: Json, folder: Path) -> ToolSource:
    """One item of the `tools` setting, whose paths start from `folder`. Raises ValueError."""
    table = {"file": value} if isinstance(value, str) else value
    if not isinstance(table, dict):
        raise ValueError('each item of `tools` is a path, or a table such as {mcp = "COMMAND"}')
    known = [_spelled(field.name) for field in fields(ToolSource)]
    for name in table.keys() - known:
        hint = did_you_mean(name, known) or f" Known here: {listed(known)}."
        raise ValueError(f"a tool source has no setting {code(name)}.{hint}".rstrip(".?"))
    source = ToolSource(**{name.replace("-", "_"): given for name, given in table.items()})
    if source.path and source.cwd is not None:
        raise ValueError("in a tool source, `cwd` goes with `mcp` or `command`")
    if source.file is None:
        return replace(source, cwd=folder / (source.cwd or ""))
    if source.file == "-":
        return source
    return replace(source, file=os.path.relpath(folder / source.file))


def read_tools(given: Tools) -> dict[str, Json]:
    """Each tool's name with its definition, from one list or from several sources joined."""
    if not isinstance(given, ToolSource | str | os.PathLike | Mapping):
        given = list(given)  # it may be an iterator, and it is looked at twice
    sources = sources_in(given)
    if sources is None:
        assert not isinstance(given, ToolSource)
        return read_capabilities(given, "tool")
    # Files come first, so that a bad one stops the call before any server starts.
    parts = {source: [_read_file(source, DISK)] for source in sources if not source.is_live}
    if live := [source for source in sources if source.is_live]:
        parts |= _ask(live)
    return _join(part for source in sources for part in parts[source])


def read_tool_files(sources: Iterable[ToolSource], tree: Tree) -> dict[str, Json]:
    """Join the sources that are files, as `tree` holds them. Live ones are left out."""
    return _join(_read_file(one, tree) for one in dict.fromkeys(sources) if not one.is_live)


def sources_in(given: Tools) -> list[ToolSource] | None:
    """The distinct sources. None if `given` is a tool list itself, such as a list of names."""
    if isinstance(given, str | os.PathLike):
        return [ToolSource(file=Path(given))]
    items: list[Json] = [given] if isinstance(given, ToolSource | Mapping) else list(given)
    sources = [ToolSource(file=item) if isinstance(item, os.PathLike) else item for item in items]
    kinds = {isinstance(source, ToolSource) for source in sources}
    if len(kinds) > 1:
        raise CannotRun(
            "usage",
            "`tools` mixes sources with names or definitions. "
            "Give a file in such a list as ToolSource(file=PATH).",
        )
    return list(dict.fromkeys(sources)) if kinds == {True} else None


def _read_file(source: ToolSource, tree: Tree) -> _Part:
    path = source.path or Path()
    return _Part(str(path), source.prefix, read_capabilities(path, "tool", tree))


def _ask(sources: list[ToolSource]) -> dict[ToolSource, list[_Part]]:
    # Most commands start no program.
    from scenario_ledger.tools.live.asking import ask_all
    from scenario_ledger.tools.live.client_config import read_client_config
    from scenario_ledger.tools.live.provider import Provider, kind_of_url

    def providers(source: ToolSource) -> list[Provider]:
        seconds, cwd = source.timeout or DEFAULT_SECONDS, Path(source.cwd or "")
        if source.path:
            return read_client_config(source.path, source.servers, cwd, seconds)
        if isinstance(source.mcp, str) and _is_url(source.mcp):
            return [Provider(kind_of_url(source.mcp), seconds, url=source.mcp)]
        words = _words(source.mcp or source.command or ())
        return [Provider("stdio" if source.mcp else "command", seconds, words=words, cwd=cwd)]

    asked = [(source, provider) for source in sources for provider in providers(source)]
    answers = ask_all([provider for _, provider in asked])
    parts: dict[ToolSource, list[_Part]] = {source: [] for source in sources}
    for (source, provider), tools in zip(asked, answers, strict=True):
        prefix = source.prefix.replace(_SERVER, provider.name_in_prefix)
        parts[source].append(_Part(provider.label, prefix, tools))
    return parts


def _join(parts: Iterable[_Part]) -> dict[str, Json]:
    joined: dict[str, Json] = {}
    labels: dict[str, str] = {}
    for part in parts:
        tools = part.tools
        if prefix := part.prefix:
            tools = {prefix + name: with_name(tool, prefix + name) for name, tool in tools.items()}
        if twice := [name for name in tools if name in joined]:
            shared = [name for name in twice if labels[name] == labels[twice[0]]]
            raise CannotRun(
                "bad_input",
                f"Two sources have {listed(shared)}: {labels[twice[0]]} and {part.label}. Give one "
                "of them the `prefix` that the agent puts before its tools, in the `tools` "
                'setting: {file = "jira.json", prefix = "jira_"} or '
                '{mcp-config = ".mcp.json", prefix = "mcp__{server}__"}.',
            )
        joined |= tools
        labels |= dict.fromkeys(tools, part.label)
    return joined


def _problem_with(source: ToolSource) -> str | None:
    kinds = [kind for kind in _KINDS if getattr(source, kind) is not None]
    if len(kinds) != 1:
        return f"a tool source needs exactly one of {listed([_spelled(kind) for kind in _KINDS])}"
    value, kind = getattr(source, kinds[0]), code(_spelled(kinds[0]))
    if kinds[0] in ("file", "mcp_config"):
        if not value or not isinstance(value, str | os.PathLike):
            return f"{kind} should be a path"
    elif not isinstance(value, str) and not _is_list_of_text(value):
        return f"{kind} should be text or a list of words"
    elif not (source.mcp and isinstance(value, str) and _is_url(value)):
        try:
            if not any(_words(value)[:1]):
                return f"{kind} is empty"
        except ValueError as error:
            return f"{kind} cannot be split into words: {str(error).lower()}"
    return _problem_with_options(source)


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


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _is_list_of_text(value: Json) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _words(command: str | Sequence[str]) -> tuple[str, ...]:
    return tuple(shlex.split(command) if isinstance(command, str) else command)


def _spelled(field: str) -> str:
    return field.replace("_", "-")
