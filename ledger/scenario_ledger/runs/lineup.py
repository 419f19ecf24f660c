"""Runs side by side: each scenario under its present key, and the ledger's reason for each gap."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from operator import attrgetter
from typing import Literal, NamedTuple

from scenario_ledger.files.reading import parse_json
from scenario_ledger.model import Json
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import (
    Outcome,
    RunRow,
    Tally,
    read_runs,
    read_tallies,
    version_moments,
)
from scenario_ledger.store.timeline import Step, former_keys, timelines
from scenario_ledger.wording import code

_key_then = attrgetter("then_suite", "then_key")


class Gap(NamedTuple):
    """Why a run has no pass, failure or error for a scenario."""

    kind: Literal["dropped", "removed", "not_added", "not_run", "skipped"]
    why: str


NOT_RUN = Gap("not_run", "it was live, but the run has no result for it")
SKIPPED = Gap("skipped", "the run skipped it")


class Restore(NamedTuple):
    """A scenario's latest return from a drop."""

    moment: int
    dropped_in: int
    restored_in: int
    before: tuple[RunRow, Tally] | None  # its last result before the drop
    content: str  # when it gave that result, else when it was dropped


class LinedUpRun(NamedTuple):
    """Every key of the line-up is in either `outcomes` or `gaps`."""

    run: RunRow
    moment: int  # the `seq` of its version
    trials: dict[str, Tally]  # of the keys in `outcomes`
    outcomes: dict[str, Outcome]  # never "skip", which is a gap
    gaps: dict[str, Gap]
    contents: dict[str, str]  # equal in two runs if the scenario was not edited in between
    retired: set[str]  # the keys that were dropped or removed in its version
    needs: dict[str, str]  # as JSON
    restores: dict[str, Restore]  # of live keys, since the earliest run of the line-up

    @property
    def live(self) -> int:
        return len(self.contents) - len(self.retired)


class Lineup(NamedTuple):
    keys: list[str]  # present keys, in the order their scenarios first arrived
    runs: list[LinedUpRun]


class _Standing(NamedTuple):
    """How a scenario stood after one step. `gap` is the reason to give if a run lacks it."""

    step: Step
    gap: Gap
    content: str
    restore: Restore | None


def line_up(
    store: Store,
    suite: str,
    runs: Sequence[RunRow],
    unsaved: Mapping[RunRow, dict[str, Tally]] | None = None,
) -> Lineup:
    """A run of another suite joins in with the scenarios that moved here.

    Its other scenarios are called `suite:key`. `unsaved` has the results of runs read from files.
    """
    results = _Results(store, suite, unsaved or {})
    in_order = sorted(runs, key=results.moment)
    lives = timelines(store, suite)
    arrivals = [next(it for it in life if it.then_suite == suite) for life in lives.values()]
    absent = {it.key: _not_added(it.version) for it in sorted(arrivals, key=attrgetter("seq"))}
    for run in runs:
        strangers = sorted(results.of(run).keys() - absent.keys())
        absent |= dict.fromkeys(strangers, Gap("not_added", f"it was in {code(run.suite)}"))

    reader, since = SuiteReader(store, suite), results.moment(in_order[0])
    upcoming = [it for life in lives.values() for it in _standings(life, reader, results, since)]
    upcoming = sorted(upcoming, key=lambda it: it.step.version_seq)[::-1]
    now: dict[str, _Standing] = {}
    lined_up = {}
    for run in in_order:
        moment = results.moment(run)
        while upcoming and upcoming[-1].step.version_seq <= moment:
            standing = upcoming.pop()
            now[standing.step.key] = standing
        here = {key: it for key, it in now.items() if it.step.then_suite == run.suite}
        lined_up[run] = _lined_up(run, moment, results.of(run), here, absent)
    return Lineup(list(absent), [lined_up[run] for run in runs])


def _lined_up(
    run: RunRow,
    moment: int,
    tallies: dict[str, Tally],
    standings: dict[str, _Standing],
    absent: dict[str, Gap],
) -> LinedUpRun:
    outcome_of = {tally: tally.outcome for tally in set(tallies.values()) if any(tally)}
    trials = {key: tally for key, tally in tallies.items() if tally in outcome_of}
    retired = {key for key, it in standings.items() if it.step.state != "live"}
    gaps = {
        key: standings[key].gap if key in standings else absent[key]
        for key in absent.keys() - trials.keys()
    }
    return LinedUpRun(
        run=run,
        moment=moment,
        trials=trials,
        outcomes={key: outcome_of[tally] for key, tally in trials.items()},
        gaps=gaps | dict.fromkeys(tallies.keys() - trials.keys() - retired, SKIPPED),
        contents={key: it.content for key, it in standings.items()},
        retired=retired,
        needs={key: it.step.needs for key, it in standings.items()},
        restores={key: it.restore for key, it in standings.items() if it.restore},
    )


