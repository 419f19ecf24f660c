"""One key's life, and its content at any point of it."""

from bisect import bisect_right
from pathlib import Path

from pydantic import Field

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import writing
from scenario_ledger.model import Content, Gate, Json, Kind, Proof, Record, State
from scenario_ledger.results import Result, StoredNeeds
from scenario_ledger.store.audits import entries_of_scenario
from scenario_ledger.store.location import StrPath, find_ledger
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.runs import runs_of_key
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import WhichSuite, suite_of_key, version_number
from scenario_ledger.store.timeline import SuiteKey, former_keys, present_key
from scenario_ledger.suites.scenario_folder import with_code, write_folder
from scenario_ledger.suites.syntax.placement import notes_of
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
    suite: str = ""
    key: str = ""


class HistoryRun(Result):
    """How the scenario did in one run. `trials` are those that ran."""

    run: str
    label: str | None
    suite: str
    key: str
    version: int
    started_at: str | None
    outcome: str
    trials: int
    passed: int
    after_entries: int  # how many of the history's entries come before it


class KeyInSuite(Result):
    suite: str
    key: str


class History(Result):
    """`entries` and `runs` include those under the keys that the scenario `formerly` had."""

    suite: str
    key: str
    number: int
    state: State
    entries: list[HistoryEntry]
    formerly: list[KeyInSuite] = Field(default_factory=list)
    continued_as: KeyInSuite | None = None
    runs: list[HistoryRun] = Field(default_factory=list)


def history(key: str, *, suite: WhichSuite | None = None, ledger: StrPath | None = None) -> History:
    """Every revision, event and run of a key, in order. Without `suite`, in the one that has it."""
    with read_ledger(find_ledger(ledger, suite)) as store:
        return history_of(SuiteReader(store, suite_of_key(store, key, suite).suite), key)


def history_of(reader: SuiteReader, key: str) -> History:
    store, record, here = reader.store, _record(reader, key), SuiteKey(reader.suite, key)
    formerly = dict.fromkeys(SuiteKey(it.old_suite, it.old_key) for it in former_keys(store, *here))
    now, rows = present_key(store, *here), entries_of_scenario(store, *here)
    moments = [row["version_seq"] for row in rows]
    return History(
        suite=reader.suite,
        key=key,
        number=record.number,
        state=record.state,
        entries=[HistoryEntry(**row) for row in rows],
        formerly=[KeyInSuite(**old._asdict()) for old in formerly if old != here],
        continued_as=None if now == here else KeyInSuite(**now._asdict()),
        runs=[
            HistoryRun(
                **ran.run._asdict(),
                key=ran.key,
                outcome=ran.outcome,
                trials=ran.trials,
                passed=ran.passed,
                after_entries=bisect_right(moments, ran.moment),
            )
            for ran in runs_of_key(store, *here)
        ],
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

    A case in code is its source text.
    With `folder`, all the files of a folder scenario are also written to that new folder.
    """
    with read_ledger(find_ledger(ledger, suite)) as store:
        head = suite_of_key(store, key, suite)
        reader = SuiteReader(store, head.suite)
        record = _record(reader, key)
        version = head.version if at is None else version_number(head, at)
        entry = reader.entries_at(version, only=key).get(key)
        if entry is None:
            raise CannotRun("version_not_found", f"{code(key)} was added after version {version}.")
        with reader.trusting_content(key):
            content = reader.content(record) if at is None else reader.content_of(entry.digests)
            if folder is not None:
                _unpack(key, content, Path(folder))
            notes = notes_of(content.placement)
            return notes["source"] if notes.get("syntax") == "code" else with_code(content)


def _record(reader: SuiteReader, key: str) -> Record:
    if record := reader.records(key).get(key):
        return record
    raise unknown_key(key, reader.suite, reader.records())


def _unpack(key: str, content: Content, folder: Path) -> None:
    if content.files is None:
        raise CannotRun("not_a_harness", f"{code(key)} is one JSON document, with no folder.")
    with writing(folder):
        write_folder(folder, content)
