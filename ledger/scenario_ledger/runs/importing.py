"""Adding the results of test runs to the ledger."""

import itertools
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from math import isfinite
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, reading
from scenario_ledger.results import Result
from scenario_ledger.runs.formats import parse_results
from scenario_ledger.runs.formats.base import Row, start_time
from scenario_ledger.runs.listing import Run, described
from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.runs.order import order_of_start
from scenario_ledger.store.append import timestamp
from scenario_ledger.store.connection import Store
from scenario_ledger.store.lineage import Lineage
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, Trial, append_run, read_runs, read_trials, sealed
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, version_number
from scenario_ledger.wording import capped, code, count, listed


class ImportedRun(Run):
    """`unmatched` is what the file calls each result that fits no scenario. Those are not kept."""

    file: str
    unmatched: list[str]
    already_imported: bool


class RunImport(Result):
    runs: list[ImportedRun]
    warnings: list[str]
    ledger: str


class _Matched(NamedTuple):
    """One file's run, ready to be appended."""

    file: str
    run: RunRow
    trials: list[Trial]
    unmatched: list[str]
    warnings: list[str]


def import_runs(
    files: StrPath | Iterable[StrPath],
    *,
    suite: WhichSuite | None = None,
    at: int | str | None = None,
    label: str | None = None,
    ledger: StrPath | None = None,
) -> RunImport:
    """Import each file as one run of the suite's newest version, or of version `at`.

    If any file cannot be imported, none is. A run that the ledger already has is left as it is.
    Runs are added in the order that they started, and returned in the order of `files`.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise CannotRun("usage", "Name at least one file of results.")
    ledger = find_ledger(ledger, suite)
    with read_ledger(ledger) as store:
        head = choose_suite(store, suite)
    version = head.version if at is None else version_number(head, at)
    if not version:
        raise CannotRun("version_not_found", "Version 0 is the empty suite, which has no runs.")
    matched = [_match(path, ledger, head.suite, version, label or None) for path in paths]
    order = order_of_start([one.run for one in matched])
    imported, warnings = {}, []
    with Store.for_writing(ledger) as store, store.writing():
        for place in order:
            one = matched[place]
            known = _known_as(store, one)
            imported[place] = ImportedRun(
                **dict(described(store, known or append_run(store, one.run, one.trials))),
                file=one.file,
                unmatched=one.unmatched,
                already_imported=known is not None,
            )
            notes = one.warnings if known is None else _not_changed(known, one.run, at is not None)
            warnings += [f"{one.file}: {note}" for note in notes]
        newest = read_runs(store, head.suite)[-1].run
    runs = [imported[place] for place in sorted(imported)]
    added = [place for place in order if not imported[place].already_imported]
    if added != sorted(added):
        warnings.append(
            "The runs were added in the order that they started, not as they were given. The "
            f"last is {imported[added[-1]].file}."
        )
    if newest not in {run.run for run in runs}:
        # A gate on the last two runs would otherwise judge other results than these, in silence.
        warnings.append(
            f"These results equal the earlier run {code(runs[-1].run)}, so `runs compare` will not "
            "take them as the last run. To compare them, name that run."
        )
    return RunImport(runs=runs, warnings=warnings + store.warnings, ledger=str(ledger))


def _match(path: Path, ledger: Path, suite: str, version: int, label: str | None) -> _Matched:
    with reading(path):
        read = parse_results(path)  # the slow part, so the ledger is not held for it
    with read_ledger(ledger) as store:
        keys = SuiteKeys(store, suite, version)
        with reading(path):
            file = read(keys)
    if not file.rows:
        raise bad_input(path, "it holds no results, so the run may not have finished.")
    left_out = [row for row in file.rows if row[1] is None]
    unmatched, trials = _texts(left_out), _trials(file.rows)
    if not trials:
        advice = "Check the file and --suite, or `rebuild` if the scenarios are new."
        if all(row[3] == "error" for row in left_out):
            advice = f"Each ended in an error, so the tests may have failed to load. {advice}"
        raise Refused(
            "no_key_matches",
            f"{path} has results for {listed(unmatched, 3)}, and none is a scenario of "
            f"{code(suite)}, which has keys such as {listed(sorted(keys.live)[:3]) or 'none'}. "
            f"{advice}",
        )
    ran = set(map(itemgetter(0), trials))
    started_at, unreadable = start_time(file.starts)
    run = RunRow(
        seq=0,
        run="",
        digest="",
        suite=suite,
        version=version,
        label=label,
        source=file.source,
        identity=file.identity,
        started_at=started_at,
        imported_at=timestamp(datetime.now(UTC)),
    )
    warnings = [
        *file.warnings,
        *unreadable,
        *_version_warnings(keys, ran),
        *_left_out_warnings(keys, ran, left_out),
    ]
    return _Matched(str(path), sealed(run, trials), trials, unmatched, warnings)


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


def _version_warnings(keys: SuiteKeys, ran: set[str]) -> list[str]:
    strays = sorted(ran - keys.live)
    warnings = [f"Not live in version {keys.version}: {listed(strays)}."] if strays else []
    if better := keys.better_version(ran):
        warnings.append(
            f"Its keys fit version {better} better than version {keys.version}, which it now "
            f"belongs to. Give `--at {better}` when importing runs of that version."
        )
    return [" ".join(warnings)] if warnings else []


def _known_as(store: Store, new: _Matched) -> RunRow | None:
    """The same run, even if a result was matched by name to a key that has since been renamed."""
    runs = read_runs(store, new.run.suite)
    if same := next((run for run in runs if run.run == new.run.run), None):
        return same
    lineage = Lineage.of_ledger(store)

    def under_present_keys(trials: list[Trial]) -> Counter[object]:
        return Counter((lineage.present(new.run.suite, key), *rest) for key, *rest in trials)

    heading = (new.run.source, new.run.identity, new.run.started_at)
    for run in runs if lineage.links else ():
        if (run.source, run.identity, run.started_at) != heading:
            continue
        if under_present_keys(read_trials(store, run)) == under_present_keys(new.trials):
            return run
    return None


def _not_changed(known: RunRow, wanted: RunRow, version_was_given: bool) -> list[str]:
    kept = []
    if version_was_given and wanted.version != known.version:
        kept.append(f"version {known.version}")
    if wanted.label and wanted.label != known.label:
        kept.append(f"the label {code(known.label)}" if known.label else "no label")
    already = f"It is already run {code(known.run)}, which stays as it is, with"
    return [f"{already} {' and '.join(kept)}."] if kept else []
