"""The order of a suite, in which a retired scenario keeps its place."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from scenario_ledger.model import Record

_Id = TypeVar("_Id", int, str)  # a scenario's number, or its key


def arrange(previous: Iterable[_Id], present: list[_Id], joining: Iterable[_Id] = ()) -> list[_Id]:
    """Order scenarios: those `present` in the suite as they stand there.

    Any other of the `previous` order stays behind the one that it followed. Those `joining` with
    no place of their own go last.
    """
    anchors = set(present)
    followers: dict[_Id | None, list[_Id]] = defaultdict(list)
    anchor = None
    for one in previous:
        if one in anchors:
            anchor = one
        else:
            followers[anchor].append(one)
    order = followers.pop(None, [])
    for one in present:
        order.append(one)
        order += followers.get(one, ())
    placed = set(order)
    return order + [one for one in joining if one not in placed]


def arrange_around(previous: Sequence[str], present: list[str]) -> list[str]:
    """The same, but a key that has moved leaves its followers behind."""
    moved = set(present) - _unmoved(present, {key: place for place, key in enumerate(previous)})
    return arrange((key for key in previous if key not in moved), present)


def merge_orders(base: Sequence[str], one: Sequence[str], other: Sequence[str]) -> list[str]:
    """Keys that neither side moved keep their order. Any other follows the key it follows there."""
    if one == other or other == base:
        return list(dict.fromkeys([*one, *other]))
    if one == base:
        return list(dict.fromkeys([*other, *one]))
    rank = {key: place for place, key in enumerate(base)}
    placed = [set(side) - _unmoved(side, rank) for side in (one, other)]
    moved = placed[0] | placed[1]
    runs: dict[str | None, list[list[str]]] = defaultdict(list)
    for side, own in zip((one, other), placed, strict=True):
        run: list[str] = []
        runs[None].append(run)
        for key in side:
            if key in own:
                run.append(key)
            elif key not in moved:
                runs[key].append(run := [])
    merged = []
    for anchor in (None, *(key for key in base if key not in moved)):
        merged += [] if anchor is None else [anchor]
        merged += (key for run in sorted(runs[anchor]) for key in run)
    return list(dict.fromkeys(merged))


def to_runs(numbers: Iterable[int]) -> list[list[int]]:
    """Numbers are given in suite order, so even a large suite is a few [first, last] runs."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] + 1 == number:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    return runs


def from_runs(runs: Iterable[list[int]]) -> list[int]:
    return [number for first, last in runs for number in range(first, last + 1)]


def keys_in_order(ordering: list[list[int]], records: Mapping[str, Record]) -> list[str]:
    by_number = {record.number: key for key, record in records.items()}
    return [by_number[number] for number in from_runs(ordering)]


def _unmoved(side: Sequence[str], rank: dict[str, int]) -> set[str]:
    """The most keys that are still in the base's order: a longest increasing subsequence."""
    ends: list[str] = []  # the last key of the best subsequence of each length
    before: dict[str, str | None] = {}
    for key in side:
        if key in rank:
            length = bisect_left(ends, rank[key], key=rank.__getitem__)
            before[key] = ends[length - 1] if length else None
            ends[length : length + 1] = [key]
    unmoved = set()
    last = ends[-1] if ends else None
    while last is not None:
        unmoved.add(last)
        last = before[last]
    return unmoved
