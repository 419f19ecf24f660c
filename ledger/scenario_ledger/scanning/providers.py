"""Where the source takes in tools that it does not name: from a server, or from a dependency."""

import re

from scenario_ledger.scanning.outline import word_set, words
from scenario_ledger.scanning.project import File

_CLIENT = re.compile(
    rb"(?:mcp_?(?:client|toolset|tools?|workbench|server(?:stdio|sse|streamable|http|adapter))\w*"
    rb"|(?:stdio|sse|streamable_?http)_?client\w*|from_mcp)(?:\.\w+)?\(|mcp_?servers[\"']? ?[:=]"
)
_IMPORT = re.compile(
    rb"^\s*from (?P<module>\w[\w.]*) import (?P<names>\([^)]*|.*)"
    rb"""|^import (?P<members>[\w\s{},]+) from ["'](?P<package>@?\w[^"']*)""",
    re.MULTILINE,
)
_NO_IMPORT = re.compile(rb"#.*|//.*|\bas \w+")
_BUNDLE = word_set("tools toolkit toolset")
# What a framework offers to make one with, as in `from langchain_core.tools import BaseToolkit`.
_FOR_MAKING = _BUNDLE | word_set("base abstract function create define bind combined filtered")


def providers_in(file: File, own_names: frozenset[str]) -> list[str]:
    """`own_names` are the project's folders and modules, which are no dependencies.

    One tool that is imported does not count, since its name then stands in the source.
    """
    providers = [client.decode() for client in _CLIENT.findall(file.lowered)]
    for found in _IMPORT.finditer(file.data) if b"tool" in file.lowered else ():
        module = (found["module"] or found["package"]).decode(errors="replace")
        if re.split(r"[./]", module)[0] not in own_names:
            imported = _NO_IMPORT.sub(b"", found["names"] or found["members"] or b"")
            for name in map(bytes.decode, re.findall(rb"\w+", imported)):
                said = words(name)
                if _BUNDLE.intersection(said[-1:]) and not _FOR_MAKING.issuperset(said):
                    providers.append(name)
    return providers
