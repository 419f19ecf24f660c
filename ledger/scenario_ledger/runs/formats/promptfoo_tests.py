"""Finding the scenario of a promptfoo test, which may have no id and no unique description."""

import re
from collections import Counter
from functools import cached_property
from typing import NamedTuple

from typing_extensions import TypedDict

from scenario_ledger.model import Json, canonical_json
from scenario_ledger.runs.formats.base import Text
from scenario_ledger.runs.matching import SuiteKeys

# The test as it ran: with `defaultTest` merged in, and one value of each list variable.
Test = TypedDict(
    "Test",
    {
        "id": Json,
        "description": Text | None,
        "metadata": dict[str, Json] | None,
        "vars": dict[str, Json] | None,
        "assert": list[Json] | None,
    },
    total=False,
)

_ROW = re.compile(r"Row #\d+")  # what it calls a test from a table that has no description
_REDACTED = "[REDACTED]"  # what it writes for a variable whose name or value looks secret

_Binding = tuple[str, str]  # a variable, and its value as JSON


class _Case(NamedTuple):
    key: str
    variables: list[set[_Binding]]  # for each, the values that it can have in a run
    asserts: set[str]


class TestFinder:
    def __init__(self, keys: SuiteKeys) -> None:
        self._keys = keys

    def key_of(self, test: Test) -> str | None:
        for stated in ((test.get("metadata") or {}).get("testCaseId"), test.get("id")):
            if stated is not None and (key := self._keys.by_key(str(stated))):
                return key
        description = test.get("description") or ""
        if _ROW.fullmatch(description) and description not in self._keys.sole_names:
            description = ""
        if key := self._keys.sole_names.get(description) or self._by_content(description, test):
            return key
        # A key that is a shared description says nothing about which of those tests this is.
        if description in self._keys.sole_names:
            return self._keys.by_name(description)
        return self._keys.by_key_or_name(description)

    def _by_content(self, description: str, test: Test) -> str | None:
        """Of the cases with this description, the one that states most of what the test had."""
        index = self._cases.get(description, {})
        if "vars" not in test:  # JUnit output has only the description
            return self._keys.only({case.key for cases in index.values() for case in cases})
        given = {(name, canonical_json(value)) for name, value in (test["vars"] or {}).items()}
        asserts = set(map(canonical_json, test.get("assert") or ()))
        fits = {
            case.key: (len(case.variables), len(case.asserts & asserts), case.asserts <= asserts)
            for binding in (None, *given)
            for case in index.get(binding, ())
            if all(values & given for values in case.variables)
        }
        best = max(fits.values(), default=None)
        return self._keys.only({key for key, fit in fits.items() if fit == best})

    @cached_property
    def _cases(self) -> dict[str, dict[_Binding | None, list[_Case]]]:
        """By description, then by their rarest variable, so that few are tried for each test."""
        cases = [
            (str(content.get("description") or content.get("__description") or ""), case)
            for key, content in self._keys.cases()
            if isinstance(content, dict) and (case := _case(key, content))
        ]
        uses = Counter(one for _, case in cases for values in case.variables for one in values)
        index: dict[str, dict[_Binding | None, list[_Case]]] = {}
        for description, case in cases:
            rarest = min(
                case.variables, key=lambda values: sum(uses[v] for v in values), default=()
            )
            for binding in rarest or [None]:
                index.setdefault(description, {}).setdefault(binding, []).append(case)
        return index


def _case(key: str, content: dict[str, Json]) -> _Case | None:
    """None for content that is no promptfoo test, which would otherwise fit any."""
    variables, asserts = content.get("vars"), content.get("assert")
    if variables is None and asserts is None:
        if not all(isinstance(cell, str) for cell in content.values()):
            return None
        # A CSV row, whose own columns start with `__`.
        variables = {name: cell for name, cell in content.items() if cell and name[:2] != "__"}
    return _Case(
        key,
        [
            {
                (name, canonical_json(one))
                for one in [value, _REDACTED, *(value if type(value) is list else ())]
            }
            for name, value in (variables.items() if isinstance(variables, dict) else ())
            if "file://" not in str(value)  # the run has the file's text instead
        ],
        set(map(canonical_json, asserts if isinstance(asserts, list) else ())),
    )
