"""Reading every case of a suite's files, in order."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from scenario_ledger.files.input_errors import reading
from scenario_ledger.model import Json, Record, sha256
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.suites.places.given_keys import looks_given
from scenario_ledger.suites.syntax.base import Found, Recall
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code


def recall_from(records: Iterable[Record], dialect: Dialect) -> Recall:
    """The same bytes read the same way, so only what changed is parsed and checked."""
    live = [
        record for record in records if record.state == "live" and dialect.is_settled(record.needs)
    ]
    if dialect.keys != "required":  # only a key that the case states is sure to be its own
        holders = Counter(record.digest for record in live)
        live = [
            r for r in live if holders[r.digest] == 1 and r.name == r.key and not looks_given(r.key)
        ]
    known = {record.digest: record for record in live}
    if not known or dialect.reads_around:
        return lambda text: None
    return lambda text: known.get(sha256(text))


def read_parts(
    finder: Finder, dialect: Dialect, recall: Recall, parts: dict[str, Part]
) -> Iterator[tuple[Part, Iterable[Found]]]:
    """Each file with its cases. `parts` is filled as they are opened."""
    if not dialect.reads_around:  # so no value need be kept
        yield from ((part, _scanned(part, recall)) for part in _opened(finder, parts))
        return
    found = {part: list(_scanned(part, recall)) for part in _opened(finder, parts)}
    for part in _included(found):
        finder.leave_out(part.name, "another file includes it")
        del parts[part.name], found[part]
    bound = {c: dialect.within(finder.around_of(c)) for c in set(map(config_of, found))}
    for part in parts.values():
        part.dialect = bound[config_of(part)]
        yield part, found.pop(part)


def _opened(finder: Finder, parts: dict[str, Part]) -> Iterator[Part]:
    """Scan each before asking for the next: only then are its references known."""
    for part in finder.listed_parts():
        parts[part.name] = part
        yield part
    queue = list(parts.values())
    for config in queue:
        for part in finder.referred_parts(config, parts):
            parts[part.name] = part
            queue.append(part)
            yield part


def _included(found: Mapping[Part, Sequence[Found]]) -> list[Part]:
    """Files that look like one case, but are part of others, as promptfoo's `defaultTest` is."""
    loose = [part for part in found if part.is_whole and not part.config]
    named = {
        os.path.abspath(part.path.parent / target.partition("#")[0])
        for part, cases in (found.items() if loose else ())
        for target in _targets_in([part.cases.around, *(case.value for case in cases)])
    }
    return [part for part in loose if os.path.abspath(part.path) in named]


def _targets_in(value: Json) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("file://"):
        yield value.removeprefix("file://")
    elif isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"].removeprefix("file://")
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _targets_in(inner)


def config_of(part: Part) -> Part:
    """The file whose text around the cases applies to this one's."""
    seen = {part}
    while part.config and part.config not in seen:
        seen.add(part := part.config)
    return part


def _scanned(part: Part, recall: Recall) -> Iterator[Found]:
    with reading(part.path):
        yield from part.scan(recall)
        at = part.cases.path
        for twin in part.dialect.lists if at else ():
            if twin and twin != at and value_at(part.cases.around, twin):
                raise ValueError(f"it has cases under both {code(at[0])} and {code(twin[0])}")
