"""The order of a merged suite. It is the same whichever side is the trunk."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from scenario_ledger.model import Record
from scenario_ledger.rules.ordering import arrange, from_runs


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


def arrange_keys(
    previous: Sequence[str], present: Iterable[str], joining: Iterable[str]
) -> list[str]:
    """`rules.ordering.arrange`, for keys that have no number yet."""
    present, joining = list(present), list(joining)
    keys = list(dict.fromkeys([*previous, *present, *joining]))
    numbers = {key: number for number, key in enumerate(keys)}
    numbered = ([numbers[key] for key in some] for some in (previous, present, joining))
    return [keys[number] for number in arrange(*numbered)]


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
