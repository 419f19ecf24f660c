"""Opening a ledger only to read it."""

from collections.abc import Iterator
from contextlib import contextmanager

from scenario_ledger.store import schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.location import StrPath, find_ledger


@contextmanager
def read_ledger(ledger: StrPath | None) -> Iterator[Store]:
    """The ledger as one snapshot that cannot be written to. Never creates a file."""
    path = find_ledger(ledger)
    with Store.open(path) as store:
        store.connection.execute("PRAGMA query_only = ON")
        with store.reading(), blaming_damage(store):
            if store.format() == schema.FORMAT:
                yield store
                return
    with Store.in_memory(path) as migrated, migrated.reading(), blaming_damage(migrated):
        yield migrated
