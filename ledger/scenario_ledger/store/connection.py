"""Opening a ledger, and the transactions that guard it."""

import sqlite3
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, Self

import peewee

from scenario_ledger.errors import CannotRun
from scenario_ledger.repository.unmerged import refuse_during_merge
from scenario_ledger.store import schema
from scenario_ledger.store.failures import (
    BUSY_SECONDS,
    GO_BACK,
    OLDEST_SQLITE,
    Damaged,
    how_to_repair,
    not_a_ledger,
    size_warnings,
    sqlite_too_old,
    too_new,
    translated,
    upgraded,
)
from scenario_ledger.store.migrations import migrate
from scenario_ledger.wording import code

PAGE_BYTES = 16_384  # for a new file; it packs scenarios of a few KB closely
_SMALLEST_DATABASE = 512
_ROWS_PER_INSERT = 250
_ROOM_TO_GROW = 256 * 1024**2  # a deserialised database cannot grow past 1 GiB, but a copy can

# The rollback journal, not WAL: people copy and commit this file, and it must be whole alone.
_PRAGMAS = {"synchronous": "FULL", "temp_store": "MEMORY", "cache_size": -16_000}

# SQLite keeps a database with no name in a file that it deletes, even if the process is killed.
_SCRATCH = {"memory": ":memory:", "temporary": "file:"}


