"""The `timeline` view, from a plain connection, and the readers that depend on it."""

import random

import pytest

import scenario_ledger as sl
from scenario_ledger.store.snapshot import read_ledger
from scenario_ledger.store.timeline import present_key, timeline, timelines
from support import LEDGER, TOOLS, Project, query, scenario, without, write_json

SUITE = "suite.json"


def told(key, suite=SUITE):
    return query(
        """SELECT version, kind, then_key, state FROM timeline
        WHERE suite = ? AND key = ? AND NOT bookkeeping ORDER BY version_seq, seq, link""",
        suite,
        key,
    )


def hold(**names):
    """Make the suite exactly these keys. A name under a new key is a rename by hand."""
    write_json(SUITE, [scenario(name, "find", scenario_key=key) for key, name in names.items()])
    sl.rebuild(SUITE, tools=TOOLS, max_removals=None)


def test_a_rename_while_dropped_is_one_step_and_no_second_drop(project):
    project.rebuild(without("discount"))
    sl.rename_key(SUITE, "big", "huge", tools=without("discount"))
    sl.rename_key(SUITE, "huge", "vast", tools=without("discount"))
    project.rebuild()
    assert told("vast") == [
        (1, "added", "big", "live"),
        (2, "drop", "big", "dropped"),
        (3, "renamed", "huge", "dropped"),
        (4, "renamed", "vast", "dropped"),
        (5, "restore", "vast", "live"),
    ]
    assert told("big")[-1] == (3, "renamed", "big", "removed")


def test_a_key_renamed_back_has_each_step_once():
    hold(a="One")
    hold(b="One")
    hold(a="One")
    assert [step[1:3] for step in told("a")] == [("added", "a"), ("renamed", "b"), ("renamed", "a")]


def test_a_key_that_returns_and_is_renamed_again_hands_on_only_its_second_life():
    hold(a="One")
    hold(b="One")
    hold(b="One", a="One")
    sl.rename_key(SUITE, "a", "c", tools=TOOLS)
    assert [step[:3] for step in told("b")] == [(1, "added", "a"), (2, "renamed", "b")]
    assert [step[:3] for step in told("c")] == [(3, "returned", "a"), (4, "renamed", "c")]
    assert [entry.version for entry in sl.history("c").entries] == [3, 4, 4]


@pytest.mark.parametrize("arrives_first", [False, True])
def test_a_move_is_one_step_in_each_suite_and_a_drop_on_arrival_is_real(project, arrives_first):
    other = Project("other.json")
    other.write(scenario("local", "find"))
    other.rebuild()
    other.add(project.read()[-1])
    project.delete("big")
    steps = [project.rebuild, lambda: other.rebuild(without("quote"))]
    for rebuild in steps[:: -1 if arrives_first else 1]:
        rebuild()
    assert [step[1] for step in told("big", "other.json")] == ["added", "moved", "drop"]
    assert told("big")[-1] == (2, "moved", "big", "removed")


@pytest.mark.parametrize("seed", range(3))
def test_in_random_lives_each_entry_has_one_scenario_and_each_life_ends_as_it_stands(project, seed):
    chance, tools = random.Random(seed), TOOLS
    for number in range(14):
        kept = [key for (key,) in query("SELECT key FROM scenarios WHERE state <> 'removed'")]
        if chance.random() < 0.5:
            sl.rename_key(SUITE, chance.choice(kept), f"key-{number}", tools=tools)
        else:
            tools = ["find", *chance.sample(TOOLS[1:], chance.randint(0, 2))]
            project.rebuild(tools)
    with read_ledger(LEDGER) as store:
        lives = timelines(store, SUITE)
        assert {
            present_key(store, SUITE, key).key for key in ("find", "small", "quote", "big")
        } == set(lives)
    entries = sorted(step.seq for life in lives.values() for step in life if not step.link)
    assert entries == [seq for (seq,) in query("SELECT seq FROM key_history ORDER BY seq")]
    for key, life in lives.items():
        steps = [step for step in life if not step.bookkeeping]
        assert steps[-1].state == sl.history(key).state
        events = [step.kind for step in steps if step.kind != "renamed"]
        assert events == ["added", *["drop", "restore"] * 14][: len(events)]


def test_one_keys_timeline_costs_the_same_however_many_others_were_renamed():
    def instructions(size):
        ledger = f"{size}.db"
        for prefix in ("old", "new"):
            cases = [scenario(f"s{n}", "find", scenario_key=f"{prefix}-{n}") for n in range(size)]
            sl.rebuild(sl.MemorySuite("suite", cases), tools=TOOLS, ledger=ledger)
        done = []
        with read_ledger(ledger) as store:
            store.connection.set_progress_handler(lambda: done.append(1), 10)
            assert "renamed" in [step.kind for step in timeline(store, "suite", "new-1")]
        return len(done)

    assert instructions(300) < 1.1 * instructions(3)
