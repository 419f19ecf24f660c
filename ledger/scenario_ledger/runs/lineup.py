"""Runs side by side: each scenario under its present key, and the ledger's reason for each gap."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from scenario_ledger.files.reading import parse_json
from scenario_ledger.model import Json, State
from scenario_ledger.store.connection import Store
from scenario_ledger.store.lineage import Lineage
from scenario_ledger.store.past import ARRIVALS, PastEntry, past_entries
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import (
    Outcome,
    RunRow,
    Tally,
    read_runs,
    read_tallies,
    version_moments,
)
from scenario_ledger.wording import code


class Gap(NamedTuple):
    """Why a run has no pass, failure or error for a scenario."""

    kind: Literal["dropped", "removed", "not_added", "not_run", "skipped"]
    why: str


NOT_RUN = Gap("not_run", "it was live, but the run has no result for it")
SKIPPED = Gap("skipped", "the run skipped it")


class Restore(NamedTuple):
    """A scenario's latest return from a drop."""

    moment: int
    dropped_in: int
    restored_in: int
    content: str  # when it was dropped
    before: tuple[RunRow, Tally] | None  # its last result before the drop


class LinedUpRun(NamedTuple):
    """Every key of the line-up is in either `outcomes` or `gaps`."""

    run: RunRow
    moment: int  # the `seq` of its version
    trials: dict[str, Tally]  # of the keys in `outcomes`
    outcomes: dict[str, Outcome]  # never "skip", which is a gap
    gaps: dict[str, Gap]
    contents: dict[str, str]  # equal in two runs if the scenario was not edited in between
    retired: set[str]  # the keys that were dropped or removed in its version
    needs: dict[str, str]  # as JSON
    restores: dict[str, Restore]  # of live keys, since the earliest run of the line-up

    @property
    def live(self) -> int:
        return len(self.contents) - len(self.retired)


class Lineup(NamedTuple):
    keys: list[str]  # present keys, in the order their scenarios first arrived
    runs: list[LinedUpRun]


class _Record(NamedTuple):
    """A key's latest entry as of some version. `gap` is the reason to give if a run lacks it."""

    present: str
    state: State
    gap: Gap
    content: str
    needs: str
    drop: PastEntry | None
    restore: Restore | None


def line_up(
    store: Store,
    suite: str,
    runs: Sequence[RunRow],
    unsaved: Mapping[RunRow, dict[str, Tally]] | None = None,
) -> Lineup:
    """A run of another suite joins in with the scenarios that moved here.

    Its other scenarios are called `suite:key`. `unsaved` has the results of runs read from files.
    """
    replay = _Replay(store, suite, {suite, *(run.suite for run in runs)}, unsaved or {})
    lined_up: dict[RunRow, LinedUpRun] = {}
    for run, records in replay.up_to_each(runs):
        tallies = replay.tallies(run)
        outcomes = {key: tally.outcome for key, tally in tallies.items()}
        retired = {key for key, record in records.items() if record.state != "live"}
        gaps = {
            key: records[key].gap if key in retired else SKIPPED
            for key, outcome in outcomes.items()
            if outcome == "skip"
        }
        for key in replay.arrivals.keys() - outcomes.keys():
            gaps[key] = records[key].gap if key in records else replay.arrivals[key]
        ran = {key: outcome for key, outcome in outcomes.items() if key not in gaps}
        contents = {key: record.content for key, record in records.items()}
        lined_up[run] = LinedUpRun(
            run,
            replay.moment(run),
            {key: tallies[key] for key in ran},
            ran,
            gaps,
            contents,
            retired,
            {key: record.needs for key, record in records.items()},
            {key: it.restore for key, it in records.items() if it.restore and key not in retired},
        )
    return Lineup(list(replay.arrivals), [lined_up[run] for run in runs])


