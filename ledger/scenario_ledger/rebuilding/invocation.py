"""Options spelled as flags, which a printed command repeats so that it acts as this call does."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.sources import ToolSource, sources_in
from scenario_ledger.wording import Invocation

_SPELLINGS = {"name": "suite", "format": "suite-format", "provided_tools": "provided-tool"}
_NOT_REPEATED = ("path", "dry_run", "strict", "flags")


def invocation_of(suite: Suite | MemorySuite, options: RebuildOptions) -> Invocation:
    if isinstance(suite, MemorySuite):
        return Invocation(None)
    flags = options.get("flags")
    return Invocation(
        os.fspath(suite.path), as_flags({**options, **asdict(suite)}) if flags is None else flags
    )


def as_flags(options: Mapping[str, Any]) -> list[str]:
    """Options of a rebuild, and fields of a `Suite`, as words of a command line.

    A value that no flag can spell, such as a function or a list of definitions, is left out.
    """
    words = []
    for name, given in options.items():
        flag = "--" + _SPELLINGS.get(name, name.replace("_", "-"))
        for value in () if name in _NOT_REPEATED else _values(name, given):
            words += [flag] if value is True else [flag, str(value)]
    return words


def _values(name: str, value: Any) -> Iterator[object]:
    if isinstance(value, str | os.PathLike | int | float):
        yield from [value] * (value is not False)
    elif name == "provided_tools":
        yield from value or ()
    elif name in ("tools", "sub_goals") and isinstance(value, list | tuple | ToolSource):
        texts = {one: one.path or getattr(one, one.kind) for one in sources_in(value) or ()}
        if all(_is_spelled(source, text) for source, text in texts.items()):
            yield from texts.values()


def _is_spelled(source: ToolSource, text: object) -> bool:
    is_text = isinstance(text, str | os.PathLike)
    return is_text and not source.prefix and ToolSource.parse(str(text)).kind == source.kind
