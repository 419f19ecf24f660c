"""Which of git's unmerged files are the merge's to settle, and staging them once they are."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import LedgerError, Refused
from scenario_ledger.files.tree import DISK
from scenario_ledger.git.merging.conflict import OURS, THEIRS, Conflict
from scenario_ledger.git.merging.sides import Ledger, Side, Whereabouts
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.git.merging.texts import paths_of
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.repository import git
from scenario_ledger.results import RebuildResult
from scenario_ledger.settings import read_settings
from scenario_ledger.store.connection import Store
from scenario_ledger.suites.suite import Suite
from scenario_ledger.wording import listed

_INPUT_NAMES = ("scenario-ledger.toml", "contract.json", "sub_goals.json", "tools.json")


def concerns_us(conflict: Conflict, ledger: Path) -> bool:
    """Whether the ledger or any file of its suites is unmerged."""
    if not conflict.unmerged or conflict.located(ledger) in conflict.unmerged:
        return bool(conflict.unmerged)
    with Store.in_memory(ledger) as store:
        held = Ledger(store)
        for name, head in held.heads.items():
            suite = Suite(head.label(ledger), name=name) if head.path else None
            for stage in (OURS, THEIRS):
                where = Whereabouts(name, head.path, head.layout, suite)
                place = Side(held, where, conflict.tree(stage, {})).place
                if place and not conflict.unmerged.keys().isdisjoint(paths_of(place)):
                    return True
    return False


def refuse_unsettled_inputs(conflict: Conflict, options: RebuildOptions) -> None:
    """The closing rebuild goes by the tool lists and the settings, so those come first."""
    named: set[Path] = set()
    with suppress(LedgerError):
        for chosen in (options, *(configured.options for configured in read_settings())):
            named |= {*_files(chosen.get("tools")), *_files(chosen.get("sub_goals"))}
    inputs = [
        os.path.relpath(path)
        for path in conflict.unmerged
        if (path in named or path.name in _INPUT_NAMES)
        and path.is_file()
        and b"\n<<<<<<< " in b"\n" + DISK.read(path)
    ]
    if inputs:
        raise Refused(
            "merge_conflict",
            f"Settle git's conflict in {listed(inputs)} first, as the merge goes by the tools that "
            "you end up with. Then run it again. Nothing was written.",
        )


def stage(
    conflict: Conflict,
    ledger: Path,
    changed: Iterable[Path],
    suites: Mapping[str, SuiteMerge],
    rebuilds: Sequence[RebuildResult],
) -> list[str]:
    """Stage all files at once, and last, so that a killed merge reruns from the same stages."""
    repository, paths = conflict.repository, {ledger, *changed}
    for result in rebuilds:
        merged = suites[result.suite]
        if merged.work and merged.work.side:
            paths |= merged.work.edited
        if result.dropped or result.restored or result.taken_out or result.replayed:
            paths |= _written_by_rebuild(merged)
    relative = sorted({repository.relative(path) for path in paths})
    relative = [path for path in relative if not path.startswith("../")]
    ignored = git(repository.root, "check-ignore", "-z", "--stdin", stdin=_joined(relative)) or b""
    staged = sorted(set(relative) - set(os.fsdecode(ignored).split("\0")))
    repository.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=_joined(staged))
    return staged


def _written_by_rebuild(merged: SuiteMerge) -> set[Path]:
    sides = (merged.trunk, merged.branch)
    before = merged.work.managed if merged.work else {
        path for side in sides if side.place for path in paths_of(side.place)
    }  # fmt: skip
    if merged.where.suite and os.path.isfile(merged.where.suite.path) and len(before) == 1:
        return before
    now = Side(merged.trunk.ledger, merged.where, DISK).place
    return before | (paths_of(now) if now else set())


def _files(given: object) -> list[Path]:
    """The files among whatever names a tool list."""
    sources = given if isinstance(given, list) else [given]
    paths = [getattr(source, "file", source) for source in sources]
    return [Path(os.path.realpath(p)) for p in paths if isinstance(p, str | os.PathLike)]


def _joined(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)
