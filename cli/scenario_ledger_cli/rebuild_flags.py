"""From rebuild's flags to the suites and options that the library takes."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any, cast

import click

import scenario_ledger as sl

SUITE_FLAGS = ("name", "format", "cases", "key", "calls", "any_of", "forbids")


def rebuild_options(flags: dict[str, Any]) -> sl.RebuildOptions:
    """The options that these flags set. Lay them over a configured suite's own."""
    given = _given(flags)
    options = {name: value for name, value in given.items() if name not in SUITE_FLAGS}
    if files := options.get("tools"):
        options["tools"] = [sl.ToolSource.parse(f) for f in files] if files[1:] else files[0]
    if files := options.get("sub_goals"):
        options["sub_goals"] = list(map(Path, files)) if files[1:] else files[0]
    if "prove" in options or "prove_batch" in options:  # either replaces the settings' prover
        options = {"prove": None, "prove_batch": None} | options
    return cast("sl.RebuildOptions", options | {"flags": sl.as_flags(given | options)})


def chosen_suites(path: str | None, flags: dict[str, Any]) -> list[sl.ConfiguredSuite]:
    """The suite at `path`, or all in the settings, with the flags overriding the settings."""
    of_suite = {name: value for name, value in _given(flags).items() if name in SUITE_FLAGS}
    configured = everything = sl.read_settings(path, of_suite.get("name"))
    if not configured:
        raise click.UsageError("Name a SUITE, or list suites in scenario-ledger.toml.")
    if path is None and "name" in of_suite:
        configured = [c for c in configured if of_suite["name"] in (c.suite.name, c.suite.path)]
        if not configured:
            raise click.UsageError("No suite in the settings has that name or path.")
        del of_suite["name"]
    paths = [one.suite.path for one in everything]
    chosen = []
    for one in configured:
        # A printed command names the suite by its path, which two of them may share.
        name = one.suite.name if paths.count(one.suite.path) > 1 else of_suite.get("name")
        options = one.options | rebuild_options(flags | {"name": name})
        chosen.append(sl.ConfiguredSuite(dataclasses.replace(one.suite, **of_suite), options))
    return chosen


def _given(flags: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in flags.items()
        if value is not None and value is not False and value != ()
    }
