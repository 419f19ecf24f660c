"""rebuild, restore and check."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options, output
from scenario_ledger_cli.rebuild_flags import _given, chosen_suites
from scenario_ledger_cli.rebuild_output import (
    print_check,
    print_ledger_reminder,
    print_rebuild,
    proof_progress,
)

_FLAG_NAMES = {"name": "--suite", "format": "--suite-format"}


@click.command()
@click.argument("path", metavar="[SUITE]", required=False)
@options.rebuild_inputs
@options.rebuild_writes
def rebuild(path: str | None, as_json: bool, **flags: Any) -> int:
    """Drop and restore scenarios, and record why.

    SUITE is a JSON or JSON Lines file, or a harness folder. Without it, every suite in
    scenario-ledger.toml is rebuilt.
    """
    return _for_each_suite(path, flags, as_json, sl.rebuild)


@click.command()
@click.argument("path", metavar="SUITE")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.option("--from", "source", metavar="FILE", help="Mended content: a file or a folder.")
@options.rebuild_inputs
@options.rebuild_writes
def restore(path: str, keys: tuple[str], source: str | None, as_json: bool, **flags: Any) -> int:
    """Rebuild, and take dropped or removed keys back by hand.

    Each KEY comes from --from, else as the suite now has it, else from its last content. It
    passes the same gates as any restore; if one fails, nothing is written.
    """

    def run(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.restore(suite, keys, source=source, **chosen)

    return _for_each_suite(path, flags, as_json, run)


@click.command()
@click.argument("path", metavar="[SUITE]", required=False)
@options.rebuild_inputs
def check(path: str | None, as_json: bool, **flags: Any) -> int:
    """For CI: say whether a rebuild is due, and write nothing.

    Exits 1 if a rebuild would drop, restore or refuse. Without SUITE, every suite in
    scenario-ledger.toml is checked.
    """

    def run(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.check(suite, rebuild_command=_rebuild_command(suite, flags), **chosen)

    return _for_each_suite(path, flags, as_json, run)


def _for_each_suite(
    path: str | None, flags: dict[str, Any], as_json: bool, run: Callable[..., sl.RebuildResult]
) -> int:
    """One suite's failure does not stop the others; the worst exit code wins."""
    documents, exit_code = [], 0
    for one in chosen_suites(path, flags):
        suite, chosen = one.suite, one.options
        if path is None and not as_json:
            output.say(f"== {suite.path}", dim=True)
        try:
            with proof_progress() as progress:
                result = run(suite, progress=progress, **chosen)
        except sl.LedgerError as error:
            if path is not None:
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
        output.print_json({"suites": documents} if path is None else documents[0])
    return exit_code


def _rebuild_command(suite: sl.Suite, flags: dict[str, Any]) -> str:
    words = ["scenario-ledger", "rebuild", str(suite.path)]
    for name, value in _given(flags).items():
        words.append(_FLAG_NAMES.get(name, "--" + name.replace("_", "-")))
        words += [] if value is True else [str(value)]
    return shlex.join(words)


COMMANDS = (rebuild, restore, check)
