"""With `on_drop="keep"`, a case is dropped only in the ledger."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    TOOLS,
    cli,
    events,
    fails,
    keys,
    scenario,
    snapshot,
    without,
    write_harness,
    write_json,
)

FEWER = without("discount")


@pytest.fixture
def kept(project):
    """`small` and `big` are dropped, and still in the file."""
    before = project.path.read_bytes()
    assert keys(project.rebuild(FEWER, on_drop="keep").dropped) == ["small", "big"]
    assert project.path.read_bytes() == before
    return project


def test_nothing_more_is_due_and_both_return_in_place(kept):
    assert sl.check(kept.path, tools=FEWER, on_drop="keep", strict=True).ok
    assert not kept.rebuild(FEWER, on_drop="keep").appended
    written = kept.path.stat().st_ino
    assert keys(kept.rebuild(on_drop="keep").restored) == ["small", "big"]
    assert kept.path.stat().st_ino == written


def test_an_edit_amends_it_and_one_that_meets_its_needs_restores_it(kept):
    kept.edit("small", instruction="Hurry.")
    kept.edit("big", solution=[{"tool": "quote", "arguments": {}}])
    result = kept.rebuild(FEWER, on_drop="keep")
    assert (result.amended, keys(result.restored)) == (["small"], ["big"])
    assert sl.history("big").entries[-1].reason == "it no longer needs `discount`"


def test_the_gates_hold(kept):
    result = kept.rebuild(on_drop="keep", prove=lambda candidate: candidate.key == "big")
    assert (keys(result.restored), keys(result.restore_failed)) == (["big"], ["small"])
    assert sl.check(kept.path, tools=TOOLS, on_drop="keep").ok
    assert "small" in kept.names()


def test_one_that_was_deleted_meanwhile_waits_to_be_asked_for(kept):
    whole = kept.path.read_bytes()
    kept.delete("small")
    assert not kept.rebuild(FEWER, on_drop="keep").appended
    for result in (sl.check(kept.path, tools=TOOLS, on_drop="keep"), kept.rebuild(on_drop="keep")):
        assert keys(result.restored) == ["big"]
        assert any("can come back" in text and "`small`" in text for text in result.warnings)
    assert "small" not in kept.names()
    sl.restore(kept.path, "small", tools=TOOLS, on_drop="keep")
    assert kept.path.read_bytes() == whole


def test_a_restore_by_hand_leaves_the_other_dropped_cases_in_the_file(kept):
    kept.delete("quote")
    kept.rebuild(FEWER, on_drop="keep")
    sl.restore(kept.path, "quote", tools=FEWER, on_drop="keep")
    assert kept.names() == ["find", "small", "quote", "big"]


def test_renames_edit_the_dropped_cases_where_they_are(kept):
    sl.rename_key(kept.path, "small", "modest", tools=FEWER, on_drop="keep")
    assert kept.read()[1]["scenario_key"] == "modest"
    result = sl.rename_tool(kept.path, "discount", "cut", tools=[*FEWER, "cut"], on_drop="keep")
    assert sorted(keys(result.restored)) == ["big", "modest"]
    assert "discount" not in kept.path.read_text()


def test_a_dropped_key_that_is_changed_by_hand_is_linked(kept):
    kept.edit("small", scenario_key="modest")
    result = kept.rebuild(FEWER, on_drop="keep")
    assert [(pair.old, pair.new) for pair in result.renamed] == [("small", "modest")]
    assert result.still_dropped == 2


def test_a_dropped_case_with_no_key_of_its_own_keeps_its_key_through_an_edit():
    path, words = Path("s.yaml"), "Please send back the blue lamp that I ordered last week"
    path.write_text(f"- {{input: {words}, calls: [pay]}}\n- {{input: Hello, calls: [find]}}\n")
    suite = sl.Suite(path, calls="calls")
    sl.rebuild(suite, tools=["pay", "find"])
    (dropped,) = sl.rebuild(suite, tools=["find"], on_drop="keep").dropped
    path.write_text(path.read_text().replace("last week", "last week, thanks"))
    result = sl.rebuild(suite, tools=["find"], on_drop="keep")
    assert (result.amended, result.added) == ([dropped.key], [])


def test_a_suite_changes_from_one_way_to_the_other(kept):
    whole = kept.path.read_bytes()
    assert kept.rebuild(FEWER).taken_out == ["small", "big"]
    assert kept.names() == ["find", "quote"]
    assert not kept.rebuild(on_drop="keep").restored
    kept.rebuild()
    assert kept.path.read_bytes() == whole
    assert [kind for *_, kind in events()] == ["drop", "drop", "restore", "restore"]


def test_the_ledger_is_not_called_the_only_copy(project):
    tools = write_json("fewer.json", FEWER)
    said = cli("rebuild", project.path, "--tools", tools, "--on-drop", "keep").stdout
    assert "the only record of what is dropped" in said


def test_a_discard_lasts_only_if_the_case_is_deleted_too(kept):
    kept.delete("big")
    (warning,) = sl.discard(kept.path, ["small", "big"]).warnings
    assert warning.startswith("Delete `small` from")
    kept.delete("small")
    assert kept.rebuild(FEWER, on_drop="keep").still_dropped == 0


def test_a_builders_edits_are_written(kept):
    with sl.OpenRebuild(kept.path, tools=FEWER, on_drop="keep") as rebuild:
        rebuild.edit("find", rebuild.get("find") | {"instruction": "Hurry."})
        rebuild.remove("quote")
        rebuild.submit(scenario("new", "find"))
        rebuild.finish()
    assert kept.names() == ["find", "small", "big", "new"]
    assert kept.read()[0]["instruction"] == "Hurry."
    assert not kept.rebuild(FEWER, on_drop="keep").appended


def test_a_harness_folder_is_left_as_it_is():
    root = write_harness("deals", [scenario("a", "discount", sub_goals=["won"])], sub_goals=["won"])
    before = snapshot(root)
    for tools, event in ((TOOLS, "added"), (FEWER, "drop"), (TOOLS, "restore")):
        sl.rebuild(root, tools=tools, on_drop="keep")
        assert (sl.history("a").entries[-1].kind, snapshot(root)) == (event, before)


class TestASuiteWithNoEditor:
    TEXT = "look:\n  calls: [find]\npay:\n  calls: [discount]\n"

    @pytest.fixture(autouse=True)
    def dropped(self):
        self.path = Path("s.yaml")
        self.path.write_text(self.TEXT)
        sl.rebuild(sl.Suite(self.path, cases="*", calls="calls"), tools=TOOLS)
        assert keys(sl.rebuild(self.path, tools=FEWER).dropped) == ["pay"]
        assert self.path.read_text() == self.TEXT

    def test_it_cannot_be_written_to(self):
        self.path.write_text("look:\n  calls: [find]\n")
        assert any("`show`" in text for text in sl.rebuild(self.path, tools=TOOLS).warnings)
        with fails("suite_read_only"):
            sl.restore(self.path, "pay", tools=TOOLS)
        self.path.write_text(self.TEXT)
        assert keys(sl.rebuild(self.path, tools=TOOLS).restored) == ["pay"]

    def test_a_rename_lists_the_places_that_it_left(self):
        result = sl.rename_tool(self.path, "discount", "cut", tools=[*FEWER, "cut"])
        assert any("s.yaml:4" in text for text in result.warnings)
        assert self.path.read_text() == self.TEXT


def test_the_setting_and_the_flag(project):
    Path("tools.txt").write_text("find\nquote\n")
    Path("scenario-ledger.toml").write_text(
        'tools = "tools.txt"\non-drop = "keep"\n[[suites]]\npath = "suite.json"\n'
    )
    cli("rebuild")
    assert len(project.names()) == 4
    cli("rebuild", "--on-drop", "take-out")
    assert len(project.names()) == 2
