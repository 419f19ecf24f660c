"""A rebuild's result for people: what happened first, then why."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import click

import scenario_ledger as sl
from scenario_ledger_cli.output import count, nearby, print_groups, say, some


def print_rebuild(result: sl.RebuildResult) -> None:
    be = "would be " if result.dry_run else ""
    if result.restored:
        say(f"{count(len(result.restored))} {be}restored", fg="green", bold=True)
        proofs = {"proved": "proved by the prover", "checked": "checked, with no prover"}
        print_groups((proofs[restored.proof], restored.key) for restored in result.restored)
    if result.dropped:
        say(f"{count(len(result.dropped))} {be}dropped", fg="yellow", bold=True)
        print_groups((dropped.reason, dropped.key) for dropped in result.dropped)
    if result.restore_failed:
        failed = "would fail" if result.dry_run else "failed"
        say(f"{count(len(result.restore_failed), 'restore')} {failed}", fg="red", bold=True)
        print_groups((failure.why, failure.key) for failure in result.restore_failed)
        say("  They stay dropped. Mend one with `show KEY` and `restore --from`, or `discard` it.")
    others = (
        (result.taken_out, f"dropped earlier {be}taken out again"),
        (result.replayed, f"{be}written for an interrupted rebuild"),
        (result.added, f"{be}added"),
        (result.changed, f"{be}changed"),
        (result.removed, f"{be}removed"),
    )
    for keys, outcome in others:
        if keys:
            say(f"{count(len(keys))} {outcome}", bold=True)
            say(f"    {some(keys)}")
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
    elif result.appended:
        say(f"{result.suite} is at version {result.version}: {totals}.")
    else:
        say(f"{result.suite} stays at version {result.version}, with nothing to record: {totals}.")


def print_ledger_reminder(result: sl.RebuildResult, *, err: bool) -> None:
    ledger = nearby(result.ledger)
    if result.ledger_created:
        say(f"Created the ledger {ledger}.", err=err)
    if (result.dropped or result.taken_out or result.replayed) and not result.dry_run:
        say(f"Commit {ledger} with the suite: it holds the only copy of what is dropped.", err=err)


def print_check(result: sl.CheckResult) -> None:
    if result.ok:
        say(f"{result.suite}: nothing to drop or restore.", fg="green")
        return
    print_rebuild(result)
    for command in dict.fromkeys(finding.command for finding in result.findings):
        say("To settle this, run the command below and commit the suite and the ledger.", fg="red")
        say(f"    {command}")


@contextmanager
def proof_progress() -> Iterator[Callable[[int, int], None]]:
    """A bar that appears with the first proof, and only on a terminal."""
    with ExitStack() as stack:
        bars = []

        def advance(done: int, total: int) -> None:
            if done == 0:
                hidden = not sys.stderr.isatty()
                bar = click.progressbar(
                    length=total, label="Proving", show_pos=True, file=sys.stderr, hidden=hidden
                )
                bars.append(stack.enter_context(bar))
            else:
                bars[-1].update(1)
            if done == total:
                stack.close()

        yield advance
