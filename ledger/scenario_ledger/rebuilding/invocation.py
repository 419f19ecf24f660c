"""The flags that a printed command must repeat to act as this call does."""

import os
from collections.abc import Iterable, Iterator

from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.sources import ToolSource, sources_in
from scenario_ledger.wording import Invocation


def invocation_of(suite: Suite | MemorySuite, options: RebuildOptions) -> Invocation:
    if isinstance(suite, MemorySuite):
        return Invocation(None)
    flags = options.get("flags")
    return Invocation(os.fspath(suite.path), [*_flags(suite, options)] if flags is None else flags)


def _flags(suite: Suite, options: RebuildOptions) -> Iterator[str]:
    """A value that no flag can spell, such as a function or a list of tools, is left out."""
    of_suite = {
        "suite": suite.name,
        "suite_format": suite.format,
        "cases": suite.cases,
        "key": suite.key,
        "calls": suite.calls,
        "any_of": suite.any_of,
        "forbids": suite.forbids,
    }
    for name, value in {**options, **of_suite}.items():
        flag = "--" + name.replace("_", "-")
        if name in ("dry_run", "strict") or value is False:
            continue
        if value is True:
            yield flag
        elif isinstance(value, str | os.PathLike | int | float):
            yield from (flag, str(value))
        elif name == "provided_tools":
            yield from _repeated("--provided-tool", options.get("provided_tools") or ())
        elif name == "tools" and isinstance(value, list | tuple | ToolSource):
            sources = sources_in(value) or []
            if not any(source.is_live or source.prefix for source in sources):
                yield from _repeated(flag, (source.path for source in sources))


def _repeated(flag: str, values: Iterable[object]) -> Iterator[str]:
    return (word for value in values for word in (flag, str(value)))
