"""Putting a tool or sub-goal back in a harness folder."""

import os
from collections.abc import Callable
from pathlib import Path

from scenario_ledger.edits.declarations import declare
from scenario_ledger.edits.declared_tool import spelled_like
from scenario_ledger.errors import CannotRun
from scenario_ledger.model import CapabilityKind
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.results import DeclareResult
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import PastDefinition, SuiteReader
from scenario_ledger.store.snapshot import lags, read_ledger
from scenario_ledger.suites.places.harness_paths import harness_paths
from scenario_ledger.suites.suite import Suite
from scenario_ledger.tools.definitions import unwrapped
from scenario_ledger.tools.lists import CapabilityList, read_capabilities
from scenario_ledger.wording import code, did_you_mean


def declare_tool(
    suite: StrPath | Suite,
    name: str,
    *,
    source: CapabilityList | None = None,
    ledger: StrPath | None = None,
) -> DeclareResult:
    """Add a tool to the contract: from the tool list `source`, else as the ledger last had it."""
    return _declare("tool", suite, name, source, ledger)


def declare_sub_goal(
    suite: StrPath | Suite,
    name: str,
    *,
    source: CapabilityList | None = None,
    ledger: StrPath | None = None,
) -> DeclareResult:
    """Add a sub-goal to the catalogue: from `source`, else as the ledger last had it."""
    return _declare("sub_goal", suite, name, source, ledger)


def _declare(
    kind: CapabilityKind,
    suite: StrPath | Suite,
    name: str,
    source: CapabilityList | None,
    ledger: StrPath | None,
) -> DeclareResult:
    suite = suite if isinstance(suite, Suite) else Suite(suite)
    noun = kind.replace("_", "-")
    if os.path.isfile(suite.path):
        raise CannotRun(
            "not_a_harness",
            f"{suite.path} is one file, not a harness folder. Add {code(name)} to the "
            f"--{noun}s file and rebuild.",
        )
    paths = harness_paths(Path(suite.path))
    target = paths.contract if kind == "tool" else paths.catalogue
    declared = read_capabilities(target, kind) if target.exists() else {}
    if source is None and name in declared:
        return DeclareResult(name=name, file=str(target), changed=False, from_version=None)
    recorded = _last_definitions(kind, suite, ledger)
    offered = (
        {known: past.definition for known, past in recorded.items()}
        if source is None
        else read_capabilities(source, kind)
    )
    if name not in offered:
        where, way_on = (
            ("The ledger", " Pass a list that defines it with --from FILE.")
            if source is None
            else ("The --from list", "")
        )
        raise CannotRun(
            "capability_not_found",
            f"{where} has no {noun} {code(name)}.{did_you_mean(name, offered)}{way_on}",
        )
    definition = offered[name]
    if kind == "tool" and (source is not None or unwrapped(definition) is not definition):
        others = list(declared.values()) or [past.definition for past in recorded.values()]
        definition = spelled_like(others, target, definition)
    changed = declare(target, kind, definition, _came_after(name, recorded))
    from_version = recorded[name].version if source is None else None
    return DeclareResult(name=name, file=str(target), changed=changed, from_version=from_version)


def _last_definitions(
    kind: CapabilityKind, suite: Suite, ledger: StrPath | None
) -> dict[str, PastDefinition]:
    if not ((path := find_ledger(ledger)).exists() or lags(path)):
        return {}
    with read_ledger(ledger, ask_tools=False) as store:
        history = SuiteReader(store, identify(store, suite).name).definitions(kind)
    return {past.name: past for past in history}


def _came_after(name: str, recorded: dict[str, PastDefinition]) -> Callable[[str], bool]:
    return lambda other: (
        name in recorded
        and other in recorded
        and recorded[other].position > recorded[name].position
    )
