"""Which missing tools were probably renamed, and to what."""

from collections.abc import Sequence
from typing import NamedTuple

from scenario_ledger.model import Json


class Tool(NamedTuple):
    name: str
    description: str
    schema: Json
    version: int  # when a missing tool went, or when a present one arrived


class RenameHint(NamedTuple):
    old: str  # both names hold one `*` if many tools were renamed alike
    new: str
    arguments: dict[str, Json]  # to add to each call, where several tools went into one
    tools: tuple[str, ...]  # the missing tools that it covers


def likely_renames(missing: Sequence[Tool], present: Sequence[Tool]) -> list[RenameHint]:
    return [
        RenameHint(old.name, new.name, {}, (old.name,))
        for old in missing
        for new in present
        if new.version >= old.version and old.description and old[1:3] == new[1:3]
    ]
