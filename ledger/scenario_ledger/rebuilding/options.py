"""The keyword arguments that every kind of rebuild takes."""

from scenario_ledger.rebuilding.proving.prove import ProofOptions
from scenario_ledger.store.location import StrPath
from scenario_ledger.tools.lists import CapabilityList


class RebuildOptions(ProofOptions, total=False):
    """Each is the flag of the same name."""

    ledger: StrPath | None
    tools: CapabilityList | None
    sub_goals: CapabilityList | None
    agent_version: str | None
    author: str | None
    dry_run: bool
    no_restore: bool
    drop_unknown: bool
    max_drops: int | None


def reject_unknown(options: RebuildOptions) -> None:
    """Python does not check `**options`, and a mistyped `dry_run` must not write."""
    if unknown := options.keys() - RebuildOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
