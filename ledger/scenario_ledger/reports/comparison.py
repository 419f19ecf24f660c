"""The last two runs in words: did the agent get better, or did the hard scenarios leave?"""

from collections import defaultdict
from typing import NamedTuple

from scenario_ledger.reports.model import RunHistory
from scenario_ledger.runs.comparison import NOTHING_IN_COMMON, Absence, Comparison
from scenario_ledger.wording import code, count


class Difference(NamedTuple):
    """Scenarios that set two runs apart. `kind` names the mark that the page gives them."""

    kind: str
    what: str
    keys: list[str]


def rate(passed: int, total: int) -> str:
    """Never 0% or 100% by rounding."""
    if not total:
        return "none ran"
    percent = 100 * passed / total
    return f"{round(min(max(percent, 0.1), 99.9) if 0 < passed < total else percent, 1):g}%"


def share(passed: int, total: int) -> str:
    return f"{rate(passed, total)} ({passed:,} of {total:,})" if total else "none ran"


def which_runs(history: RunHistory) -> str:
    *old, new = (f"{code(it.name)} (version {it.version})" for it in history.runs[-2:])
    return f"From the run {old[0]} to {new}." if old else f"The only run is {new}."


def verdict(comparison: Comparison) -> str:
    common, old, new = comparison.common, comparison.old, comparison.new
    if not common.total:
        return NOTHING_IN_COMMON
    gain = common.new_passed - common.old_passed
    change = f"{abs(gain):,} {'more' if gain > 0 else 'fewer'}" if gain else "just as many"
    said = f"Of the {count(common.total, 'scenario')} that both ran, {change} passed."
    raw_gain = new.passed * old.total - old.passed * new.total
    if not raw_gain or raw_gain * gain > 0:
        return said
    moved = "rose" if raw_gain > 0 else "fell"
    return f"{said} The raw rate {moved} only because different scenarios ran."


def caveats(comparison: Comparison) -> list[str]:
    """Its warnings, apart from the one that is the verdict."""
    return [warning for warning in comparison.warnings if warning != NOTHING_IN_COMMON]


def differences(comparison: Comparison) -> list[Difference]:
    found = [
        Difference("fail", "regressed", comparison.regressed),
        Difference("pass", "fixed", comparison.fixed),
        Difference("changed", "edited in between", comparison.changed),
        *_absences("missing from the new run", comparison.only_old),
        *_absences("missing from the old run", comparison.only_new),
    ]
    return [difference for difference in found if difference.keys]


def _absences(what: str, absences: list[Absence]) -> list[Difference]:
    alike = defaultdict(list)
    for absence in absences:
        alike[absence.why].append(absence.key)
    largest_first = sorted(alike.items(), key=lambda item: -len(item[1]))
    return [Difference("gap", f"{what}: {why}", keys) for why, keys in largest_first]
