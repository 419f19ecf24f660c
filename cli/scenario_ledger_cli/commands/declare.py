"""declare-tool and declare-sub-goal."""

from __future__ import annotations

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import print_json, say, warn

_declaring = options.together(
    click.argument("path", metavar="SUITE"),
    click.argument("capability", metavar="NAME"),
    click.option(
        "--from",
        "source",
        metavar="FILE",
        help="A present list to take the definition from. Default: the ledger's last definition.",
    ),
    options.suite_name,
    options.ledger,
    options.as_json,
)


@click.command("declare-tool")
@_declaring
def declare_tool(
    path: str, capability: str, name: str | None, as_json: bool, **where: str | None
) -> None:
    """Put a tool back in a harness folder's contract."""
    _report(sl.declare_tool(sl.Suite(path, name=name), capability, **where), as_json)


@click.command("declare-sub-goal")
@_declaring
def declare_sub_goal(
    path: str, capability: str, name: str | None, as_json: bool, **where: str | None
) -> None:
    """Put a sub-goal back in a harness folder's catalogue."""
    _report(sl.declare_sub_goal(sl.Suite(path, name=name), capability, **where), as_json)


def _report(result: sl.DeclareResult, as_json: bool) -> None:
    if as_json:
        print_json(result)
    elif result.changed:
        say(f"Declared `{result.name}` in {result.file}. Rebuild to restore what waits for it.")
    else:
        say(f"`{result.name}` is already declared in {result.file}.")
    if result.from_version is not None:
        old = f"This is the old definition, recorded in version {result.from_version}."
        warn([f"{old} If it has changed since, declare it again with --from FILE."])


COMMANDS = (declare_tool, declare_sub_goal)
