"""Writing one definition into a contract or a sub-goal catalogue."""

from collections.abc import Callable
from pathlib import Path

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import DISK
from scenario_ledger.files.writing import replace_file
from scenario_ledger.model import CapabilityKind, Json
from scenario_ledger.suites.syntax.json_list import JsonList, find_list, render_like
from scenario_ledger.tools.definitions import unwrapped


def declare(
    path: Path, kind: CapabilityKind, definition: Json, comes_after: Callable[[str], bool]
) -> bool:
    """Replace the entry of that name, or insert one before the first that `comes_after` it."""
    field = f"{kind}s"
    text = DISK.text(path) if path.exists() else f'{{\n  "{field}": []\n}}\n'
    with reading(path):
        entries = JsonList(text, () if find_list(text, ()) else (field,))
        values = [value for _, value, _ in entries.scan()]
    names = [value if isinstance(value, str) else unwrapped(value).get("name") for value in values]
    items = list(entries.items)
    if definition["name"] in names:
        at = names.index(definition["name"])
        if values[at] == definition:
            return False
        items[at] = items[at]._replace(text=render_like(definition, items[at].text))
    else:
        at = next((at for at, name in enumerate(names) if name and comes_after(name)), len(names))
        new = entries.new_item(definition)
        if at == 0 and items:  # the space after the bracket stays with whichever is first
            new, items[0] = items[0]._replace(text=new.text), new._replace(text=items[0].text)
        items.insert(at, new)
    replace_file(path, entries.pieces(items))
    return True
