"""The views are the source of the rules: change one, and the rebuild follows."""

import re
import sqlite3
from itertools import product

import pytest

import scenario_ledger as sl
from scenario_ledger.model import STATE_AFTER
from scenario_ledger.store import schema
from support import TOOLS, Project, fails, keys, query, scenario, without, write_json


@pytest.fixture
def hiding(tmp_path, monkeypatch):
    """Start a ledger in which one view has no row for `big`, then drop `small` and `big`."""

    def start(view):
        definition = re.search(rf"CREATE VIEW {view} AS\n(.*?);\n\n", schema.schema_sql(), re.S)[1]
        changed = f"SELECT * FROM ({definition}) WHERE key <> 'big'"
        sql = schema.schema_sql().replace(definition, changed)
        monkeypatch.setattr(schema, "schema_sql", lambda: sql)
        schema.expected_objects.cache_clear()
        project = Project.started(tmp_path)
        assert keys(project.rebuild(without("discount")).dropped) == ["small", "big"]
        return project

    yield start
    schema.expected_objects.cache_clear()


def test_pending_restores_says_what_is_restored(hiding):
    assert keys(hiding("pending_restores").rebuild().restored) == ["small"]


def test_retired_names_says_which_keys_are_refused(hiding):
    project = hiding("retired_names")
    project.add(scenario("other", "find", scenario_key="BIG"))
    assert project.rebuild(without("discount")).added == ["BIG"]
    project.add(scenario("another", "find", scenario_key="SMALL"))
    with fails("scenario_key_retired"):
        project.rebuild(without("discount"))


def test_dropped_keys_says_what_waits(hiding):
    project = hiding("dropped_keys")
    result = project.rebuild(without("discount"))
    assert result.still_dropped == 1
    assert "`small`" in result.note
    assert "`big`" not in result.note
    with fails("scenario_not_dropped"):
        sl.discard(project.path, "big")
    renamed = sl.rename_tool(project.path, "discount", "rebate", tools=["find", "quote", "rebate"])
    assert keys(renamed.restored) == ["small"]


def test_a_plan_leaves_each_key_in_the_state_that_the_ledger_will():
    with sqlite3.connect(":memory:") as connection:
        connection.execute(schema.expected_objects(schema.FORMAT)["table", "entries"])
        connection.executemany(
            "INSERT INTO entries (kind, suite, version, key, name, needs, fingerprint, content) "
            "VALUES (?, '', 1, '', '', '', '', '')",
            [[kind] for kind in STATE_AFTER],
        )
        assert dict(connection.execute("SELECT kind, state FROM entries")) == STATE_AFTER


GROUPS = ["a|b", "a|never", "a*", "a*|b", "n*", "a?|b", "*"]


@pytest.mark.parametrize("provided", [[], ["a"], ["ax"]])
def test_a_new_case_is_dropped_just_when_the_view_finds_a_need_missing(provided):
    """The rebuild judges a case before the ledger has it, so the two must agree."""
    names = ["a", "ab", "b"]
    for number, present in enumerate(product([True, False], repeat=3)):
        path = write_json(f"{number}.json", [{"id": g, "any": g.split("|")} for g in GROUPS])
        suite = sl.Suite(path, any_of="any")
        sl.rebuild(suite, tools=names)
        tools = [name for name, there in zip(names, present, strict=True) if there]
        result = sl.rebuild(suite, tools=tools, provided_tools=provided)
        lacking = query(
            "SELECT DISTINCT key FROM scenario_needs WHERE is_missing AND suite = ?", str(path)
        )
        assert sorted(keys(result.dropped)) == sorted(key for (key,) in lacking), tools
        assert keys(sl.rebuild(suite, tools=names).restored) == keys(result.dropped)


def test_provided_tools_are_on_record(project):
    project.rebuild(without("discount"))
    assert keys(project.rebuild(without("discount"), provided_tools=["discount"]).restored)
    assert query("SELECT name FROM provided_tools") == [("discount",)]
    assert query("SELECT key FROM scenario_needs WHERE is_missing") == []
    assert not sl.rebuild(project.path).appended  # the last list, with what it provided
    assert keys(project.rebuild(without("discount")).dropped) == ["small", "big"]
    assert query("SELECT name FROM provided_tools") == []
    assert len(project.rebuild(TOOLS).restored) == 2
