"""status, check-key and discard."""

from __future__ import annotations

import dataclasses
import re

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import (
    count,
    nearby,
    print_groups,
    print_json,
    print_keys,
    say,
    warn,
)
from scenario_ledger_cli.rebuild_output import print_likely_renames


@click.command()
@options.reader
def status(suite: str | None, ledger: str | None, as_json: bool) -> None:
    """Show what is dropped and what it waits for.

    Without --suite, it covers every suite of the ledger.
    """
    found = sl.statuses(ledger=ledger) if suite is None else [sl.status(suite=suite, ledger=ledger)]
    warn(found[0].warnings)  # they are the ledger's, so each suite has the same
    if as_json:
        print_json({"suites": [now.model_dump() for now in found]} if found[1:] else found[0])
        return
    for index, now in enumerate(found):
        if index:
            say()
        _print_status(now)


def _print_status(now: sl.Status) -> None:
    agent = f" (agent {now.agent_version})" if now.agent_version else ""
    totals = f"{now.live:,} live, {len(now.dropped):,} dropped"
    say(f"{now.suite} is at version {now.version}{agent}: {totals}.", bold=True)
    unblocked = set(now.pending)
    if waiting := [key for key in now.dropped if key.key not in unblocked]:
        say(f"{count(len(waiting))} waiting", fg="yellow", bold=True)
        print_groups(
            (f"for {_names(k.waiting_for)}; dropped in version {k.version}: {k.reason}", k.key)
            for k in waiting
        )
        say(f"  {now.advice}")
    print_likely_renames(now.likely_renames)
    if pending := [key for key in now.dropped if key.key in unblocked]:
        say(f"{count(len(pending), 'restore')} pending", fg="green", bold=True)
        due = "`restore` writes it back" if now.from_git else "due at the next rebuild"
        print_groups(
            (f"failed: {k.restore_failed}" if k.restore_failed else due, k.key) for k in pending
        )
    if now.misfits:
        say(f"{count(len(now.misfits), 'live scenario')} to mend", fg="red", bold=True)
        print_groups((_in_any_step(misfit.why), misfit.key) for misfit in now.misfits)
    if now.interrupted:
        say("The last rebuild did not finish writing the suite. Run it again.", fg="red")


@click.command("check-key")
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@options.reader
def check_key(keys: tuple[str], suite: str | None, ledger: str | None, as_json: bool) -> int:
    """Say whether a new scenario may take each KEY.

    Exits 1 if any is retired, taken or invalid.
    """
    answers = sl.check_keys(keys, suite=suite, ledger=ledger)
    refused = [answer for answer in answers if not answer.available]
    if as_json:
        error = (
            {"error": {"code": refused[0].code, "message": refused[0].message}} if refused else {}
        )
        print_json({"keys": [dataclasses.asdict(answer) for answer in answers], **error})
    else:
        for answer in answers:
            if answer.available:
                say(answer.message, fg="green")
            else:
                say(f"Refused ({answer.code}): {answer.message}", fg="red")
    return 1 if refused else 0


@click.command()
@click.argument("path", metavar="SUITE", type=options.PATH)
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@options.suite_name
@options.author
@options.ledger
@options.as_json
def discard(
    path: str,
    keys: tuple[str],
    name: str | None,
    author: str | None,
    ledger: str | None,
    as_json: bool,
) -> None:
    """Give up dropped scenarios. Their keys stay retired."""
    result = sl.discard(name or path, keys, ledger=ledger, author=author)
    warn(result.warnings)
    if as_json:
        print_json(result)
        return
    say(f"{count(len(result.discarded))} discarded", bold=True)
    print_keys(result.discarded)
    say(f"{result.suite} is at version {result.version}. Commit {nearby(result.ledger)}.")


def _in_any_step(why: str) -> str:
    """Without their step numbers, most misfits share a why."""
    return "; ".join(dict.fromkeys(re.split(r"(?:^|; )step \d+ ", why)[1:])) or why


def _names(needs: sl.Needs) -> str:
    return ", ".join(f"`{name}`" for name in (*needs.tools, *needs.sub_goals))


COMMANDS = (status, check_key, discard)
