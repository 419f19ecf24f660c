"""Turning what goes wrong with an input into an error that names the file and the place."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.model import NotAScenario
from scenario_ledger.wording import code

_IN_PLAIN_WORDS = {
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "string_pattern_mismatch": "holds a character that it may not, such as NUL",
}
_QUOTED_EACH_SIDE = 40
_COMMENT = re.compile(r"//|/\*|#")
_TRAILING_COMMA = re.compile(r",\s*[\]}]")


def bad_input(where: object, problem: str, advice: str = "") -> CannotRun:
    return CannotRun("bad_input", f"{where}: {problem}", advice)


def unreadable_input(where: object, error: Exception) -> CannotRun:
    return bad_input(where, f"{explain(error)}.", "Mend it and run again.")


def too_large(where: object, limit: int) -> CannotRun:
    size = f"{limit // 1024**2:,} MiB"
    return CannotRun("too_large", f"{where} is over the limit of {size}.", "Split it or trim it.")


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Turn whatever goes wrong with an input into an error that names it and the place."""
    try:
        yield
    except OSError as error:
        advice = "Check the path and its permissions."
        raise bad_input(error.filename or where, f"{error.strerror}.", advice) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        problem = f"line {line} is not {error.encoding.upper()} text."
        raise bad_input(where, problem, "Save the file as UTF-8.") from error
    except (ValueError, RecursionError, NotAScenario) as error:
        raise unreadable_input(where, error) from error


def explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return _explain_json(error)
    if isinstance(error, RecursionError):
        return f"nested deeper than the limit of {limits.NESTING} levels"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        problem = _IN_PLAIN_WORDS.get(first["type"], first["msg"])
        problem = problem.removeprefix("Input ").removeprefix("Value error, ")
        return f"{place.lstrip('.')}: {problem}" if place else problem
    if "integer string conversion" in str(error):
        return f"a number has more than the limit of {sys.get_int_max_str_digits():,} digits"
    return str(error)


def _explain_json(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if not text.strip():
        return "it is empty"
    # Some of its messages end in words that lead up to the place.
    problem = error.msg.removesuffix(" at").removesuffix(" starting")
    said = f"not valid JSON at line {error.lineno}, column {error.colno}: {problem}"
    if line := _line_around(text, at):
        said = f"{code(line)} is {said}"
    # Python 3.13 points at a trailing comma, and earlier versions at the bracket after it.
    comma = _TRAILING_COMMA.match(text, max(text.rfind(",", 0, at + 1), 0))
    if _COMMENT.match(text, at) or (comma and comma.end() > at):
        said += ". JSON allows no comments or trailing commas"
    return said


def _line_around(text: str, at: int) -> str:
    """A minified file is one line, so only the part near the place is quoted."""
    *earlier, before = text[max(at - _QUOTED_EACH_SIDE, 0) : at].split("\n")
    after, *later = text[at : at + _QUOTED_EACH_SIDE].split("\n")
    start = "…" if not earlier and at > _QUOTED_EACH_SIDE else ""
    end = "…" if not later and at + _QUOTED_EACH_SIDE < len(text) else ""
    return start + (before + after).strip() + end
