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
_MANY = word_set("tools toolkit toolkits")
# What a framework offers to make a tool with, as in `from crewai.tools import BaseTool`.
_FOR_MAKING = word_set(
    "tool tools toolkit toolset base structured dynamic function create define context node as "
    "type error exception runtime injected arg call id state metadata agent result"
)


def providers_in(file: File, own_names: frozenset[str]) -> list[str]:
    """`own_names` are the project's folders and modules, which are no dependencies."""
    providers = [client.decode() for client in _CLIENT.findall(file.lowered)]
    for found in _IMPORT.finditer(file.data) if b"tool" in file.lowered else ():
        module = (found["module"] or found["package"]).decode(errors="replace")
        if re.split(r"[./]", module)[0] not in own_names:
            for name in map(bytes.decode, re.findall(rb"\w+", found["names"] or found["members"])):
                said = words(name)
                if _MANY.intersection(words(module) + said) and not _FOR_MAKING.issuperset(said):
                    providers.append(name)
    return providers
