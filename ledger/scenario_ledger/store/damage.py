"""Finding what is wrong with a ledger's rows."""

from collections.abc import Iterator
from contextlib import contextmanager

from scenario_ledger.model import sha256
from scenario_ledger.store.chain import Rows, VersionRow, read_chain, version_hash
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import how_to_repair
from scenario_ledger.wording import code


def sound_chain(store: Store, after: int = 0) -> Iterator[tuple[VersionRow, Rows]]:
    """As `read_chain`, but raises `Damaged` at the first version that is not as written."""
    before = store.connection.execute("SELECT hash FROM versions WHERE seq = ?", [after]).fetchall()
    previous_hash = before[0][0] if before else ""
    for version, rows in read_chain(store, after):
        if damage := _version_damage(version, rows, previous_hash):
            raise store.damaged(damage)
        previous_hash = version.hash
        yield version, rows
    dangling = [] if after else store.connection.execute("PRAGMA foreign_key_check").fetchall()
    for table, seq, *_ in dangling:
        raise store.damaged(f"row {seq} of {code(table)} refers to content that is not there")


def require_truthful(store: Store) -> None:
    """For output that vouches for the ledger: its rows and the views over them must be sound."""
    with store.translating_errors():
        for _ in sound_chain(store):
            pass
        if damage := store.schema_damage(kinds={"view"}):
            raise store.damaged(damage, how_to_repair(store.path))


@contextmanager
def blaming_damage(store: Store) -> Iterator[None]:
    """Readers trust the rows. If one trips over them, say whether they were tampered with."""
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError):
        require_truthful(store)
        raise


def _version_damage(version: VersionRow, rows: Rows, previous_hash: str) -> str | None:
    place = f"version {version.version} of {code(str(version.suite))}"
    if version.previous_hash != previous_hash:
        return f"{place} does not follow the version before it: a version was deleted or rewritten"
    try:
        for text in rows.contents:
            if sha256(text.body) != text.digest:
                return f"content {text.digest[:12]}, stored by {place}, does not match its digest"
        if version_hash(version, rows) != version.hash:
            return f"{place} does not match its hash: a row was edited, added or deleted"
    except (TypeError, AttributeError):
        return f"{place} holds a value that is not text"
    return None
