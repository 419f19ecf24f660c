"""The whole ledger as JSON Lines, and the harness's dropped.json."""

import json
import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger.store.append import Draft
from support import (
    LEDGER,
    TOOLS,
    events,
    fails,
    keys,
    read_json,
    scenario,
    snapshot,
    tamper,
    without,
    write_contract,
    write_harness,
    write_json,
)

EXPORT = Path("ledger.jsonl")


class TestJsonLines:
    @pytest.fixture(autouse=True)
    def exported(self, project):
        project.add(scenario("ünï\u2028code", "discount", scenario_key="line\nbreak"))
        project.rebuild(without("discount"))
        sl.export_ledger(EXPORT)

    def test_an_export_only_grows_at_its_end(self, project):
        earlier = EXPORT.read_bytes()
        project.rebuild()
        sl.export_ledger(EXPORT)
        assert EXPORT.read_bytes().startswith(earlier)
        assert EXPORT.read_bytes() != earlier

    def test_an_import_has_the_same_head_and_export_and_carries_on(self, project):
        head, original = sl.verify().head, EXPORT.read_bytes()
        EXPORT.write_bytes(b"\xef\xbb\xbf" + original.replace(b"\n", b"\r\n") + b"\r\n")
        LEDGER.unlink()
        assert sl.import_file(EXPORT).head == head == sl.verify().head
        sl.export_ledger(EXPORT)
        assert EXPORT.read_bytes() == original
        assert len(project.rebuild().restored) == 3

    @pytest.mark.parametrize(
        "spoil",
        [
            lambda lines: [line.replace(b"no longer", b"never") for line in lines],
            lambda lines: [line.replace(b"part of", b"role of") for line in lines],
            lambda lines: lines[:5] + lines[6:],
            lambda lines: lines[:-1],
            lambda lines: [*lines[:-1], lines[-1][:50]],
            lambda lines: [*lines, b"[]\n"],
            lambda lines: [*lines, b'{"table": "entries"}\n'],
        ],
    )
    def test_a_damaged_export_is_refused_and_creates_nothing(self, spoil):
        EXPORT.write_bytes(b"".join(spoil(EXPORT.read_bytes().splitlines(keepends=True))))
        with fails("bad_input", "^ledger.jsonl"):
            sl.import_file(EXPORT, ledger="new.db")
        assert not Path("new.db").exists()

    def test_a_ledger_that_is_not_empty_is_refused(self):
        before = snapshot(".")
        with fails("ledger_not_empty"):
            sl.import_file(EXPORT)
        assert snapshot(".") == before

    def test_no_output_replaces_the_suite(self, project):
        before = snapshot(".")
        for write in (sl.export_ledger, sl.export_dropped, lambda to: sl.report().write(to, "md")):
            with pytest.raises(sl.CannotRun, match=r"suite\.json"):
                write(project.path)
        assert snapshot(".") == before

    def test_an_unfinished_rebuild_is_named(self):
        sl.rebuild(sl.MemorySuite("other", [scenario("a", "find")]), tools=TOOLS)
        with pytest.raises(ZeroDivisionError):
            sl.rebuild(
                sl.MemorySuite("other", [scenario("a", "find")], save=lambda _: 1 / 0), tools=[]
            )
        assert "did not finish writing `a`" in sl.export_ledger(EXPORT).warnings[0]

    def test_a_newer_export_is_refused(self):
        EXPORT.write_text('{"scenario_ledger": 4}\n')
        with fails("ledger_too_new"):
            sl.import_file(EXPORT, ledger="new.db")

    def test_an_export_never_replaces_the_ledger_or_a_good_export_with_a_bad_one(self):
        with fails("usage"):
            sl.export_ledger(LEDGER)
        tamper("UPDATE entries SET reason = 'x'")
        before = snapshot(".")
        with fails("ledger_damaged"):
            sl.export_ledger(EXPORT)
        assert snapshot(".") == before


def record(name, content=None, **fields):
    needs = {"tools": ["discount"], "sub_goals": []}
    code = {"setup_code": "# set up\n", "ready_code": ""}
    return {
        "name": name,
        "capabilities": needs,
        "missing": needs,
        "agent_version": "v3",
        "reason": "agent v3 no longer has `discount`",
        "last_suite_version": "v9",
        "content": scenario(name, "discount") | code if content is None else content,
        **fields,
    }


def write_dropped(**records):
    return write_json("dropped.json", {"format": 1, "scenarios": records})


