"""Two runs compared: did the agent get better, or did the hard scenarios leave?"""

from collections.abc import Sequence

from scenario_ledger.errors import CannotRun
from scenario_ledger.results import Result
from scenario_ledger.runs.lineup import LinedUpRun, line_up
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, read_runs
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite
from scenario_ledger.wording import code, command, count, did_you_mean, flag, listed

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

    `ok` is false only under `max_regressions`: when it is exceeded, or nothing can be compared.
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
    ok: bool
    warnings: list[str]


def compare_runs(
    old: str | None = None,
    new: str | None = None,
    *,
    max_regressions: int | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Comparison:
    """Compare two runs, each given by id or label. By default, the last two that were imported.

    With only `old`, that run is compared with the last of its suite.
    """
    if max_regressions is not None and max_regressions < 0:
        raise CannotRun("usage", "The most regressions to allow cannot be negative.")
    with read_ledger(find_ledger(ledger, suite)) as store:
        runs = read_runs(store, None if suite is None else choose_suite(store, suite).suite)
        return comparison_of(store, *_choose(runs, old, new), max_regressions)


def comparison_of(
    store: Store, old: RunRow, new: RunRow, max_regressions: int | None = None
) -> Comparison:
    keys, (before, after) = line_up(store, new.suite, [old, new])
    return compare_lined_up(keys, before, after, max_regressions)


def compare_lined_up(
    keys: Sequence[str], old: LinedUpRun, new: LinedUpRun, max_regressions: int | None = None
) -> Comparison:
    common = [key for key in keys if key in old.outcomes and key in new.outcomes]
    passed_before, passed_after = _passed(old), _passed(new)
    regressed = [key for key in common if key in passed_before and key not in passed_after]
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
        ok=max_regressions is None or (bool(common) and len(regressed) <= max_regressions),
        warnings=_warnings(keys, old, new, have_common=bool(common)),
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


def _warnings(
    keys: Sequence[str], old: LinedUpRun, new: LinedUpRun, *, have_common: bool
) -> list[str]:
    warnings = []
    if not have_common:
        warnings.append("No scenario ran in both runs, so they cannot be compared.")
    still_live = {key for key, gap in new.gaps.items() if gap.kind in ("not_run", "skipped")}
    if unrun := [key for key in keys if key in old.outcomes and key in still_live]:
        warnings.append(
            f"The new run skipped or left out {count(len(unrun), 'scenario')} that the old one "
            f"ran, and a regression there would not show: {listed(unrun)}."
        )
    if old.run.suite == new.run.suite and old.run.version > new.run.version:
        warnings.append(
            f"The old run is of version {old.run.version} and the new one of version "
            f"{new.run.version}. To compare them the other way round, name the runs: "
            f"{flag(new.run.run, old.run.run)}."
        )
    return warnings


def _choose(runs: list[RunRow], old: str | None, new: str | None) -> tuple[RunRow, RunRow]:
    if old is not None and new is not None:
        return _named(runs, old), _named(runs, new)
    if (name := old if new is None else new) is not None:
        given = _named(runs, name)
        others = [run for run in runs if run.suite == given.suite and run != given]
        if old is None:
            others = [run for run in others if run.seq < given.seq]
        if not others:
            raise _too_few(f"There is no other run to compare {code(name)} with")
        return (others[-1], given) if old is None else (given, others[-1])
    _require_one_suite(runs, "The ledger has runs of")
    if len(runs) < 2:
        raise _too_few(f"A comparison takes two runs, and there is {'one' if runs else 'none'}")
    return runs[-2], runs[-1]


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
    return CannotRun("run_not_found", f"{problem}. Add runs with `runs import`.")
