"""Processes that meet at one ledger, and a person who edits while a rebuild is proving."""

import json
import os
import select
import shlex
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import pytest

import scenario_ledger as sl
from reliability.jobs import files, new_suite, ready_to_drop_and_restore, rebuild, recorded
from reliability.processes import FORK, PATIENCE, Child, succeed
from support import events, query, scenario, without, write_json

PROCESSES = 8
DROPS_AND_RESTORES = [("big", "restore"), ("late", "drop"), ("quote", "drop"), ("small", "restore")]


def race(commands):
    """Start them at one moment. Returns each one's result, or None if it found the ledger busy."""
    start = FORK.Barrier(len(commands), timeout=PATIENCE)
    children = [Child(*words, "--json", prepare=start.wait) for words in commands]
    results = []
    for outcome in [child.finish() for child in children]:
        result = json.loads(outcome.stdout)
        if outcome.status:
            assert (outcome.status, result["error"]["code"]) == (2, "ledger_busy"), outcome
        results.append(None if outcome.status else result)
    assert any(results)
    return results


def assert_sound(results):
    """Every event was reported by exactly one process, and every reported one is recorded."""
    kinds = {"dropped": "drop", "restored": "restore"}
    reported = [
        (result["suite"], result["version"], item["key"], kind)
        for result in filter(None, results)
        for field, kind in kinds.items()
        for item in result[field]
    ]
    raced = "SELECT suite, version, key, kind FROM events WHERE agent_version LIKE 'race%'"
    assert sorted(query(raced)) == sorted(reported)
    assert not [name for name in files() if "tmp" in name or "journal" in name]
    assert sl.verify().ok


def racer(suite, *flags):
    return ["rebuild", *suite.arguments, "--agent-version", "race", *flags]


def names(suite):
    return [document["name"] for document in suite.read()]


