"""A rename in a harness folder changes the bytes of the name, and nothing else."""

import json
import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from support import (
    TOOLS,
    keys,
    read_json,
    scenario,
    snapshot,
    without,
    write_contract,
    write_harness,
)

ROOT = Path("deals")
SMALL = ROOT / "scenarios" / "small"
INDEX = ROOT / "scenarios.json"


@pytest.fixture(autouse=True)
def harness(isolated):
    small = scenario("small", ("discount", {"percent": 5}), sub_goals=["won"], note="é discount")
    write_harness(
        ROOT, [scenario("quote", "quote"), small, scenario("find", "find")], TOOLS, ["won"]
    )
    for path in (SMALL / "scenario.json", INDEX):  # as no formatter would write them again
        path.write_text(json.dumps(read_json(path), separators=(" ,  ", " : ")))
    (SMALL / ".env").write_text("hunter2")
    sl.rebuild(ROOT)


def rebuild(tools):
    write_contract(ROOT, tools)
    return sl.rebuild(ROOT)


def files(old=b"", new=b""):
    return {
        path: (mode, data and data.replace(old, new))
        for path, (mode, data) in snapshot(ROOT).items()
        if path != "contract.json"
    }


@pytest.mark.parametrize("dropped", [False, True])
def test_a_tool(dropped):
    expected = files(b'"discount"', b'"rebate"')
    if dropped:
        rebuild(without("discount"))
    write_contract(ROOT, [*without("discount"), "rebate"])
    sl.rename_tool(ROOT, "discount", "rebate")
    assert files() == expected


def test_code_that_names_the_old_tool_is_pointed_out_even_where_it_is_not_needed():
    (ROOT / "scenarios/find/setup.py").write_text('FORBIDDEN = ["discount"]')
    (SMALL / "setup.py").write_text("# A small discount.")
    write_contract(ROOT, [*without("discount"), "rebate"])
    (warning,) = sl.rename_tool(ROOT, "discount", "rebate").warnings
    assert "may still name `discount` there: `find`." in warning


def test_an_argument_even_where_a_check_was_edited():
    (SMALL / "checks" / "won.py").write_text("edited = True")
    expected = files(b'"percent"', b'"rate"')
    assert sl.rename_argument(ROOT, "discount", "percent", "rate").warnings == []
    assert files() == expected


@pytest.mark.parametrize("dropped", [False, True])
def test_a_key_that_derives_from_the_name_is_stated_and_the_dot_files_follow(dropped):
    before = files()
    if dropped:
        rebuild(without("discount"))
    assert sl.rename_key(ROOT, "small", "tiny").warnings == []
    assert keys(rebuild(TOOLS).restored) == ["tiny"] * dropped
    assert files(b' ,  "scenario_key" : "tiny"') == before
    assert read_json(SMALL / "scenario.json")["scenario_key"] == "tiny"
    assert read_json(INDEX)[1]["scenario_key"] == "tiny"


def test_dot_files_follow_a_key_that_a_teammate_renamed():
    rebuild(without("discount"))
    shutil.move(ROOT / ".scenario-ledger-aside", "mine")
    sl.rename_key(ROOT, "small", "tiny")
    rebuild(TOOLS)
    shutil.move("mine", ROOT / ".scenario-ledger-aside")
    rebuild(TOOLS)
    assert (SMALL / ".env").read_text() == "hunter2"


def test_a_builders_edit_leaves_the_checks_of_a_live_scenario():
    (SMALL / "checks" / "won.py").write_text("edited = True")
    with sl.OpenRebuild(ROOT) as opened:
        opened.edit("small", opened.get("small") | {"instruction": "Haggle."})
        assert (opened.finish().changed, opened.result().warnings) == (["small"], [])
    assert (SMALL / "checks" / "won.py").read_text() == "edited = True"
