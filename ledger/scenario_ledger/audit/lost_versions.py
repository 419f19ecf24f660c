"""Versions and runs that git's history has and the ledger lacks, as after a revert."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from scenario_ledger.repository.objects import Repository
from scenario_ledger.results import Finding
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import find_ledger
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.runs import read_runs
from scenario_ledger.store.snapshot import read_file
from scenario_ledger.wording import code


def ledger_at(repository: Repository, commit: str | None, ledger: Path) -> Store:
    """A scratch copy of the ledger as a commit has it. It is empty if the commit has none."""
    found = commit and _blob(repository, commit, ledger)
    return Store.from_bytes(repository.checked_out(found, ledger) if found else b"", ledger)


def known_at(store: Store, ref: str) -> set[str]:
    """The hashes that the ledger of `ref` accounts for, and those read from its own commits."""
    with Repository.required(store.path) as repository:
        commit = repository.required_commit(ref)
        line = set(repository.run("rev-list", "--first-parent", commit).split())
        with ledger_at(repository, commit, store.path) as then:
            return {
                *Chain(then).known,
                *(v.hash for v in Chain(store).versions if v.commit in line),
            }


def lost_versions(ledger: Path, ref: str, *, may_be_behind: bool = False) -> list[Finding]:
    """One finding for each commit, from `ref` on, with a version or run that the ledger lacks."""
    with Repository.required(ledger) as repository:
        base = repository.required_commit(ref)
        tips = [tip for name in ("HEAD", "MERGE_HEAD") if (tip := repository.commit(name))]
        is_behind = not any(repository.is_ancestor(base, tip) for tip in tips)
        with read_file(ledger) if ledger.exists() else Store.in_memory(ledger) as store:
            known = _contents(store)
        if is_behind and may_be_behind:
            base = repository.ask("merge-base", base, "HEAD") or base
        findings, seen = [], set()
        for commit in _commits(repository, base, tips, ledger):
            if (blob := _blob(repository, commit, ledger)) and blob not in seen:
                seen.add(blob)
                with ledger_at(repository, commit, ledger) as store:
                    lost = _lacking(known, store)
                    known |= _contents(store)
                if lost:
                    behind = is_behind and commit == base
                    findings.append(_behind(ref, lost) if behind else _lost(ledger, commit, lost))
        return findings


def _contents(store: Store) -> set[str]:
    return {*Chain(store).known, *(run.run for run in read_runs(store))}


def _lacking(known: set[str], store: Store) -> list[str]:
    versions = [v for v in Chain(store).versions if known.isdisjoint((v.hash, v.origin))]
    runs = [run for run in read_runs(store) if run.run not in known]
    return [
        *(f"version {version.version} of {code(version.suite)}" for version in versions),
        *(f"the run {code(run.label or run.run)}" for run in runs),
    ]


def _commits(repository: Repository, base: str, tips: list[str], ledger: Path) -> Iterator[str]:
    since = repository.run(
        "rev-list", "--full-history", *tips, f"^{base}", "--", repository.relative(ledger)
    )
    yield from since.split()
    # On the base branch itself nothing is "since", yet its last commit may be the one that lost.
    if tips == [base]:
        yield from repository.run("rev-parse", f"{base}^@").split()
    for tip in tips:
        if fork := repository.ask("merge-base", base, tip):
            yield fork
    yield base


def _blob(repository: Repository, commit: str, ledger: Path) -> str | None:
    found = repository.find(repository.root_of(commit), repository.relative(ledger))
    return found.id if found else None


def _lost(ledger: Path, commit: str, lost: list[str]) -> Finding:
    where = [] if ledger == find_ledger() else ["--ledger", os.path.relpath(ledger)]
    return Finding(
        message=f"The ledger lacks {_named(lost)} that it had in commit {commit[:12]}. A revert, "
        "or one side taken in a conflict, does that.",
        command=shlex.join(["scenario-ledger", "merge", commit[:12], *where]),
    )


def _behind(ref: str, lost: list[str]) -> Finding:
    return Finding(
        message=f"The ledger lacks {_named(lost)} that {code(ref)} has gained. If merging it "
        "conflicts, `scenario-ledger merge` settles that.",
        command=shlex.join(["git", "merge", ref]),
    )


def _named(lost: list[str]) -> str:
    return lost[0] if len(lost) == 1 else f"{lost[0]} and {len(lost) - 1:,} more"
