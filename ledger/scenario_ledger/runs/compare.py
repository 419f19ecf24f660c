"""Two runs compared: did the agent get better, or did the hard scenarios leave?"""

from collections.abc import Iterator, Sequence

from scenario_ledger.errors import CannotRun
from scenario_ledger.results import Result
from scenario_ledger.runs.lineup import LinedUpRun, line_up
from scenario_ledger.runs.order import started_before
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, read_runs
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite
from scenario_ledger.wording import code, command, count, did_you_mean, flag, listed

NOTHING_IN_COMMON = "No scenario ran in both runs, so they cannot be compared."

_SHORTEST_ID = 4


class ComparedRun(Result):
    """`passed` and `total` count the scenarios that ran, not their trials."""

    run: str
    label: str | None
    version: int
    passed: int
    total: int


class Common(Result):
    """The scenarios that both runs ran."""

    total: int
    old_passed: int
    new_passed: int


class Absence(Result):
    """`why` is the ledger's reason that the other run lacks the scenario."""

    key: str
    why: str


class Comparison(Result):
    """Keys are present keys. `changed` lists common scenarios that were edited in between.

    `unrun` lists those that the old run ran, and that the new one lacks though they were live.
    `ok` is false only under a limit: when it is exceeded, or nothing can be compared.
    """

    suite: str
    old: ComparedRun
    new: ComparedRun
    common: Common
    regressed: list[str]
    fixed: list[str]
    changed: list[str]
    only_old: list[Absence]
    only_new: list[Absence]
    unrun: list[str]
    ok: bool
    warnings: list[str]


def compare_runs(
    old: str | None = None,
    new: str | None = None,
    *,
    max_regressions: int | None = None,
    max_unrun: int | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Comparison:
    """Compare two runs, each given by id or label. By default, the last two that were imported.

    With only `old`, that run is compared with the last of its suite, or if it is the last, the run
    before it is compared with it.
    """
    if min(max_regressions or 0, max_unrun or 0) < 0:
        raise CannotRun("usage", "The most scenarios to allow cannot be negative.")
    with read_ledger(find_ledger(ledger, suite)) as store:
        runs = read_runs(store, None if suite is None else choose_suite(store, suite).suite)
        before, after = _choose(runs, old, new)
        keys, lined_up = line_up(store, after.suite, [before, after])
    found = compare_lined_up(keys, *lined_up)
    warnings = found.warnings
    if old is not None and new is None and after == _named(runs, old):
        warnings = [f"{code(old)} is the last run, so it is taken as the new one.", *warnings]
    limits = ((found.regressed, max_regressions), (found.unrun, max_unrun))
    ok = all(most is None or (found.common.total and len(it) <= most) for it, most in limits)
    return found.model_copy(update={"ok": ok, "warnings": warnings})


def compare_lined_up(keys: Sequence[str], old: LinedUpRun, new: LinedUpRun) -> Comparison:
    common = [key for key in keys if key in old.outcomes and key in new.outcomes]
    passed_before, passed_after = _passed(old), _passed(new)
    regressed = [key for key in common if key in passed_before and key not in passed_after]
    still_live = {key for key, gap in new.gaps.items() if gap.kind in ("not_run", "skipped")}
    unrun = [key for key in keys if key in old.outcomes and key in still_live]
    return Comparison(
        suite=new.run.suite,
        old=_compared(old),
        new=_compared(new),
        common=Common(
            total=len(common),
            old_passed=len(passed_before.intersection(common)),
            new_passed=len(passed_after.intersection(common)),
        ),
        regressed=regressed,
        fixed=[key for key in common if key in passed_after and key not in passed_before],
        changed=[key for key in common if _was_edited(key, old, new)],
        only_old=_absences(keys, old, new),
        only_new=_absences(keys, new, old),
        unrun=unrun,
        ok=True,
        warnings=[
            *([] if common else [NOTHING_IN_COMMON]),
            *_backwards(old.run, new.run),
            *_doubts(new, regressed, unrun),
        ],
    )


def _passed(run: LinedUpRun) -> set[str]:
    return {key for key, outcome in run.outcomes.items() if outcome == "pass"}


def _compared(run: LinedUpRun) -> ComparedRun:
    return ComparedRun(**run.run._asdict(), passed=len(_passed(run)), total=len(run.outcomes))


def _was_edited(key: str, old: LinedUpRun, new: LinedUpRun) -> bool:
    before, after = old.contents.get(key), new.contents.get(key)
    return before is not None and after is not None and before != after


def _absences(keys: Sequence[str], ran: LinedUpRun, other: LinedUpRun) -> list[Absence]:
    return [
        Absence(key=key, why=other.gaps[key].why)
        for key in keys
        if key in ran.outcomes and key in other.gaps
    ]


def _backwards(old: RunRow, new: RunRow) -> Iterator[str]:
    if old.suite == new.suite and old.version > new.version:
        sign = f"The old run is of version {old.version} and the new one of version {new.version}"
    elif started_before(new, old):
        sign = f"The new run started at {new.started_at}, before the old one at {old.started_at}"
    else:
        return
    yield (
        f"{sign}. To compare them the other way round, give `runs compare` the ids "
        f"{flag(new.run, old.run)}."
    )


def _doubts(new: LinedUpRun, regressed: list[str], unrun: list[str]) -> Iterator[str]:
    if unrun:
        yield (
            f"The new run skipped or left out {count(len(unrun), 'live scenario')} that the old "
            f"one ran, and a regression there would not show: {listed(unrun)}."
        )
    if retired := [key for key in regressed if key in new.retired]:
        yield (
            f"The new run ran scenarios that were dropped or removed by version {new.run.version}, "
            f"and these count as regressed: {listed(retired)}. It may have run a stale copy of the "
            "suite, or belong to an earlier version."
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
