"""The `python` tool source on plain objects. tests/peers has those of the agent libraries."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import ToolSource
from scenario_ledger.rules.arguments import Signature
from support import LEDGER, cli, cli_json, fails, scenario, snapshot, write_json

FUNCTIONS = '''
from typing import Literal
class ToolContext: ...
def find(order_id: str, how: Literal["fast", "slow"] = "fast", *, context: ToolContext):
    """Find an order."""
async def refund(percent: int, **more): ...
'''


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def make_venv(path, **modules):
    """A real venv that holds nothing but these modules."""
    venv.create(path, symlinks=True)
    (packages,) = Path(path).glob("lib/*/site-packages")
    for name, text in modules.items():
        write(packages / f"{name}.py", text)
    return Path(path).absolute()


@pytest.fixture(autouse=True)
def bare_python(monkeypatch):
    monkeypatch.setenv("SCENARIO_LEDGER_PYTHON", f"'{sys.executable}' -S")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)


def names(target="agent:tools", **options):
    return list(sl.read_tools(ToolSource(python=target, **options)))


@pytest.mark.parametrize("interpreter", [None, sys.executable], ids=["bare", "with pydantic"])
def test_functions_give_their_signatures_without_what_a_framework_passes(interpreter):
    write("agent.py", FUNCTIONS + "tools = [find, refund]")
    find, refund = sl.list_tools(ToolSource(python="agent:tools", interpreter=interpreter)).tools
    assert (find["name"], find["description"]) == ("find", "Find an order.")
    assert Signature(find["inputSchema"]).misfits({"order_id": "7"}) == []
    assert len(Signature(find["inputSchema"]).misfits({"how": "soon", "context": 1})) == 3
    assert Signature(refund["inputSchema"]).misfits({"percent": "half", "why": "late"}) == [
        "now takes integer for `percent`"
    ]


@pytest.mark.parametrize(
    "tools",
    [
        "('find', {'name': 'refund', 'handler': refund})",
        "{refund, find}",
        "{'find': refund, 'refund': {'parameters': {'percent': int}}}",
        "{'model': 'm', 'tools': [{'type': 'function', 'function': {'name': 'find'}}, refund]}",
        "[functools.partial(find, '7'), [functools.cache(refund)]]",
        "Thing(name='desk', tools=[Thing(name='find', input_schema={'id': str}), refund])",
        "[find, refund, find]",
    ],
)
def test_the_plain_ways_to_hold_tools(tools):
    imports = "import functools\nfrom types import SimpleNamespace as Thing"
    write("agent.py", f"{imports}{FUNCTIONS}tools = {tools}")
    assert names() == ["find", "refund"]


def test_two_tools_of_one_name_that_differ_have_no_schema():
    write("agent.py", FUNCTIONS + "tools = [find, {'name': 'find', 'args': ['id']}]")
    assert sl.list_tools("agent:tools").tools[0]["inputSchema"] == {}


@pytest.mark.parametrize(
    "target",
    ["shop.desk:tools", "src/shop/desk.py:tools", "shop.desk:Desk.tools", "shop.desk:build()"],
)
def test_the_ways_to_name_an_object(target):
    write("src/shop/__init__.py", "NAME = 'find'")
    write(
        "src/shop/desk.py",
        "from . import NAME\ntools = [NAME]\nclass Desk: tools = tools\n"
        "async def build(): return Desk()",
    )
    assert list(sl.read_tools(target)) == ["find"]


def test_what_a_module_does_on_import_is_no_obstacle():
    write(
        "agent.py",
        "import argparse, asyncio, os, threading, time\n"
        "argparse.ArgumentParser().parse_args(); asyncio.run(asyncio.sleep(0))\n"
        "print('[\"wrong\"]'); os.system('echo loading')\n"
        "threading.Thread(target=time.sleep, args=[600]).start()\n"
        "tools = ['find']",
    )
    assert names(timeout=30) == ["find"]


@pytest.mark.parametrize(
    ("module", "cause"),
    [
        ("import absent", "at agent.py:1: No module named 'absent'.*`interpreter`"),
        ("\nraise KeyError(__import__('os').environ['SHOP_KEY'])", r"agent.py:2: '\$SHOP_KEY'"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import os; os._exit(0)", "printed nothing"),
        ("tool = []", "has no attribute 'tools'"),
        ("tools = []", "lists no tools"),
        ("def tools(): return ['find']", r"put `\(\)` after its name"),
        ("tools = ['find', 7]", "an object of type `int`"),
        ("class Agent: name = 'desk'\ntools = Agent()", "an object of type `Agent`"),
    ],
)
def test_an_object_that_cannot_be_read_drops_nothing(project, monkeypatch, module, cause):
    monkeypatch.setenv("SHOP_KEY", "open-sesame")
    write("agent.py", module)
    before = snapshot(project.path), snapshot(LEDGER)
    with fails("tools_unavailable", f"^The Python object `agent:tools`, run by .*{cause}"):
        sl.rebuild(project.path, tools="agent:tools")
    assert (snapshot(project.path), snapshot(LEDGER)) == before


def test_an_error_shows_paths_and_names_that_only_resemble_the_users(monkeypatch):
    monkeypatch.setenv("USER", "root")
    write("agent.py", "")
    with fails("tools_unavailable", "run by `/.*no attribute 'root_agent'"):
        names("agent:root_agent")


def test_the_projects_interpreter_is_found_or_named(monkeypatch):
    def venv_with(tool, path=None):
        return make_venv(path or f"envs/{tool}", library=f"tools = ['{tool}']")

    write("app/agent.py", "from library import tools")
    monkeypatch.delenv("SCENARIO_LEDGER_PYTHON")
    monkeypatch.setenv("PATH", f"{venv_with('on_path')}/bin{os.pathsep}{os.environ['PATH']}")
    assert names(cwd="app") == ["on_path"]
    monkeypatch.setenv("VIRTUAL_ENV", str(venv_with("active")))
    assert names(cwd="app") == ["active"]
    venv_with("above", ".venv")
    assert names(cwd="app") == ["above"]
    venv_with("nearest", "app/venv")
    assert names(cwd="app") == ["nearest"]
    monkeypatch.setenv("SCENARIO_LEDGER_PYTHON", f"{venv_with('variable', 'my env')}/bin/python")
    assert names(cwd="app") == ["variable"]
    assert names(cwd="app", interpreter="env ../envs/active/bin/python") == ["active"]


def test_a_file_with_a_colon_in_its_name_is_still_a_file():
    assert list(sl.read_tools(write_json("agent:tools", ["find"]))) == ["find"]
    with fails("bad_input", "No such file"):
        sl.read_tools("v2:tools.json")


def test_the_flag_and_each_form_of_the_setting_drop_and_restore():
    def rebuild_with(tools, *flags, **where):
        write("agent.py", f"tools = {tools}")
        result = cli_json("rebuild", *flags, **where)
        (result,) = result.get("suites", [result])
        return len(result["dropped"]), len(result["restored"])

    write_json("suite.json", [scenario("a", "find"), scenario("b", "refund")])
    os.mkdir("below")
    assert rebuild_with(["find", "refund"], "suite.json", "--tools", "agent:tools") == (0, 0)
    write("scenario-ledger.toml", 'tools = "agent:tools"\n[[suites]]\npath = "suite.json"')
    assert rebuild_with(["find"], cwd="below") == (1, 0)
    write(
        "scenario-ledger.toml", 'tools = {python = "agent:tools"}\n[[suites]]\npath = "suite.json"'
    )
    assert rebuild_with(["find", "refund"], cwd="below") == (0, 1)
    assert '"x_find"' in cli("tools", "agent:tools", "--prefix", "x_").stdout
    assert not Path("__pycache__").exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"python": "agent"}, "a module and an object"),
        ({"python": "agent:tools", "interpreter": ""}, "`interpreter` is empty"),
        ({"command": "dump", "interpreter": "python"}, "only with `python`"),
    ],
)
def test_a_bad_source_is_explained(fields, cause):
    with fails("usage", cause):
        ToolSource(**fields)


@pytest.mark.parametrize("place", [".venv", "activated"])
def test_the_hook_gives_commands_the_projects_python_and_not_its_own(place):
    """As pre-commit starts it. tests/peers has the real pre-commit."""
    made = make_venv(place, library="NAME = 'find'")
    write("dump.py", "import library; print(library.NAME)")
    write("scenario-ledger.toml", 'tools = [{command = "python dump.py"}]')
    path = [Path(sys.prefix, "bin"), *([made / "bin"] if place == "activated" else []), os.defpath]
    done = subprocess.run(
        [sys.executable, "-P", "-m", "scenario_ledger_cli.hook", "tools"],
        env=os.environ | {"PATH": os.pathsep.join(map(str, path)), "VIRTUAL_ENV": sys.prefix},
        capture_output=True,
        text=True,
    )
    assert '"find"' in done.stdout, done.stderr
