"""Matching a name in a case to a tool, allowing for a prefix that is added at run time."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from scenario_ledger.scanning.outline import folded

# `mcp__server__tool`, `server.tool`, `server/tool`, `server:tool`
_PREFIX = re.compile(r".*(?:__|[./:])(?=.)")
_SEPARATOR = re.compile(r"__|[_./:-]")


def unprefixed(name: str) -> str:
    return _PREFIX.sub("", name, count=1)


def splits(name: str) -> Iterator[tuple[str, str]]:
    """Each way to read a name as a prefix and the rest."""
    for separator in _SEPARATOR.finditer(name):
        if separator.start() and separator.end() < len(name):
            yield name[: separator.start()], name[separator.end() :]


class ToolNames:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_folded = {folded(name): name for name in self._names}

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def meant_by(self, name: str) -> str | None:
        """The tool that this surely is."""
        if name in self._names:
            return name
        if (bare := unprefixed(name)) in self._names:
            return bare
        rests = (rest for _, rest in splits(name) if name.startswith("mcp_"))
        return next((rest for rest in rests if rest in self._names), None)

    def spelled_like(self, name: str) -> str | None:
        """The tool whose name differs only in case and separators."""
        return self._by_folded.get(folded(unprefixed(name))) or self._by_folded.get(folded(name))

    def matching(self, name: str) -> list[str]:
        """The tools that a name or a glob may stand for."""
        if "*" in name:
            return [one for one in self._names if name.strip("*") and fnmatchcase(one, name)]
        rests = (rest for _, rest in splits(name) if rest in self._names and not rest.isalpha())
        found = self.meant_by(name) or self.spelled_like(name) or next(rests, None)
        return [found] if found else []
