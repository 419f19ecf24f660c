"""What is particular to a harness folder."""

import os
import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import limits
from support import (
    TOOLS,
    check_source,
    fails,
    keys,
    read_json,
    scenario,
    snapshot,
    tool,
    without,
    write_contract,
    write_harness,
    write_json,
)

ROOT = Path("deals")
SMALL = ROOT / "scenarios" / "small"
SCENARIOS = [
    scenario("quote", "quote"),
    scenario("small", ("discount", {"percent": 5}), sub_goals=["discounted"]),
    scenario("find", "find", alternatives=[{"tool": "discount"}]),
]


@pytest.fixture(autouse=True)
def harness(isolated):
    write_harness(ROOT, SCENARIOS, sub_goals=["discounted"])
    sl.rebuild(ROOT)


def rebuild(tools=TOOLS):
    write_contract(ROOT, tools)
    return sl.rebuild(ROOT)


def indexed():
    return [entry["name"] for entry in read_json(ROOT / "scenarios.json")]


def test_a_drop_takes_the_folder_and_its_index_entry_and_leaves_nothing():
    assert keys(rebuild(without("discount")).dropped) == ["small"]
    assert indexed() == ["quote", "find"]
    assert sorted(os.listdir(ROOT / "scenarios")) == ["find", "quote"]
    assert len(os.listdir(ROOT)) == 4


def test_binary_files_modes_and_empty_folders_come_back():
    (SMALL / "data" / "empty").mkdir(parents=True)
    (SMALL / "data" / "blob.bin").write_bytes(bytes(range(256)))
    (SMALL / "setup.py").chmod(0o755)
    original = snapshot(ROOT)
    rebuild(without("discount"))
    rebuild()
    assert snapshot(ROOT) == original


def test_a_change_to_setup_is_a_revision_but_checks_and_caches_are_not():
    (SMALL / "checks" / "discounted.py").write_text("# regenerated")
    (SMALL / "__pycache__").mkdir()
    (SMALL / "__pycache__" / "setup.pyc").write_bytes(b"\0")
    assert not rebuild().appended
    (SMALL / "setup.py").write_text("# edited")
    assert rebuild().changed == ["small"]
    assert sl.diff(1, 2).changed == {"small": ["setup.py"]}


def test_dot_files_that_go_with_a_folder_are_named():
    (SMALL / ".env").write_text("TOKEN=1")
    assert "scenarios/small/.env" in rebuild(without("discount")).warnings[0]


def test_a_restore_writes_the_checks_of_the_present_catalogue():
    rebuild(without("discount"))
    newer = "def check(world, calls):\n    return 'new'"
    write_json(ROOT / "sub_goals.json", [{"name": "discounted", "check": newer}])
    rebuild()
    assert (SMALL / "checks" / "discounted.py").read_text().startswith(newer)
    assert not rebuild().appended


def test_the_index_follows_an_edit_and_an_addition():
    write_json(SMALL / "scenario.json", SCENARIOS[1] | {"instruction": "Edited."})
    write_json(ROOT / "scenarios" / "added" / "scenario.json", scenario("added", "find"))
    rebuild()
    index = read_json(ROOT / "scenarios.json")
    assert index[1]["instruction"] == "Edited."
    assert index[3] == scenario("added", "find") | {"steps": 1, "folder": "scenarios/added"}


def test_index_entries_that_exist_nowhere_else_do_not_go_silently():
    write_json(ROOT / "scenarios.json", [*read_json(ROOT / "scenarios.json"), {"name": "stray"}])
    assert "lists `stray`, with no folder" in rebuild().warnings[0]
    shutil.rmtree(ROOT / "scenarios")
    with fails("bad_input", "there are no scenario folders"):
        sl.rebuild(ROOT, ledger="fresh.db")


def test_no_index_is_created_where_there_is_none():
    (ROOT / "scenarios.json").unlink()
    rebuild(without("discount"))
    assert not (ROOT / "scenarios.json").exists()


