"""scenarios.json, which the platform reads first and which must follow the folders."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from scenario_ledger.files.input_errors import reading
from scenario_ledger.model import Content, Json, NotAScenario, Record, Scenario
from scenario_ledger.suites.scenario_folder import CODE_FIELDS, DOCUMENT, folder_name
from scenario_ledger.suites.syntax.json_edit import rewrite_json
from scenario_ledger.suites.syntax.json_list import Item, JsonList, render_like
from scenario_ledger.suites.syntax.placement import item_in, noting, placement_of, read_placement
from scenario_ledger.wording import listed


class Index:
    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._items: dict[str, Item] = {}
        self._names: dict[str, str] = {}  # each listed folder, with its scenario's name
        with reading(path):
            self._list = JsonList(text)
            if self._list.lines:
                raise ValueError("the index should be a list")
            for number, (item, entry, _) in enumerate(self._list.scan(), 1):
                if not isinstance(entry, dict):
                    raise ValueError(f"entry {number} should be an object")
                folder = str(entry.get("folder") or entry.get("name")).rpartition("/")[2]
                self._items.setdefault(folder, item)
                self._names.setdefault(folder, str(entry.get("name")))

    def sort(self, folders: Iterable[str]) -> list[str]:
        """Listed folders in the index's order, then the others by name."""
        place = {folder: number for number, folder in enumerate(self._items)}
        return sorted(folders, key=lambda folder: (place.get(folder, len(place)), folder))

    def placement(self, folder: str) -> str | None:
        item = self._items.get(folder)
        return item and placement_of(item, self._list, index_entry=item.text)

    def strays(self, folders: Collection[str], records: Mapping[str, Record]) -> list[str]:
        """The folders that it lists, and that are neither there nor recorded."""
        recorded = {record.name for record in records.values()}
        return [
            folder
            for folder, name in self._names.items()
            if folder not in folders and recorded.isdisjoint((folder, name))
        ]

    def warnings(self, found: Iterable[Scenario], records: Mapping[str, Record]) -> Iterator[str]:
        """Warn of entries and fields that only the index has."""
        by_folder = {folder_name(scenario.content): scenario for scenario in found}
        if strays := self.strays(by_folder, records):
            yield (
                f"{self._path} lists {listed(strays)}, with no folder and no record in the ledger. "
                "The next write of the index leaves them out."
            )
        fields: set[str] = set()
        for folder, scenario in by_folder.items():
            item, record = self._items.get(folder), records.get(scenario.key)
            # An edit may have just taken the field out of the scenario.
            if item and (record is None or record.fingerprint == scenario.fingerprint):
                entry = _without_code(json.loads(item.text))
                fields |= entry.keys() - _entry(folder, scenario.content).keys()
        if fields:
            yield (
                f"{self._path} has {listed(sorted(fields))} where {DOCUMENT} does not. Writing "
                f"the index leaves that out; to keep a field, put it in {DOCUMENT}."
            )

    def text_for(self, contents: dict[str, Content]) -> str:
        """The index of these folders. An entry that is still right keeps its bytes."""
        items = [self._item(folder, content) for folder, content in contents.items()]
        return "".join(self._list.pieces(items))

    def _item(self, folder: str, content: Content) -> Item:
        entry = _entry(folder, content)
        text = content.placement and read_placement(content.placement).index_entry
        item = item_in(self._list, text, content.placement) if text else None
        if item is None:
            return self._list.new_item(entry)
        if _without_code(json.loads(item.text)) == _without_code(entry):
            return item
        return item._replace(text=render_like(entry, item.text))


def with_entry_for(document: Json, content: Content) -> Content:
    """The content with its index entry following a rename, in only the bytes that differ."""
    require_entry(content.placement)
    text = content.placement and read_placement(content.placement).index_entry
    if not text:
        return content
    entry = json.loads(text)
    return noting(content, index_entry=rewrite_json(text, entry, entry | document))


def require_entry(placement: str | None) -> None:
    """Refuse a stored index entry that would break the index."""
    entry = placement and read_placement(placement).index_entry
    if entry and not isinstance(json.loads(entry), dict):
        raise NotAScenario("its index entry is not a JSON object")


def _entry(folder: str, content: Content) -> dict[str, Json]:
    document = json.loads(content.text)
    steps = len(document.get("solution") or ())
    return {**document, "steps": steps, "folder": f"scenarios/{folder}"}


def _without_code(entry: dict[str, Json]) -> dict[str, Json]:
    return {field: value for field, value in entry.items() if field not in CODE_FIELDS}
