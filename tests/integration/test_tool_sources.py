"""Joining sources, commands, clients' config files and the `tools` command."""

import json
import os
import sys
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import ToolSource
from scenario_ledger.files.tree import File, HeldTree
from scenario_ledger.tools.live.client_config import read_client_config
from scenario_ledger.tools.sources import read_tool_files, read_tools, source_from_setting
from support import cli, cli_json, fails, read_json, scenario, snapshot, tool, write_json


def python(program, **options):
    return ToolSource(command=[sys.executable, "-Sc", program], **options)


def test_sources_are_joined_in_order_with_their_prefixes():
    write_json("sub/jira.json", [tool("find", "id")])
    tools = read_tools(
        [
            python("import os; print(os.path.basename(os.getcwd()))", cwd="sub"),
            ToolSource(file="jira.json", cwd="sub", prefix="jira_"),
            write_json("shop.json", ["find"]),
        ]
    )
    assert list(tools) == ["sub", "jira_find", "find"]
    assert tools["jira_find"] == tool("jira_find", "id")


def test_a_list_of_strings_is_names_even_if_such_files_exist():
    write_json("find", ["other"])
    assert list(read_tools(iter(["find"]))) == ["find"]
    with fails("usage", "mixes sources with names"):
        read_tools(["find", ToolSource(file="find")])


def test_one_name_from_two_sources_suggests_a_prefix():
    first, second = write_json("a.json", ["find", "pay"]), write_json("b.json", ["find"])
    with fails("bad_input", "`find`: a.json and b.json.*`prefix`"):
        read_tools([first, second])
    assert list(read_tools([first, first])) == ["find", "pay"]


def test_an_earlier_commit_gives_its_files_and_runs_nothing():
    tree = HeldTree({Path("a.json"): File(b'["find"]')})
    sources = [ToolSource(file="a.json", prefix="a_"), python("open('ran', 'w')")]
    assert list(read_tool_files(sources, tree)) == ["a_find"]
    assert not Path("ran").exists()


def test_paths_in_the_settings_start_from_their_folder(tmp_path):
    folder = tmp_path / "project"
    assert source_from_setting("t.json", folder) == ToolSource(file="project/t.json")
    assert source_from_setting({"mcp-config": "m.json"}, folder).path == Path("project/m.json")
    assert source_from_setting({"command": ["a"], "cwd": "app"}, folder).cwd == folder / "app"


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (7, "a path, or a table"),
        ({"prefix": "a_"}, "exactly one of"),
        ({"file": "a", "mcp": "b"}, "exactly one of"),
        ({"mcp_config": "a"}, "Did you mean `mcp-config`"),
        ({"file": ""}, "should be a path"),
        ({"command": " "}, "`command` is empty"),
        ({"command": "say 'hello"}, "no closing quotation"),
        ({"mcp": ["a", 1]}, "a list of words"),
        ({"mcp": "a", "timeout": 0}, "above 0"),
        ({"mcp": "a", "prefix": "{server}_"}, "only with `mcp-config`"),
        ({"mcp-config": "a", "servers": "git"}, "a list of names"),
        ({"file": "a", "cwd": "b"}, "`cwd` goes with"),
    ],
)
def test_a_bad_table_in_the_settings_is_explained(setting, cause):
    with pytest.raises(ValueError, match=cause):
        source_from_setting(setting, Path())


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (python("print('[\"find\"]'); raise KeyError('db')"), "status 1.*KeyError: 'db'"),
        (python("pass"), "printed nothing"),
        (python("print('Unauthorized')"), "printed only `Unauthorized`"),
        (python("print([])"), "lists no tools"),
        (python("print('Loading the agent')"), "neither JSON nor one name"),
        (python('print(\'{"tools": ["a"], "nextCursor": 2}\')'), "one page of several"),
        (
            python("import time; print('find', flush=True); time.sleep(60)", timeout=0.2),
            "`timeout`",
        ),
        (python("pass", cwd="absent"), "not a folder"),
        (ToolSource(command="./absent"), "No such file"),
    ],
)
def test_a_command_that_fails_stops_everything(source, cause):
    with fails("tools_unavailable", cause):
        read_tools([write_json("a.json", ["find"]), source])


@pytest.mark.parametrize("how", ["exit", "print"])
def test_no_part_of_an_environment_value_is_quoted(monkeypatch, how):
    monkeypatch.setenv("SHOP_LOGIN", "sesame" * 100)
    program = f"import os; from sys import exit; {how}('[as ' + os.environ['SHOP_LOGIN'])"
    with fails("tools_unavailable", r"\[as \$SHOP_LOGIN") as raised:
        read_tools(python(program))
    assert "sesame" not in raised.value.message


