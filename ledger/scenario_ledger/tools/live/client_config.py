"""The files in which MCP clients list their servers, and the variables that they use."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, model_validator

from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.files.reading import read_saved_text
from scenario_ledger.model import Json
from scenario_ledger.tools.live.provider import (
    Kind,
    Provider,
    command_words,
    kind_of_url,
    unavailable,
)
from scenario_ledger.wording import code, listed

_TABLES = ("mcpServers", "servers", "mcp_servers")
_PROJECT_FOLDERS = (".vscode", ".cursor", ".gemini", ".codex")
_STRING = r'("(?:\\.|[^"\\\n])*")'
_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*.*?\*/", re.S)
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_VARIABLE = re.compile(r"\$\{(?:(env|input):(?!-))?([^}]+?)(?::-([^}]*))?\}|\$([A-Za-z_]\w*)")
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(["']?)(.*?)\2(?:[ \t]+#.*)?[ \t\r]*$""", re.M
)

_Value = str | bool | int | float


class _Server(BaseModel):
    """One entry, under any client's names for its fields."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    type: str | None = Field(None, validation_alias=AliasChoices("type", "transport"))
    command: str | None = None
    args: list[str] = []
    cwd: str | None = None
    env: dict[str, _Value | None] = {}
    env_file: str | None = Field(None, alias="envFile")
    url: str | None = Field(None, validation_alias=AliasChoices("url", "serverUrl"))
    http_url: str | None = Field(None, alias="httpUrl")
    headers: dict[str, str] = Field({}, validation_alias=AliasChoices("headers", "http_headers"))
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str | None = None
    enabled: bool = True
    disabled: bool = False
    only_tools: frozenset[str] | None = Field(
        None, validation_alias=AliasChoices("includeTools", "enabled_tools")
    )
    hidden_tools: frozenset[str] = Field(
        frozenset(),
        validation_alias=AliasChoices("excludeTools", "disabledTools", "disabled_tools"),
    )

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, entry: Json) -> Json:
        """Programs that write these files give null for what is not set."""
        if not isinstance(entry, dict):
            return entry
        return {name: value for name, value in entry.items() if value is not None}


class _Switches(BaseModel):
    """Gemini CLI's lists of the servers that are on and off."""

    allowed: list[str] | None = None
    excluded: list[str] | None = None

    def allow(self, server: str) -> bool:
        return server in (self.allowed or [server]) and server not in (self.excluded or ())


def read_client_config(
    path: Path, wanted: Sequence[str], cwd: Path, seconds: float
) -> list[Provider]:
    """The servers that are `wanted`, or else all that are switched on."""
    document = _parse(path)
    table = _table_of_servers(document)
    if not isinstance(table, dict):
        raise bad_input(path, f"expected a table of servers under one of {listed(_TABLES)}.")
    if absent := [name for name in wanted if name not in table]:
        raise bad_input(path, f"it has no server {listed(absent)}, only {listed(list(table))}.")
    with reading(f"{path}, `mcp`"):
        switches = _Switches.model_validate((table is not document and document.get("mcp")) or {})
    providers = []
    for name in dict.fromkeys(wanted or filter(switches.allow, table)):
        with reading(f"{path}, server {code(name)}"):
            server = _Server.model_validate(table[name])
            if wanted or (server.enabled and not server.disabled):
                variables = _Variables(name, path, _workspace(path) or cwd, document.get("inputs"))
                providers.append(_provider(server, variables, seconds))
    if not providers:
        raise unavailable(f"the file {path} has no MCP server that is switched on")
    return providers


def _parse(path: Path) -> dict[str, Json]:
    text = read_saved_text(path)
    with reading(path):
        if path.suffix.lower() == ".toml":
            return tomllib.loads(text)
        for extra in (_COMMENT, _TRAILING_COMMA):  # editors allow both in these files
            text = extra.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)
        try:
            document = json.loads(text)
        except json.JSONDecodeError as error:
            # The usual message quotes the line, and here it may hold a key.
            raise ValueError(f"not valid JSON at line {error.lineno}") from None
    if not isinstance(document, dict):
        return {}
    nested = document.get("mcp")  # as in VS Code's settings
    return nested if isinstance(nested, dict) and "servers" in nested else document


