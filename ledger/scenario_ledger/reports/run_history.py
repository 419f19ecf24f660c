"""A suite's runs side by side, with their pass rates."""

from collections import Counter
from collections.abc import Iterator

from scenario_ledger.reports.model import Cell, RunHistory, RunTotals
from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.comparison import Comparison
from scenario_ledger.runs.lineup import LinedUpRun, line_up
from scenario_ledger.runs.order import by_version_and_start
from scenario_ledger.store.connection import Store
from scenario_ledger.store.runs import Outcome, RunRow, read_runs
from scenario_ledger.wording import code

_SHORT_ID = 6


def run_history(store: Store, suite: str) -> RunHistory | None:
    if not (imported := read_runs(store, suite)):
        return None
    keys, runs = line_up(store, suite, by_version_and_start(imported))
    names = _names(imported)
    common = set.intersection(*(set(it.outcomes) for it in runs[-2:]))
    cells: dict[str | tuple[str, str], int] = {}
    grid = {
        key: [cells.setdefault(it.outcomes.get(key) or it.gaps[key], len(cells)) for it in runs]
        for key in keys
    }
    return RunHistory(
        runs=[
            RunTotals(
                **it.run._asdict(),
                name=names[it.run],
                passed=list(it.outcomes.values()).count("pass"),
                total=len(it.outcomes),
                common_passed=passed,
                common_carried=0 if passed is None else len(common - it.outcomes.keys()),
            )
            for it, passed in zip(runs, _passes_among(common, runs), strict=True)
        ],
        common=len(common),
        comparison=_last_two(keys, runs, names) if len(runs) > 1 else None,
        cells=[
            Cell(kind=it, why=None) if isinstance(it, str) else Cell(kind=it[0], why=it[1])
            for it in cells
        ],
        grid=grid,
    )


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
