"""Opening a ledger for a command. One that lags is first caught up, on a copy.

Catching up is a rebuild, which lies above this row. It is imported only when it is needed.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from scenario_ledger.errors import LedgerError
from scenario_ledger.store import schema
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import blaming_damage
from scenario_ledger.store.failures import Damaged
from scenario_ledger.store.location import StrPath, find_ledger, settings_files, settings_folder
from scenario_ledger.wording import printable

_log = logging.getLogger("scenario_ledger")


@contextmanager
def read_ledger(ledger: StrPath | None, *, ask_tools: bool = True) -> Iterator[Store]:
    """The ledger as one snapshot that cannot be written to. Never creates a file."""
    if not lags(path := find_ledger(ledger)):
        with read_file(path) as store:
            yield store
        return
    with try_work_tree(path, ask_tools=ask_tools) as (store, why):
        if why:  # logged, since `show` and `sql` have no field for a warning
            _log.warning("Warning: This answer leaves out the work tree. %s", printable(why))
        yield store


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
                store = stack.enter_context(at_main_line(path, ask_tools=True)).store
                stack.enter_context(_snapshot(store))
        yield store or stack.enter_context(read_file(path))


@contextmanager
def try_work_tree(ledger: Path, *, ask_tools: bool = False) -> Iterator[tuple[Store, str | None]]:
    """A copy with one more version, in `unrecorded`, for each suite whose files differ from it.

    If a suite or its tools do not read, it gives what is recorded instead, and the cause.
    No prover runs. Without `ask_tools`, no server or command does, and their last list stands.
    """
    from scenario_ledger.git.adopting.lagging import at_work_tree

    with ExitStack() as stack:
        try:
            store, cause = (
                stack.enter_context(at_work_tree(ledger, ask_tools=ask_tools)).store,
                None,
            )
            stack.enter_context(_snapshot(store))
        except LedgerError as error:
            if isinstance(error, Damaged) and lags(ledger):
                raise  # the file alone may be far behind
            store, cause = stack.enter_context(read_recorded(ledger)), error.cause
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
