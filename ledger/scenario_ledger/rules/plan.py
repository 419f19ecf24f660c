"""From what happens to a suite to the plan of its next version: numbers, order and digests."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from scenario_ledger.model import (
    STATE_AFTER,
    Capabilities,
    CapabilityKind,
    Json,
    Needs,
    canonical_json,
    merge_needs,
    sha256,
)
from scenario_ledger.plan import CapabilityChange, Changes, Plan, RecordedSuite, VersionMetadata
from scenario_ledger.rules.ordering import arrange, from_runs, to_runs


def make_plan(
    before: RecordedSuite, metadata: VersionMetadata, changes: Changes, in_order: Iterable[str] = ()
) -> Plan:
    """`in_order` are the keys in the suite. Any other stays behind the one that it followed."""
    numbers = {key: record.number for key, record in before.records.items()}
    added = (entry.subject.key for entry in changes.entries if entry.kind == "added")
    new_numbers = {key: number for number, key in enumerate(added, len(numbers) + 1)}
    numbers |= new_numbers
    live = _live_after(before, changes)
    heirs = {
        numbers[link.old_key]: numbers[link.key]
        for link in changes.links
        if link.old_suite == before.name and link.old_key in numbers
    }
    order = arrange(
        _with_heirs(from_runs(before.ordering), heirs),
        [numbers[key] for key in in_order if key in numbers],
        sorted(numbers[key] for key in live),
    )
    keys = {number: key for key, number in numbers.items()}
    capabilities = _capabilities_after(before.capabilities, changes.capabilities)
    newly_missing = _listed_as_missing(before, changes, capabilities)
    return Plan(
        suite=before.name,
        version=before.version + 1,
        metadata=metadata,
        changes=replace(changes, capabilities=[*changes.capabilities, *newly_missing]),
        new_numbers=new_numbers,
        ordering=to_runs(order),
        order=[keys[number] for number in order],
        digest=sha256(canonical_json(live)),
        capabilities_digest=capabilities_digest(capabilities),
    )


def capability_changes(before: Capabilities, after: Capabilities) -> list[CapabilityChange]:
    changes = []
    for kind, new in _by_kind(after).items():
        old = _by_kind(before)[kind]
        changes += [CapabilityChange(kind, name) for name in sorted(old) if name not in new]
        changes += [
            CapabilityChange(kind, name, definition, position)
            for position, (name, definition) in enumerate(new.items())
            if canonical_json(old.get(name)) != canonical_json(definition)
        ]
    return changes


def going_missing(
    names: Needs, already: Needs, changes: Iterable[CapabilityChange]
) -> list[CapabilityChange]:
    """The changes that record these names as missing, unless the ledger or `changes` say so."""
    known = {change[:2] for change in (*_as_missing(already), *changes)}
    return [change for change in _as_missing(names) if change[:2] not in known]


def capabilities_digest(capabilities: Capabilities) -> str:
    return sha256(canonical_json([capabilities.tools, capabilities.sub_goals]))


def _live_after(before: RecordedSuite, changes: Changes) -> dict[str, str]:
    """Each live key with its fingerprint."""
    live = {key: one.fingerprint for key, one in before.records.items() if one.state == "live"}
    for entry in changes.entries:
        if STATE_AFTER[entry.kind] == "live":
            live[entry.subject.key] = entry.subject.fingerprint
        else:
            live.pop(entry.subject.key, None)
    return live


def _with_heirs(order: Sequence[int], heirs: Mapping[int, int]) -> Iterator[int]:
    """A key that continues another takes the place behind it."""
    placed = set(order)
    for number in (*order, *sorted(heirs.keys() - placed)):
        yield number
        if number in heirs and heirs[number] not in placed:
            yield heirs[number]


def _listed_as_missing(
    before: RecordedSuite, changes: Changes, after: Capabilities
) -> list[CapabilityChange]:
    """A name that no version had is missing from the moment that a drop lists it."""
    listed = merge_needs(e.missing for e in changes.entries if e.kind == "drop" and e.missing)
    return going_missing(after.absent(listed), before.missing, changes.capabilities)


def _as_missing(names: Needs) -> list[CapabilityChange]:
    tools = [CapabilityChange("tool", name) for name in names.tools]
    return tools + [CapabilityChange("sub_goal", name) for name in names.sub_goals]


def _capabilities_after(before: Capabilities, changes: Iterable[CapabilityChange]) -> Capabilities:
    held = _by_kind(before)
    for kind, name, definition, _ in changes:
        if definition is None:
            held[kind].pop(name, None)
        else:
            held[kind][name] = definition
    return Capabilities(held["tool"], held["sub_goal"], frozenset(held["provided"]))


def _by_kind(capabilities: Capabilities) -> dict[CapabilityKind, dict[str, Json]]:
    """Copies of the definitions. A provided tool has only its name."""
    return {
        "tool": dict(capabilities.tools),
        "sub_goal": dict(capabilities.sub_goals),
        "provided": {name: {"name": name} for name in sorted(capabilities.provided)},
    }
