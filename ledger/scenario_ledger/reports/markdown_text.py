"""Users' text inside a line of Markdown.

Backslashes are not enough: GitHub finds @mentions, #references and bare links after it has undone
them. It leaves code spans alone, so whatever is not plainly a word goes in one.
"""

import itertools
import re

from scenario_ledger.wording import capped, printable

NAME_CHARACTERS = 100

_TOKEN = re.compile(r"(?:`[^`]+`|\S)+")
_NAME = re.compile(r"(\(?)`([^`]+)`([.,;:)]*)")
_THEN_PUNCTUATION = re.compile(r"(.*[^.,;:])([.,;:]*)")
_WORD = re.compile(
    r"""[("']? (?![0-9a-f]{7})       # not what could be a commit's hash
        (?: [^\W_]+ (?:['-][^\W\d_]+)*  # a word, but not GH-1 or www.host
          | [v+-]?\d+ (?:[.,]\d+)* %?   # a number or a version
          | [=<] )                      # alone, as in p < 0.001
        [.,;:!?)"']*""",
    re.VERBOSE,
)


def name(text: str) -> str:
    """A key or any other name, as a code span of bounded length."""
    line = printable(text)
    return _span(line if len(line) <= NAME_CHARACTERS else line[: NAME_CHARACTERS - 1] + "…")


def command(line: str) -> str:
    """Whole, so that it can be pasted."""
    return _span(printable(line))


def sentence(text: str) -> str:
    """A reason of bounded length, whose `backticked` names stay code. Not for a line's start."""
    return " ".join(map(_token, _TOKEN.findall(capped(text))))


def _token(token: str) -> str:
    if named := _NAME.fullmatch(token):
        return named[1] + _span(named[2]) + named[3]
    if _WORD.fullmatch(token):
        return token
    parts = _THEN_PUNCTUATION.fullmatch(token)
    return _span(parts[1]) + parts[2] if parts else _span(token)


def _span(text: str) -> str:
    runs = set(map(len, re.findall("`+", text)))
    # The shortest fence that works, because GitHub does not recognise very long ones.
    fence = "`" * next(length for length in itertools.count(1) if length not in runs)
    padding = " " if text != text.strip("` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"
