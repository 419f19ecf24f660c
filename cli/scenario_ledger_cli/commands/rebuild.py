"""rebuild, restore, check and live."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.each_suite import asking_once, for_each_suite
from scenario_ledger_cli.output import print_document, print_json, warn
from scenario_ledger_cli.rebuild_flags import chosen_suites


@click.command()
@click.argument("path", metavar="[SUITE]", required=False, type=options.PATH)
@options.rebuild_inputs
@options.rebuild_writes
def rebuild(path: str | None, as_json: bool, **flags: Any) -> int:
    """Drop and restore scenarios, and record why.

    SUITE is a file, a folder or a quoted glob. Without it, every suite in scenario-ledger.toml is
    rebuilt. If the settings have record = "from-git", it only reports what the work tree changes.
    """
    return _on_one_or_all(sl.rebuild, path, flags, as_json)


@click.command()
@click.argument("path", metavar="SUITE", type=options.PATH)
@click.argument("keys", metavar="KEY...", nargs=-1, required=True)
@click.option(
    "--from",
    "source",
    metavar="FILE",
    type=options.PATH,
    help="Mended content: a file or a folder.",
)
@options.rebuild_inputs
@options.rebuild_writes
def restore(path: str, keys: tuple[str], source: str | None, as_json: bool, **flags: Any) -> int:
    """Rebuild, and take dropped or removed keys back by hand.

    Each KEY comes from --from, else as the suite now has it, else from its last content. It
    passes the same gates as any restore; if one fails, nothing is written.
    """

    def run(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.restore(suite, keys, source=source, **chosen)

    return for_each_suite(chosen_suites(path, flags), run, named=True, as_json=as_json)


@click.command()
@click.argument("path", metavar="[SUITE]", required=False, type=options.PATH)
@click.option(
    "--strict",
    is_flag=True,
    help="Also fail on misfits, unknown names or no needs at all; and, unless recording from git, "
    "on removals and tools that no rebuild has recorded.",
)
@click.option(
    "--base", metavar="REF", help="Also fail if the ledger lost a version since this ref."
)
@click.option(
    "--require-coverage", is_flag=True, help="Also fail on a tool that no live scenario needs."
)
@options.rebuild_inputs
def check(
    path: str | None, base: str | None, require_coverage: bool, as_json: bool, **flags: Any
) -> int:
    """For CI: say what must be settled, and write nothing.

    Exits 1 if a rebuild would drop, restore or refuse. If the settings have record = "from-git",
    a drop is only a warning, unless there are more than --max-drops. Without SUITE, every suite in
    the settings is checked.
    """
    compared: set[Path] = set()
    checked = chosen_suites(path, flags) if require_coverage else []

    def run(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        ledger = sl.find_ledger(chosen.get("ledger"), suite)
        if checked and suite == checked[-1].suite:  # once, for all suites together
            others = sl.read_settings() if path or flags["name"] else checked
            chosen["other_suites"] = [one for one in others if not _is_same(one.suite, suite)]
            chosen["require_coverage"] = True
        result = sl.check(suite, base=None if ledger in compared else base, **chosen)
        compared.add(ledger)
        return result

    return _on_one_or_all(run, path, flags, as_json)


@click.command()
@click.argument("path", metavar="[SUITE]", required=False, type=options.PATH)
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=options.PATH,
    help="Copy a data suite to this file, or new folder, without its dropped cases.",
)
@options.live_inputs
def live(path: str | None, output: str | None, as_json: bool, **flags: Any) -> None:
    """Print the keys to run with today's tools, one a line.

    It writes no ledger, and runs no prover. Without SUITE, it lists every suite in
    scenario-ledger.toml.
    """
    suites = chosen_suites(path, flags)
    if output is not None and (output == "-" or suites[1:]):
        raise click.UsageError("-o takes a path, and copies one SUITE.")
    asked: dict[tuple[sl.ToolSource, ...], Any] = {}
    found = [sl.live(one.suite, output=output, **asking_once(one.options, asked)) for one in suites]
    if as_json:
        print_json(found[0] if path else {"suites": [one.model_dump() for one in found]})
    elif output is None:
        print_document("".join(f"{sl.printable(key)}\n" for one in found for key in one.live))
    warn(warning for one in found for warning in one.warnings)


def _is_same(listed: sl.Suite, checked: sl.Suite) -> bool:
    return (
        Path(listed.path).resolve() == Path(checked.path).resolve() and listed.name == checked.name
    )


def _on_one_or_all(
    run: Callable[..., sl.RebuildResult], path: str | None, flags: dict[str, Any], as_json: bool
) -> int:
    suites = chosen_suites(path, flags)
    exit_code = for_each_suite(suites, run, named=path is not None, as_json=as_json)
    if path is None and flags["name"] is None:
        with suppress(sl.LedgerError):  # each suite has reported it already
            warn(
                f"{unlisted} is in the ledger but not in the settings, so it was passed over."
                for unlisted in sl.unlisted_suites(ledger=flags["ledger"])
            )
    return exit_code


COMMANDS = (rebuild, restore, check, live)
