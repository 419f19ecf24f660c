"""Turning what goes wrong with an input into an error that names the file and the place."""

import json
from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import ValidationError

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun
from scenario_ledger.model import NotAScenario

_IN_PLAIN_WORDS = {
    "model_type": "should be an object",
    "dict_type": "should be an object",
    "string_pattern_mismatch": "holds a character that it may not, such as NUL",
}


def bad_input(where: object, problem: str) -> CannotRun:
    return CannotRun("bad_input", f"{where}: {problem}")


def too_large(where: object, limit: int) -> CannotRun:
    size = f"{limit // 1024**2:,} MiB"
    return CannotRun("too_large", f"{where} is over the limit of {size}. Split it or trim it.")


@contextmanager
def reading(where: object) -> Iterator[None]:
    """Turn whatever goes wrong with an input into an error that names it and the place."""
    try:
        yield
    except OSError as error:
        problem = f"{error.strerror}. Check the path and its permissions."
        raise bad_input(error.filename or where, problem) from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise bad_input(where, f"line {line} is not UTF-8 text. Save the file as UTF-8.") from error
    except (ValueError, RecursionError, NotAScenario) as error:
        raise bad_input(where, f"{explain(error)}. Mend it and run again.") from error


def explain(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        # Some of its messages end in words that lead up to the place.
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        return f"not valid JSON at line {error.lineno}, column {error.colno}: {problem}"
    if isinstance(error, RecursionError):
        return f"nested deeper than the limit of {limits.NESTING} levels"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        place = "".join(f"[{at}]" if isinstance(at, int) else f".{at}" for at in first["loc"])
        problem = _IN_PLAIN_WORDS.get(first["type"], first["msg"])
        problem = problem.removeprefix("Input ").removeprefix("Value error, ")
        return f"{place.lstrip('.')}: {problem}" if place else problem
    return str(error)
