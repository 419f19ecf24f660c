"""Each format's schema, and how a ledger's differs from it."""

import re
import sqlite3
from collections.abc import Container
from contextlib import closing
from functools import cache
from pathlib import Path

from scenario_ledger.wording import code

FORMAT = 3
APPLICATION_ID = int.from_bytes(b"ScLg")
KINDS = ("table", "index", "view", "trigger")

Objects = dict[tuple[str, str], str]  # each one's SQL, by kind and name


def schema_sql() -> str:
    # A wheel carries the file inside the package; an editable install reads the project's own.
    package = Path(__file__).parents[1]
    packaged = package / "schema.sql"
    return (packaged if packaged.exists() else package.parents[1] / "schema.sql").read_text("utf-8")


def migration_sql(format: int) -> str:
    """The whole schema of an earlier format."""
    return (Path(__file__).with_name("migrations") / f"format_{format}.sql").read_text("utf-8")


def schema_damage(found: Objects, format: int, kinds: Container[str] = KINDS) -> str | None:
    """The first difference that matters. An auditor's own views, indexes and tables do not."""
    expected = expected_objects(format)
    for (kind, name), sql in expected.items():
        if kind not in kinds:
            continue
        if (kind, name) not in found:
            return f"{kind} {code(name)} is missing"
        if not is_same(found[kind, name], sql):
            return f"{kind} {code(name)} is altered"
    for kind, name in found:
        if kind == "trigger" and kind in kinds and (kind, name) not in expected:
            return f"trigger {code(name)} does not belong to the schema"
    return None


@cache
def expected_objects(format: int) -> Objects:
    with closing(sqlite3.connect(":memory:")) as model:
        model.executescript(schema_sql() if format == FORMAT else migration_sql(format))
        return objects_in(model)


def objects_in(connection: sqlite3.Connection) -> Objects:
    rows = connection.execute("SELECT type, name, sql FROM sqlite_master WHERE sql IS NOT NULL")
    return {(kind, name): sql for kind, name, sql in rows}


def is_same(one: str, other: str) -> bool:
    """Comments and spacing do not count: a release may change them without a migration."""
    return one == other or _tokens(one) == _tokens(other)


def _tokens(sql: str) -> list[str]:
    return [token for token in re.findall(r"--.*|('[^']*'|\w+|\S)", sql) if token]
