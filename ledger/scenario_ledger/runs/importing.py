"""Adding the results of test runs to the ledger."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.results import Result
from scenario_ledger.runs.listing import Run, described
from scenario_ledger.runs.loading import LoadedRun, load_runs, parse_files
from scenario_ledger.runs.order import order_of_start
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, Trial, append_run, read_runs, read_trials
from scenario_ledger.store.snapshot import read_ledger, write_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, suite_heads, version_number
from scenario_ledger.store.timeline import former_keys, present_key
from scenario_ledger.wording import code, listed


class ImportedRun(Run):
    """`unmatched` is what the file calls each result that fits no scenario. Those are not kept."""

    file: str
    unmatched: list[str]
    already_imported: bool


class RunImport(Result):
    runs: list[ImportedRun]
    warnings: list[str]
    ledger: str


def import_runs(
    files: StrPath | Iterable[StrPath],
    *,
    suite: WhichSuite | None = None,
    at: int | str | None = None,
    label: str | None = None,
    join: bool = False,
    variant: str | None = None,
    ledger: StrPath | None = None,
) -> RunImport:
    """Import each file as one run of the suite's newest version, or of version `at`.

    With `join`, the files are shards and retries of one run, as those of a glob always are.
    `variant` picks one model or provider. With no `suite`, each suite gets the results that fit it.

    If any file cannot be imported, none is. A run that the ledger already has is left as it is.
    Runs are added in the order that they started, and returned in the order of `files`.
    """
    paths = [Path(files)] if isinstance(files, str | os.PathLike) else list(map(Path, files))
    if not paths:
        raise CannotRun("usage", "Name at least one file of results.")
    ledger = find_ledger(ledger, suite)
    with read_ledger(ledger) as store:
        versions = _versions(store, suite, at)
    loaded: list[LoadedRun] = []
    for group in [paths] if join else [[path] for path in paths]:
        parsed = parse_files(group)
        with read_ledger(ledger) as store:
            loaded += load_runs(store, parsed, versions, variant)
    order = order_of_start([one.run for one in loaded])
    imported, warnings = {}, []
    with write_ledger(ledger) as store:
        for place in order:
            one = loaded[place]
            wanted, known = one.run._replace(label=label or None), known_as(store, one)
            imported[place] = ImportedRun(
                **dict(described(store, known or append_run(store, wanted, one.trials))),
                file=one.file,
                unmatched=one.unmatched,
                already_imported=known is not None,
            )
            notes = [*one.warnings, *_version_warnings(one)]
            if known:
                notes = _not_changed(known, wanted, at is not None)
            warnings += [f"{one.file}: {note}" for note in notes]
        newest = {run.suite: run.run for run in read_runs(store)}
    runs = [imported[place] for place in sorted(imported)]
    added = [place for place in order if not imported[place].already_imported]
    if added != sorted(added):
        warnings.append(
            "The runs were added in the order that they started, not as they were given. The "
            f"last is {imported[added[-1]].file}."
        )
    for name, last in {run.suite: run for run in runs}.items():
        if newest[name] not in {run.run for run in runs}:
            # A gate on the last two runs would otherwise judge other results, in silence.
            warnings.append(
                f"These results equal the earlier run {code(last.run)}, so `runs compare` will "
                "not take them as the last run. To compare them, name that run."
            )
    warnings = list(dict.fromkeys(warnings + store.warnings))
    return RunImport(runs=runs, warnings=warnings, ledger=str(ledger))


def _versions(store: Store, suite: WhichSuite | None, at: int | str | None) -> dict[str, int]:
    """The suites that the results may be for, each with the version that ran."""
    if suite is None and at is None and (heads := suite_heads(store)):
        return {name: head.version for name, head in heads.items()}
    head = choose_suite(store, suite)
    if version := head.version if at is None else version_number(head, at):
        return {head.suite: version}
    raise CannotRun("version_not_found", "Version 0 is the empty suite, which has no runs.")


def _version_warnings(loaded: LoadedRun) -> list[str]:
    version, better = loaded.run.version, loaded.better_version
    warnings = [f"Not live in version {version}: {listed(loaded.strays)}."] if loaded.strays else []
    if better:
        warnings.append(
            f"Its keys fit version {better} better than version {version}, which it now "
            f"belongs to. Give `--at {better}` when importing runs of that version."
        )
    return [" ".join(warnings)] if warnings else []


def known_as(store: Store, new: LoadedRun) -> RunRow | None:
    """The same run, even if a result was matched by name to a key that has since been renamed."""
    runs = read_runs(store, new.run.suite)
    if same := next((run for run in runs if run.run == new.run.run), None):
        return same
    left = {former.old_key for former in former_keys(store, new.run.suite)}
    present = {key: present_key(store, new.run.suite, key).key for key in left}

    def under_present_keys(trials: list[Trial]) -> Counter[object]:
        return Counter((present.get(key, key), *rest) for key, *rest in trials)

    heading = (new.run.source, new.run.identity, new.run.started_at)
    for run in runs if left else ():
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
