"""The rules of a rebuild, on a real file and a real ledger."""

import json

import pytest

import scenario_ledger as sl
from support import (
    LEDGER,
    TOOLS,
    Project,
    events,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    tamper,
    tool,
    without,
)

NO_DISCOUNT = without("discount")


class TestDrop:
    def test_a_scenario_with_a_missing_need_is_dropped_with_its_reason(self, project):
        result = project.rebuild(NO_DISCOUNT, agent_version="v3")
        assert project.names() == ["find", "quote"]
        assert result.model_dump(mode="json")["dropped"][0] == {
            "key": "small",
            "reason": "agent v3 no longer has `discount`",
            "needs": {"tools": ["discount", "find"], "sub_goals": []},
            "missing": {"tools": ["discount"], "sub_goals": []},
        }
        (row,) = query("SELECT version, agent_version, missing FROM dropped_keys WHERE key = 'big'")
        assert row == (2, "v3", '{"tools": ["discount"], "sub_goals": []}')

    def test_the_reason_names_tools_and_sub_goals(self, project):
        project.edit("small", sub_goals=["discounted"])
        project.rebuild(sub_goals=["discounted"])
        assert project.rebuild(NO_DISCOUNT, sub_goals=[]).dropped[0].reason == (
            "the agent no longer has `discount`; the environment retired `discounted`"
        )

    def test_one_deleted_along_with_its_tool_is_dropped_from_its_last_revision(self, project):
        original = project.path.read_bytes()
        project.delete("small", "big")
        result = project.rebuild(NO_DISCOUNT)
        assert (keys(result.dropped), result.removed) == (["small", "big"], [])
        project.rebuild()
        assert project.path.read_bytes() == original

    def test_one_edited_in_the_rebuild_that_drops_it_comes_back_with_the_edit(self, project):
        project.edit("small", instruction="Edited.")
        edited = project.path.read_bytes()
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        assert project.path.read_bytes() == edited

    def test_a_drop_that_returns_the_suite_to_an_earlier_digest_is_recorded(self, project):
        project.add(scenario("refund", "refund"))
        project.rebuild([*TOOLS, "refund"])
        project.rebuild()
        first, second, third = query("SELECT digest FROM suite_versions ORDER BY version")
        assert first == third != second
        assert events() == [(3, "refund", "drop")]

    def test_a_new_scenario_that_needs_a_missing_tool_is_stored_and_dropped(self, project):
        project.rebuild(NO_DISCOUNT)
        project.add(scenario("late", "discount"))
        assert keys(project.rebuild(NO_DISCOUNT).dropped) == ["late"]
        project.rebuild()
        assert project.names() == ["find", "small", "quote", "big", "late"]

    def test_dropping_every_scenario_works_like_dropping_one(self, project):
        original = project.path.read_bytes()
        assert len(project.rebuild([]).dropped) == 4
        assert project.read() == []
        project.rebuild()
        assert project.path.read_bytes() == original

    def test_past_max_drops_nothing_is_written(self, project):
        before = snapshot(".")
        with fails("too_many_drops", "2 scenarios"):
            project.rebuild(NO_DISCOUNT, max_drops=1)
        assert snapshot(".") == before
        assert len(project.rebuild(NO_DISCOUNT, max_drops=2).dropped) == 2


