"""What a check says of a suite that is broken although nothing is due, and misfits on record."""

import subprocess
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    LEDGER,
    TOOLS,
    Project,
    cli,
    fails,
    keys,
    query,
    scenario,
    snapshot,
    tool,
    without,
    write_json,
)

PERCENT = [*without("discount"), tool("discount", "percent")]
RATE = [*without("discount"), tool("discount", "rate")]


def findings(project, tools=TOOLS, **options):
    assert sl.check(project.path, tools=tools, **options).ok
    return [f.message for f in sl.check(project.path, tools=tools, strict=True, **options).findings]


def misfits():
    return query("SELECT key, version FROM misfits ORDER BY key")


def passing(name, **arguments):
    return scenario(name, ("discount", arguments))


class TestStrict:
    def test_a_sound_suite_with_edits_passes(self, project):
        project.add(scenario("new", "find"))
        assert findings(project) == []

    def test_removals_warn_by_key_and_fail_it(self, project):
        project.delete("small", "quote")
        (warning,) = sl.check(project.path, tools=TOOLS).warnings
        assert "2 scenarios would be removed for good: `small`, `quote`" in warning
        assert findings(project) == [warning]

    def test_every_key_of_a_long_list_is_named_and_a_misfit_only_once(self, project):
        many = [f"k{number}" for number in range(94)]
        project.write(scenario("find", "find"), *(passing(key, percent=1) for key in many))
        project.rebuild(PERCENT)
        (misfit,) = findings(project, RATE)
        assert "no longer takes `percent` and now requires `rate`, which" in misfit
        project.delete(*many)
        (removal,) = findings(project, PERCENT)
        assert all(f"`{key}`" in misfit and f"`{key}`" in removal for key in many)

    def test_a_suite_whose_calls_are_not_found_is_told_how_to_map_them(self):
        other = Project("other.json")
        other.write(scenario("chat", expected_tools=["find"]))
        other.rebuild()
        assert "--calls expected_tools" in findings(other)[0]
        other.write()
        other.rebuild()
        assert "--calls" not in findings(other)[0]

    def test_a_typo_fails_it_with_no_advice_to_drop(self, project):
        project.add(scenario("typo", "fnid"))
        result = sl.check(project.path, tools=TOOLS, strict=True)
        assert "(`typo`). Did you mean `find`?" in result.findings[0].message
        assert "--drop-unknown" not in result.model_dump_json()

    def test_a_tool_that_no_rebuild_recorded_fails_it(self, project):
        assert "No rebuild has recorded `refund`" in findings(project, [*TOOLS, "refund"])[0]
        LEDGER.unlink()
        assert "no record of `suite.json`" in findings(project)[0]

    def test_a_suite_with_no_needs_fails_it_but_one_that_is_all_dropped_does_not(self, project):
        project.rebuild([])
        assert findings(project, []) == []
        other = Project("other.json")
        other.write(scenario("chat"))
        other.rebuild()
        assert "No scenario in other.json declares a need" in findings(other)[0]

    def test_needs_that_vanish_fail_it_even_while_others_are_dropped(self, project):
        project.rebuild(without("discount"))
        project.write(scenario("find"), scenario("quote"))
        assert "declares a need" in findings(project, without("discount"))[0]

    def test_past_max_removals_nothing_is_written(self, project):
        project.delete("small", "quote")
        before = snapshot(".")
        with fails("too_many_removals", "2 scenarios.*`small`, `quote`"):
            project.rebuild(max_removals=1)
        assert snapshot(".") == before
        assert project.rebuild(max_removals=2).removed == ["small", "quote"]

    def test_a_ledger_that_lost_a_version_fails_against_its_base(self, project):
        def git(*words):
            identity = ["-c", "user.name=t", "-c", "user.email=t@example.test"]
            subprocess.run(["git", *identity, *words], check=True, capture_output=True)

        git("init")
        first = LEDGER.read_bytes()
        project.rebuild([*TOOLS, "refund"])
        git("add", "--all")
        git("commit", "-m", "second version")
        assert sl.check(project.path, tools=TOOLS, base="HEAD").ok
        LEDGER.write_bytes(first)
        (finding,) = sl.check(project.path, tools=TOOLS, base="HEAD").findings
        assert finding.command.startswith("scenario-ledger merge ")


class TestProvidedTools:
    def test_they_are_not_unknown_and_drop_unknown_spares_them(self, project):
        project.add(scenario("a", "handoff"), scenario("b", "typo"))
        result = project.rebuild(provided_tools=["handoff"], drop_unknown=True)
        assert (keys(result.dropped), result.warnings) == (["b"], [])
        assert findings(project, provided_tools=["handoff"]) == []

    def test_one_that_was_dropped_for_such_a_name_returns(self, project):
        project.add(scenario("a", "handoff"))
        project.rebuild(drop_unknown=True)
        assert keys(project.rebuild(provided_tools=["handoff"]).restored) == ["a"]
        assert not project.rebuild(provided_tools=["handoff"]).appended


