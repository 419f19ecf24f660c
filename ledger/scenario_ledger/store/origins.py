"""Which versions a ledger holds, whatever branch first wrote them."""

from typing import NamedTuple

from scenario_ledger.store.connection import Store


class VersionId(NamedTuple):
    seq: int
    suite: str
    version: int
    hash: str
    origin: str  # the hash that it first had: its own, unless a merge appended it
    commit: str | None  # the one that it was read from


class Chain:
    """A ledger's versions in order, by their hashes."""

    def __init__(self, store: Store) -> None:
        origins = store.fetch("SELECT suite, version, hash, rows FROM origins")
        first = {(suite, version): hash for suite, version, hash, rows in origins if rows}
        query = "SELECT seq, suite, version, hash, git_commit FROM versions ORDER BY seq"
        self.versions = [
            VersionId(seq, suite, version, hash, first.get((suite, version), hash), commit)
            for seq, suite, version, hash, commit in store.fetch(query)
        ]
        # Every hash that it accounts for, with the version that does so.
        self.known: dict[str, int] = {hash: version for _, version, hash, _ in origins}
        self.known |= {held.hash: held.version for held in self.versions}

    def knows(self, other: VersionId) -> bool:
        return other.origin in self.known or other.hash in self.known

    def lacks(self, other: "Chain") -> list[VersionId]:
        return [version for version in other.versions if not self.knows(version)]

    def shared_with(self, other: "Chain") -> int:
        """How many versions at the start are the very same in both."""
        pairs = zip(self.versions, other.versions, strict=False)
        return sum(mine.hash == theirs.hash for mine, theirs in pairs)


def has_moved(store: Store, suite: str, *, since: int) -> bool:
    """Whether a suite's path or layout is no longer what it was in that version."""
    query = """SELECT DISTINCT path, layout FROM versions WHERE suite = ?
               AND version IN (?, (SELECT max(version) FROM versions WHERE suite = ?))"""
    return len(store.fetch(query, suite, since, suite)) > 1
