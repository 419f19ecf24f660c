"""Whether a call's arguments fit a tool: the names, the required ones, types and enum values."""

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from scenario_ledger.model import Json
from scenario_ledger.rules.schemas import StandardSchema, standardise

if TYPE_CHECKING:
    from scenario_ledger.rules.validation import Judge

_MOST_REMEMBERED = 10_000


class Signature:
    """A tool's arguments, without the descriptions and bounds that cannot make a misfit."""

    def __init__(self, schema: Json) -> None:
        self._schema = schema
        self._verdicts: dict[object, list[str]] = {}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Signature):
            return False
        if self._schema is None or other._schema is None:
            return self._schema is other._schema
        return self._standard == other._standard

    @cached_property
    def unchecked(self) -> bool:
        """Whether there is no schema, or a reference in it leads elsewhere or nowhere."""
        if self._schema is None:
            return True
        return not all(self._judge.resolves(reference) for reference in self._standard.references)

    def misfits(self, arguments: Mapping[str, Json] | None, *, partial: bool = False) -> list[str]:
        """What is wrong with a call, as phrases that follow the tool's name."""
        if self._schema is None or arguments is None:
            return []
        call = dict(arguments)
        key = (partial, self._shape(call))
        if (phrases := self._verdicts.get(key)) is None:
            problems = self._judge.problems(call, partial=partial)
            phrases = list(dict.fromkeys(problem.phrase for problem in problems))
            is_general = not any(problem.quotes_value for problem in problems)
            if is_general and len(self._verdicts) < _MOST_REMEMBERED:
                self._verdicts[key] = phrases
        return list(phrases)

    def _shape(self, value: Json) -> object:
        """Reduce a value to what the schema can tell apart, so that calls share a verdict."""
        if isinstance(value, dict):
            return (dict, *[(name, self._shape(held)) for name, held in value.items()])
        if isinstance(value, list):
            return (list, *[self._shape(item) for item in value])
        kind = type(value)
        if kind not in (str, int, float, bool):
            return kind
        if self._telling_values is None or value in self._telling_values:
            return kind, value
        return (kind, "whole") if kind is float and value.is_integer() else kind

    @cached_property
    def _telling_values(self) -> set[Hashable] | None:
        """The values that an enum names. None if a bound could tell any two values apart."""
        return None if self._standard.has_bounds else set(_leaves(self._standard.constants))

    @cached_property
    def _standard(self) -> StandardSchema:
        return standardise(self._schema)

    @cached_property
    def _judge(self) -> "Judge":
        # jsonschema is slow to load, and most rebuilds need none.
        from scenario_ledger.rules.validation import Judge

        return Judge(self._standard)


def _leaves(value: Json) -> Iterator[Hashable]:
    if isinstance(value, dict | list):
        for held in value.values() if isinstance(value, dict) else value:
            yield from _leaves(held)
    else:
        yield value
