"""What a place is told of the ledger's past, and how it reads stored content."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from scenario_ledger.model import Content, Json, Layout, NotAScenario, Record, canonical_json
from scenario_ledger.suites.scenario_folder import authored_files
from scenario_ledger.suites.syntax.base import parse
from scenario_ledger.suites.syntax.placement import notes_of

UNREADABLE = (NotAScenario, ValueError, RecursionError)


class StoredSuite(NamedTuple):
    """What the ledger knows of a suite that is about to be read."""

    layout: Layout | None
    records: Mapping[str, Record]
    content: Callable[[Record], Content]
    revisions: Callable[[str], Iterable[tuple[str, Content]]]  # each with its fingerprint
    has_current_needs: bool = True  # if not, even an unchanged case must be read again
    keeps_dropped: bool = False  # a dropped case may still be in the suite
    tool_names: Collection[str] = ()  # present and past, by which cases are found in code
    homes: Callable[[], Iterable[tuple[str, str]]] = tuple  # each key, with each file that had it

    def placed(self, records: Iterable[Record]) -> Iterator[tuple[Record, Mapping[str, Json]]]:
        """Each of these with the notes in its placement, if they can be read."""
        for record in records:
            with suppress(*UNREADABLE):
                yield record, notes_of(self.content(record).placement)


def _no_content(record: Record) -> Content:
    raise NotAScenario("there is no ledger")


NOTHING_STORED = StoredSuite(None, {}, _no_content, lambda key: ())


def document_of(content: Content) -> Json:
    """A scenario's value. Its stored text is JSON, whatever the syntax of its file."""
    return parse(content.text)


def meaning_of(content: Content) -> str:
    """A text that is equal for two contents that differ only in formatting."""
    return canonical_json([document_of(content), authored_files(content)])