class Store:
    """One connection to a ledger. SQLite's failures leave it as `CannotRun`."""

    def __init__(self, path: Path, mode: str) -> None:
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise sqlite_too_old()
        self.path = path
        self.is_scratch = mode in _SCRATCH
        self.warnings: list[str] = []  # for whoever writes to it
        self.from_git = False  # whether this is a copy that was caught up from git
        self.unrecorded: dict[str, int] = {}  # in a copy, each suite's version for the work tree
        self._unmigrated: tuple[schema.Objects, int] | None = None
        address = _SCRATCH.get(mode, f"{path.as_uri()}?mode={mode}")
        self.database = peewee.SqliteDatabase(
            address,
            pragmas=_PRAGMAS,
            timeout=BUSY_SECONDS,
            uri=True,
            thread_safe=False,
            check_same_thread=False,
        )
        with self.translating_errors():
            self.connection: sqlite3.Connection = self.database.connection()

    @classmethod
    def open(cls, path: Path, *, create: bool = False) -> Self:
        if not create and not path.exists():
            raise CannotRun(
                "ledger_not_found",
                f"There is no ledger at {path}. The first `rebuild` creates one; "
                "to use another, pass --ledger FILE.",
            )
        if path.is_file() and 0 < path.stat().st_size < _SMALLEST_DATABASE:
            # SQLite would take it for empty, and overwrite it.
            raise not_a_ledger(path, path.read_bytes())
        # Not mode=ro: that could not roll back the journal that a killed writer leaves. On a
        # read-only file, SQLite falls back to reading by itself.
        return cls(path, "rwc" if create else "rw")

    @classmethod
    def for_writing(cls, path: Path, *, create: bool = False) -> Self:
        refuse_during_merge(path)
        return cls.open(path, create=create)

    @classmethod
    def in_memory(cls, path: Path, *, spilling: bool = False) -> Self:
        """A scratch copy of the ledger at `path`, or an empty one if there is none.

        A `spilling` one keeps only a little in memory, and the rest in a temporary file.
        """
        copy = cls(path, "temporary" if spilling else "memory")
        if spilling:
            copy.connection.execute("PRAGMA cache_size = -1000")
        if path.exists():
            with cls.open(path) as original, original.reading():
                original.connection.backup(copy.connection)
        return copy._migrated()

    @classmethod
    def from_bytes(cls, data: bytes, path: Path) -> Self:
        """A scratch copy of a ledger that git holds. It stands for the one at `path`."""
        copy = cls(path, "memory")
        if 0 < len(data) < _SMALLEST_DATABASE:
            raise not_a_ledger(path, data)
        if data:
            with copy.translating_errors():
                (copy.connection.deserialize if len(data) < _ROOM_TO_GROW else copy.load)(data)
        return copy._migrated()

    def load(self, data: bytes) -> None:
        """Replace all that it holds. Deserialising in place would crash its prepared statements."""
        with closing(sqlite3.connect(":memory:")) as source:
            source.deserialize(data)
            source.backup(self.connection)

    def _migrated(self) -> Self:
        """Migrate even a damaged schema, so that it can be exported, but remember the damage."""
        with self._transaction(keep=True):
            if (format := self.format()) < schema.FORMAT:
                if format:
                    self._unmigrated = schema.objects_in(self.connection), format
                migrate(self.connection, format)
        return self

    @classmethod
    def for_planning(cls, path: Path, *, scratch: bool) -> Self:
        """A ledger to stage rows in: the file if it is ready for that, else a scratch copy."""
        if not scratch and path.exists():
            refuse_during_merge(path)
            with cls.open(path) as store, store.reading():
                if store.format() == schema.FORMAT:
                    return cls.open(path)
        return cls.in_memory(path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    def fetch(self, query: str, *parameters: object) -> list[Any]:
        with self.translating_errors():
            return self.connection.execute(query, parameters).fetchall()

    def insert(self, table: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        # A statement that a trigger may abort saves a copy of each page it changes. Many rows to
        # a statement share that cost; the triggers still see them one at a time.
        for start in range(0, len(rows), _ROWS_PER_INSERT):
            batch = rows[start : start + _ROWS_PER_INSERT]
            # Python binds None far more slowly than text, so columns of nothing else are left out.
            by_column = zip(columns, zip(*batch, strict=True), strict=True)
            given = {name: values for name, values in by_column if values.count(None) < len(batch)}
            marks = ", ".join([f"({', '.join('?' * len(given))})"] * len(batch))
            self.connection.execute(
                f"INSERT INTO {table} ({', '.join(given)}) VALUES {marks}",
                list(chain.from_iterable(zip(*given.values(), strict=True))),
            )

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent view of the ledger."""
        with self.translating_errors(), self.database.atomic():
            self.format()
            yield

    @contextmanager
    def sharing_lock(self) -> Iterator[Callable[[], None]]:
        """Let many look-ups share one lock. Call what this yields to free it until the next."""

        def unlock() -> None:
            self.connection.rollback()
            self.fetch("BEGIN")

        self.fetch("BEGIN")
        try:
            yield unlock
        finally:
            self.connection.rollback()

    @contextmanager
    def writing(self, *, keep: bool = True) -> Iterator[None]:
        """Hold the write lock on a sound schema. Without `keep`, what is written is only staged."""
        with self._transaction(keep=keep):
            format = self.format()
            if format and (damage := self.schema_damage()):
                raise self.damaged(damage, how_to_repair(self.path))
            if format < schema.FORMAT:
                migrate(self.connection, format)
            changes = self.connection.total_changes
            yield
            if 0 < format < schema.FORMAT:
                if self.connection.total_changes == changes:
                    self.connection.rollback()  # with nothing to write, the old format stays
                else:
                    self.warnings.append(upgraded(self.path))
        if keep and not self.is_scratch:
            self.warnings += (w for w in size_warnings(self.path) if w not in self.warnings)

    @contextmanager
    def _transaction(self, *, keep: bool) -> Iterator[None]:
        with self.translating_errors():
            self.connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
            self.database.begin("IMMEDIATE")
            try:
                yield
                if keep and self.connection.in_transaction:
                    self.database.commit()
            finally:
                # Unlike peewee's, this is harmless after a full disk made SQLite roll back.
                self.connection.rollback()

    @property
    def original_format(self) -> int:
        """The format of the file that this is, or is a migrated copy of."""
        return self._unmigrated[1] if self._unmigrated else self.format()

    def schema_damage(self, kinds: Container[str] = schema.KINDS) -> str | None:
        objects, format = self._unmigrated or (schema.objects_in(self.connection), self.format())
        return schema.schema_damage(objects, format, kinds)

    def format(self) -> int:
        """The file's format, or 0 if nothing has been written to it yet."""
        ((application, version, objects),) = self.connection.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        )
        if application != schema.APPLICATION_ID and (application or version or objects):
            raise not_a_ledger(self.path)
        if application and version < 1:
            raise self.damaged("its format number is gone")
        if version > schema.FORMAT:
            raise too_new(self.path, version)
        return int(version)

    def damaged(self, what: str, next_step: str = GO_BACK) -> Damaged:
        return Damaged(self.path, what, next_step)

    @contextmanager
    def translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, peewee.DatabaseError) as error:
            raise translated(getattr(error, "orig", error), self.path) from error
        except UnicodeEncodeError as error:
            raise CannotRun("bad_input", f"{code(error.object[:80])} is not UTF-8 text.") from error
