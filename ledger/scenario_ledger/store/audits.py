"""What audits and reports read from the views. A `Row` has a view's columns by name."""

from typing import Any

from scenario_ledger.model import CapabilityKind
from scenario_ledger.store.connection import Store

Row = dict[str, Any]

_PREVIOUS = (
    "FROM entries WHERE key = h.key AND suite = h.suite AND seq < h.seq ORDER BY seq DESC LIMIT 1"
)


def dropped_keys(store: Store, suite: str) -> list[Row]:
    return _rows(store, "SELECT * FROM dropped_keys WHERE suite = ? ORDER BY number", suite)


def blocking_capabilities(store: Store, suite: str) -> list[Row]:
    query = (
        "SELECT * FROM blocking_capabilities WHERE suite = ? ORDER BY scenarios DESC, capability"
    )
    return _rows(store, query, suite)


def count_live(store: Store, suite: str) -> int:
    query = "SELECT count(*) FROM scenarios WHERE suite = ? AND state = 'live'"
    return int(store.fetch(query, suite)[0][0])


def scenarios(store: Store, suite: str) -> list[Row]:
    return _rows(store, "SELECT * FROM scenarios WHERE suite = ? ORDER BY number", suite)


def misfits(store: Store, suite: str) -> list[Row]:
    return _rows(store, "SELECT * FROM misfits WHERE suite = ?", suite)


def uncovered_tools(store: Store) -> dict[str, list[str]]:
    """By suite, the tools in its list that no live scenario of any suite needs."""
    found: dict[str, list[str]] = {}
    for suite, name in store.fetch("SELECT suite, name FROM uncovered_tools ORDER BY name"):
        found.setdefault(suite, []).append(name)
    return found


def versions_after(store: Store, suite: str, version: int) -> list[Row]:
    query = "SELECT * FROM suite_versions WHERE suite = ? AND version > ? ORDER BY version"
    return _rows(store, query, suite, version)


def recorded_at(store: Store, suite: str, version: int) -> str:
    query = "SELECT recorded_at FROM versions WHERE suite = ? AND version = ?"
    return str(store.fetch(query, suite, version)[0][0])


def renames(store: Store, suite: str) -> list[Row]:
    return _rows(store, "SELECT * FROM renames WHERE suite = ?", suite)


def key_links(store: Store) -> list[Row]:
    return _rows(store, "SELECT * FROM key_links ORDER BY seq")


def events(store: Store, suite: str) -> list[Row]:
    """With `dropped_for`: the reason of the drop that a restore undid, or failed to."""
    query = """
        SELECT *, CASE WHEN kind <> 'drop' THEN (
            SELECT reason FROM entries
            WHERE key = e.key AND suite = e.suite AND kind = 'drop' AND seq < e.seq
            ORDER BY seq DESC LIMIT 1) END AS dropped_for
        FROM events AS e WHERE suite = ? ORDER BY seq"""
    return _rows(store, query, suite)


def restored_keys(store: Store, suite: str, after: int, until: int) -> set[str]:
    query = """
        SELECT key FROM events
        WHERE suite = ? AND kind = 'restore' AND version > ? AND version <= ?"""
    return {key for (key,) in store.fetch(query, suite, after, until)}


def all_entries(store: Store) -> list[Row]:
    """Every suite's, in order. An edit has `needs_before`."""
    query = f"""
        SELECT seq, suite, version, key, kind, state, reason, proof, needs, recorded_at,
               CASE WHEN kind IN ('changed', 'amended') THEN (SELECT needs {_PREVIOUS}) END
                   AS needs_before
        FROM key_history AS h ORDER BY seq"""
    return _rows(store, query)


def entries_of_scenario(store: Store, suite: str, key: str) -> list[Row]:
    """All of this key's own, and those that its scenario had under former keys."""
    query = f"""
        SELECT *, kind IN ('restore', 'returned')
                  AND fingerprint <> (SELECT fingerprint {_PREVIOUS}) AS mended
        FROM key_history AS h
        WHERE seq IN (SELECT seq FROM timeline WHERE suite = ?1 AND key = ?2
                      UNION ALL SELECT seq FROM entries WHERE suite = ?1 AND key = ?2)
        ORDER BY seq"""
    return _rows(store, query, suite, key)


def returns_of_capabilities(store: Store) -> list[tuple[str, int, CapabilityKind, str]]:
    """The suite, version, kind and name of each capability that came back after going missing."""
    return store.fetch("""
        SELECT suite, version, kind, name FROM capability_changes AS c
        WHERE kind <> 'provided' AND definition IS NOT NULL AND (
            SELECT definition IS NULL FROM capability_changes
            WHERE suite = c.suite AND kind = c.kind AND name = c.name AND seq < c.seq
            ORDER BY seq DESC LIMIT 1)""")


def integrity_problem(store: Store) -> str | None:
    """What SQLite itself finds wrong with the file."""
    ((finding,),) = store.fetch("PRAGMA integrity_check(1)")
    return None if finding == "ok" else str(finding)


def _rows(store: Store, query: str, *parameters: object) -> list[Row]:
    with store.translating_errors():
        cursor = store.connection.execute(query, parameters)
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor]
