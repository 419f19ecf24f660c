"""Ledgers that were caught up before, kept in git's folder. One that is lost is only made again."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress

from scenario_ledger.git.adopting.commits import Commit
from scenario_ledger.model import Json
from scenario_ledger.repository.objects import Repository
from scenario_ledger.store.connection import Store

_KEPT = 4  # so that going back to another branch finds its own


class Cache:
    """A file is a checksum, a line of JSON and a database. Its name is a hash of all its inputs.

    With the checksum, a file that is half written or damaged needs no lock: it counts as absent.
    """

    def __init__(self, repository: Repository, store: Store, settings: Json) -> None:
        folder = repository.run("rev-parse", "--git-common-dir").removesuffix("\n")
        self._folder, self._store = repository.root / folder / "scenario-ledger", store
        installed = os.stat(__file__).st_mtime_ns  # another release may decide otherwise
        self._inputs = _sha256(store.connection.serialize(), repr((settings, installed)).encode())
        self._names: set[str] = set()
        with suppress(OSError):
            self._names = set(os.listdir(self._folder))

    def load(self, commit: Commit) -> Json:
        """Make the store the ledger as of this commit. Returns the notes, or None if it cannot."""
        if (name := self._name(commit)) in self._names:
            with suppress(OSError, ValueError):
                checksum, notes, data = (self._folder / name).read_bytes().split(b"\n", 2)
                if checksum.decode() == _sha256(name.encode(), notes, data):
                    self._store.load(data)
                    return json.loads(notes)
        return None

    def save(self, commit: Commit, notes: Sequence[Json]) -> None:
        name, parts = (
            self._name(commit),
            [json.dumps(notes).encode(), self._store.connection.serialize()],
        )
        with suppress(OSError):
            self._folder.mkdir(exist_ok=True)
            checksum = _sha256(name.encode(), *parts).encode()
            (self._folder / name).write_bytes(b"\n".join([checksum, *parts]))
            for old in sorted(self._folder.iterdir(), key=os.path.getmtime)[:-_KEPT]:
                old.unlink()

    def _name(self, commit: Commit) -> str:
        return _sha256(repr((self._inputs, commit.id, commit.paths)).encode())


def _sha256(*parts: bytes) -> str:
    return hashlib.sha256(b"\n".join(parts)).hexdigest()
