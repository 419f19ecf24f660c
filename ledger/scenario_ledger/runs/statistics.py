"""Whether fewer passes are more than chance. Pure functions, which take trials as independent."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from math import comb, erfc, prod, sqrt
from statistics import fmean
from typing import NamedTuple

# Three tests can each say "worse", so together they raise a false alarm at most 5% of the time.
OVERALL_LEVEL = 0.03
TOOL_LEVEL = 0.01
KEY_LEVEL = 0.01

_LARGEST_EXACT_VARIANCE = 100  # beyond it, the normal form is close and much faster
_Z_95 = 1.959964


class Table(NamedTuple):
    """One scenario's passes and trials in two runs. Each run has at least one trial."""

    old_passed: int
    old_trials: int
    new_passed: int
    new_trials: int

    def mirrored(self) -> "Table":
        return Table(self.new_passed, self.new_trials, self.old_passed, self.old_trials)


class _Chance(NamedTuple):
    """How many of a scenario's passes are new, if they fall among its trials at random."""

    fewest: int
    most: int
    mean: float
    variance: float


def p_of_fall(tables: Iterable[Table]) -> float:
    """The chance of this few new passes or fewer: the one-sided Cochran-Mantel-Haenszel test."""
    counts = Counter(tables)
    shortfall, variance = _shortfall(counts)
    if variance > _LARGEST_EXACT_VARIANCE:
        return erfc((shortfall - 0.5) / sqrt(2 * variance)) / 2
    # Sums count from the fewest new passes possible. Those above the observed one are not needed.
    observed = sum((it.new_passed - _chance(it).fewest) * times for it, times in counts.items())
    sums = [1.0]
    for table in counts.elements():
        if len(chances := _distribution(table)) > 1:
            sums = _convolved(sums, chances)[: observed + 1]
    return min(sum(sums), 1.0)


def fallen_groups(
    groups: Mapping[str, Collection[str]], tables: Mapping[str, Table], level: float
) -> Iterator[tuple[str, list[str], float]]:
    """Each group of keys that fell, strongest first, with its keys and Holm's corrected p.

    Groups may overlap, so once one is named, the rest are tested without its keys.
    """
    left = {
        name: list(keys)
        for name, keys in groups.items()
        if _can_fall([tables[key] for key in keys], level)
    }
    strength = {name: _strength([tables[key] for key in keys]) for name, keys in left.items()}
    corrected = 0.0
    while left:
        name = min(left, key=strength.__getitem__)
        corrected = max(corrected, strength[name][0] * len(left))
        if corrected > level:
            return
        named = left.pop(name)
        yield name, named, corrected
        gone = set(named)
        for other, keys in left.items():
            if not gone.isdisjoint(keys):
                left[other] = [key for key in keys if key not in gone]
                strength[other] = _strength([tables[key] for key in left[other]])


def fallen_keys(tables: Mapping[str, Table], level: float) -> Iterator[tuple[str, float]]:
    """Each key that fell by itself, strongest first, with Holm's corrected p."""
    ps = {it: p_of_fall([it]) for it in set(tables.values()) if _can_fall([it], level)}
    tested = sorted((ps[table], key) for key, table in tables.items() if table in ps)
    corrected = 0.0
    for rank, (p, key) in enumerate(tested):
        corrected = max(corrected, p * (len(tested) - rank))
        if corrected > level:
            return
        yield key, corrected


def mean_rates(tables: Collection[Table]) -> tuple[float, float]:
    """The old and the new share of trials that passed. Each scenario has the same weight."""
    return (
        fmean([it.old_passed / it.old_trials for it in tables]),
        fmean([it.new_passed / it.new_trials for it in tables]),
    )


def interval(tables: Collection[Table]) -> tuple[float, float]:
    """A 95% interval for the new mean rate less the old, on these very scenarios."""
    old, new = mean_rates(tables)
    variance = 0.0
    for table, times in Counter(tables).items():
        _, n, _, m = table
        variance += times * _chance(table).variance * (1 / n + 1 / m) ** 2
        # As if one trial had also changed each way, or runs that agree would claim certainty.
        variance += times * 2 / min(n, m) ** 2 / len(tables)
    margin = _Z_95 * sqrt(variance) / len(tables)
    return max(new - old - margin, -1.0), min(new - old + margin, 1.0)


def all_pass(passed: int, trials: int, drawn: int) -> float:
    """The chance that `drawn` of a scenario's trials, taken at random, all passed."""
    return comb(passed, drawn) / comb(trials, drawn)


def _can_fall(tables: Iterable[Table], level: float) -> bool:
    """What could not reach the level in any order of its trials needs no correction (Tarone)."""
    return prod(_distribution(it)[0] ** times for it, times in Counter(tables).items()) <= level


def _strength(tables: list[Table]) -> tuple[float, float, int]:
    """Lower is stronger: p; then the z score, since p may round to 0; then the smaller group."""
    counts = Counter(dict(sorted(Counter(tables).items())))  # equal evidence, equal floats
    shortfall, variance = _shortfall(counts)
    if shortfall <= sqrt(variance):  # nowhere near any level, so it is not worth a convolution
        return 1.0, 0.0, 0
    return p_of_fall(counts.elements()), -shortfall / sqrt(variance), len(tables)


def _shortfall(counts: Counter[Table]) -> tuple[float, float]:
    """How many fewer new passes there are than chance expects, and the variance of that."""
    return (
        sum((_chance(it).mean - it.new_passed) * times for it, times in counts.items()),
        sum(_chance(it).variance * times for it, times in counts.items()),
    )


@lru_cache(maxsize=4096)
def _chance(table: Table) -> _Chance:
    a, n, b, m = table
    passes, trials = a + b, n + m
    variance = n * m * passes * (trials - passes) / (trials**2 * (trials - 1))
    return _Chance(max(passes - n, 0), min(passes, m), passes * m / trials, variance)


@lru_cache(maxsize=4096)
def _distribution(table: Table) -> tuple[float, ...]:
    """The chance of each number of new passes, from the fewest possible to the most."""
    a, n, b, m = table
    fewest, most, *_ = _chance(table)
    ways = comb(n + m, a + b)
    return tuple(comb(m, x) * comb(n, a + b - x) / ways for x in range(fewest, most + 1))


def _convolved(long: list[float], short: tuple[float, ...]) -> list[float]:
    sums = [0.0] * (len(long) + len(short) - 1)
    for shift, weight in enumerate(short):
        window = slice(shift, shift + len(long))
        sums[window] = [old + weight * new for old, new in zip(sums[window], long, strict=True)]
    return sums
