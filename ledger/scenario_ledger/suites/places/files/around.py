"""Renaming in the text around the cases, such as promptfoo's `defaultTest`."""

from collections.abc import Mapping, Sequence
from functools import partial

from scenario_ledger.model import Call, Json, Scenario
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.suites.places.files.reading import config_of
from scenario_ledger.suites.renaming import Renamer, cannot_rename
from scenario_ledger.suites.syntax.values import value_at


def rename_around(parts: Sequence[Part], found: Mapping[str, Scenario], rename: Renamer) -> bool:
    """Give each file the edit to make when it is next written. Returns whether any has one."""
    is_changed = False
    for config in dict.fromkeys(map(config_of, parts)):
        dialect, around = config.dialect, config.dialect.around
        named = (mention.call for mention in dialect.shared_mentions())
        if calls := [call for call in named if rename(around, [call], dialect) != around]:
            config.edits_around.append(partial(_renamed_root, rename, calls, dialect))
            try:
                config.pieces([found[key].content for key in config.keys])
            except ValueError as error:
                raise cannot_rename(
                    f"The name is in the text around the cases of {config.path}, but {error}. "
                    "Change it there by hand, then run this again."
                ) from error
            renamed = dialect.within(rename(around, calls, dialect))
            for part in (part for part in parts if config_of(part) is config):
                part.dialect = renamed
            is_changed = True
    return is_changed


def _renamed_root(rename: Renamer, calls: Sequence[Call], dialect: Dialect, root: Json) -> Json:
    if any(isinstance(value_at(root, (call.tool_at or ())[:1]), str) for call in calls):
        raise ValueError("that is included from another file")
    return rename(root, calls, dialect)
