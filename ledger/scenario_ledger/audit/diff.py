"""Two versions of a suite, compared."""

import json

from scenario_ledger.errors import CannotRun
from scenario_ledger.formats.scenario_folder import authored_files
from scenario_ledger.model import Needs, canonical_json, needs_from_json
from scenario_ledger.results import Result
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.models import Entries
from scenario_ledger.store.reader import Standing, SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, version_number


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
    with read_ledger(ledger) as store:
        head = choose_suite(store, suite)
        first, last = version_number(head, old), version_number(head, new)
        if first > last:
            raise CannotRun("usage", f"Give the earlier version first: `diff {last} {first}`.")
        reader = SuiteReader(store, head.suite)
        before = {key: step for key, step in reader.steps_at(first).items() if step.live}
        after = reader.steps_at(last)
        restores = Entries.select(Entries.key).where(
            (Entries.suite == head.suite)
            & (Entries.kind == "restore")
            & Entries.version.between(first + 1, last)
        )
        restored = {key for (key,) in store.rows(restores)}
        arrived = [key for key, step in after.items() if step.live and key not in before]
        return Diff(
            suite=head.suite,
            from_version=first,
            to_version=last,
            added=[key for key in arrived if key not in restored],
            restored=[key for key in arrived if key in restored],
            changed={
                key: _changed_fields(reader, key, step, after[key])
                for key, step in before.items()
                if after[key].live and after[key].fingerprint != step.fingerprint
            },
            removed=[_removal(key, after[key]) for key in before if not after[key].live],
        )


def _removal(key: str, step: Standing) -> Removal:
    if step.missing is None:
        return Removal(key=key, reason=step.reason or "")
    return DropRemoval(
        key=key,
        reason=step.reason or "",
        capabilities=needs_from_json(step.missing),
        agent_version=step.agent_version,
    )


def _changed_fields(reader: SuiteReader, key: str, *steps: Standing) -> list[str]:
    """Top-level fields, and for a folder the paths of its other files."""
    with reader.trusting_content(key):
        old, new = (
            {field: canonical_json(value) for field, value in json.loads(content.text).items()}
            | authored_files(content)
            for content in (reader.content_of(step.digests) for step in steps)
        )
    return sorted(field for field in old.keys() | new.keys() if old.get(field) != new.get(field))
