"""Renamed tools, arguments and keys, and cases that move between suites."""

import pytest

import scenario_ledger as sl
from support import TOOLS, Project, fails, keys, query, scenario, snapshot, tool, without

NO_DISCOUNT = without("discount")
REBATE = [*NO_DISCOUNT, "rebate"]


def kinds(key, **where):
    return [(entry.key, entry.kind) for entry in sl.history(key, **where).entries]


def described(name, *required):
    definition = tool(name, *required)
    definition["function"]["description"] = "Take a share off the price of an open deal."
    return definition


class TestTool:
    def test_only_the_names_change_in_live_and_dropped_scenarios(self, project):
        project.edit("small", instruction="Ask for a discount.")
        expected = project.path.read_text().replace('"discount"', '"rebate"')
        project.rebuild(without("quote"))
        result = sl.rename_tool(project.path, "discount", "rebate", tools=["find", "rebate"])
        assert (result.changed, result.amended, result.dropped) == (["small"], ["big"], [])
        assert query("SELECT version, kind, old, new FROM renames") == [
            (3, "tool", "discount", "rebate")
        ]
        project.rebuild(REBATE)
        assert project.path.read_text() == expected
        assert sl.history("big").entries[-1].reason == "the agent has `quote` again"

    def test_what_was_dropped_for_the_old_name_is_restored(self, project):
        project.rebuild(REBATE)
        result = sl.rename_tool(project.path, "discount", "rebate")
        assert keys(result.restored) == ["small", "big"]
        assert [kind for _, kind in kinds("big")] == ["added", "drop", "amended", "restore"]
        assert sl.verify().ok

    def test_one_that_then_fails_its_restore_keeps_the_new_name(self, project):
        project.rebuild([*NO_DISCOUNT, tool("rebate", "rate")])
        result = sl.rename_tool(project.path, "discount", "rebate")
        assert keys(result.restore_failed) == ["small", "big"]
        assert sl.show("big")["solution"][0]["tool"] == "rebate"
        result = sl.rename_argument(project.path, "rebate", "percent", "rate")
        assert keys(result.restored) == ["small", "big"]

    def test_a_new_tool_that_takes_other_arguments_makes_misfits(self, project):
        tools = [*NO_DISCOUNT, tool("adjust", "percent", "how")]
        renamed = sl.rename_tool(project.path, "discount", "adjust", tools=tools, dry_run=True)
        assert keys(renamed.misfits) == ["small", "big"]
        how = {"how": "down"}
        merged = sl.rename_tool(project.path, "discount", "adjust", arguments=how, tools=tools)
        assert merged.misfits == []
        assert sl.show("big")["solution"][0]["arguments"] == {"percent": 30, "how": "down"}

    def test_set_takes_json_or_text_and_replaces_no_value(self, project):
        with fails("cannot_rename", "`big`: Step 1, `discount`, already passes `percent`"):
            sl.rename_tool(project.path, "discount", "rebate", arguments=["percent=5"])
        with fails("usage", "not `=5`"):
            sl.rename_tool(project.path, "discount", "rebate", arguments=["=5"])
        sl.rename_tool(project.path, "quote", "offer", arguments=["n=5", "how=a=b", "id=007"])
        assert sl.show("quote")["solution"][0]["arguments"] == {"n": 5, "how": "a=b", "id": "007"}

    def test_it_hides_no_misfit_that_an_unrecorded_edit_brought(self, project):
        project.rebuild([*NO_DISCOUNT, tool("discount", "percent")])
        project.edit("small", solution=[{"tool": "discount", "arguments": {"precent": 5}}])
        tools = [*NO_DISCOUNT, tool("rebate", "percent")]
        result = sl.rename_tool(project.path, "discount", "rebate", tools=tools)
        assert keys(result.misfits) == ["small"]

    @pytest.mark.parametrize(("old", "new"), [("get_*", "shop.get_*"), ("get_deal", "get")])
    def test_an_old_name_that_is_left_in_prose_is_pointed_out(self, project, old, new):
        project.write(
            scenario("told", "get_deal", instruction="First:\nget_deal."),
            scenario("get_deal-2", "get_deal", instruction="Use get_deals."),
        )
        project.rebuild(["find", "get_deal"])
        tools = ["find", new.replace("*", "deal")]
        (warning,) = sl.rename_tool(project.path, old, new, tools=tools).warnings
        assert "1 scenario may still name `get_deal` there: `told`." in warning

    def test_what_was_deleted_with_the_old_name_is_restored_by_a_second_run(self, project):
        project.delete("small", "find")
        first = sl.rename_tool(project.path, "discount", "rebate", tools=REBATE)
        assert "old name: `small`. Run this command again" in first.warnings[0]
        second = sl.rename_tool(project.path, "discount", "rebate", tools=REBATE)
        assert (keys(second.restored), second.warnings) == (["small"], [])

    def test_a_star_leaves_a_tool_that_really_went_and_never_applies_twice(self, project):
        tools = ["x_find", "x_discount"]
        assert keys(sl.rename_tool(project.path, "*", "x_*", tools=tools).dropped) == [
            "quote",
            "big",
        ]
        assert [step["tool"] for step in sl.show("big")["solution"]] == ["x_discount", "quote"]
        assert not sl.rename_tool(project.path, "*", "x_*", tools=tools).appended

    @pytest.mark.parametrize(
        ("old", "new", "code"),
        [
            ("discont", "rebate", "name_not_found"),
            ("discount", "rebat", "unknown_new_name"),
            ("z*", "y*", "name_not_found"),
            ("disc*", "rebate", "usage"),
            ("find", "find", "usage"),
        ],
    )
    def test_a_slip_writes_nothing(self, project, old, new, code):
        before = snapshot(".")
        with fails(code):
            sl.rename_tool(project.path, old, new, tools=REBATE)
        assert snapshot(".") == before

    def test_the_hint_stands_until_it_is_followed(self, project):
        project.rebuild([*NO_DISCOUNT, described("discount", "percent")])
        tools = [*NO_DISCOUNT, described("give_discount", "percent")]
        (hint,) = sl.check(project.path, tools=tools).likely_renames
        assert hint.command == "scenario-ledger rename-tool suite.json discount give_discount"
        assert project.rebuild(tools).likely_renames == sl.status().likely_renames == [hint]
        assert sl.rename_tool(project.path, hint.old, hint.new).likely_renames == []

    def test_a_scenario_written_with_old_names_is_pointed_to_the_renames(self, project):
        sl.rename_argument(project.path, "discount", "percent", "rate", tools=TOOLS)
        sl.rename_tool(project.path, "discount", "cut", tools=[*NO_DISCOUNT, "cut"])
        sl.rename_tool(project.path, "cut", "rebate", tools=REBATE)
        project.add(scenario("late", ("discount", {"percent": 1})))
        (hint,) = project.rebuild(REBATE).likely_renames
        assert (hint.old, hint.new) == ("discount", "rebate")
        (warning,) = sl.rename_tool(project.path, hint.old, hint.new, tools=REBATE).warnings
        assert (
            "`late`. Run `scenario-ledger rename-argument suite.json rebate percent rate`"
            in warning
        )


