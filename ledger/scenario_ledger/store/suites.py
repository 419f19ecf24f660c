"""Which suites a ledger holds, and which one a reader means."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.model import Layout, layout_from_json
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import WhichSuite as WhichSuite
from scenario_ledger.store.location import find_ledger, path_from_ledger
from scenario_ledger.store.timeline import present_key
from scenario_ledger.wording import Invocation, code, did_you_mean, listed


class SuiteHead(NamedTuple):
    """A suite's latest version."""

    suite: str
    version: int
    agent_version: str | None
    path: str | None
    layout: Layout | None
    ordering: str
    digest: str
    capabilities_digest: str
    hash: str

    @property
    def harness(self) -> bool:
        return self.layout is not None and self.layout.format == "harness"

    def label(self, ledger: Path) -> str:
        """The suite as a command run from the current folder would name it."""
        return os.path.relpath(ledger.parent / self.path) if self.path else self.suite


def invocation_for(store: Store, head: SuiteHead) -> Invocation:
    """How a command run from the current folder reaches this suite in this ledger."""
    if head.path is None:
        return Invocation(None)
    label, flags = head.label(store.path), []
    if sum(other.path == head.path for other in suite_heads(store).values()) > 1:
        flags += ["--suite", head.suite]
    if find_ledger(None, label) != store.path:
        flags += ["--ledger", os.path.relpath(store.path)]
    return Invocation(label, flags)


def suite_heads(store: Store) -> dict[str, SuiteHead]:
    """Return the heads by name. This hops through the index, and reads no other version."""
    heads: dict[str, SuiteHead] = {}
    query = f"""SELECT {", ".join(SuiteHead._fields)} FROM versions
        WHERE suite = (SELECT min(suite) FROM versions WHERE suite > ?)
        ORDER BY version DESC LIMIT 1"""
    while True:
        rows = store.fetch(query, max(heads, default=""))
        if not rows:
            return heads
        suite, version, agent_version, path, layout, *digests = rows[0]
        layout = layout and layout_from_json(layout)
        heads[suite] = SuiteHead(suite, version, agent_version, path, layout, *digests)


def head_hash(store: Store) -> str | None:
    rows = store.fetch("SELECT hash FROM versions ORDER BY seq DESC LIMIT 1")
    return rows[0][0] if rows else None


def choose_suite(store: Store, wanted: WhichSuite | None) -> SuiteHead:
    """The suite with this name or path; with neither, the only one."""
    heads = suite_heads(store)
    if not heads:
        raise CannotRun("suite_not_found", f"{store.path} holds no suite yet. Run `rebuild` first.")
    names = listed(list(heads))
    if wanted is None:
        if len(heads) > 1:
            raise CannotRun(
                "suite_required", f"{store.path} holds {names}. Choose one with --suite NAME."
            )
        return next(iter(heads.values()))
    if not isinstance(wanted, str | os.PathLike):
        wanted = wanted.name or getattr(wanted, "path", "")
    wanted = os.fspath(wanted)
    if head := heads.get(wanted) or suite_at(heads, path_from_ledger(wanted, store.path)):
        return head
    raise CannotRun("suite_not_found", f"{store.path} has no suite {code(wanted)}, only {names}.")


def suite_of_key(store: Store, key: str, wanted: WhichSuite | None) -> SuiteHead:
    """The suite that is wanted, else the only one that has the key, or that it was moved to."""
    heads = suite_heads(store)
    if wanted is not None or len(heads) < 2:
        return choose_suite(store, wanted)
    holders = store.fetch("SELECT suite FROM scenario_keys WHERE key = ?", key)
    names = [name for (name,) in holders]
    if not names:
        known = (other for (other,) in store.fetch("SELECT key FROM scenario_keys"))
        message = f"No suite has ever had the key {code(key)}.{did_you_mean(key, known)}"
        raise CannotRun("scenario_not_found", message)
    moved_on = {n: present_key(store, n, key).suite for n in names}
    names = [name for name in names if moved_on[name] == name or moved_on[name] not in names]
    if len(names) > 1:
        raise CannotRun(
            "suite_required", f"{code(key)} is in {listed(names)}. Choose one with --suite NAME."
        )
    return heads[names[0]]


def suite_at(heads: dict[str, SuiteHead], path: str) -> SuiteHead | None:
    there = [head for head in heads.values() if head.path == path]
    if len(there) > 1:
        names = listed([head.suite for head in there])
        raise CannotRun(
            "suite_required", f"{path} is recorded as {names}. Choose one with --suite NAME."
        )
    return there[0] if there else None


def version_number(head: SuiteHead, version: int | str) -> int:
    """Accepts `3` or `v3`. Version 0 is the empty suite before the first."""
    match = re.fullmatch(r"[vV]?([0-9]{1,18})", str(version).strip())
    if not match or int(match[1]) > head.version:
        raise CannotRun(
            "version_not_found",
            f"{code(head.suite)} has no version {code(str(version))}. "
            f"Its versions are 1 to {head.version}, written as `1` or `v1`.",
        )
    return int(match[1])
