"""runs import, list and compare."""

from __future__ import annotations

from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import (
    count,
    print_groups,
    print_json,
    print_keys,
    print_table,
    say,
    warn,
)

_FAILING = ("worse", "inconclusive")
_variant = click.option(
    "--variant", metavar="NAME", help="The model or provider to take from a file that has several."
)


@click.group()
@options.ledger
@click.pass_context
def runs(context: click.Context, ledger: str | None) -> None:
    """Import the results of test runs, and compare them."""
    context.default_map = {name: {"ledger": ledger} for name in runs.commands}


@runs.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--at", metavar="VERSION", help="The version that ran. Default: the newest.")
@click.option("--label", metavar="TEXT", help="A name for the run, which `runs compare` accepts.")
@click.option("--join", is_flag=True, help="The files are shards and retries of one run.")
@_variant
@options.reader
def import_(files: tuple[str, ...], as_json: bool, **given: Any) -> None:
    """Import each FILE as one run, in the order that they started.

    It reads the results of promptfoo, tau2, ADK, DeepEval, Inspect and agent-learning-kit, JUnit
    XML, and CSV or JSON Lines with `key` and `outcome`. Only keys, outcomes, scores and times are
    kept. Without --suite, each suite gets the results that fit it.
    """
    result = sl.import_runs(files, **given)
    if as_json:
        print_json(result)
    else:
        several = len({run.suite for run in result.runs}) > 1
        for run in result.runs:
            suite = f"{run.suite}, " if several else ""
            verb = "is already" if run.already_imported else "is now"
            skipped = f", {run.skipped:,} skipped" if run.skipped else ""
            say(
                f"{run.file} {verb} run {_title(run)} of {suite}"
                f"version {run.version}: {count(run.results, 'result')}, {run.passed:,} passed, "
                f"{run.failed:,} failed{skipped}."
            )
    warn(result.warnings)


@runs.command("list")
@options.reader
def list_(suite: str | None, ledger: str | None, as_json: bool) -> None:
    """List the runs in the order they were imported. The numbers count trials."""
    found = sl.list_runs(suite=suite, ledger=ledger)
    if as_json:
        print_json({"runs": [run.model_dump() for run in found]})
    elif found:
        columns = ["run", "suite", "version", "label", "started_at", "passed", "failed", "skipped"]
        print_table(columns, ([getattr(run, name) for name in columns] for run in found))
    else:
        say("There are no runs yet. Add one with `runs import`.")


@runs.command()
@click.argument("old", metavar="[A]", required=False)
@click.argument("new", metavar="[B]", required=False)
@click.option("--gate", is_flag=True, help="Exit 1 if the verdict is worse or inconclusive.")
@click.option(
    "--baseline",
    type=click.IntRange(1),
    default=1,
    metavar="N",
    help="Pool the last N runs labelled A.",
)
@click.option(
    "--max-regressions",
    type=click.IntRange(0),
    metavar="N",
    help="Like --gate, and also exit 1 if more than N scenarios passed in A and not in B.",
)
@click.option(
    "--max-unrun",
    type=click.IntRange(0),
    metavar="N",
    help="Like --gate, and also exit 1 if B lacks more than N live scenarios that A ran.",
)
@_variant
@options.reader
def compare(
    old: str | None,
    new: str | None,
    max_regressions: int | None,
    max_unrun: int | None,
    as_json: bool,
    **given: Any,
) -> int:
    """Say whether B is worse than A or differs only by noise, and which tool's scenarios fell.

    A and B are ids, labels, files or quoted globs of results. B is by default the last run, and A
    the one before it. Nothing is written.
    """
    found = sl.compare_runs(old, new, max_regressions=max_regressions, max_unrun=max_unrun, **given)
    if as_json:
        print_json(found)
    else:
        _print_rates(found)
        _print_summary(found)
        _print_differences(found)
    warn(found.warnings)
    for keys, noun, option, most in (
        (found.regressed, "regression", "--max-regressions", max_regressions),
        (found.unrun, "unrun scenario", "--max-unrun", max_unrun),
    ):
        if most is not None and len(keys) > most:
            say(f"{count(len(keys), noun)}, and {option} allows {most}.", err=True, fg="red")
    if not found.ok and found.verdict in _FAILING:
        say(f"The gate fails, since the verdict is {found.verdict}.", err=True, fg="red")
    return 0 if found.ok else 1


def _print_rates(found: sl.Comparison) -> None:
    common = found.common
    sides = ("old", found.old, common.old_passed), ("new", found.new, common.new_passed)
    print_table(
        ["", "run", "version", "passed, of all it ran", "passed, of those both ran"],
        (
            [side, _title(it), it.version, _rate(it.passed, it.total), _rate(passed, common.total)]
            for side, it, passed in sides
        ),
    )
    say()


def _print_summary(found: sl.Comparison) -> None:
    verdict, *details = found.summary
    colour = {"worse": "red", "inconclusive": "yellow", "better": "green"}.get(found.verdict)
    say(verdict, fg=colour, bold=True)
    for sentence in details:
        say(sentence)
    say()


def _print_differences(found: sl.Comparison) -> None:
    marks = {"flaky": set(found.flaky), "error": set(found.errored), "edited": set(found.changed)}

    def marked(key: str) -> str:
        notes = ", ".join(mark for mark, keys in marks.items() if key in keys)
        return f"{key} ({notes})" if notes else key

    if not found.regressed and found.verdict not in _FAILING:
        if found.unrun:
            unrun = count(len(found.unrun), "live scenario")
            say(f"No scenario that ran regressed, but {unrun} did not run.", fg="yellow", bold=True)
        elif all(it.now and it.now.outcome == "pass" for it in found.came_back):
            say("No scenario regressed.", fg="green", bold=True)
    for keys, what, colour in (
        (list(map(marked, found.regressed)), "regressed", "red"),
        (list(map(marked, found.fixed)), "fixed", "green"),
        (found.changed, "edited between the runs", None),
        ([it.key for it in found.came_back], "came back", None),
    ):
        if keys:
            say(f"{count(len(keys))} {what}", fg=colour, bold=True)
            print_keys(keys)
    for absences, side in ((found.only_old, "old"), (found.only_new, "new")):
        if absences:
            say(f"{count(len(absences))} only in the {side} run", fg="yellow", bold=True)
            print_groups((absence.why, absence.key) for absence in absences)


def _title(run: Any) -> str:
    return f"{run.run} ({run.label})" if run.label else str(run.run)


def _rate(passed: int, total: int) -> str:
    return f"{passed:,} of {total:,}" + (f" ({passed / total:.1%})" if total else "")


COMMANDS = (runs,)
