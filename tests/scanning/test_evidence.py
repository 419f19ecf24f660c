"""What a name is, by the agent's source and its history."""

import os
from pathlib import Path

import pytest

import scenario_ledger as sl
from scanned import commit, git, python_tools, scan, write
from support import cli, cli_json, fails, keys, snapshot

CASES = """
cases:
- {id: lost, prompt: Where is my order, expected_tools: [find_order]}
- id: loyalty
  prompt: I am a loyal customer
  expected_tools: [find_order, apply_discount]
"""
BEFORE = {
    "agent/tools.py": python_tools("find_order", "apply_discount", "track"),
    "evals/cases.yaml": CASES,
}
WITHOUT = {"agent/tools.py": python_tools("find_order", "track")}

UNRECOGNISED = {
    "a string": {"agent/more.py": 'ROUTES = [("apply_discount", 1)]'},
    "an identifier": {"agent/more.py": "def apply_discount(): ..."},
    "a file's name": {"agent/plugins/apply_discount.lua": "return 1"},
    "a folder's name": {"agent/skills/apply_discount/SKILL.md": "Gives money off."},
    "another language": {"agent/Tools.java": '@Tool(name = "apply_discount") void f() {}'},
    "settings": {"agent/config.toml": '[tools.apply_discount]\nurl = "x"'},
    "a list in a string": {"agent/more.py": 'NAMES = "track apply_discount".split()'},
    "a class": {"agent/more.py": "class ApplyDiscountTool: ..."},
    "a handler": {"agent/more.py": "def handle_apply_discount(): ..."},
    "a package called eval": {"eval_agent/more.py": "def apply_discount(): ..."},
    "a module called evaluation": {"agent/evaluation.py": python_tools("apply_discount")},
    "a server among the docs": {"docs/server.py": python_tools("apply_discount")},
    "a module called test": {"agent/test_runner.py": python_tools("apply_discount")},
    "a notebook": {"agent/a.ipynb": '{"cells": [{"source": ["def apply_discount(): ..."]}]}'},
    "an API": {"agent/api.yaml": "operationId: apply_discount\nsummary: It expects an order"},
    "a crew's task": {"agent/tasks.yaml": "tools: [apply_discount]\nexpected_output: A reply"},
    "a title": {"agent/more_tools.py": 'add(slug("Apply Discount"))'},
    "two parts": {"agent/more.py": 'for kind in ["discount"]:\n  add(f"apply_{kind}")'},
    "a prefix": {"agent/more.py": 'def discount(): ...\nmcp.mount(other, prefix="apply")'},
    "a file that does not parse": {"agent/more.py": "@tool\ndef apply_discount(:\n"},
    "a generated file": {"agent/made.py": '# @generated\nx = "apply_discount"'},
    "a minified file": {"agent/a.min.js": 'f("apply_discount")'},
    "a table called reports": {"agent/reports.yaml": "- {id: apply_discount, sql: SELECT 1}"},
    "a list called reports": {
        "agent/reports.json": '{"tools": [{"name": "apply_discount", "description": "Less"}]}'
    },
    "a server": {"agent/main.py": 'Agent(toolsets=[MCPServerStdio("shop")])'},
    "a server in the settings": {"agent/servers.json": '{"mcpServers": {"shop": {}}}'},
    "a python dependency": {"agent/main.py": "from shop.agent import ShopToolkit"},
    "a javascript dependency": {"agent/main.ts": 'import { shopTools } from "@shop/tools";'},
    "a vendored file": {"vendor/a/a.go": 'package a\nvar x = "apply_discount"'},
}
NO_EVIDENCE = {
    "a comment": {"agent/more.py": "# apply_discount went\n"},
    "a sentence": {"agent/more.py": 'PROMPT = "Never use apply_discount again"'},
    "a longer name": {"agent/more.py": "apply_discount_rate = 1"},
    "a test": {"tests/test_a.py": "def apply_discount(): ..."},
    "a test's own tool": {"test_a.py": python_tools("apply_discount") + "\ndef test_a(): ..."},
    "the docs": {"README.md": "apply_discount", "docs/tools/apply_discount.md": "Gone."},
    "a framework's import": {"agent/main.py": "from crewai.tools import BaseTool, tool"},
    "a framework's helper": {"agent/main.py": "from graph.prebuilt import tools_condition"},
    "an alias": {"agent/main.py": "from core import tool as my_tools  # for shop_tools"},
    "an import of its own": {"agent/main.py": "from agent.tools import track"},
    "an old result": {"results/1.json": '["apply_discount"]'},
}


def stale(found):
    return [one.tool for one in found.stale]


