"""From files of results to runs: picking a variant, joining shards, and finding each suite."""

import glob
import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from math import isfinite
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.model import canonical_json, sha256
from scenario_ledger.runs.formats import parse_results
from scenario_ledger.runs.formats.base import Row, RunFile, start_time
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.runs.order import order_of_start
from scenario_ledger.store.append import timestamp
from scenario_ledger.store.connection import Store
from scenario_ledger.store.runs import RunRow, Trial, sealed
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.wording import capped, code, count, listed


class ParsedFiles(NamedTuple):
    """The files of one run. `name` is how they were given."""

    name: str
    readers: dict[Path, Callable[[SuiteKeys], RunFile]]


class LoadedRun(NamedTuple):
    """A sealed run of one suite, which the ledger may not have."""

    file: str
    run: RunRow
    trials: list[Trial]
    unmatched: list[str]
    warnings: list[str]
    better_version: int | None  # one that its keys fit better
    strays: list[str]  # keys that it ran, and that were not live


class _Shard(NamedTuple):
    """One file's results for one suite."""

    file: RunFile
    started_at: str | None


def files_of(pattern: Path) -> list[Path]:
    """The files that a glob matches, else the path itself."""
    matches = [] if os.path.exists(pattern) else glob.glob(str(pattern), recursive=True)
    return list(map(Path, sorted(matches))) or [pattern]


def parse_files(patterns: Sequence[Path]) -> ParsedFiles:
    """The slow part, for which the ledger need not be held."""
    readers = {}
    paths = {path.resolve(): path for pattern in patterns for path in files_of(pattern)}
    for path in paths.values():
        with reading(path):
            readers[path] = parse_results(path)
    return ParsedFiles(" + ".join(map(str, patterns)), readers)


def load_runs(
    store: Store, files: ParsedFiles, versions: Mapping[str, int], variant: str | None
) -> list[LoadedRun]:
    """One run for each suite in `versions` that the files have results for."""
    suites = [SuiteKeys(store, suite, version) for suite, version in versions.items()]
    unwanted = suite_heads(store).keys() - versions.keys()
    shards: dict[SuiteKeys, list[_Shard]] = defaultdict(list)
    left_out: list[Row] = []
    variants: set[str] = set()
    for path, read in files.readers.items():
        with reading(path):
            readings = {keys: read(keys) for keys in suites}
        if not readings[suites[0]].rows:
            raise bad_input(path, "it holds no results, so the run may not have finished.")
        variants.update(name for file in readings.values() for name in file.variants if name)
        matched, unmatched = _share_out(path, readings, unwanted, variant)
        left_out += unmatched
        for keys, rows in matched.items():
            started_at, unreadable = start_time((file := readings[keys]).starts)
            file = file._replace(rows=rows, warnings=[*file.warnings, *unreadable])
            shards[keys].append(_Shard(file, started_at))
    warnings = _variant_warnings(files.name, sorted(variants), variant)
    if not shards:
        raise _no_key_matches(files.name, suites, left_out)
    return [
        _run(files.name, keys, its, variant, left_out, warnings) for keys, its in shards.items()
    ]


def _share_out(
    path: Path, readings: dict[SuiteKeys, RunFile], unwanted: set[str], variant: str | None
) -> tuple[dict[SuiteKeys, list[Row]], list[Row]]:
    """Each suite's rows, and those that fit none. Every reading has the same results in order."""
    (first, file), *others = readings.items()
    if not (others or variant or file.suites):  # the usual case, in which a run may be huge
        rows = [row for row in file.rows if row[1] is not None]
        return {first: rows} if rows else {}, [row for row in file.rows if row[1] is None]
    names = {keys.suite for keys in readings}
    matched, unmatched = defaultdict(list), []
    for at, row in enumerate(file.rows):
        stated = file.suites[at] if file.suites else None
        its_variants = {it.variants[at] for it in readings.values() if it.variants} - {None}
        if stated in unwanted or (variant and its_variants - {variant}):
            continue
        fits = {
            keys: it.rows[at]
            for keys, it in readings.items()
            if it.rows[at][1] is not None and (stated not in names or stated == keys.suite)
        }
        fits = {keys: fit for keys, fit in fits.items() if fit[1] in keys.live} or fits
        if len(fits) > 1:
            raise CannotRun(
                "suite_required",
                f"{path} has a result for {code(capped(row[0]))}, which is in "
                f"{listed([keys.suite for keys in fits])}. Choose one with --suite NAME.",
            )
        for keys, fit in fits.items():
            matched[keys].append(fit)
        if not fits:
            unmatched.append(row)
    return matched, unmatched


def _variant_warnings(name: str, variants: list[str], wanted: str | None) -> list[str]:
    if wanted and wanted not in variants:
        has = f"only {listed(variants)}" if variants else "and names no model or provider"
        raise CannotRun("usage", f"{name} has no variant {code(wanted)}, {has}.")
    warning = (
        f"It has results of {listed(variants)}, which count as trials of one agent. Pick one with "
        "`--variant NAME`."
    )
    return [warning] if len(variants) > 1 and not wanted else []


