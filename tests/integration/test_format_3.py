"""A format 3 ledger and its export, which every release must open whole. Never edit the fixture.

It goes on from the format 2 fixture with alternatives, a forbidden and a provided tool, a key that
was renamed and back, a sighting, a kept suite and a suite in code. files_before.json holds those
suites as the ledger left them, with every tool back, and files_after.json the same after a rebuild.
"""

from pathlib import Path

import pytest

import scenario_ledger as sl
from released import FORMS, open_fixture, write_files_before
from support import read_json

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-3"
HEAD = "2befd0301267e36b2867ba2d038d3dc562c616972306cb9c7818ae53922ae0a7"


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
    results = [sl.rebuild(one.suite, **one.options) for one in sl.read_settings()]
    assert [len(result.restored) for result in results] == [3, 1, 1]
    assert not any(result.added or result.changed or result.removed for result in results)
    for name, text in read_json(FIXTURE / "files_after.json").items():
        assert Path(name).read_bytes() == text.encode("latin-1"), name
    assert sl.verify(head=HEAD).ok
