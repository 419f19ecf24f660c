"""A reason says only what is known, a remedy settles its finding, and each gate holds."""

from pathlib import Path

import pytest

import scenario_ledger as sl
from format_1 import downgrade
from scenario_ledger.store import failures
from support import LEDGER, TOOLS, cli, events, fails, keys, query, scenario, without, write_json


def reason_of(key):
    return sl.history(key).entries[-1].reason


@pytest.mark.parametrize(
    ("calls", "tools", "reason"),
    [
        (["find"], TOOLS, "deleted from the suite while it had all it needs"),
        ([], TOOLS, "deleted from the suite; it declared no needs"),
        (["typo"], TOOLS, "deleted from the suite; it needs `typo`, which no list had"),
        (["find"], None, "deleted from the suite; what tools the agent had then is not known"),
    ],
)
def test_a_removal_claims_only_what_is_known(project, calls, tools, reason):
    project.add(scenario("extra", *calls))
    project.rebuild()
    project.delete("extra")
    project.rebuild(tools)
    assert reason_of("extra") == reason


def test_a_finding_has_a_command_only_if_that_settles_it(project):
    project.add(scenario("typo", "fnid"))
    project.delete("quote")
    before = sl.check(project.path, tools=TOOLS, strict=True).findings
    assert [bool(finding.command) for finding in before] == [True, False]
    project.rebuild()
    assert sl.check(project.path, tools=TOOLS, strict=True).findings == before[1:]
    assert "scenario-ledger rebuild" not in cli("check", project.path, "--strict", expect=1).stdout


def test_of_two_dropped_scenarios_with_one_name_only_the_first_returns(project):
    project.rebuild(without("discount"))
    project.add(scenario("small", "quote", scenario_key="small-2"))
    project.rebuild(without("discount"))
    project.rebuild(["find"])
    result = project.rebuild()
    assert "small" in keys(result.restored)
    assert keys(result.restore_failed) == ["small-2"]
    assert project.names().count("small") == 1


def test_a_scenario_never_returns_under_another_key():
    path = write_json("s.json", [{"id": "a", "ref": "b", "calls": ["pay"]}])
    sl.rebuild(sl.Suite(path, key="id", calls="calls"), tools=["pay"])
    sl.rebuild(path, tools=[])
    (failed,) = sl.rebuild(sl.Suite(path, key="ref"), tools=["pay"]).restore_failed
    assert failed.why == "its content has the key `b`"


class TestAlternatives:
    @pytest.fixture(autouse=True)
    def suite(self):
        cases = [{"id": "look", "calls": ["login"], "any": ["search", "browse"], "no": ["wipe"]}]
        self.path = write_json("s.json", cases)
        mapped = sl.Suite(self.path, calls="calls", any_of="any", forbids="no")
        sl.rebuild(mapped, tools=["login", "search", "browse", "wipe"])

    def test_it_goes_with_the_last_of_them_and_returns_with_the_first(self):
        assert not sl.rebuild(self.path, tools=["login", "browse", "wipe"]).dropped
        assert query("SELECT capability FROM scenario_needs WHERE is_missing") == []
        (dropped,) = sl.rebuild(self.path, tools=["login", "wipe"]).dropped
        assert dropped.missing.tools == ("browse", "search")
        assert query("SELECT capability, alternative, is_missing FROM scenario_needs") == [
            ("login", None, 0),
            ("browse", 1, 1),
            ("search", 1, 1),
        ]
        assert sl.rebuild(self.path, tools=["login", "search", "wipe"]).restored
        assert reason_of("look") == "the agent has `search` again"

    def test_one_is_still_enough_after_a_trip_through_dropped_json(self):
        sl.rebuild(self.path, tools=["login"])
        sl.export_dropped("dropped.json")
        mapped = sl.Suite(self.path, calls="calls", any_of="any")
        sl.import_file("dropped.json", suite=mapped, ledger="new.db")
        assert not sl.rebuild(mapped, tools=["login"], ledger="new.db").restore_failed
        assert sl.rebuild(mapped, tools=["login", "search"], ledger="new.db").restored

    def test_a_forbidden_tool_that_goes_is_a_warning(self):
        result = sl.rebuild(self.path, tools=["login", "search", "browse"])
        assert not result.dropped
        assert any("`wipe`" in text and "guards nothing" in text for text in result.warnings)


