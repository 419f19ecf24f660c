"""The interface of a suite format: where its scenarios are, and how to read one."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from scenario_ledger import limits
from scenario_ledger.model import Call, Json, Layout, NotAScenario
from scenario_ledger.suites.syntax.json_list import ListPath

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


class Reading(NamedTuple):
    key: str
    name: str
    calls: list[Call]
    sub_goals: Sequence[str] = ()


class Dialect(NamedTuple):
    layout: Layout
    lists: tuple[ListPath, ...]  # where the scenarios may be; () is the root
    recognises: Callable[[dict[str, Json]], bool]
    read: Callable[[Json], Reading]


class InvalidKey(NotAScenario):
    pass


def key_text(value: Json, field: str) -> str:
    """A key exactly as written. A JSON number counts by its value."""
    if type(value) in (int, float):
        value = str(value)
    if value is None or (isinstance(value, str) and not value.strip()):
        raise InvalidKey(f"it has no key: `{field}` is absent, null or empty")
    if not isinstance(value, str):
        raise InvalidKey(f"its key, `{field}`, is neither text nor a number")
    if len(value) > limits.KEY_CHARACTERS:
        raise NotAScenario(f"its key is over the limit of {limits.KEY_CHARACTERS:,} characters")
    if _UNSTORABLE.search(value):
        raise InvalidKey("its key holds a NUL or half of a surrogate pair")
    return value