class TestDroppedJson:
    @pytest.fixture(autouse=True)
    def harness(self):
        write_harness("deals", [scenario("live", "find")], without("discount"))

    def restore_all(self):
        write_contract("deals", TOOLS)
        return sl.rebuild("deals")

    def test_imported_drops_wait_for_their_tools_and_restore_at_the_end(self):
        sl.import_file(write_dropped(a=record("a")), suite="deals")
        assert not sl.rebuild("deals").restored
        assert keys(self.restore_all().restored) == ["a"]
        assert [entry["name"] for entry in read_json("deals/scenarios.json")] == ["live", "a"]
        assert Path("deals/scenarios/a/setup.py").read_text() == "# set up\n"
        assert read_json("deals/scenarios/a/scenario.json") == scenario("a", "discount")

    @pytest.mark.parametrize("in_use", [False, True])
    def test_one_waits_for_an_absent_need_that_it_does_not_list_as_missing(self, in_use):
        if in_use:
            write_harness("deals", [scenario("live", "email")], without("discount"))
        needs = {"tools": ["discount", "email"]}
        both = record("a", scenario("a", "discount", "email"), capabilities=needs)
        sl.import_file(write_dropped(a=both), suite="deals")
        result = self.restore_all()
        assert (result.restored, result.dropped) == ([], [])
        (dropped,) = sl.status().dropped
        assert "email" in (dropped.restore_failed if in_use else dropped.waiting_for.tools)
        write_contract("deals", [*TOOLS, "email"])
        assert keys(sl.rebuild("deals").restored) == ["a"]

    def test_they_take_the_next_numbers_and_a_live_key_is_skipped(self):
        sl.rebuild("deals")
        result = sl.import_file(write_dropped(a=record("a"), live=record("live")))
        assert (result.imported, result.warnings) == (
            ["a"],
            ["Skipped `live`: it is already live."],
        )
        assert (sl.history("a").number, sl.status().version) == (2, 2)

    def test_a_variant_of_a_live_key_is_skipped_too(self):
        result = sl.import_file(write_dropped(Live=record("Live")), suite="deals")
        assert result.warnings == ["Skipped `Live`: `live` is already live."]

    def test_a_tool_lost_after_the_drop_holds_it_back_in_the_next_ledger(self):
        write_harness("two", [scenario("both", "find", "quote")])
        for tools in (["find", "quote"], ["quote"], ["find"]):
            sl.rebuild("two", tools=tools)
        sl.export_dropped("dropped.json")
        sl.import_file("dropped.json", suite="two", ledger="next.db")
        assert not sl.rebuild("two", tools=["find"], ledger="next.db").restored

    def test_the_file_comes_out_as_it_went_in(self):
        path = write_dropped(a=record("a", restore_failed="it broke"), b=record("b", "junk"))
        sl.import_file(path, suite="deals")
        sl.export_dropped("out.json")
        assert read_json("out.json") == read_json(path)

    def test_with_no_drops_the_file_is_removed_but_no_other_file_is(self):
        path = write_dropped(a=record("a"))
        sl.import_file(path, suite="deals")
        self.restore_all()
        sl.export_dropped(path)
        assert not path.exists()
        with fails("bad_input"):
            sl.export_dropped("deals/contract.json")
        assert Path("deals/contract.json").exists()

    def test_our_own_drops_move_to_a_fresh_ledger(self):
        original = snapshot("deals/scenarios/live")
        sl.rebuild("deals")
        sl.rebuild("deals", tools=[])
        sl.export_dropped("dropped.json")
        assert read_json("dropped.json")["scenarios"]["live"]["last_suite_version"] == "v1"
        LEDGER.unlink()
        sl.import_file("dropped.json", suite="deals")
        sl.rebuild("deals")
        assert snapshot("deals/scenarios/live") == original

    @pytest.mark.parametrize("content", ["junk", {}, scenario("../../out", "discount")])
    def test_content_that_is_no_scenario_is_kept_and_fails_its_restore(self, content):
        sl.import_file(write_dropped(a=record("a"), bad=record("bad", content)), suite="deals")
        result = self.restore_all()
        assert (keys(result.restored), keys(result.restore_failed)) == (["a"], ["bad"])
        assert "does not read as a scenario" in result.restore_failed[0].why
        assert not Path("out").exists()

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ('{"format": 1, "scenarios": {', "line 1"),
            ('{"format": 2, "scenarios": {}}', "format"),
            ('{"format": 1, "scenarios": []}', "scenarios"),
            ('{"format": 1, "scenarios": {"a": {"name": "a"}}}', "scenarios.a.capabilities"),
            ('{"format": 1, "scenarios": {"a": {}, "a": {}}}', "`a` is given twice"),
        ],
    )
    def test_a_corrupt_file_is_refused_with_its_cause(self, text, cause):
        Path("dropped.json").write_text(text)
        with fails("bad_input", f"^dropped.json.*{cause}"):
            sl.import_file("dropped.json", suite="deals")
        assert not LEDGER.exists()


@pytest.mark.parametrize(
    "folder",
    [
        {"name": "../../out", "members": {}},
        {"name": "a", "members": {"../../../../out": {"text": ""}}},
        {"name": "a", "members": {"/out": {"text": ""}}},
    ],
)
def test_no_path_in_a_forged_export_leads_outside_the_suite(folder, monkeypatch):
    """A forger can recompute the chain, so a sound ledger may still hold such a path."""
    write_harness("deals", [scenario("a", "find")])
    keep = Draft.keep

    def forge(draft, text):
        return keep(draft, json.dumps(folder) if '"members"' in text else text)

    with monkeypatch.context() as forger:
        forger.setattr(Draft, "keep", forge)
        sl.rebuild("deals", ledger="forged.db")
    shutil.rmtree("deals/scenarios/a")
    sl.rebuild("deals", tools=[], ledger="forged.db")
    sl.export_ledger(EXPORT, ledger="forged.db")
    sl.import_file(EXPORT)
    assert "not a plain, visible name" in sl.rebuild("deals").restore_failed[0].why
    assert events()[-1] == (3, "a", "restore_failed")
    with fails("ledger_damaged"):
        sl.show("a", folder="shown")
    assert not list(Path.cwd().rglob("out"))


def test_drops_are_not_exported_over_the_ledger(project):
    with fails("usage", "is a ledger"):
        sl.export_dropped(LEDGER)
