"""The keyword arguments that every kind of rebuild takes."""

from typing import TypedDict

from scenario_ledger.formats.capability_lists import CapabilityList
from scenario_ledger.operations.prover import Prover
from scenario_ledger.rules.restore import Progress
from scenario_ledger.store.location import StrPath


class RebuildOptions(TypedDict, total=False):
    """Each is the flag of the same name. `progress(done, total)` is called around each proof."""

    ledger: StrPath | None
    tools: CapabilityList | None
    sub_goals: CapabilityList | None
    agent_version: str | None
    author: str | None
    prove: Prover | None
    prove_timeout: float | None
    progress: Progress | None
    dry_run: bool
    no_restore: bool
    drop_unknown: bool
    max_drops: int | None


def reject_unknown(options: RebuildOptions) -> None:
    """Python does not check `**options`, and a mistyped `dry_run` must not write."""
    if unknown := options.keys() - RebuildOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
