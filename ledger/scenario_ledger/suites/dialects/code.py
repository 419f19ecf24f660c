"""The document that stands for a case in source code.

`code` is the case's tokens without its name, so it is the same however the source is formatted.
"""

from collections.abc import Iterator

from scenario_ledger.model import Json, Layout, NotAScenario, ValuePath
from scenario_ledger.suites.dialects.base import Dialect, loose_key
from scenario_ledger.suites.dialects.needs import Mention, Reading
from scenario_ledger.tool_text import tool_name


class Code(Dialect):
    layout = Layout("code")
    keys = "loose"

    def recognises(self, case: dict[str, Json]) -> bool:
        return case.keys() >= {"name", "prompt", "code", "tools", "any_of", "forbids"}

    def read(self, case: Json) -> Reading:
        if not self.recognises(case):
            raise NotAScenario("it was not read from source code")
        key = loose_key(case["name"])
        tools, forbids = ([*map(tool_name, case[field])] for field in ("tools", "forbids"))
        groups = [tuple(map(tool_name, group)) for group in case["any_of"]]
        return Reading(key, key, tools, (), groups, forbids)

    def mentions(self, case: Json) -> Iterator[Mention]:
        """None: no argument is read from code, and nothing is renamed in it."""
        return iter(())

    def key_at(self, case: Json) -> ValuePath:
        return ("name",)


CODE = Code()
