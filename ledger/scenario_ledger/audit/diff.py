"""Two versions of a suite, compared."""

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Needs, canonical_json, needs_from_json
from scenario_ledger.results import Result
from scenario_ledger.store.audits import restored_keys
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import PastRecord, SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, version_number
from scenario_ledger.suites.places.stored import document_of
from scenario_ledger.suites.scenario_folder import authored_files


class Removal(Result):
    key: str
    reason: str


class DropRemoval(Removal):
    """`capabilities` is what was missing."""

    capabilities: Needs
    agent_version: str | None


class Diff(Result):
    suite: str
    from_version: int
    to_version: int
    added: list[str]
    restored: list[str]
    changed: dict[str, list[str]]
    removed: list[DropRemoval | Removal]


def diff(
    old: int | str,
    new: int | str,
    *,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Diff:
    """What the live scenarios of version `new` gained, lost and changed since version `old`."""
    with read_ledger(find_ledger(ledger, suite)) as store:
        head = choose_suite(store, suite)
        first, last = version_number(head, old), version_number(head, new)
        if first > last:
            raise CannotRun("usage", f"Give the earlier version first: `diff {last} {first}`.")
        reader = SuiteReader(store, head.suite)
        before = {key: entry for key, entry in reader.entries_at(first).items() if entry.live}
        after = reader.entries_at(last)
        restored = restored_keys(store, head.suite, first, last)
        arrived = [key for key, entry in after.items() if entry.live and key not in before]
        return Diff(
            suite=head.suite,
            from_version=first,
            to_version=last,
            added=[key for key in arrived if key not in restored],
            restored=[key for key in arrived if key in restored],
            changed={
                key: _changed_fields(reader, key, entry, after[key])
                for key, entry in before.items()
                if after[key].live and after[key].fingerprint != entry.fingerprint
            },
            removed=[_removal(key, after[key]) for key in before if not after[key].live],
        )


def _removal(key: str, entry: PastRecord) -> Removal:
    if entry.missing is None:
        return Removal(key=key, reason=entry.reason or "")
    return DropRemoval(
        key=key,
        reason=entry.reason or "",
        capabilities=needs_from_json(entry.missing),
        agent_version=entry.agent_version,
    )


def _changed_fields(reader: SuiteReader, key: str, *entries: PastRecord) -> list[str]:
    """Top-level fields, and for a folder the paths of its other files."""
    with reader.trusting_content(key):
        old, new = (
            {field: canonical_json(value) for field, value in document_of(content).items()}
            | authored_files(content)
            for content in (reader.content_of(entry.digests) for entry in entries)
        )
    return sorted(field for field in old.keys() | new.keys() if old.get(field) != new.get(field))
