"""rename-tool, rename-argument and rename-key."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import click

import scenario_ledger as sl
from scenario_ledger_cli import options
from scenario_ledger_cli.each_suite import for_each_suite
from scenario_ledger_cli.rebuild_flags import chosen_suites


@click.command("rename-tool")
@click.argument("words", metavar="[SUITE] OLD NEW", nargs=-1, type=options.PATH)
@click.option(
    "--set",
    "assignments",
    metavar="ARGUMENT=VALUE",
    multiple=True,
    help="Add this argument to each renamed call. VALUE is JSON if it parses, else text.",
)
@options.rebuild_inputs
@options.rebuild_writes
def rename_tool(words: tuple[str], assignments: tuple[str], as_json: bool, **flags: Any) -> int:
    """Rename a tool in every scenario, then rebuild.

    It rewrites live and dropped scenarios alike. One * in both names renames many tools, as in
    'gh_*' 'mcp__gh__*'. Without SUITE, it covers every suite in scenario-ledger.toml.
    """
    path, (old, new) = _suite_and_names(words, "OLD", "NEW")

    def rename(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.rename_tool(suite, old, new, arguments=assignments, **chosen)

    return _rename_in_each(path, flags, rename, as_json=as_json)


@click.command("rename-argument")
@click.argument("words", metavar="[SUITE] TOOL OLD NEW", nargs=-1, type=options.PATH)
@options.rebuild_inputs
@options.rebuild_writes
def rename_argument(words: tuple[str], as_json: bool, **flags: Any) -> int:
    """Rename a tool's argument in every scenario, then rebuild.

    It rewrites live and dropped scenarios alike. Without SUITE, it covers every suite in
    scenario-ledger.toml.
    """
    path, (tool, old, new) = _suite_and_names(words, "TOOL", "OLD", "NEW")

    def rename(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.rename_argument(suite, tool, old, new, **chosen)

    return _rename_in_each(path, flags, rename, as_json=as_json)


@click.command("rename-key")
@click.argument("path", metavar="SUITE", type=options.PATH)
@click.argument("old")
@click.argument("new")
@click.option(
    "--link", is_flag=True, help="NEW is in the suite already: it continues OLD, and replaces it."
)
@options.rebuild_inputs
@options.rebuild_writes
def rename_key(path: str, old: str, new: str, link: bool, as_json: bool, **flags: Any) -> int:
    """Give a scenario a new key, and keep its history.

    It may be live or dropped. The old key stays retired, and the command ends with a rebuild.
    """

    def rename(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        return sl.rename_key(suite, old, new, link=link, **chosen)

    return for_each_suite(chosen_suites(path, flags), rename, named=True, as_json=as_json)


def _suite_and_names(words: Sequence[str], *names: str) -> tuple[str | None, Sequence[str]]:
    if len(words) - len(names) not in (0, 1):
        raise click.UsageError(f"Give [SUITE] {' '.join(names)}, and put quotes around a *.")
    return words[0] if len(words) > len(names) else None, words[-len(names) :]


def _rename_in_each(
    path: str | None,
    flags: dict[str, Any],
    rename: Callable[..., sl.RebuildResult],
    *,
    as_json: bool,
) -> int:
    """A suite that never had the name is only rebuilt, unless none had it: then it is a typo."""
    suites = chosen_suites(path, flags)

    def has_the_name(one: sl.ConfiguredSuite) -> bool:
        try:
            rename(one.suite, **{**one.options, "dry_run": True, "no_restore": True})
        except sl.LedgerError as error:
            return error.code != "name_not_found"
        return True

    any_has_the_name = cache(lambda: len(suites) > 1 and any(map(has_the_name, suites)))

    def run(suite: sl.Suite, **chosen: Any) -> sl.RebuildResult:
        try:
            return rename(suite, **chosen)
        except sl.LedgerError as error:
            if error.code != "name_not_found" or not any_has_the_name():
                raise
        return sl.rebuild(suite, **chosen)

    return for_each_suite(suites, run, named=path is not None, as_json=as_json)


COMMANDS = (rename_tool, rename_argument, rename_key)
