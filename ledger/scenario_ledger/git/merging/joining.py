"""The merged ledger: the trunk's, with the branch's versions and runs appended."""

from collections.abc import Callable, Mapping

from scenario_ledger.git.merging.branches import Meeting
from scenario_ledger.git.merging.replay import Replay
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.store.append import append_write_plan
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import sound_chain
from scenario_ledger.store.failures import how_to_repair
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.runs import copy_runs
from scenario_ledger.store.suites import suite_heads


def join(
    meeting: Meeting, suites: Mapping[str, SuiteMerge], author: str | None
) -> dict[str, Replay]:
    """Append to `meeting.start`, which is a scratch copy."""
    store, source = meeting.start.store, meeting.branch.ledger
    for side in (store, source.store):
        if damage := side.schema_damage():
            raise side.damaged(damage, how_to_repair(side.path))
    with store.writing():
        replays = {name: Replay(store, s.where, s.verdicts, s.order) for name, s in suites.items()}
        incoming = {held.seq for held in meeting.incoming}
        # Checked on the way, or a merge would seal rows that someone had tampered with.
        for version, rows in sound_chain(source.store, min(incoming) - 1) if incoming else ():
            if version.seq in incoming:
                replays[version.suite].append(version, rows, suites[version.suite].branch.reader)
        known = meeting.start.chain
        for held in source.chain.versions:
            if held.hash not in known.known and known.knows(held) and held.suite in replays:
                replays[held.suite].vouch_for(held.hash)
        for name, replay in replays.items():
            replay.close(author, rebuild_follows=suites[name].host.place is not None)
            if replaces := _to_write(meeting, suites[name], replay):
                replay.ensure_a_version(author)
                append_write_plan(store, name, suite_heads(store)[name].version, replaces)
        copy_runs(source.store, store, _renumbering(source.chain, store))
    return replays


def _to_write(meeting: Meeting, suite: SuiteMerge, replay: Replay) -> dict[str, str | None]:
    """Return a write plan, unless git's stages can give the suite again after a kill."""
    if suite.work:
        return {}
    held = (suite.trunk if meeting.ours_is_trunk else suite.branch).held()
    replaces: dict[str, str | None] = {}
    for key, (copy, *_) in suite.verdicts.items():
        stays = copy.kept and replay.state(key) != "dropped"
        if held.get(key) != (copy.subject.fingerprint if stays else None):
            replaces[key] = held.get(key)
    return replaces


def _renumbering(source: Chain, merged: Store) -> Callable[[str, int], int]:
    """A version that a pick left behind counts as the suite's latest."""
    known, heads = Chain(merged).known, suite_heads(merged)
    numbers = {(held.suite, held.version): known.get(held.hash) for held in source.versions}
    latest = {suite: head.version for suite, head in heads.items()}
    return lambda suite, version: numbers.get((suite, version)) or latest.get(suite, 0)
