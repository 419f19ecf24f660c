"""Real servers made with the MCP SDK, over stdio and over HTTP on loopback."""

import asyncio
import json
import os
import shlex
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import scenario_ledger as sl
from scenario_ledger import ToolSource
from support import COMMAND, LEDGER, TOOLS, cli, fails, snapshot, write_json

SERVER = [sys.executable, str(Path(__file__).parents[1] / "mcp_server.py")]
SECRET = "open-sesame-4711"

# A server of the 2026 protocol, which has no handshake. The SDK's own speaks both.
NO_HANDSHAKE = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    result = {
        "server/discover": {"supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}},
        "tools/list": {"tools": [{"name": "find", "inputSchema": {"type": "object"}}]},
    }.get(request["method"])
    common = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}
    answer = {"result": result | common} if result else {"error": {"code": CODE, "message": "?"}}
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""

# Answers `tools/list` from a table of cursors: the page's tool and the next cursor.
PAGED = """
import json, sys
pages = eval(sys.argv[1])
for request in map(json.loads, sys.stdin):
    answer = {"error": {"code": -32602, "message": "Invalid cursor"}}
    if request["method"] == "initialize":
        info = {"name": "shop", "version": "1"}
        answer = {"result": {**request["params"], "serverInfo": info}}
    elif page := pages.get((request.get("params") or {}).get("cursor")):
        tools = [{"name": page[0], "inputSchema": {"type": "object"}}]
        answer = {"result": {"tools": tools, "nextCursor": page[1]}}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
"""


@contextmanager
def serving():
    with subprocess.Popen([*SERVER, "http"], stdout=subprocess.PIPE) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def names(*sources):
    return [tool["name"] for tool in sl.list_tools(sources).tools]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def survivors():
    return [pid for pid in Path("pids").read_text().split() if is_running(pid)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_drops_nothing(project, source, cause):
    before = snapshot(project.path), snapshot(LEDGER)
    with fails("tools_unavailable", cause):
        project.rebuild([ToolSource(file=write_json("more.json", ["find"])), source])
    assert (snapshot(project.path), snapshot(LEDGER)) == before


def test_a_server_in_the_settings_drops_and_restores(project, url):
    def rebuild_with(server):
        Path("scenario-ledger.toml").write_text(
            f'tools = [{{mcp = {json.dumps(server)}}}]\n[[suites]]\npath = "suite.json"\n'
        )
        (configured,) = sl.read_settings()
        sl.rebuild(configured.suite, **configured.options)
        return project.names()

    assert rebuild_with(shlex.join([*SERVER, "pages", "find", "quote"])) == ["find", "quote"]
    assert rebuild_with(f"{url}/pages/{','.join(TOOLS)}") == ["find", "small", "quote", "big"]


def test_every_page_is_read(url):
    assert names(ToolSource(mcp=f"{url}/pages/a,b,c", prefix="web_")) == ["web_a", "web_b", "web_c"]


@pytest.mark.parametrize(
    "pages",
    [
        {None: ("a", ""), "": ("b", None)},
        {None: ("a", "2"), "2": ("b", ""), "": ("a", "2")},
        {None: ("a", "2"), "2": ("b", "")},
    ],
    ids=["leads on", "starts again", "is refused"],
)
def test_an_empty_cursor_is_followed(pages):
    assert names(ToolSource(mcp=[sys.executable, "-Sc", PAGED, repr(pages)])) == ["a", "b"]


def test_any_other_cursor_that_is_refused_is_a_failure():
    with fails("tools_unavailable", "Invalid cursor"):
        names(ToolSource(mcp=[sys.executable, "-Sc", PAGED, repr({None: ("a", "2")})]))


@pytest.mark.parametrize("code", [-32602, -32600, -32000])
def test_a_server_may_refuse_the_handshake_with_any_error(code):
    assert names(ToolSource(mcp=[sys.executable, "-Sc", f"CODE = {code}{NO_HANDSHAKE}"])) == [
        "find"
    ]


def test_a_url_that_refuses_one_transport_is_asked_by_the_other(url):
    assert names(ToolSource(mcp=f"{url}/events")) == ["older"]


def test_servers_are_asked_at_once():
    first, second = (ToolSource(mcp=[*SERVER, "meets", name]) for name in "ab")
    assert names(first, second) == ["a", "b"]


def test_a_caller_may_be_inside_an_event_loop(url):
    async def ask():
        return names(ToolSource(mcp=f"{url}/pages/a"))

    assert asyncio.run(ask()) == ["a"]


def test_the_oldest_transport_and_the_newest_protocol_both_work(url):
    config = write_json(".mcp.json", {"mcpServers": {"old": {"type": "sse", "url": f"{url}/sse"}}})
    newest = ToolSource(mcp=[sys.executable, "-Sc", f"CODE = -32601{NO_HANDSHAKE}"])
    assert names(ToolSource(mcp_config=config), newest) == ["older", "find"]
    assert names(ToolSource(mcp=f"{url}/sse?team=shop")) == ["older"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["dies", "find", "quote"], "stopped before it listed its tools.*could not log in"),
        (["pages"], "lists no tools"),
    ],
)
def test_a_failing_stdio_server_drops_nothing(project, arguments, cause):
    assert_drops_nothing(project, ToolSource(mcp=[*SERVER, *arguments]), cause)


