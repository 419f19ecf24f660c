"""One program or MCP server to ask for its tools."""

import os
import re
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Literal

from scenario_ledger.tools.live.masking import Mask, cut_urls
from scenario_ledger.wording import capped, code

Kind = Literal["command", "stdio", "http", "sse"]

_SUPERVISOR = Path(__file__).with_name("supervisor.py")
_TAIL_BYTES = 64 * 1024


class Unavailable(Exception):
    """A provider gave no list. The message follows its label, and holds no secret."""


def kind_of_url(url: str) -> Kind:
    """Servers of the older transport nearly all listen at /sse."""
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

    def supervised_words(self) -> list[str]:
        words = [os.path.expanduser(self.words[0]), *self.words[1:]]
        if os.name != "posix":
            return words
        return [sys.executable, "-I", "-S", str(_SUPERVISOR), str(os.getpid()), *words]

    def whole_environment(self) -> dict[str, str]:
        return {**os.environ, **self.environment}

    def failed(self, what: str, errors: IO[bytes] | None = None) -> Unavailable:
        """`errors` is the program's standard error, whose last line is most often the cause."""
        if errors:
            errors.seek(max(errors.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            tail = self.mask.message(errors.read(_TAIL_BYTES).decode(errors="replace")).strip()
            if tail:
                what += f" (it last said: {capped(_telling_line(tail))})"
        return Unavailable(what)

    def timed_out(self, errors: IO[bytes] | None) -> Unavailable:
        return self.failed(f"gave no list within its `timeout` of {self.seconds:g} s", errors)


def _telling_line(text: str) -> str:
    """Python ends on its error, but Node goes on with a stack and its own version."""
    lines = [line.strip() for line in text.splitlines()[-30:]]
    return next((line for line in reversed(lines) if re.match(r"[\w.]*Error\b", line)), lines[-1])
