"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])


# It checks nothing, since the library's errors say more. It lets a shell complete file names.
PATH = click.Path(readable=False)


def together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return apply


ledger = click.option(
    "--ledger",
    metavar="FILE",
    type=PATH,
    help="The ledger. Default: $SCENARIO_LEDGER, else the nearest .scenario-ledger.db upward.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
author = click.option(
    "--author", metavar="NAME", help="Default: $SCENARIO_LEDGER_AUTHOR, else your login name."
)
which_suite = click.option(
    "--suite", metavar="NAME", help="The suite's name or path, if the ledger holds several."
)
suite_name = click.option(
    "--suite", "name", metavar="NAME", help="The suite's name in the ledger. Default: its path."
)

reader = together(which_suite, ledger, as_json)

suite_format = together(
    click.option(
        "--suite-format",
        "format",
        metavar="FORMAT",
        help="Such as promptfoo, tau2 or code. Default: recognised from the shape.",
    ),
    click.option("--cases", metavar="PATH", help="Mapped format: where the cases are."),
    click.option(
        "--key",
        metavar="JMESPATH",
        help="Mapped format: a case's key. Default: id, else one is made.",
    ),
    click.option("--calls", metavar="JMESPATH", help="Mapped format: a case's tool calls."),
    click.option(
        "--any-of", metavar="JMESPATH", help="Mapped format: tools of which one is enough."
    ),
    click.option(
        "--forbids", metavar="JMESPATH", help="Mapped format: tools that must not be called."
    ),
)

_capabilities = together(
    click.option(
        "--tools",
        metavar="FILE",
        type=PATH,
        multiple=True,
        help="The agent's tools: a list, its source or pkg.module:agent. - reads standard input. "
        "Repeat it to join several.",
    ),
    click.option(
        "--provided-tool",
        "provided_tools",
        metavar="NAME",
        multiple=True,
        help="A tool that the framework supplies, so that no list need have it. Repeatable.",
    ),
    click.option(
        "--sub-goals",
        metavar="FILE",
        type=PATH,
        multiple=True,
        help="The environment's sub-goals. Repeat it to join several.",
    ),
)
_prover = together(
    click.option(
        "--prove", metavar="COMMAND", help="Run on each scenario to restore; exit 0 proves it."
    ),
    click.option(
        "--prove-batch",
        metavar="COMMAND",
        help="A prover that starts once, and answers one line for each scenario.",
    ),
    click.option("--jobs", type=click.IntRange(1), metavar="N", help="Run N provers at once."),
    click.option(
        "--prove-timeout",
        type=click.FloatRange(0, min_open=True),
        metavar="SECONDS",
        help="The time limit of one proof. Default: 120.",
    ),
)
_policy = together(
    click.option(
        "--on-drop",
        type=click.Choice(["take-out", "keep"]),
        help="Take a dropped case out of its file, or keep it there. Default: take-out, but keep "
        "for code and when recording from git.",
    ),
    click.option("--no-restore", is_flag=True, help="Leave restores pending."),
    click.option("--drop-unknown", is_flag=True, help="Treat names no version had as missing."),
)
_limits = together(
    click.option(
        "--max-drops", type=click.IntRange(0), metavar="N", help="Refuse to drop more than N."
    ),
    click.option(
        "--max-removals", type=click.IntRange(0), metavar="N", help="Refuse to remove more than N."
    ),
)
_where = together(suite_format, suite_name, ledger, as_json)

rebuild_inputs = together(
    _capabilities,
    click.option("--agent-version", metavar="V", help="Recorded with the version and its reasons."),
    _prover,
    _policy,
    _limits,
    _where,
)
# `live` records nothing, proves nothing and refuses no drop.
live_inputs = together(_capabilities, _policy, _where)

rebuild_writes = together(
    click.option("--dry-run", is_flag=True, help="Say what would happen, and write nothing."),
    author,
)
