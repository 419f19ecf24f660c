"""The verdict's error rates, in fewer of the simulations that the docs' figures come from."""

import pytest

import simulated_runs as simulated
from simulated_runs import noisy, steady


@pytest.mark.parametrize(("agent", "baseline"), [(steady, 1), (noisy, 1), (steady, 5)])
def test_false_alarms_are_at_most_one_in_twenty(agent, baseline):
    assert simulated.false_alarms(agent, 200, baseline) <= 0.05


@pytest.mark.parametrize(
    "caught", [simulated.tenth_lost, simulated.tool_named_alone, simulated.three_collapse]
)
def test_a_real_fall_is_caught_nine_times_in_ten(caught):
    assert caught(steady, 100) >= 0.9
