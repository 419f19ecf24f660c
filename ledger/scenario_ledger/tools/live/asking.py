"""Asking several programs and servers at once. Every one must answer, or none counts."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from threading import Event

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import explain
from scenario_ledger.files.reading import decode
from scenario_ledger.model import Json
from scenario_ledger.processes import run_jobs
from scenario_ledger.tools.lists import by_name, parse_list
from scenario_ledger.tools.live.provider import LIST_BYTES, Provider, Unavailable, unavailable
from scenario_ledger.wording import code

# `curl` prints a refusal and exits with 0, and such a word would read as a list of one name.
_A_STATUS = re.compile(r"\d{1,3}|ok|error|failed|forbidden|unauthori[sz]ed", re.I)


def ask_all(providers: Sequence[Provider]) -> list[dict[str, Json]]:
    """Each provider's tools by name, in the providers' order."""
    lists: dict[int, dict[str, Json]] = {}
    failures: dict[int, str] = {}

    def ask(number: int, cancelled: Event) -> Iterator[tuple[int, dict[str, Json]]]:
        try:
            yield number, _tools(providers[number], cancelled)
        except Unavailable as error:
            failures[number] = f"{providers[number].label} {error}"

    numbers = range(len(providers))
    run_jobs([partial(ask, number) for number in numbers], lambda one: lists.update([one]))
    if failures:
        raise unavailable("; ".join(failures[number] for number in sorted(failures)))
    return [lists[number] for number in numbers]


def _tools(provider: Provider, cancelled: Event) -> dict[str, Json]:
    ask = _ask_command if provider.kind == "command" else _ask_server
    try:
        tools = by_name(ask(provider, cancelled), "tool")
    except (ValueError, RecursionError) as error:
        raise Unavailable(f"gave no tool list: {provider.mask.message(explain(error))}") from None
    if not tools:
        raise Unavailable("lists no tools")
    offered = {name: tool for name, tool in tools.items() if provider.offers(name)}
    if not offered:
        raise Unavailable("lists no tools that its entry lets through")
    return {name: provider.mask.definition(tool) for name, tool in offered.items()}


def _ask_server(provider: Provider, cancelled: Event) -> Json:
    try:
        from scenario_ledger.tools.live.mcp_client import ask_server  # an extra, and slow to load
    except ImportError as error:
        raise CannotRun(
            "tools_unavailable",
            "Asking an MCP server needs version 2 of the `mcp` package. Install it with "
            "`pip install 'scenario-ledger[mcp]'`, or `pip install '.[mcp]'` in a clone.",
        ) from error
    return ask_server(provider, cancelled)


def _ask_command(provider: Provider, cancelled: Event) -> Json:
    printed = bytearray()
    with provider.start(cancelled) as process:
        process.end_input()
        for chunk in process.output(provider.seconds):
            printed += chunk
            if len(printed) > LIST_BYTES:
                raise Unavailable(f"printed more than {LIST_BYTES // 1024**2} MiB")
        if process.status is None:
            raise provider.timed_out(process)
    if process.status != 0:
        raise provider.failed(f"exited with status {process.status}", process)
    text = decode(bytes(printed))
    if not text.strip():
        raise provider.failed("printed nothing", process)
    if _A_STATUS.fullmatch(text.strip()):
        raise provider.failed(f"printed only {code(text.strip())}", process)
    with suppress(ValueError):
        return parse_list(text)
    # The error quotes part of a line, and half of a secret could no longer be recognised.
    parse_list(provider.mask.message(text))
    raise Unavailable("printed something that is not a tool list")
