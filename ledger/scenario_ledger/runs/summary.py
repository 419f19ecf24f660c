"""A comparison in sentences, which `runs compare` and the reports both print."""

from collections import Counter
from collections.abc import Iterator, Sequence

from scenario_ledger.runs.comparison import CameBack, Comparison, RateChange, came_back_broken
from scenario_ledger.runs.statistics import OVERALL_LEVEL
from scenario_ledger.wording import code, count, listed

_MOST_NAMED = 5
_PARTS = {
    "agent": "what the agent did (with its noise)",
    "errors": "errors",
    "trials": "unequal numbers of trials",
    "edited": "edited scenarios",
    "dropped": "scenarios that were dropped or left out",
    "added": "scenarios that were added",
    "came_back": "scenarios that came back",
}
_BEFORE = {"pass": "passed", "fail": "failed", "error": "ended in an error", None: "never ran"}
_NOW = {
    "pass": ("now passes", "now pass"),
    "fail": ("now fails", "now fail"),
    "error": ("now ends in an error", "now end in an error"),
    None: ("has not run since", "have not run since"),
}


def summarise(found: Comparison, obstacles: Sequence[str]) -> list[str]:
    """The first item is the headline, with the verdict. `obstacles` make that inconclusive."""
    verdict, *doubts = _verdict(found, obstacles)
    broken = came_back_broken(found.came_back)
    named = {it.key for it in broken}
    return [
        # What the verdict may miss is in the headline, since a reader may go no further.
        " ".join([*_returns(broken), verdict, *_untested(found)]),
        *doubts,
        *_culprits(found),
        *_returns([it for it in found.came_back if it.key not in named]),
        *_raw_rate(found),
    ]


def percent(rate: float) -> str:
    """Never 0% or 100% by rounding."""
    return f"{round(min(max(100 * rate, 0.1), 99.9) if 0 < rate < 1 else 100 * rate, 1):g}%"


def _verdict(found: Comparison, obstacles: Sequence[str]) -> Iterator[str]:
    change = found.change
    if obstacles or not change:
        yield f"Inconclusive: {'; and '.join(obstacles)}."
    elif found.verdict == "no_evidence":
        yield f"No evidence of a change: {_rates(change)} ({_p(found.p)})."
        yield (
            f"A fall of up to {max(-100 * change.low, 0):.1f} points could have gone unseen. More "
            "trials, or a pooled baseline (`--baseline N`), would show more."
        )
    else:
        span = f"95% interval {100 * change.low:+.1f} to {100 * change.high:+.1f} points"
        if found.verdict == "better":
            yield f"Better: {_rates(change)} ({span})."
        elif found.p <= OVERALL_LEVEL:
            yield f"Worse: {_rates(change)} ({span}; {_p(found.p)})."
        else:
            yield f"Worse in part. {_rates(change)} ({span}; {_p(found.p)})."


def _rates(change: RateChange) -> str:
    return (
        f"{percent(change.old)} of trials passed before and {percent(change.new)} now, in the "
        f"{count(change.scenarios, 'scenario')} that both ran unedited"
    )


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _culprits(found: Comparison) -> Iterator[str]:
    for it in found.broken_tools:
        alike = f" The same ones need {listed(it.alike)}." if it.alike else ""
        yield (
            f"Scenarios that need {code(it.tool)} fell from {percent(it.old)} to "
            f"{percent(it.new)} ({_p(it.p)}): {listed(it.keys, _MOST_NAMED)}.{alike}"
        )
    if keys := [it.key for it in found.collapsed]:
        yield f"{count(len(keys), 'scenario')} collapsed: {listed(keys, _MOST_NAMED)}."


def _returns(came_back: list[CameBack]) -> Iterator[str]:
    stories = Counter(
        (it.before.outcome if it.before else None, it.now.outcome if it.now else None, it.edited)
        for it in came_back
    )
    for (before, now, edited), times in stories.most_common():
        yield (
            f"{count(times, 'scenario')} {_BEFORE[before]}, {'was' if times == 1 else 'were'} "
            f"dropped, came back{' edited' * edited} and {_NOW[now][times > 1]}."
        )


def _untested(found: Comparison) -> Iterator[str]:
    if tools := [it.tool for it in found.errored_tools]:
        yield f"Every scenario that needs {listed(tools, _MOST_NAMED)} now ends in an error."
    if found.errored:
        yield (
            f"{count(len(found.errored), 'scenario')} had errors in the new run, which the test "
            f"does not count as failures: {listed(found.errored, _MOST_NAMED)}."
        )
    if found.unrun and found.verdict != "inconclusive":
        yield f"{count(len(found.unrun), 'live scenario')} did not run this time."


def _raw_rate(found: Comparison) -> Iterator[str]:
    parts = sorted((it for it in found.split if it[1]), key=lambda it: -abs(it[1]))
    if any(name != "agent" for name, _ in parts):
        old, new = (percent(run.passed / run.total) for run in (found.old, found.new))
        moved = f"stayed at {old}" if old == new else f"went from {old} to {new}"
        causes = ", ".join(f"{100 * part:+.1f} points from {_PARTS[name]}" for name, part in parts)
        yield f"The raw rate {moved}: {causes}."
