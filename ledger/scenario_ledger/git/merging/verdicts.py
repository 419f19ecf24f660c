"""What becomes of each key, judged by where each side ended up. The sides count alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from scenario_ledger.git.merging.sides import Ancestor, Copy, Side
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Content, Needs, Scenario, sha256
from scenario_ledger.wording import code

# The scenario that merging two edits of a base as text gives, or None if they conflict.
MergeTexts = Callable[[str, Content, Content, Content], Scenario | None]


class Verdict(NamedTuple):
    """`copy` is not `kept` for a key that goes. An `overruled` copy is recorded before it."""

    copy: Copy
    overruled: tuple[Copy, ...] = ()
    combined: bool = False  # no side has this content, so the merge itself must record it


class Clash(NamedTuple):
    why: str
    trunk: Copy | None
    branch: Copy | None

    def settled_by(self, chosen: Copy | None) -> Verdict:
        """Choosing the side that never had the key removes it."""
        both = [copy for copy in (self.trunk, self.branch) if copy]
        winner = chosen or replace(both[0], kept=False)
        return Verdict(winner, tuple(c for c in both if c.kept and c is not winner), combined=True)


def judge(
    ancestor: Ancestor, trunk: Side, branch: Side, merge_texts: MergeTexts
) -> dict[str, Verdict | Clash]:
    found: dict[str, Verdict | Clash] = {}
    arrivals: dict[str, tuple[Side, Side]] = {}
    for key in sorted(trunk.keys() | branch.keys()):
        one, other = trunk.copy(key), branch.copy(key)
        if one and other:
            found[key] = _on_both_sides(key, ancestor, one, other, merge_texts)
        elif (only := one or other) and (base := ancestor.copy(key)) is None:
            found[key] = Verdict(only)
            arrivals[key] = (trunk, branch) if one else (branch, trunk)
        elif only and base:
            found[key] = _on_one_side(only, base, ancestor.may_undo) or Clash(
                "one side edited it, and the other does not have it", one, other
            )
    return found | dict(_under_retired_keys(arrivals, trunk, branch))


def _on_one_side(only: Copy, base: Copy, may_undo: bool) -> Verdict | None:
    """The other side's ledger lacks a key that the base has.

    It went back to before the key came, or it takes a pick without the commit that added it.
    """
    if only.kept and not (base.kept and only.means(base)):
        return None
    # No file shows a dropped key, so only a revert says that it is meant to go.
    if only.kept and only.state == "dropped" and not may_undo:
        return Verdict(only)
    return Verdict(replace(only, kept=False))


def _on_both_sides(
    key: str, ancestor: Ancestor, one: Copy, other: Copy, merge_texts: MergeTexts
) -> Verdict | Clash:
    if one.kept and other.kept:
        if one.means(other):
            return _meaning_the_same(key, ancestor, one, other, merge_texts)
        base = ancestor.copy(key) or _first_revision(key, one, other)
        return _edited(key, base, one, other, merge_texts)
    if not (one.kept or other.kept):
        return Verdict(one if one.recorded else other)
    (kept, gone), base = (one, other) if one.kept else (other, one), ancestor.copy(key)
    if base is None:
        return Clash("both sides added it, and one has removed it", one, other)
    if not base.kept:
        return Verdict(kept)
    # A rebuild may well have made a drop of that deletion, and a drop loses nothing.
    if not gone.recorded and kept.state == "dropped" and base.state != "dropped":
        return Verdict(kept)
    if kept.is_untouched_since(base):
        return Verdict(gone)
    return Clash("one side edited it, and the other removed or renamed it", one, other)


def _meaning_the_same(
    key: str, ancestor: Ancestor, one: Copy, other: Copy, merge_texts: MergeTexts
) -> Verdict | Clash:
    """Choose between copies that mean the same but may differ in comments, checks or bytes."""
    # Whichever changed no byte gives way, and a copy from a file is the cheaper to compare.
    first, second = (one, other) if one.in_file or not other.in_file else (other, one)
    if not second.is_current or (second.in_file and first.content == second.content):
        return Verdict(first)
    if not first.is_current:
        return Verdict(second)
    base = ancestor.copy(key)
    if base and first.content == base.content:
        return Verdict(second)
    if second.content == first.content or (base and second.content == base.content):
        return Verdict(first)
    merged = merge_texts(key, base.content, one.content, other.content) if base else None
    if merged and (both := Copy(merged, one.reader, None, recorded=False)).means(one):
        return Verdict(both, combined=True)
    if one.differs_around(other) and (base or one.content.files):
        return Clash("both sides edited the same lines of its comments or files", one, other)
    return Verdict(first)


def _edited(
    key: str, base: Copy | None, one: Copy, other: Copy, merge_texts: MergeTexts
) -> Verdict | Clash:
    if base is None:
        return Clash("both sides added it, with different content", one, other)
    overruled: tuple[Copy, ...] = one, other
    for edited, unedited in ((one, other), (other, one)):
        if unedited.means(base):
            if not (base.is_current and unedited.is_current and unedited.differs_around(base)):
                return Verdict(edited)
            overruled = ()
    if merged := merge_texts(key, base.content, one.content, other.content):
        return Verdict(Copy(merged, one.reader, None, recorded=False), overruled, combined=True)
    return Clash("both sides edited the same lines of it", one, other)


def _first_revision(key: str, one: Copy, other: Copy) -> Copy | None:
    """Two ledgers that were begun apart share an ancestor where a key began alike in both."""
    firsts = []
    for copy in (one, other):
        fingerprint, content = copy.reader.first_revision(key) or ("", copy.content)
        scenario = Scenario(key, key, Needs(), fingerprint or sha256(content.text), "", content)
        firsts.append(Copy(scenario, copy.reader, "live"))
    return firsts[0] if firsts[0].means(firsts[1]) else None


def _under_retired_keys(
    arrivals: dict[str, tuple[Side, Side]], trunk: Side, branch: Side
) -> Iterator[tuple[str, Clash]]:
    """New keys that read like one which only the other side has retired."""
    retired = {
        side: {fold_key(key): key for key, r in side.records.items() if r.state != "live"}
        for side in ((trunk, branch) if arrivals else ())
    }
    for key, (own, other) in arrivals.items():
        folded, copy = fold_key(key), own.copy(key)
        if copy and copy.kept and folded in retired[other] and folded not in retired[own]:
            why = f"it counts as {code(retired[other][folded])}, which the other side has retired"
            yield key, Clash(why, trunk.copy(key), branch.copy(key))
