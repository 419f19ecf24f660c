"""Following a scenario through the renames of its key, and its moves between suites.

`version_seq`, `since` and `until` are the `seq` of a version, which orders the versions of all
suites. They matter because a key that was renamed may return, as a scenario of its own.
"""

from itertools import groupby
from typing import Literal, NamedTuple

from scenario_ledger.model import Kind, Proof, State
from scenario_ledger.store.connection import Store

StepKind = Kind | Literal["renamed", "moved"]


class SuiteKey(NamedTuple):
    suite: str
    key: str


class Step(NamedTuple):
    """A row of the `timeline` view, with how the scenario then stood. `content` is a digest."""

    key: str
    version_seq: int
    seq: int
    link: int | None
    then_suite: str
    then_key: str
    version: int
    recorded_at: str
    kind: StepKind
    state: State
    reason: str | None
    bookkeeping: bool
    name: str
    needs: str
    proof: Proof | None
    fingerprint: str
    content: str


class FormerKey(NamedTuple):
    """The scenario of `key` was `old_key` from `since` to just before `until`."""

    key: str
    old_suite: str
    old_key: str
    since: int
    until: int | None

    def covers(self, version_seq: int) -> bool:
        return self.since <= version_seq and (self.until is None or version_seq < self.until)


_STEPS = """
    SELECT t.key, version_seq, t.seq, link, then_suite, then_key, t.version, recorded_at, t.kind,
           t.state, t.reason, bookkeeping, name, needs, proof, fingerprint, content
    FROM timeline AS t CROSS JOIN entries AS e ON e.seq = t.seq"""

# The same rows for a ledger with no links, three times as fast.
_UNLINKED_STEPS = """
    SELECT key, v.seq, e.seq, NULL, e.suite, key, e.version, recorded_at, kind,
           state, reason, 0, name, needs, proof, fingerprint, content
    FROM entries AS e CROSS JOIN versions AS v ON v.suite = e.suite AND v.version = e.version
    WHERE e.suite = ?"""


def timeline(store: Store, suite: str, key: str) -> list[Step]:
    """One scenario's steps, oldest first."""
    query = f"{_STEPS} WHERE t.suite = ? AND t.key = ? ORDER BY version_seq, t.seq, link"
    return list(map(Step._make, store.fetch(query, suite, key)))


def timelines(store: Store, suite: str) -> dict[str, list[Step]]:
    """Each scenario's steps, under the last key that it had in this suite."""
    query = f"{_STEPS} WHERE t.suite = ?" if _has_links(store) else _UNLINKED_STEPS
    steps = list(map(Step._make, store.fetch(query, suite)))
    steps.sort(key=lambda it: (it.key, it.version_seq, it.seq, it.link or 0))  # faster than in SQL
    lives = {key: list(life) for key, life in groupby(steps, lambda step: step.key)}
    for former in former_keys(store, suite):
        if former.old_suite == suite and former.until is None:
            lives.pop(former.old_key, None)
    return lives


def former_keys(store: Store, suite: str, key: str | None = None) -> list[FormerKey]:
    """Those of every key of a suite, or of one, in the order that they were left."""
    if not _has_links(store):  # the view takes milliseconds to compile
        return []
    # Few keys have any, so a whole suite's are found from its links.
    keys = "SELECT key FROM links WHERE suite = ?1" if key is None else "?2"
    query = f"""
        SELECT key, then_suite, then_key, since, until FROM key_spans
        WHERE suite = ?1 AND key IN ({keys}) AND link IS NOT NULL ORDER BY link"""
    return list(map(FormerKey._make, store.fetch(query, suite, *[key] * (key is not None))))


def present_key(store: Store, suite: str, key: str) -> SuiteKey:
    """Where this key's scenario is now. That is the key itself, unless another continues it."""
    query = """
        SELECT suite, key, seq FROM key_links
        WHERE old_suite = ? AND old_key = ? AND seq > ? AND until IS NULL ORDER BY seq LIMIT 1"""
    link = 0
    while onward := store.fetch(query, suite, key, link):
        suite, key, link = onward[0]
    return SuiteKey(suite, key)


def _has_links(store: Store) -> bool:
    return store.fetch("SELECT max(seq) FROM links")[0][0] is not None
