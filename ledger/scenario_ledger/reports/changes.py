"""What happened in the versions that a report covers, by kind or by version.

Each text here is a sentence with `backticked` names. It may hold anything, so renderers escape it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scenario_ledger.reports.groups import SHORT_HASH, Group, Section, versions
from scenario_ledger.reports.model import NameChange, SuiteReport, Version
from scenario_ledger.wording import code

# In the order that they are told.
TITLES = {
    "drop": "Dropped",
    "restore": "Restored",
    "restore_failed": "Failed to restore",
    "removed": "Removed",
    "returned": "Returned",
    "renamed": "Renamed",
    "moved": "Moved",
    "changed": "Edited",
    "amended": "Edited while dropped",
    "added": "Added",
}

_PROOFS = {
    "proved": "Proved: the prover passed",
    "checked": "Checked: no prover ran",
    "unchecked": "Unchecked: no prover ran, and its arguments could not be checked",
}
_UNSTATED = {
    "first": "there when the suite was first recorded",
    "added": "new to the suite",
    "returned": "back after a removal",
}


class Change(NamedTuple):
    """One thing that happened to one scenario. `key` is the one that it has now."""

    kind: str
    version: int
    key: str
    reason: str
    notes: tuple[str, ...] = ()


class Chapter(NamedTuple):
    """One version: its `remarks`, and its sections by kind."""

    version: Version
    remarks: list[str]
    sections: dict[str, Section]


class Changes:
    def __init__(self, suite: SuiteReport) -> None:
        self.suite = suite
        self._versions = {it.version: it for it in suite.versions}
        self._live = {life.key for life in suite.scenarios if life.state == "live"}
        self._all = sorted(_changes(suite), key=lambda change: change.version)
        self.has_later_additions = any(it.kind == "added" and it.version > 1 for it in self._all)
        self.by_kind = self._sections(self._all)

    def by_version(self) -> list[Chapter]:
        """The latest first, without those that have nothing to tell."""
        changes: dict[int, list[Change]] = defaultdict(list)
        remarks: dict[int, list[str]] = defaultdict(list)
        for change in self._all:
            changes[change.version].append(change)
        for rename in self.suite.renames:
            remarks[rename.version].append(rename_remark(rename))
        chapters = (
            Chapter(
                it,
                [*filter(None, [provenance(it)]), *remarks[it.version]],
                self._sections(changes[it.version], dated=False),
            )
            for it in reversed(self.suite.versions)
        )
        return [chapter for chapter in chapters if chapter.remarks or chapter.sections]

    def summary(self, opening: str) -> str:
        """The span of history, and how many scenarios each kind of thing happened to."""
        since = f" since {code(self.suite.base)}" if self.suite.base else ""
        if not self._versions:
            return f"No version{since or f' after {self.suite.since}'}."
        said = [f"{len(it.keys):,} {it.title.lower()}" for it in self.by_kind.values()]
        news = ", ".join(said) or "no scenario changed"
        return f"{opening} {versions(self._versions)}{since and f', new{since}'}: {news}."

    def _sections(self, changes: Iterable[Change], *, dated: bool = True) -> dict[str, Section]:
        """In each, the latest group comes first, and within a version the largest."""
        alike: dict[tuple[str, str, tuple[str, ...]], list[Change]] = defaultdict(list)
        for change in changes:
            alike[change.kind, change.reason, change.notes].append(change)
        groups: dict[str, list[Group]] = defaultdict(list)
        for (kind, reason, notes), members in sorted(
            alike.items(), key=lambda item: (-item[1][-1].version, -len(item[1]))
        ):
            keys = list(dict.fromkeys(change.key for change in members))
            when = (self._when(members) if dated else "") + self._overturned(kind, keys)
            groups[kind].append(Group(reason, notes, keys, when))
        return {kind: Section(TITLES[kind], groups[kind]) for kind in TITLES if kind in groups}

    def _when(self, members: list[Change]) -> str:
        first, last = members[0].version, members[-1].version
        commit = self._versions[first].git_commit if first == last else None
        at = f" (commit {code(commit[:SHORT_HASH])})" if commit else ""
        return f"in {versions([first, last])}{at}"

    def _overturned(self, kind: str, keys: list[str]) -> str:
        """Say when later versions undid a change, so that nobody takes it for the present."""
        if kind not in ("drop", "restore_failed", "removed", "restore", "returned"):
            return ""
        came_back = kind in ("restore", "returned")
        overturned = sum((key in self._live) != came_back for key in keys)
        if not overturned:
            return ""
        share = "" if overturned == len(keys) else f"{overturned:,} "
        return f", {share}{'no longer live' if came_back else 'now live again'}"


def rename_remark(rename: NameChange) -> str:
    owner = f" of {code(rename.tool)}" if rename.tool else ""
    return f"The {rename.kind} {code(rename.old)}{owner} was renamed to {code(rename.new)}."


def provenance(version: Version) -> str:
    """Where a version came from, if not from this branch's own commands."""
    if version.origin:
        return f"Merged from another branch, where its hash was {code(version.origin[:12])}."
    if version.action == "merge":
        return "Recorded by a merge, to join what both branches did."
    if version.git_commit:
        return f"Adopted from the git commit {code(version.git_commit[:SHORT_HASH])}."
    return ""


def _changes(suite: SuiteReport) -> Iterator[Change]:
    covered = {version.version for version in suite.versions}
    for life in suite.scenarios:
        dropped_for = ""
        for it in life.moments:
            if it.kind == "drop":
                dropped_for = it.reason
            if it.suite == suite.suite and it.version in covered:
                notes = [_PROOFS[it.proof]] if it.proof else []
                if it.kind == "restore":
                    notes.append(f"Had been dropped: {dropped_for}")
                unstated = "first" if (it.kind, it.version) == ("added", 1) else it.kind
                reason = it.reason or _UNSTATED.get(unstated, "no reason was recorded")
                yield Change(it.kind, it.version, life.key, reason, tuple(notes))
