"""Running a rebuild, or a command that ends with one, on one suite or on all in the settings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import scenario_ledger as sl
from scenario_ledger_cli import output
from scenario_ledger_cli.rebuild_output import (
    print_check,
    print_ledger_reminder,
    print_rebuild,
    progress_bar,
)


def for_each_suite(
    suites: Sequence[sl.ConfiguredSuite],
    run: Callable[..., sl.RebuildResult],
    *,
    named: bool,
    as_json: bool,
) -> int:
    """One suite's failure does not stop the others; the worst exit code wins.

    `named` says that the user named the one suite, so that the output is not a list.
    """
    documents, exit_code = [], 0
    asked: dict[tuple[sl.ToolSource, ...], Any] = {}
    for one in suites:
        suite = one.suite
        if not named and not as_json:
            output.say(f"== {suite.path}", dim=True)
        try:
            with progress_bar("Proving") as progress:
                result = run(suite, progress=progress, **asking_once(one.options, asked))
        except sl.LedgerError as error:
            if named:
                raise
            documents.append({"suite": suite.name or suite.path, **output.error_document(error)})
            exit_code = max(exit_code, output.print_error(error))
            continue
        if as_json:
            documents.append(result.model_dump())
        elif isinstance(result, sl.CheckResult):
            print_check(result)
        else:
            print_rebuild(result)
        print_ledger_reminder(result, err=as_json)
        output.warn(result.warnings)
        if isinstance(result, sl.CheckResult) and not result.ok:
            exit_code = max(exit_code, 1)
    if as_json:
        output.print_json(documents[0] if named else {"suites": documents})
    return exit_code


def asking_once(
    options: sl.RebuildOptions, asked: dict[tuple[sl.ToolSource, ...], Any]
) -> sl.RebuildOptions:
    """Suites that share their sources share one answer, so that each server starts once."""
    given = options.get("tools")
    if not isinstance(given, list):
        return options
    if (sources := tuple(given)) not in asked:
        try:
            asked[sources] = sl.read_tools(sources)
        except sl.LedgerError as error:
            asked[sources] = error
    if isinstance(asked[sources], sl.LedgerError):
        raise asked[sources]
    return {**options, "tools": asked[sources]}
