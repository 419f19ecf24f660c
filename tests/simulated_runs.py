"""How often the verdict is right, on simulated agents. Run this file for the figures in the docs.

A suite has 100 scenarios that each need one to three of twelve tools. Trials are independent.
"""

import json
import random

from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.lineup import LinedUpRun
from scenario_ledger.store.runs import RunRow, Tally

KEYS = [str(number) for number in range(100)]
TOOLS = [f"tool-{number}" for number in range(12)]
TRIALS = 4
SOLID = 0.98


def steady(chance):
    """Each scenario's chance to pass: 70 solid, 20 flaky and 10 hard."""
    return [SOLID] * 70 + [chance.uniform(0.3, 0.8) for _ in range(20)] + [0.05] * 10


def noisy(chance):
    """Three solid scenarios, and the rest like gpt-4o's on tau-bench's 50 airline tasks.

    Of those, 14, 12, 10, 4 and 10 passed 0 to 4 trials. This beta has that mean and variance.
    """
    return [SOLID] * 3 + [chance.betavariate(0.63, 0.87) for _ in range(97)]


def run(chance, rates, needs):
    passes = (sum(chance.random() < rate for _ in range(TRIALS)) for rate in rates)
    trials = {key: Tally(n, TRIALS - n) for key, n in zip(KEYS, passes, strict=True)}
    outcomes = {key: tally.outcome for key, tally in trials.items()}
    row = RunRow(0, "run", "", "suite", 1, None, "", None, None, "")
    return LinedUpRun(row, 1, trials, outcomes, {}, dict.fromkeys(KEYS, ""), set(), needs, {})


def comparisons(agent, change, times, baseline=1):
    """`change(key, tools, rate)` gives a scenario's new chance to pass."""
    chance = random.Random(0)
    for _ in range(times):
        tools = [chance.sample(TOOLS, chance.randint(1, 3)) for _ in KEYS]
        texts = (json.dumps({"tools": its, "sub_goals": []}) for its in tools)
        needs, rates = dict(zip(KEYS, texts, strict=True)), agent(chance)
        old, *earlier = (run(chance, rates, needs) for _ in range(baseline))
        new = run(chance, map(change, KEYS, tools, rates), needs)
        yield compare_lined_up(KEYS, old, new, earlier=earlier)


def share(agent, change, is_counted, times, baseline=1):
    return sum(map(is_counted, comparisons(agent, change, times, baseline))) / times


def is_worse(found):
    return found.verdict == "worse"


def false_alarms(agent, times, baseline=1):
    return share(agent, lambda _, __, rate: rate, is_worse, times, baseline)


def tenth_lost(agent, times):
    return share(agent, lambda _, __, rate: 0.9 * rate, is_worse, times)


def tool_named_alone(agent, times, kept=0.0):
    def change(_, tools, rate):
        return rate * kept if TOOLS[5] in tools else rate

    return share(agent, change, lambda it: [t.tool for t in it.broken_tools] == [TOOLS[5]], times)


def three_collapse(agent, times, baseline=5, is_counted=is_worse):
    return share(
        agent, lambda key, _, rate: rate * (key not in KEYS[:3]), is_counted, times, baseline
    )


def all_three_named(found):
    return {it.key for it in found.collapsed} == set(KEYS[:3])


if __name__ == "__main__":
    for label, measure, options in [
        ("false alarms", false_alarms, {}),
        ("false alarms, five baselines", false_alarms, {"baseline": 5}),
        ("a tenth of passes lost", tenth_lost, {}),
        ("a broken tool named alone", tool_named_alone, {}),
        ("a half-broken tool named alone", tool_named_alone, {"kept": 0.5}),
        ("three collapse, one baseline", three_collapse, {"baseline": 1}),
        ("three collapse, five baselines", three_collapse, {}),
        ("and just those three are named", three_collapse, {"is_counted": all_three_named}),
    ]:
        figures = (f"{it.__name__} {measure(it, 1_000, **options):6.1%}" for it in (steady, noisy))
        print(f"{label:<34}", *figures, sep="  ", flush=True)
