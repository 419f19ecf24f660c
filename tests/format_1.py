"""Ledgers as format 1 wrote them, for tests of the upgrade."""

import hashlib
import json
import sqlite3
from contextlib import closing

from scenario_ledger.store.schema import APPLICATION_ID, migration_sql
from support import LEDGER, query

TABLES = ("contents", "capability_changes", "scenario_keys", "entries")


def downgrade():
    """Write the ledger anew in format 1. Equal histories get equal hashes."""
    rows = {t: query(f"SELECT * FROM {t} ORDER BY seq") for t in (*TABLES, "versions")}
    rows["entries"] = [row[:-1] for row in rows["entries"]]
    LEDGER.unlink()
    with closing(sqlite3.connect(LEDGER)) as connection, connection:
        connection.executescript(
            f"{migration_sql(1)}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1"
        )
        previous = ""
        for version in rows["versions"]:
            own = [[row for row in rows[table] if row[1:3] == version[1:3]] for table in TABLES]
            heading = [*version[:12], previous]
            sealed = [heading, [row[:-1] for row in own[0]], *own[1:]]
            previous = hashlib.sha256(
                json.dumps(sealed, separators=(",", ":")).encode()
            ).hexdigest()
            for table, written in (
                *zip(TABLES, own, strict=True),
                ("versions", [[*heading, previous]]),
            ):
                for row in written:
                    marks = ", ".join("?" * len(row))
                    connection.execute(f"INSERT INTO {table} VALUES ({marks})", row)
    return previous
