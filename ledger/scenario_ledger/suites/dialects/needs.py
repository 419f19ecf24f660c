"""From the tools that a case names to what it needs: all of some, one of others, none of a few."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice, product
from typing import Literal, NamedTuple, TypeVar

from scenario_ledger.model import Call

T = TypeVar("T")
Role = Literal["required", "alternative", "optional", "forbidden"]
Group = frozenset[str]  # tools or globs, of which one is enough

# Spelling out "or" multiplies groups. Past these limits some are left out, which drops no case.
_MOST_GROUPS = 256
_MOST_WEIGHED = 8


class Mention(NamedTuple):
    """A tool's name in a case. A rename reaches it whatever its role."""

    call: Call
    role: Role = "required"
    shared: bool = False  # it sits in the text around the cases, and its paths start there
    groups: tuple[Group, ...] = ()  # those of an alternative


class Reading(NamedTuple):
    key: str  # empty if the case states none
    name: str
    tools: Iterable[str]
    sub_goals: Sequence[str] = ()
    any_of: Sequence[tuple[str, ...]] = ()
    forbids: Sequence[str] = ()


def reading_of(key: str, name: str, mentions: Iterable[Mention]) -> Reading:
    tools: set[str] = set()
    groups: list[Group] = []
    forbids: list[str] = []
    for call, role, _, its_groups in mentions:
        if role == "required":
            tools.add(call.tool)
        elif role == "forbidden":
            forbids.append(call.tool)
        else:
            groups += its_groups
    if not (groups or forbids):
        return Reading(key, name, tools)
    unmet = _smallest(group for group in groups if group.isdisjoint(tools))
    any_of = sorted(tuple(sorted(group)) for group in unmet)
    return Reading(key, name, tools, (), any_of, sorted({*forbids} - tools))


def numbered(mentions: Iterable[Mention]) -> Iterator[Mention]:
    """Number the required calls from 1, for a dialect that has no steps of its own."""
    step = 0
    for call, role, shared, groups in mentions:
        step += role == "required"
        yield Mention(Call(step, *call[1:]), role, shared, groups)


def named(call: Call, shared: bool = False) -> Mention:
    """A need of this tool or, if its name is a glob, of any that matches."""
    if "*" in call.tool:
        return Mention(call, "alternative", shared, (frozenset([call.tool]),))
    return Mention(call, "required", shared)


def as_role(role: Role, mentions: Iterable[Mention]) -> Iterator[Mention]:
    """What these become under `optional` or `not`. Forbidding a ban requires nothing for sure."""
    return iter(mentions) if role == "required" else (_turned(role, one) for one in mentions)


def _turned(role: Role, mention: Mention) -> Mention:
    is_ban = role == "forbidden" and mention.role != "forbidden"
    return Mention(mention.call, "forbidden" if is_ban else "optional", mention.shared)


def one_of(branches: Iterable[Iterable[Mention]]) -> Iterator[Mention]:
    """The case passes by any one branch, and a branch needs all that it names."""
    listed = [list(branch) for branch in branches]
    return _grouped(listed, [listed] if listed else [])


def enough_of(
    branches: Sequence[list[Mention]], weights: Sequence[float], to_spare: float
) -> Iterator[Mention]:
    """The case fails once the branches that it has lost weigh more than it has to spare."""
    indexes = [n for n, branch in enumerate(branches) if _groups_of(branch)]
    sizes = range(1, len(indexes) + 1) if len(indexes) <= _MOST_WEIGHED else (1, len(indexes))
    fatal = _smallest(
        frozenset(lost)
        for size in sizes
        for lost in combinations(indexes, size)
        if sum(weights[n] for n in lost) > to_spare
    )
    return _grouped(branches, [[branches[n] for n in sorted(lost)] for lost in fatal])


def _grouped(
    branches: Sequence[list[Mention]], choices: Iterable[Sequence[list[Mention]]]
) -> Iterator[Mention]:
    """Give the mentions their roles, when one branch of each choice must be left."""
    groups = _smallest(
        frozenset[str]().union(*picked)
        for choice in choices
        for picked in islice(product(*map(_groups_of, choice)), _MOST_GROUPS)
    )
    for mention in (mention for branch in branches for mention in branch):
        call, role, shared, _ = mention
        own = tuple(group for group in groups if call.tool in group)
        if role in ("optional", "forbidden"):
            yield mention
        elif own and len(own[0]) == 1:
            yield named(call, shared)
        else:
            yield Mention(call, "alternative" if own else "optional", shared, own)


def _groups_of(branch: Iterable[Mention]) -> list[Group]:
    groups: list[Group] = []
    for call, role, _, its_groups in branch:
        groups += [frozenset([call.tool])] if role == "required" else its_groups
    return list(dict.fromkeys(groups))


def _smallest(sets: Iterable[frozenset[T]]) -> list[frozenset[T]]:
    """Those that hold no other: whoever has one of `a`, `b` has one of `a`, `b`, `c`."""
    kept: list[frozenset[T]] = []
    for one in sorted(dict.fromkeys(sets), key=len):
        if not any(smaller <= one for smaller in kept):
            kept.append(one)
    return kept
