"""Reading and changing a value inside a case, by its path."""

import json
from collections.abc import Callable

from scenario_ledger.model import Json, ValuePath
from scenario_ledger.suites.syntax.json_edit import rewrite_json


def value_at(value: Json, path: ValuePath) -> Json:
    """None if nothing is there."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            value = value[step]
        else:
            return None
    return value


def changed_at(value: Json, path: ValuePath, change: Callable[[Json], Json]) -> Json:
    """A copy with one value changed or one field added. What is off the path is shared."""
    if not path:
        return change(value)
    copy = value.copy()
    copy[path[0]] = changed_at(value_at(value, path[:1]), path[1:], change)
    return copy


def changed_fields(held: Json, change: Callable[[dict[str, Json]], dict[str, Json]]) -> Json:
    """Change an object, which may be null, or JSON inside a string as OpenAI's arguments are."""
    if not isinstance(held, str):
        changed = change(held or {})
        return changed if changed or held else held
    text = held if held.strip() else "{}"
    fields = json.loads(text)
    changed = change(fields or {})
    return held if changed == (fields or {}) else rewrite_json(text, fields, changed)
