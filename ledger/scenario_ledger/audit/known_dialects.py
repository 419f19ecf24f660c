"""For `scan`: a file in a known dialect is read as a rebuild reads it, and not by its slots."""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.model import Needs
from scenario_ledger.scanning.cases import Case, Need, is_results
from scenario_ledger.scanning.demands import Demand
from scenario_ledger.scanning.outline import Kind, Node
from scenario_ledger.scanning.paths import Role
from scenario_ledger.scanning.project import File, Project
from scenario_ledger.suites.places.stored import NOTHING_STORED
from scenario_ledger.suites.suite import Suite, open_place

# No file of a known dialect names a tool without one of these.
_WORDS = (b"tool", b"function", b"action")
_ADK_TEST = ".test.json"


def with_known_dialects(cases: list[Case], project: Project) -> list[Case]:
    """The slots' reading stays where it finds more, as in a promptfoo test's own variables."""
    by_file: dict[File, list[Case]] = defaultdict(list)
    for case in cases:
        by_file[case.file].append(case)
    done: set[File] = set()
    # A config comes before the files that it refers to.
    for file in sorted(project.files, key=lambda file: "config" not in file.path):
        is_meant = file.role is Role.EVAL or file.path.endswith(_ADK_TEST)
        is_likely = file in by_file or (is_meant and not file.problem)
        if file.language or file in done or not is_likely:
            continue
        if not any(word in file.lowered for word in _WORDS) or is_results(file):
            continue
        for home, read in _read(file, project).items():
            done.add(home)
            if _needs_in(read) >= max(_needs_in(by_file.get(home, [])), 1):
                by_file[home] = read
    return [case for file in sorted(by_file, key=lambda file: file.path) for case in by_file[file]]


def _needs_in(cases: list[Case]) -> int:
    return sum(any(need.demand is not Demand.OPTIONAL for need in case.needs) for case in cases)


def _read(file: File, project: Project) -> dict[File, list[Case]]:
    found: dict[File, list[Case]] = defaultdict(list)
    try:
        place = open_place(Suite(project.root / file.path), NOTHING_STORED)
    except LedgerError:
        return {}
    lines: dict[File, list[bytes]] = {}
    for key, scenario in place.scenarios.items():
        path, line = place.locate(key) or (project.root / file.path, 1)
        relative = Path(os.path.relpath(path, project.root)).as_posix()
        if not relative.startswith("../") and (home := project.file(relative)):
            text = lines[home] = lines.get(home) or home.data.split(b"\n")
            needs = tuple(_needs(scenario.needs, text, line or 1))
            found[home].append(Case(home, Node(Kind.RECORD, "", line or 1), key, "", needs, ()))
    return found


def _needs(needs: Needs, lines: list[bytes], start: int) -> Iterator[Need]:
    def need(tool: str, demand: Demand, choice: int | None = None) -> Need:
        numbers = range(start, len(lines) + 1)
        line = next((number for number in numbers if tool.encode() in lines[number - 1]), start)
        return Need(tool, demand, choice, line)

    yield from (need(tool, Demand.REQUIRED) for tool in needs.tools)
    for choice, tools in enumerate(needs.any_of, 1):
        yield from (need(tool, Demand.ONE_OF, choice) for tool in tools)
    yield from (need(tool, Demand.FORBIDDEN) for tool in needs.forbids)