@pytest.mark.parametrize(
    ("path", "seconds", "cause"),
    [
        ("hangs/find", 0.5, "within its `timeout` of 0.5 s"),
        ("pages", None, "lists no tools"),
        ("loops/find,quote", None, "the same page"),
        ("locked/find", None, "HTTP 401: give it its `headers`"),
    ],
)
def test_a_failing_http_server_drops_nothing(project, url, path, seconds, cause):
    assert_drops_nothing(project, ToolSource(mcp=f"{url}/{path}", timeout=seconds), cause)


def test_an_http_server_that_dies_drops_nothing(project):
    with serving() as url:
        assert_drops_nothing(project, ToolSource(mcp=f"{url}/dies/find,quote"), "failed: ")


def test_a_server_that_cannot_start_is_named(project):
    assert_drops_nothing(project, ToolSource(mcp="./absent --stdio"), "absent: No such file")


def test_a_server_that_hangs_drops_nothing_and_is_ended(project):
    # The shell records its id at once; on a busy machine the server may not get that far.
    source = ToolSource(
        mcp=["sh", "-c", 'echo $$ > pids; exec "$@"', "-", *SERVER, "hangs"], timeout=2
    )
    assert_drops_nothing(project, source, "within its `timeout` of 2 s")
    wait_until(lambda: not survivors())


def test_a_child_that_a_server_leaves_behind_is_ended():
    assert names(ToolSource(mcp=[*SERVER, "forks", "a"])) == ["a"]
    wait_until(lambda: not survivors())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_server_outlives_a_command_that_is_stopped(number):
    stubborn = 'trap "" TERM; sleep 600 & echo $$ $! > pids.tmp; mv pids.tmp pids; wait'
    server = shlex.join(["sh", "-c", stubborn])
    with subprocess.Popen([*COMMAND, "tools", "--mcp", server], stderr=subprocess.PIPE) as command:
        wait_until(Path("pids").exists)
        assert len(survivors()) == 2
        command.send_signal(number)
        assert command.communicate(timeout=30)[1] == b""
    wait_until(lambda: not survivors())


def test_no_environment_value_or_header_is_kept_or_shown(project, url, monkeypatch):
    monkeypatch.setenv("FROM_VAULT", SECRET)

    def config(behaviour):
        local = {"command": SERVER[0], "args": [SERVER[1], behaviour, "find", "discount"]}
        web = {"url": f"{url}/locked/quote", "headers": {"Authorization": "Bearer ${FROM_VAULT}"}}
        servers = {"local": local | {"env": {"SHOP_LOGIN": SECRET[::-1]}}, "web": web}
        return write_json(".mcp.json", {"mcpServers": servers})

    project.rebuild(ToolSource(mcp_config=config("pages")))
    kept = LEDGER.read_bytes()
    assert b"Logged in with $SHOP_LOGIN." in kept
    assert b"Logged in with ***." in kept
    assert SECRET.encode() not in kept

    said = cli("tools", "--mcp-config", config("dies"), expect=2).stderr
    assert "`local` in .mcp.json stopped" in said
    assert "could not log in with $SHOP_LOGIN" in said
    assert len(said.splitlines()) == 1


def test_a_url_is_shown_without_what_may_be_a_key(url):
    address = url.replace("//", "//me:hunter22@") + f"/hangs/{SECRET}?key=hunter23"
    with fails("tools_unavailable", f"^The MCP server `{url}` gave no list"):
        names(ToolSource(mcp=address, timeout=0.2))


def test_without_the_sdk_the_error_names_the_install_command():
    Path("mcp.py").write_text("raise ImportError")
    done = cli("tools", "--mcp", "server", expect=2, env=os.environ | {"PYTHONPATH": "."})
    assert "pip install 'scenario-ledger[mcp]'" in done.stderr
