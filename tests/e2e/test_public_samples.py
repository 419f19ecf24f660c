"""Files that other people wrote. They are not part of this repository, so these may be skipped."""

import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger.tools.lists import read_capabilities
from support import (
    SAMPLES,
    Project,
    cli_json,
    fails,
    keys,
    needs_samples,
    query,
    read_json,
    scenario,
    snapshot,
    write_json,
)

pytestmark = needs_samples

CANCEL, RETURN = "cancel_pending_order", "return_delivered_order_items"
APIFY = {"cases": "testCases", "key": "id", "calls": "expectedTools"}


def copy(sample):
    return Path(shutil.copyfile(SAMPLES / sample, "suite.json"))


def retail_tools(*absent):
    tools = read_json(SAMPLES / "tau2/retail_tools.json")
    return [tool for tool in tools if tool["function"]["name"] not in absent]


def rebuild(tools):
    return cli_json("rebuild", "suite.json", "--tools", write_json("tools.json", tools))


def test_the_retail_story():
    original = copy("tau2/retail_tasks.json").read_bytes()
    assert len(rebuild(retail_tools())["added"]) == 114
    assert len(rebuild(retail_tools(CANCEL))["dropped"]) == 18
    assert len(read_json("suite.json")) == 96
    assert len(rebuild(retail_tools(CANCEL, RETURN))["dropped"]) == 25
    assert len(rebuild(retail_tools(RETURN))["restored"]) == 12
    assert sum(CANCEL in dropped.needs.tools for dropped in sl.status().dropped) == 6
    rebuild(retail_tools())
    assert Path("suite.json").read_bytes() == original
    assert not rebuild(retail_tools())["appended"]
    life = cli_json("history", "16")
    assert [entry["kind"] for entry in life["entries"]] == ["added", "drop", "restore"]
    removed = cli_json("diff", "v1", "v2")["removed"]
    assert [entry["capabilities"]["tools"] for entry in removed] == [[CANCEL]] * 18


def test_a_retail_tool_that_returns_without_an_argument():
    copy("tau2/retail_tasks.json")
    rebuild(retail_tools())
    rebuild(retail_tools(CANCEL))
    tools = retail_tools()
    schema = next(t["function"]["parameters"] for t in tools if t["function"]["name"] == CANCEL)
    del schema["properties"]["reason"]
    schema["required"].remove("reason")
    failed = rebuild(tools)["restore_failed"]
    assert len(failed) == len(query("SELECT * FROM pending_restores")) == 18
    assert all(f"`{CANCEL}` no longer takes `reason`" in failure["why"] for failure in failed)
    task = cli_json("show", "16")
    for action in task["evaluation_criteria"]["actions"]:
        action["arguments"].pop("reason", None)
    result = cli_json("restore", "suite.json", "16", "--from", write_json("mended.json", task))
    assert ([r["key"] for r in result["restored"]], len(result["restore_failed"])) == (["16"], 17)


@pytest.mark.parametrize(
    ("sample", "mapping"),
    [
        ("adk/order_query.test.json", {}),
        ("adk/events_camel.evalset.json", {}),
        ("adk/legacy_named.evalset.json", {}),
        ("adk/trpc_camel_tools.evalset.json", {}),
        ("custom/apify_before.json", APIFY),
        ("custom/apify_after.json", APIFY),
    ],
)
def test_every_suite_with_calls_comes_back_byte_for_byte(sample, mapping):
    path = copy(sample)
    original = path.read_bytes()
    sl.rebuild(sl.Suite(path, **mapping), tools=[])
    tools = [name for (name,) in query("SELECT DISTINCT capability FROM capability_usage")]
    sl.rebuild(path, tools=tools)
    assert sl.rebuild(path, tools=tools[1:]).dropped
    sl.rebuild(path, tools=[])
    sl.rebuild(path, tools=tools)
    assert path.read_bytes() == original


@pytest.mark.parametrize(
    ("sample", "names"),
    [
        ("gemini.json", ["get_weather", "get_stock_price", "add_one", "get_count"]),
        ("mcp_tool_one_of.json", ["find_resource"]),
    ],
)
def test_tool_lists_are_read(sample, names):
    assert list(read_capabilities(SAMPLES / "tool-lists" / sample, "tool")) == names


@pytest.mark.parametrize("sample", ["mcp_partial_page.json", "mcp_response.json"])
def test_one_page_of_a_tool_list_is_refused(sample):
    with fails("bad_input", "nextCursor"):
        read_capabilities(SAMPLES / "tool-lists" / sample, "tool")