class TestMissingMeansRemoved:
    def test_an_unknown_name_gives_one_warning_and_no_drop(self, project):
        project.add(scenario("a", "narrate"), scenario("b", "narrate", "typo"))
        result = project.rebuild()
        (warning,) = result.warnings
        assert not result.dropped
        for part in ("`narrate`, `typo` are not in the tool list", "2 scenarios", "--drop-unknown"):
            assert part in warning

    def test_an_unknown_name_holds_up_no_restore(self, project):
        project.add(scenario("a", "narrate", "discount"))
        project.rebuild(NO_DISCOUNT)
        assert "a" in keys(project.rebuild().restored)

    def test_drop_unknown_makes_the_name_missing_for_good(self, project):
        project.add(scenario("a", "refund"))
        assert keys(project.rebuild(drop_unknown=True).dropped) == ["a"]
        assert not project.rebuild().appended
        assert keys(project.rebuild([*TOOLS, "refund"]).restored) == ["a"]

    def test_a_changed_definition_keeps_live_scenarios_with_a_warning(self, project):
        result = project.rebuild(["find", "quote", tool("discount", "amount")])
        assert len(project.names()) == 4
        assert "`discount` no longer takes `percent`" in result.warnings[0]
        assert "`small`, `big`" in result.warnings[0]
        assert "step 2 `discount` no longer takes `percent`" in result.note


class TestOrdinaryRemoval:
    def test_it_records_no_event_and_is_never_restored(self, project):
        project.delete("small")
        assert project.rebuild().removed == ["small"]
        assert events() == []
        assert query("SELECT kind FROM revisions WHERE key = 'small'") == [("added",), ("removed",)]
        project.rebuild(NO_DISCOUNT)
        assert keys(project.rebuild().restored) == ["big"]
        assert query("SELECT key FROM retired_names") == [("small",)]

    def test_its_return_is_a_revision(self, project):
        original = project.read()
        project.delete("small")
        project.rebuild()
        project.write(*original)
        assert project.rebuild().added == ["small"]
        assert (events(), sl.history("small").number) == ([], 2)

    def test_by_hand_it_returns_to_its_old_place_with_no_event(self, project):
        original = project.path.read_bytes()
        project.delete("small")
        project.rebuild()
        assert keys(sl.restore(project.path, "small").restored) == ["small"]
        assert (events(), project.path.read_bytes()) == ([], original)


class TestRestore:
    def test_it_waits_for_every_need(self, project):
        project.rebuild(["find"])
        assert keys(project.rebuild(without("quote")).restored) == ["small"]
        assert [(d.key, d.waiting_for.tools) for d in sl.status().dropped] == [
            ("quote", ("quote",)),
            ("big", ("quote",)),
        ]

    def test_its_reason_says_what_came_back(self, project):
        project.rebuild(NO_DISCOUNT)
        project.rebuild(agent_version="v4")
        assert sl.history("big").entries[-1].reason == "agent v4 has `discount` again"

    def test_its_reason_names_what_it_last_waited_for(self, project):
        for tools in (NO_DISCOUNT, ["find"], without("quote"), TOOLS):
            project.rebuild(tools)
        assert sl.history("small").entries[-1].reason == "the agent has `discount` again"
        assert sl.history("big").entries[-1].reason == "the agent has `quote` again"

    def test_a_need_lost_after_the_drop_holds_it_too(self, project):
        project.rebuild(NO_DISCOUNT)
        assert keys(project.rebuild(without("quote")).restored) == ["small"]

    def test_restoring_twice_restores_nothing_the_second_time(self, project):
        project.rebuild(NO_DISCOUNT)
        assert [(r.key, r.proof) for r in project.rebuild().restored] == [
            ("small", "checked"),
            ("big", "checked"),
        ]
        before = snapshot(".")
        assert (project.rebuild().restored, snapshot(".")) == ([], before)

    def test_numbers_are_kept_and_never_reused(self, project):
        project.rebuild(NO_DISCOUNT)
        project.write(scenario("first", "find"), *project.read())
        project.rebuild()
        assert project.names() == ["first", "find", "small", "quote", "big"]
        assert [sl.history(key).number for key in project.names()] == [5, 1, 2, 3, 4]

    def test_no_restore_leaves_them_pending(self, project):
        project.rebuild(NO_DISCOUNT)
        assert not project.rebuild(no_restore=True).restored
        assert query("SELECT key FROM pending_restores ORDER BY number") == [("small",), ("big",)]

    def test_no_restore_leaves_out_a_dropped_key_that_reappeared(self, project):
        original = project.read()
        project.rebuild(NO_DISCOUNT)
        project.write(*original)
        result = project.rebuild(no_restore=True)
        assert (result.restored, result.taken_out) == ([], ["small", "big"])
        assert project.names() == ["find", "quote"]

    def test_one_pasted_elsewhere_while_it_waits_returns_to_its_old_place(self, project):
        original = project.read()
        project.rebuild(NO_DISCOUNT)
        project.add(original[1], scenario("new", "find"))
        assert project.rebuild(NO_DISCOUNT).taken_out == ["small"]
        project.rebuild()
        assert project.names() == ["find", "small", "quote", "big", "new"]

    def test_a_misfit_it_had_while_live_does_not_count(self):
        project = Project("suite.json")
        project.write(scenario("a", ("discount", {"percent": 5, "stale": 1})))
        project.rebuild([tool("discount", "percent")])
        project.rebuild([])
        assert keys(project.rebuild([tool("discount", "percent", note="string")]).restored) == ["a"]

    def test_a_definition_changed_in_the_version_of_the_drop_counts(self):
        project = Project("suite.json")
        project.write(scenario("a", ("find", {"id": 1}), "discount"))
        project.rebuild([tool("find", "id"), "discount"])
        project.rebuild([tool("find", "number")])
        assert project.rebuild([tool("find", "number"), "discount"]).restore_failed

    def test_a_dry_run_writes_nothing(self, project):
        before = snapshot(".")
        result = project.rebuild(NO_DISCOUNT, dry_run=True)
        assert (len(result.dropped), result.appended, snapshot(".")) == (2, False, before)

    def test_the_note_says_what_to_do_and_not_to_do(self, project):
        project.rebuild(["find"])
        note = project.rebuild(without("quote")).note
        for part in ("Restored", "`small`", "`quote` is not in", "new key", "declare-tool"):
            assert part in note