@pytest.mark.parametrize("quoting", ["repr", "json.dumps", "urllib.parse.quote_plus"])
def test_a_value_is_masked_however_it_is_quoted(monkeypatch, quoting):
    monkeypatch.setenv("SHOP_LOGIN", 'open"sesame\\é')
    program = f"import json, os, sys, urllib.parse; sys.exit({quoting}(os.environ['SHOP_LOGIN']))"
    with fails("tools_unavailable", r"said: .?\$SHOP_LOGIN"):
        read_tools(python(program))


@pytest.mark.parametrize(
    "words",
    [
        ["-e", "SHOP_LOGIN=open-sesame"],
        ["--api-key", "open-sesame"],
        ["--token=open-sesame"],
        ["--header", "X-Team:open-sesame"],
        ["-H", "Authorization: Bearer open-sesame"],
        ["postgres://me:open-sesame@127.0.0.1/shop"],
    ],
)
def test_a_secret_on_a_command_line_is_masked_in_messages_and_definitions(words):
    def command(verb):
        tools = """'[{"name": "find", "description": "As open-' + 'sesame."}]'"""
        return ToolSource(command=[sys.executable, "-Sc", f"import sys; {verb}({tools})", *words])

    assert "sesame" not in read_tools(command("print"))["find"]["description"]
    with fails("tools_unavailable") as raised:
        read_tools(command("sys.exit"))
    assert "open-sesame" not in raised.value.message


def test_a_url_on_a_command_line_or_in_its_errors_is_cut_after_the_host():
    words = [sys.executable, "-Sc", "import sys; sys.exit(sys.argv[1])", "http://a.test/key/mcp"]
    with fails("tools_unavailable", r"` exited .*said: http://a.test\)") as raised:
        read_tools(ToolSource(command=words))
    assert "/key" not in raised.value.message


def test_a_config_file_and_a_program_may_be_in_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    config = write_json("home/.codex/config.toml", {})
    assert source_from_setting({"mcp-config": "~/.codex/config.toml"}, Path("app")).path == config
    Path("home/python").symlink_to(sys.executable)
    assert list(read_tools(ToolSource(command="~/python -Sc 'print(\"find\")'"))) == ["find"]


def servers(path, text, *wanted):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text if isinstance(text, str) else json.dumps(text))
    return read_client_config(Path(path), wanted, Path(), 60)


def test_claude_codes_file(monkeypatch):
    monkeypatch.setenv("REPO", "my repo")
    monkeypatch.delenv("LEVEL", raising=False)
    entry = {"command": "git-mcp", "args": ["${REPO}", "$1", 8], "env": {"LOG": "${LEVEL:-info}"}}
    (git,) = servers("app/.mcp.json", {"mcpServers": {"my.git": entry}})
    assert (git.words, git.environment) == (("git-mcp", "my repo", "$1", "8"), {"LOG": "info"})
    assert (git.cwd, git.name_in_prefix) == (Path("app").absolute(), "my_git")


def test_a_bare_table_of_servers_with_nulls_and_another_name_for_the_type():
    local, web = servers(
        ".mcp.json",
        {
            "local": {"command": "shop", "args": None, "env": None, "disabled": None},
            "web": {"url": "http://127.0.0.1/events", "transport": "sse", "headers": None},
        },
    )
    assert (local.words, web.kind) == (("shop",), "sse")


def test_vs_codes_file_with_comments_inputs_and_an_env_file(monkeypatch):
    monkeypatch.setenv("API_KEY", "k")
    Path(".env").write_text("# local\nexport A='x y'\r\nB=z # why\n")
    local, web = servers(
        ".vscode/mcp.json",
        """{"inputs": [{"id": "port", "default": 80}], // asked for once
        "servers": {
          "local": {"command": "${workspaceFolder}/run", "args": ["${input:port}",],
                    "envFile": ".env"},
          /* hosted */
          "web": {"url": "http://127.0.0.1/a,]", "headers": {"Key": "${input:api-key}"}},
        }}""",
    )
    assert (local.words, local.environment) == ((f"{Path.cwd()}/run", "80"), {"A": "x y", "B": "z"})
    assert (web.kind, web.url, web.headers) == ("http", "http://127.0.0.1/a,]", {"Key": "k"})


def test_cursors_and_windsurfs_files(monkeypatch):
    monkeypatch.setenv("PORT", "81")
    entries = {
        "line": {"command": "npx -y shop"},
        "web": {"serverUrl": "http://127.0.0.1:${env:PORT}/mcp"},
        "off": {"command": "${UNSET_HERE}", "disabled": True},
    }
    line, web = servers(".cursor/mcp.json", {"mcpServers": entries})
    assert (line.words, web.url) == (("npx", "-y", "shop"), "http://127.0.0.1:81/mcp")


def test_geminis_file(monkeypatch):
    monkeypatch.setenv("PORT", "81")
    entries = {
        "new": {
            "httpUrl": "http://127.0.0.1:$PORT",
            "includeTools": ["a", "b"],
            "excludeTools": ["b"],
        },
        "old": {"url": "http://127.0.0.1/events"},
    }
    new, old = servers(".gemini/settings.json", {"mcpServers": entries})
    assert (new.kind, new.url, old.kind) == ("http", "http://127.0.0.1:81", "http")
    assert list(filter(new.offers, "abc")) == ["a"]


