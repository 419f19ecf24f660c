"""The API for harnesses: suites in memory, and the open form."""

import pytest

import scenario_ledger as sl
from support import (
    TOOLS,
    events,
    fails,
    keys,
    read_json,
    scenario,
    snapshot,
    tool,
    without,
    write_harness,
    write_json,
)


def test_one_call_rebuilds_scenarios_in_memory():
    documents = [scenario("a", "discount"), scenario("b", "find")]
    suite = sl.MemorySuite("deals", documents)
    sl.rebuild(suite, tools=TOOLS)
    sl.rebuild(suite, tools=without("discount"))
    assert suite.scenarios == documents[1:]
    sl.rebuild(suite, tools=TOOLS)
    assert suite.scenarios == documents


def test_a_restore_that_was_never_saved_is_made_again():
    def broken(documents):
        raise ConnectionError

    suite = sl.MemorySuite("deals", [scenario("a", "discount")])
    sl.rebuild(suite, tools=TOOLS)
    sl.rebuild(suite, tools=[])
    with pytest.raises(ConnectionError):
        sl.rebuild(sl.MemorySuite("deals", [], save=broken), tools=TOOLS)
    saved = []
    assert sl.rebuild(sl.MemorySuite("deals", [], save=saved.extend), tools=TOOLS).replayed == ["a"]
    assert saved == [scenario("a", "discount")]


@pytest.mark.parametrize(
    "suite",
    [
        sl.Suite("other.json"),
        sl.Suite("other.json", name="shop"),
        sl.MemorySuite("shop", [scenario("a", "find")]),
    ],
    ids=["path", "named", "in memory"],
)
def test_what_names_a_suite_to_a_rebuild_names_it_to_the_other_calls(project, suite):
    write_json("other.json", [scenario("a", "find")])
    name = sl.rebuild(suite, tools=[], drop_unknown=True).suite
    assert keys(sl.status(suite=suite).dropped) == ["a"]
    assert not sl.check_keys("a", suite=suite)[0].available
    assert [found.suite for found in sl.report(suite=suite).suites] == [name]
    sl.export_dropped("dropped.json", suite=suite)
    assert sl.import_file("dropped.json", suite=suite, ledger="new.db").imported == ["a"]
    assert sl.status(ledger="new.db").suite == name
    assert sl.discard(suite, "a").suite == name


def test_a_mistyped_option_is_an_error(project):
    with pytest.raises(TypeError, match="dryrun"):
        project.rebuild(dryrun=True)


class TestOpenForm:
    @pytest.fixture(autouse=True)
    def dropped(self, project):
        project.rebuild(without("discount"))

    def test_it_begins_with_the_restores_and_lists_them_however_often_it_is_asked(self, project):
        with sl.OpenRebuild(project.path, tools=TOOLS, prove=lambda candidate: True) as rebuild:
            assert rebuild.restored == ["small", "big"]
            assert "`small`, `big`" in rebuild.note
            results = [rebuild.result(), rebuild.result(), rebuild.finish(), rebuild.result()]
        assert [keys(result.restored) for result in results] == [["small", "big"]] * 4
        assert results[-1].restored[0].proof == "proved"
        assert project.names() == ["find", "small", "quote", "big"]

    def test_the_builder_can_mend_a_changed_argument(self, project):
        tools = ["find", "quote", tool("discount", "rate")]
        with sl.OpenRebuild(project.path, tools=tools) as rebuild:
            assert "step 2 `discount` no longer takes `percent`" in rebuild.note
            small = rebuild.get("small")
            small["solution"][1]["arguments"] = {"rate": 0.05}
            rebuild.edit("small", small)
            result = rebuild.finish()
        assert (keys(result.restored), keys(result.restore_failed)) == (["small"], ["big"])
        assert project.read()[1] == small

    def test_the_builder_can_add_edit_and_remove(self, project):
        with sl.OpenRebuild(project.path, tools=TOOLS) as rebuild:
            assert rebuild.submit(scenario("New One", "find")) == "new-one"
            rebuild.edit("find", scenario("find", "quote"))
            rebuild.remove("quote")
            with fails("scenario_key_retired"):
                rebuild.submit(scenario("other", scenario_key="Quote"))
            rebuild.remove("big")
            result = rebuild.finish()
        assert (result.added, result.changed, result.removed) == (["new-one"], ["find"], ["quote"])
        assert events()[-2:] == [(3, "small", "restore"), (3, "big", "restore_failed")]
        assert project.names() == ["find", "small", "New One"]
        assert not project.rebuild(no_restore=True).appended

    @pytest.mark.parametrize(
        ("name", "tools", "code"),
        [
            ("Small", without("discount"), "scenario_key_retired"),
            ("small", TOOLS, "scenario_key_retired"),
            ("quote", ["find"], "scenario_key_retired"),
            ("find", TOOLS, "scenario_key_taken"),
        ],
    )
    def test_a_new_scenario_under_a_used_key_is_refused(self, project, name, tools, code):
        with sl.OpenRebuild(project.path, tools=tools) as rebuild:
            with fails(code):
                rebuild.submit(scenario(name, "find"))
            assert not rebuild.finish().added

    def test_an_edit_must_keep_the_key(self, project):
        with sl.OpenRebuild(project.path, tools=TOOLS) as rebuild, fails("scenario_key_invalid"):
            rebuild.edit("small", scenario("renamed", "find"))

    def test_abandoning_writes_nothing(self, project):
        before = snapshot(".")
        with sl.OpenRebuild(project.path, tools=TOOLS) as rebuild:
            rebuild.submit(scenario("new", "find"))
        assert snapshot(".") == before
        with fails("rebuild_closed"):
            rebuild.finish()

    def test_it_will_not_finish_over_another_rebuild(self, project):
        with sl.OpenRebuild(project.path, tools=TOOLS) as rebuild:
            project.rebuild(["find"])
            with fails("ledger_busy"):
                rebuild.finish()


def test_a_builder_in_a_harness_folder_gets_folders_checks_and_index():
    root = write_harness("deals", [scenario("a", "find")], sub_goals=["found"])
    (root / "scenarios/a/.keep").touch()
    with sl.OpenRebuild(root) as rebuild:
        rebuild.submit(scenario("b", "find", sub_goals=["found"], setup_code="# b\n"))
        rebuild.edit("a", rebuild.get("a") | {"instruction": "Edited."})
        with fails("bad_input"):
            rebuild.submit(scenario("../c"))
        rebuild.finish()
    assert set(snapshot(root / "scenarios/b")) == {
        "scenario.json", "setup.py", "checks", "checks/found.py",
    }  # fmt: skip
    assert (root / "scenarios/a/.keep").exists()
    assert [entry["instruction"] for entry in read_json(root / "scenarios.json")] == [
        "Edited.",
        "Play the part of b.",
    ]
    assert not sl.rebuild(root).appended
