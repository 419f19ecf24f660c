"""A suite's runs side by side, with their pass rates."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from scenario_ledger.reports.model import Cell, Life, RunHistory, RunTotals
from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.comparison import Comparison
from scenario_ledger.runs.lineup import Gap, LinedUpRun, Lineup, line_up
from scenario_ledger.runs.order import by_version_and_start
from scenario_ledger.store.connection import Store
from scenario_ledger.store.runs import Outcome, RunRow, Tally, read_runs
from scenario_ledger.wording import code, shell_line

_SHORT_ID = 6
_MOST_PAIRS = 300  # every pair of 25 runs
_MOST_COMPARED = 100_000  # scenarios, over all pairs


def run_history(store: Store, suite: str, lives: list[Life], flags: list[str]) -> RunHistory | None:
    if not (imported := read_runs(store, suite)):
        return None
    keys, runs = line_up(store, suite, by_version_and_start(imported))
    names = _names(imported)
    common = set.intersection(*(set(it.outcomes) for it in runs[-2:]))
    cells: dict[Tally | Gap, int] = {}
    grid = {
        key: [cells.setdefault(it.trials.get(key) or it.gaps[key], len(cells)) for it in runs]
        for key in keys
    }
    drops, restores = (_between(runs, lives, kind) for kind in ("drop", "restore"))
    history = RunHistory(
        runs=[
            RunTotals(
                **it.run._asdict(),
                name=names[it.run],
                passed=list(it.outcomes.values()).count("pass"),
                total=len(it.outcomes),
                live=it.live,
                drops=drops[at],
                restores=restores[at],
                common_passed=passed,
                common_carried=0 if passed is None else len(common - it.outcomes.keys()),
            )
            for at, (it, passed) in enumerate(zip(runs, _passes_among(common, runs), strict=True))
        ],
        common=len(common),
        comparison=_last_two(keys, runs, names) if len(runs) > 1 else None,
        cells=list(map(_cell, cells)),
        grid=grid,
        compare_command=shell_line(["scenario-ledger", "runs", "compare", "OLD", "NEW", *flags]),
    )
    history._lineup = Lineup(keys, runs)
    return history


def comparisons(history: RunHistory) -> dict[tuple[int, int], Comparison]:
    """By the places of the two runs, the last two first.

    Where there are too many pairs, it keeps neighbours, then those with the last run.
    """
    last = len(history.runs) - 1
    found = {(last - 1, last): history.comparison} if history.comparison else {}
    if history._lineup:
        keys, runs = history._lineup
        pairs = sorted(
            combinations(range(last + 1), 2),
            key=lambda pair: (pair[1] - pair[0] > 1, -pair[1], -pair[0]),
        )
        for old, new in pairs[1 : min(_MOST_PAIRS, _MOST_COMPARED // max(len(keys), 1))]:
            found[old, new] = compare_lined_up(keys, runs[old], runs[new])
    return found


def _cell(result: Tally | Gap) -> Cell:
    if isinstance(result, Gap):
        return Cell(kind=result.kind, why=result.why)
    return Cell(kind=result.outcome, why=None, passed=result.passed, trials=sum(result))


def _between(runs: list[LinedUpRun], lives: list[Life], kind: str) -> Counter[int]:
    """By a run's place, how many scenarios had an event of this kind since the run before it."""
    suite, versions = runs[0].run.suite, [it.run.version for it in runs]
    events = {
        (bisect_left(versions, it.version), life.key)
        for life in lives
        for it in life.moments
        if it.kind == kind and it.suite == suite
    }
    return Counter(at for at, _ in events if at)


def _last_two(keys: list[str], runs: list[LinedUpRun], names: dict[RunRow, str]) -> Comparison:
    found = compare_lined_up(keys, *runs[-2:])
    last_imported = max(names, key=lambda run: run.seq)
    if last_imported == runs[-1].run:
        return found
    backfilled = (
        f"The run {code(names[last_imported])} was imported last, but its version or its start is "
        "earlier, so it is shown in its place. `runs compare` would take it as the new run."
    )
    return found.model_copy(update={"warnings": [*found.warnings, backfilled]})


def _passes_among(common: set[str], runs: list[LinedUpRun]) -> Iterator[int | None]:
    """A gap must not move the count, so a scenario keeps its last outcome, or else its first."""
    known: dict[str, Outcome] = {}
    for run in reversed(runs):
        known |= run.outcomes
    for run in runs:
        known |= run.outcomes
        ran_none = common.isdisjoint(run.outcomes)
        yield None if ran_none else [known[key] for key in common].count("pass")


def _names(runs: list[RunRow]) -> dict[RunRow, str]:
    """A label that several runs have gets each one's date, or its id if that is shared too."""
    dates = {run: (run.started_at or run.imported_at)[:10] for run in runs}
    labels = Counter(run.label for run in runs)
    dated = Counter((run.label, dates[run]) for run in runs)

    def name(run: RunRow) -> str:
        if not run.label or labels[run.label] == 1:
            return run.label or run.run
        is_enough = dated[run.label, dates[run]] == 1
        return f"{run.label} {dates[run] if is_enough else run.run[:_SHORT_ID]}"

    return {run: name(run) for run in runs}
