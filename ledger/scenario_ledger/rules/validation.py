"""Judging a call with jsonschema, by the schema's own draft, and with two rules of our own.

An argument that the schema does not list is a misfit, although JSON Schema allows it.
A broken bound or pattern is not.
"""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import jsonschema
from jsonschema import ValidationError
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import specification_with

from scenario_ledger.model import Json
from scenario_ledger.rules.schemas import BOUNDS, StandardSchema
from scenario_ledger.wording import code

_DRAFTS: dict[str, Any] = {
    "4": jsonschema.Draft4Validator,
    "6": jsonschema.Draft6Validator,
    "7": jsonschema.Draft7Validator,
    "2019": jsonschema.Draft201909Validator,
    "2020": jsonschema.Draft202012Validator,
}
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ABSENCES = ("required", "dependentRequired", "dependencies")
_OTHER_NAMES = ("additionalProperties", "unevaluatedProperties")
_MOST_REFERENCES = 20_000  # for one call; references that fan out could take for ever
# What a reference that leads nowhere, or to something that is no schema, raises.
_BROKEN_REFERENCE = (Unresolvable, ValueError, TypeError, AttributeError)


class Problem(NamedTuple):
    phrase: str
    quotes_value: bool = False


class Judge:
    def __init__(self, schema: StandardSchema) -> None:
        self._draft = draft = _DRAFTS[schema.draft]
        rules = {name: self._guarded(name) for name in _REFERENCES if name in draft.VALIDATORS}
        rules |= {name: self._lenient(name) for name in ("oneOf", "if") if name in draft.VALIDATORS}
        for name in ("$ref", "allOf", "anyOf", "oneOf"):
            rules[name] = _past_null(rules.get(name, draft.VALIDATORS[name]))
        extended = jsonschema.validators.extend(draft, rules)  # type: ignore[no-untyped-call]
        # Given a registry of its own, jsonschema fetches nothing.
        self._validator = extended(schema.root, registry=Registry())
        self._following: set[tuple[int, int]] = set()
        self._references_left = 0
        self._root = schema.root
        self._listed = self._listed_names()

    def resolves(self, reference: str) -> bool:
        with suppress(*_BROKEN_REFERENCE):
            return isinstance(self._resolver.lookup(reference).contents, dict)
        return False

    def problems(self, arguments: dict[str, Json], *, partial: bool) -> list[Problem]:
        unlisted = (name for name in arguments if self._listed and not self._listed.has(str(name)))
        problems = [Problem(f"no longer takes {code(str(name))}") for name in unlisted]
        self._references_left = _MOST_REFERENCES
        with suppress(RecursionError, *_BROKEN_REFERENCE):
            for error in _misfits(self._validator.iter_errors(arguments), partial):
                if error.validator != "unevaluatedProperties" or error.path or not problems:
                    problems += _describe(error, partial)
        return problems

    def _guarded(self, keyword: str) -> Any:
        """The draft's own rule, but a reference that is circular or broken accepts anything."""
        rule = self._draft.VALIDATORS[keyword]

        def follow(validator: Any, target: str, value: Json, schema: Json) -> list[ValidationError]:
            visit = (id(schema), id(value))
            self._references_left -= 1
            if self._references_left < 0:
                raise RecursionError
            if visit in self._following:
                return []
            self._following.add(visit)
            try:
                return list(rule(validator, target, value, schema))
            except _BROKEN_REFERENCE:
                return []
            finally:
                self._following.discard(visit)

        return follow

    def _lenient(self, keyword: str) -> Any:
        """Formats are not checked, so a choice that turns on one could go either way."""
        rules = self._draft.VALIDATORS

        def choose(validator: Any, condition: Json, value: Json, schema: Json) -> Any:
            if not self._has_format(condition, set()):
                return rules[keyword](validator, condition, value, schema)
            return rules["anyOf"](validator, condition, value, schema) if keyword == "oneOf" else ()

        return choose

    def _has_format(self, schema: Json, followed: set[str]) -> bool:
        if not isinstance(schema, dict):
            return isinstance(schema, list) and any(self._has_format(s, followed) for s in schema)
        inner = list(schema.values())
        if isinstance(target := schema.get("$ref"), str) and target not in followed:
            followed.add(target)
            with suppress(*_BROKEN_REFERENCE):
                inner.append(self._resolver.lookup(target).contents)
        return isinstance(schema.get("format"), str) or self._has_format(inner, followed)

    @cached_property
    def _resolver(self) -> Any:
        specification = specification_with(self._draft.ID_OF(self._draft.META_SCHEMA))
        return Registry().resolver_with_root(specification.create_resource(self._root))

    def _listed_names(self) -> "_Listed | None":
        """The top-level arguments of every branch. None if the schema allows others too."""
        listed, lists_any, seen = _Listed(set(), []), False, set()
        try:
            pending = [(self._root, self._resolver)]
            while pending:
                schema, resolver = pending.pop()
                if not isinstance(schema, dict) or id(schema) in seen:
                    continue
                seen.add(id(schema))
                if any(schema.get(k, False) is not False for k in _OTHER_NAMES):
                    return None
                lists_any |= "properties" in schema
                listed.names.update(schema.get("properties", ()), schema.get("required", ()))
                listed.patterns.extend(schema.get("patternProperties", ()))
                pending += ((branch, resolver) for branch in _branches(schema))
                for target in (resolver.lookup(schema[k]) for k in _REFERENCES if k in schema):
                    pending.append((target.contents, target.resolver))
        except _BROKEN_REFERENCE:
            return None
        return listed if lists_any else None


