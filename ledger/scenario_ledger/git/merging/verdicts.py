"""What becomes of each key, judged by where each side ended up. The sides count alike.

A verdict says whether a key stays, and with what content. Whether one that stays is live or dropped
is not the merge's to say: the joined events say that, and then the closing rebuild.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from scenario_ledger.errors import LedgerError
from scenario_ledger.git.merging.copies import Copy, home_name
from scenario_ledger.git.merging.sides import Ancestor, Side
from scenario_ledger.git.merging.texts import merge_scenario
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Content, Needs, NotAScenario, Scenario, sha256
from scenario_ledger.store.timeline import present_key
from scenario_ledger.suites.places.base import Place
from scenario_ledger.wording import code


class Verdict(NamedTuple):
    """`copy` is not `kept` for a key that goes. An `overruled` copy is recorded before it."""

    copy: Copy
    overruled: tuple[Copy, ...] = ()
    combined: bool = False  # no side ended so, and the merge itself must record it


class Clash(NamedTuple):
    why: str
    trunk: Copy | None
    branch: Copy | None

    @property
    def copies(self) -> list[Copy]:
        return [copy for copy in (self.trunk, self.branch) if copy]

    def settled_by(self, chosen: Copy | None) -> Verdict:
        """Choosing the side that never had the key removes it."""
        winner = chosen or replace(self.copies[0], kept=False)
        overruled = tuple(copy for copy in self.copies if copy.kept and copy is not winner)
        return Verdict(winner, overruled, combined=True)


Outcomes = dict[str, Verdict | Clash]


@dataclass(frozen=True)
class Judge:
    ancestor: Ancestor
    trunk: Side
    branch: Side
    place: Place | None  # any side's, to read merged text with
    may_undo: bool

    def outcomes(self) -> Outcomes:
        found = {key: self._judge(key) for key in sorted(self.trunk.keys | self.branch.keys)}
        found |= dict(self._under_retired_keys(self.trunk, self.branch))
        found |= dict(self._under_retired_keys(self.branch, self.trunk))
        return found | dict(self._edits_under_old_keys(found))

    def _judge(self, key: str) -> Verdict | Clash:
        one, other = self.trunk.copy(key), self.branch.copy(key)
        if one and other and one.kept and other.kept:
            if other.is_same(one) and other.means(one):
                return Verdict(other if other.in_file and not one.in_file else one)
            if one.is_same(other) and one.means(other):
                return Verdict(other)
        elif one and other and not (one.kept or other.kept):
            return Verdict(one if one.recorded else other)
        bases = self.ancestor.copies(key)
        base = bases[0] if bases else None
        if len(bases) > 1:
            why = "the branches have merged each other before, and it was changed on both"
            return Clash(why, one, other)
        if not (one and other):
            found = self._on_one_side(one or other, base)
        elif one.kept and other.kept:
            found = self._kept_by_both(base, one, other)
        else:
            found = _removed_by_one(base, *((one, other) if one.kept else (other, one)))
        return Clash(found, one, other) if isinstance(found, str) else found

    def _on_one_side(self, only: Copy | None, base: Copy | None) -> Verdict | str:
        """If the base has it, the other side went back to before it, or was picked without it."""
        assert only
        if base is None:
            return Verdict(only)
        if only.kept and not (base.kept and _is_unedited(only, base, base)):
            return "one side edited it, and the other does not have it"
        # No file shows a dropped key, so only a revert says that it is meant to go.
        if only.kept and only.state == "dropped" and not self.may_undo:
            return Verdict(only)
        return Verdict(replace(only, kept=False))

    def _kept_by_both(self, base: Copy | None, one: Copy, other: Copy) -> Verdict | str:
        pairs = (one, other), (other, one)
        if base is None:
            for fuller, plainer in pairs:
                if fuller.covers(plainer):
                    return Verdict(fuller)
            if one.means(other) or (base := _first_revision(one, other)) is None:
                return "both sides added it, with different content"
        # A side gives way if it changed nothing, else if only its layout or an anchor changed.
        for edited, unedited in pairs:
            if unedited.is_same(base) and unedited.means(base):
                return Verdict(edited)
        for edited, unedited in pairs:
            for like in (base, edited):
                if unedited.says(like) and home_name(unedited.content) == home_name(like.content):
                    return Verdict(edited)
        if merged := self._merged(one, base.content, one.content, other.content):
            return Verdict(merged, (one, other), combined=True)
        return "both sides edited the same lines of it"

    def _merged(self, like: Copy, base: Content, one: Content, other: Content) -> Copy | None:
        merged = self.place and merge_scenario(self.place, like.subject.key, base, one, other)
        return replace(like, subject=merged, recorded=False) if merged else None

    def _under_retired_keys(self, own: Side, other: Side) -> Iterator[tuple[str, Clash]]:
        """One side's new keys that read like one which only the other side has retired."""
        new = [key for key in own.keys - other.keys if not self.ancestor.copies(key)]
        mine, theirs = (
            {fold_key(key): key for key, r in side.records.items() if new and r.state != "live"}
            for side in (own, other)
        )
        for key in new:
            folded, copy = fold_key(key), own.copy(key)
            if copy and copy.kept and folded in theirs and folded not in mine:
                why = f"it counts as {code(theirs[folded])}, which the other side has retired"
                yield key, Clash(why, self.trunk.copy(key), self.branch.copy(key))

    def _edits_under_old_keys(self, found: Outcomes) -> Iterator[tuple[str, Verdict]]:
        """An edit to a key that the other side renamed goes to the new key."""
        for key, clash in found.items():
            if not (self.place and isinstance(clash, Clash) and len(clash.copies) == 2):
                continue
            gone, edited = sorted(clash.copies, key=lambda copy: copy.kept)
            suite, new = present_key(gone.reader.store, gone.reader.suite, key)
            bases, renamed = self.ancestor.copies(key), found.get(new)
            is_renamed = suite == gone.reader.suite and not gone.kept and len(bases) == 1
            if is_renamed and isinstance(renamed, Verdict):
                with suppress(LedgerError, NotAScenario):
                    then, mine = (self.place.rename_key(c.content, new) for c in (*bases, edited))
                    if merged := self._merged(renamed.copy, then, mine, renamed.copy.content):
                        yield key, Verdict(gone)
                        yield new, Verdict(merged, combined=True)


def _removed_by_one(base: Copy | None, kept: Copy, gone: Copy) -> Verdict | str:
    if base is None:
        return "both sides added it, and one has removed it"
    # A rebuild may well have made a drop of an unrecorded deletion, and a drop loses nothing.
    if not base.kept or (not gone.recorded and kept.state == "dropped" != base.state):
        return Verdict(kept)
    if _is_unedited(kept, base, gone):
        return Verdict(gone)
    return "one side edited it, and the other removed or renamed it"


def _is_unedited(copy: Copy, base: Copy, gone: Copy) -> bool:
    """A new comment or check is an edit, unless the side that removed it had seen that too."""
    return copy.is_same(base) or base.covers(copy) or (copy.means(base) and gone.covers(copy))


def _first_revision(one: Copy, other: Copy) -> Copy | None:
    """Two ledgers that were begun apart share an ancestor where a key began alike in both."""
    key, firsts = one.subject.key, []
    for copy in (one, other):
        fingerprint, content = copy.reader.first_revision(key) or ("", copy.content)
        scenario = Scenario(key, key, Needs(), fingerprint or sha256(content.text), "", content)
        firsts.append(Copy(scenario, copy.reader))
    return firsts[0] if firsts[0].means(firsts[1]) else None
