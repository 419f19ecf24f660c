"""export and import."""

from __future__ import annotations

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import count, nearby, print_json, print_keys, say, warn


@click.command()
@click.option(
    "--format",
    type=click.Choice(["jsonl", "dropped-json"]),
    default="jsonl",
    help="The whole ledger (the default), or one suite's drops as the harness's dropped.json.",
)
@click.option("-o", "--output", metavar="FILE", required=True, help="The file to write.")
@options.reader
def export(format: str, output: str, suite: str | None, ledger: str | None, as_json: bool) -> None:
    """Write the ledger as text that reviews well in git."""
    if format == "jsonl":
        if suite is not None:
            raise click.UsageError("One chain spans all suites, so jsonl does not take --suite.")
        result = sl.export_ledger(output, ledger=ledger)
        done = f"Wrote {_versions_and_runs(result.records, result.runs)} to {output}."
    else:
        result = sl.export_dropped(output, suite=suite, ledger=ledger)
        done = f"Wrote {count(result.records, 'drop')} to {output}."
        if not result.records:
            done = f"Nothing is dropped, so there is no {output}."
    if as_json:
        print_json(result)
    else:
        say(done)
    warn(result.warnings)


@click.command("import")
@click.argument("file")
@click.option("--suite", metavar="SUITE", help="For a dropped.json: the suite's path or name.")
@options.author
@options.ledger
@options.as_json
def import_(file: str, as_json: bool, **where: str | None) -> None:
    """Load an export or a dropped.json.

    An export goes into an empty ledger, and a dropped.json into a suite.
    """
    result = sl.import_file(file, **where)
    if as_json:
        print_json(result)
    elif result.format == "jsonl":
        loaded = _versions_and_runs(result.versions, result.runs)
        say(f"Imported {loaded}. Head: {result.head or 'none yet'}")
    else:
        say(f"{count(len(result.imported), 'drop')} imported", bold=True)
        if result.imported:
            print_keys(result.imported)
            say(f"Commit {nearby(result.ledger)}: it now holds them. Then `rebuild` the suite.")
    if result.ledger_created:
        say(f"Created the ledger {nearby(result.ledger)}.", err=as_json)
    warn(result.warnings)


def _versions_and_runs(versions: int, runs: int) -> str:
    return count(versions, "version") + (f" and {count(runs, 'run')}" if runs else "")


COMMANDS = (export, import_)
