"""Everything that reaches the terminal passes through here, so users' text stays text."""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import click

import scenario_ledger as sl

MOST_KEYS = 12
MOST_GROUPS = 15
_QUIET_SECONDS = 2.0

# What JSON may hold raw, but a terminal would act on or UTF-8 cannot spell.
_UNSAFE_IN_JSON = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    line = sl.printable(text)
    _echo(click.style(line, **style) if style else line, err=err)


def now_and_then() -> Callable[[str], None]:
    """Prints a line of progress every few seconds, so quick work says nothing."""
    last = time.monotonic()

    def progress(line: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _QUIET_SECONDS:
            last = time.monotonic()
            say(f"{line}...", err=True, dim=True)
            sys.stderr.flush()

    return progress


def _echo(message: str | bytes, *, err: bool = False, nl: bool = True) -> None:
    """A reader that left, as `head` does, must not cost the warnings or change the exit code."""
    with suppress(OSError if err else BrokenPipeError):
        click.echo(message, err=err, nl=nl)


def warn(warnings: Iterable[str]) -> None:
    for warning in warnings:
        say(f"Warning: {warning}", err=True, fg="yellow")


def print_document(text: str) -> None:
    """A file's worth of text, as UTF-8 whatever the locale."""
    _echo(text.encode(), nl=False)


def print_json(value: Any) -> None:
    if hasattr(value, "model_dump"):
        value = value.model_dump()
    text = json.dumps(value, indent=2, ensure_ascii=False)
    print_document(_UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n")


def print_table(columns: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    from tabulate import tabulate  # slow to load, and few commands print a table

    cells = [[sl.printable("" if cell is None else str(cell)) for cell in row] for row in rows]
    _echo(tabulate(cells, [sl.printable(name) for name in columns], disable_numparse=True))


def print_keys(keys: Sequence[str]) -> None:
    """Print the first few keys, indented under the line that says what happened to them."""
    say(f"    {some(keys)}")


def print_groups(pairs: Iterable[tuple[str, str]]) -> None:
    """Keys under the reason that they share. `pairs` are (reason, key)."""
    groups: dict[str, list[str]] = {}
    for reason, key in pairs:
        groups.setdefault(reason, []).append(key)
    largest_first = sorted(groups.items(), key=lambda group: -len(group[1]))
    for reason, keys in largest_first[:MOST_GROUPS]:
        say(f"  {reason}" + (f" ({len(keys):,})" if len(groups) > 1 else ""))
        print_keys(keys)
    if rest := largest_first[MOST_GROUPS:]:
        hidden = sum(len(keys) for _, keys in rest)
        say(f"  and {hidden:,} more, for {count(len(rest), 'other reason')}; --json lists all")


def error_document(error: sl.LedgerError) -> dict[str, Any]:
    return {"error": {"code": error.code, "message": error.message}}


def print_error(error: sl.LedgerError) -> int:
    """Returns the exit code."""
    refused = isinstance(error, sl.Refused)
    say(f"{'Refused' if refused else 'Error'} ({error.code}): {error.message}", err=True, fg="red")
    return 1 if refused else 2


def some(keys: Sequence[str]) -> str:
    shown = ", ".join(keys[:MOST_KEYS])
    return shown if len(keys) <= MOST_KEYS else f"{shown} and {len(keys) - MOST_KEYS:,} more"


def count(number: int, noun: str = "scenario") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearby(path: str) -> str:
    """The shorter of a path's two spellings."""
    return min(os.path.relpath(path), path, key=len)
