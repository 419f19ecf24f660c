"""promptfoo's tests: in a config, in files of their own, or as the rows of a CSV file."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from scenario_ledger.model import Call, Json, Layout, ValuePath
from scenario_ledger.suites.dialects.base import (
    Dialect,
    field,
    items,
    loose_key,
)
from scenario_ledger.suites.dialects.needs import (
    Mention,
    Reading,
    numbered,
    reading_of,
)
from scenario_ledger.suites.dialects.promptfoo_asserts import Asserts
from scenario_ledger.suites.syntax.values import value_at

_CONFIG_FIELDS = {"prompts", "providers", "targets", "defaultTest"}
_BY_POSITION = re.compile(r"""\$ref["']?\s*:\s*["']#/(?:tests/)?(\d{1,9})""")
_NAMED_FOR_TOOLS = re.compile("tool|function|call|expect|want", re.IGNORECASE)


class Promptfoo(Dialect):
    layout = Layout("promptfoo")
    lists = (("tests",), ())
    keys = "loose"
    reads_around = True
    needs_config = True
    includes = ("defaultTest",)
    unread_fields = ("scenarios",)
    if_empty = "promptfoo runs one blank test for a config with none"
    _asserts = Asserts(None)

    def within(self, around: Json) -> Self:
        bound = super().within(around)
        bound._asserts = Asserts(around)
        return bound

    def recognises(self, case: dict[str, Json]) -> bool:
        if "testIdx" in case:  # a row of its results
            return False
        asserts = [item for item, _ in items(case, (), "assert") if isinstance(item, dict)]
        return (
            isinstance(case.get("vars"), dict)
            or any("type" in item or "$ref" in item for item in asserts)
            or any(name.startswith(("__expected", "__description")) for name in case)
        )

    def recognises_root(self, root: dict[str, Json]) -> bool:
        groups = (group for group, _ in items(root, (), "scenarios"))
        has_groups = any(isinstance(group, str) or value_at(group, ("tests",)) for group in groups)
        return ("tests" in root or has_groups) and not _CONFIG_FIELDS.isdisjoint(root)

    def read(self, case: Json) -> Reading:
        key = loose_key(value_at(case, self.key_at(case)))
        name = loose_key(field(case, (), "description", "__description")[0])
        return reading_of(key, name or key, self._asserts.mentions(case))

    def mentions(self, case: Json) -> Iterator[Mention]:
        return numbered(self._asserts.mentions(case))

    def shared_mentions(self) -> Iterator[Mention]:
        return self._asserts.shared_mentions()

    def hides_needs(self, case: Json) -> bool:
        return self._asserts.hide_needs(case)

    def key_at(self, case: Json) -> ValuePath:
        for at in (("metadata", "testCaseId"), ("__metadata:testCaseId",)):
            if value_at(case, at):
                return at
        return ("__description",) if "__description" in case else ("description",)

    def reference(self, item: Json) -> str | None:
        if isinstance(item, dict) and "path" in item and item.keys() <= {"path", "config"}:
            item = item["path"]
        elif isinstance(item, dict) and item.keys() == {"$ref"}:
            item = item["$ref"]
        return item.removeprefix("file://") if isinstance(item, str) else None

    def pinned_cases(self, text: Iterable[str]) -> int:
        found = (index for piece in text for index in _BY_POSITION.findall(piece))
        return max(map(int, found), default=-1) + 1

    def argument_lists(self, call: Call) -> Sequence[ValuePath]:
        at = call.arguments_at
        return [(*at[:-1], "ignore"), (*at[:-1], "defaults")] if at else []

    def is_prose(self, case: Json, at: ValuePath) -> bool:
        inside = at[1:] if at[0] == "defaultTest" else at
        if inside[0] != "vars" and (len(at) > 1 or str(at[0]).startswith("__")):
            return False  # neither a variable nor a CSV file's column for one
        name = str(inside[1] if inside[0] == "vars" else at[0])
        prompts = value_at(self.around, ("prompts",))
        default_vars = value_at(self.around, ("defaultTest", "vars"))
        texts = json.dumps([prompts, case.get("vars"), default_vars])
        if re.search(rf"\{{[{{%][^}}]*\b{re.escape(name)}\b", texts):
            return True
        # A prompt in a file is not read, so there the variable's name must speak for it.
        return "file://" in json.dumps(prompts) and not _NAMED_FOR_TOOLS.search(name)


PROMPTFOO = Promptfoo()
