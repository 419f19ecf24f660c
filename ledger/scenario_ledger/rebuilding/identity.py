"""Which of the ledger's suites a path or a list in memory is."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.tree import DISK
from scenario_ledger.model import Record
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import path_from_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import SuiteHead, suite_at, suite_heads
from scenario_ledger.suites.dialects.code import CODE
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.files.members import code_members, members_of
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.suite import Suite, is_gone
from scenario_ledger.wording import Invocation, code, count, flag, listed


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


def check_identity(
    store: Store, suite: Suite, identity: Identity, keys: Collection[str], invocation: Invocation
) -> Iterator[str]:
    """Refuse a likely mix-up of two suites, and warn of a possible one."""
    name, path, head = identity
    if head and head.path not in (None, path) and not _is_gone(store, head):
        recorded = SuiteReader(store, name).records()
        if keys and recorded and recorded.keys().isdisjoint(keys):
            raise Refused(
                "suite_taken",
                f"The suite {code(name)} is {head.path}, which still exists and shares no key "
                f"with {path}. Give each a name of its own.",
            )
    for other in suite_heads(store).values() if head is None else ():
        if other.path == path:
            yield (
                f"{path} was recorded as the suite {code(other.suite)}, whose drops and numbers "
                f"stay under that name. To keep them, go back to {flag('--suite', other.suite)}."
            )
        elif not suite.name and _is_gone(store, other):
            _refuse_if_moved(
                suite, other, SuiteReader(store, other.suite).records(), keys, invocation
            )


def about_unread_cases(
    store: Store, name: str, folder: Path, place: Place, tools: Collection[str]
) -> Iterator[str]:
    """A folder is read as data or as code. Cases of the other kind need a suite of their own."""
    if place.harness or not folder.is_dir():
        return
    is_code = place.dialect is CODE
    of_other_kind = members_of if is_code else code_members
    unread = {folder / file for file in of_other_kind(folder, DISK).names()}
    for head in suite_heads(store).values() if unread else ():
        if head.path and head.suite != name:
            its = of_other_kind(store.path.parent / head.path, DISK)
            unread = {file for file in unread if not its.admits(its.name_of(file))}
    if unread:
        from scenario_ledger.suites.places.code import files_with_cases  # loads the parsers

        if files := files_with_cases(folder, unread, tools):
            yield (
                f"{folder} is read as {'code' if is_code else 'data'}, and no recorded suite has "
                f"the cases in {listed(files, 3)}. Make them a suite too, by a glob such as "
                f"{code(f'{folder}/**/*{Path(files[0]).suffix}')}."
            )


def _refuse_if_moved(
    suite: Suite,
    gone: SuiteHead,
    records: dict[str, Record],
    keys: Collection[str],
    invocation: Invocation,
) -> None:
    """A moved suite taken for a new one would leave its drops and numbers behind."""
    shared = sum(key in keys for key in records)
    all_dropped = {record.state for record in records.values()} - {"removed"} == {"dropped"}
    if shared or (all_dropped and not keys):
        path = os.fspath(suite.path)
        likeness = f"shares {count(shared, 'key')} with" if shared else "is as empty as"
        raise Refused(
            "suite_moved",
            f"{path} {likeness} the suite at {gone.path}, which is gone. If it was moved, run "
            f"{invocation.quoted('rebuild', flags=['--suite', gone.suite])} once to keep its "
            "history. "
            f"If it is another suite, name it with {flag('--suite', path)}.",
        )


def _is_gone(store: Store, head: SuiteHead) -> bool:
    return head.path is not None and is_gone(store.path.parent / head.path)
