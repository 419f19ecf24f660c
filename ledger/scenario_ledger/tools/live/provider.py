"""One program or MCP server to ask for its tools."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Literal

from scenario_ledger.errors import CannotRun
from scenario_ledger.processes import Process
from scenario_ledger.tools.live.masking import Mask, cut_urls
from scenario_ledger.wording import capped, code

Kind = Literal["command", "python", "stdio", "http", "sse"]

LIST_BYTES = 128 * 1024**2


class Unavailable(Exception):
    """A provider gave no list. The message follows its label, and holds no secret."""


def unavailable(why: str) -> CannotRun:
    return CannotRun(
        "tools_unavailable",
        f"{why[:1].upper()}{why[1:]}. Nothing was written, because the tools would have looked "
        "removed. Mend that and run again.",
    )


def kind_of_url(url: str) -> Kind:
    """The transport to try first. Servers of the older one nearly all listen at /sse."""
    return "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"


def command_words(command: str | Sequence[str], cwd: Path) -> tuple[str, ...]:
    """Split a command line, unless it is a program's path with a space in it."""
    if not isinstance(command, str):
        return tuple(command)
    is_one_word = os.path.isfile(cwd / command) or shutil.which(command)
    return (command,) if is_one_word else tuple(shlex.split(command) or [command])


def find_python(cwd: Path) -> str:
    """The project's interpreter: its nearest venv's, else the active one's, else that on PATH."""
    venvs = []
    here = Path(os.path.abspath(cwd))
    for folder in (here, *here.parents):
        venvs += [folder / ".venv", folder / "venv"]
        if (folder / ".git").exists():
            break
    venvs += [Path(active)] if (active := os.environ.get("VIRTUAL_ENV")) else []
    candidates = [*(str(venv / "bin" / "python") for venv in venvs), "python"]
    return next(filter(None, map(shutil.which, candidates)), "python3")


@dataclass(frozen=True, repr=False)
class Provider:
    kind: Kind
    seconds: float
    words: tuple[str, ...] = ()
    cwd: Path = Path()
    environment: Mapping[str, str] = field(default_factory=dict)  # added to ours
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    name: str = ""  # of a Python object, or of a server in a client's config file
    # The rest come from such a file.
    config: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)  # those that were filled in
    only_tools: frozenset[str] | None = None
    hidden_tools: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        if self.config:
            return f"the MCP server {code(self.name)} in {self.config}"
        words = shlex.join(map(self.mask.message, self.words))
        if self.kind == "python":
            return f"the Python object {code(self.name)}, run by {code(words)},"
        shown = code(cut_urls(self.url.partition(" ")[0]) or words)
        return f"the {'command' if self.kind == 'command' else 'MCP server'} {shown}"

    @property
    def name_in_prefix(self) -> str:
        """Models take no other characters in a tool's name."""
        return re.sub(r"[^\w-]", "_", self.name, flags=re.ASCII)

    @cached_property
    def mask(self) -> Mask:
        return Mask({**self.variables, **self.environment}, self.headers, self.url, self.words)

    def offers(self, tool: str) -> bool:
        is_included = self.only_tools is None or tool in self.only_tools
        return is_included and tool not in self.hidden_tools

    def start(self, cancelled: Event, *arguments: str) -> Process:
        if not self.cwd.is_dir():
            raise Unavailable("has a `cwd` that is not a folder")
        try:
            environment = {**os.environ, **self.environment}
            return Process([*self.words, *arguments], self.cwd, environment, cancelled)
        except (OSError, ValueError) as error:
            why = self.mask.message(f"{self.words[0]}: {getattr(error, 'strerror', error)}")
            raise Unavailable(f"could not be started ({why}; no shell runs it)") from None

    def failed(self, what: str, process: Process | None) -> Unavailable:
        if process and (lines := process.errors.masked(self.mask.message)):
            # Python ends on its error, but Node goes on with a stack and its own version.
            errors = [line for line in lines if re.match(r"[\w.]*Error\b", line)]
            what += f" (it last said: {capped((errors or lines)[-1])})"
        return Unavailable(what)

    def timed_out(self, process: Process | None) -> Unavailable:
        return self.failed(f"gave no list within its `timeout` of {self.seconds:g} s", process)
