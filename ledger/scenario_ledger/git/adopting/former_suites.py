"""Suites that the settings no longer list, and the commits of theirs that are not recorded yet."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenario_ledger.errors import LedgerError
from scenario_ledger.files.tree import Tree
from scenario_ledger.git.adopting.commits import Commit, WhenChanged, with_paths
from scenario_ledger.git.adopting.main_line import resume_at
from scenario_ledger.git.adopting.recorder import Recorder
from scenario_ledger.git.adopting.tool_history import ToolHistory
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.settings import ConfiguredSuite, recording_in
from scenario_ledger.store.connection import Store
from scenario_ledger.store.suites import suite_heads


class FormerSuite(NamedTuple):
    recorder: Recorder
    unread: dict[str, Commit]


def former_suites(
    store: Store, file: Path, listed: Collection[str], line: Sequence[Commit], end: Sequence[Commit]
) -> Iterator[FormerSuite]:
    """Each is read by the last settings that listed it, in the commits at the `end` of the line."""

    def suites_in(_: Commit, tree: Tree) -> dict[str, ConfiguredSuite]:
        with suppress(LedgerError):
            if (then := recording_in(file, tree.text(file))).from_git:
                return {identify(store, one.suite).name: one for one in then.suites}
        return {}

    unlisted = suite_heads(store).keys() - listed
    repository, ids = line[0].repository, [commit.id for commit in line]
    settings_at, tried = WhenChanged(suites_in), set(listed)
    for last in reversed(range(len(end))) if unlisted else ():
        for name, configured in sorted(settings_at(end[last]).items()):
            if name in tried:
                continue
            tools = ToolHistory(repository, configured.options, ask_tools=False)
            recorder = Recorder(store, configured, tools)
            commits = with_paths(end[: last + 1], [recorder.root, *tools.followed])
            recorder.follow_move(commits, [*tried])
            tried |= {name, recorder.name}
            if recorder.head:
                unread = set(ids[resume_at(repository, store, recorder.head, ids) :])
                yield FormerSuite(recorder, {one.id: one for one in commits if one.id in unread})
