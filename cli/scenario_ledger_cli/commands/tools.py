"""tools."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import count, print_json, say


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--mcp", metavar="COMMAND_OR_URL", multiple=True, help="An MCP server to ask.")
@click.option(
    "--mcp-config", metavar="FILE", multiple=True, help="An MCP client's file of servers to ask."
)
@click.option("--command", metavar="COMMAND", multiple=True, help="It prints a tool list.")
@click.option(
    "--prefix",
    metavar="TEXT",
    default="",
    help="Put before each name. With --mcp-config, {server} is the server's name.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="The time limit of each server and command. Default: 60.",
)
@click.option("--suite", metavar="SUITE", help="Whose tools, if the settings give several lists.")
@click.option("-o", "--output", metavar="FILE", help="Write the list to this file.")
@options.as_json
def tools(
    files: tuple[str, ...],
    prefix: str,
    timeout: float | None,
    suite: str | None,
    output: str | None,
    as_json: bool,
    **live: tuple[str, ...],
) -> None:
    """Print the agent's tools as one JSON list.

    A FILE may also be a Python object, as pkg.module:agent. The sources are joined.
    With none given, they are those in the settings.
    """
    tables: list[dict[str, Any]] = [{kind: one} for kind, values in live.items() for one in values]
    given = [*map(sl.ToolSource.parse, files), *(sl.ToolSource(**table) for table in tables)]
    if given and suite is not None:
        raise click.UsageError("--suite takes its sources from the settings, so give no others.")
    if not given and (prefix or timeout):
        raise click.UsageError("--prefix and --timeout go with sources on the command line.")
    sources = [replace(one, prefix=prefix, timeout=timeout) for one in given]
    listing = sl.list_tools(sources or _configured(suite), output=output)
    if output is None or as_json:
        print_json(listing)
    else:
        say(f"Wrote {count(len(listing.tools), 'tool')} to {output}.")


def _configured(wanted: str | None) -> Any:
    suites = sl.read_settings()
    if wanted is not None:
        suites = [one for one in suites if one.suite.name == wanted] or sl.read_settings(wanted)
    # A path that is not listed gets the settings that stand at the top.
    suites = suites or sl.read_settings(os.devnull)
    lists = [given for one in suites if (given := one.options.get("tools"))]
    if not lists:
        raise click.UsageError(
            "The settings name no `tools`. Give a FILE, --mcp, --mcp-config or --command."
        )
    if any(other != lists[0] for other in lists):
        raise click.UsageError("The suites have different tools. Choose one with --suite.")
    return lists[0]


COMMANDS = (tools,)
