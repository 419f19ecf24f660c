"""What a folder that is about to be replaced holds, and the ledger does not."""

from collections import defaultdict

from scenario_ledger.model import Content, Scenario
from scenario_ledger.suites.places.stored import StoredSuite
from scenario_ledger.suites.scenario_folder.stored import is_authored, parts_of


def unrecorded_paths(found: Scenario, successor: Content | None, stored: StoredSuite) -> list[str]:
    """The paths whose bytes or mode would be lost if `successor` took the place of `found`."""
    record = stored.records.get(found.key)
    # Anything may differ in the folder of a retired key, since its return is not recorded.
    is_retired = record is not None and record.state != "live"
    if successor is None and not is_retired:
        return []  # the drop stores it as it stands
    revisions = [content for _, content in stored.revisions(found.key)]
    modes: dict[tuple[str, bytes | None], set[int | None]] = defaultdict(set)
    for content in filter(None, (successor, *revisions)):
        for path, mode, data in parts_of(content):
            modes[path, data].add(mode)
    return [
        path
        for path, mode, data in parts_of(found.content)
        if (is_retired or not is_authored(path)) and modes[path, data].isdisjoint((mode, None))
    ]
