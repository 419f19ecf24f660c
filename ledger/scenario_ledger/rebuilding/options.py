"""The keyword arguments that every kind of rebuild takes."""

from collections.abc import Collection, Sequence
from typing import Literal, get_args

from scenario_ledger.errors import CannotRun
from scenario_ledger.rebuilding.proving.prover import ProofOptions
from scenario_ledger.rules.request import Policy
from scenario_ledger.store.location import StrPath
from scenario_ledger.tools.lists import CapabilityList
from scenario_ledger.tools.sources import Tools

OnDrop = Literal["take-out", "keep"]


class RebuildOptions(ProofOptions, total=False):
    """Each but `flags` is the flag of the same name."""

    ledger: StrPath | None
    tools: Tools | None
    sub_goals: CapabilityList | None
    agent_version: str | None
    author: str | None
    dry_run: bool
    on_drop: OnDrop | None
    no_restore: bool
    drop_unknown: bool
    max_drops: int | None
    max_removals: int | None
    provided_tools: Collection[str] | None
    strict: bool  # only `check` heeds it
    uncovered_ok: Collection[str] | None  # likewise, and it is a setting with no flag
    flags: Sequence[str] | None  # what printed commands repeat; by default, these options


def reject_unknown(options: RebuildOptions) -> None:
    """Python does not check `**options`, and a mistyped `dry_run` must not write."""
    if unknown := options.keys() - RebuildOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    if options.get("on_drop") not in (None, *get_args(OnDrop)):
        raise CannotRun("usage", '`on_drop` is "take-out" or "keep".')


def keeps_dropped(options: RebuildOptions) -> bool:
    return options.get("on_drop") == "keep"


def policy_of(options: RebuildOptions) -> Policy:
    return Policy(
        author=options.get("author"),
        agent_version=options.get("agent_version") or None,
        no_restore=options.get("no_restore", False),
        max_drops=options.get("max_drops"),
        max_removals=options.get("max_removals"),
    )
