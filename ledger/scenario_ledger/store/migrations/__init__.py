"""Bringing a ledger to the present format. A released format's SQL file is never edited."""

import re
import sqlite3
from collections.abc import Iterator

from scenario_ledger.store import schema

_DERIVED = ("view", "trigger")


def migrate(connection: sqlite3.Connection, start: int) -> None:
    """Migrate from format `start`, or from 0 for a new file, inside the caller's transaction."""
    import sqlite_utils  # slow to load, and rarely needed

    migrations = sqlite_utils.Migrations("scenario-ledger")

    @migrations()
    def format_1(database: sqlite_utils.Database) -> None:
        if start < 1:
            _run(connection, schema.migration_sql(1))
            database.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")

    @migrations()
    def format_2(database: sqlite_utils.Database) -> None:
        _replace_tables(connection, schema.migration_sql(2))

    migrations.apply(
        sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    )
    connection.execute(f"PRAGMA user_version = {schema.FORMAT}")


def _replace_tables(connection: sqlite3.Connection, script: str) -> None:
    """Views and triggers hold no data, so they are made anew from schema.sql."""
    ours, present = schema.expected_objects(1), schema.expected_objects(schema.FORMAT)
    _make_way(connection, {name for _, name in present} - {name for _, name in ours})
    before = schema.objects_in(connection)
    for kind, name in before.keys() & ours.keys():
        if kind in _DERIVED:
            connection.execute(f"DROP {kind} {name}")
    _run(connection, script)
    lost = before.keys() - schema.objects_in(connection).keys() - ours.keys()
    auditors_indexes = [before[kind, name] for kind, name in sorted(lost) if kind == "index"]
    derived = [sql for (kind, _), sql in present.items() if kind in _DERIVED]
    for statement in (*auditors_indexes, *derived):
        connection.execute(statement)


def _make_way(connection: sqlite3.Connection, names: set[str]) -> None:
    """An auditor's own table or view that has a new name, such as `runs`, becomes `own_runs`."""
    for (kind, name), sql in schema.objects_in(connection).items():
        if name.lower() in names and kind == "table":
            connection.execute(f"ALTER TABLE {name} RENAME TO own_{name}")
        elif name.lower() in names and kind == "view":
            connection.execute(f"DROP VIEW {name}")
            connection.execute(re.sub(rf"\b{name}\b", f"own_{name}", sql, count=1))


def _run(connection: sqlite3.Connection, script: str) -> None:
    # executescript would commit the transaction that makes a migration all or nothing.
    for statement in _statements(script):
        connection.execute(statement)


def _statements(script: str) -> Iterator[str]:
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
