"""One key's life, and its content at any point of it."""

from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import writing
from scenario_ledger.model import Content, Gate, Json, Kind, Proof, Record, State
from scenario_ledger.results import Result, StoredNeeds
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.models import KeyHistory
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, version_number
from scenario_ledger.suites.scenario_folder import with_code, write_folder
from scenario_ledger.wording import code, unknown_key


class HistoryEntry(Result):
    """`mended` marks a restore or return whose content is not what the key left with."""

    version: int
    kind: Kind
    name: str
    agent_version: str | None
    reason: str | None
    needs: StoredNeeds
    missing: StoredNeeds | None
    proof: Proof | None
    gate: Gate | None
    mended: bool
    author: str
    recorded_at: str


class History(Result):
    suite: str
    key: str
    number: int
    state: State
    entries: list[HistoryEntry]


def history(key: str, *, suite: WhichSuite | None = None, ledger: StrPath | None = None) -> History:
    """Every revision and event of a key, in order."""
    with read_ledger(ledger) as store:
        return history_of(SuiteReader(store, choose_suite(store, suite).suite), key)


def history_of(reader: SuiteReader, key: str) -> History:
    record = _record(reader, key)
    of_key = (KeyHistory.suite == reader.suite) & (KeyHistory.key == key)
    rows = reader.store.dicts(KeyHistory.select().where(of_key).order_by(KeyHistory.seq))
    entries = [
        HistoryEntry(
            **row,
            mended=row["kind"] in ("restore", "returned")
            and row["fingerprint"] != before["fingerprint"],
        )
        for before, row in zip([rows[0], *rows], rows, strict=False)
    ]
    return History(
        suite=reader.suite, key=key, number=record.number, state=record.state, entries=entries
    )


def show(
    key: str,
    *,
    at: int | str | None = None,
    folder: StrPath | None = None,
    suite: WhichSuite | None = None,
    ledger: StrPath | None = None,
) -> Json:
    """A scenario as `restore` takes it: its last content, or its last as of version `at`.

    With `folder`, all the files of a folder scenario are also written to that new folder.
    """
    with read_ledger(ledger) as store:
        head = choose_suite(store, suite)
        reader = SuiteReader(store, head.suite)
        _record(reader, key)
        version = head.version if at is None else version_number(head, at)
        entry = reader.entries_at(version, only=key).get(key)
        if entry is None:
            raise CannotRun("version_not_found", f"{code(key)} was added after version {version}.")
        with reader.trusting_content(key):
            content = reader.content_of(entry.digests)
            if folder is not None:
                _unpack(key, content, Path(folder))
            return with_code(content)


def _record(reader: SuiteReader, key: str) -> Record:
    if record := reader.records(key).get(key):
        return record
    raise unknown_key(key, reader.suite, reader.records())


def _unpack(key: str, content: Content, folder: Path) -> None:
    if content.files is None:
        raise CannotRun("not_a_harness", f"{code(key)} is one JSON document, with no folder.")
    with writing(folder):
        write_folder(folder, content)
