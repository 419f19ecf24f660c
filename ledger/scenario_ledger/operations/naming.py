"""Which of the ledger's suites a path or a list in memory is."""

import os
from collections.abc import Collection
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.formats.memory_suite import MemorySuite
from scenario_ledger.formats.suite import Suite
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import SuiteHead, suite_at, suite_heads
from scenario_ledger.wording import code, count, flag


class Identity(NamedTuple):
    name: str
    path: str | None
    head: SuiteHead | None  # None until it has a version


def identify(store: Store, suite: Suite | MemorySuite) -> Identity:
    heads = suite_heads(store)
    if isinstance(suite, MemorySuite):
        if not suite.name:
            raise CannotRun("suite_required", "A suite in memory needs a name.")
        return Identity(suite.name, None, heads.get(suite.name))
    path = path_from_ledger(suite.path, store.path)
    if suite.name:
        return Identity(suite.name, path, heads.get(suite.name))
    if head := suite_at(heads, path):
        return Identity(head.suite, path, head)
    if (head := heads.get(path)) and head.path and not _is_gone(store, head):
        raise CannotRun(
            "suite_required",
            f"The suite {code(path)} has moved to {head.path}. "
            f"Give the one at {suite.path} a name of its own with --suite NAME.",
        )
    return Identity(path, path, head)


def refuse_if_moved(store: Store, path: str, keys: Collection[str]) -> None:
    """A moved suite taken for a new one would leave its drops and numbers behind."""
    for head in suite_heads(store).values():
        if _is_gone(store, head):
            shared = sum(key in keys for key in SuiteReader(store, head.suite).records())
            if shared:
                raise Refused(
                    "suite_moved",
                    f"{path} shares {count(shared, 'key')} with the suite at {head.path}, which "
                    f"is gone. If it was moved, pass {flag('--suite', head.suite)} once to keep "
                    f"its history. If it is another suite, pass {flag('--suite', path)}.",
                )


def _is_gone(store: Store, head: SuiteHead) -> bool:
    return head.path is not None and not os.path.exists(store.path.parent / head.path)
