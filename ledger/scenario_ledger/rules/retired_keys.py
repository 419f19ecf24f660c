"""Why a new scenario may not take a key, and the ways on."""

from collections.abc import Sequence

from scenario_ledger.model import Needs, Retirement
from scenario_ledger.wording import (
    Invocation,
    code,
    how_to_declare,
    not_declared,
    printable,
)

_MOST_KEYS = 50


def is_retired_as(key: str, retired_key: str) -> str:
    """Begin the sentence that refuses `key`. The caller says what became of `retired_key`."""
    subject = "it" if key == retired_key else f"it counts as {code(retired_key)}, which"
    return f"The key {code(key)} is retired: {subject}"


def why_retired(
    key: str,
    retired: Retirement,
    invocation: Invocation,
    waiting: Needs,
    *,
    harness: bool,
    also: Sequence[str] = (),
) -> str:
    under = "" if key == retired.key else f"give it the key {code(retired.key)} and "
    restore = invocation.quoted("restore", retired.key, *also[:_MOST_KEYS])
    message = (
        f"{is_retired_as(key, retired.key)} was {retired.state} in version "
        f"{retired.version} ({printable(retired.reason)}). A different scenario needs a new name. "
        f"If it is the same scenario, {under}run {restore}."
    )
    if waiting:
        message += f" It cannot return yet: {not_declared(waiting, harness=harness)}. "
        message += how_to_declare(waiting, harness=harness)
    return message


def why_renamed(key: str, retired: Retirement, successor: str, moved_to: str | None = None) -> str:
    now = f"{code(successor)} of {code(moved_to)}" if moved_to else code(successor)
    return (
        f"{is_retired_as(key, retired.key)} was {'moved' if moved_to else 'renamed'} in "
        f"version {retired.version}, and is now {now}. A different scenario needs a new name. "
        f"If it is the same scenario, make your edits under {now}."
    )


def why_retiring(key: str, retired: Retirement) -> str:
    """For a key that only the rebuild at hand retires, so that there is nothing to restore yet."""
    return (
        f"{is_retired_as(key, retired.key)} is {retired.state} in this rebuild "
        f"({printable(retired.reason)}). A different scenario needs a new name. "
        f"If it is the same scenario, edit it under the key {code(retired.key)}."
    )
