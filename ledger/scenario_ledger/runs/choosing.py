"""`runs compare`: finding the runs that a person means, and holding them to a gate."""

from collections.abc import Iterator

from scenario_ledger.errors import CannotRun
from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.comparison import Comparison
from scenario_ledger.runs.lineup import line_up
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, read_runs, read_tallies
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite
from scenario_ledger.wording import code, command, count, did_you_mean, listed

_SHORTEST_ID = 4
_FAILING = ("worse", "inconclusive")


def compare_runs(
    old: str | None = None,
    new: str | None = None,
    *,
    gate: bool = False,
    baseline: int = 1,
    max_regressions: int | None = None,
    max_unrun: int | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Comparison:
    """Compare two runs, each given by id or label. By default, the last two that were imported.

    With only `old`, that run is compared with the last of its suite, or if it is the last, the run
    before it is compared with it. `baseline` pools that many runs with the old run's label.
    Under `gate` or either limit, `ok` is false if the verdict is `worse` or `inconclusive`.
    """
    if min(max_regressions or 0, max_unrun or 0) < 0:
        raise CannotRun("usage", "The most scenarios to allow cannot be negative.")
    if baseline < 1:
        raise CannotRun("usage", "A baseline is at least one run.")
    warnings = []
    with read_ledger(find_ledger(ledger, suite)) as store:
        runs = read_runs(store, None if suite is None else choose_suite(store, suite).suite)
        before, after = _choose(runs, old, new)
        if old is not None and new is None and after == _named(runs, old):
            warnings.append(f"{code(old)} is the last run, so it is taken as the new one.")
        pool = _pool(runs, before, after, baseline)
        if len(pool) < baseline:
            warnings.append(f"The baseline has only {count(len(pool), 'run')}, not {baseline}.")
        obstacles = [
            *(_hidden_shards(store, runs, pool, after) if old in (None, before.label) else ()),
            *(_hidden_shards(store, runs, [after], before) if new in (None, after.label) else ()),
        ]
        keys, (*earlier, last, now) = line_up(store, after.suite, [*pool, after])
    found = compare_lined_up(keys, last, now, earlier=earlier, obstacles=obstacles)
    limits = [(found.regressed, max_regressions), (found.unrun, max_unrun)]
    exceeded = [len(keys) > most for keys, most in limits if most is not None]
    ok = not (gate or exceeded) or not (any(exceeded) or found.verdict in _FAILING)
    return found.model_copy(update={"ok": ok, "warnings": warnings + found.warnings})


def _pool(runs: list[RunRow], old: RunRow, new: RunRow, size: int) -> list[RunRow]:
    """The old run and those before it with its label. The new run is never its own baseline."""
    if size == 1:
        return [old]
    if not old.label:
        raise CannotRun(
            "usage",
            f"--baseline pools runs that share a label, and {code(old.run)} has none. Import the "
            "runs with --label, and give that label as the old run.",
        )
    if pool := [run for run in _same_label(runs, old) if run != new][-size:]:
        return pool
    raise _too_few(f"no other has the label {code(old.label)}")


def _same_label(runs: list[RunRow], last: RunRow) -> list[RunRow]:
    """The runs up to `last` that have its label."""
    alike = (run for run in runs if (run.suite, run.label) == (last.suite, last.label))
    return [run for run in alike if run.label and run.seq <= last.seq]


def _hidden_shards(
    store: Store, runs: list[RunRow], chosen: list[RunRow], other: RunRow
) -> Iterator[str]:
    """A label means its last run, which is only a part if the one before ran other scenarios."""
    before = [run for run in _same_label(runs, chosen[0]) if run not in (*chosen, other)]
    if not before or before[-1].version != chosen[0].version:
        return
    ran = {key for run in chosen for key, tally in read_tallies(store, run).items() if any(tally)}
    then = {key for key, tally in read_tallies(store, before[-1]).items() if any(tally)}
    if len(then - ran) > len(then & ran):
        yield (
            f"{code(chosen[0].label or '')} also labels the earlier run {code(before[-1].run)}, "
            f"which has {count(len(then - ran), 'other scenario')} (import shards together with "
            "`--join`, or name a run by its id)"
        )


def _choose(runs: list[RunRow], old: str | None, new: str | None) -> tuple[RunRow, RunRow]:
    if old is None:
        return _ending_with(runs, _last(runs) if new is None else _named(runs, new))
    first = _named(runs, old)
    if new is not None:
        return first, _named(runs, new)
    last = _last([run for run in runs if run.suite == first.suite])
    return _ending_with(runs, last) if first == last else (first, last)


def _last(runs: list[RunRow]) -> RunRow:
    if not runs:
        raise _too_few("there is none")
    _require_one_suite(runs, "The ledger has runs of")
    return runs[-1]


def _ending_with(runs: list[RunRow], new: RunRow) -> tuple[RunRow, RunRow]:
    earlier = [run for run in runs if run.suite == new.suite and run.seq < new.seq]
    if not earlier:
        raise _too_few(f"there is none before {code(new.label or new.run)}")
    return earlier[-1], new


def _named(runs: list[RunRow], name: str) -> RunRow:
    """The run with this id, else the last with this label, else the one whose id starts so."""
    exact = [run for run in runs if run.run == name] or [run for run in runs if run.label == name]
    if exact:
        _require_one_suite(exact, f"{code(name)} labels runs of")
        return exact[-1]
    starting = [run for run in runs if run.run.startswith(name)]
    if len(starting) == 1 and len(name) >= _SHORTEST_ID:
        return starting[0]
    known = [text for run in runs for text in (run.run, run.label) if text]
    raise CannotRun(
        "run_not_found",
        f"No run has the id or label {code(name)}.{did_you_mean(name, known)} "
        f"{command('runs', 'list')} shows them all.",
    )


def _require_one_suite(runs: list[RunRow], lead: str) -> None:
    if len(suites := sorted({run.suite for run in runs})) > 1:
        raise CannotRun("suite_required", f"{lead} {listed(suites)}. Choose one with --suite NAME.")


def _too_few(problem: str) -> CannotRun:
    return CannotRun(
        "run_not_found", f"A comparison takes two runs, and {problem}. Add runs with `runs import`."
    )