def _table_of_servers(document: dict[str, Json]) -> Json:
    for name in _TABLES:
        if name in document:
            return document[name]
    # A Claude Code plugin's file may be the table itself.
    entries = [entry if isinstance(entry, dict) else {} for entry in document.values()]
    is_table = entries and all(entry.keys() & {"command", "url"} for entry in entries)
    return document if is_table else None


def _workspace(path: Path) -> Path | None:
    """The project that the file belongs to. None for a user's own file, which serves many."""
    folder = Path(os.path.abspath(path)).parent
    if folder.name in _PROJECT_FOLDERS:
        return None if str(folder.parent) == os.path.expanduser("~") else folder.parent
    return folder if path.name == ".mcp.json" else None


class _Variables:
    """Fills in one server's variables, and remembers their values so that they can be masked."""

    def __init__(self, server: str, config: Path, workspace: Path, inputs: Json) -> None:
        self.server, self.config, self.workspace = server, config, workspace.absolute()
        self.used: dict[str, str] = {}
        self.is_gemini = config.name == "settings.json" and config.parent.name != ".vscode"
        self._input_defaults = {
            str(asked.get("id")): str(asked["default"])
            for asked in (inputs if isinstance(inputs, list) else ())
            if isinstance(asked, dict) and "default" in asked
        }
        self._built_in = {
            "workspaceFolder": str(self.workspace),
            "workspaceFolderBasename": self.workspace.name,
            "userHome": os.path.expanduser("~"),
            "pathSeparator": os.sep,
            "/": os.sep,
        }

    def fill(self, text: str) -> str:
        return text if self.config.suffix.lower() == ".toml" else _VARIABLE.sub(self._value, text)

    def require(self, name: str, default: str | None = None) -> str:
        """An unset variable is an error: a server with no key may list only some of its tools."""
        value = os.environ.get(name)
        if not value and default is not None:
            return default
        if value is None:
            server = f"the MCP server {code(self.server)} in {self.config}"
            raise unavailable(f"{server} needs the environment variable {code(name)}")
        self.used[name] = value
        return value

    def _value(self, found: re.Match[str]) -> str:
        scope, name, default, bare = found.groups()
        if bare:
            return self.require(bare) if self.is_gemini else found[0]
        if scope == "input":  # the editor would prompt for it
            return self.require(re.sub(r"\W", "_", name).upper(), self._input_defaults.get(name))
        if not scope and name in self._built_in:
            return self._built_in[name]
        if not scope and name == "CLAUDE_PROJECT_DIR":
            default = str(self.workspace)
        return self.require(name, default)


def _provider(server: _Server, variables: _Variables, seconds: float) -> Provider:
    fill, cwd = variables.fill, variables.workspace / variables.fill(server.cwd or "")
    url = fill(server.http_url or server.url or "")
    if not url and not server.command:
        raise ValueError("it has neither a `command` nor a `url`")
    if server.command and server.type in (None, "stdio"):
        url = ""
    words: tuple[str, ...] = ()
    if not url:  # Cursor allows a whole command line in `command`
        program, *arguments = map(fill, [server.command or "", *server.args])
        words = (program, *arguments) if arguments else command_words(program, cwd)
    stated: Kind = "sse" if server.type == "sse" else "http"
    return Provider(
        "stdio" if not url else stated if server.type or server.http_url else kind_of_url(url),
        seconds,
        words=words,
        cwd=cwd,
        environment=_environment(server, variables),
        url=url,
        headers=_headers(server, variables),
        name=variables.server,
        config=variables.config,
        variables=variables.used,
        only_tools=server.only_tools,
        hidden_tools=server.hidden_tools,
    )


def _environment(server: _Server, variables: _Variables) -> dict[str, str]:
    environment = {}
    if server.env_file:
        text = read_saved_text(variables.workspace / variables.fill(server.env_file))
        environment = {name: value for name, _, value in _ASSIGNMENT.findall(text)}
    for name, value in server.env.items():
        if value is not None:
            environment[name] = (
                variables.fill(value) if isinstance(value, str) else json.dumps(value)
            )
    return environment


def _headers(server: _Server, variables: _Variables) -> dict[str, str]:
    headers = {name: variables.fill(value) for name, value in server.headers.items()}
    headers |= {name: variables.require(held) for name, held in server.env_http_headers.items()}
    if server.bearer_token_env_var:
        headers["Authorization"] = f"Bearer {variables.require(server.bearer_token_env_var)}"
    return {name: value.strip() for name, value in headers.items()}
