"""How an item sat in its list, kept so that a restore gives back the same bytes."""

import json
from functools import lru_cache

from pydantic import BaseModel, Field

from scenario_ledger.suites.syntax.json_list import Item, JsonList


class Placement(BaseModel, frozen=True):
    lead: str = Field(pattern=r"^[ \t\r\n]*$")
    separator: str | None = Field(pattern=r"^[ \t\r\n]*[,\n]$")
    lines: bool
    newline: str | None = Field(pattern=r"^\r?\n$")
    index_entry: str | None = None


def placement_of(item: Item, within: JsonList, *, index_entry: str | None = None) -> str:
    return _dump(item.lead, item.separator, within.lines, within.newline, index_entry)


def item_in(within: JsonList, text: str, placement: str | None) -> Item | None:
    """The item as it sat, or None if it never sat in a list of this kind."""
    then = read_placement(placement) if placement else None
    if then is None or then.lines != within.lines:
        return None
    item = Item(text, then.lead, then.separator)
    if then.newline and within.newline and then.newline != within.newline:
        # The file's line ends were converted while it was away, as a git checkout may do.
        text, lead, separator = ((s or "").replace(then.newline, within.newline) for s in item)
        return Item(text, lead, separator or None)
    return item


@lru_cache(maxsize=64)
def read_placement(text: str) -> Placement:
    return Placement.model_validate_json(text)


@lru_cache(maxsize=64)
def _dump(*fields: str | bool | None) -> str:
    return json.dumps(dict(zip(Placement.model_fields, fields, strict=True)), ensure_ascii=False)