class TestArgument:
    def test_it_mends_the_misfits_and_may_be_run_again(self, project):
        expected = project.path.read_text().replace('"percent"', '"rate"')
        hint = project.rebuild([*NO_DISCOUNT, tool("discount", "rate")]).warnings[-1]
        assert "`scenario-ledger rename-argument suite.json discount percent rate`" in hint
        assert sl.rename_argument(project.path, "discount", "percent", "rate").misfits == []
        assert (project.path.read_text(), query("SELECT * FROM misfits")) == (expected, [])
        assert not sl.rename_argument(project.path, "discount", "percent", "rate").appended

    def test_one_that_no_scenario_passes_is_an_error(self, project):
        with fails("name_not_found", "passes `percent` to `find`"):
            sl.rename_argument(project.path, "find", "percent", "rate")


class TestKey:
    def test_a_live_one_keeps_its_place_and_its_history(self, project):
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        result = sl.rename_key(project.path, "small", "modest", max_removals=0)
        assert (result.removed, result.added) == (["small"], ["modest"])
        assert result.model_dump()["renamed"] == [{"old": "small", "new": "modest"}]
        assert project.read()[1]["scenario_key"] == "modest"
        assert kinds("modest") == [
            *(("small", kind) for kind in ("added", "drop", "restore", "removed")),
            ("modest", "added"),
        ]
        assert sl.history("modest").model_dump()["formerly"] == [
            {"suite": "suite.json", "key": "small"}
        ]
        assert sl.history("small").continued_as.key == "modest"
        assert not sl.rename_key(project.path, "small", "modest").appended

    def test_a_dropped_one_waits_under_its_new_key_and_returns_to_its_place(self, project):
        project.edit("small", solution=scenario("", ("find", {"stale": 1}), "discount")["solution"])
        find = tool("find", id="string")
        project.rebuild([find, "quote", "discount"])
        project.rebuild([find, "quote"])
        result = sl.rename_key(project.path, "small", "modest")
        assert (result.dropped, result.still_dropped) == ([], 2)
        assert keys(sl.status().dropped) == ["big", "modest"]
        assert keys(project.rebuild([find, "quote", "discount"]).restored) == ["big", "modest"]
        assert project.names() == ["find", "small", "quote", "big"]

    @pytest.mark.parametrize(
        ("before", "now", "state"), [(TOOLS, NO_DISCOUNT, "dropped"), (NO_DISCOUNT, TOOLS, "live")]
    )
    def test_one_that_the_same_rebuild_drops_or_restores(self, project, before, now, state):
        project.rebuild(before)
        sl.rename_key(project.path, "small", "modest", tools=now)
        assert (sl.history("modest").state, sl.history("small").state) == (state, "removed")
        assert not project.rebuild(now).appended

    def test_one_that_no_rebuild_has_seen(self, project):
        project.write(scenario("draft", "find"), *project.read())
        sl.rename_key(project.path, "draft", "final")
        assert project.read()[0]["scenario_key"] == "final"

    @pytest.mark.parametrize(
        ("new", "code"),
        [
            ("quote", "scenario_key_taken"),
            ("big", "scenario_key_retired"),
            ("BIG", "scenario_key_retired"),
            (" ", "scenario_key_invalid"),
        ],
    )
    def test_a_taken_or_retired_new_key_is_refused(self, project, new, code):
        project.rebuild(NO_DISCOUNT)
        with fails(code):
            sl.rename_key(project.path, "find", new)

    @pytest.mark.parametrize(
        ("edit", "new"), [({"scenario_key": "Find"}, "Find"), ({"name": "look up"}, "look-up")]
    )
    def test_one_changed_by_hand_is_linked_even_if_only_its_case_differs(self, project, edit, new):
        project.write(project.read()[0] | edit, *project.read()[1:])
        assert project.rebuild(max_removals=0).removed == ["find"]
        assert query("SELECT key, old_key, version FROM key_links") == [(new, "find", 2)]

    def test_one_changed_by_hand_as_its_tool_goes_is_dropped_once(self, project):
        project.edit("small", scenario_key="modest")
        assert keys(project.rebuild(NO_DISCOUNT).dropped) == ["modest", "big"]
        project.rebuild()
        assert project.names() == ["find", "small", "quote", "big"]

    def test_other_edits_or_two_alike_make_no_link(self, project):
        twin = scenario("twin", "find")
        project.add(twin | {"scenario_key": "a"}, twin | {"scenario_key": "b"})
        project.rebuild()
        project.delete("twin")
        project.add(twin | {"scenario_key": "c"})
        project.edit("find", scenario_key="other", instruction="Edited.")
        assert project.rebuild().renamed == []

    def test_link_joins_a_rewrite_to_the_dropped_scenario_which_then_stays_out(self, project):
        project.rebuild(NO_DISCOUNT)
        project.add(scenario("modest", "find"))
        project.rebuild(NO_DISCOUNT)
        result = sl.rename_key(project.path, "small", "modest", link=True, tools=TOOLS)
        assert keys(result.restored) == ["big"]
        assert ("small", "drop") in kinds("modest")

    def test_the_old_key_coming_back_is_pointed_to_the_new(self, project):
        old = project.read()[0]
        sl.rename_key(project.path, "find", "look")
        assert "is now `look`" in sl.check_keys("find")[0].message
        project.add(old | {"instruction": "Edited on a branch."})
        with fails("scenario_key_retired", "make your edits under `look`"):
            project.rebuild()
        project.write(*project.read()[:-1], old)
        assert "rename-key suite.json find look --link" in project.rebuild().warnings[0]
        sl.rename_key(project.path, "find", "look", link=True)
        assert len(project.read()) == 4

    def test_a_key_that_was_renamed_is_pointed_to_the_new_by_another_rename(self, project):
        sl.rename_key(project.path, "find", "look")
        with fails("scenario_not_live", "It is now `look`"):
            sl.rename_key(project.path, "find", "seek")
        with fails("scenario_key_retired", "an earlier key of `look`"):
            sl.rename_key(project.path, "quote", "find")

    def test_link_loses_no_unrecorded_edit(self, project):
        project.edit("find", instruction="Edited.")
        with fails("scenario_not_recorded"):
            sl.rename_key(project.path, "find", "quote", link=True)


