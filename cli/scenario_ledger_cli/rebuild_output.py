"""A rebuild's result for people: what happened first, then why."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import click

import scenario_ledger as sl
from scenario_ledger_cli.output import count, nearby, print_groups, print_keys, say

_PROOFS = {
    "proved": "proved by the prover",
    "checked": "checked, with no prover",
    "unchecked": "with no prover, and with arguments that could not be read",
}


def print_rebuild(result: sl.RebuildResult) -> None:
    _print_changes(result)
    print_likely_renames(result.likely_renames)


def _print_changes(result: sl.RebuildResult) -> None:
    be = "would be " if result.dry_run else ""
    if result.restored:
        say(f"{count(len(result.restored))} {be}restored", fg="green", bold=True)
        print_groups((_PROOFS[restored.proof], restored.key) for restored in result.restored)
    if result.dropped:
        say(f"{count(len(result.dropped))} {be}dropped", fg="yellow", bold=True)
        print_groups((dropped.reason, dropped.key) for dropped in result.dropped)
    if result.restore_failed:
        failed = "would fail" if result.dry_run else "failed"
        say(f"{count(len(result.restore_failed), 'restore')} {failed}", fg="red", bold=True)
        print_groups((failure.why, failure.key) for failure in result.restore_failed)
        say("  They stay dropped. Mend one with `show KEY` and `restore --from`, or `discard` it.")
    renamed = [pair for pair in result.renamed if pair.old != pair.new]
    linked = {key for pair in result.renamed for key in (pair.old, pair.new)}
    others = (
        (result.taken_out, f"dropped earlier {be}taken out again"),
        (result.replayed, f"{be}written for an interrupted rebuild"),
        ([key for key in result.added if key not in linked], f"{be}added"),
        (result.changed, f"{be}changed"),
        (result.amended, f"{be}changed while dropped"),
        ([f"{pair.old} to {pair.new}" for pair in renamed], f"{be}renamed"),
        ([f"{move.key} from {move.old} to {move.new}" for move in result.moved], f"{be}moved"),
        ([key for key in result.removed if key not in linked], f"{be}removed"),
    )
    for keys, outcome in others:
        if keys:
            say(f"{count(len(keys))} {outcome}", bold=True)
            print_keys(keys)
    if not (
        result.restored or result.dropped or result.restore_failed or any(k for k, _ in others)
    ):
        say("No scenario changed", bold=True)
    _print_outcome(result)


def _print_outcome(result: sl.RebuildResult) -> None:
    totals = f"{result.live:,} live, {result.still_dropped:,} dropped"
    if result.without_needs:
        totals += f"; {count(result.without_needs)} with no needs declared"
    if result.dry_run:
        say(f"{result.suite} would have {totals}. Nothing was written.")
    elif result.from_git and not result.appended:
        say(f"{result.suite} has {totals}. git shows all this, so the ledger was left alone.")
    elif result.appended:
        say(f"{result.suite} is at version {result.version}: {totals}.")
    else:
        say(f"{result.suite} stays at version {result.version}, with nothing to record: {totals}.")


def print_ledger_reminder(result: sl.RebuildResult, *, err: bool) -> None:
    ledger = nearby(result.ledger)
    if result.ledger_created:
        say(f"Created the ledger {ledger}.", err=err)
    is_written = not (result.dry_run or result.from_git)
    if (result.dropped or result.taken_out or result.replayed) and is_written:
        held = "record" if result.keeps_dropped else "copy"
        say(
            f"Commit {ledger} with the suite: it holds the only {held} of what is dropped.", err=err
        )


def print_check(result: sl.CheckResult) -> None:
    if result.ok:
        colour = "yellow" if result.warnings else "green"
        totals = f"{result.live:,} live, {result.still_dropped:,} dropped"
        verdict = (
            f"{totals}, and nothing to settle" if result.from_git else "nothing to drop or restore"
        )
        say(f"{result.suite}: {verdict}.", fg=colour)
        print_likely_renames(result.likely_renames)
        return
    _print_changes(result)
    to_mend = [finding for finding in result.findings if not finding.due]
    for finding in to_mend:
        say(finding.message, fg="red")
    # A rename ends with a rebuild, which alone would drop what the rename saves.
    renaming = bool(result.likely_renames and result.dropped)
    rebuilds = {finding.command for finding in result.findings if finding.due and renaming}
    if commands := [f.command for f in result.findings if f.command not in ("", *rebuilds)]:
        first = "Mend what is not meant. Then" if to_mend else "To settle this,"
        say(f"{first} run the command below and commit the suite and the ledger.", fg="red")
    for command in dict.fromkeys(commands):
        say(f"    {command}")
    print_likely_renames(result.likely_renames)
    if renaming:
        say("If a tool is really gone, a rebuild records the drops.")


def print_likely_renames(hints: Iterable[sl.LikelyRename]) -> None:
    for hint in hints:
        say(f"`{hint.old}` seems to have been renamed to `{hint.new}`. If so, run:", fg="cyan")
        say(f"    {hint.command}")


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar that appears when the work begins, and only on a terminal."""
    with ExitStack() as stack:
        bars = []

        def advance(done: int, total: int) -> None:
            if done == 0:
                hidden = not sys.stderr.isatty()
                bar = click.progressbar(
                    length=total, label=label, show_pos=True, file=sys.stderr, hidden=hidden
                )
                bars.append(stack.enter_context(bar))
            else:
                bars[-1].update(1)
            if done == total:
                stack.close()

        yield advance
