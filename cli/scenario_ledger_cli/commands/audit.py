"""history, show, diff, sql and verify."""

from __future__ import annotations

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.output import (
    count,
    print_document,
    print_groups,
    print_json,
    print_keys,
    print_table,
    say,
    some,
)


@click.command()
@click.argument("key")
@options.reader
def history(key: str, suite: str | None, ledger: str | None, as_json: bool) -> None:
    """Show one key's revisions, events and runs, in order.

    It follows renames and moves. Without --suite, it finds the suite that has the key.
    """
    life = sl.history(key, suite=suite, ledger=ledger)
    if as_json:
        print_json(life)
        return
    say(f"`{life.key}` is number {life.number} of {life.suite}, and is {life.state}.", bold=True)
    if life.formerly:
        say(f"It was {', then '.join(_named(life, old) for old in life.formerly)}.")
    if life.continued_as:
        say(f"It goes on as {_named(life, life.continued_as)}.")
    rows = [(index, _entry_row(life, entry)) for index, entry in enumerate(life.entries)]
    runs = [(run.after_entries, _run_row(life, run)) for run in life.runs]
    columns = ["key"] * bool(life.formerly) + ["version", "agent", "when", "by", "what", "why"]
    in_order = sorted([*runs, *rows], key=lambda numbered: numbered[0])
    print_table(columns, (row[-len(columns) :] for _, row in in_order))


def _entry_row(life: sl.History, entry: sl.HistoryEntry) -> list[object]:
    what = ", ".join(filter(None, [entry.kind, "mended" * entry.mended, entry.proof]))
    when = (entry.version, entry.agent_version, entry.recorded_at[:10])
    return [_named(life, entry), *when, entry.author, what, entry.reason]


def _run_row(life: sl.History, run: sl.HistoryRun) -> list[object]:
    when = (run.version, None, (run.started_at or "")[:10])
    trials = f", {run.passed} of {run.trials} trials passed" if run.trials > 1 else ""
    return [_named(life, run), *when, None, f"run: {run.outcome}", (run.label or run.run) + trials]


def _named(life: sl.History, one: sl.KeyInSuite | sl.HistoryEntry | sl.HistoryRun) -> str:
    return f"`{one.key}`" if one.suite == life.suite else f"`{one.key}` of {one.suite}"


@click.command()
@click.argument("key")
@click.option("--at", metavar="VERSION", help="As of this version, such as 3 or v3.")
@click.option("--folder", metavar="DIR", help="Also write a folder scenario's files to a new DIR.")
@options.reader
def show(key: str, as_json: bool, **where: str | None) -> None:
    """Print a scenario as JSON that `restore --from` accepts.

    Of a folder's other files it has only setup.py and ready.py; --folder gives them all.
    A case in code is printed as its source.
    """
    shown = sl.show(key, **where)
    if isinstance(shown, str) and not as_json:
        for line in shown.split("\n"):
            say(line.expandtabs(4))
    else:
        print_json(shown)


@click.command()
@click.argument("old", metavar="A")
@click.argument("new", metavar="B")
@options.reader
def diff(old: str, new: str, suite: str | None, ledger: str | None, as_json: bool) -> None:
    """Compare two versions of a suite, such as 2 and v5."""
    found = sl.diff(old, new, suite=suite, ledger=ledger)
    if as_json:
        print_json(found)
        return
    if found.removed:
        say(f"{count(len(found.removed))} removed", fg="yellow", bold=True)
        print_groups((removal.reason, removal.key) for removal in found.removed)
    for keys, outcome in ((found.restored, "restored"), (found.added, "added")):
        if keys:
            say(f"{count(len(keys))} {outcome}", fg="green", bold=True)
            print_keys(keys)
    if found.changed:
        say(f"{count(len(found.changed))} changed", bold=True)
        print_groups((some(fields), key) for key, fields in found.changed.items())
    if not (found.removed or found.restored or found.added or found.changed):
        say(f"Versions {found.from_version} and {found.to_version} have the same scenarios.")


@click.command()
@click.argument("query")
@click.option(
    "-p",
    "--param",
    "parameters",
    type=(str, str),
    multiple=True,
    metavar="NAME VALUE",
    help="Bind :NAME in the query to VALUE, as text.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    default=10,
    metavar="SECONDS",
    help="Stop the query after this long. Default: 10.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.ledger
@options.as_json
def sql(
    query: str,
    parameters: tuple[tuple[str, str]],
    timeout: float,
    as_csv: bool,
    ledger: str | None,
    as_json: bool,
) -> None:
    """Run one read-only query on the ledger.

    Start from the views dropped_keys, pending_restores, retired_names, events, key_history,
    blocking_capabilities and capability_usage.
    """
    if as_csv and as_json:
        raise click.UsageError("Choose one of --csv and --json.")
    found = sl.sql(query, dict(parameters), timeout=timeout, ledger=ledger)
    if as_json:
        print_json(found.rows)
    elif as_csv:
        print_document(found.to_csv())
    else:
        print_table(found.columns, (row.values() for row in found.rows))


@click.command()
@click.option("--head", metavar="HASH", help="An earlier head that must still be in the chain.")
@options.ledger
@options.as_json
def verify(head: str | None, ledger: str | None, as_json: bool) -> int:
    """Check the hash chain, the contents and the schema.

    Exits 1 and names the first damage, or prints the head hash.
    """
    found = sl.verify(head=head, ledger=ledger)
    if as_json:
        print_json(found)
    elif found.ok:
        say(f"The ledger is intact: {count(found.versions, 'version')}.", fg="green")
        say(f"Head: {found.head or 'none yet'}")
    else:
        say(f"The ledger is damaged: {found.damage}.", fg="red")
        say(found.next_step or "")
    return 0 if found.ok else 1


COMMANDS = (history, show, diff, sql, verify)
