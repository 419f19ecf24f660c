"""Asking several programs and servers at once. Every one must answer, or none counts."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Event

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import explain
from scenario_ledger.files.reading import decode
from scenario_ledger.model import Json
from scenario_ledger.processes import Process, run_jobs
from scenario_ledger.tools.lists import by_name, parse_list
from scenario_ledger.tools.live.provider import LIST_BYTES, Provider, Unavailable, unavailable
from scenario_ledger.wording import capped, code

# `curl` prints a refusal and exits with 0, and such a word would read as a list of one name.
_A_STATUS = re.compile(r"\d{1,3}|ok|error|failed|forbidden|unauthori[sz]ed", re.I)
_NAME_THE_INTERPRETER = (
    ". If that is not the project's Python, name the right one in $SCENARIO_LEDGER_PYTHON or as "
    "the source's `interpreter`"
)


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
    ask = {"command": _ask_command, "python": _ask_python}.get(provider.kind, _ask_server)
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
    with provider.start(cancelled) as process:
        process.end_input()
        text = _printed_by(process, provider)
    if _A_STATUS.fullmatch(text.strip()):
        raise provider.failed(f"printed only {code(text.strip())}", process)
    with suppress(ValueError):
        return parse_list(text)
    # The error quotes part of a line, and half of a secret could no longer be recognised.
    parse_list(provider.mask.message(text))
    raise Unavailable("printed something that is not a tool list")


def _ask_python(provider: Provider, cancelled: Event) -> Json:
    # The script goes by standard input, since an interpreter in a container cannot see our files.
    with provider.start(cancelled, "-", provider.name) as process:
        process.send(Path(__file__).with_name("dump_tools.py").read_bytes(), then_close=True)
        answer = json.loads(_printed_by(process, provider).strip().splitlines()[-1])
    if isinstance(answer, str):
        why = capped(provider.mask.message(answer)).rstrip(".")
        is_import = answer.startswith("ModuleNotFoundError")
        raise Unavailable(f"could not be read: {why}{_NAME_THE_INTERPRETER if is_import else ''}")
    return answer


def _printed_by(process: Process, provider: Provider) -> str:
    printed = bytearray()
    for chunk in process.output(provider.seconds):
        printed += chunk
        if len(printed) > LIST_BYTES:
            raise Unavailable(f"printed more than {LIST_BYTES // 1024**2} MiB")
    if process.status is None:
        raise provider.timed_out(process)
    if process.status != 0:
        raise provider.failed(f"exited with status {process.status}", process)
    if not (text := decode(bytes(printed))).strip():
        raise provider.failed("printed nothing", process)
    return text
