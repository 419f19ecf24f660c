"""A format 1 ledger is read as it is, and migrated whole or not at all by the first write."""

import hashlib
import signal
import sqlite3
from contextlib import closing

import pytest

import scenario_ledger as sl
from branching import JsonSuite, Team, commit, git
from format_1 import downgrade
from reliability.jobs import PAGE, Job
from reliability.processes import at_step, die, limit_files
from scenario_ledger.store import schema
from support import LEDGER, TOOLS, cli, fails, query, tamper, without


@pytest.fixture
def head(project):
    project.rebuild(without("discount"))
    return downgrade()


def objects():
    with closing(sqlite3.connect(LEDGER)) as connection:
        return schema.objects_in(connection)


def test_migration_1_is_frozen():
    digest = hashlib.sha256(schema.migration_sql(1).encode()).hexdigest()
    assert digest == "95e00c82d9f8a6edbc809617ea9b839ee05734fcb3bf115d2de7eba951822c89"


def test_reading_changes_no_byte(project, head):
    before = LEDGER.read_bytes(), LEDGER.stat().st_mtime_ns
    for words in ("status", "verify", "log", "history small", "report", "export -o out.jsonl"):
        cli(*words.split())
    assert not sl.check(project.path, tools=TOOLS).ok
    assert project.rebuild(dry_run=True).restored
    assert project.rebuild(without("discount")).warnings == []
    assert sl.discard(project.path, []).warnings == []
    assert (LEDGER.read_bytes(), LEDGER.stat().st_mtime_ns) == before


@pytest.mark.parametrize("write", ["rebuild", "discard"])
def test_the_first_write_migrates_and_says_so_once(project, head, write):
    result = project.rebuild() if write == "rebuild" else sl.discard(project.path, "big")
    assert ["teammates and CI must upgrade" in warning for warning in result.warnings] == [True]
    assert query("PRAGMA user_version") == [(3,)]
    assert sl.verify(head=head).ok
    assert project.rebuild(without("quote")).warnings == []


def test_a_migrated_ledger_has_the_schema_of_a_new_one_and_of_schema_sql(project, head):
    project.rebuild()
    migrated = objects()
    LEDGER.unlink()
    project.rebuild()
    assert migrated == objects()
    assert {k: sql for k, sql in migrated.items() if "_sqlite_migrations" not in k[1]} == (
        schema.expected_objects(schema.FORMAT)
    )


def test_an_auditors_own_objects_survive(project, head):
    query("CREATE INDEX by_kind ON entries (kind)")
    query("CREATE VIEW mine AS SELECT key FROM events")
    query("CREATE VIEW misfits AS SELECT 'mine' AS misfits")
    query("CREATE TABLE runs AS SELECT 'kept' AS note")
    project.rebuild()
    assert ("index", "by_kind") in objects()
    assert query("SELECT count(*) FROM mine") == [(4,)]
    assert query("SELECT * FROM own_runs, own_misfits") == [("kept", "mine")]


def test_migrating_does_not_hide_damage(project, head):
    query("DROP TRIGGER entries_update")
    assert "`entries_update` is missing" in sl.verify().damage
    with fails("ledger_damaged"):
        project.rebuild()
    assert sl.export_ledger("out.jsonl").records == 2


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE versions SET git_commit = 'abc' WHERE seq = 1",
        "UPDATE versions SET format = 2 WHERE seq = 1",
        "INSERT INTO links VALUES (1, 'suite.json', 1, 'big', 'suite.json', 'small')",
    ],
)
def test_what_format_2_added_cannot_be_slipped_into_an_old_version(project, head, statement):
    project.rebuild()
    tamper(statement)
    assert "version 1 of `suite.json` does not match its hash" in sl.verify().damage


def test_an_entry_of_an_unknown_kind_is_an_error_even_behind_the_triggers(project):
    with pytest.raises(sqlite3.IntegrityError, match=r"entries\.state"):
        tamper("UPDATE entries SET kind = 'other'")


def test_a_kill_in_mid_migration_loses_nothing(spare, long):
    job = Job("file", spare)
    head = downgrade()
    job.rehearse()
    commit_step = job.steps.index("sql COMMIT")
    sizes = range(job.ledger_size - PAGE // 2, 0, -PAGE * (1 if long else 7))
    kills = [at_step(n, die) for n in range(commit_step + 1)]
    kills += [
        at_step(commit_step, lambda size=size: limit_files(size, fatal=True)) for size in sizes
    ]
    for kill in kills:
        assert job.run(kill).status in (-signal.SIGKILL, -signal.SIGXFSZ)
        assert (sl.verify().head, query("PRAGMA user_version")) == (head, [(1,)])
        job.assert_recovers()


def test_two_format_1_ledgers_merge():
    team, heads = Team([JsonSuite()]).start(), []
    original = JsonSuite.path.read_bytes()
    downgrade()
    commit()
    git("branch", "feature")
    for branch, tool in (("feature", "quote"), ("main", "find")):
        git("checkout", "--quiet", branch)
        team.lose(tool)
        heads.append(downgrade())
        commit()
    git("merge", "feature", ok=False)
    result = sl.merge()
    assert (result.appended, "must upgrade" in result.warnings[0]) == (1, True)
    assert all(sl.verify(head=head).ok for head in heads)
    team.regain()
    assert JsonSuite.path.read_bytes() == original
