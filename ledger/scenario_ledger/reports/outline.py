"""What Markdown and HTML both say: scenarios under the reason that they share.

Each text here is a sentence with `backticked` names. It may hold anything, so renderers escape it.
"""

from collections import defaultdict
from collections.abc import Container
from typing import NamedTuple

from scenario_ledger.audit.status import DroppedKey
from scenario_ledger.model import Kind, Needs
from scenario_ledger.reports.model import Event, Revision, SuiteReport
from scenario_ledger.wording import count, listed

INTERRUPTED = "The last rebuild was recorded but not written to the suite. Run `rebuild` again."

_PROOFS = {"proved": "Proved: the prover passed", "checked": "Checked: no prover ran"}


class Group(NamedTuple):
    reason: str
    notes: tuple[str, ...]
    keys: list[str]
    when: str


class Section(NamedTuple):
    title: str
    groups: list[Group]

    @property
    def scenarios(self) -> int:
        return len({key for group in self.groups for key in group.keys})

    def left_out(self, shown: int) -> str:
        """Counts what follows the first `shown` groups."""
        rest = Section(self.title, self.groups[shown:])
        return f"{count(len(rest.groups), 'more reason')}, for {count(rest.scenarios, 'scenario')}"


class Outline(NamedTuple):
    dropped: Section
    restored: Section
    failed: Section
    removed: Section
    returned: Section
    waiting: Section


def outline(suite: SuiteReport) -> Outline:
    return Outline(
        Section("Dropped", _happened(suite, "drop")),
        Section("Restored", _happened(suite, "restore")),
        Section("Failed to restore", _happened(suite, "restore_failed")),
        Section("Removed", _revised(suite.removals)),
        Section("Returned", _revised(suite.returns)),
        Section("Still waiting", _waiting(suite.waiting)),
    )


def scope(suite: SuiteReport) -> str:
    if not suite.versions:
        return f"No version after {suite.since}"
    return _versions(suite.since + 1, suite.version).capitalize()


def waits_for(missing: Needs) -> str:
    if not missing:
        return "nothing is missing, so the next rebuild tries a restore"
    return "waiting for " + " and ".join(
        f"the {noun}{'s' * (len(names) > 1)} {listed(names)}"
        for noun, names in (("tool", missing.tools), ("sub-goal", missing.sub_goals))
        if names
    )


def _happened(suite: SuiteReport, kind: Kind) -> list[Group]:
    """The latest first, and within a version the largest."""
    alike: dict[tuple[str, ...], list[Event]] = defaultdict(list)
    for event in suite.events:
        if event.kind == kind:
            proof = [_PROOFS[event.proof]] if event.proof else []
            cause = [f"Had been dropped: {event.dropped_for}"] if kind == "restore" else []
            alike[event.reason, *proof, *cause].append(event)
    live = {timeline.key for timeline in suite.timelines if timeline.state == "live"}
    groups = []
    for (reason, *notes), events in sorted(
        alike.items(), key=lambda item: (-item[1][-1].version, -len(item[1]))
    ):
        keys = list(dict.fromkeys(event.key for event in events))
        when = f"in {_versions(events[0].version, events[-1].version)}{_since(kind, keys, live)}"
        groups.append(Group(reason, tuple(notes), keys, when))
    return groups


def _revised(revisions: list[Revision]) -> list[Group]:
    """The latest first."""
    alike: dict[tuple[int, str], list[str]] = defaultdict(list)
    for revision in revisions:
        alike[revision.version, revision.reason or "back after a removal"].append(revision.key)
    return [
        Group(reason, (), keys, f"in version {version}")
        for (version, reason), keys in reversed(alike.items())
    ]


def _since(kind: Kind, keys: list[str], live: Container[str]) -> str:
    """Says so when later versions overturned an event, lest a reader take it for the present."""
    restored = kind == "restore"
    overturned = sum((key in live) != restored for key in keys)
    if not overturned:
        return ""
    share = "" if overturned == len(keys) else f"{overturned:,} "
    return f", {share}{'no longer live' if restored else 'now live again'}"


def _waiting(waiting: list[DroppedKey]) -> list[Group]:
    """The largest first."""
    alike: dict[tuple[Needs, str, str | None], list[DroppedKey]] = defaultdict(list)
    for dropped in waiting:
        alike[dropped.waiting_for, dropped.reason, dropped.restore_failed].append(dropped)
    groups = []
    for (missing, reason, why), members in alike.items():
        versions = [dropped.version for dropped in members]
        when = f"dropped in {_versions(min(versions), max(versions))}"
        notes = (f"Dropped: {reason}", *([f"The last restore failed: {why}"] if why else []))
        groups.append(Group(waits_for(missing), notes, [it.key for it in members], when))
    return sorted(groups, key=lambda group: -len(group.keys))


def _versions(first: int, last: int) -> str:
    return f"version {last}" if first == last else f"versions {first} to {last}"
