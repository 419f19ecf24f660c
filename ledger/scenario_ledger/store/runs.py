"""Runs and their results: appending, reading, copying and checking them."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

from scenario_ledger.model import canonical_json, sha256
from scenario_ledger.store.connection import Store
from scenario_ledger.store.failures import Damaged
from scenario_ledger.wording import code

Outcome = Literal["pass", "fail", "error", "skip"]

# One trial of one scenario. A plain tuple, because a run may have millions.
Trial = tuple[str, int, Outcome, float | None, float | None]

_ID_CHARACTERS = 12


class RunRow(NamedTuple):
    seq: int
    run: str
    digest: str
    suite: str
    version: int
    label: str | None
    source: str
    identity: str | None
    started_at: str | None
    imported_at: str
    follows: int = 0  # the `seq` of the last version when it was appended


class ResultRow(NamedTuple):
    """Its last five columns are a `Trial`."""

    seq: int
    run_seq: int
    key: str
    trial: int
    outcome: Outcome
    score: float | None
    seconds: float | None


class KeyRun(NamedTuple):
    """How one scenario did in one run. `key` is the one it had then, in the run's suite."""

    run: RunRow
    key: str
    outcome: Outcome
    trials: int  # those that ran
    passed: int
    moment: int  # the `seq` of the run's version


