"""The order of a suite, in which a retired scenario keeps its place."""

from collections import defaultdict
from collections.abc import Iterable


def arrange(previous: Iterable[int], present: list[int], joining: Iterable[int]) -> list[int]:
    """Order scenario numbers: those `present` in the suite as they stand there.

    Any other number of the `previous` order stays behind the one that it followed. Numbers
    `joining` with no place of their own go last.
    """
    anchors = set(present)
    followers: dict[int | None, list[int]] = defaultdict(list)
    anchor = None
    for number in previous:
        if number in anchors:
            anchor = number
        else:
            followers[anchor].append(number)
    order = followers.pop(None, [])
    for number in present:
        order.append(number)
        order += followers.get(number, ())
    placed = set(order)
    return order + [number for number in joining if number not in placed]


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