class _Listed(NamedTuple):
    names: set[str]
    patterns: list[str]

    def has(self, name: str) -> bool:
        return name in self.names or any(re.search(pattern, name) for pattern in self.patterns)


def _past_null(rule: Any) -> Any:
    def apply(validator: Any, held: Json, value: Json, schema: Json) -> Any:
        is_allowed = value is None and schema.get("nullable") is True
        return () if is_allowed else rule(validator, held, value, schema)

    return apply


def _branches(schema: dict[str, Json]) -> Iterator[Json]:
    """The schemas that apply to the same object as this one."""
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from schema.get(keyword, ())
    yield from (schema.get(keyword) for keyword in ("if", "then", "else"))
    for keyword in ("dependentSchemas", "dependencies", "dependentRequired"):
        for held in schema.get(keyword, {}).values():
            yield {"required": held} if isinstance(held, list) else held


def _misfits(errors: Iterable[ValidationError], partial: bool) -> list[ValidationError]:
    return [error for error in errors if _is_misfit(error, partial)]


def _is_misfit(error: ValidationError, partial: bool) -> bool:
    if error.validator in BOUNDS:
        return False
    # The arguments that a partial call leaves out could decide any of these.
    depends_on_the_rest = error.validator in (*_ABSENCES, "unevaluatedProperties")
    if partial and (depends_on_the_rest or {"then", "else"} & set(error.schema_path)):
        return False
    if error.context:
        return all(_misfits(errors, partial) for errors in _by_choice(error))
    if error.validator == "not":
        return not _has_bounds(error.validator_value)
    return not (partial and error.validator == "oneOf" and isinstance(error.instance, dict))


def _has_bounds(schema: Json) -> bool:
    if isinstance(schema, dict):
        return any(name in BOUNDS or _has_bounds(held) for name, held in schema.items())
    return isinstance(schema, list) and any(map(_has_bounds, schema))


def _by_choice(error: ValidationError) -> list[list[ValidationError]]:
    """Why each choice of an `anyOf` or `oneOf` failed."""
    choices: dict[object, list[ValidationError]] = {}
    for cause in error.context or ():
        choices.setdefault(cause.schema_path[0] if cause.schema_path else None, []).append(cause)
    return list(choices.values())


def _describe(error: ValidationError, partial: bool) -> Iterator[Problem]:
    path = [str(part) for part in error.absolute_path]
    expected: Json = error.validator_value
    value: Json = error.instance
    schema: Json = error.schema

    def each(verb: str, names: Iterable[str]) -> Iterator[Problem]:
        return (Problem(f"{verb} {code('.'.join([*path, str(name)]))}") for name in names)

    # `X | None` is an anyOf, and what is wrong is best said of the one choice with the right type.
    choices = [_misfits(errors, partial) for errors in _by_choice(error)]
    possible = [errors for errors in choices if not _wanted_types(errors)]
    if len(possible) == 1:
        for cause in possible[0]:
            yield from _describe(cause, partial)
    elif error.validator == "type" or (choices and not possible):
        types = set(expected) if not choices else set().union(*map(_wanted_types, choices))
        where = code(".".join(path)) if path else "its arguments"
        yield Problem(f"now takes {' or '.join(sorted(types - {'null'} or types))} for {where}")
    elif error.validator == "required":
        yield from each("now requires", (name for name in expected if name not in value))
    elif error.validator in _ABSENCES:
        needed = (
            n for k, held in expected.items() if k in value and type(held) is list for n in held
        )
        yield from each("now requires", (name for name in needed if name not in value))
    elif error.validator == "additionalProperties":
        listed = _Listed(set(schema.get("properties", ())), [*schema.get("patternProperties", ())])
        yield from each("no longer takes", (name for name in value if not listed.has(str(name))))
    elif path and error.validator == "not" and not expected:
        yield Problem(f"no longer takes {code('.'.join(path))}")
    elif path:
        shown = json.dumps(value, ensure_ascii=False, default=str)[:60]
        yield Problem(f"no longer accepts {shown} for {code('.'.join(path))}", quotes_value=True)
    else:
        yield Problem("no longer accepts this combination of arguments")


def _wanted_types(errors: list[ValidationError]) -> set[str]:
    """The types that a choice takes, if it failed on the type of the value itself."""
    wanted: list[Json] = [e.validator_value for e in errors if e.validator == "type" and not e.path]
    return {name for names in wanted for name in names}
