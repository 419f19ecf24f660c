"""A format 2 ledger and its export, which every release must open whole. Never edit the fixture.

It goes on from the format 1 fixture with keyless YAML cases, a CSV file, a folder of files and a
harness folder, through an adoption, a merge, renames, misfits and runs. files_before.json holds
those suites as the ledger left them, with a tool list in which every tool is back, and
files_after.json the same after a rebuild. Their bytes are written as Latin-1.
"""

from pathlib import Path

import pytest

import scenario_ledger as sl
from released import FORMS, open_fixture, write_files_before
from support import read_json

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format-2"
HEAD = "535c2aafb018fe56c8cc6ad327a1840a09512fcaaceaba155febb53124765464"


@pytest.fixture(autouse=True, params=FORMS)
def opened(request):
    open_fixture(FIXTURE, request.param)


def test_its_chain_verifies_and_exports_unchanged():
    found = sl.verify()
    assert (found.ok, found.head) == (True, HEAD)
    sl.export_ledger("again.jsonl")
    assert Path("again.jsonl").read_bytes() == (FIXTURE / "ledger.jsonl").read_bytes()


def test_the_heads_of_its_merged_branch_verify():
    versions = read_json(FIXTURE / "views.json")["suite_versions"]
    origins = [version["origin"] for version in versions if version["origin"]]
    assert origins
    assert all(sl.verify(head=origin).ok for origin in origins)


def test_every_view_has_the_rows_and_columns_it_had():
    for view, rows in read_json(FIXTURE / "views.json").items():
        found = sl.sql(f"SELECT {', '.join(rows[0])} FROM {view}").rows
        assert sorted(found, key=str) == sorted(rows, key=str), view


def test_its_drops_restore_byte_for_byte():
    write_files_before(FIXTURE)
    results = [sl.rebuild(one.suite, **one.options) for one in sl.read_settings()]
    assert [len(result.restored) for result in results] == [1, 1, 2, 1]
    assert not any(result.added or result.changed or result.removed for result in results)
    for name, text in read_json(FIXTURE / "files_after.json").items():
        assert Path(name).read_bytes() == text.encode("latin-1"), name
    assert sl.verify(head=HEAD).ok
