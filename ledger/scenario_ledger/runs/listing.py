"""The runs that a ledger holds."""

from scenario_ledger.results import Result
from scenario_ledger.store.connection import Store
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.runs import RunRow, count_outcomes, read_runs
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite


class Run(Result):
    """The numbers count trials, and `failed` includes errors. `source` is the file's format."""

    run: str
    suite: str
    version: int
    label: str | None
    source: str
    started_at: str | None
    imported_at: str
    results: int
    passed: int
    failed: int
    skipped: int


def list_runs(*, suite: WhichSuite | None = None, ledger: StrPath | None = None) -> list[Run]:
    """The runs of every suite, or of one, in the order they were imported."""
    with read_ledger(find_ledger(ledger, suite)) as store:
        name = None if suite is None else choose_suite(store, suite).suite
        return [described(store, run) for run in read_runs(store, name)]


def described(store: Store, run: RunRow) -> Run:
    counts = count_outcomes(store, run)
    return Run(
        **run._asdict(),
        results=counts.total(),
        passed=counts["pass"],
        failed=counts["fail"] + counts["error"],
        skipped=counts["skip"],
    )
