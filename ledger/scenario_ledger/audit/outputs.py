"""Keeping `-o` off a suite and its tool list, whose paths other commands take."""

import os
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import CannotRun, LedgerError
from scenario_ledger.model import CapabilityKind, Layout
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.past import presence
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import read_file
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.places.harness_paths import harness_paths
from scenario_ledger.suites.suite import is_harness, is_part_of
from scenario_ledger.tools.lists import read_capabilities


def refuse_as_output(output: StrPath, ledger: Path, *, may_hold_tools: bool = False) -> None:
    """Refuse any part of a suite that the ledger knows, and a file that lists its capabilities."""
    if not ledger.exists():
        return
    with read_file(ledger) as store:
        for head in suite_heads(store).values():
            if head.path:
                refuse_part_of(output, head.label(ledger), head.layout)
        if not may_hold_tools and _lists_capabilities(store, output):
            raise refused_output(output, "the tool list or the sub-goals of a suite")


def refuse_part_of(output: StrPath, suite: StrPath, layout: Layout | None = None) -> None:
    if os.path.realpath(output) == os.path.realpath(suite):
        raise refused_output(output, "a suite")
    if is_harness(suite):  # the rest of its folder is free, and is where a dropped.json goes
        target = Path(os.path.realpath(output))
        is_part = any(target.is_relative_to(part.resolve()) for part in harness_paths(Path(suite)))
    else:
        is_part = is_part_of(output, suite, layout)
    if is_part:
        raise refused_output(output, f"part of the suite {os.fspath(suite)}")


def refused_output(output: StrPath, what: str) -> CannotRun:
    return CannotRun("usage", f"{os.fspath(output)} is {what}. Write to another file.")


def _lists_capabilities(store: Store, output: StrPath) -> bool:
    """The ledger does not keep the list's path, so this goes by the names in the file."""
    if not os.path.isfile(output):
        return False
    known = {one for suite in suite_heads(store) for one in presence(SuiteReader(store, suite))}
    kinds: tuple[CapabilityKind, ...] = ("tool", "sub_goal")
    for kind in kinds:
        with suppress(LedgerError):
            names = read_capabilities(output, kind)
            # A source may put a prefix before each name in its file.
            endings = tuple(joint + name for name in names for joint in "_-./:")
            if any(of == kind and (name in names or name.endswith(endings)) for of, name in known):
                return True
    return False
