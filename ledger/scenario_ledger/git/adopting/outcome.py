"""What the commits did to a suite: what was lost, and which could not be read."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from scenario_ledger.model import Needs, Record
from scenario_ledger.results import LikelyRename, Lookalike, Result
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.lookalikes import Specimen, background, find_rewrites
from scenario_ledger.rules.observed import REUSED
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.stored import document_of
from scenario_ledger.wording import code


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
    path: str = ""  # the suite's
    keeps_dropped: bool = False
    stale: list[str] = Field(default_factory=list)  # the dropped keys that are still in the suite
    likely_renames: list[LikelyRename] = Field(default_factory=list)


class RecordResult(Result):
    """`versions` counts the new ones. `commit` is the last of the main line that was read."""

    versions: int
    commit: str | None
    skipped_commits: list[SkippedCommit]
    warnings: list[str]
    ledger: str
    ledger_created: bool
    dry_run: bool


class Outcome:
    def __init__(self) -> None:
        self.versions = 0
        self.first_commit: str | None = None
        self.skipped: list[SkippedCommit] = []
        self._gone: dict[str, RemovedInCommit] = {}
        self._overwritten: list[tuple[RemovedInCommit, str | None]] = []
        self._late: set[str] = set()  # keys that were added once some other had gone

    def note(self, decision: Decision, commit: str | None) -> None:
        self.versions += 1
        self.first_commit = self.first_commit or commit
        for kind, subject, missing, reason, *_ in decision.entries:
            key, why = subject.key, reason or ""
            if key in decision.renamed or key in decision.went_to:
                self._gone.pop(key, None)
            elif kind == "drop" and missing:
                self._gone[key] = DroppedInCommit(
                    key=key, reason=why, commit=commit, missing=missing
                )
            elif kind == "removed":
                self._gone.setdefault(key, RemovedInCommit(key=key, reason=why, commit=commit))
            elif kind in ("restore", "returned"):
                was = self._gone.pop(key, None)
                if was and reason == REUSED:
                    self._overwritten.append((was, commit))
        if self._gone:
            self._late.update(decision.keys("added"))

    def dropped(self) -> list[DroppedInCommit]:
        return [gone for gone in self._gone.values() if isinstance(gone, DroppedInCommit)]

    def removed(self) -> list[RemovedInCommit]:
        return [gone for gone in self._gone.values() if not isinstance(gone, DroppedInCommit)] + [
            RemovedInCommit(key=was.key, reason=f"{was.reason}; later {REUSED}", commit=was.commit)
            for was, _ in self._overwritten
        ]

    def reused_keys(self) -> Iterator[str]:
        for was, commit in self._overwritten:
            yield (
                f"The key {code(was.key)} was reused for a different scenario"
                f"{f' in commit {commit[:12]}' if commit else ''}, so its history mixes the two. "
                "`show --at VERSION` prints the earlier one."
            )

    def rewrites(self, reader: SuiteReader) -> list[Lookalike]:
        def specimens(records: Iterable[Record]) -> Iterator[Specimen]:
            for record in records:
                document = document_of(reader.content(record))
                yield Specimen(record.key, record.name, record.needs, document)

        records = reader.records()
        live = [record for record in records.values() if record.state == "live"]
        new = [record for record in live if record.key in self._late]
        if not (new and self._gone):
            return []
        others = [record for record in live if record.key not in self._late]
        gone = [records[key] for key in self._gone]
        found = find_rewrites(*map(specimens, (new, gone, background(others))))
        return [Lookalike(key=key, dropped_key=old) for key, old in found.items()]