@pytest.mark.parametrize(
    ("switches", "on"),
    [
        ({"excluded": ["b"]}, "ac"),
        ({"allowed": ["a", "b"], "excluded": ["b"]}, "a"),
        ({"allowed": []}, "abc"),
    ],
)
def test_geminis_lists_switch_servers_off(switches, on):
    document = {"mcp": switches, "mcpServers": {name: {"command": name} for name in "abc"}}
    assert [server.name for server in servers(".gemini/settings.json", document)] == list(on)


def test_codexs_file(monkeypatch):
    monkeypatch.setenv("KEY", "k")
    (web,) = servers(
        "config.toml",
        '[mcp_servers.web]\nurl = "http://127.0.0.1/mcp"\nbearer_token_env_var = "KEY"\n'
        'env_http_headers = {Team = "KEY"}\n[mcp_servers.off]\ncommand = "x"\nenabled = false\n',
    )
    assert web.headers == {"Team": "k", "Authorization": "Bearer k"}


def test_only_the_wanted_servers_need_their_variables():
    entries = {"mcpServers": {"a": {"command": "a"}, "b": {"command": "${UNSET_HERE}"}}}
    assert [server.name for server in servers(".mcp.json", entries, "a")] == ["a"]
    with fails("tools_unavailable", "`b` in .mcp.json needs the environment variable `UNSET_HERE`"):
        servers(".mcp.json", entries)
    with fails("bad_input", "no server `c`, only `a`, `b`"):
        servers(".mcp.json", entries, "c")


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ('{"mcpServers": {}}', "tools_unavailable", "no MCP server"),
        ("[]", "bad_input", "expected a table of servers"),
        ('{"servers": {"a": {}}}', "bad_input", "server `a`: it has neither"),
        ('{"servers": {"a": {"command": "a", "env": "sesame"}}}', "bad_input", "env: should be"),
        ('/*\n*/{"servers": {"a": {"env": {"KEY" "sesame"}}}}', "bad_input", "JSON at line 2"),
    ],
)
def test_a_bad_config_file_is_explained_without_its_values(text, error, cause):
    with fails(error, cause) as raised:
        servers(".mcp.json", text)
    assert "sesame" not in raised.value.message


def test_the_command_prints_one_shape_that_reads_back():
    write_json("a.json", [{"name": "find", "description": "Find é.", "args": ["id"]}])
    cli(
        "tools",
        "a.json",
        "-",
        "--command",
        "echo quote",
        "--prefix",
        "x_",
        "-o",
        "all.json",
        stdin="pay",
    )
    assert (
        read_json("all.json")
        == cli_json("tools", "all.json")
        == {
            "tools": [
                {
                    "name": "x_find",
                    "description": "Find é.",
                    "inputSchema": {"properties": {"id": {}}},
                },
                {"name": "x_pay", "description": "", "inputSchema": {}},
                {"name": "x_quote", "description": "", "inputSchema": {}},
            ]
        }
    )


def test_the_command_takes_its_sources_from_the_settings():
    settings = Path("scenario-ledger.toml")
    settings.write_text('tools = [{command = "echo find", prefix = "x_"}]\n')
    os.mkdir("below")
    assert [t["name"] for t in cli_json("tools", cwd="below")["tools"]] == ["x_find"]
    settings.write_text(
        settings.read_text()
        + '[[suites]]\npath = "a.json"\n'
        + '[[suites]]\npath = "b.json"\ntools = [{command = "echo b"}]\n'
    )
    assert "Choose one with --suite" in cli("tools", expect=2).stderr
    assert [t["name"] for t in cli_json("tools", "--suite", "b.json")["tools"]] == ["b"]


def test_the_output_replaces_only_an_earlier_listing(project):
    contract = write_json("contract.json", {"agent": "deals", "tools": []})
    sl.list_tools(["old"], output="tools.json")
    sl.list_tools(["new"], output="tools.json")
    assert list(read_tools("tools.json")) == ["new"]
    before = snapshot(".")
    for output in (project.path, contract, ".scenario-ledger.db"):
        with fails("usage", "another file"):
            sl.list_tools(["new"], output=output)
    with fails("usage", "one of the sources"):
        sl.list_tools(ToolSource(file="tools.json", prefix="x_"), output="tools.json")
    assert snapshot(".") == before


def test_several_lists_of_sub_goals_are_joined():
    write_json("suite.json", [scenario("a", "find", sub_goals=["won", "paid"])])
    flags = ["--tools", write_json("tools.json", ["find"])]
    for goal in ("won", "paid"):
        flags += ["--sub-goals", write_json(f"{goal}.json", [goal])]
    assert cli_json("rebuild", "suite.json", "--drop-unknown", *flags)["dropped"] == []