def test_a_stale_case_has_its_place_its_commit_and_the_new_name():
    commit(BEFORE)
    gone_in = commit({"agent/tools.py": python_tools("find_order", "discount", "track")})
    commit({"agent/other.py": "x = 1"})
    before = snapshot(Path())
    found = cli_json("scan", expect=1)
    (one,) = found["stale"]
    assert (one["tool"], one["gone_in"]) == ("apply_discount", gone_in)
    assert one["likely_new"] == "discount"
    assert one["cases"] == [{"key": "loyalty", "path": "evals/cases.yaml", "line": 5}]
    assert found["uncovered"] == ["discount", "track"]
    assert found["suites"] == [
        {
            "path": "evals/cases.yaml",
            "files": ["evals/cases.yaml"],
            "kind": "data",
            "cases": 2,
            "with_needs": 2,
            "named_tools": ["apply_discount", "find_order"],
        }
    ]
    first, *_, last = cli("scan", expect=1).stdout.splitlines()
    assert first.startswith("evals/cases.yaml:5: `loyalty` expects `apply_discount`")
    assert "scenario-ledger adopt" in last
    assert snapshot(Path()) == before


def test_a_removal_that_is_not_committed_yet():
    commit(BEFORE)
    (one,) = scan(WITHOUT).stale
    assert (one.gone_in, one.likely_new) == (None, None)


def test_a_tool_that_came_and_went_on_a_merged_branch():
    commit(BEFORE | WITHOUT)
    git("switch", "-qc", "side")
    commit(BEFORE)
    gone_in = commit(WITHOUT | {"side.txt": ""})
    git("switch", "-q", "main")
    git("merge", "-q", "--no-ff", "-m", "Merge", "side")
    assert sl.scan().stale[0].gone_in == gone_in


@pytest.mark.parametrize("files", UNRECOGNISED.values(), ids=UNRECOGNISED)
def test_a_tool_that_moves_into_an_unrecognised_form_is_never_stale(files):
    commit(BEFORE)
    suite = sl.Suite("evals/cases.yaml", cases="cases", calls="expected_tools")
    sl.rebuild(suite, tools=".")
    found = scan(WITHOUT | files)
    result = sl.rebuild(suite, tools=".")
    assert (found.stale, result.dropped, sl.rebuild(suite, tools=".").dropped) == ([], [], [])
    if "apply_discount" not in [tool.name for tool in found.tools]:
        assert [one.tool for one in found.doubtful] == ["apply_discount"]
        assert "`apply_discount` is no longer defined" in " ".join(result.warnings)


@pytest.mark.parametrize("files", NO_EVIDENCE.values(), ids=NO_EVIDENCE)
def test_what_does_not_keep_a_tool_alive(files):
    commit(BEFORE)
    suite = sl.Suite("evals/cases.yaml", cases="cases", calls="expected_tools")
    sl.rebuild(suite, tools=".")
    assert stale(scan(WITHOUT | files)) == ["apply_discount"]
    assert keys(sl.rebuild(suite, tools=".").dropped) == ["loyalty"]


def test_a_server_that_was_there_before_does_not_keep_a_tool_alive():
    commit(BEFORE | UNRECOGNISED["a server"])
    suite = sl.Suite("evals/cases.yaml", cases="cases", calls="expected_tools")
    sl.rebuild(suite, tools=".")
    commit(WITHOUT | {"agent/main.py": None, "agent/app.py": 'MCPServerStdio("shop")'})
    assert stale(sl.scan()) == ["apply_discount"]
    assert keys(sl.rebuild(suite, tools=".").dropped) == ["loyalty"]


def test_a_server_that_has_gone_again_does_not_either():
    commit(BEFORE)
    commit(WITHOUT | UNRECOGNISED["a server"])
    commit({"agent/main.py": None})
    assert stale(sl.scan()) == ["apply_discount"]


def test_a_plain_word_that_was_never_defined_drops_nothing_as_it_leaves_the_source():
    cases = {"evals/cases.yaml": CASES.replace("apply_discount", "fetch")}
    commit(BEFORE | cases | {"agent/auth.ts": "export const get = (url) => fetch(url);"})
    suite = sl.Suite("evals/cases.yaml", cases="cases", calls="expected_tools")
    sl.rebuild(suite, tools=".")
    commit({"agent/auth.ts": None})
    result = sl.rebuild(suite, tools=".")
    assert (sl.scan().stale, result.dropped) == ([], [])
    assert "`fetch` was never seen defined" in " ".join(result.warnings)


def test_a_tool_that_was_never_recognised_is_present_and_then_stale():
    commit(BEFORE | WITHOUT | UNRECOGNISED["a string"])
    found = sl.scan()
    assert (found.stale, found.doubtful, found.unknown) == ([], [], [])
    commit({"agent/more.py": None})
    assert stale(sl.scan()) == ["apply_discount"]


def test_a_name_that_was_only_mentioned_may_be_a_hosts():
    commit(BEFORE | WITHOUT | {"agent/more.py": 'ALLOW = ["apply_discount"]'})
    found = scan({"agent/more.py": 'PROMPT = "Use apply_discount for loyal customers"'})
    assert (found.stale, [one.tool for one in found.doubtful]) == ([], ["apply_discount"])


