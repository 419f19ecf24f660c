"""Two runs compared: did the agent change, or did the scenarios, or is it only noise?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from scenario_ledger.model import needs_from_json
from scenario_ledger.runs import statistics
from scenario_ledger.runs.comparison import (
    Absence,
    BrokenTool,
    CameBack,
    Collapse,
    Common,
    ComparedRun,
    Comparison,
    ErroredTool,
    RateChange,
    ScenarioResult,
    Split,
    Verdict,
)
from scenario_ledger.runs.lineup import NOT_RUN, SKIPPED, LinedUpRun
from scenario_ledger.runs.order import started_before
from scenario_ledger.runs.statistics import KEY_LEVEL, OVERALL_LEVEL, TOOL_LEVEL, Table
from scenario_ledger.runs.summary import summarise
from scenario_ledger.store.runs import RunRow, Tally
from scenario_ledger.wording import count, flag, listed

# A tool with this many scenarios, all ending in errors, leaves no verdict. Fewer may be chance.
_ERRORS_BEYOND_CHANCE = 3


def compare_lined_up(
    keys: Sequence[str],
    old: LinedUpRun,
    new: LinedUpRun,
    *,
    earlier: Sequence[LinedUpRun] = (),
    obstacles: Sequence[str] = (),
    may_be_partial: bool = False,
) -> Comparison:
    """Any two runs of a line-up. The test pools the `earlier` runs with `old`.

    `obstacles` are the caller's own reasons that no verdict can be given. Unless the new run
    `may_be_partial`, one more is that it left out half of what the old one ran.
    """
    common = [key for key in keys if key in old.outcomes and key in new.outcomes]
    edited = _edited(old, new)
    changed = [key for key in common if key in edited]
    passed_before, passed_after = _passed(old), _passed(new)
    newly_passed = passed_after - passed_before - edited
    regressed = [key for key in common if key in passed_before and key not in passed_after]
    still_live = {key for key, gap in new.gaps.items() if gap in (NOT_RUN, SKIPPED)}
    unrun = [key for key in keys if key in old.outcomes and key in still_live]
    came_back = list(_came_back(keys, old, new))

    tables = _tables(keys, [*earlier, old], new)
    p = statistics.p_of_fall(tables.values())
    # The old run may have been during a drop, which must not hide a tool that came back broken.
    with_returns = _tables_across_drops(came_back, new) | tables
    broken_tools = list(_broken_tools(with_returns, new))
    collapsed = list(_collapsed(with_returns))
    obstacles = [*obstacles, *_too_few_to_test(tables, old, new)]
    if not (obstacles or may_be_partial) and len(unrun) >= len(common):
        obstacles.append(
            f"the new run has only {len(common):,} of the {len(common) + len(unrun):,} live "
            "scenarios that the old one ran (if that is meant, give `--max-unrun N`)"
        )
    is_worse = p <= OVERALL_LEVEL or broken_tools or collapsed
    errored_tools = _errored_tools(keys, old, new)
    untested = [it.tool for it in errored_tools if len(it.keys) >= _ERRORS_BEYOND_CHANCE]
    if untested and not (obstacles or is_worse):
        obstacles.append(f"nothing that needs {listed(untested)} could be tested")
    verdict: Verdict
    if obstacles:
        verdict = "inconclusive"
    elif is_worse:
        verdict = "worse"
    elif p > 0.5 and statistics.p_of_fall(map(Table.mirrored, tables.values())) <= OVERALL_LEVEL:
        verdict = "better"
    else:
        verdict = "no_evidence"

    mixed = {key for run in (old, new) for key, it in run.trials.items() if it.passed and it.failed}
    found = Comparison(
        suite=new.run.suite,
        old=_compared(old, len(passed_before)),
        new=_compared(new, len(passed_after)),
        common=Common(
            total=len(common),
            old_passed=len(passed_before.intersection(common)),
            new_passed=len(passed_after.intersection(common)),
        ),
        regressed=regressed,
        fixed=[key for key in common if key in newly_passed],
        changed=changed,
        only_old=_absences(keys, old, new),
        only_new=_absences(keys, new, old),
        unrun=unrun,
        ok=True,
        warnings=[
            *([] if common else ["No scenario ran in both runs, so they cannot be compared."]),
            *_wrong_pair(old.run, new.run),
            *_unseen_or_stale(new, regressed, unrun),
        ],
        verdict=verdict,
        p=p,
        change=_change(tables.values()) if tables else None,
        broken_tools=broken_tools,
        collapsed=collapsed,
        flaky=[key for key in keys if key in mixed],
        errored=[key for key in keys if key in new.trials and new.trials[key].errors],
        errored_tools=errored_tools,
        came_back=came_back,
        split=_split(old, new, common, edited, {it.key for it in came_back}),
        baseline=[run.run.run for run in (*earlier, old)],
        summary=[],
    )
    return found.model_copy(update={"summary": summarise(found, obstacles)})


def _tables(keys: Sequence[str], olds: list[LinedUpRun], new: LinedUpRun) -> dict[str, Table]:
    """The trials that passed or failed, in the scenarios that both sides ran unedited."""
    pooled, *others = (run.trials | dict.fromkeys(_edited(run, new), Tally()) for run in olds)
    for other in others:
        pooled |= {key: it.plus(pooled.get(key, Tally())) for key, it in other.items()}
    pairs = ((key, _table(pooled.get(key), new.trials.get(key))) for key in keys)
    return {key: table for key, table in pairs if table}


def _tables_across_drops(came_back: list[CameBack], new: LinedUpRun) -> dict[str, Table]:
    """For each scenario that came back unedited, its last result before the drop against now."""
    befores = {it.key: new.restores[it.key].before for it in came_back if not it.edited}
    pairs = ((key, _table(it[1], new.trials.get(key))) for key, it in befores.items() if it)
    return {key: table for key, table in pairs if table}


@lru_cache(maxsize=4096)
def _table(then: Tally | None, now: Tally | None) -> Table | None:
    if then and now and then.judged and now.judged:
        return Table(then.passed, then.judged, now.passed, now.judged)
    return None


def _too_few_to_test(tables: dict[str, Table], old: LinedUpRun, new: LinedUpRun) -> Iterator[str]:
    passed, failed, errors = map(sum, zip(Tally(), *new.trials.values(), strict=True))
    if not new.trials:
        yield "the new run skipped every scenario"
    elif 2 * len(tables) < len(new.trials):
        rest = new.trials.keys() - tables.keys()
        absent = len(rest - old.trials.keys())
        edited = len(rest & old.trials.keys() & _edited(old, new))
        reasons = {
            "not in the old run": absent,
            "edited": edited,
            "with only errors on one side": len(rest) - absent - edited,
        }
        why = ", ".join(f"{times:,} {reason}" for reason, times in reasons.items() if times)
        share = f"only {len(tables):,}" if tables else "none"
        ran = count(len(new.trials), "scenario")
        yield f"{share} of the new run's {ran} can be compared ({why})"
    elif errors > passed + failed:
        yield f"{errors:,} of the new run's {errors + passed + failed:,} trials ended in an error"


def _change(tables: Collection[Table]) -> RateChange:
    (old, new), (low, high) = statistics.mean_rates(tables), statistics.interval(tables)
    return RateChange(scenarios=len(tables), old=old, new=new, low=low, high=high)


def _by_tool(keys: Iterable[str], run: LinedUpRun) -> dict[str, list[str]]:
    users: dict[str, list[str]] = defaultdict(list)
    for key in keys:
        for tool in needs_from_json(run.needs[key]).used_tools if key in run.needs else ():
            users[tool].append(key)
    return users


def _errored_tools(keys: Sequence[str], old: LinedUpRun, new: LinedUpRun) -> list[ErroredTool]:
    only_errors = {key for key, it in new.trials.items() if not it.judged}
    if not only_errors:
        return []
    working = _by_tool(new.trials.keys() - only_errors, new)
    fell = (key for key in keys if key in only_errors and _had_a_verdict(key, old, new))
    found = [
        ErroredTool(tool=tool, keys=its)
        for tool, its in _by_tool(fell, new).items()
        if tool not in working
    ]
    return sorted(found, key=lambda it: -len(it.keys))


def _had_a_verdict(key: str, old: LinedUpRun, new: LinedUpRun) -> bool:
    """Whether it passed or failed in the old run, or before a drop that it is back from."""
    before_drop = new.restores[key].before if key in new.restores else None
    return bool(old.trials.get(key, before_drop[1] if before_drop else Tally()).judged)


def _broken_tools(tables: dict[str, Table], new: LinedUpRun) -> Iterator[BrokenTool]:
    users = _by_tool(tables, new)
    for tool, keys, p in statistics.fallen_groups(users, tables, TOOL_LEVEL):
        before, after = statistics.mean_rates([tables[key] for key in keys])
        alike = [other for other in users if other != tool and users[other] == users[tool]]
        yield BrokenTool(tool=tool, p=p, keys=keys, old=before, new=after, alike=alike)


def _collapsed(tables: dict[str, Table]) -> Iterator[Collapse]:
    for key, p in statistics.fallen_keys(tables, KEY_LEVEL):
        before, after = statistics.mean_rates([tables[key]])
        yield Collapse(key=key, p=p, old=before, new=after)


def _came_back(keys: Sequence[str], old: LinedUpRun, new: LinedUpRun) -> Iterator[CameBack]:
    for key in keys if new.restores else ():
        if (restore := new.restores.get(key)) and restore.moment > old.moment:
            yield CameBack(
                key=key,
                dropped_in=restore.dropped_in,
                restored_in=restore.restored_in,
                edited=restore.content != new.contents[key],
                before=_result(*restore.before) if restore.before else None,
                now=_result(new.run, new.trials[key]) if key in new.trials else None,
            )


def _result(run: RunRow, tally: Tally) -> ScenarioResult:
    return ScenarioResult(
        run=run.run, outcome=tally.outcome, passed=tally.passed, trials=sum(tally)
    )


def _split(
    old: LinedUpRun, new: LinedUpRun, common: list[str], edited: set[str], came_back: set[str]
) -> Split:
    """The raw rate moves in steps: to the common scenarios, to their new results, then to all."""
    parts = dict.fromkeys(Split.model_fields, 0.0)
    if not (old.trials and new.trials):
        return Split(**parts)
    kinds = Counter((old.trials[key], new.trials[key], key in edited) for key in common)
    for (then, now, is_edited), times in kinds.items():
        for cause, gain in _causes(then, now, is_edited).items():
            parts[cause] += gain * times / len(common)
    # With nothing in common, there is no rate in between, so the old one stands in for it.
    before, after = _passed(old), _passed(new)
    old_rate, new_rate = len(before) / len(old.trials), len(after) / len(new.trials)
    old_common, new_common = (_rate(it, common) if common else old_rate for it in (before, after))
    without_returns = new.trials.keys() - came_back.difference(common)
    with_added = _rate(after, without_returns) if without_returns else new_common
    parts["dropped"] = old_common - old_rate
    parts["added"] = with_added - new_common
    parts["came_back"] = new_rate - with_added
    return Split(**{cause: round(part, 12) + 0.0 for cause, part in parts.items()})


def _causes(then: Tally, now: Tally, is_edited: bool) -> dict[str, float]:
    """Why one scenario passed a run and not the other, in parts that add up to 1, 0 or -1."""
    gain = (now.outcome == "pass") - (then.outcome == "pass")
    if is_edited:
        return {"edited": gain}
    if not (trials := min(then.judged, now.judged)):
        return {"errors": gain}
    but_for_errors = (not now.failed) - (not then.failed)
    before, after = (statistics.all_pass(it.passed, it.judged, trials) for it in (then, now))
    return {
        "agent": after - before,
        "trials": but_for_errors - (after - before),
        "errors": gain - but_for_errors,
    }


def _rate(passed: set[str], keys: Collection[str]) -> float:
    return len(passed.intersection(keys)) / len(keys)


def _passed(run: LinedUpRun) -> set[str]:
    return {key for key, outcome in run.outcomes.items() if outcome == "pass"}


def _compared(run: LinedUpRun, passed: int) -> ComparedRun:
    return ComparedRun(**run.run._asdict(), passed=passed, total=len(run.outcomes), live=run.live)


def _edited(old: LinedUpRun, new: LinedUpRun) -> set[str]:
    if old.contents == new.contents:
        return set()
    return {key for key, before in old.contents.items() if new.contents.get(key, before) != before}


def _absences(keys: Sequence[str], ran: LinedUpRun, other: LinedUpRun) -> list[Absence]:
    return [
        Absence(key=key, why=other.gaps[key].why)
        for key in keys
        if key in other.gaps and key in ran.outcomes
    ]


def _wrong_pair(old: RunRow, new: RunRow) -> Iterator[str]:
    if old.run == new.run:
        yield "The old and the new run are the very same results. Check that the new are fresh."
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


def _unseen_or_stale(new: LinedUpRun, regressed: list[str], unrun: list[str]) -> Iterator[str]:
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
