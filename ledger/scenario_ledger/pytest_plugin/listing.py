"""The plugin's child process. It prints each scenario of the settings' suites as a `Listed`."""

import gc
import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from scenario_ledger.errors import LedgerError
from scenario_ledger.likeness import texts_in
from scenario_ledger.model import Json
from scenario_ledger.rebuilding.live import Live, open_live
from scenario_ledger.scanning.outline import Kind
from scenario_ledger.settings import read_settings
from scenario_ledger.suites.dialects.code import CODE
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.stored import document_of
from scenario_ledger.tools.sources import read_tools

if TYPE_CHECKING:  # they load the parsers
    from scenario_ledger.scanning.cases import Case
    from scenario_ledger.scanning.constants import Constants
    from scenario_ledger.suites.places.code import CodePlace


def scenarios() -> Iterator[Json]:
    asked: dict[str, Json] = {}
    for one in read_settings():
        options = one.options
        if tools := options.get("tools"):
            if repr(tools) not in asked:
                asked[repr(tools)] = read_tools(tools)
            options = options | {"tools": asked[repr(tools)]}
        with open_live(one.suite, options) as (inputs, live):
            yield from _of_suite(inputs.place, live)


def _of_suite(place: Place, live: Live) -> Iterator[Json]:
    homes = {key: place.home(scenario.content) for key, scenario in place.scenarios.items()}
    sizes = Counter(homes.values())
    paths = {home: os.path.realpath(home) for home in sizes}
    for key, scenario in place.scenarios.items():
        if place.dialect is not CODE:
            values, scope = {*texts_in(document_of(scenario.content))}, ""
        elif (case := cast("CodePlace", place).cases.get(key)) and case.file.path.endswith(".py"):
            values, scope = _in_python(case, cast("CodePlace", place).constants)
        else:
            continue
        where = paths[homes[key]], sizes[homes[key]] == 1 and place.dialect is not CODE
        yield [live.suite, key, scenario.name, live.dropped.get(key), *where, [*values], scope]


def _in_python(case: "Case", constants: "Constants") -> tuple[set[str], str]:
    """The values that a test would be passed, and the class or function that the case is in."""
    chain = [case.node, *case.node.ancestors()]
    definitions = [one for one in chain if one.kind in (Kind.FUNCTION, Kind.CLASS) and one.text]
    scope = ".".join(one.text for one in reversed(definitions))
    is_in_a_test = bool(definitions) and definitions[0].text.startswith(("test", "Test"))
    is_in_a_decorator = any(one.parent and one in one.parent.decorators for one in chain)
    if is_in_a_test and definitions[0].kind is Kind.FUNCTION and not is_in_a_decorator:
        return set(), scope
    parts = case.node.arguments if case.node.last_name == "param" else [case.node]
    nodes = (one for part in parts for one in part.walk() if one.kind in (Kind.STRING, Kind.NAME))
    texts = (one.text if one.text.isdigit() else constants.text(one, case.file) for one in nodes)
    return {*filter(None, texts)}, scope if is_in_a_test else ""


if __name__ == "__main__":
    gc.disable()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a tool server is stopped too
    try:
        print(json.dumps(list(scenarios())))
    except LedgerError as error:
        sys.exit(error.message)
