"""adopt and record."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import (
    count,
    nearby,
    now_and_then,
    print_groups,
    print_json,
    print_keys,
    say,
    warn,
)
from scenario_ledger_cli.rebuild_flags import SUITE_FLAGS, chosen_suites, rebuild_options
from scenario_ledger_cli.rebuild_output import print_likely_renames

_USED = ("tools", "sub_goals", "provided_tools", "on_drop", "dry_run", "ledger", "author")


@click.command()
@click.argument("path", metavar="[SUITE]", required=False, type=options.PATH)
@click.option(
    "--tools",
    metavar="FILE",
    type=options.PATH,
    multiple=True,
    help="The agent's tools: a list, its source or pkg.module:agent. Only a list or source has a "
    "past in git. Repeat it to join several.",
)
@click.option("--sub-goals", metavar="FILE", multiple=True, help="The environment's sub-goals.")
@click.option("--since", metavar="REF", help="Begin at this commit, not at the first.")
@click.option(
    "--on-drop",
    type=click.Choice(["take-out", "keep"]),
    help="Whether later rebuilds take a dropped case out of its file, or keep it there.",
)
@options.suite_format
@options.suite_name
@options.rebuild_writes
@options.ledger
@options.as_json
def adopt(path: str | None, since: str | None, as_json: bool, **flags: Any) -> None:
    """Begin with the past that git holds, and see what was lost.

    Run it once, with no arguments. It adopts the suites of the settings, or else all that `scan`
    finds, and writes the settings for them. It records each commit that changed a suite or its
    tools, and edits no suite. Name a SUITE and its --tools to choose for yourself.
    """
    if flags["sub_goals"][1:]:
        raise click.UsageError("adopt follows one --sub-goals file through history.")
    if path is None and any(flags[name] for name in SUITE_FLAGS):
        raise click.UsageError("A name, a format or a mapping needs its SUITE.")
    chosen = chosen_suites(path, flags)[0] if path else None
    stated = chosen.options if chosen else rebuild_options(flags)
    given: dict[str, Any] = {k: v for k, v in stated.items() if k in _USED and v}
    given |= {"since": since, "progress": _progress()}
    results = [sl.adopt(chosen.suite, **given)] if chosen else sl.adopt(**given)
    if as_json:
        print_json(results[0] if path else {"suites": [one.model_dump() for one in results]})
    else:
        for result in results:
            _print_losses(result)
            _print_ways_back(result, flags)
        _print_next_steps(results[0])
    _warn(*results)


@click.command()
@click.option("--dry-run", is_flag=True, help="Say what would be recorded, and write nothing.")
@options.ledger
@options.as_json
def record(dry_run: bool, ledger: str | None, as_json: bool) -> None:
    """Write the main line's commits into the ledger.

    It is for settings with record = "from-git". Anyone may run it, on any branch, at any time.
    """
    result = sl.record(dry_run=dry_run, ledger=ledger, progress=_progress())
    up_to = f", up to commit {result.commit[:12]}" if result.commit else ""
    if as_json:
        print_json(result)
    elif not result.versions:
        say(f"No version to record{up_to}.")
    elif dry_run:
        say(f"{count(result.versions, 'version')} would be recorded{up_to}. Nothing was written.")
    else:
        say(f"{count(result.versions, 'version')} recorded{up_to}. Commit {nearby(result.ledger)}.")
    _warn(result)


def _progress() -> Callable[[int, int], None]:
    tell = now_and_then()
    return lambda done, total: tell(
        f"Reading commits: {done:,} of {total:,}" if total else "Looking for tools and cases"
    )


def _warn(*results: sl.AdoptResult | sl.RecordResult) -> None:
    commits = (one for result in results for one in result.skipped_commits)
    skipped = [
        *dict.fromkeys(f"Passed over commit {one.commit[:12]}: {one.why}" for one in commits)
    ]
    more = [f"Passed over {len(skipped) - 5:,} more; --json lists all."] if skipped[5:] else []
    warn([*skipped[:5], *more, *dict.fromkeys(text for one in results for text in one.warnings)])


def _print_losses(result: sl.AdoptResult) -> None:
    recorded = "would be recorded" if result.dry_run else "recorded"
    say(f"{count(result.versions, 'version')} of {result.suite} {recorded}: {result.live:,} live.")
    for losses, outcome in ((result.dropped, "dropped"), (result.removed, "removed")):
        if losses:
            say(f"{count(len(losses))} {outcome}", fg="yellow", bold=True)
            print_groups(
                (f"{(one.commit or 'uncommitted')[:12]}: {one.reason}", one.key) for one in losses
            )
    if result.lookalikes:
        say(f"{count(len(result.lookalikes))} rewritten under a new key, it seems", bold=True)
        print_keys([f"{pair.dropped_key} as {pair.key}" for pair in result.lookalikes])
    if result.first_commit and not (result.dropped or result.removed):
        first = result.first_commit[:12]
        say(f"No scenario was lost since commit {first}, where its past begins.", fg="green")


def _print_ways_back(result: sl.AdoptResult, flags: dict[str, Any]) -> None:
    if result.stale:
        say(f"{count(len(result.stale))} dropped but still in the suite", fg="red", bold=True)
        print_keys(result.stale)
        if result.keeps_dropped:
            say("pytest skips these. For another runner, `scenario-ledger live` lists the rest.")
    print_likely_renames(result.likely_renames)
    if result.dry_run:
        return
    path, where = result.path, ["--ledger", flags["ledger"]] if flags["ledger"] else []
    words, when = ["rebuild", path, *where], "will come back at the first rebuild that"
    if result.keeps_dropped:
        words, when = ["restore", *where, "--", path, "KEY"], "can come back once the agent"
    if result.pending:
        command = shlex.join(["scenario-ledger", *words])
        say(f"{count(len(result.pending))} can come back now: run `{command}`.", fg="green")
        print_keys(result.pending)
    if waiting := len(result.dropped) - len(result.pending):
        say(f"{count(waiting)} {when} has the tools.")
    if pair := next(iter(result.lookalikes), None):
        link = ["rename-key", "--link", *where, "--", path, pair.dropped_key, pair.key]
        say(f"To let a rewrite continue the old key instead: `scenario-ledger {shlex.join(link)}`.")
    if result.removed:
        say("`show` prints a removed one, and `restore` takes it back unless its key was reused.")


def _print_next_steps(result: sl.AdoptResult) -> None:
    if result.dry_run:
        say("Nothing was written.")
        return
    written = [
        nearby(file) for file in (result.ledger, result.settings) if file and Path(file).exists()
    ]
    if written:
        say(f"Commit {' and '.join(written)}.")
    if result.readable_diff:
        say("To have `git diff` show the ledger's changes as text:")
        for command in result.readable_diff:
            say(f"    {command}")
