"""Reading every case of a suite's files, in order."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from scenario_ledger.model import Json, Record, sha256
from scenario_ledger.suites.dialects.base import Dialect
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.suite_file import SuiteFile
from scenario_ledger.suites.places.given_keys import looks_given
from scenario_ledger.suites.syntax.base import Found, Recall


def recall_from(records: Iterable[Record], dialect: Dialect) -> Recall:
    """The same bytes read the same way, so only what changed is parsed and checked."""
    live = [record for record in records if record.state == "live"]
    if dialect.keys != "required":  # only a key that the case states is sure to be its own
        holders = Counter(record.digest for record in live)
        live = [
            r for r in live if holders[r.digest] == 1 and r.name == r.key and not looks_given(r.key)
        ]
    known = {record.digest: record for record in live}
    if not known or dialect.reads_around:
        return lambda text: None
    return lambda text: known.get(sha256(text))


def read_files(
    finder: Finder, dialect: Dialect, recall: Recall, files: dict[str, SuiteFile]
) -> Iterator[tuple[SuiteFile, Iterable[Found]]]:
    """Each file with its cases. `files` is filled as they are opened."""
    if not dialect.reads_around:  # so no value need be kept
        yield from ((file, file.scan(recall)) for file in _opened(finder, files))
        return
    found = {file: list(file.scan(recall)) for file in _opened(finder, files)}
    for file in _included(found):
        finder.leave_out(file.name, "another file includes it")
        del files[file.name], found[file]
    bound = {c: dialect.within(finder.around_of(c)) for c in {file.config for file in found}}
    for file in files.values():
        file.dialect = bound[file.config]
        yield file, found.pop(file)


def _opened(finder: Finder, files: dict[str, SuiteFile]) -> Iterator[SuiteFile]:
    """Scan each before asking for the next: only then are its references known."""
    for file in finder.listed_files():
        files[file.name] = file
        yield file
    queue = list(files.values())
    for config in queue:
        for file in finder.referred_files(config, files):
            files[file.name] = file
            queue.append(file)
            yield file


def _included(found: Mapping[SuiteFile, Sequence[Found]]) -> list[SuiteFile]:
    """Files that look like one case, but are part of others, as promptfoo's `defaultTest` is."""
    loose = [file for file in found if file.is_whole and not file.referrer]
    named = {
        os.path.abspath(file.path.parent / target.partition("#")[0])
        for file, cases in (found.items() if loose else ())
        for target in _targets_in([file.cases.around, *(case.value for case in cases)])
    }
    return [file for file in loose if os.path.abspath(file.path) in named]


def _targets_in(value: Json) -> Iterator[str]:
    if isinstance(value, str) and value.startswith("file://"):
        yield value.removeprefix("file://")
    elif isinstance(value, dict) and isinstance(value.get("$ref"), str):
        yield value["$ref"].removeprefix("file://")
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _targets_in(inner)
