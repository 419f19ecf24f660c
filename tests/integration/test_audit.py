"""history, show, diff, sql and verify."""

import csv
import hashlib
import io
import json
import signal

import pytest

import scenario_ledger as sl
from support import LEDGER, fails, query, scenario, snapshot, tamper, without

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"


@pytest.fixture(autouse=True)
def story(project):
    project.edit("small", instruction="Edited.")
    project.rebuild()
    project.delete("quote")
    project.rebuild(without("discount"), agent_version="v3")
    project.rebuild(prove=lambda candidate: candidate.key == "small" or "too generous")
    project.add(scenario("new", "find"))
    project.rebuild(no_restore=True)


def test_history_has_one_number_and_every_step_in_order():
    life = sl.history("small")
    assert (life.number, life.state) == (2, "live")
    steps = [(entry.version, entry.kind) for entry in life.entries]
    assert steps == [(1, "added"), (2, "changed"), (3, "drop"), (4, "restore")]
    assert sl.history("big").entries[-1].reason == "too generous"


def test_an_unknown_key_gets_near_matches():
    with fails("scenario_not_found", "Did you mean `small`"):
        sl.history("Smal")


def test_show_gives_the_content_as_of_a_version():
    assert sl.show("small", at="v1")["instruction"] == "Play the part of small."
    assert sl.show("small", at=3) == sl.show("small")
    assert sl.show("small")["instruction"] == "Edited."
    for key, version in (("new", 2), ("small", 9), ("small", "latest")):
        with fails("version_not_found"):
            sl.show(key, at=version)


def test_diff_gives_a_drop_its_cause_and_a_removal_only_its_reason():
    assert sl.diff("v2", "3").model_dump(mode="json")["removed"][:2] == [
        {
            "key": "small",
            "reason": "agent v3 no longer has `discount`",
            "capabilities": {"tools": ["discount"], "sub_goals": []},
            "agent_version": "v3",
        },
        {"key": "quote", "reason": "deleted from the suite while it had all it needs"},
    ]


def test_diff_tells_restored_from_added_and_names_changed_fields():
    later = sl.diff(3, 5)
    assert (later.added, later.restored, later.removed) == (["new"], ["small"], [])
    whole = sl.diff(1, 5)
    assert (whole.changed, whole.restored) == ({"small": ["instruction"]}, [])
    assert whole.removed[1].reason == "agent v3 no longer has `discount`"


class TestSql:
    def test_parameters_are_bound_and_json_functions_work(self):
        found = sl.sql(
            "SELECT value FROM dropped_keys AS d, json_each(needs, '$.tools') WHERE d.key = :key",
            {"key": "big"},
        )
        assert found.rows == [{"value": "discount"}, {"value": "quote"}]
        assert sl.sql("SELECT * FROM events WHERE key = ?", ["' OR ''='"]).rows == []

    @pytest.mark.parametrize(
        "column",
        ["capabilities.present", "suite_versions.added", "suite_versions.dropped"],
    )
    def test_a_computed_number_equals_a_parameter_bound_as_text(self, column):
        select = f"SELECT * FROM {column.partition('.')[0]} WHERE {column} = "
        assert sl.sql(select + "?", ["1"]).rows == sl.sql(select + "1").rows != []

    def test_repeated_columns_and_blobs_are_kept(self):
        assert sl.sql("SELECT 1 AS a, x'ff' AS a").rows == [{"a": 1, "a_2": "ff"}]

    def test_a_view_can_be_described(self):
        assert sl.sql("SELECT name FROM pragma_table_info('events')").rows[0] == {"name": "seq"}

    @pytest.mark.parametrize(
        "statement",
        [
            "INSERT INTO receipts VALUES (6, 'x', 1)",
            "INSERT INTO receipts VALUES (6, 'x', 1) RETURNING *",
            "WITH t AS (SELECT 1) DELETE FROM entries",
            "DROP TRIGGER entries_delete",
            "CREATE TEMP TABLE t (x)",
            "PRAGMA user_version = 7",
            "PRAGMA query_only = OFF",
            "PRAGMA journal_mode = WAL",
            "ATTACH 'other.db' AS other",
            "VACUUM INTO 'copy.db'",
            "COMMIT",
        ],
    )
    def test_nothing_can_be_changed_or_created(self, statement):
        before = snapshot(".")
        with fails("query_not_read_only"):
            sl.sql(statement)
        assert snapshot(".") == before

    @pytest.mark.parametrize("selection", ["count(*)", "*"])
    def test_an_endless_query_stops(self, selection):
        with fails("query_timeout"):
            sl.sql(f"{ENDLESS} SELECT {selection} FROM n", timeout=0.05)

    def test_an_interrupt_is_not_taken_for_the_time_limit(self):
        sl.sql("SELECT 1")  # so that the interrupt meets the query, and not an import
        before = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.2)
        with pytest.raises(KeyboardInterrupt):
            sl.sql(f"{ENDLESS} SELECT count(*) FROM n", timeout=60)
        signal.signal(signal.SIGVTALRM, before)

    @pytest.mark.parametrize("statement", ["", "SELEC 1", "SELECT 1; SELECT 2", "SELECT :absent"])
    def test_a_bad_query_is_not_taken_for_a_bad_ledger(self, statement):
        with fails("bad_query"):
            sl.sql(statement)

    def test_csv_holds_no_formula_or_escape(self):
        text = sl.sql("SELECT ?, ?, -1, ?", ["=1+1", " @x", 'a,"\n\x1b[0m']).to_csv()
        assert list(csv.reader(io.StringIO(text)))[1] == ["'=1+1", "' @x", "-1", 'a,"\n\\x1b[0m']


