"""scan."""

from __future__ import annotations

import os
import shlex

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import MOST_KEYS, count, now_and_then, print_json, say, some


@click.command()
@click.argument("path", default=".")
@options.as_json
def scan(path: str, as_json: bool) -> int:
    """Find the cases that expect a tool that is gone.

    It reads the tools and the cases from the source under PATH, and their past from git. It needs
    no settings, runs none of the project's code and writes nothing. Exits 1 if a case is stale.
    """
    found = sl.scan(path, progress=now_and_then())
    if as_json:
        print_json(found)
    elif found.tools or found.suites:
        _print(found, path)
    else:
        unread = f" Not read: {some([one.path for one in found.not_read])}." * bool(found.not_read)
        say(f"Found no agent's tools and no cases in {os.path.abspath(path)}.{unread}")
    return 1 if found.stale else 0


def _print(found: sl.Scan, path: str) -> None:
    def place(file: str) -> str:
        return os.path.normpath(os.path.join(path, file))

    for stale in found.stale:
        when = (
            f"in {stale.gone_in} on {stale.gone_on}" if stale.gone_in else "since the last commit"
        )
        became = f" and is probably `{stale.likely_new}` now" if stale.likely_new else ""
        for case in stale.cases:
            what = f"`{case.key}` expects `{stale.tool}`, which went {when}{became}"
            say(f"{place(case.path)}:{case.line}: {what}", fg="red")
    for doubt in found.doubtful:
        first, more = doubt.cases[0], len(doubt.cases) - 1
        others = f" ({count(more, 'more case')})" if more else ""
        say(f"{place(first.path)}:{first.line}: doubtful: `{doubt.tool}`{others}: {doubt.why}")
    if found.stale or found.doubtful:
        say()

    homes = sorted({os.path.dirname(place(tool.path)) or place(tool.path) for tool in found.tools})
    say(f"{count(len(found.tools), 'tool')}, in {some(homes)}" if homes else "Found no tools.")
    for suite in found.suites:
        needing = f"{suite.with_needs:,} with a tool to call"
        say(f"{count(suite.cases, 'case')} in {place(suite.path)} ({suite.kind}), {needing}")
    is_named = any(suite.named_tools for suite in found.suites)
    if found.uncovered and is_named:
        say(f"No case covers: {some(found.uncovered)}")
    if found.unknown:
        say(f"Named by cases, but not seen in the source or its history: {some(found.unknown)}")
    for one in found.not_read[:MOST_KEYS]:
        say(f"Not read: {place(one.path)}: {one.why}", fg="yellow")
    if len(found.not_read) > MOST_KEYS:
        say(f"Not read: {len(found.not_read) - MOST_KEYS:,} more; --json lists all", fg="yellow")
    say()
    say(_conclusion(found, is_named))
    say(f"Next: {_next_step(found, path, is_named)}")


def _conclusion(found: sl.Scan, is_named: bool) -> str:
    if stale := {(case.path, case.key) for tool in found.stale for case in tool.cases}:
        return f"{count(len(stale), 'case')} cannot pass."
    if not is_named:
        return (
            "No case names a tool, so none can be checked." if found.suites else "Found no cases."
        )
    return "Found no stale case."


def _next_step(found: sl.Scan, path: str, is_named: bool) -> str:
    if not is_named:
        return "give each case a list such as `expected_tools`, then `scenario-ledger scan`"
    there = "" if os.path.samefile(path, ".") else f"cd {shlex.quote(path)} && "
    if not found.tools:
        return (
            "scan a folder that holds the agent too, or "
            f"`{there}scenario-ledger adopt --tools FILE`, with a list of the agent's tools"
        )
    return f"`{there}scenario-ledger adopt` records this past, and guards the cases from now on"


COMMANDS = (scan,)
