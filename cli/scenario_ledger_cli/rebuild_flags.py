"""From rebuild's flags to the suites and options that the library takes."""

from __future__ import annotations

import dataclasses
from typing import Any, cast

import click

import scenario_ledger as sl

_OF_THE_SUITE = ("name", "format", "cases", "key", "calls")


def rebuild_options(flags: dict[str, Any]) -> sl.RebuildOptions:
    """The options that these flags set. Lay them over a configured suite's own."""
    options = {name: value for name, value in _given(flags).items() if name not in _OF_THE_SUITE}
    return cast("sl.RebuildOptions", options)


def chosen_suites(path: str | None, flags: dict[str, Any]) -> list[sl.ConfiguredSuite]:
    """The suite at `path`, or all in the settings, with the flags overriding the settings."""
    of_suite = {name: value for name, value in _given(flags).items() if name in _OF_THE_SUITE}
    configured = sl.read_settings(path)
    if not configured:
        raise click.UsageError("Name a SUITE, or list suites in scenario-ledger.toml.")
    if path is None and "name" in of_suite:
        configured = [c for c in configured if of_suite["name"] in (c.suite.name, c.suite.path)]
        if not configured:
            raise click.UsageError("No suite in the settings has that name or path.")
        del of_suite["name"]
    options = rebuild_options(flags)
    return [
        sl.ConfiguredSuite(dataclasses.replace(one.suite, **of_suite), one.options | options)
        for one in configured
    ]


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in flags.items()
        if value is not None and value is not False and value != ()
    }