def _no_key_matches(name: str, suites: list[SuiteKeys], left_out: list[Row]) -> Refused:
    names = listed([keys.suite for keys in suites])
    if not left_out:
        return Refused("no_key_matches", f"{name} has results for other suites than {names}.")
    advice = "Check the file and --suite, or `rebuild` if the scenarios are new."
    if all(row[3] == "error" for row in left_out):
        advice = f"Each ended in an error, so the tests may have failed to load. {advice}"
    examples = listed(sorted(key for keys in suites for key in keys.live)[:3]) or "none"
    return Refused(
        "no_key_matches",
        f"{name} has results for {listed(_texts(left_out), 3)}, and none is a scenario of {names}, "
        f"which {'have' if suites[1:] else 'has'} keys such as {examples}. {advice}",
    )


def _run(
    name: str,
    keys: SuiteKeys,
    shards: list[_Shard],
    variant: str | None,
    left_out: list[Row],
    warnings: list[str],
) -> LoadedRun:
    files = [shards[at].file for at in order_of_start(shards)]
    trials = _trials(_joined(files) if files[1:] else files[0].rows)
    identity = files[0].identity
    if files[1:] or variant:
        identity = sha256(canonical_json([variant, sorted(str(it.identity) for it in files)]))
    run = RunRow(
        seq=0,
        run="",
        digest="",
        suite=keys.suite,
        version=keys.version,
        label=None,
        source="+".join(sorted({file.source for file in files})),
        identity=identity,
        started_at=start_time(shard.started_at for shard in shards)[0],
        imported_at=timestamp(datetime.now(UTC)),
    )
    ran = set(map(itemgetter(0), trials))
    warnings = [
        *warnings,
        *dict.fromkeys(warning for file in files for warning in file.warnings),
        *_left_out_warnings(keys, ran, left_out),
    ]
    if not_live := ran - keys.live:  # a runner rightly reports a dropped case as skipped
        ran -= not_live - {key for key, _, outcome, *_ in trials if outcome != "skip"}
    better, strays = keys.better_version(ran), sorted(ran - keys.live)
    return LoadedRun(name, sealed(run, trials), trials, _texts(left_out), warnings, better, strays)


def _joined(files: list[RunFile]) -> list[Row]:
    """Each result replaces one error of its key in an earlier file, if there is one."""
    kept: dict[str | None, list[Row]] = defaultdict(list)
    seen: set[tuple[str | None, Row]] = set()
    for file in files:
        # The log of a resumed run repeats the trials that had finished.
        rows = [row for row in file.rows if (file.identity, row) not in seen]
        seen.update((file.identity, row) for row in rows if file.identity and row[2] is not None)
        for _, key, trial, outcome, *_ in rows:
            errors = [row for row in kept[key] if row[3] == "error"]
            if errors and outcome != "skip":
                kept[key].remove(min(errors, key=lambda row: row[2] != trial))
        for row in rows:
            kept[row[1]].append(row)
    return [row for rows in kept.values() for row in rows]


def _texts(rows: Iterable[Row]) -> list[str]:
    return list(map(capped, dict.fromkeys(row[0] for row in rows)))


def _left_out_warnings(keys: SuiteKeys, ran: set[str], left_out: list[Row]) -> Iterator[str]:
    if left_out:
        yield (
            f"Left out {count(len(left_out), 'result')} that no one scenario of "
            f"{code(keys.suite)} fits: {listed(_texts(left_out))}."
        )
    if broken := _texts(row for row in left_out if row[3] in ("fail", "error")):
        warning = f"These did not pass, and no comparison will count them: {listed(broken)}."
        if unrun := keys.live - ran:
            warning += (
                f" If one is an error in collection or set-up, it may be why the run lacks "
                f"{count(len(unrun), 'live scenario')}. `runs compare --max-unrun 0` fails on that."
            )
        yield warning


def _trials(rows: list[Row]) -> list[Trial]:
    """In order of key and trial. Where a key's numbers are absent or repeat, it counts from 0."""
    uses = Counter(map(itemgetter(1, 2), rows))
    unnumbered = {key for (key, trial), times in uses.items() if trial is None or times > 1}
    counters: dict[str, Iterator[int]] = defaultdict(itertools.count)
    trials = [
        (
            key,
            next(counters[key]) if trial is None or key in unnumbered else trial,
            outcome,
            # The digest must hold for what SQLite gives back, and that is never NaN or -0.
            score + 0.0 if score is not None and isfinite(score) else None,
            seconds + 0.0 if seconds is not None and isfinite(seconds) else None,
        )
        for _, key, trial, outcome, score, seconds in rows
        if key is not None
    ]
    trials.sort(key=itemgetter(1))  # two sorts by one field are faster than one by both
    trials.sort(key=itemgetter(0))
    return trials
