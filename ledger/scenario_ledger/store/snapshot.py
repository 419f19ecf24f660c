"""Opening a ledger for a command. One that lags is first caught up, on a copy.

Catching up is a rebuild, which lies above this row. It is imported only when it is needed.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.store import schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.failures import Damaged
from scenario_ledger.store.location import StrPath, find_ledger, settings_files, settings_folder


def read_ledger(ledger: StrPath | None, *, ask_tools: bool = True) -> AbstractContextManager[Store]:
    """The ledger as one snapshot that cannot be written to. Never creates a file."""
    path = find_ledger(ledger)
    return read_work_tree(path, ask_tools=ask_tools) if lags(path) else read_file(path)


@contextmanager
def read_file(ledger: StrPath | None) -> Iterator[Store]:
    """As `read_ledger`, but only what the file holds."""
    path = find_ledger(ledger)
    with Store.open(path) as store, _snapshot(store):
        if store.format() == schema.FORMAT:
            yield store
            return
    with Store.in_memory(path) as migrated, _snapshot(migrated):
        yield migrated


@contextmanager
def read_recorded(ledger: StrPath | None) -> Iterator[Store]:
    """The ledger as `record` would leave it. A damaged one is read as it is, to be repaired."""
    with ExitStack() as stack:
        store = None
        if lags(path := find_ledger(ledger)):
            from scenario_ledger.git.adopting.lagging import at_main_line

            with suppress(Damaged):
                store = stack.enter_context(at_main_line(path, may_ask=True)).store
                stack.enter_context(_snapshot(store))
        yield store or stack.enter_context(read_file(path))


@contextmanager
def read_work_tree(ledger: StrPath | None, *, ask_tools: bool = False) -> Iterator[Store]:
    """A copy with one more version, in `unrecorded`, for each suite whose files differ from it.

    No prover runs. Without `ask_tools`, no server or command does, and their last list stands.
    """
    from scenario_ledger.git.adopting.lagging import at_work_tree

    with at_work_tree(find_ledger(ledger), may_ask=ask_tools) as copy, _snapshot(copy.store):
        yield copy.store


@contextmanager
def try_work_tree(ledger: Path, *, ask_tools: bool = False) -> Iterator[tuple[Store, str | None]]:
    """As `read_work_tree`. If a suite or its tools do not read, the ledger alone, and the cause."""
    with ExitStack() as stack:
        try:
            store, cause = stack.enter_context(read_work_tree(ledger, ask_tools=ask_tools)), None
        except LedgerError as error:
            store, cause = stack.enter_context(read_ledger(ledger)), error.cause
        yield store, cause


@contextmanager
def write_ledger(ledger: Path, *, create: bool = False) -> Iterator[Store]:
    """One transaction, for what git cannot show."""
    if not lags(ledger):
        with Store.for_writing(ledger, create=create) as store, store.writing():
            yield store
        return
    from scenario_ledger.git.adopting.lagging import writing_by_hand

    with writing_by_hand(ledger) as store:
        yield store


def lags(ledger: Path) -> bool:
    """Whether its settings say `record = "from-git"`. Most do not, and are not even parsed."""
    for file in filter(os.path.isfile, settings_files(settings_folder(ledger))):
        with suppress(OSError):
            if b"from-git" in file.read_bytes():
                from scenario_ledger.settings import recording_of

                return recording_of(ledger).from_git
    return False


@contextmanager
def _snapshot(store: Store) -> Iterator[None]:
    store.connection.execute("PRAGMA query_only = ON")
    with store.reading(), blaming_damage(store):
        yield
