"""Asking several programs and servers at once. Every one must answer, or none counts."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.input_errors import explain
from scenario_ledger.files.reading import decode
from scenario_ledger.files.writing import writing
from scenario_ledger.model import Json
from scenario_ledger.tools.lists import by_name, parse_list
from scenario_ledger.tools.live.provider import Provider, Unavailable
from scenario_ledger.wording import code

# Waits for a tool list. It raises Unavailable or ValueError if there is none.
Answer = Callable[[], Json]

_POLL_SECONDS = 0.1
# `curl` prints a refusal and exits with 0, and such a word would read as a list of one name.
_A_STATUS = re.compile(r"\d{1,3}|ok|error|failed|forbidden|unauthori[sz]ed", re.I)


def ask_all(providers: Sequence[Provider]) -> list[dict[str, Json]]:
    """Each provider's tools by name, in the providers' order."""
    lists, failures = [], []
    ask_server = _sdk() if any(provider.kind != "command" for provider in providers) else _run
    with ExitStack() as running:
        answers = []
        for provider in providers:
            if not provider.cwd.is_dir():
                raise unavailable([f"{provider.label} has a `cwd` that is not a folder"])
            start = _run if provider.kind == "command" else ask_server
            # Files, not pipes: nothing blocks on a full one while another provider is awaited.
            with writing(Path(tempfile.gettempdir())):
                errors = running.enter_context(tempfile.TemporaryFile("a+b"))
                answers.append(running.enter_context(start(provider, errors)))
        for provider, answer in zip(providers, answers, strict=True):
            try:
                lists.append(_tools(provider, answer))
            except Unavailable as error:
                failures.append(f"{provider.label} {error}")
    if failures:
        raise unavailable(failures)
    return lists


def unavailable(failures: Sequence[str]) -> CannotRun:
    said = "; ".join(failures)
    return CannotRun(
        "tools_unavailable",
        f"{said[:1].upper()}{said[1:]}. Nothing was written, because the tools would have looked "
        "removed. Mend that and run again.",
    )


def _sdk() -> Callable[[Provider, IO[bytes]], AbstractContextManager[Answer]]:
    try:
        from scenario_ledger.tools.live.mcp_client import ask_server  # an extra, and slow to load
    except ImportError as error:
        raise CannotRun(
            "tools_unavailable",
            "Asking an MCP server needs version 2 of the `mcp` package. Install it with "
            "`pip install 'scenario-ledger[mcp]'`, or `pip install '.[mcp]'` in a clone.",
        ) from error
    return ask_server


def _tools(provider: Provider, answer: Answer) -> dict[str, Json]:
    try:
        tools = by_name(answer(), "tool")
    except (ValueError, RecursionError) as error:
        raise Unavailable(f"gave no tool list: {provider.mask.message(explain(error))}") from None
    if not tools:
        raise Unavailable("lists no tools")
    offered = {name: tool for name, tool in tools.items() if provider.offers(name)}
    if not offered:
        raise Unavailable("lists no tools that its entry lets through")
    return {name: provider.mask.definition(tool) for name, tool in offered.items()}


@contextmanager
def _run(provider: Provider, errors: IO[bytes]) -> Iterator[Answer]:
    with tempfile.TemporaryFile() as output:
        try:
            process = subprocess.Popen(
                provider.supervised_words(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
                cwd=provider.cwd,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise unavailable([f"{provider.label} could not be started: {why}"]) from None
        try:
            deadline = time.monotonic() + provider.seconds
            yield partial(_printed_list, provider, process, output, errors, deadline)
        finally:
            process.terminate()
            process.wait()


def _printed_list(
    provider: Provider,
    process: subprocess.Popen[bytes],
    output: IO[bytes],
    errors: IO[bytes],
    deadline: float,
) -> Json:
    status = None
    while status is None:
        with suppress(subprocess.TimeoutExpired):
            status = process.wait(_POLL_SECONDS)
        if os.fstat(output.fileno()).st_size > limits.FILE_BYTES:
            raise Unavailable(f"printed more than {limits.FILE_BYTES // 1024**2:,} MiB")
        if status is None and time.monotonic() > deadline:
            raise provider.timed_out(errors)
    if status != 0:
        raise provider.failed(f"exited with status {status}", errors)
    output.seek(0)
    text = decode(output.read())
    if not text.strip():
        raise provider.failed("printed nothing", errors)
    if _A_STATUS.fullmatch(text.strip()):
        raise provider.failed(f"printed only {code(text.strip())}", errors)
    with suppress(ValueError):
        return parse_list(text)
    # The error quotes part of a line, and half of a secret could no longer be recognised.
    parse_list(provider.mask.message(text))
    raise Unavailable("printed something that is not a tool list")
