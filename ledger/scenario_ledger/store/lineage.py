"""Following a scenario through the renames of its key, and its moves between suites.

A moment is the `seq` of a version, which orders the versions of all suites. Moments matter because
a key that was renamed may return: from then on it is its own scenario again.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

from scenario_ledger.store.connection import Store


class SuiteKey(NamedTuple):
    suite: str
    key: str


class KeyLink(NamedTuple):
    seq: int
    old: SuiteKey
    new: SuiteKey
    version: int  # of the new key's suite
    moment: int
    until: int | None  # the moment at which the old key next returned


_LINKS = """
    SELECT l.seq, l.old_suite, l.old_key, l.suite, l.key, l.version, v.seq, (
        SELECT min(later.seq) FROM entries AS e
        CROSS JOIN versions AS later ON later.suite = e.suite AND later.version = e.version
        WHERE e.key = l.old_key AND e.suite = l.old_suite AND e.kind = 'returned'
          AND later.seq > v.seq)
    FROM links AS l CROSS JOIN versions AS v ON v.suite = l.suite AND v.version = l.version
"""


class Lineage:
    def __init__(self, links: Iterable[KeyLink]) -> None:
        self.links = sorted(links)
        self._leaving: dict[tuple[str, str], list[KeyLink]] = {}
        for link in self.links:
            self._leaving.setdefault(link.old, []).append(link)

    @classmethod
    def of_ledger(cls, store: Store) -> Self:
        """Every link, in one query: for questions about many keys."""
        return cls(_links(store, "1"))

    @classmethod
    def of_key(cls, store: Store, suite: str, key: str) -> Self:
        """Only the links that lead to or from one key, found by index."""
        found: set[KeyLink] = set()
        seen, waiting = set(), {SuiteKey(suite, key)}
        while waiting:
            seen.add(here := waiting.pop())
            links = _links(store, "l.suite = ? AND l.key = ?", *here)
            links += _links(store, "l.old_suite = ? AND l.old_key = ?", *here)
            found.update(links)
            waiting |= {end for link in links for end in (link.old, link.new)} - seen
        return cls(found)

    def onward(self, suite: str, key: str, moment: int | None = None) -> list[SuiteKey]:
        """The key, then each that its scenario had after `moment`. None is the present."""
        path, followed = [SuiteKey(suite, key)], 0
        while link := self._next(path[-1], moment, followed):
            path.append(link.new)
            moment, followed = link.moment, link.seq
        return path

    def present(self, suite: str, key: str, moment: int | None = None) -> SuiteKey:
        """Where the scenario that had this key at `moment` is now."""
        return self.onward(suite, key, moment)[-1]

    def formerly(self, suite: str, key: str) -> list[SuiteKey]:
        """The other keys that this key's scenario had, oldest first."""
        here = SuiteKey(suite, key)
        before = (link.old for link in self.links if here in self.onward(*link.new, link.moment))
        return [old for old in dict.fromkeys(before) if old != here]

    def linked_keys(self, suite: str) -> set[str]:
        """The suite's keys that a link leaves. Any other is its own present key."""
        return {link.old.key for link in self.links if link.old.suite == suite}

    def _next(self, old: SuiteKey, moment: int | None, followed: int) -> KeyLink | None:
        for link in self._leaving.get(old, ()):
            applies = link.until is None or (moment is not None and moment < link.until)
            if applies and link.seq > followed:
                return link
        return None


def _links(store: Store, condition: str, *parameters: str) -> list[KeyLink]:
    rows = store.fetch(f"{_LINKS.strip()} WHERE {condition}", *parameters)
    return [
        KeyLink(seq, SuiteKey(old_suite, old_key), SuiteKey(suite, key), *when)
        for seq, old_suite, old_key, suite, key, *when in rows
    ]
