"""One program or MCP server to ask for its tools."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from threading import Event
from typing import Literal

from scenario_ledger.errors import CannotRun
from scenario_ledger.processes import Process
from scenario_ledger.tools.live.masking import Mask, cut_urls
from scenario_ledger.wording import capped, code

Kind = Literal["command", "stdio", "http", "sse"]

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


@dataclass(frozen=True, repr=False)
class Provider:
    kind: Kind
    seconds: float
    words: tuple[str, ...] = ()
    cwd: Path = Path()
    environment: Mapping[str, str] = field(default_factory=dict)  # added to ours
    url: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)
    # The rest come from a client's config file.
    name: str = ""
    config: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict)  # those that were filled in
    only_tools: frozenset[str] | None = None
    hidden_tools: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        if self.config:
            return f"the MCP server {code(self.name)} in {self.config}"
        words = shlex.join(map(self.mask.message, self.words))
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

    def start(self, cancelled: Event) -> Process:
        if not self.cwd.is_dir():
            raise Unavailable("has a `cwd` that is not a folder")
        try:
            return Process(self.words, self.cwd, {**os.environ, **self.environment}, cancelled)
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
