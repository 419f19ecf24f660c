"""An MCP server, made with the SDK, that behaves as its first argument says.

Usage: mcp_server.py BEHAVIOUR [TOOL]... With the behaviour `http`, it prints a port on loopback,
and serves every behaviour there as /BEHAVIOUR/TOOL,TOOL.
"""

import os
import socket
import subprocess
import sys
from pathlib import Path

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

SCHEMA = {"type": "object", "properties": {"percent": {"type": "integer"}}}


def leave_a_stubborn_child():
    """It records its own id and the server's, and it ignores a request to stop."""
    program = "import signal, time; signal.signal(15, signal.SIG_IGN); print(); time.sleep(600)"
    child = subprocess.Popen([sys.executable, "-uSc", program], stdout=subprocess.PIPE)
    child.stdout.readline()
    Path("pids.tmp").write_text(f"{os.getpid()} {child.pid}")
    Path("pids.tmp").rename("pids")


async def list_tools(context, parameters):
    request = context.request
    behaviour, *names = (
        request.url.path.replace(",", "/").split("/")[1:] if request else sys.argv[1:]
    )
    page = int(parameters.cursor) if parameters and parameters.cursor else 0
    secret = request.headers.get("authorization") if request else os.environ.get("SHOP_LOGIN")
    if behaviour in ("hangs", "forks") and not request:
        leave_a_stubborn_child()
    if behaviour == "hangs":
        await anyio.sleep_forever()
    if behaviour == "dies" and page:
        print(f"RuntimeError: could not log in with {secret}", file=sys.stderr, flush=True)
        os._exit(3)
    if behaviour == "meets":  # answers only once another server has been asked too
        Path(f"asked-{names[0]}").touch()
        while len(list(Path().glob("asked-*"))) < 2:
            await anyio.sleep(0.02)
    described = f"Logged in with {secret}." if secret else None
    tools = [types.Tool(name=name, description=described, input_schema=SCHEMA) for name in names]
    following = "1" if behaviour == "loops" else str(page + 1) if names[page + 1 :] else None
    return types.ListToolsResult(tools=tools[page : page + 1], next_cursor=following)


server = Server("shop", on_list_tools=list_tools)


async def serve_stdio():
    print("Shop server, starting up", flush=True)  # many real servers print such a line
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


async def serve_http():
    import uvicorn
    from mcp.server.sse import SseServerTransport
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
    from starlette.responses import Response

    sessions = StreamableHTTPSessionManager(server)
    events = SseServerTransport("/pages/older")

    async def application(scope, receive, send):
        if scope["path"].startswith("/locked") and b"authorization" not in dict(scope["headers"]):
            await Response(status_code=401)(scope, receive, send)
        elif scope["path"] == "/events" and scope["method"] == "POST":
            await Response(status_code=405)(scope, receive, send)
        elif scope["path"] in ("/sse", "/events"):
            async with events.connect_sse(scope, receive, send) as streams:
                await server.run(*streams, server.create_initialization_options())
        elif scope["path"] == "/pages/older":
            await events.handle_post_message(scope, receive, send)
        else:
            await sessions.handle_request(scope, receive, send)

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    config = uvicorn.Config(application, lifespan="off", log_level="critical")
    async with sessions.run():
        await uvicorn.Server(config).serve([listener])


if __name__ == "__main__":
    anyio.run(serve_http if sys.argv[1] == "http" else serve_stdio)