class _Results:
    """The results of runs under present keys, each read once."""

    def __init__(
        self, store: Store, suite: str, unsaved: Mapping[RunRow, dict[str, Tally]]
    ) -> None:
        self._store, self._suite, self._unsaved = store, suite, unsaved
        self._moments = version_moments(store)
        self._read: dict[RunRow, dict[str, Tally]] = {}
        formers = former_keys(store, suite)
        left = {it.old_key for it in formers if it.old_suite == suite and it.until is None}
        self._formers = [it for it in formers if it.key not in left]

    def moment(self, run: RunRow) -> int:
        return self._moments[run.suite, run.version]

    def of(self, run: RunRow) -> dict[str, Tally]:
        if run in self._read:
            return self._read[run]
        then = self._unsaved.get(run) or read_tallies(self._store, run)
        present = {} if run.suite == self._suite else {key: f"{run.suite}:{key}" for key in then}
        for former in self._formers:
            if former.old_suite == run.suite and former.covers(self.moment(run)):
                present[former.old_key] = former.key
        now = {key: tally for key, tally in then.items() if key not in present}
        for key in then.keys() & present.keys():
            now[present[key]] = then[key].plus(now.get(present[key], Tally()))
        return self._read.setdefault(run, now)

    def last_before(self, step: Step) -> tuple[RunRow, Tally] | None:
        for run in self._newest_first:
            if self.moment(run) < step.version_seq and any(self.of(run).get(step.key, ())):
                return run, self.of(run)[step.key]
        return None

    @cached_property
    def _newest_first(self) -> list[RunRow]:
        suites = {self._suite, *(former.old_suite for former in self._formers)}
        runs = [run for run in read_runs(self._store) if run.suite in suites]
        return sorted([*runs, *self._unsaved], key=self.moment)[::-1]


def _standings(
    life: list[Step], reader: SuiteReader, results: _Results, since: int
) -> Iterator[_Standing]:
    """Restores up to `since` are left out: no comparison asks, and each costs a search of runs."""
    last = drop = None
    contents: dict[int, str] = {}  # from each moment on
    unrenamed: dict[str, str] = {}  # a new key changes the fingerprint, but is no edit
    for step in life:
        is_new_key = last and _key_then(step) != _key_then(last.step)
        # A link made by hand may join two keys whose lives overlapped.
        if step.bookkeeping or (is_new_key and step.kind == "removed"):
            continue
        if last and is_new_key and _differ_only_by_key(reader, last.step, step):
            unrenamed[step.fingerprint] = last.content
        if last and step.state == last.step.state:
            gap, restore = last.gap, last.restore
        else:
            gap, restore = _gap(step), None
        if step.kind == "restore" and drop and step.version_seq > since:
            before = results.last_before(drop.step)
            ran = results.moment(before[0]) if before else drop.step.version_seq
            then = next((contents[at] for at in reversed(contents) if at <= ran), drop.content)
            restore = Restore(step.version_seq, drop.step.version, step.version, before, then)
        last = _Standing(step, gap, unrenamed.get(step.fingerprint, step.fingerprint), restore)
        contents[step.version_seq] = last.content
        if step.kind == "drop":
            drop = last
        yield last


def _differ_only_by_key(reader: SuiteReader, old: Step, new: Step) -> bool:
    """True for a plain rename, and false if the scenario was also rewritten."""
    names = {old.then_key, old.name, new.then_key, new.name}
    with reader.trusting_content(new.key):
        before, after = (_without(names, parse_json(reader.text(it.content))) for it in (old, new))
    return bool(before == after)


@cache
def _not_added(version: int) -> Gap:
    return Gap("not_added", f"not added until version {version}")


def _without(names: set[str], value: Json) -> Json:
    """A case without the fields that hold one of `names`, wherever its dialect keeps them."""
    if not isinstance(value, dict):
        return value
    fields = {field: _without(names, inner) for field, inner in value.items()}
    return {field: kept for field, kept in fields.items() if kept != {} and str(kept) not in names}


def _gap(step: Step) -> Gap:
    if step.state == "live":
        return NOT_RUN
    why = f"{step.state} in version {step.version}"
    reason = "it moved to another suite" if step.kind == "moved" else step.reason
    return Gap(step.state, f"{why}: {reason}" if reason else why)
