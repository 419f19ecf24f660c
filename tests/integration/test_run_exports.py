"""Runs in an export of the ledger."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import scenario_ledger as sl
from run_files import add_run, write_outcomes
from support import LEDGER, fails, query, tamper, without

EXPORT = Path("ledger.jsonl")
FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def exported(ledger=None):
    sl.export_ledger(EXPORT, ledger=ledger)
    return EXPORT.read_text()


def test_runs_survive_and_the_export_only_grows_at_its_end(project):
    Path("timed.csv").write_text("key,outcome,score,seconds\nfind,pass,0.1,3\nbig,skip,,1e-7\n")
    text = exported()
    for step in (
        lambda: sl.import_runs("timed.csv", label="é"),
        lambda: project.rebuild(without("discount")),
        lambda: add_run(find="fail pass"),
        lambda: project.rebuild(),
        lambda: add_run(at=1, quote="error"),
    ):
        step()
        before, text = text, exported()
        assert text.startswith(before) and text != before
    assert sl.export_ledger(EXPORT).runs == sl.import_file(EXPORT, ledger="copy.db").runs == 3
    assert exported("copy.db") == text
    for view in ("runs", "run_results"):
        assert query(f"SELECT * FROM {view}", ledger="copy.db") == query(f"SELECT * FROM {view}")
    assert sl.import_runs("timed.csv", ledger="copy.db").runs[0].already_imported


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text.replace('"fail"', '"pass"'), "does not match its digest"),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), "belongs to no run"),
    ],
)
def test_an_export_with_an_edited_or_unfinished_run_is_refused(project, spoil, message):
    add_run(find="fail")
    EXPORT.write_text(spoil(exported()))
    with fails("bad_input", message):
        sl.import_file(EXPORT, ledger="copy.db")
    assert not Path("copy.db").exists()


def test_a_damaged_run_is_not_exported(project):
    add_run(find="fail")
    tamper("UPDATE imported_results SET outcome = 'pass'")
    with fails("ledger_damaged", "does not match its digest"):
        exported()


def test_the_first_run_upgrades_a_format_1_ledger_and_reading_does_not():
    with closing(sqlite3.connect(LEDGER)) as connection:
        connection.executescript((FORMAT_1 / "ledger.sql").read_bytes().decode())
    header, _, rows = exported().partition("\n")
    original = LEDGER.read_bytes()
    ((suite, key),) = query("SELECT suite, key FROM scenarios LIMIT 1")
    assert sl.list_runs() == []
    with fails("no_key_matches"):
        add_run(suite=suite, nobody="pass")
    assert LEDGER.read_bytes() == original

    result = sl.import_runs(write_outcomes(**{key: "pass"}), suite=suite)
    assert "teammates and CI must upgrade" in result.warnings[-1]
    assert header == '{"scenario_ledger": 1}'
    assert exported().startswith('{"scenario_ledger": 2}\n' + rows)
