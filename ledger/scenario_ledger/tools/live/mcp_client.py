"""Asking one MCP server for every page of its tools, through the official SDK."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import IO, Any, Literal, TextIO, cast

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from scenario_ledger.files.input_errors import explain
from scenario_ledger.model import Json
from scenario_ledger.tools.live.provider import Provider, Unavailable
from scenario_ledger.wording import capped

_KEPT_FIELDS = {"name", "description", "input_schema"}
_NO_HANDSHAKE = (types.METHOD_NOT_FOUND, types.UNSUPPORTED_PROTOCOL_VERSION)

# With no handler, Python prints the SDK's tracebacks, and they quote what the server sent.
for _logger in ("mcp", "client", "httpx2"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@contextmanager
def ask_server(provider: Provider, errors: IO[bytes]) -> Iterator[Callable[[], Json]]:
    """Start to ask, on a thread of its own, since the caller may be inside an event loop."""
    with start_blocking_portal() as portal:
        yield portal.start_task_soon(_Conversation(provider, errors).tools).result


class _Conversation:
    def __init__(self, provider: Provider, errors: IO[bytes]) -> None:
        self._provider = provider
        self._errors = errors
        self._tools: list[Json] | None = None
        self._refusal: httpx2.Response | None = None

    async def tools(self) -> list[Json]:
        failure = None
        with anyio.move_on_after(self._provider.seconds):
            # The handshake comes first because older servers choke on the newer greeting.
            failure = await self._try("legacy")
            if isinstance(failure, MCPError) and failure.code in _NO_HANDSHAKE:
                failure = await self._try("auto")
        if self._tools is not None:  # a whole list counts, however the goodbye went
            return self._tools
        raise self._unavailable(failure) if failure else self._provider.timed_out(self._errors)

    async def _try(self, mode: Literal["legacy", "auto"]) -> BaseException | None:
        try:
            async with Client(self._transport(), mode=mode, cache=None) as client:
                self._tools = await _every_page(client)
        except Exception as error:
            return _first_cause(error)
        return None

    def _transport(self) -> Any:
        provider = self._provider
        if provider.kind == "http":
            return self._http()
        if provider.kind == "sse":
            return sse_client(provider.url, dict(provider.headers), timeout=provider.seconds)
        program, *arguments = provider.supervised_words()
        parameters = StdioServerParameters(
            command=program, args=arguments, env=provider.whole_environment(), cwd=provider.cwd
        )
        return stdio_client(parameters, errlog=cast(TextIO, self._errors))

    @asynccontextmanager
    async def _http(self) -> AsyncIterator[Any]:
        async def note(response: httpx2.Response) -> None:
            if response.request.method == "POST":  # the SDK's error leaves the status out
                self._refusal = None if response.is_success else response

        headers, hooks = dict(self._provider.headers), {"response": [note]}
        async with (
            httpx2.AsyncClient(headers=headers, timeout=None, event_hooks=hooks) as http,
            streamable_http_client(self._provider.url, http_client=http) as streams,
        ):
            yield streams

    def _unavailable(self, error: BaseException) -> Unavailable:
        provider = self._provider
        refusal = error.response if isinstance(error, httpx2.HTTPStatusError) else self._refusal
        if isinstance(error, Unavailable):
            return error
        if refusal is not None:
            status = refusal.status_code
            how = ": give it its `headers` in an `mcp-config` file" if status in (401, 403) else ""
            return Unavailable(f"answered HTTP {status}{how}")
        closed = isinstance(error, MCPError) and error.code == types.CONNECTION_CLOSED
        if closed and provider.kind == "stdio":
            return provider.failed("stopped before it listed its tools", self._errors)
        if isinstance(error, httpx2.LocalProtocolError | UnicodeEncodeError):
            return Unavailable("has a header that cannot be sent")  # the error would quote it
        said = explain(error) if isinstance(error, Exception) else ""
        why = capped(provider.mask.message(said or type(error).__name__))
        return provider.failed(f"failed: {why.rstrip('.')}", self._errors)


async def _every_page(client: Client) -> list[Json]:
    tools: list[Json] = []
    cursor, seen = None, set()
    while True:
        page = await client.list_tools(cursor=cursor)
        tools += (
            tool.model_dump(mode="json", by_alias=True, exclude_none=True, include=_KEPT_FIELDS)
            for tool in page.tools
        )
        if not (cursor := page.next_cursor):
            return tools
        if cursor in seen:
            raise Unavailable("sends the same page of tools again and again")
        seen.add(cursor)


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
