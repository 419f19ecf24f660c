"""report."""

from __future__ import annotations

from pathlib import Path

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import print_document, print_json, say, warn

FORMATS = ("md", "html", "json", "csv")


@click.command()
@click.option(
    "--format", type=click.Choice(FORMATS), help="Default: the suffix of the -o file, else md."
)
@click.option("--since", metavar="VERSION", help="Only the versions after this one: 3 or v3.")
@click.option(
    "--base", metavar="REF", help="Only what changed since this git ref, up to the work tree."
)
@click.option("-o", "--output", metavar="FILE", help="Write to FILE, not to standard output.")
@click.option("--suite", metavar="NAME", help="One suite's name or path. Default: every suite.")
@options.ledger
@options.as_json
def report(format: str | None, output: str | None, as_json: bool, **scope: str | None) -> None:
    """Tell a reviewer what waits, what changed and what passes.

    Markdown fits a pull request comment or a job summary. HTML is one file that needs no network,
    with every scenario and a grid of its runs.
    """
    if as_json and format not in (None, "json"):
        raise click.UsageError(f"Choose one of --format {format} and --json.")
    suffix = Path(output or "").suffix.lower().removeprefix(".")
    format = "json" if as_json else format or (suffix if suffix in FORMATS else "md")
    found = sl.report(**scope)
    warn(found.warnings)
    if output in (None, "-"):
        print_document(found.render(format))
        return
    found.write(output, format)
    if as_json:
        print_json({"format": format, "file": output, "head": found.head})
    else:
        say(f"Wrote the report to {output}.")


COMMANDS = (report,)