def test_three_releases_of_a_real_server_give_a_baseline_a_drop_and_a_restore():
    arguments = {"owner": "o", "repo": "r", "issue_number": 1, "sub_issue_id": 2}
    project = Project("suite.json")
    project.write(scenario("link", ("add_sub_issue", arguments)), scenario("me", "get_me"))
    baseline, drop, back = (
        project.rebuild(SAMPLES / f"tool-lists/github_mcp_v0.{minor}.0.json")
        for minor in (18, 20, 33)
    )
    assert (baseline.warnings, keys(drop.dropped), keys(back.restored)) == ([], ["link"], ["link"])


def test_six_real_rewrites_are_matched_to_their_old_keys():
    before, after = (
        read_json(SAMPLES / f"custom/apify_{when}.json") for when in ("before", "after")
    )
    old, new = ({t for c in s["testCases"] for t in c["expectedTools"]} for s in (before, after))
    sl.rebuild(sl.Suite(copy("custom/apify_before.json"), **APIFY), tools=old)
    result = sl.rebuild(copy("custom/apify_after.json"), tools=new - {"get-actor-output"})
    assert len(result.dropped) == 6
    assert {pair.key: pair.dropped_key for pair in result.lookalikes} == {
        key.replace("get-actor-output", "get-dataset-items"): key for key in keys(result.dropped)
    }


LIGHTSPEED = {"key": "conversation_group_id", "calls": "turns[].expected_tool_calls[][].tool_name"}
TESTER = {"cases": "evals.tests", "key": "name", "calls": "expected_tool_calls.required"}


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    ("sample", "mapping", "scenarios", "with_needs"),
    [
        ("promptfoo/pulse/promptfooconfig.yaml", {}, 16, 15),
        ("promptfoo/trajectory_adk.yaml", {}, 1, 1),
        ("promptfoo/anchors_hermes.yaml", {}, 12, 0),
        ("made/promptfoo-git/promptfooconfig.yaml", {}, 11, 11),
        ("deepeval/goldens.csv", {}, 15, 15),
        ("made/deepeval_saved.csv", {}, 3, 2),
        ("made/deepeval_saved.json", {}, 3, 2),
        ("made/deepeval_saved.jsonl", {}, 3, 2),
        ("pydantic-evals/time_range_v2.yaml", {}, 10, 0),
        ("made/pydantic_evals_git.yaml", {}, 6, 5),
        ("made/adk_git.evalset.json", {}, 2, 2),
        ("tau2/banking", {}, 3, 2),
        ("other/lightspeed_eval_data.yaml", LIGHTSPEED, 5, 4),
        ("other/mcp_server_tester.yaml", TESTER, 4, 3),
        ("other/mcpjam_ecommerce.json", {"key": "title", "calls": "expectedToolCalls"}, 2, 2),
        ("other/one-per-file", {"calls": "expectedTools"}, 2, 2),
    ],
)
def test_suites_as_people_keep_them(sample, mapping, scenarios, with_needs, windows):
    top = Path(sample).parts[0]
    shutil.copytree(SAMPLES / top, top, copy_function=shutil.copyfile)
    for path in (Path(top), *Path(top).rglob("*")):
        path.chmod(0o755)
        if windows and path.is_file():
            lines = path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
            path.write_bytes(b"\xef\xbb\xbf" + lines)
    original = snapshot(top)
    first = sl.rebuild(sl.Suite(sample, **mapping), tools=[])
    assert (len(first.added), first.without_needs) == (scenarios, scenarios - with_needs)
    assert with_needs or any("declare no needs" in warning for warning in first.warnings)
    tools = [name for (name,) in query("SELECT DISTINCT capability FROM capability_usage")]
    sl.rebuild(sample, tools=tools)
    assert len(sl.rebuild(sample, tools=[]).dropped) == with_needs
    sl.rebuild(sample, tools=tools[::2])
    sl.rebuild(sample, tools=tools)
    assert snapshot(top) == original


def test_the_real_test_that_defines_everyones_anchor_cannot_leave_alone():
    path = shutil.copyfile(SAMPLES / "promptfoo/anchors_hermes.yaml", "tests.yaml")
    suite = sl.Suite(path, key="description", calls="vars.tools[].function.name")
    sl.rebuild(suite, tools=["read_file"])
    with fails("anchor_in_use", "&hermes_meta"):
        sl.rebuild(suite, tools=[])
