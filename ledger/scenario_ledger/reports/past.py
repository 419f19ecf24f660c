"""Every entry of the ledger, read once and sorted by scenario.

The views would be asked once for each suite and kind, and each answer costs a pass over history.
"""

from collections import defaultdict
from typing import NamedTuple

from scenario_ledger.model import Needs, needs_from_json, needs_of
from scenario_ledger.reports.model import Event, Revision, Step
from scenario_ledger.store.connection import Store
from scenario_ledger.store.lineage import Lineage
from scenario_ledger.store.models import CapabilityChanges, Versions
from scenario_ledger.store.past import past_entries
from scenario_ledger.wording import listed

EVENTS = ("drop", "restore", "restore_failed")
EDITS = ("changed", "amended")

_NOTHING = Needs()


class _Heading(NamedTuple):
    seq: int
    agent_version: str | None
    author: str
    recorded_at: str


class Past:
    """By suite, all `events` and `revisions` in order; by suite and key, its `steps`."""

    def __init__(self, store: Store) -> None:
        self.events: dict[str, list[Event]] = defaultdict(list)
        self.revisions: dict[str, list[Revision]] = defaultdict(list)
        self.steps: dict[tuple[str, str], list[Step]] = defaultdict(list)
        self.lineage = Lineage.of_ledger(store)
        self.headings, comebacks = _headings(store), _comebacks(store)
        needs: dict[tuple[str, str], str] = {}
        dropped_for: dict[tuple[str, str], str | None] = {}
        for entry in past_entries(store, {suite for suite, _ in self.headings}):
            scenario = entry.suite, entry.key
            heading = self.headings[entry.suite, entry.version]
            fields = entry._asdict()
            fields.update(recorded_at=heading.recorded_at, came_back=_NOTHING)
            if entry.kind == "restore":
                returned = comebacks.get((entry.suite, entry.version), _NOTHING)
                fields["came_back"] = needs_from_json(entry.needs) & returned
            elif entry.kind in EDITS:
                fields["reason"] = entry.reason or _edit(needs[scenario], entry.needs)
            if entry.kind in EVENTS:
                fields["agent_version"] = entry.agent_version or heading.agent_version
                fields["dropped_for"] = None if entry.kind == "drop" else dropped_for[scenario]
                self.events[entry.suite].append(Event(**fields, author=heading.author))
            else:
                self.revisions[entry.suite].append(Revision(**fields))
            self.steps[scenario].append(Step(**fields))
            needs[scenario] = entry.needs
            if entry.kind == "drop":
                dropped_for[scenario] = entry.reason


def _headings(store: Store) -> dict[tuple[str, int], _Heading]:
    columns = (getattr(Versions, name) for name in ("suite", "version", *_Heading._fields))
    rows = store.rows(Versions.select(*columns))
    return {(suite, version): _Heading(*rest) for suite, version, *rest in rows}


def _comebacks(store: Store) -> dict[tuple[str, int], Needs]:
    """By suite and version, the capabilities that were missing until then."""
    changes = CapabilityChanges
    query = changes.select(
        changes.suite, changes.version, changes.kind, changes.name, changes.definition
    )
    present: dict[tuple[str, str, str], bool] = {}
    back: dict[tuple[str, int], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for suite, version, kind, name, definition in store.rows(query.order_by(changes.seq)):
        if definition and not present.get((suite, kind, name), True):
            back[suite, version][kind].append(name)
        present[suite, kind, name] = bool(definition)
    return {where: needs_of(names["tool"], names["sub_goal"]) for where, names in back.items()}


def _edit(needs_before: str, needs_after: str) -> str:
    """An edit has no stored reason. What matters to the ledger is how it changed the needs."""
    before, after = (
        {*needs.tools, *needs.sub_goals}
        for needs in map(needs_from_json, (needs_before, needs_after))
    )
    changes = (("now needs", after - before), ("no longer needs", before - after))
    said = [f"{verb} {listed(sorted(names))}" for verb, names in changes if names]
    return "; ".join(said) or "new content, with the same needs"
