"""Giving up a dropped scenario."""

from collections.abc import Sequence
from contextlib import suppress

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.model import Entry
from scenario_ledger.plan import Changes, RecordedSuite, VersionMetadata
from scenario_ledger.rebuilding.read import stored_suite
from scenario_ledger.results import DiscardResult
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store.append import append
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import write_ledger
from scenario_ledger.store.suites import SuiteHead, WhichSuite, choose_suite
from scenario_ledger.suites.suite import Suite, open_place
from scenario_ledger.wording import code, listed, unknown_key

REASON = "discarded while it was dropped"


def discard(
    suite: WhichSuite,
    keys: str | Sequence[str],
    *,
    ledger: StrPath | None = None,
    author: str | None = None,
) -> DiscardResult:
    """Turn drops into ordinary removals: no rebuild restores them, and their keys stay retired.

    `suite` is its name or path. The content stays in the ledger, where `restore` can reach it.
    """
    wanted = [keys] if isinstance(keys, str) else list(dict.fromkeys(keys))
    path = find_ledger(ledger, suite)
    with write_ledger(path) as store, blaming_damage(store):
        head = choose_suite(store, suite)
        reader = SuiteReader(store, head.suite)
        before = reader.recorded()
        records, dropped = before.records, set(reader.dropped_keys())
        for key in wanted:
            if key not in records:
                raise unknown_key(key, head.suite, records)
            if key not in dropped:
                state = records[key].state
                way_on = " To remove it, delete it and rebuild." if state == "live" else ""
                raise Refused(
                    "scenario_not_dropped", f"{code(key)} is {state}, not dropped.{way_on}"
                )
        version, warnings = head.version, _still_in_suite(reader, before, head, wanted)
        if wanted:
            entries = [Entry("removed", records[key], reason=REASON) for key in wanted]
            metadata = VersionMetadata("discard", author, before.path, before.layout)
            append(store, make_plan(before, metadata, Changes(entries)))
            version += 1
    return DiscardResult(
        suite=head.suite,
        version=version,
        discarded=wanted,
        ledger=str(store.path),
        warnings=[*store.warnings, *warnings],
    )


def _still_in_suite(
    reader: SuiteReader, before: RecordedSuite, head: SuiteHead, keys: Sequence[str]
) -> list[str]:
    with suppress(LedgerError):  # a discard needs no suite that can be read
        label = head.label(reader.store.path)
        held = open_place(Suite(label), stored_suite(reader, before)).scenarios if head.path else ()
        if kept := [key for key in keys if key in held]:
            return [f"Delete {listed(kept)} from {label} too, or the next rebuild undoes this."]
    return []
