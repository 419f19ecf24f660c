"""A suite in one JSON or JSON Lines file."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.files.input_errors import reading
from scenario_ledger.files.tree import File, Tree
from scenario_ledger.files.writing import replace_file, temporary_for
from scenario_ledger.model import Content, Json, Layout, NotAScenario, Record, Scenario, sha256
from scenario_ledger.suites.dialects import dialect_of, recognise_file
from scenario_ledger.suites.places.base import UNREADABLE, Place, Recalled, unreadable
from scenario_ledger.suites.syntax.json_list import Item, JsonList, find_list
from scenario_ledger.suites.syntax.placement import item_in, placement_of
from scenario_ledger.wording import code


class FilePlace(Place):
    def __init__(self, path: Path, chosen: Layout | None, recalled: Recalled, tree: Tree) -> None:
        recorded = recalled.layout
        self._path = path
        with reading(path):
            text = tree.text(path)
            layout = chosen or recorded
            dialect = dialect_of(layout) if layout else recognise_file(text, path)
            super().__init__(str(path), dialect, recalled)
            lists = self.dialect.lists
            at = next((where for where in lists if find_list(text, where)), lists[-1])
            self._list = JsonList(text, at, blank_is_empty=bool(recorded and recorded.lines))
            self.layout = self.layout and self.layout._replace(lines=self._list.lines)
            # The same bytes read the same way, so only what changed is parsed and checked.
            same_way = recalled.records.values() if self.layout == recorded else ()
            self._read({record.digest: record for record in same_way if record.state == "live"})
            if at and (
                twins := [p[0] for p in lists if p != at and p and self._list.remainder.get(p[0])]
            ):
                raise ValueError(f"it has cases under both {code(at[0])} and {code(twins[0])}")
        self._recall_first_separator()

    def write(self, scenarios: Sequence[Scenario]) -> None:
        if list(scenarios) != list(self.scenarios.values()):
            items = [self._item(scenario.content) for scenario in scenarios]
            replace_file(self._path, self._list.pieces(items), self.require_unchanged)

    def is_unchanged(self) -> bool:
        as_read = map(str.encode, self._list.pieces(self._list.items))
        with reading(self._path), open(self._path, "rb") as file:
            return all(file.read(len(piece)) == piece for piece in as_read) and not file.read(1)

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        items = [self._item(scenario.content) for scenario in scenarios]
        return {self._path: File("".join(self._list.pieces(items)).encode())}

    def leftovers(self) -> list[Path]:
        temporary = temporary_for(self._path)
        return [temporary] if os.path.exists(temporary) else []

    def _read(self, known: Mapping[str, Record]) -> None:
        offsets: list[int] = []

        def place_of(index: int) -> str:
            return f"scenario {index + 1}, line {self._list.line_at(offsets[index])}"

        def recall(text: str) -> Record | None:
            return known.get(sha256(text)) if known else None

        for index, (item, document, offset) in enumerate(self._list.scan(recall)):
            offsets.append(offset)
            content = Content(item.text, None, placement_of(item, self._list))
            if isinstance(document, Record):
                scenario = document.with_content(content)
            else:
                try:
                    scenario = self.identify(content, document)
                except UNREADABLE as error:
                    raise unreadable(f"{self.label}, {place_of(index)}", error) from error
            self._add(scenario, place_of)

    def _recall_first_separator(self) -> None:
        """The first item shows none, but needs its own again if one is restored ahead of it."""
        first = next(iter(self.scenarios.values()), None)
        record = first and self._recalled.records.get(first.key)
        if first and record and record.digest == first.digest:
            with suppress(NotAScenario, ValueError):
                then = item_in(self._list, "", self._recalled.content(record).placement)
                if then and then.separator:
                    item = self._list.items[0]._replace(separator=then.separator)
                    content = Content(item.text, None, placement_of(item, self._list))
                    self.scenarios[first.key] = first._replace(content=content)

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        item = item_in(self._list, content.text, content.placement) or self._list.new_item(document)
        return Content(item.text, None, placement_of(item, self._list)), document

    def _item(self, content: Content) -> Item:
        return item_in(self._list, content.text, content.placement) or Item(content.text)
