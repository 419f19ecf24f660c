"""Creating the schema, and comparing a ledger's with the expected one."""

import re
import sqlite3
from collections.abc import Container, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path

from scenario_ledger.wording import code

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"ScLg")
_KINDS = ("table", "index", "view", "trigger")


def schema_sql() -> str:
    # A wheel carries the file inside the package; an editable install reads the project's own.
    package = Path(__file__).parents[1]
    packaged = package / "schema.sql"
    return (packaged if packaged.exists() else package.parents[1] / "schema.sql").read_text("utf-8")


def migrate(connection: sqlite3.Connection) -> None:
    """Bring the file to the present format, inside the caller's write transaction."""
    import sqlite_utils  # slow to load, and needed once in a ledger's life

    migrations = sqlite_utils.Migrations("scenario-ledger")

    @migrations()
    def format_1(database: sqlite_utils.Database) -> None:
        for statement in _statements(schema_sql()):
            database.execute(statement)
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute("PRAGMA user_version = 1")

    migrations.apply(
        sqlite_utils.Database(connection, recursive_triggers=False, execute_plugins=False)
    )


def _statements(script: str) -> Iterator[str]:
    # executescript would commit the transaction that keeps two first writers apart.
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


def schema_damage(connection: sqlite3.Connection, kinds: Container[str] = _KINDS) -> str | None:
    """The first difference that matters. An auditor's own views, indexes and tables do not."""
    found, expected = (
        {(kind, name): sql for (kind, name), sql in objects.items() if kind in kinds}
        for objects in (_objects(connection), _expected_objects())
    )
    for (kind, name), sql in expected.items():
        if (kind, name) not in found:
            return f"{kind} {code(name)} is missing"
        if found[kind, name] != sql and _tokens(found[kind, name]) != _tokens(sql):
            return f"{kind} {code(name)} is altered"
    for kind, name in found:
        if kind == "trigger" and (kind, name) not in expected:
            return f"trigger {code(name)} does not belong to the schema"
    return None


@cache
def _expected_objects() -> dict[tuple[str, str], str]:
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(schema_sql())
        return _objects(model)


def _objects(connection: sqlite3.Connection) -> dict[tuple[str, str], str]:
    rows = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {(kind, name): sql for kind, name, sql in rows}


def _tokens(sql: str) -> list[str]:
    """Without comments and spacing, which a release may change without a migration."""
    return [token for token in re.findall(r"--.*|('[^']*'|\w+|\S)", sql) if token]
