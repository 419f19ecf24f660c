"""schema.sql from a plain connection, where no Python code is there to help."""

import re
import sqlite3
from contextlib import closing

import pytest

from scenario_ledger.audit.history import history_of
from scenario_ledger.audit.key_check import check_key
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.suites import choose_suite
from support import LEDGER, fails, query, without

TABLES = [
    "versions", "contents", "capability_changes", "scenario_keys", "entries", "write_plans",
    "receipts",
]  # fmt: skip


@pytest.fixture(autouse=True)
def story(project):
    """Version 2: `find` is live, `quote` removed, `small` and `big` dropped."""
    project.delete("quote")
    project.rebuild(without("discount"))


def copy_last(table, verb="INSERT", **changes):
    columns = [name for (name,) in query("SELECT name FROM pragma_table_info(?)", table)]
    values = ", ".join(str(changes.get(name, name)) for name in columns)
    query(f"{verb} INTO {table} SELECT {values} FROM {table} ORDER BY seq DESC LIMIT 1")


def refused(message="append-only"):
    return pytest.raises(sqlite3.IntegrityError, match=message)


@pytest.mark.parametrize("table", TABLES)
def test_no_row_can_be_updated_deleted_replaced_or_back_dated(table):
    before = query(f"SELECT * FROM {table}")
    for attempt in (
        lambda: query(f"UPDATE {table} SET version = 9"),
        lambda: query(f"DELETE FROM {table}"),
        lambda: copy_last(table, "REPLACE", version=3),
        lambda: copy_last(table, seq=0, version=3),
    ):
        with refused():
            attempt()
    assert query(f"SELECT * FROM {table}") == before


@pytest.mark.parametrize(
    "row",
    [
        "links VALUES (1, 'suite.json', 3, 'find', 'suite.json', 'quote')",
        "name_changes VALUES (1, 'suite.json', 3, 'tool', NULL, 'a', 'b')",
        "misfit_changes VALUES (1, 'suite.json', 3, 'find', 'why')",
        "origins VALUES (1, 'suite.json', 3, 'hash', NULL)",
        "imported_runs VALUES (1, 'id', 'digest', 'suite.json', 2, NULL, 'csv', NULL, NULL, '', 2)",
        "imported_results VALUES (1, 1, 'find', 0, 'pass', NULL, NULL)",
    ],
)
def test_the_tables_of_format_2_are_append_only_too(row):
    table = row.split()[0]
    query(f"INSERT INTO {row}")
    for statement in (f"UPDATE {table} SET seq = 9", f"DELETE FROM {table}", f"REPLACE INTO {row}"):
        with refused():
            query(statement)
    with refused():
        copy_last(table, seq="seq + 1", version=2, run_seq=0)


@pytest.mark.parametrize(
    ("table", "changes"),
    [
        ("versions", {"previous_hash": "hash"}),
        ("contents", {"version": 3}),
        ("scenario_keys", {"version": 3, "number": "number + 1"}),
        ("scenario_keys", {"version": 3, "key": "'new'"}),
    ],
)
def test_no_row_can_be_replaced_through_a_unique_column(table, changes):
    with refused():
        copy_last(table, "REPLACE", seq="seq + 1", **changes)


@pytest.mark.parametrize(
    ("table", "changes"),
    [
        ("contents", {"digest": "'new'"}),
        ("capability_changes", {}),
        ("scenario_keys", {"key": "'new'", "number": "number + 1"}),
        ("entries", {"key": "'find'", "kind": "'drop'"}),
    ],
)
def test_only_an_unsealed_version_takes_rows(table, changes):
    with refused():
        copy_last(table, seq="seq + 1", version=2, **changes)
    copy_last(table, seq="seq + 1", version=3, **changes)


@pytest.mark.parametrize(
    ("key", "legal"),
    [
        ("find", {"changed", "removed", "drop"}),
        ("small", {"restore", "restore_failed", "removed", "amended"}),
        ("quote", {"returned"}),
        ("unnumbered", set()),
    ],
)
def test_only_legal_transitions_are_accepted(key, legal):
    kinds = [
        "added",
        "changed",
        "amended",
        "removed",
        "returned",
        "drop",
        "restore",
        "restore_failed",
        "other",
    ]
    original, accepted = LEDGER.read_bytes(), set()
    for kind in kinds:
        try:
            copy_last("entries", seq="seq + 1", version=3, key=repr(key), kind=repr(kind))
            accepted.add(kind)
        except sqlite3.IntegrityError:
            continue
        LEDGER.write_bytes(original)
    assert accepted == legal


def test_a_row_slipped_in_ahead_of_a_version_is_never_sealed(project):
    copy_last("entries", seq="seq + 1", version=3, key="'find'", kind="'drop'")
    with fails("ledger_damaged", "belongs to no version"):
        project.rebuild()


def test_the_file_is_whole_without_a_side_file():
    assert query("PRAGMA journal_mode") == [("delete",)]


def test_a_key_look_up_and_a_history_scan_no_table():
    statements = []
    with read_ledger(LEDGER) as store:
        store.connection.set_trace_callback(statements.append)
        head = choose_suite(store, None)
        reader = SuiteReader(store, head.suite)
        assert check_key(reader, head, "Small").code == "scenario_key_retired"
        assert len(history_of(reader, "small").entries) == 2
        store.connection.set_trace_callback(None)
    with closing(sqlite3.connect(LEDGER)) as plain:
        plans = [
            step
            for statement in statements
            if statement.lstrip().startswith(("SELECT", "WITH"))
            for *_, step in plain.execute(f"EXPLAIN QUERY PLAN {statement}")
        ]
    # The timeline's own few rows, and the links that it walks back along, are no table.
    worked_out = r"SCAN (\S+ VIRTUAL TABLE|CONSTANT ROW|\(subquery-\d+\)|step$|back$)"
    scans = [step for step in plans if step.startswith("SCAN") and not re.match(worked_out, step)]
    by_suite_alone = [step for step in plans if "(suite=?)" in step and "versions" not in step]
    assert len(plans) > 10
    assert scans == by_suite_alone == []
