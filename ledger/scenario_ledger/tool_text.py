"""The tools that one text names: `a`, `a, b`, `a|b`, `a_*`, `^(a|b)$` or `a(x=1)`."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from scenario_ledger import limits
from scenario_ledger.model import Json, NotAScenario

UNSTORABLE = re.compile("[\0\ud800-\udfff]")

_NO_TOOL = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "n/a", "none", "(none)", "null", "nan"}
_BETWEEN_NAMES = re.compile(r"(?:^|\n) *(?:[-*•]|\d+[.)]) |[,;\n]| (?:->|→|>|\+) ")
_BETWEEN_ALTERNATIVES = re.compile(r"\|+| or | OR ")
_CODE_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[()]""", re.DOTALL)
# `get_(a|b)` is a pattern, and no call.
_CALL_OPENING = re.compile(r"(?<=\w)\((?!\?:|[\w.*-]*(?:\|[\w.*-]*)+\))")
_BLANK = "\0"  # no name holds it
_LIKE_A_PATTERN = re.compile(r"^\^|\$$|\.[*+]|\([^ ()|]*\|")
_PATTERN_GROUP = re.compile(r"\((?:\?:)?([^()]*)\)(\??)")
_ANYTHING = re.compile(r"(?<!\\)(?:\.|\\w|\[[^\]]+\])[*+]")
_NAME_OR_GLOB = re.compile(r"[\w.:/*-]+")
_MOST_SPELLINGS = 256


class Choice(NamedTuple):
    """One step of a text: a tool, or tools and globs of which one is enough."""

    names: tuple[str, ...]
    has_arguments: bool = False


def tool_name(value: Json) -> str:
    if not isinstance(value, str) or len(value) > limits.KEY_CHARACTERS:
        raise NotAScenario(
            f"a tool's name should be text of at most {limits.KEY_CHARACTERS:,} characters"
        )
    if not value.isprintable() and UNSTORABLE.search(value):
        raise NotAScenario("a tool's name holds a NUL or half of a surrogate pair")
    return str(value)


@lru_cache(maxsize=2**14)
def choices_in(text: str, *, bars_part_steps: bool = False) -> tuple[Choice, ...]:
    """A word for none, such as `N/A`, gives no choice."""
    if _BLANK in text:
        tool_name(text)
    text = _without_arguments(text)
    if bars_part_steps and not _LIKE_A_PATTERN.search(text):
        text = text.replace("|", ",")
    steps = [text]
    if text.startswith("[") or _BETWEEN_NAMES.search(text):
        steps = [step.strip(" \r'\"") for step in _BETWEEN_NAMES.split(text.strip("[]"))]
    choices = (Choice(_alternatives(step), _BLANK in step) for step in steps)
    return tuple(choice for choice in choices if choice.names)


@lru_cache(maxsize=2**14)
def required_names(text: str) -> tuple[str, ...] | None:
    """None unless the text only lists tools, with no alternative or glob."""
    names = [choice.names for choice in choices_in(text)]
    is_plain = all(len(some) == 1 and "*" not in some[0] for some in names)
    return tuple(name for (name,) in names) if is_plain else None


def names_matching(pattern: str) -> tuple[str, ...]:
    """A regular expression as names and globs, or nothing if they cannot say what it does."""
    spellings = [_ANYTHING.sub("*", pattern.removeprefix("(?i)"))]
    while any(map(_PATTERN_GROUP.search, spellings)) and len(spellings) <= _MOST_SPELLINGS:
        spellings = [opened for spelling in spellings for opened in _opened(spelling)]
    names = [
        re.sub(r"\\([.:/-])", r"\1", name.removeprefix("^").removesuffix("$"))
        for spelling in spellings
        for name in spelling.split("|")
    ]
    is_plain = all(map(_NAME_OR_GLOB.fullmatch, names))
    return tuple(map(tool_name, dict.fromkeys(names))) if is_plain else ()


def with_new_names(renames: Mapping[str, str], text: str) -> str:
    """Rename each whole name, and nothing among the arguments of a call written as code."""
    if text in renames:
        return renames[text]
    names = "|".join(map(re.escape, renames))
    whole_name = re.compile(rf"""(?<![^\s,;|:'"\[(^])(?:{names})(?![^\s,;|'"\]()$\0])""")
    for found in reversed(list(whole_name.finditer(_without_arguments(text)))):
        text = text[: found.start()] + renames[found[0]] + text[found.end() :]
    return text


def _alternatives(step: str) -> tuple[str, ...]:
    step = step.replace(_BLANK, "").replace("()", "")
    if _LIKE_A_PATTERN.search(step):
        return names_matching(step)
    names = _BETWEEN_ALTERNATIVES.split(step)
    names = [name.strip() for name in names] if names[1:] else names
    if any(name.strip().lower() in _NO_TOOL for name in names):
        return ()  # `a|none` passes with no tool at all
    return tuple(map(tool_name, names))


def _opened(spelling: str) -> list[str]:
    """`get_(a|b)` as `get_a` and `get_b`. Only an innermost group is opened."""
    if not (group := _PATTERN_GROUP.search(spelling)):
        return [spelling]
    parts = group[1].split("|") + [""] * bool(group[2])
    return [spelling[: group.start()] + part + spelling[group.end() :] for part in parts]


def _without_arguments(text: str) -> str:
    """Blank out the `(x=1)` of each `a(x=1)`. Every other character keeps its place."""
    position = 0
    while opening := _CALL_OPENING.search(text, position):
        start, position, depth = opening.start(), len(text), 0
        for token in _CODE_TOKEN.finditer(text, start):
            depth += {"(": 1, ")": -1}.get(token[0], 0)
            if not depth:
                position = token.end()
                break
        if text[start:position] != "()":
            text = text[:start] + _BLANK * (position - start) + text[position:]
    return text