class TestMove:
    @pytest.fixture
    def other(self, project):
        other = Project("other.json")
        other.write(scenario("own", "find"))
        other.rebuild()
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        other.add(project.read()[1])
        return other

    @pytest.mark.parametrize("order", [1, -1])
    def test_it_is_linked_whichever_suite_is_rebuilt_first(self, project, other, order):
        project.delete("small")
        _, second = (suite.rebuild() for suite in (project, other)[::order])
        assert second.model_dump()["moved"] == [
            {"key": "small", "old": "suite.json", "new": "other.json"}
        ]
        (answer,) = sl.check_keys("small", suite=project.path)
        assert "is now `small` of `other.json`" in answer.message
        life = sl.history("small")
        assert (life.suite, life.state) == ("other.json", "live")
        assert [entry.kind for entry in life.entries][:3] == ["added", "drop", "restore"]
        assert not (project.rebuild().appended or other.rebuild().appended)
        assert sl.verify().ok

    def test_one_deleted_with_its_tool_is_still_dropped(self, project, other):
        other.rebuild()
        project.delete("small")
        result = project.rebuild(NO_DISCOUNT)
        assert (keys(result.dropped), result.moved) == (["big", "small"], [])

    def test_a_copy_or_an_edited_case_is_not(self, project, other):
        other.rebuild()
        project.rebuild(agent_version="v2")
        other.add(project.read()[0] | {"instruction": "Edited."})
        project.delete("small", "find")
        assert project.rebuild().moved == other.rebuild().moved == []


@pytest.mark.parametrize(
    "rename",
    [
        lambda suite: sl.rename_tool(suite, "discount", "rebate", tools=REBATE),
        lambda suite: sl.rename_argument(suite, "discount", "percent", "rate", tools=TOOLS),
        lambda suite: sl.rename_key(suite, "small", "modest", tools=TOOLS),
    ],
)
@pytest.mark.parametrize("again", [True, False])
def test_a_rename_that_never_wrote_the_suite_is_finished_by_the_next_call(project, rename, again):
    def crash(documents):
        raise InterruptedError

    whole, cut = (sl.MemorySuite(name, project.read()) for name in ("whole", "cut"))
    for suite in (whole, cut):
        sl.rebuild(suite, tools=TOOLS)
    rename(whole)
    cut.save = crash
    with pytest.raises(InterruptedError):
        rename(cut)
    cut.save = None
    assert not (rename if again else sl.rebuild)(cut).appended
    assert cut.scenarios == whole.scenarios != project.read()
