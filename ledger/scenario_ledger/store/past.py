"""What the rules, the hints and the reports ask about history."""

import json
from collections.abc import Collection
from typing import NamedTuple

from scenario_ledger.model import CapabilityKind, Link, Rename, State
from scenario_ledger.store.reader import SuiteReader


class Presence(NamedTuple):
    """Whether a capability is present, and since which version without a break."""

    present: bool
    since: int
    was_missing: bool  # at any time


class Departure(NamedTuple):
    """A retired key as it left its suite."""

    version: int
    fingerprint: str
    digests: list[str | None]
    is_new: bool  # it was added in that very version
    unedited: list[str | None] | None  # its digests before an edit in that version


class KeyInOtherSuite(NamedTuple):
    """The same key in another suite."""

    suite: str
    key: str
    state: State
    digests: list[str | None]


def presence(reader: SuiteReader) -> dict[tuple[CapabilityKind, str], Presence]:
    found: dict[tuple[CapabilityKind, str], Presence] = {}
    for kind, name, present, version in reader.fetch(
        "SELECT kind, name, definition IS NOT NULL, version FROM capability_changes "
        "WHERE suite = :suite ORDER BY seq",
    ):
        if (kind, name) not in found or found[kind, name].present != present:
            found[kind, name] = Presence(
                bool(present), version, not present or (kind, name) in found
            )
    return found


def departure(reader: SuiteReader, key: str) -> Departure:
    newest_first = reader.fetch(
        "SELECT version, state = 'live', fingerprint, content, files, placement FROM entries "
        "WHERE key = :key AND suite = :suite ORDER BY seq DESC",
        key=key,
    )
    last_live = next(index for index, row in enumerate(newest_first) if row[1])
    version, _, fingerprint, *digests = newest_first[max(last_live - 1, 0)]
    before = next((row for row in newest_first if row[0] < version), None)
    unedited = list(before[3:]) if before and before[2] != fingerprint else None
    return Departure(version, fingerprint, digests, before is None, unedited)


def has_judged_misfits(reader: SuiteReader) -> bool:
    """Whether a rebuild of this format and this branch wrote the suite's latest version."""
    query = """
        SELECT 1 FROM versions AS v JOIN write_plans USING (suite, version)
        WHERE suite = :suite AND version = (SELECT max(version) FROM versions WHERE suite = :suite)
          AND format > 1 AND action IN ('rebuild', 'restore', 'rename')
          AND NOT EXISTS (SELECT 1 FROM origins WHERE suite = v.suite AND version = v.version)"""
    return bool(reader.fetch(query))


def recorded_renames(reader: SuiteReader) -> list[Rename]:
    """Oldest first."""
    query = "SELECT kind, tool, old, new FROM renames WHERE suite = :suite ORDER BY version"
    return list(map(Rename._make, reader.fetch(query)))


def links_within(reader: SuiteReader) -> list[Link]:
    """Keys that continue another of the same suite, oldest first."""
    query = (
        "SELECT key, old_suite, old_key FROM key_links "
        "WHERE suite = :suite AND old_suite = :suite ORDER BY version"
    )
    return list(map(Link._make, reader.fetch(query)))


def retired_from_work_trees(reader: SuiteReader) -> dict[str, str]:
    """Keys retired by a rebuild of no commit, and not continued. Each has that version's hash."""
    query = """SELECT key, hash FROM retired_names AS r JOIN versions USING (suite, version)
               WHERE suite = :suite AND action IN ('rebuild', 'adopt') AND git_commit IS NULL
               AND NOT EXISTS (SELECT 1 FROM links WHERE old_key = r.key AND old_suite = r.suite)"""
    return dict(reader.fetch(query))


def removed_elsewhere(reader: SuiteReader, keys: Collection[str]) -> list[KeyInOtherSuite]:
    """These keys, where another suite has removed one and nothing continues it yet."""
    return _in_other_suites(
        reader,
        keys,
        """s.state = 'removed' AND NOT EXISTS (
               SELECT 1 FROM links AS l JOIN versions AS v USING (suite, version)
               WHERE old_key = s.key AND old_suite = s.suite AND v.seq >= since.seq)""",
    )


def arrived_elsewhere(reader: SuiteReader, keys: Collection[str]) -> list[KeyInOtherSuite]:
    """These keys, where another suite has gained one since this suite's latest version."""
    return _in_other_suites(
        reader,
        keys,
        """s.state <> 'removed' AND EXISTS (
               SELECT 1 FROM entries AS a JOIN versions AS v USING (suite, version)
               WHERE a.key = s.key AND a.suite = s.suite AND a.kind IN ('added', 'returned')
                 AND v.seq > (SELECT max(seq) FROM versions WHERE suite = :suite)
                 AND NOT EXISTS (SELECT 1 FROM links WHERE key = a.key AND suite = a.suite
                                 AND version >= a.version))""",
    )


def _in_other_suites(
    reader: SuiteReader, keys: Collection[str], condition: str
) -> list[KeyInOtherSuite]:
    if not keys or not reader.fetch("SELECT 1 FROM versions WHERE suite <> :suite LIMIT 1"):
        return []
    query = f"""
        SELECT s.suite, s.key, s.state, e.content, e.files, e.placement
        FROM json_each(:keys) AS wanted
        CROSS JOIN scenarios AS s ON s.key = wanted.value AND s.suite <> :suite
        JOIN entries AS e ON e.seq = s.seq
        JOIN versions AS since ON since.suite = s.suite AND since.version = s.version
        WHERE {condition} ORDER BY s.seq"""
    rows = reader.fetch(query, keys=json.dumps(list(keys)))
    return [KeyInOtherSuite(suite, key, state, digests) for suite, key, state, *digests in rows]
