"""Phrases that several messages share, so that each thing is said one way."""

import json
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scenario_ledger.errors import CannotRun
from scenario_ledger.limits import WHY_CHARACTERS
from scenario_ledger.model import Json, Needs

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out control characters, so that text stays on its line and cannot drive a terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text)


def code(name: str) -> str:
    return f"`{printable(name)}`"


def flag(*words: str) -> str:
    """Part of a command line, safe to paste into a shell."""
    return code(shell_line(words))


def mapping_flags(mapping: Mapping[str, str]) -> str:
    pairs = ((f"--{name.replace('_', '-')}", part) for name, part in mapping.items())
    return flag(*(word for pair in pairs for word in pair))


def command(*words: str) -> str:
    return flag("scenario-ledger", *words)


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(_shell_word, words))


def _shell_word(word: str) -> str:
    """A control character is spelled in the `$'...'` form, which a shell reads back."""
    if not _UNPRINTABLE.search(word):
        return shlex.quote(word)
    data = word.encode(errors="surrogatepass")
    return "$'" + "".join(chr(b) if bytes([b]).isalnum() else f"\\x{b:02x}" for b in data) + "'"


class Invocation(NamedTuple):
    """A suite and the flags in force, which a printed command repeats so that it acts alike."""

    suite: str | None  # None: it is in memory, where only a Python call reaches it
    flags: Sequence[str] = ()

    def command(self, verb: str, *arguments: str, flags: Sequence[str] = ()) -> str:
        if self.suite is None:
            return _python_call(verb, arguments, flags)
        positional, flags = [self.suite, *arguments], [*flags, *self.flags]
        if any(word.startswith("-") for word in positional):
            return shell_line(["scenario-ledger", verb, *flags, "--", *positional])
        return shell_line(["scenario-ledger", verb, *positional, *flags])

    def quoted(self, verb: str, *arguments: str, flags: Sequence[str] = ()) -> str:
        """The command as it stands in a sentence."""
        return code(self.command(verb, *arguments, flags=flags))


def _python_call(verb: str, arguments: Sequence[str], flags: Sequence[str]) -> str:
    values = [repr(list(arguments))] if verb == "restore" else list(map(repr, arguments))
    if "--link" in flags:
        values.append("link=True")
    elif "--from" in flags:
        values.append(f"source={flags[1]!r}")
    elif flags:
        values.append(f"arguments={dict(map(parse_assignment, flags[1::2]))!r}")
    return f"{verb.replace('-', '_')}({', '.join(['suite', *values])})"


def parse_assignment(text: str) -> tuple[str, Json]:
    """NAME=VALUE, where the value is JSON if it parses, else text."""
    name, _, value = text.partition("=")
    try:
        parsed = json.loads(value)
        json.dumps(parsed, allow_nan=False)  # Python reads NaN and Infinity, which JSON lacks
    except ValueError:
        return name, value
    return name, parsed


def listed(names: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(map(code, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def capped(why: str) -> str:
    """A why that is fit for a permanent record: one printable line of bounded length."""
    line = printable(why[: WHY_CHARACTERS + 1])
    return line if len(line) <= WHY_CHARACTERS else line[: WHY_CHARACTERS - 1] + "…"


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches  # only an error needs it

    by_lower = {choice.lower(): choice for choice in choices}
    near = [by_lower[match] for match in get_close_matches(word.lower(), by_lower)]
    return f" Did you mean {' or '.join(map(code, near))}?" if near else ""


def unknown_key(key: str, suite: str, known: Iterable[str]) -> CannotRun:
    return CannotRun(
        "scenario_not_found",
        f"{code(suite)} has never had the key {code(key)}.{did_you_mean(key, known)}",
    )


def drop_reason(missing: Needs, agent_version: str | None) -> str:
    parts = []
    if missing.tools:
        agent = f"agent {agent_version}" if agent_version else "the agent"
        parts.append(f"{agent} no longer has {', '.join(map(code, missing.tools))}")
    if missing.sub_goals:
        parts.append(f"the environment retired {', '.join(map(code, missing.sub_goals))}")
    return "; ".join(parts)


def restore_reason(missed: Needs, still_absent: Needs, agent_version: str | None) -> str:
    """`missed` is what it waited for. If some is `still_absent`, it no longer needs that."""
    agent = f"agent {agent_version}" if agent_version else "the agent"
    absent = (*still_absent.tools, *still_absent.sub_goals)
    parts = (
        (f"{agent} has ", [t for t in missed.tools if t not in still_absent.tools], " again"),
        ("the environment has ", [g for g in missed.sub_goals if g not in absent], " again"),
        ("it no longer needs ", absent, ""),
    )
    said = [start + ", ".join(map(code, names)) + end for start, names, end in parts if names]
    return "; ".join(said) or "none of its needs is missing"


def not_declared(absent: Needs, *, harness: bool) -> str:
    """Says only what is known: the agent may well have a tool that its list omits."""
    tool_list = "contract" if harness else "tool list"
    return " and ".join(
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} not in the {where}"
        for names, where in ((absent.tools, tool_list), (absent.sub_goals, "sub-goal catalogue"))
        if names
    )


def how_to_declare(absent: Needs, *, harness: bool) -> str:
    steps = []
    if absent.tools and harness:
        steps.append("Add a tool that the agent has with `declare-tool`.")
    elif absent.tools:
        steps.append("If the agent has such a tool, check the --tools file or the `tools` setting.")
    if absent.sub_goals:
        way = "with `declare-sub-goal`" if harness else "to the --sub-goals file"
        steps.append(f"Add a sub-goal that the environment has {way}.")
    return " ".join(steps)
