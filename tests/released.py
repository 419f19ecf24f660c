"""Opening the fixtures that released formats left behind."""

import sqlite3
from contextlib import closing
from pathlib import Path

import scenario_ledger as sl
from support import LEDGER, read_json

FORMS = ["ledger", "export"]


def open_fixture(fixture, form):
    if form == "export":
        sl.import_file(fixture / "ledger.jsonl")
    else:
        with closing(sqlite3.connect(LEDGER)) as connection:
            connection.executescript((fixture / "ledger.sql").read_bytes().decode())


def write_files_before(fixture):
    for name, text in read_json(fixture / "files_before.json").items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(text.encode("latin-1"))
