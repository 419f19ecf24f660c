"""Renaming a tool, an argument or a key in a case's value, where its dialect says that it sits."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from scenario_ledger.errors import Refused
from scenario_ledger.model import Call, Json, ValuePath
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.syntax.values import changed_at, changed_fields, value_at
from scenario_ledger.tool_text import with_new_names
from scenario_ledger.wording import code, listed

# A rename of one value: it takes the value, the calls in it and its dialect.
Renamer = Callable[[Json, Sequence[Call], Dialect], Json]

_NUMBER = re.compile("0|[1-9][0-9]{0,14}")
_PLAIN_MAPPING = (
    "Use a mapping that picks fields as they are, such as `steps[].{name: tool, arguments: input}`"
    ", or make the change by hand."
)


def cannot_rename(cause: str, advice: str = "") -> Refused:
    return Refused("cannot_rename", cause, advice)


def of_tools(renames: Mapping[str, str], extra: Mapping[str, Json]) -> Renamer:
    def with_extra(call: Call, arguments: dict[str, Json]) -> dict[str, Json]:
        for name in extra:
            if arguments.get(name, extra[name]) != extra[name]:
                raise cannot_rename(
                    f"Step {call.step}, {code(call.tool)}, already passes {code(name)}, and --set "
                    "would replace its value.",
                    "Give it another name with rename-argument first.",
                )
        return {**arguments, **extra}

    def rename(value: Json, calls: Sequence[Call], dialect: Dialect) -> Json:
        renamed = [call for call in calls if call.tool in renames]
        for call in renamed if extra else ():
            if at := _arguments_at(call):
                value = _change_arguments(value, at, partial(with_extra, call))
        # Each name is rewritten only once, or a swap of two names would undo itself.
        for at in dict.fromkeys(map(_tool_at, renamed)):
            names = {call.tool for call in calls if call.tool_at == at}
            named = {name: renames[name] for name in sorted(names) if name in renames}
            # In "search, then search again", the second is a word, though it reads as a name.
            is_mixed = any(with_new_names(named, name) != name for name in names - named.keys())
            if is_mixed or dialect.is_prose(value, at):
                raise cannot_rename(
                    f"{code('.'.join(map(str, at)))} has the name {listed(list(named))}, but is "
                    "also prose or part of a prompt, which a rename never changes.",
                    "Give the name a field or a variable of its own, then run this again.",
                )
            value = changed_at(value, at, partial(_with_new_tools, named))
        return value

    return rename


def of_argument(tool: str, old: str, new: str) -> Renamer:
    def in_arguments(step: int, arguments: dict[str, Json]) -> dict[str, Json]:
        if old in arguments and new in arguments and old != new:
            raise cannot_rename(
                f"Step {step}, {code(tool)}, passes both {code(old)} and {code(new)}.",
                "Remove one.",
            )
        return {new if name == old else name: value for name, value in arguments.items()}

    def in_list(names: Iterable[Json]) -> list[Json]:
        return [new if name == old else name for name in names]

    def rename(value: Json, calls: Sequence[Call], dialect: Dialect) -> Json:
        before = value
        for call in (call for call in calls if call.tool == tool):
            if (call.arguments is None or old in call.arguments) and (at := _arguments_at(call)):
                value = _change_arguments(value, at, partial(in_arguments, call.step))
            for at in dialect.argument_lists(call):
                if isinstance(value_at(value, at), list):
                    value = changed_at(value, at, in_list)
                elif isinstance(value_at(value, at), dict):
                    value = changed_at(value, at, partial(in_arguments, call.step))
        return before if value == before else value

    return rename


def with_key(value: Json, at: ValuePath | None, new: str) -> Json:
    if at is None:
        raise cannot_rename("--key computes the key, so there is no field to write a new one in.")
    is_number = type(value_at(value, at)) in (int, float) and _NUMBER.fullmatch(new)
    return changed_at(value, at, lambda _: int(new) if is_number else new)


def _with_new_tools(renames: Mapping[str, str], held: Json) -> Json:
    """`held` is a text that names tools, or a map from each tool to its count."""
    if isinstance(held, str):
        return with_new_names(renames, held)
    counts = {renames.get(name, name): count for name, count in held.items()}
    if len(counts) < len(held):
        cause = f"Two of {listed(list(held))} would have one name, and each has its own count."
        raise cannot_rename(cause, "Make the change by hand.")
    return counts


def _tool_at(call: Call) -> ValuePath:
    if call.tool_at is None:
        raise cannot_rename(
            f"--calls computes the name {code(call.tool)}, so there is no place to write a new "
            "one.",
            _PLAIN_MAPPING,
        )
    return call.tool_at


def _arguments_at(call: Call) -> ValuePath | None:
    """None for a call that is only a name."""
    if call.arguments_at is None and call.unread:
        raise cannot_rename(
            f"Step {call.step}, {code(call.tool)}, has its arguments in a form that cannot be "
            "read.",
            "Make the change by hand.",
        )
    if call.arguments_at is None and call.arguments is not None:
        raise cannot_rename(
            f"The arguments of step {call.step}, {code(call.tool)}, are put together from "
            "elsewhere, so there is no place to write them.",
            _PLAIN_MAPPING,
        )
    return call.arguments_at


def _change_arguments(
    value: Json, at: ValuePath, change: Callable[[dict[str, Json]], dict[str, Json]]
) -> Json:
    held = value_at(value, at)
    changed = changed_fields(held, change)
    return value if changed == held else changed_at(value, at, lambda _: changed)