def test_a_clone_with_everything_dropped_has_no_scenarios_folder_and_still_restores():
    original = snapshot(ROOT)
    rebuild([])
    (ROOT / "scenarios").rmdir()
    rebuild()
    assert snapshot(ROOT) == original


def test_a_folder_now_held_by_another_scenario_fails_the_restore():
    rebuild(without("discount"))
    write_json(ROOT / "scenarios" / "Small" / "scenario.json", scenario("other"))
    assert "holds the name" in rebuild().restore_failed[0].why


def test_the_second_layout_has_its_tools_in_the_root():
    root = Path("second")
    write_harness(root / "suite", SCENARIOS, sub_goals=["discounted"])
    (root / "suite" / "contract.json").unlink()
    tools = [tool(name)["function"] for name in without("discount")]
    write_json(root / "tools.json", [*tools, tool("discount", "percent")["function"]])
    original = snapshot(root)
    sl.rebuild(root)
    write_json(root / "tools.json", tools)
    assert keys(sl.rebuild(root).dropped) == ["small"]
    sl.declare_tool(root, "discount")
    sl.rebuild(root)
    assert snapshot(root) == original


def test_declaring_puts_the_old_definitions_back_in_their_places():
    original = snapshot(ROOT)
    write_json(ROOT / "sub_goals.json", {"sub_goals": []})
    rebuild(["quote"])
    assert sl.declare_tool(ROOT, "discount").from_version == 1
    sl.declare_tool(ROOT, "find")
    sl.declare_sub_goal(ROOT, "discounted")
    sl.rebuild(ROOT)
    assert snapshot(ROOT) == original
    assert not sl.declare_tool(ROOT, "find").changed


def test_declaring_from_the_agents_list_spells_the_tool_as_the_contract_does():
    rebuild(without("discount"))
    assert sl.declare_tool(ROOT, "discount", source=[tool("discount", "rate")]).from_version is None
    assert read_json(ROOT / "contract.json")["tools"][1] == {"name": "discount", "args": ["rate"]}
    assert "no longer takes `percent`" in sl.rebuild(ROOT).restore_failed[0].why


def test_declaring_an_unknown_name_suggests_a_near_one():
    with fails("capability_not_found", "Did you mean `discount`"):
        sl.declare_tool(ROOT, "discont")


def test_what_show_prints_can_be_mended_and_restored():
    rebuild(without("discount"))
    mended = sl.show("small") | {"solution": [{"tool": "find"}], "setup_code": "# new\n"}
    sl.restore(ROOT, "small", source=write_json("mended.json", mended))
    assert (SMALL / "setup.py").read_text() == "# new\n"
    assert (SMALL / "checks" / "discounted.py").read_text().startswith(check_source("discounted"))
    assert "setup_code" not in read_json(SMALL / "scenario.json")
    assert read_json(ROOT / "scenarios.json")[1]["solution"] == [{"tool": "find"}]


def test_a_whole_folder_can_be_shown_mended_and_restored():
    rebuild(without("discount"))
    sl.show("small", folder="mend")
    write_json("mend/scenario.json", scenario("small", "find"))
    Path("mend/extra.txt").write_text("x")
    sl.restore(ROOT, "small", source="mend")
    assert snapshot(SMALL) == snapshot("mend")