class TestEightAtOnce:
    def test_the_same_rebuild_is_recorded_once(self, kind, attempt):
        suite = ready_to_drop_and_restore(kind)
        assert_sound(race([racer(suite)] * PROCESSES))
        assert sorted(event[1:] for event in events() if event[0] > 2) == DROPS_AND_RESTORES
        assert query("SELECT max(version) FROM suite_versions") == [(3,)]
        assert names(suite) == ["small", "find", "big"]

    def test_the_same_first_rebuild_creates_one_ledger_with_one_version(self, kind, attempt):
        suite = new_suite(kind)
        suite.set_tools(without("discount"))
        results = race([racer(suite, "--drop-unknown")] * PROCESSES)
        assert_sound(results)
        assert sum(result["ledger_created"] for result in filter(None, results)) == 1
        assert sorted(events()) == [(1, "big", "drop"), (1, "small", "drop")]
        assert query("SELECT version FROM suite_versions") == [(1,)]
        assert names(suite) == ["find", "quote"]

    def test_rebuilds_that_disagree_about_the_tools_lose_nothing(self, kind, attempt):
        suite = new_suite(kind)
        rebuild(suite)
        original = suite.units()
        lacking = ["discount", "quote", "find", "nothing"] * (PROCESSES // 4)
        lists = [write_json(f"without-{name}.json", without(name)) for name in lacking]
        racers = [["rebuild", suite.path, "--tools", t, "--agent-version", "race"] for t in lists]
        assert_sound(race(racers))
        live = query("SELECT key FROM scenarios WHERE state = 'live' ORDER BY number")
        assert list(zip(names(suite))) == live
        rebuild(suite)
        assert suite.units() == original
        assert query("SELECT DISTINCT kind FROM revisions") == [("added",)]

    @pytest.mark.parametrize("first", [False, True], ids=["later rebuild", "first rebuild"])
    def test_different_suites_each_get_their_own_version(self, first, attempt):
        make = new_suite if first else ready_to_drop_and_restore
        suites = [make(("file", "folder")[n % 2], f"suite{n}") for n in range(PROCESSES)]
        for suite in suites if first else ():
            suite.set_tools(without("quote"))
        commands = [racer(suite, "--drop-unknown") for suite in suites]
        results = race(commands)
        assert_sound(results)
        for words, result in zip(commands, results, strict=True):
            if result is None:
                succeed(*words)
        assert [names(suite) for suite in suites] == [["small", "find", "big"]] * PROCESSES
        raced = query("SELECT key, kind FROM events WHERE agent_version = 'race'")
        expected = [("quote", "drop")] if first else DROPS_AND_RESTORES
        assert Counter(raced) == dict.fromkeys(expected, PROCESSES)
        assert len(query("SELECT * FROM suite_versions")) == PROCESSES * (1 if first else 3)


@contextmanager
def proving(suite, spare):
    """A rebuild whose prover waits for the block to end. Its outcome is then in the list."""
    paths = spare / "started", spare / "go"
    for path in paths:
        os.mkfifo(path)
    started, go = (os.open(path, os.O_RDWR) for path in paths)
    prover = shlex.join(["sh", "-c", 'echo > "$0" && read line < "$1"', *map(str, paths)])
    child, outcomes = Child("rebuild", *suite.arguments, "--prove", prover, "--json"), []
    try:
        assert select.select([started, child.pipe], [], [], PATIENCE)[0] == [started]
        yield outcomes
        assert not child.pipe.poll(), "the rebuild did not wait for its prover"
    finally:
        os.write(go, b"\n" * 100)  # enough for every candidate, on every attempt
        outcomes.append(child.finish())
        os.close(started)
        os.close(go)


class TestWhileProving:
    def test_readers_and_another_suites_rebuild_go_ahead(self, kind, spare):
        suite, other = ready_to_drop_and_restore(kind), ready_to_drop_and_restore(kind, "other")
        with proving(suite, spare) as outcomes:
            for words in (["status"], ["history", "small"], ["check-key", "unused"]):
                succeed(*words, "--suite", suite.path)
            succeed("sql", "SELECT * FROM events")
            succeed("verify")
            succeed("rebuild", *suite.arguments, "--dry-run")
            succeed("rebuild", *other.arguments)
            assert names(other) == ["small", "find", "big"]
        restored = json.loads(outcomes[0].stdout)["restored"]
        assert [(r["key"], r["proof"]) for r in restored] == [
            ("small", "proved"),
            ("big", "proved"),
        ]
        assert names(suite) == ["small", "find", "big"]
        assert sl.verify().ok

    def test_a_rebuild_of_the_same_suite_that_overtakes_it_is_not_repeated(self, kind, spare):
        suite = ready_to_drop_and_restore(kind)
        with proving(suite, spare) as outcomes:
            succeed("rebuild", *suite.arguments)
            overtaken = files(), recorded()
        assert outcomes[0].status == 0
        assert (files(), recorded()) == overtaken

    @pytest.mark.parametrize("name", ["find", "quote", "new"], ids=["kept", "dropped", "added"])
    def test_an_edit_is_never_overwritten(self, kind, name, spare):
        suite = ready_to_drop_and_restore(kind)
        with proving(suite, spare) as outcomes:
            if name == "new":
                suite.add(scenario("new", "find"))
            suite.edit(name, instruction="Edited meanwhile.")
            edited = suite.units()
        assert outcomes[0].status == 2
        assert json.loads(outcomes[0].stdout)["error"]["code"] == "suite_changed"
        assert suite.units() == edited
        rebuild(suite)
        assert names(suite) == ["small", "find", "big", *["new"] * (name == "new")]
        assert sorted(event[1:] for event in events() if event[0] > 2) == DROPS_AND_RESTORES
        assert sl.show(name)["instruction"] == "Edited meanwhile."
        assert sl.verify().ok

    def test_a_file_added_to_a_folder_that_is_being_dropped_comes_back_with_it(self, spare):
        suite = ready_to_drop_and_restore("folder")
        added = Path(suite.scenarios, "quote", "ready.py")
        with proving(suite, spare):
            added.write_text("ready = True\n")
        assert added.exists()
        rebuild(suite)
        assert not added.exists()
        rebuild(suite, without())
        assert added.read_text() == "ready = True\n"
