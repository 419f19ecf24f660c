"""A format 1 ledger and its export, which every release must open whole. Never edit the fixture.

files_before.json holds its two suites as the ledger left them, and files_after.json the same once
every tool is back. Their bytes are written as Latin-1.
"""

from pathlib import Path

import pytest

import scenario_ledger as sl
from released import FORMS, open_fixture, write_files_before
from support import TOOLS, keys, read_json, tool

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-1"
HEAD = "5d679ddfaf7042238492092bfb31809f3b8eca01d48e9594c4e3246e8d032cf1"


@pytest.fixture(autouse=True, params=FORMS)
def opened(request):
    open_fixture(FIXTURE, request.param)


def test_its_chain_verifies_and_exports_unchanged():
    found = sl.verify()
    assert (found.ok, found.head) == (True, HEAD)
    sl.export_ledger("again.jsonl")
    assert Path("again.jsonl").read_bytes() == (FIXTURE / "ledger.jsonl").read_bytes()


def test_every_view_has_the_rows_and_columns_it_had():
    for view, rows in read_json(FIXTURE / "views.json").items():
        found = sl.sql(f"SELECT {', '.join(rows[0])} FROM {view}").rows
        assert sorted(found, key=str) == sorted(rows, key=str), view


def test_its_drops_restore_byte_for_byte():
    write_files_before(FIXTURE)
    in_file = sl.rebuild("suite.json", tools=["find", "quote", tool("discount", "percent")])
    in_folder = sl.rebuild("deals", tools=[*TOOLS, "refund"])
    assert (keys(in_file.restored), keys(in_folder.restored)) == (["caf"], ["small", "old"])
    assert in_file.changed == in_folder.changed == []
    for name, text in read_json(FIXTURE / "files_after.json").items():
        assert Path(name).read_bytes() == text.encode("latin-1"), name
    assert sl.verify(head=HEAD).ok
