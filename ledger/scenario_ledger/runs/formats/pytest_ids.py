"""Finding a key among a pytest test's parameters, as in `test_task[refund-late-gpt-4]`.

pytest joins parameters with `-`, which keys hold too, so one name cannot say where its key ends.
A function's tests together can: the other parameters repeat around many different keys.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import NamedTuple

from scenario_ledger.runs.matching import SuiteKeys
from scenario_ledger.wording import code

_PARAMETRISED = re.compile(r"([^\[]+)\[(.*)\](?:@[^\]]*)?", re.DOTALL)  # xdist appends `@group`
_ESCAPE = re.compile(r"\\(?:x[0-9a-f]{2}|u[0-9a-f]{4}|U000[0-9a-f]{5}|[\\nrt])")
_DUPLICATE = re.compile(r"(.*\d_|.*\D)\d+", re.DOTALL)
_REPEAT = re.compile(r"(?:[a-z]*(?:trial|run|rep|repeat|seed|epoch|attempt|try)_?)?\d+(?:-\d+)?")
_MOST_HYPHENS = 16  # on each side of a key


class _Around(NamedTuple):
    """All of a test's name but the part that may be its key."""

    function: tuple[str, str]
    before: str
    after: str


class ParameterReader:
    def __init__(self, tests: Iterable[tuple[str, str]], keys: SuiteKeys) -> None:
        """`tests` are each test's class name and name."""
        self._keys = keys
        self._tests = set(tests)
        self._doubtful: tuple[str, str] | None = None
        self.variants: dict[tuple[str, str], str] = {}  # the other parameters of tests with keys
        self._found: dict[_Around, set[str]] = {}
        for classname, name in self._tests:
            for around, text in _splits(classname, name):
                if key := self._key(around, text):
                    self._found.setdefault(around, set()).add(key)

    def key_in(self, classname: str, name: str) -> str | None:
        splits = [
            (len(self._found[around]), len(text), around, self._key(around, text))
            for around, text in _splits(classname, name)
            if around in self._found
        ]
        most = max((keys for keys, *_ in splits), default=0)
        best = [(size, around, key) for keys, size, around, key in splits if keys == most and key]
        if not best:
            return None
        _, widest, key = max(best)
        if any(other != key and _apart(widest, around) for _, around, other in best):
            return None
        if any(other and _apart(widest, around) and keys > 1 for keys, _, around, other in splits):
            self._doubtful = name, key
        others = "-".join(filter(None, (widest.before[:-1], widest.after[1:])))
        if others and not _REPEAT.fullmatch(others):
            self.variants[classname, name] = others
        return key

    def warnings(self) -> list[str]:
        if not self._doubtful:
            return []
        name, key = map(code, self._doubtful)
        return [
            f"Some tests have several parameters that are keys: {name} was taken for {key}. To be "
            'exact, call `record_property("scenario_key", key)` in the test.'
        ]

    def _key(self, around: _Around, text: str) -> str | None:
        if key := self._keys.by_key_or_name(text) or self._keys.by_key_or_name(_unescaped(text)):
            return key
        # Equal ids are numbered from 0: `dup0` and `dup1`, or `7_0` and `7_1` after a digit.
        if numbered := _DUPLICATE.fullmatch(text):
            (classname, function), stem = around.function, numbered[1]
            first_two = (f"{function}[{around.before}{stem}{n}{around.after}]" for n in (0, 1))
            if all((classname, name) in self._tests for name in first_two):
                return self._keys.by_key_or_name(_unescaped(re.sub(r"(?<=\d)_$", "", stem)))
        return None


def _splits(classname: str, name: str) -> Iterator[tuple[_Around, str]]:
    if match := _PARAMETRISED.fullmatch(name):
        function, ids = match.groups()
        hyphens = [hyphen.start() for hyphen in re.finditer("-", ids)]
        if len(hyphens) > 2 * _MOST_HYPHENS:
            del hyphens[_MOST_HYPHENS:-_MOST_HYPHENS]
        for start, end in combinations([-1, *hyphens, len(ids)], 2):
            yield _Around((classname, function), ids[: start + 1], ids[end:]), ids[start + 1 : end]


def _apart(outer: _Around, other: _Around) -> bool:
    """Whether `other`'s key reaches outside `outer`'s."""
    return len(other.before) < len(outer.before) or len(other.after) < len(outer.after)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), text)