def test_a_hosts_tool_is_unknown_and_other_separators_are_doubtful():
    commit(BEFORE | {"agent/tools.py": '@mcp.tool(name="find-order")\ndef f(): ...'})
    found = sl.scan()
    assert (found.unknown, [one.tool for one in found.doubtful]) == (
        ["apply_discount"],
        ["find_order"],
    )


def test_a_prefix_added_at_run_time():
    commit(BEFORE | {"evals/cases.yaml": CASES.replace("apply", "mcp__shop__apply")})
    assert (sl.scan().unknown, sl.scan().uncovered) == ([], ["track"])
    assert stale(scan(WITHOUT)) == ["mcp__shop__apply_discount"]


@pytest.mark.parametrize("slot", ["forbidden_tools", "allowed_tools", "expected_any_tools"])
def test_a_case_that_can_pass_without_the_tool_is_not_stale(slot):
    cases = CASES.replace("expected_tools: [find_order, ", f"{slot}: [find_order, ")
    commit(BEFORE | {"evals/cases.yaml": cases})
    found = scan(WITHOUT)
    assert (found.stale, [one.tool for one in found.doubtful]) == ([], ["apply_discount"])


def test_a_case_that_wants_a_removed_tool_refused_is_not_stale():
    commit(BEFORE | {"evals/cases.yaml": CASES.replace("loyalty", "a removed tool is refused")})
    found = scan(WITHOUT)
    assert (found.stale, [one.tool for one in found.doubtful]) == ([], ["apply_discount"])


def test_a_tool_that_left_the_scanned_folder_is_not_stale():
    commit({f"app/{name}": text for name, text in BEFORE.items()})
    commit({"app/agent/tools.py": WITHOUT["agent/tools.py"]})
    assert sl.scan("app").stale[0].cases[0].path == "evals/cases.yaml"
    write({"lib/tools.py": python_tools("apply_discount")})
    assert sl.scan("app").stale == []


def test_a_submodule_that_is_not_there_may_have_the_tool():
    commit(BEFORE)
    write(WITHOUT)
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},server")
    found = sl.scan()
    assert (found.stale, found.not_read[0].path) == ([], "server")
    assert "server" in found.doubtful[0].why


def test_with_no_history_it_says_what_it_cannot_know():
    found = scan(BEFORE | WITHOUT)
    assert (found.unknown, found.stale) == (["apply_discount"], [])
    assert "not a git repository" in found.not_read[0].why
    commit(BEFORE)
    commit(WITHOUT)
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "shallow")
    assert "--unshallow" in sl.scan("shallow").not_read[0].why


def test_with_no_git_it_says_so(monkeypatch):
    commit(BEFORE)
    monkeypatch.setenv("PATH", "")
    assert "git is not on PATH" in sl.scan().not_read[0].why


def test_what_cannot_be_read_is_listed_and_the_rest_goes_on(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside") / "tools.py"
    outside.write_text(python_tools("secret"))
    os.symlink(outside, "link.py")
    bad = {
        "agent/broken.py": "def f(:",
        "agent/huge.py": "x = 1\n" * 200_000,
        "agent/made.go": "// Code generated by protoc. DO NOT EDIT.\npackage a",
        "agent/packed.js": "a();" * 2000,
        "evals/aliases.yaml": "a: &a [*a, *a]",
        "evals/broken.json": '[{"id": ',
        "evals/broken.yaml": "a: [",
        "evals/deep.json": "[" * 5000 + "]" * 5000,
    }
    commit(BEFORE | bad | {".gitignore": "old/", "old/a.py": python_tools("ignored")})
    found = sl.scan()
    assert [tool.name for tool in found.tools] == ["find_order", "apply_discount", "track"]
    assert found.suites[0].cases == 2
    assert {one.path for one in found.not_read} >= {*bad, "link.py"} - {"evals/deep.json"}


def test_a_project_with_no_agent_gets_one_line():
    commit({"app.py": "def add(a, b): ...", "tests/test_app.py": "def test_add(): ..."})
    assert len(cli("scan").stdout.splitlines()) == 1


def test_long_work_says_what_it_is_doing():
    commit(BEFORE)
    commit(WITHOUT)
    said = []
    sl.scan(progress=said.append)
    assert {line.split()[1].rstrip(":") for line in said} == {"files", "tools", "cases", "the"}


def test_a_path_that_is_not_there():
    with fails("bad_input", "not there"):
        sl.scan("nowhere")


def test_adopt_infers_a_mapping_and_reads_the_past_of_source():
    commit(BEFORE)
    commit(WITHOUT)
    result = sl.adopt("evals/cases.yaml", tools="agent")
    assert "--cases cases --key id --calls expected_tools" in result.warnings[0]
    settings = Path("scenario-ledger.toml").read_text()
    assert 'calls = "expected_tools"' in settings
    assert "loyalty" in cli("check", expect=1).stdout
