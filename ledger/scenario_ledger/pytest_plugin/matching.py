"""Which scenario a collected test is. A node id is no key: a row's is often just its position."""

import inspect
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cache
from typing import NamedTuple

import pytest

_DEEPEST = 8
_KEY_WORDS = {"key", "id", "case", "scenario", "task", "path", "file"}
_real_path = cache(os.path.realpath)


class Listed(NamedTuple):
    suite: str
    key: str
    name: str
    why_dropped: str | None
    path: str
    is_alone: bool  # its file or folder holds no other scenario
    values: list[str]  # the texts and numbers in it; none if it is not passed as a parameter
    scope: str  # the class or function that it is, or stands in, as a qualified name


Scope = tuple[str, str]  # a file, and a qualified name in it
_ANYWHERE = ("", "")


class Matcher:
    def __init__(self, scenarios: Iterable[Listed]) -> None:
        self._tests: dict[Scope, list[Listed]] = defaultdict(list)
        self._rows: dict[Scope, list[Listed]] = defaultdict(list)
        self._by_name: dict[str, list[Listed]] = defaultdict(list)
        self._by_prose: dict[tuple[Scope, str], list[Listed]] = defaultdict(list)
        for one in scenarios:
            scope, prose = (one.path, one.scope), [*filter(_is_prose, one.values)]
            # A row with no prose is too easily mistaken, except by the tests of its own file.
            if one.scope or (len(one.values) > 1 and not prose):
                (self._rows if one.values else self._tests)[scope].append(one)
            for name in () if one.scope else {one.key, one.name, *[one.path] * one.is_alone}:
                self._by_name[name].append(one)
            for text in prose:
                self._by_prose[scope if one.scope else _ANYWHERE, text].append(one)

    def match(self, items: Sequence[pytest.Item]) -> Iterator[tuple[pytest.Item, list[Listed]]]:
        """Each test with its scenario, or with several where it could be any of them."""
        columns = defaultdict(list)
        for item in items:
            for column, value in _parameters(item).items():
                columns[column].append(value)
        of_keys = {
            column for column, values in columns.items() if self._are_keys(column[1], values)
        }
        for item in items:
            parameters, scopes = _parameters(item), _scopes(item)
            keys = (value for column, value in parameters.items() if column in of_keys)
            found = self._passed(item, set(_values_in(parameters)), scopes)
            found = found or [one for scope in scopes for one in self._tests.get(scope, ())]
            yield item, found or [one for key in keys for one in self._named_by(key)]

    def _are_keys(self, parameter: str, values: list[object]) -> bool:
        """One word may be a key by chance, so it takes two, or a parameter with a telling name."""
        keys = [str(value) for value in values if self._named_by(value)]
        is_telling = not _KEY_WORDS.isdisjoint(parameter.split("_"))
        return 2 * len(keys) > len(values) and (is_telling or len(set(keys)) > 1)

    def _named_by(self, value: object) -> list[Listed]:
        """A key, a name, or the path of a file that is one case."""
        if not isinstance(value, str | os.PathLike) or "\0" in (text := str(value)):
            return []
        if text not in self._by_name and (os.sep in text or not isinstance(value, str)):
            text = _real_path(text)
        return self._by_name.get(text, [])

    def _passed(self, item: pytest.Item, given: set[str], scopes: set[Scope]) -> list[Listed]:
        """The cases that the parameters hold, whole, in pieces or as an object made from them."""
        if not given:
            return []
        label = item.name.partition("[")[2][:-1]
        likely = [one for text in {*given, label} for one in self._by_name.get(text, ())]
        for scope in (*scopes, _ANYWHERE):
            holders = [held for text in given if (held := self._by_prose.get((scope, text)))]
            rarest = min(holders, key=len, default=None)
            likely += rarest or ()
        rows = (one for scope in scopes for one in self._rows.get(scope, ()))
        return _fitting(likely, given, label) or _fitting(rows, given, label)


def _fitting(candidates: Iterable[Listed], given: set[str], label: str) -> list[Listed]:
    fitting: dict[tuple[str, str], tuple[Listed, set[str]]] = {}
    for one in candidates:
        values = set(one.values)
        shared = values & given
        is_named = one.name in given or f"-{one.name}-" in f"-{label}-"
        # Cases that share their boilerplate each have words of their own.
        is_another = all(any(map(_is_prose, side - shared)) for side in (values, given))
        is_most = 2 * len(shared) > min(len(values), len(given))
        is_enough = len(shared) >= min(2, len(values)) and is_most and not is_another
        # Outside its own test, single words such as a key and a tool's name may match by chance.
        is_own = one.scope or any(map(_is_prose, shared - {one.name}))
        has_prose = any(map(_is_prose, values - {one.name}))
        if shared and ((is_named or is_enough) if is_own else is_enough and not has_prose):
            fitting[one.suite, one.key] = one, shared | ({one.name} if is_named else set())
    return _closest(list(fitting.values()))


def _closest(fitting: list[tuple[Listed, set[str]]]) -> list[Listed]:
    """Leave out each that another fits better: by sharing more, or as much with less left over."""
    ranked = [(one, shared, len({*one.values} - shared)) for one, shared in fitting]
    return [
        one
        for one, shared, left in ranked
        if not any(shared < more or (shared == more and less < left) for _, more, less in ranked)
    ]


def _parameters(item: pytest.Item) -> dict[tuple[str, str], object]:
    given = item.callspec.params if hasattr(item, "callspec") else {}
    return {(item.nodeid.partition("[")[0], name): value for name, value in given.items()}


def _scopes(item: pytest.Item) -> set[Scope]:
    """The test and the classes around it, both where it is collected and where it is defined."""
    if not isinstance(item, pytest.Function):
        return set()
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    places = [(str(item.path), [*classes, item.originalname])]
    if source := getattr(function := inspect.unwrap(item.function), "__code__", None):
        places.append((source.co_filename, function.__qualname__.split(".")))
    return {
        (_real_path(path), ".".join(names[:depth]))
        for path, names in places
        for depth in range(len(names) + 1)
    }


def _values_in(value: object, depth: int = _DEEPEST) -> Iterator[str]:
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str | int | float):
        yield str(value)
    elif depth and not (inspect.isclass(value) or inspect.ismodule(value) or callable(value)):
        if isinstance(value, Mapping):
            inner: Iterable[object] = value.values()
        elif isinstance(value, list | tuple | set | frozenset):
            inner = value
        else:
            fields = [*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())]
            inner = [getattr(value, name, None) for name in fields if not name.startswith("_")]
        for one in inner:
            yield from _values_in(one, depth - 1)


def _is_prose(text: str) -> bool:
    return " " in text.strip() or not text.isascii()
