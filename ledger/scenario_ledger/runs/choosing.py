"""`runs compare`: finding the runs that a person means, and holding them to a gate."""

import os
from collections.abc import Iterator
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.runs.compare import compare_lined_up
from scenario_ledger.runs.comparison import Comparison
from scenario_ledger.runs.importing import known_as
from scenario_ledger.runs.lineup import line_up
from scenario_ledger.runs.loading import files_of, load_runs, parse_files
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, Tally, read_runs, read_tallies, tallies_of
from scenario_ledger.store.snapshot import try_work_tree
from scenario_ledger.store.suites import WhichSuite, choose_suite, suite_heads
from scenario_ledger.wording import code, command, count, did_you_mean, listed

_SHORTEST_ID = 4
_FAILING = ("worse", "inconclusive")


def compare_runs(
    old: StrPath | None = None,
    new: StrPath | None = None,
    *,
    gate: bool = False,
    baseline: int = 1,
    variant: str | None = None,
    max_regressions: int | None = None,
    max_unrun: int | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Comparison:
    """Compare two runs, by default the last two that were imported. Nothing is written.

    Each is an id, a label, or a file or glob of results, from which `variant` picks one model.
    With only `old`, that run is compared with the last of its suite, or if it is the last, the run
    before it is compared with it. `baseline` pools that many runs with the old run's label.
    Under `gate` or either limit, `ok` is false if the verdict is `worse` or `inconclusive`.
    """
    if min(max_regressions or 0, max_unrun or 0) < 0:
        raise CannotRun("usage", "The most scenarios to allow cannot be negative.")
    if baseline < 1:
        raise CannotRun("usage", "A baseline is at least one run.")
    with try_work_tree(find_ledger(ledger, suite)) as (store, unread):
        known = _Runs(store, suite, variant)
        before, after = known.choose(old, new)
        runs, warnings = known.stored, known.warnings
        pool = _pool(runs, before, after, baseline)
        if len(pool) < baseline:
            warnings.append(f"The baseline has only {count(len(pool), 'run')}, not {baseline}.")
        obstacles = [
            *(_hidden_shards(store, runs, pool, after) if old in (None, before.label) else ()),
            *(_hidden_shards(store, runs, [after], before) if new in (None, after.label) else ()),
        ]
        ran = known.as_it_ran(after, unread)
        keys, (*earlier, last, now) = line_up(store, after.suite, [*pool, ran], known.unsaved)
    # `max_unrun` says how much may be left out, and `max_regressions` alone judges only what ran.
    may_be_partial = max_unrun is not None or (max_regressions is not None and not gate)
    now = now._replace(run=after)
    found = compare_lined_up(
        keys, last, now, earlier=earlier, obstacles=obstacles, may_be_partial=may_be_partial
    )
    limits = [(found.regressed, max_regressions), (found.unrun, max_unrun)]
    exceeded = [len(keys) > most for keys, most in limits if most is not None]
    ok = not (gate or exceeded) or not (any(exceeded) or found.verdict in _FAILING)
    return found.model_copy(update={"ok": ok, "warnings": warnings + found.warnings})


class _Runs:
    """The runs that can be named: those in the ledger, and those in files."""

    def __init__(self, store: Store, suite: WhichSuite | None, variant: str | None) -> None:
        self._store, self._variant = store, variant
        self._suite = None if suite is None else choose_suite(store, suite).suite
        self.stored = read_runs(store, self._suite)
        self.unsaved: dict[RunRow, dict[str, Tally]] = {}
        self.warnings = list(store.warnings)

    def choose(self, old: StrPath | None, new: StrPath | None) -> tuple[RunRow, RunRow]:
        # Runs in the ledger first, since they say which suite a file's results are for.
        first, second = (
            None if it is None or self._is_file(it) else _named(self.stored, str(it))
            for it in (old, new)
        )
        if self._variant and not (self._is_file(old) or self._is_file(new)):
            raise CannotRun("usage", "--variant picks from a file. Give it to `runs import`.")
        if old and not first:
            first = self._read(Path(old), second, is_new=new is None)
        if new and not second:
            second = self._read(Path(new), first, is_new=True)
        if first and second:
            return first, second
        if not first:
            if not (second or self.stored):
                raise _too_few("there is none")
            _require_one_suite([second] if second else self.stored, "The ledger has runs of")
            return _ending_with(self.stored, second or self.stored[-1])
        if first != (last := self._last_of(first.suite)):
            return first, last
        if first not in self.unsaved:
            self.warnings.append(
                f"{code(str(old))} is the last run, so it is taken as the new one."
            )
        return _ending_with(self.stored, last)

    def as_it_ran(self, new: RunRow, unread: str | None) -> RunRow:
        """A fresh run was of the suite's files, which may have changed since the last rebuild."""
        if new != self._last_of(new.suite) or new.version < self._recorded_version(new.suite):
            return new
        if unread:
            self.warnings.append(f"An edit since the last rebuild would not show. {unread}")
        if (version := self._store.unrecorded.get(new.suite, new.version)) != new.version:
            self.warnings.append(
                f"{code(new.suite)} has changed since the last rebuild, and the new run is taken "
                f"to be of it as it is now, which would be version {version}."
            )
        return new._replace(version=version)

    def _recorded_version(self, suite: str) -> int:
        return suite_heads(self._store)[suite].version - (suite in self._store.unrecorded)

    def _last_of(self, suite: str) -> RunRow:
        return [run for run in (*self.stored, *self.unsaved) if run.suite == suite][-1]

    def _is_file(self, name: StrPath | None) -> bool:
        """An id or a label outranks a file of that name."""
        if not isinstance(name, str):
            return name is not None
        if not name or any(name in (run.run, run.label) for run in self.stored):
            return False
        return name == "-" or os.path.exists(files_of(Path(name))[0])

    def _read(self, pattern: Path, other: RunRow | None, *, is_new: bool) -> RunRow:
        """A new run is of the work tree. An old one is of the version that its keys fit best."""
        heads = suite_heads(self._store) or {"": choose_suite(self._store, None)}
        wanted = self._suite or (other and other.suite)
        versions = {
            name: head.version if is_new else self._recorded_version(name) or head.version
            for name, head in heads.items()
            if wanted in (None, name)
        }
        loaded = load_runs(self._store, parse_files([pattern]), versions, self._variant)
        _require_one_suite([one.run for one in loaded], f"{pattern} has results of")
        (one,) = loaded
        self.warnings += [f"{pattern}: {warning}" for warning in one.warnings]
        if not is_new and (known := known_as(self._store, one)):
            return known
        seq = max((run.seq for run in (*self.stored, *self.unsaved)), default=0) + 1
        version = one.run.version if is_new else one.better_version or one.run.version
        run = one.run._replace(seq=seq, version=version, label=str(pattern))
        self.unsaved[run] = tallies_of(one.trials)
        return run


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
        f"No run has the id or label {code(name)}, and no file has that name."
        f"{did_you_mean(name, known)} {command('runs', 'list')} shows them all.",
    )


def _require_one_suite(runs: list[RunRow], lead: str) -> None:
    if len(suites := sorted({run.suite for run in runs})) > 1:
        raise CannotRun("suite_required", f"{lead} {listed(suites)}. Choose one with --suite NAME.")


def _too_few(problem: str) -> CannotRun:
    return CannotRun(
        "run_not_found", f"A comparison takes two runs, and {problem}. Add runs with `runs import`."
    )