class TestFailedRestore:
    CHANGED = ("find", "quote", tool("discount", amount="number"))

    def test_it_names_the_step_and_argument_and_stays_pending(self, project):
        project.rebuild(NO_DISCOUNT)
        failure = project.rebuild(self.CHANGED).restore_failed[0]
        assert failure.why == "step 2 `discount` no longer takes `percent`"
        assert query("SELECT restore_failed FROM dropped_keys WHERE key = 'small'") == [
            (failure.why,)
        ]
        assert len(query("SELECT * FROM pending_restores")) == 2

    def test_it_is_retried_and_listed_but_recorded_once_for_the_same_capabilities(self, project):
        project.rebuild(NO_DISCOUNT)
        project.rebuild(self.CHANGED)
        again = project.rebuild(self.CHANGED)
        assert (len(again.restore_failed), again.appended) == (2, False)
        project.rebuild([*self.CHANGED, "other"])
        assert [v for v, key, kind in events() if (key, kind) == ("big", "restore_failed")] == [
            3,
            4,
        ]

    def test_a_new_why_is_recorded_against_the_same_capabilities(self, project):
        project.rebuild(NO_DISCOUNT)
        for why in ("too slow", "too slow", "wrong total"):
            project.rebuild(prove=lambda candidate, why=why: why)
        failures = "SELECT reason FROM events WHERE key = 'big' AND kind = 'restore_failed'"
        assert query(f"{failures} ORDER BY seq") == [("too slow",), ("wrong total",)]

    def test_unreadable_stored_content_fails_while_the_others_restore(self, project):
        project.rebuild(NO_DISCOUNT)
        tamper("UPDATE contents SET body = '{broken' WHERE body LIKE '%part of small%'")
        result = project.rebuild()
        assert keys(result.restored) == ["big"]
        assert "does not read as a scenario" in result.restore_failed[0].why

    def test_a_name_now_held_by_a_live_scenario_fails_it(self, project):
        project.rebuild(NO_DISCOUNT)
        project.add(scenario("small", "find", scenario_key="another"))
        (failure,) = project.rebuild().restore_failed
        assert failure.why == "a live scenario now holds the name `small`"

    def test_one_dropped_again_in_the_same_rebuild_is_a_failed_restore(self, project):
        project.add(scenario("a", "narrate", "discount"))
        project.rebuild(NO_DISCOUNT)
        (failure,) = project.rebuild(drop_unknown=True).restore_failed
        assert "dropped again" in failure.why
        assert [kind for _, key, kind in events() if key == "a"] == ["drop", "restore_failed"]

    def test_mended_content_follows_a_renamed_tool(self, project):
        renamed = [*NO_DISCOUNT, "rebate"]
        project.rebuild(renamed)
        mended = json.loads(json.dumps(sl.show("small")).replace("discount", "rebate"))
        assert keys(sl.restore(project.path, "small", source=mended).restored) == ["small"]
        assert project.path.read_text() == json.dumps(project.read(), indent=2)
        assert project.read()[1] == mended
        last = sl.history("small").entries[-1]
        assert (last.mended, last.reason) == (
            True,
            "restored by hand: it no longer needs `discount`",
        )

    def test_by_hand_one_failure_writes_nothing(self, project):
        project.rebuild(["find"])
        before = snapshot(".")
        with fails("restore_failed", "`big`.*`discount` is not in the tool list.*--tools file"):
            sl.restore(project.path, ["quote", "big"], tools=NO_DISCOUNT)
        assert snapshot(".") == before

    def test_by_hand_content_must_keep_its_key(self, project):
        project.rebuild(NO_DISCOUNT)
        with fails("bad_input", "must keep its key"):
            sl.restore(project.path, "small", source=scenario("other", "find"))

    def test_by_hand_a_live_key_is_left_alone(self, project):
        assert "live already" in sl.restore(project.path, "find", tools=TOOLS).warnings[0]
        with fails("scenario_not_retired"):
            sl.restore(project.path, "find", source=scenario("find", "quote"))

    def test_a_discard_excuses_no_misfit(self, project):
        project.rebuild(NO_DISCOUNT)
        project.rebuild(self.CHANGED)
        sl.discard(project.path, "small")
        with fails("restore_failed", "no longer takes `percent`"):
            sl.restore(project.path, "small")

    def test_discard_gives_it_up_and_keeps_the_key_retired(self, project):
        project.rebuild(NO_DISCOUNT)
        sl.discard(project.path, "small")
        assert query("SELECT key FROM dropped_keys") == [("big",)]
        assert keys(project.rebuild().restored) == ["big"]
        assert sl.check_keys("small")[0].code == "scenario_key_retired"
        assert query("SELECT live, dropped FROM suite_versions ORDER BY version") == [
            (4, 0), (2, 2), (2, 1), (3, 0),
        ]  # fmt: skip
        with fails("scenario_not_dropped"):
            sl.discard(project.path, "find")


