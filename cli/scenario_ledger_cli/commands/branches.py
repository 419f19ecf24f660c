"""adopt, merge and log: the commands that work with git."""

from __future__ import annotations

import shlex
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.commands.adopt import adopt, record
from scenario_ledger_cli.output import (
    count,
    print_document,
    print_json,
    print_keys,
    say,
    some,
    warn,
)
from scenario_ledger_cli.rebuild_flags import SUITE_FLAGS, rebuild_options
from scenario_ledger_cli.rebuild_output import print_rebuild, progress_bar


@click.command()
@click.argument("other", required=False)
@click.option(
    "--onto",
    metavar="REF",
    help="The branch whose versions never move. Default: the remote's default, main or master.",
)
@click.option(
    "--take",
    multiple=True,
    metavar="KEY=trunk|branch|FILE",
    help="Settle a conflict with one side's scenario, or with the one in FILE.",
)
@options.rebuild_inputs
@options.rebuild_writes
def merge(
    other: str | None, onto: str | None, take: tuple[str], as_json: bool, **flags: Any
) -> None:
    """Join two branches' ledgers and suites.

    Run it when git stops in a merge, rebase, cherry-pick, revert or stash pop. It settles the
    ledger and the suites, rebuilds them and stages them, and commits nothing. With OTHER, a git ref
    or a ledger file, it joins that ledger and this one, and the suites catch up.
    """
    if any(flags[name] is not None for name in SUITE_FLAGS):
        raise click.UsageError("A merge covers every suite, each read as the ledger recorded.")
    if unsaid := [choice for choice in take if "=" not in choice]:
        raise click.UsageError(f"Write --take {unsaid[0]}=trunk, =branch or =FILE.")
    with progress_bar("Proving") as progress:
        result = sl.merge(
            other,
            onto=onto,
            take=dict(choice.rsplit("=", 1) for choice in take),
            merge_command=_as_typed(),
            **rebuild_options({**flags, "progress": progress}),
        )
    if as_json:
        print_json(result)
    else:
        _print_merge(result)
    warn([*result.warnings, *(warning for suite in result.suites for warning in suite.warnings)])


@click.command()
@click.argument("file", required=False)
@options.ledger
@options.as_json
def log(file: str | None, ledger: str | None, as_json: bool) -> None:
    """Print a line for each thing that happened.

    FILE is a ledger. As git's textconv, this makes `git diff` show the ledger's changes as text.
    """
    lines = sl.log(file or ledger)
    if as_json:
        print_json({"lines": [line.model_dump() for line in lines]})
    else:
        print_document("".join(f"{line}\n" for line in lines))


def _as_typed() -> str:
    """This command with the options in force, but for its choices and its kind of output."""
    context = click.get_current_context()
    words = ["scenario-ledger", "merge"]
    for parameter in context.command.params:
        value = context.params[parameter.name or ""]
        if parameter.name not in ("take", "as_json", "dry_run") and value is not False:
            flag = parameter.opts[:1] if isinstance(parameter, click.Option) else []
            for one in value if isinstance(value, tuple) else [value]:
                if one is not None:
                    words += flag if one is True else [*flag, str(one)]
    return shlex.join(words)


def _print_merge(result: sl.MergeResult) -> None:
    if result.appended:
        done = "would be appended" if result.dry_run else "appended"
        say(f"{count(result.appended, 'version')} {done} to the trunk, {result.trunk}", bold=True)
    else:
        say(f"No version to append to the trunk, {result.trunk}", bold=True)
    if result.runs:
        say(f"{count(result.runs, 'run')} came with the merge", bold=True)
    if result.renumbered:
        say(f"{count(len(result.renumbered))} renumbered", bold=True)
        print_keys([f"{one.key} ({one.old} to {one.new})" for one in result.renumbered])
    rebuilds = {rebuild.suite: rebuild for rebuild in result.suites}
    for changes in result.changes:
        say(f"== {changes.suite}", dim=True)
        for outcome in ("arrived", "changed", "dropped", "removed"):
            if keys := getattr(changes, outcome):
                say(f"{count(len(keys))} {outcome} with the merge", bold=True)
                print_keys(keys)
        if (rebuild := rebuilds.get(changes.suite)) and _has_news(rebuild):
            print_rebuild(rebuild)
        elif rebuild:
            totals = f"{rebuild.live:,} live, {rebuild.still_dropped:,} dropped"
            say(f"{rebuild.suite} is at version {rebuild.version}: {totals}.")
    if result.dry_run:
        say("It has no conflict. Nothing was written.")
    elif result.staged:
        say(f"Staged {some(result.staged)}.")
        then = f"run `{result.next_step}`" if result.next_step else "go on in git"
        say(f"Settle any other conflict, then {then}.", fg="green")


def _has_news(rebuild: sl.RebuildResult) -> bool:
    news = rebuild.restore_failed or rebuild.taken_out or rebuild.likely_renames
    return rebuild.appended or bool(news)


COMMANDS = (adopt, record, merge, log)
