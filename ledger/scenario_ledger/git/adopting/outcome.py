"""What an adoption found: what was lost, and what can come back."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from scenario_ledger.git.adopting.observed import REUSED
from scenario_ledger.git.adopting.recorder import Recorder
from scenario_ledger.model import Capabilities, Entry, Needs, Record, merge_needs, needs_of
from scenario_ledger.results import Lookalike, Result
from scenario_ledger.rules.lookalikes import Specimen, background, find_rewrites
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.recalled import document_of
from scenario_ledger.wording import code, listed


class RemovedInCommit(Result):
    """`commit` is None for a change that is not committed yet."""

    key: str
    reason: str
    commit: str | None


class DroppedInCommit(RemovedInCommit):
    missing: Needs


class SkippedCommit(Result):
    commit: str
    why: str


class AdoptResult(Result):
    """`dropped` and `removed` are those still gone. `pending` can come back with today's tools."""

    suite: str
    versions: int
    first_commit: str | None  # where the record begins
    live: int
    dropped: list[DroppedInCommit]
    removed: list[RemovedInCommit]
    pending: list[str]
    lookalikes: list[Lookalike]
    skipped_commits: list[SkippedCommit] = Field(default_factory=list)
    warnings: list[str]
    settings: str | None = None  # the settings file, if this wrote one
    # The commands that would make git show the ledger's changes as text.
    readable_diff: list[str] = Field(default_factory=list)
    ledger: str
    ledger_created: bool = False
    dry_run: bool = False


class Losses:
    def __init__(self) -> None:
        self._gone: dict[str, RemovedInCommit] = {}
        self._overwritten: list[tuple[RemovedInCommit, str | None]] = []
        self._late: set[str] = set()  # keys that were added once some other had gone

    def note(self, entries: list[Entry], commit: str | None) -> None:
        for kind, subject, missing, reason, *_ in entries:
            key, why = subject.key, reason or ""
            if kind == "drop" and missing:
                self._gone[key] = DroppedInCommit(
                    key=key, reason=why, commit=commit, missing=missing
                )
            elif kind == "removed":
                self._gone.setdefault(key, RemovedInCommit(key=key, reason=why, commit=commit))
            elif (was := self._gone.pop(key, None)) and reason == REUSED:
                self._overwritten.append((was, commit))
        if self._gone:
            self._late |= {entry.subject.key for entry in entries if entry.kind == "added"}

    def result(
        self, recorder: Recorder, place: Place, today: Capabilities, provided: frozenset[str]
    ) -> AdoptResult:
        dropped = [gone for gone in self._gone.values() if isinstance(gone, DroppedInCommit)]
        removed = [gone for gone in self._gone.values() if not isinstance(gone, DroppedInCommit)]
        removed += (
            RemovedInCommit(key=was.key, reason=f"{was.reason}; later {REUSED}", commit=was.commit)
            for was, _ in self._overwritten
        )
        return AdoptResult(
            suite=recorder.reader.suite,
            versions=recorder.versions,
            first_commit=recorder.first_commit,
            live=len(place.scenarios),
            dropped=dropped,
            removed=removed,
            pending=recorder.reader.pending_restores(),
            lookalikes=self._rewrites(recorder),
            warnings=[
                *self._reuses(),
                *_lacking(place, today, provided, recorder.reader.missing()),
            ],
            ledger=str(recorder.reader.store.path),
        )

    def _reuses(self) -> Iterator[str]:
        for was, commit in self._overwritten:
            yield (
                f"The key {code(was.key)} was reused for a different scenario"
                f"{f' in commit {commit[:12]}' if commit else ''}, so its history mixes the two. "
                "`show --at VERSION` prints the earlier one."
            )

    def _rewrites(self, recorder: Recorder) -> list[Lookalike]:
        def specimens(records: Iterable[Record]) -> Iterator[Specimen]:
            for record in records:
                document = document_of(recorder.reader.content(record))
                yield Specimen(record.key, record.name, record.needs, document)

        live = [record for record in recorder.records.values() if record.state == "live"]
        new = [record for record in live if record.key in self._late]
        if not (new and self._gone):
            return []
        others = [record for record in live if record.key not in self._late]
        gone = [recorder.records[key] for key in self._gone]
        found = find_rewrites(*map(specimens, (new, gone, background(others))))
        return [Lookalike(key=key, dropped_key=old) for key, old in found.items()]


def _lacking(
    place: Place, today: Capabilities, provided: frozenset[str], missing: Needs
) -> Iterator[str]:
    absent = today.absent(merge_needs(scenario.needs for scenario in place.scenarios.values()))
    absent = needs_of(set(absent.tools) - provided, absent.sub_goals)
    lost = absent & missing
    known = [*lost.tools, *lost.sub_goals]
    if known:
        yield f"Live scenarios need {listed(known)}, which the agent lost. A rebuild drops them."
    if unknown := [name for name in (*absent.tools, *absent.sub_goals) if name not in known]:
        yield (
            f"Live scenarios need {listed(unknown)}, which no tool list has had. If that is really "
            "gone, `rebuild --drop-unknown` drops them."
        )
