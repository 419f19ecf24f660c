"""Each thing that happened in a ledger, in words."""

from collections import defaultdict
from collections.abc import Iterator

from scenario_ledger.store.connection import Store

_LINES = """
    SELECT suite, version, replace(kind, 'provided', 'provided tool') || ' ' || name || CASE
        WHEN definition IS NULL THEN ' is missing'
        WHEN (SELECT definition FROM capability_changes WHERE suite = c.suite AND kind = c.kind
              AND name = c.name AND seq < c.seq ORDER BY seq DESC) IS NULL THEN ' is there'
        ELSE ' changed' END, NULL, NULL FROM capability_changes AS c
    UNION ALL SELECT suite, version, 'renamed ' || kind || ' ' || coalesce(tool || '.', '') || old
        || ' to ' || new, NULL, NULL FROM name_changes
    UNION ALL SELECT suite, version, kind, key, reason FROM entries
    UNION ALL SELECT suite, version, 'linked', key, 'it continues ' || old_key
        || CASE old_suite WHEN suite THEN '' ELSE ' of ' || old_suite END FROM links
    UNION ALL SELECT suite, version, CASE WHEN why IS NULL THEN 'fits' ELSE 'misfit' END, key, why
        FROM misfit_changes
"""
_VERSIONS = """
    SELECT suite, version, action || ' by ' || author || ' at ' || recorded_at
        || coalesce(', agent ' || agent_version, '')
        || coalesce(', commit ' || substr(git_commit, 1, 12), '')
        || coalesce(', merged from ' || (SELECT substr(hash, 1, 12) FROM origins
            WHERE suite = v.suite AND version = v.version AND rows IS NOT NULL), '')
        || ' [' || substr(hash, 1, 12) || ']'
    FROM versions AS v ORDER BY seq
"""
_RUNS = """
    SELECT suite, version, 'run ' || run || coalesce(' (' || label || ')', '') || ': ' || passed
        || ' passed, ' || failed || ' failed' FROM runs ORDER BY seq
"""


def happenings(store: Store) -> Iterator[tuple[str, int, str, str | None, str | None]]:
    """Suite, version, what, key and why: every version with its rows, and then every run."""
    by_version = defaultdict(list)
    for row in store.fetch(_LINES):
        by_version[row[:2]].append(row)
    for suite, version, what in (*store.fetch(_VERSIONS), *store.fetch(_RUNS)):
        yield suite, version, what, None, None
        yield from by_version.pop((suite, version), ())
