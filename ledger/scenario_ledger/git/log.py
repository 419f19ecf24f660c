"""`log`: a line for each thing that happened. It serves as git's textconv for the ledger."""

from collections import defaultdict
from collections.abc import Iterator

from scenario_ledger.results import Result
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.snapshot import read_file, read_ledger
from scenario_ledger.wording import printable

_LINES = """
    SELECT suite, version, kind || ' ' || name || CASE WHEN definition IS NULL THEN ' is missing'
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


class LogLine(Result):
    suite: str
    version: int
    what: str
    key: str | None = None
    why: str | None = None

    def __str__(self) -> str:
        said = " ".join(filter(None, [self.suite, f"v{self.version}", self.what, self.key]))
        return printable(f"{said}: {self.why}" if self.why else said)


def log(ledger: StrPath | None = None) -> list[LogLine]:
    """Every version with what it did, oldest first, and then every run.

    A file that is named is never caught up, so that git compares the files themselves.
    """
    with (read_file if ledger else read_ledger)(ledger) as store:
        return list(_lines(store))


def _lines(store: Store) -> Iterator[LogLine]:
    by_version = defaultdict(list)
    for suite, version, what, key, why in store.connection.execute(_LINES):
        line = LogLine(suite=suite, version=version, what=what, key=key, why=why)
        by_version[suite, version].append(line)
    for query in (_VERSIONS, _RUNS):
        for suite, version, what in store.connection.execute(query):
            yield LogLine(suite=suite, version=version, what=what)
            yield from by_version.pop((suite, version), ())
