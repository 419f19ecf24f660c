"""A suite's runs side by side, with their pass rates."""

from scenario_ledger.reports.model import Cell, RunHistory, RunTotals
from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.lineup import LinedUpRun, line_up
from scenario_ledger.store.connection import Store


def run_history(store: Store, suite: str) -> RunHistory | None:
    keys, runs = line_up(store, suite)
    if not runs:
        return None
    common, first_with_all = _common(runs)
    cells: dict[str | tuple[str, str], int] = {}
    grid = {
        key: [cells.setdefault(it.outcomes.get(key) or it.gaps[key], len(cells)) for it in runs]
        for key in keys
    }
    return RunHistory(
        runs=[_totals(it, common if at >= first_with_all else None) for at, it in enumerate(runs)],
        common=len(common),
        comparison=compare_lined_up(keys, runs[-2], runs[-1]) if len(runs) > 1 else None,
        cells=[
            Cell(kind=it, why=None) if isinstance(it, str) else Cell(kind=it[0], why=it[1])
            for it in cells
        ],
        grid=grid,
    )


def _common(runs: list[LinedUpRun]) -> tuple[set[str], int]:
    """The keys that every run ran. If there are none, those of as many late runs as share some."""
    common, first = set(runs[-1].outcomes), len(runs) - 1
    while first and (fewer := common & runs[first - 1].outcomes.keys()):
        common, first = fewer, first - 1
    return common, first if common else len(runs)


def _totals(run: LinedUpRun, common: set[str] | None) -> RunTotals:
    passed = {key for key, outcome in run.outcomes.items() if outcome == "pass"}
    return RunTotals(
        **run.run._asdict(),
        passed=len(passed),
        total=len(run.outcomes),
        common_passed=None if common is None else len(passed & common),
    )