class TestKeys:
    @pytest.mark.parametrize(
        "key", ["big-deal", " big-deal ", "BIG_Deal", "big -_ deal", "\uff42ig-deal"]
    )
    def test_new_content_under_a_retired_key_is_refused(self, project, key):
        project.add(scenario("big deal", "discount"))
        project.rebuild(NO_DISCOUNT, agent_version="v3")
        project.add(scenario("other", "find", scenario_key=key))
        before = snapshot(".")
        with fails("scenario_key_retired", "version 2 .agent v3 no longer.*new name.*restore"):
            project.rebuild(NO_DISCOUNT)
        assert snapshot(".") == before
        assert sl.check_keys(key)[0].code == "scenario_key_retired"

    def test_new_content_under_another_case_of_a_live_key_is_refused(self, project):
        project.edit("find", scenario_key="Find", instruction="Another scenario.")
        with fails("scenario_key_retired", "removed in this rebuild"):
            project.rebuild()

    def test_restore_takes_it_as_the_suite_now_has_it(self, project):
        project.rebuild(NO_DISCOUNT)
        project.add(scenario("small", "find"), scenario("big", "find"))
        with fails("scenario_key_retired", "restore suite.json small big`. Also retired"):
            project.rebuild(NO_DISCOUNT)
        assert keys(sl.restore(project.path, ["small", "big"]).restored) == ["small", "big"]
        assert project.names() == ["find", "quote", "small", "big"]

    def test_an_old_copy_that_lacks_a_need_holds_back_no_newer_one(self, project):
        old = project.read()
        project.edit("find", solution=scenario("find", "quote")["solution"])
        project.rebuild(without("quote"))
        project.write(*old)
        assert "find" in keys(project.rebuild(without("find")).restored)
        assert project.read()[0]["solution"][0]["tool"] == "quote"

    def test_a_reverted_suite_has_its_dropped_scenarios_taken_out_again(self, project):
        original = project.path.read_bytes()
        project.rebuild(NO_DISCOUNT)
        project.path.write_bytes(original)
        result = project.rebuild(NO_DISCOUNT)
        assert (result.taken_out, result.appended) == (["small", "big"], False)
        assert project.names() == ["find", "quote"]

    def test_any_revision_of_its_own_key_is_no_reuse(self, project):
        original = project.read()
        project.edit("find", solution=[{"tool": "discount"}])
        project.rebuild(NO_DISCOUNT)
        project.add(original[0])
        assert keys(project.rebuild(NO_DISCOUNT).restored) == ["find"]

    def test_two_scenarios_with_one_key_are_refused_naming_both(self, project):
        project.add(scenario("twin", scenario_key="find"))
        with fails("scenario_key_taken", r"`find` \(scenario 1, line 2\) and `twin` \(scenario 5"):
            project.rebuild()

    @pytest.mark.parametrize("key", ["", None, "  "])
    def test_an_empty_key_is_derived_from_the_name_or_refused(self, project, key):
        project.add(scenario(" Manager's Deal ", scenario_key=key))
        assert project.rebuild().added == ["manager-s-deal"]
        project.add({"scenario_key": key})
        with fails("scenario_key_invalid"):
            project.rebuild()

    def test_the_same_key_in_two_suites_has_two_lives(self, project):
        other = Project("other.json")
        other.write(scenario("small", "find"))
        project.rebuild(NO_DISCOUNT)
        assert other.rebuild().added == ["small"]
        assert sl.history("small", suite="other.json").state == "live"
        assert sl.history("small", suite="suite.json").state == "dropped"
        with fails("suite_required"):
            sl.check_keys("small")

    def test_check_keys_tells_free_from_taken_and_invalid(self, project):
        answers = sl.check_keys(["new", "find", " "])
        assert [a.code for a in answers] == [None, "scenario_key_taken", "scenario_key_invalid"]


class TestFilesStayTheUsers:
    def test_a_change_of_layout_is_no_change_and_survives_a_drop(self, project):
        reordered = [dict(reversed(document.items())) for document in project.read()]
        project.path.write_text(json.dumps(reordered, indent="\t"))
        before = snapshot(".")
        assert (project.rebuild().changed, snapshot(".")) == ([], before)
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        assert project.path.read_text() == json.dumps(reordered, indent="\t")

    def test_a_reordering_is_kept(self, project):
        project.write(*reversed(project.read()))
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        assert project.names() == ["big", "quote", "small", "find"]

    def test_a_restored_scenario_that_the_user_then_deletes_stays_deleted(self, project):
        project.rebuild(NO_DISCOUNT)
        project.rebuild()
        project.delete("small")
        assert project.rebuild().removed == ["small"]

    def test_content_is_stored_once(self, project):
        for tools in (NO_DISCOUNT, TOOLS, NO_DISCOUNT, TOOLS):
            project.rebuild(tools)
        assert LEDGER.read_bytes().count(b"Play the part of small.") == 1