def test_a_removal_calls_only_the_unknown_alternative_unknown():
    path = write_json("s.json", [{"id": "a", "calls": ["mail|emial"]}, {"id": "b", "calls": []}])
    sl.rebuild(sl.Suite(path, calls="calls"), tools=["mail"])
    sl.rebuild(write_json(path, [{"id": "b", "calls": []}]), tools=[])
    assert reason_of("a") == "deleted from the suite; it needs `emial`, which no list had"


def test_a_list_of_one_item_is_not_said_to_need_all_its_alternatives():
    cases = [{"id": "one", "expected": ["a|b"]}, {"id": "two", "expected": ["a", "b"]}]
    result = sl.rebuild(sl.Suite(write_json("s.json", cases), calls="expected"), tools=["a", "b"])
    assert [text.partition(" could mean")[0] for text in result.warnings] == ["`two`"]


def test_an_error_takes_its_message_by_name():
    assert str(sl.Refused(code="mine", message="No.")) == "No."


def test_a_new_mapping_reaches_a_case_that_the_old_one_dropped():
    path = write_json("s.json", [{"id": "a", "tools": ["x", "y"]}])
    sl.rebuild(sl.Suite(path, calls="tools"), tools=["x", "y"])
    assert sl.rebuild(path, tools=["x"]).dropped
    assert sl.rebuild(sl.Suite(path, calls="none", any_of="tools"), tools=["x"]).restored
    assert [kind for *_, kind in events()] == ["drop", "restore"]


@pytest.mark.parametrize("merged", [None, "as-trunk", "as-branch"])
def test_needs_that_an_earlier_release_recorded_are_read_anew(monkeypatch, merged):
    from scenario_ledger.suites.places import case_reader

    cases = [{"id": key, "calls": [{"name": key, "optional": True}]} for key in ("x", "y")]
    if merged:
        path = write_json("s.json", [{"id": "z", "calls": []}])
        sl.rebuild(sl.Suite(path, calls="calls"), tools=[])
        LEDGER.rename("new.db")
    path = write_json("s.json", cases)
    with monkeypatch.context() as earlier:
        identify = case_reader.CaseReader.identify

        def as_required(self, content, document):
            return identify(self, content, document)._replace(needs=sl.Needs((document["id"],)))

        earlier.setattr(case_reader.CaseReader, "identify", as_required)
        sl.rebuild(sl.Suite(path, calls="calls"), tools=["x", "y"])
        assert sl.rebuild(path, tools=["y"]).dropped
    downgrade()
    if merged == "as-branch":
        LEDGER.rename("old.db")
        Path("new.db").rename(LEDGER)
        write_json(path, [{"id": "z", "calls": []}])
    other = "old.db" if merged == "as-branch" else "new.db"
    result = sl.merge(other, tools=[]).suites[0] if merged else sl.rebuild(path, tools=[])
    assert (keys(result.restored), result.dropped) == (["x"], [])
    if merged != "as-trunk":  # there the merge itself records the new reading
        assert reason_of("y") == "it was not edited, but now reads differently"


@pytest.mark.parametrize("tools", [TOOLS, without("discount")])
def test_a_key_is_renamed_back_to_its_own_earlier_key_and_to_no_other(project, tools):
    before = project.read()
    project.edit("small", scenario_key="small")
    project.rebuild(tools)
    for old, new in (("small", "modest"), ("modest", "small"), ("small", "modest")):
        sl.rename_key(project.path, old, new, tools=tools)
    with fails("scenario_key_retired"):
        sl.rename_key(project.path, "big", "small", tools=tools)
    sl.rename_key(project.path, "modest", "small", tools=tools)
    project.rebuild()
    assert project.read() == [before[0], before[1] | {"scenario_key": "small"}, *before[2:]]
    assert sl.history("small").entries[0].version == 1
    assert not project.rebuild().appended


def test_a_large_ledger_gets_one_warning(project, monkeypatch):
    monkeypatch.setattr(failures, "LARGE_BYTES", Path(".scenario-ledger.db").stat().st_size - 1)
    for result in (project.rebuild(without("discount")), sl.discard(project.path, "big")):
        assert sum("100 MB" in warning for warning in result.warnings) == 1