class _Replay:
    """The entries of some suites, read once however many runs there are."""

    def __init__(
        self, store: Store, suite: str, suites: set[str], unsaved: Mapping[RunRow, dict[str, Tally]]
    ) -> None:
        self._store = store
        self._unsaved = unsaved
        self._tallies: dict[RunRow, dict[str, Tally]] = {}
        self._suite = suite
        self._reader = SuiteReader(store, suite)
        self._lineage = Lineage.of_ledger(store)
        self._linked = {name: self._lineage.linked_keys(name) for name in suites}
        self._moments = version_moments(store)
        known = [run for run in read_runs(store) if run.suite in suites]
        self._newest_first = sorted([*known, *unsaved], key=self.moment)[::-1]
        self._entries = [it for it in past_entries(store, suites) if it.kind != "restore_failed"]
        self.arrivals: dict[str, Gap] = {}
        for entry in self._entries:
            if entry.kind in ARRIVALS:
                self.arrivals.setdefault(self._present_key(entry), self._arrival(entry))

    def up_to_each(self, runs: Sequence[RunRow]) -> Iterator[tuple[RunRow, dict[str, _Record]]]:
        """Each run, oldest version first, with how its suite's scenarios stood then."""
        now: dict[str, dict[str, _Record]] = {name: {} for name in self._linked}
        unrenamed = self._fingerprints_before_renames()
        carried = self._carried_drops()
        earliest = min(map(self.moment, runs))
        upcoming = self._entries[::-1]
        for run in sorted(runs, key=self.moment):
            while upcoming and upcoming[-1].moment <= self.moment(run):
                entry = upcoming.pop()
                # Taken out and put back, so that the keys stay in the order of their last entries.
                last = now[entry.suite].pop(entry.key, None)
                if last and entry.kind == "amended":
                    gap = last.gap
                else:
                    gap = _gap(carried.get(entry, entry))
                content = unrenamed.get(entry.fingerprint, entry.fingerprint)
                present = self._present_key(entry)
                drop, restore = (last.drop, last.restore) if last else (None, None)
                if entry.kind == "drop":
                    drop = carried.get(entry, entry)
                elif entry.kind == "restore" and drop and entry.moment > earliest:
                    was = unrenamed.get(drop.fingerprint, drop.fingerprint)
                    before = self._last_result(present, drop.moment)
                    restore = Restore(entry.moment, drop.version, entry.version, was, before)
                now[entry.suite][entry.key] = _Record(
                    present, entry.state, gap, content, entry.needs, drop, restore
                )
            records = now[run.suite].values()
            by_key = {one.present: one for one in records if one.state == "removed"}
            yield run, by_key | {one.present: one for one in records if one.state != "removed"}

    def tallies(self, run: RunRow) -> dict[str, Tally]:
        """The run's results under present keys."""
        if run in self._tallies:
            return self._tallies[run]
        then = self._unsaved.get(run) or read_tallies(self._store, run)
        moved = then.keys() & self._linked[run.suite] if run.suite == self._suite else set(then)
        now = {key: tally for key, tally in then.items() if key not in moved}
        for key in moved:
            present = self._key_here(run.suite, key, self.moment(run))
            now[present] = then[key].plus(now.get(present, Tally()))
        return self._tallies.setdefault(run, now)

    def _last_result(self, key: str, before: int) -> tuple[RunRow, Tally] | None:
        for run in self._newest_first:
            if self.moment(run) < before and any(tally := self.tallies(run).get(key, Tally())):
                return run, tally
        return None

    @cached_property
    def _lives(self) -> dict[tuple[str, str], list[PastEntry]]:
        """The entries of each key that a link leads to or from."""
        lives: dict[tuple[str, str], list[PastEntry]] = {
            end: [] for link in self._lineage.links for end in (link.old, link.new)
        }
        for entry in self._entries if lives else ():
            lives.get((entry.suite, entry.key), []).append(entry)
        return lives

    def _carried_drops(self) -> dict[PastEntry, PastEntry]:
        """Renaming a dropped key drops the new one too. This maps that drop to the real one."""
        carried: dict[PastEntry, PastEntry] = {}
        for link in self._lineage.links:
            old = [
                e for e in self._lives[link.old] if e.moment < link.moment and e.kind != "amended"
            ]
            for entry in self._lives[link.new]:
                if entry.moment == link.moment and old and entry.kind == old[-1].kind == "drop":
                    carried[entry] = carried.get(old[-1], old[-1])
        return carried

    def _fingerprints_before_renames(self) -> dict[str, str]:
        """A new key changes a scenario's fingerprint, but is no edit of it."""
        before: dict[str, str] = {}
        for link in self._lineage.links:
            # A link may be recorded some versions after the new key arrived.
            old = [entry for entry in self._lives[link.old] if entry.moment <= link.moment]
            arrivals = (entry for entry in self._lives[link.new] if entry.kind in ARRIVALS)
            new = [entry for entry in arrivals if entry.moment <= link.moment]
            if old and new and self._differ_only_by_key(old[-1], new[-1]):
                before[new[-1].fingerprint] = before.get(old[-1].fingerprint, old[-1].fingerprint)
        return before

    def _differ_only_by_key(self, old: PastEntry, new: PastEntry) -> bool:
        """A key may also be linked to a scenario that was rewritten."""
        names = {old.key, old.name, new.key, new.name}
        with self._reader.trusting_content(new.key):
            texts = [self._reader.text(one.content) for one in (old, new)]
            before, after = (_without(names, parse_json(text)) for text in texts)
        return bool(before == after)

    def moment(self, run: RunRow) -> int:
        return int(self._moments[run.suite, run.version])

    def _present_key(self, entry: PastEntry) -> str:
        if entry.suite == self._suite and entry.key not in self._linked[entry.suite]:
            return entry.key
        return self._key_here(entry.suite, entry.key, entry.moment)

    def _key_here(self, suite: str, key: str, moment: int) -> str:
        """The last key that the scenario had in the suite that is being lined up."""
        path = self._lineage.onward(suite, key, moment)
        here = [step.key for step in path if step.suite == self._suite]
        return here[-1] if here else ":".join(path[-1])

    def _arrival(self, entry: PastEntry) -> Gap:
        if entry.suite != self._suite:
            return Gap("not_added", f"it was in {code(entry.suite)}")
        return Gap("not_added", f"not added until version {entry.version}")


def _without(names: set[str], value: Json) -> Json:
    """A case without the fields that hold one of `names`, wherever its dialect keeps them."""
    if not isinstance(value, dict):
        return value
    fields = {field: _without(names, inner) for field, inner in value.items()}
    return {field: kept for field, kept in fields.items() if kept != {} and str(kept) not in names}


def _gap(entry: PastEntry) -> Gap:
    if entry.state == "live":
        return NOT_RUN
    why = f"{entry.state} in version {entry.version}"
    return Gap(entry.state, f"{why}: {entry.reason}" if entry.reason else why)