class TestVerify:
    def test_a_sound_ledger_gives_its_head_and_holds_earlier_ones(self):
        hashes = [value for (value,) in query("SELECT hash FROM suite_versions ORDER BY version")]
        found = sl.verify(head=hashes[1])
        assert (found.ok, found.versions, found.head) == (True, 5, hashes[-1])

    @pytest.mark.parametrize(
        ("statement", "damage"),
        [
            ("UPDATE entries SET reason = 'x' WHERE kind = 'drop'", "version 3 of `suite.json`"),
            ("UPDATE entries SET reason = x'00' WHERE kind = 'drop'", "version 3"),
            ("UPDATE contents SET body = '{}' WHERE body LIKE '%Edited%'", "stored by version 2"),
            ("DELETE FROM entries WHERE kind = 'changed'", "version 2"),
            ("DELETE FROM versions WHERE version = 2", "version 3 of `suite.json` does not follow"),
            ("UPDATE versions SET author = 'x' WHERE version = 4", "version 4"),
            ("UPDATE scenario_keys SET number = 9 WHERE key = 'big'", "version 1"),
            ("DELETE FROM capability_changes WHERE definition IS NULL", "version 3"),
            (
                "INSERT INTO capability_changes VALUES (99, 'suite.json', 2, 'tool', '', '', 0)",
                "claims version 2",
            ),
        ],
    )
    def test_an_edit_behind_the_triggers_is_named(self, statement, damage):
        tamper(statement)
        found = sl.verify()
        assert not found.ok
        assert damage in found.damage

    @pytest.mark.parametrize(
        "statement",
        [
            "UPDATE entries SET needs = 'x'",
            "UPDATE entries SET reason = NULL, gate = 'other' WHERE kind = 'drop'",
            "UPDATE versions SET layout = 'x'",
        ],
    )
    def test_a_call_that_trips_over_damage_says_so(self, statement):
        tamper(statement)
        for call in (sl.report, lambda: sl.history("big"), lambda: sl.export_dropped("d.json")):
            with fails("ledger_damaged"):
                call()

    def test_no_report_vouches_for_an_altered_view(self):
        query("DROP VIEW events")
        query("CREATE VIEW events AS SELECT * FROM key_history WHERE 0")
        with fails("ledger_damaged", "`events` is altered"):
            sl.report()

    def test_the_documented_recipe_gives_the_hash(self):
        tables = ("contents", "capability_changes", "scenario_keys", "entries", "links")
        tables += ("name_changes", "misfit_changes", "origins")
        (version,) = query("SELECT * FROM versions WHERE version = 1")
        *heading, stored, format, commit = version
        texts, capabilities, numbers, entries, *others = (
            query(f"SELECT * FROM {t} WHERE version = 1 ORDER BY seq") for t in tables
        )
        texts, entries = ([row[:-1] for row in rows] for rows in (texts, entries))
        parts = [[*heading, format, commit], texts, capabilities, numbers, entries, *others]
        sealed = json.dumps(parts, separators=(",", ":"))
        assert hashlib.sha256(sealed.encode()).hexdigest() == stored

    def test_only_an_earlier_head_reveals_a_cut_tail(self):
        head = sl.verify().head
        tables = ("versions", "entries", "contents", "scenario_keys")
        tamper(*(f"DELETE FROM {table} WHERE version = 5" for table in tables))
        assert sl.verify().ok
        assert "not in the chain" in sl.verify(head=head).damage

    @pytest.mark.parametrize(
        ("statements", "damage"),
        [
            (["DROP TRIGGER entries_update"], "trigger `entries_update` is missing"),
            (
                ["DROP VIEW pending_restores", "CREATE VIEW pending_restores AS SELECT 1"],
                "view `pending_restores` is altered",
            ),
            (
                ["CREATE TRIGGER mute BEFORE INSERT ON entries BEGIN SELECT RAISE(IGNORE); END"],
                "trigger `mute` does not belong to the schema",
            ),
        ],
    )
    def test_a_changed_schema_refuses_writes_until_repaired(self, project, statements, damage):
        head = sl.verify().head
        for statement in statements:
            query(statement)
        assert sl.verify().damage == damage
        with fails("ledger_damaged", "To repair the schema, run `scenario-ledger export"):
            project.rebuild([])
        sl.export_ledger("ledger.jsonl")
        LEDGER.unlink()
        assert sl.import_file("ledger.jsonl").head == head
        assert project.rebuild([]).dropped

    def test_an_auditors_own_view_is_no_damage(self):
        query("CREATE VIEW mine AS SELECT * FROM events")
        assert sl.verify().ok
