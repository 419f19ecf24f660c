"""Asking one MCP server for every page of its tools, through the official SDK."""

import json
import logging
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from threading import Event
from typing import Any, Literal

import anyio
import httpx2
from mcp import Client, MCPError, types
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.message import SessionMessage

from scenario_ledger.files.input_errors import explain
from scenario_ledger.model import Json
from scenario_ledger.processes import GRACE_SECONDS, TICK_SECONDS, Process
from scenario_ledger.tools.live.provider import LIST_BYTES, Kind, Provider, Unavailable
from scenario_ledger.wording import capped

_KEPT_FIELDS = {"name", "description", "input_schema"}
_WRONG_TRANSPORT = (400, 404, 405)
_POLL_SECONDS = 0.005

# With no handler, Python prints the SDK's tracebacks, and they quote what the server sent.
for _logger in ("mcp", "client", "httpx2"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


def ask_server(provider: Provider, cancelled: Event) -> list[Json]:
    return anyio.run(_Conversation(provider, cancelled).tools)


class _Conversation:
    def __init__(self, provider: Provider, cancelled: Event) -> None:
        self._provider, self._cancelled = provider, cancelled
        self._tools: list[Json] | None = None
        self._failure: Unavailable | None = None
        # Of the latest attempt:
        self._process: Process | None = None
        self._has_connected = False
        self._http_error: int | None = None

    async def tools(self) -> list[Json]:
        with anyio.move_on_after(self._provider.seconds) as limit:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch_for_cancel, limit)
                await self._try_each_way()
                limit.cancel()
        if self._tools is not None:  # a whole list counts, however the goodbye went
            return self._tools
        raise self._failure or self._provider.timed_out(self._process)

    async def _watch_for_cancel(self, scope: anyio.CancelScope) -> None:
        while not self._cancelled.is_set():
            await anyio.sleep(TICK_SECONDS)
        scope.cancel()

    async def _try_each_way(self) -> None:
        kind = self._provider.kind
        # The handshake comes first, because older servers choke on the newer greeting.
        # A newer server may refuse the handshake with any error.
        if (error := await self._try(kind, "legacy")) is None:
            return
        self._failure = self._unavailable(error)
        if isinstance(error, MCPError) and not (self._has_connected or _is_closed(error)):
            error = await self._try(kind, "auto")
            self._failure = self._unavailable(error) if error else None
        if self._http_error in _WRONG_TRANSPORT and not self._has_connected:
            await (self._try("sse", "legacy") if kind == "http" else self._try("http", "auto"))

    async def _try(self, kind: Kind, mode: Literal["legacy", "auto"]) -> BaseException | None:
        url, headers = self._provider.url, dict(self._provider.headers)
        if kind == "sse":
            transport: Any = sse_client(url, headers, timeout=self._provider.seconds)
        else:
            transport = self._http(url, headers) if kind == "http" else self._stdio()
        try:
            async with Client(transport, mode=mode, cache=None) as client:
                self._has_connected = True
                self._tools = await _every_page(client)
        except Exception as error:
            if isinstance(cause := _first_cause(error), httpx2.HTTPStatusError):
                self._http_error = cause.response.status_code
            return cause
        return None

    @asynccontextmanager
    async def _http(self, url: str, headers: dict[str, str]) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":  # the SDK's error leaves the status out
                self._http_error = None if response.is_success else response.status_code

        hooks = {"response": [note]}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    @asynccontextmanager
    async def _stdio(self) -> AsyncIterator[Any]:
        """In place of the SDK's own, whose server would outlive us if we were killed."""
        to_client, incoming = anyio.create_memory_object_stream[SessionMessage](math.inf)
        outgoing, from_client = anyio.create_memory_object_stream[SessionMessage](math.inf)

        async def relay(process: Process) -> None:
            with to_client, suppress(anyio.EndOfStream, anyio.BrokenResourceError):
                while process.status is None:
                    with anyio.move_on_after(_POLL_SECONDS):
                        message = (await from_client.receive()).message
                        text = message.model_dump_json(by_alias=True, exclude_unset=True)
                        process.send(text.encode() + b"\n")
                    for line in process.lines(0, LIST_BYTES):
                        with suppress(ValueError):  # many servers also print a banner
                            value = json.loads(line.decode(errors="replace"))
                            message = types.jsonrpc_message_adapter.validate_python(value)
                            to_client.send_nowait(SessionMessage(message))

        self._process = self._provider.start(self._cancelled)
        with self._process as process, to_client, incoming, outgoing, from_client:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(relay, process)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()
            process.end_input()
            process.wait(GRACE_SECONDS)

    def _unavailable(self, error: BaseException) -> Unavailable:
        provider = self._provider
        if isinstance(error, Unavailable):
            return error
        if status := self._http_error:
            how = ": give it its `headers` in an `mcp-config` file" if status in (401, 403) else ""
            return Unavailable(f"answered HTTP {status}{how}")
        if _is_closed(error) and self._process:
            return provider.failed("stopped before it listed its tools", self._process)
        if isinstance(error, httpx2.LocalProtocolError | UnicodeEncodeError):
            return Unavailable("has a header that cannot be sent")  # the error would quote it
        said = explain(error) if isinstance(error, Exception) else ""
        why = capped(provider.mask.message(said or type(error).__name__))
        return provider.failed(f"failed: {why.rstrip('.')}", self._process)


async def _every_page(client: Client) -> list[Json]:
    """An empty cursor is still a cursor, but some servers end their last page with one.

    Given it back, those refuse it or start again from their first page.
    """
    pages: list[list[Json]] = []
    cursor: str | None = None
    seen = set()
    while not pages or cursor is not None:
        try:
            answer = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if cursor == "" and error.code == types.INVALID_PARAMS:
                break
            raise
        page = [
            tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=_KEPT_FIELDS)
            for tool in answer.tools
        ]
        names = frozenset(tool["name"] for tool in page)
        if cursor == "" and names == {tool["name"] for tool in pages[0]}:
            break
        if (cursor, names) in seen:
            raise Unavailable("sends the same page of tools again and again")
        seen.add((cursor, names))
        pages.append(page)
        cursor = answer.next_cursor
    return [tool for page in pages for tool in page]


def _is_closed(error: BaseException) -> bool:
    # Servers use this code for errors of their own too.
    is_its_code = isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED
    return is_its_code and "Connection closed" in str(error)


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
