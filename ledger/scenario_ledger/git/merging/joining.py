"""The merged ledger: the trunk's, with the branch's versions and runs appended."""

from collections.abc import Callable, Sequence

from scenario_ledger.git.merging.inputs import MergeInputs
from scenario_ledger.git.merging.replay import Replay
from scenario_ledger.git.merging.suite_merge import SuiteMerge
from scenario_ledger.store.append import append_write_plan
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import sound_chain
from scenario_ledger.store.failures import how_to_repair
from scenario_ledger.store.origins import Chain
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import copy_runs
from scenario_ledger.store.suites import suite_heads


def join(
    inputs: MergeInputs, suites: Sequence[SuiteMerge], author: str | None, *, has_journal: bool
) -> dict[str, Replay]:
    """Append to `inputs.start`, which is a scratch copy."""
    store, known, source = inputs.start.store, inputs.start.chain, inputs.branch.ledger
    for side in (store, source.store):
        if damage := side.schema_damage():
            raise side.damaged(damage, how_to_repair(side.path))
    copied = [v for v in source.chain.versions if v.hash not in known.known and known.knows(v)]
    with store.writing():
        replays = {s.where.name: Replay(store, s.where, s.order) for s in suites}
        incoming = {held.seq for held in inputs.incoming}
        # Checked on the way, or a merge would seal rows that someone had tampered with.
        for version, rows in sound_chain(source.store, min(incoming) - 1) if incoming else ():
            if version.seq in incoming:
                reader = SuiteReader(source.store, version.suite)
                replays[version.suite].append(version, rows, reader)
        for suite, (name, replay) in zip(suites, replays.items(), strict=True):
            replay.record(suite.verdicts, rebuild_follows=suite.place is not None)
            replaces = {} if has_journal and suite.is_rebuilt else _to_write(suite, replay)
            aliases = [held.hash for held in copied if held.suite == name]
            # A write plan needs a version that has no receipt yet.
            replay.close(author, aliases, is_needed=bool(replaces) and not replay.has_appended)
            if replaces:
                append_write_plan(store, name, suite_heads(store)[name].version, replaces)
        copy_runs(source.store, store, _renumbering(source.chain, store))
    return replays


def _to_write(suite: SuiteMerge, replay: Replay) -> dict[str, str | None]:
    """The write plan by which a rebuild brings our files up to date, if the merge does not."""
    held, replaces = suite.ours.held(), {}
    for key, (copy, *_) in suite.verdicts.items():
        stays = copy.kept and replay.states.get(key) != "dropped"
        if held.get(key) != (copy.subject.fingerprint if stays else None):
            replaces[key] = held.get(key)
    return replaces


def _renumbering(source: Chain, merged: Store) -> Callable[[str, int], int]:
    """A version that a pick left behind counts as the suite's latest."""
    known, heads = Chain(merged).known, suite_heads(merged)
    numbers = {(held.suite, held.version): known.get(held.hash) for held in source.versions}
    latest = {suite: head.version for suite, head in heads.items()}
    return lambda suite, version: numbers.get((suite, version)) or latest.get(suite, 0)