class Tally(NamedTuple):
    """One scenario's trials in one run. Skipped ones are not counted."""

    passed: int = 0
    failed: int = 0
    errors: int = 0

    @property
    def judged(self) -> int:
        return self.passed + self.failed

    @property
    def outcome(self) -> Outcome:
        """A scenario passes a run if all its trials that ran pass."""
        if self.failed:
            return "fail"
        return "error" if self.errors else "pass" if self.passed else "skip"

    def plus(self, other: "Tally") -> "Tally":
        return Tally(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


_tally = lru_cache(maxsize=4096)(Tally)  # thousands of scenarios share a few tallies


def tally_of(outcomes: Sequence[Outcome]) -> Tally:
    return _tally(outcomes.count("pass"), outcomes.count("fail"), outcomes.count("error"))


def tallies_of(trials: Iterable[Trial]) -> dict[str, Tally]:
    """`trials` are in order of key."""
    by_key = groupby(trials, key=lambda trial: trial[0])
    return {key: tally_of([trial[2] for trial in group]) for key, group in by_key}


def sealed(run: RunRow, trials: Sequence[Trial]) -> RunRow:
    """The run with its digest and id. They leave out what may differ between two branches."""
    digest = sha256(canonical_json([run.suite, run.source, run.identity, run.started_at, trials]))
    return run._replace(run=digest[:_ID_CHARACTERS], digest=digest)


def append_run(store: Store, run: RunRow, trials: Sequence[Trial]) -> RunRow:
    """Append a sealed run, inside `Store.writing`. Returns it as it is stored."""
    if stray := _stray_result(store):
        # Appending now would give this run a result that someone else slipped in.
        raise store.damaged(stray)
    run = run._replace(
        seq=_last_seq(store, "imported_runs") + 1, follows=_last_seq(store, "versions")
    )
    first = _last_seq(store, "imported_results") + 1
    rows = [(seq, run.seq, *trial) for seq, trial in enumerate(trials, first)]
    store.insert("imported_results", ResultRow._fields, rows)
    store.insert("imported_runs", RunRow._fields, [run])
    return run


def read_runs(store: Store, suite: str | None = None) -> list[RunRow]:
    """In the order they were imported."""
    query = f"SELECT {', '.join(RunRow._fields)} FROM imported_runs ORDER BY seq"
    return [run for run in map(RunRow._make, store.fetch(query)) if suite in (None, run.suite)]


def read_trials(store: Store, run: RunRow) -> list[Trial]:
    return _results(store, run, ResultRow._fields[2:])


def read_result_rows(store: Store, run: RunRow) -> list[ResultRow]:
    return list(map(ResultRow._make, _results(store, run, ResultRow._fields)))


def _results(store: Store, run: RunRow, columns: Sequence[str]) -> list[Any]:
    query = f"SELECT {', '.join(columns)} FROM imported_results WHERE run_seq = ? ORDER BY seq"
    return store.fetch(query, run.seq)


def read_tallies(store: Store, run: RunRow) -> dict[str, Tally]:
    """Under the key that each scenario had then."""
    query = """SELECT key, sum(outcome = 'pass'), sum(outcome = 'fail'), sum(outcome = 'error')
        FROM imported_results WHERE run_seq = ? GROUP BY key"""
    rows = store.fetch(query, run.seq)
    return {key: _tally(passed, failed, errors) for key, passed, failed, errors in rows}


def version_moments(store: Store) -> dict[tuple[str, int], int]:
    """The `seq` of each suite's versions, which puts runs of different suites in one order."""
    rows = store.fetch("SELECT suite, version, seq FROM versions")
    return {(suite, version): seq for suite, version, seq in rows}


def count_outcomes(store: Store, run: RunRow) -> Counter[Outcome]:
    """How many of the run's trials had each outcome."""
    query = "SELECT outcome, count(*) FROM imported_results WHERE run_seq = ? GROUP BY outcome"
    return Counter(dict(store.fetch(query, run.seq)))


def runs_of_key(store: Store, suite: str, key: str) -> list[KeyRun]:
    """A scenario's runs in the order they were imported, under this key and its former ones."""
    # Results are indexed by run, then key, so this probes that index once for each run.
    every_run = json.dumps(list(range(1, _last_seq(store, "imported_runs") + 1)))
    query = f"""SELECT {", ".join(f"r.{name}" for name in RunRow._fields)}, v.seq, t.key, t.outcome
        FROM key_spans AS s
        CROSS JOIN json_each(?) AS n
        CROSS JOIN imported_results AS t ON t.run_seq = n.value AND t.key = s.then_key
        CROSS JOIN imported_runs AS r ON r.seq = t.run_seq AND r.suite = s.then_suite
        CROSS JOIN versions AS v ON v.suite = r.suite AND v.version = r.version
        WHERE s.suite = ? AND s.key = ?
          AND v.seq >= s.since AND v.seq < coalesce(s.until, v.seq + 1)"""
    rows = sorted(
        (RunRow._make(fields), moment, then, outcome)
        for *fields, moment, then, outcome in store.fetch(query, every_run, suite, key)
    )
    found = []
    for (run, moment), group in groupby(rows, key=lambda row: row[:2]):
        *_, keys, outcomes = zip(*group, strict=True)
        tally = tally_of(outcomes)
        found.append(KeyRun(run, keys[0], tally.outcome, sum(tally), tally.passed, moment))
    return found


def states_by_version(store: Store, suite: str) -> list[tuple[int, str, bool]]:
    """The version and key of each entry, oldest first, and whether it left the key live."""
    query = "SELECT version, key, state = 'live' FROM entries WHERE suite = ? ORDER BY seq"
    return store.fetch(query, suite)


def names_by_version(store: Store, suite: str) -> list[tuple[int, str, str]]:
    """The version, key and name of each entry, oldest first."""
    return store.fetch("SELECT version, key, name FROM entries WHERE suite = ? ORDER BY seq", suite)


def first_content(store: Store, suite: str, key: str) -> str | None:
    """The digest of a key's content as it arrived."""
    query = "SELECT content FROM entries WHERE key = ? AND suite = ? ORDER BY seq LIMIT 1"
    return next((digest for (digest,) in store.fetch(query, key, suite)), None)


def sound_runs(store: Store) -> Iterator[tuple[RunRow, list[Trial]]]:
    """Every run with its trials. Raises `Damaged` at the first that is not as it was written."""
    for seq, run in enumerate(read_runs(store), 1):
        trials = read_trials(store, run)
        if damage := _run_damage(store, seq, run, trials):
            raise store.damaged(damage)
        yield run, trials
    if stray := _stray_result(store):
        raise store.damaged(stray)


def runs_damage(store: Store) -> str | None:
    """What is wrong with the first run that is not as it was written."""
    try:
        for _ in sound_runs(store):
            pass
    except Damaged as error:
        return error.what
    return None


def copy_runs(source: Store, target: Store, version_of: Callable[[str, int], int]) -> int:
    """Append the runs that `target` lacks, inside its `writing`. Returns how many.

    `version_of(suite, version)` gives the target's number for a version of the source.
    """
    known = {run.run for run in read_runs(target)}
    copied = 0
    for run, trials in sound_runs(source):
        if run.run not in known:
            append_run(target, run._replace(version=version_of(run.suite, run.version)), trials)
            copied += 1
    return copied


def _run_damage(store: Store, seq: int, run: RunRow, trials: list[Trial]) -> str | None:
    place = f"run {code(str(run.run))} of {code(str(run.suite))}"
    if run.seq != seq:
        return f"{place} does not follow the run before it: a run was deleted"
    try:
        if sealed(run, trials) != run:
            return f"{place} does not match its digest: a result was edited, added or deleted"
    except TypeError:
        return f"{place} holds a value that is not text"
    query = "SELECT 1 FROM versions WHERE suite = ? AND version = ?"
    if not store.fetch(query, run.suite, run.version):
        return f"{place} belongs to version {code(str(run.version))}, which is not in the ledger"
    return None


def _stray_result(store: Store) -> str | None:
    query = "SELECT seq FROM imported_results WHERE run_seq > ? LIMIT 1"
    for (seq,) in store.fetch(query, _last_seq(store, "imported_runs")):
        return f"row {seq} of `imported_results` belongs to no run"
    return None


def _last_seq(store: Store, table: str) -> int:
    return int(store.fetch(f"SELECT max(seq) FROM {table}")[0][0] or 0)
