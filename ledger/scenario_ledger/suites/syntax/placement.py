"""How an item sat in its list, kept so that a restore gives back the same bytes."""

import json
from collections.abc import Mapping
from functools import lru_cache

from pydantic import BaseModel, Field

from scenario_ledger.model import Content, Json
from scenario_ledger.suites.syntax.base import json_text
from scenario_ledger.suites.syntax.json_list import Item, JsonList

_PLACE_NOTES = {
    "file": str,  # in a suite of several, from the suite's folder
    "mode": int,  # of a file that is one case
    "list": str,  # the --cases that it was found with
    "after": int,  # how many references to other files stand before it
    "key": str,  # the one that it was given, having none of its own
}
_NOTE_TYPES = _PLACE_NOTES | {"syntax": str, "source": str, "above": int, "bare": list}


class Placement(BaseModel, frozen=True):
    """In a JSON list. The other syntaxes keep a case's `source`, its own text in the file."""

    lead: str = Field(pattern=r"^[ \t\r\n]*$")
    separator: str | None = Field(pattern=r"^[ \t\r\n]*[,\r\n]$")
    lines: bool
    newline: str | None = Field(pattern=r"^\r?\n$")
    index_entry: str | None = None


def placement_of(item: Item, within: JsonList, *, index_entry: str | None = None) -> str:
    return _dump(item.lead, item.separator, within.lines, within.newline, index_entry)


def item_in(within: JsonList, text: str, placement: str | None) -> Item | None:
    """The item as it sat, or None if it never sat in a list of this kind."""
    then = read_placement(placement) if placement and "lead" in notes_of(placement) else None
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


@lru_cache(maxsize=64)
def notes_of(placement: str | None) -> Mapping[str, Json]:
    """A placement's fields. A syntax has its own, and a place adds such as the case's file."""
    notes = json.loads(placement) if placement else {}
    if not isinstance(notes, dict):
        raise ValueError("its placement is not a JSON object")
    for name, kind in _NOTE_TYPES.items():
        if name in notes and not isinstance(notes[name], kind):
            raise ValueError(f"its placement has a wrong `{name}`")
    return notes


def noting(content: Content, **notes: str | int | None) -> Content:
    """The content with these notes in its placement. None removes one."""
    return Content(content.text, content.files, _noting(content.placement, **notes))


def with_notes_of(content: Content, other: Content) -> Content:
    """The content with the notes that a place made on `other`."""
    notes = notes_of(other.placement)
    return noting(content, **{name: notes.get(name) for name in _PLACE_NOTES})


@lru_cache(maxsize=64)
def _noting(placement: str | None, **notes: str | int | None) -> str | None:
    old = notes_of(placement)
    if all(old.get(name) == note for name, note in notes.items()):
        return placement
    merged = {**old, **notes}
    own = {name: note for name, note in merged.items() if name not in _PLACE_NOTES}
    # In one order, so that equal notes are equal text.
    own |= {name: merged[name] for name in _PLACE_NOTES if merged.get(name) is not None}
    return json_text(own) if own else None
