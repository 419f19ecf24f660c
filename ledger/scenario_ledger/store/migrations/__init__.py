"""Bringing a ledger to the present format. Each released format's whole schema is kept here.

So far every format has only added tables, and columns with defaults. So a migration is the
difference between two schemas: what changed is made anew, and a table keeps its rows.
"""

import re
import sqlite3

from scenario_ledger.store import schema


def migrate(connection: sqlite3.Connection, start: int) -> None:
    """Migrate from format `start`, or from 0 for a new file, inside the caller's transaction."""
    present = schema.expected_objects(schema.FORMAT)
    if start:
        _clear_the_way(connection, schema.expected_objects(start), present)
    found = schema.objects_in(connection)
    for (kind, name), sql in present.items():
        # A table that a damaged file has lost must not come back empty.
        is_lost = start and kind == "table" and (kind, name) in schema.expected_objects(start)
        if (kind, name) not in found and not is_lost:
            connection.execute(sql)
    connection.execute(f"PRAGMA application_id = {schema.APPLICATION_ID}")
    connection.execute(f"PRAGMA user_version = {schema.FORMAT}")


def _clear_the_way(
    connection: sqlite3.Connection, old: schema.Objects, present: schema.Objects
) -> None:
    _rename_auditors_own(connection, {name for _, name in present} - {name for _, name in old})
    found = schema.objects_in(connection)
    for kind, name in found.keys() & old.keys():
        if kind in ("view", "trigger"):  # they hold no data
            connection.execute(f"DROP {kind} {name}")
    for (kind, name), sql in old.items():
        if kind == "table" and not schema.is_same(sql, present[kind, name]):
            _rebuild_table(connection, name, present[kind, name])
    for kind, name in sorted(found.keys() - schema.objects_in(connection).keys() - old.keys()):
        if kind == "index":  # an auditor's own, on a table that was rebuilt
            connection.execute(found[kind, name])


def _rebuild_table(connection: sqlite3.Connection, table: str, sql: str) -> None:
    """SQLite cannot alter a CHECK, and renaming a table would rewrite others' references to it."""
    import sqlite_utils  # slow to load, and rarely needed

    database = sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    columns = ", ".join(database.table(table).columns_dict)
    for statement in (
        f"CREATE TEMP TABLE old_rows AS SELECT {columns} FROM {table}",
        f"DROP TABLE {table}",
        sql,
        f"INSERT INTO {table} ({columns}) SELECT * FROM old_rows",
        "DROP TABLE old_rows",
    ):
        connection.execute(statement)


def _rename_auditors_own(connection: sqlite3.Connection, names: set[str]) -> None:
    """An auditor's own table or view that has a new name, such as `runs`, becomes `own_runs`."""
    for (kind, name), sql in schema.objects_in(connection).items():
        if name.lower() in names and kind == "table":
            connection.execute(f"ALTER TABLE {name} RENAME TO own_{name}")
        elif name.lower() in names and kind == "view":
            connection.execute(f"DROP VIEW {name}")
            connection.execute(re.sub(rf"\b{name}\b", f"own_{name}", sql, count=1))
