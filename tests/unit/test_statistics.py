"""The statistics against scipy, and their error rates in seeded simulations."""

import random
from collections import Counter
from functools import reduce

import numpy
import pytest
from scipy import stats

from scenario_ledger.runs.statistics import (
    Table,
    all_pass,
    fallen_groups,
    fallen_keys,
    interval,
    mean_rates,
    p_of_fall,
)


def passes(chance, rate, trials):
    return sum(chance.random() < rate for _ in range(trials))


def random_tables(chance, size, n, m, fall=0.0):
    rates = [chance.random() for _ in range(size)]
    return [Table(passes(chance, r, n), n, passes(chance, r * (1 - fall), m), m) for r in rates]


def scipy_p(tables):
    pmfs = {
        (a, n, b, m): stats.hypergeom.pmf(range(m + 1), n + m, a + b, m)
        for a, n, b, m in set(tables)
    }
    return reduce(numpy.convolve, map(pmfs.get, tables))[: sum(t[2] for t in tables) + 1].sum()


def test_a_worked_example():
    old, new = [4, 4, 3, 4, 2, 1, 4, 0], [4, 2, 1, 3, 3, 0, 1, 0]
    tables = [Table(a, 4, b, 4) for a, b in zip(old, new, strict=True)]
    assert p_of_fall(tables) == pytest.approx(0.012634, abs=5e-7)
    assert mean_rates(tables) == (22 / 32, 14 / 32)
    assert p_of_fall([]) == 1


@pytest.mark.parametrize("table", [(4, 4, 0, 4), (19, 20, 1, 4), (0, 3, 2, 5), (150, 200, 60, 100)])
def test_one_scenario_is_fishers_test(table):
    a, n, b, m = table
    expected = stats.fisher_exact([[b, m - b], [a, n - a]], alternative="less").pvalue
    assert p_of_fall([Table(*table)]) == pytest.approx(expected)


@pytest.mark.parametrize(("lost", "gained"), [(6, 0), (9, 3), (2, 7), (120, 90)])
def test_one_trial_each_is_mcnemars_test(lost, gained):
    tables = [Table(1, 1, 0, 1)] * lost + [Table(0, 1, 1, 1)] * gained + [Table(1, 1, 1, 1)] * 30
    expected = stats.binomtest(gained, lost + gained, alternative="less").pvalue
    assert p_of_fall(tables) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(20))
def test_the_exact_form_is_a_convolution_of_hypergeometric_laws(seed):
    chance = random.Random(seed)
    tables = [
        table
        for _ in range(3)
        for table in random_tables(chance, 8, chance.randint(1, 20), chance.randint(1, 6), 0.2)
    ]
    assert p_of_fall(tables) == pytest.approx(scipy_p(tables))


@pytest.mark.parametrize(("n", "m"), [(1, 1), (4, 4), (20, 4)])
def test_the_normal_form_is_close_to_the_exact_one(n, m):
    tables = random_tables(random.Random(1), 1_500, n, m, fall=0.03)
    exact = scipy_p(tables)
    assert p_of_fall(tables) != pytest.approx(exact, rel=1e-9)
    assert p_of_fall(tables) == pytest.approx(exact, rel=0.03)


def test_holm_steps_down_and_leaves_out_what_could_never_reach_the_level():
    tables = {"a": Table(8, 8, 0, 8), "b": Table(8, 8, 2, 8), "c": Table(4, 8, 4, 8)}
    tables |= {f"solid {n}": Table(8, 8, 8, 8) for n in range(500)}
    a, b = (scipy_p([tables[key]]) for key in "ab")
    assert 2 * b < 0.01 < 3 * b
    assert dict(fallen_keys(tables, 0.01)) == pytest.approx({"a": 3 * a, "b": 2 * b})
    alone = fallen_groups({key: [key] for key in tables}, tables, 0.01)
    assert {name: p for name, _, p in alone} == pytest.approx({"a": 3 * a, "b": 2 * b})


@pytest.mark.parametrize("size", [10, 4_000], ids=["exact", "p rounds to 0"])
def test_a_group_that_only_shares_fallen_keys_is_not_named(size):
    broken, sound = ([f"{name} {n}" for n in range(size)] for name in ("broken", "sound"))
    tables = dict.fromkeys(broken, Table(4, 4, 0, 4)) | dict.fromkeys(sound, Table(3, 4, 3, 4))
    groups = {"bystander": broken[: size // 2] + sound, "cause": broken}
    assert [(name, keys) for name, keys, _ in fallen_groups(groups, tables, 0.01)] == [
        ("cause", broken)
    ]


@pytest.mark.parametrize(("n", "m", "fall"), [(1, 1, 0), (4, 4, 0), (4, 4, 0.3), (20, 4, 0.1)])
def test_the_interval_holds_the_true_change_19_times_in_20(n, m, fall):
    chance = random.Random(2)
    rates = [chance.random() for _ in range(40)]
    truth = -fall * sum(rates) / len(rates)
    held = Counter()
    for _ in range(400):
        low, high = interval(
            [Table(passes(chance, r, n), n, passes(chance, r * (1 - fall), m), m) for r in rates]
        )
        held[low <= truth <= high] += 1
    assert 0.93 <= held[True] / 400 <= 0.99


def test_runs_that_agree_still_leave_room_for_a_fall():
    low, high = interval([Table(1, 1, 1, 1)] * 100)
    assert -low == high == pytest.approx(3 / 100, rel=0.1)  # the rule of three


def test_all_pass_is_the_chance_of_drawing_no_failure():
    assert all_pass(7, 10, 3) == pytest.approx(stats.hypergeom.pmf(3, 10, 7, 3))
