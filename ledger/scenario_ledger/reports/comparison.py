"""What goes with a comparison's own summary: its rates, and the scenarios that it is about."""

from collections import defaultdict
from typing import NamedTuple

from scenario_ledger.reports.model import RunTotals
from scenario_ledger.runs.comparison import Absence, Comparison, came_back_broken
from scenario_ledger.runs.summary import percent
from scenario_ledger.wording import code, count

EVERY_TRIAL = "The raw rate counts a scenario as passed only if all its trials passed."

Share = tuple[int, int]  # scenarios that passed, of those that ran


class Difference(NamedTuple):
    """Scenarios that set two runs apart. `kind` names the mark that the page gives them."""

    kind: str
    what: str
    keys: list[str]


def rate(passed: int, total: int) -> str:
    return percent(passed / total) if total else "none ran"


def share(passed: int, total: int) -> str:
    return f"{rate(passed, total)} ({passed:,} of {total:,})" if total else "none ran"


def which_runs(*runs: RunTotals) -> str:
    *old, new = (f"{code(it.name)} (version {it.version})" for it in runs)
    return f"From the run {old[0]} to {new}." if old else f"The only run is {new}."


def extent(run: RunTotals, latest: int) -> str:
    """How much of the suite a run says anything about."""
    now = "" if run.version == latest else " (not the latest)"
    return f"{run.total:,} ran, of {run.live:,} live in version {run.version}{now}"


def only_run(run: RunTotals) -> str:
    had = count(run.live, "live scenario")
    return f"Its pass rate is {share(run.passed, run.total)}. Its version had {had}."


def rates(found: Comparison) -> list[tuple[str, Share, Share]]:
    common, old, new = found.common, found.old, found.new
    raw = "Raw", (old.passed, old.total), (new.passed, new.total)
    both = (common.old_passed, common.total), (common.new_passed, common.total)
    return [("On common scenarios", *both), raw] if common.total else [raw]


def differences(comparison: Comparison) -> list[Difference]:
    """The worst first."""
    broke = [it.key for it in came_back_broken(comparison.came_back)]
    told = set(broke)
    newcomers = [it for it in comparison.only_new if it.key not in told]
    found = [
        Difference("fail", "passed before a drop, and not after the restore", broke),
        *(
            Difference("fail", f"fell with {code(it.tool)}", it.keys)
            for it in comparison.broken_tools
        ),
        Difference("fail", "collapsed", [it.key for it in comparison.collapsed]),
        Difference("fail", "regressed", comparison.regressed),
        Difference("error", "with errors", comparison.errored),
        Difference("pass", "fixed", comparison.fixed),
        Difference("changed", "edited in between", comparison.changed),
        *_absences("missing from the new run", comparison.only_old),
        *_absences("missing from the old run", newcomers),
        Difference("gap", "flaky, with mixed trials", comparison.flaky),
    ]
    return [difference for difference in found if difference.keys]


def _absences(what: str, absences: list[Absence]) -> list[Difference]:
    alike = defaultdict(list)
    for absence in absences:
        alike[absence.why].append(absence.key)
    largest_first = sorted(alike.items(), key=lambda item: -len(item[1]))
    return [Difference("gap", f"{what}: {why}", keys) for why, keys in largest_first]