BREAKAGES = {
    "broken JSON": (lambda: (SMALL / "scenario.json").write_text("{\n,"), "scenario.json.*line 2"),
    "no scenario.json": (lambda: (SMALL / "scenario.json").unlink(), "small: there is no"),
    "an escaping name": (
        lambda: write_json(SMALL / "scenario.json", scenario("../../out")),
        r"small/scenario.json: `\.\./\.\./out`",
    ),
    "a linked file": (lambda: (SMALL / "x").symlink_to(Path.cwd()), "small/x: a symbolic link"),
    "a linked scenario": (lambda: (SMALL.parent / "x").symlink_to(SMALL.name), "x: a symbolic"),
    "a pipe": (lambda: os.mkfifo(SMALL / "pipe"), "neither a file nor a folder"),
    "no catalogue": (
        lambda: (ROOT / "sub_goals.json").unlink(),
        "sub_goals.json: the file is gone",
    ),
    "no scenarios": (lambda: shutil.rmtree(SMALL.parent), "scenarios: the folder is gone"),
    "a broken index": (
        lambda: (ROOT / "scenarios.json").write_text("[{"),
        "scenarios.json.*line 1",
    ),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_an_unreadable_folder_is_an_error_and_never_a_deletion(breakage):
    damage, message = BREAKAGES[breakage]
    write_contract(ROOT, [])
    damage()
    before = snapshot(".")
    with fails("bad_input", message):
        sl.rebuild(ROOT)
    assert snapshot(".") == before


def test_the_limit_on_a_scenario_counts_all_its_files():
    for name in ("one.bin", "two.bin"):
        (SMALL / name).touch()
        os.truncate(SMALL / name, limits.SCENARIO_BYTES // 2)
    with fails("too_large", "scenarios/small is over"):
        sl.rebuild(ROOT)


def test_a_field_that_only_the_index_has_does_not_go_silently():
    index = read_json(ROOT / "scenarios.json")
    write_json(ROOT / "scenarios.json", [index[0] | {"owner": "qa"}, *index[1:]])
    (warning,) = sl.rebuild(ROOT).warnings
    assert "scenarios.json has `owner` where scenario.json does not" in warning


def test_a_field_taken_out_of_a_scenario_leaves_the_index_without_a_warning():
    write_json(ROOT / "scenarios/find/scenario.json", scenario("find", "find"))
    assert sl.rebuild(ROOT).warnings == []
    assert "alternatives" not in read_json(ROOT / "scenarios.json")[2]


def test_no_scenario_is_written_to_a_folder_that_the_next_read_would_skip():
    with sl.OpenRebuild(ROOT) as rebuild, fails("bad_input", "not a plain, visible name"):
        rebuild.submit(scenario("__pycache__", "find"))


def test_a_link_in_place_of_the_staging_folder_is_not_followed(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (ROOT / ".scenario-ledger-tmp").symlink_to(outside)
    with fails("bad_input", "symbolic link"):
        sl.rebuild(ROOT, tools=[])
    assert os.listdir(outside) == []


@pytest.mark.parametrize(
    ("usual", "spelled"),
    [
        ("string", {"percent": "integer", "tier": "string", "note": "any"}),
        ("list[str]", {"percent": "int", "tier": "str", "note": "Any"}),
    ],
)
def test_declaring_writes_parameters_where_the_contract_does(usual, spelled):
    rebuild([{"name": "find", "parameters": {"id": usual}, "arg_values": {}}, "quote"])
    discount = tool("discount", percent="integer", tier="string")
    properties = discount["function"]["parameters"]["properties"]
    properties |= {"tier": {"type": "string", "enum": ["gold"]}, "note": {}}
    sl.declare_tool(ROOT, "discount", source=[discount])
    assert read_json(ROOT / "contract.json")["tools"][1] == {
        "name": "discount",
        "parameters": spelled,
        "arg_values": {"tier": ["gold"]},
    }
    assert keys(sl.rebuild(ROOT).restored) == ["small"]


def test_a_name_that_no_folder_can_have_is_dropped_restored_and_submitted():
    write_json(SMALL / "scenario.json", SCENARIOS[1] | {"name": "refund w/ coupon"})
    rebuild()
    original = snapshot(ROOT)
    assert keys(rebuild(without("discount")).dropped) == ["refund-w-coupon"]
    rebuild()
    assert snapshot(ROOT) == original
    with sl.OpenRebuild(ROOT) as building:
        building.submit(scenario("/help or .net", "find"))
        building.finish()
    assert read_json(ROOT / "scenarios/help-or-net/scenario.json")["name"] == "/help or .net"


def test_a_contract_that_is_gone_is_named():
    sl.rebuild(write_harness("h", [scenario("a", "find")]))
    Path("h/contract.json").rename("elsewhere.json")
    assert sl.check("h").warnings[0].endswith("h/contract.json is not there.")