class TestMisfits:
    @pytest.fixture(autouse=True)
    def defined(self, project):
        project.rebuild(PERCENT)

    def test_one_stands_from_its_version_until_it_is_mended(self, project):
        project.rebuild(RATE)
        assert not project.rebuild(RATE).appended
        assert "no longer takes `percent`" in sl.check(project.path).warnings[1]
        assert "`small`, `big`" in findings(project, RATE)[0]
        project.edit("small", solution=passing("", rate=5)["solution"])
        project.rebuild(RATE)
        assert misfits() == [("big", 3)]
        (misfit,) = sl.status().misfits
        assert misfit.why.startswith("step 1 `discount` no longer takes `percent`; step 1")
        project.rebuild(PERCENT)
        assert misfits() == [("small", 5)]

    def test_one_outlasts_a_drop_for_another_tool(self, project):
        project.rebuild(RATE)
        project.rebuild([t for t in RATE if t != "quote"])
        assert misfits() == [("small", 3)]
        assert keys(project.rebuild(RATE).misfits) == ["small", "big"]
        assert misfits() == [("big", 3), ("small", 3)]

    def test_a_new_scenario_in_the_old_form_is_one(self, project):
        project.delete("small", "big")
        project.rebuild(RATE)
        project.add(passing("late", percent=1))
        assert keys(project.rebuild(RATE).misfits) == ["late"]

    def test_an_edit_that_breaks_a_call_is_one_and_stays_one(self, project):
        project.edit("small", solution=passing("", percent=5, precent=5)["solution"])
        assert keys(project.rebuild(PERCENT).misfits) == ["small"]
        assert keys(project.rebuild(PERCENT).misfits) == ["small"]

    def test_a_call_that_never_fitted_is_none(self):
        project = Project("other.json")
        project.write(passing("wrong on purpose", percent=5, stale=1))
        project.rebuild(PERCENT)
        project.edit("wrong on purpose", instruction="Edited.")
        assert project.rebuild([tool("discount", "percent", note="string")]).misfits == []

    def test_those_of_a_ledger_that_never_recorded_any_are_found(self, project, monkeypatch):
        with monkeypatch.context() as patch:
            patch.setattr("scenario_ledger.rules.decide.standing_misfits", lambda *_: {})
            project.rebuild(RATE)
        sl.export_ledger("all.jsonl")
        LEDGER.unlink()
        sl.import_file("all.jsonl")
        assert misfits() == []
        assert "`small`, `big`" in findings(project, RATE)[0]
        project.rebuild(RATE)
        assert misfits() == [("big", 4), ("small", 4)]

    def test_one_made_by_an_edit_in_the_rebuild_of_the_drop_is_not_excused(self, project):
        project.edit("big", solution=scenario("", ("discount", {"rate": 1}), "quote")["solution"])
        project.rebuild([t for t in PERCENT if t != "quote"])
        assert keys(project.rebuild(PERCENT).restore_failed) == ["big"]

    def test_one_with_a_tool_that_came_in_the_rebuild_of_the_drop_is_not_excused(self, project):
        project.add(scenario("a", ("refund", {"id": 1}), "quote"))
        project.rebuild(PERCENT)
        project.rebuild(["find", tool("refund", "order")])
        assert keys(project.rebuild([*PERCENT, tool("refund", "order")]).restore_failed) == ["a"]


class TestNothingPassesInSilence:
    def test_an_empty_list_and_an_emptied_suite_each_warn(self, project):
        assert "THE TOOL LIST IS EMPTY" in project.rebuild([], dry_run=True).warnings[0]
        assert "leave no scenario in suite.json" in project.rebuild(["other"]).warnings[-1]

    def test_arguments_that_are_not_read_are_not_called_checked(self, project):
        elsewhere = {"name": "discount", "inputSchema": {"$ref": "discount.json"}}
        project.rebuild(["find"])
        result = project.rebuild([*without("discount"), elsewhere])
        assert {r.key: r.proof for r in result.restored} == {
            "small": "unchecked",
            "quote": "checked",
            "big": "unchecked",
        }
        assert "`small`, `big` are unchecked" in result.warnings[0]

    @pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
    def test_mended_content_is_read_as_powershell_saves_it(self, project, encoding):
        project.rebuild(without("discount"))
        Path("m.json").write_text('{"name": "small", "instruction": "\u00e9"}', encoding)
        sl.restore(project.path, "small", source="m.json")
        assert project.read()[1]["instruction"] == "\u00e9"


@pytest.mark.parametrize("command", ["check", "rebuild"])
def test_a_recorded_suite_that_the_settings_omit_is_named(project, command):
    write_json("tools.json", TOOLS)
    sl.rebuild(write_json("other.json", [scenario("a", "find")]), tools=TOOLS)
    Path("scenario-ledger.toml").write_text('tools = "tools.json"\n[[suites]]\npath = "other.json"')
    assert "suite.json is in the ledger but not in the settings" in cli(command).stderr
    Path("suite.json").unlink()
    assert "suite.json" not in cli(command).stderr
