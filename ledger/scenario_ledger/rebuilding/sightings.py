"""Changes that make no revision, but that a scenario must have when it returns."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache

from scenario_ledger.model import Content, Record, Scenario, sha256
from scenario_ledger.plan import Sightings
from scenario_ledger.rules.decision import Decision
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.stored import UNREADABLE
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.wording import code, listed

_COMMENT = re.compile(r"(?:^|(?<=\s))(?:#|//).*\S")
_CHOSEN_MODE = 0o755  # the rest follows each person's umask, so it differs between clones

_digest = lru_cache(16)(sha256)  # most scenarios of a file have one placement


def written_differently(
    reader: SuiteReader, records: Mapping[str, Record], scenarios: Iterable[Scenario]
) -> Sightings:
    """The recorded scenarios whose comments, files, modes or file are not those last seen."""
    found = {}
    for key, *_, content in scenarios:
        record, (_, files, placement) = records[key], content
        digests = files and _digest(files), placement and _digest(placement)
        if record.seen or digests != (record.files_digest, record.placement_digest):
            with suppress(*UNREADABLE):
                if _beside_its_value(content) != _beside_its_value(reader.content(record)):
                    found[key] = content
    return found


def lost_comments(
    reader: SuiteReader, records: Mapping[str, Record], decision: Decision, taken_out: Iterable[str]
) -> Iterator[str]:
    """Quote those that a case loses as it returns into JSON, or as an older copy of it leaves."""
    with suppress(*UNREADABLE):
        for key in (entry.subject.key for entry in decision.restored):
            one, record = decision.live.get(key), records.get(key)
            is_json = one and "source" not in notes_of(one.content.placement)
            if is_json and record and (lost := _comments(reader.placement(record))):
                yield f"{code(key)} returns as JSON, without {listed(lost, len(lost))}."
        for key in taken_out:
            one, stored = decision.retired_in_suite[key], _comments(reader.placement(records[key]))
            lost = [text for text in _comments(one.content.placement) if text not in stored]
            if lost and not records[key].describes(one):
                yield f"{code(key)} was an old copy, so it loses {listed(lost, len(lost))}."


def _comments(placement: str | None) -> list[str]:
    return _COMMENT.findall(notes_of(placement).get("source", ""))


def _beside_its_value(content: Content) -> tuple[object, ...]:
    """Spacing and line ends do not count, or each formatter and checkout would write the ledger."""
    notes = notes_of(content.placement)
    folder = content.files and json.loads(
        content.files.replace(r"\r\n", r"\n"), object_hook=_masked
    )
    mode = notes.get("mode", 0) & _CHOSEN_MODE
    return folder, _comments(content.placement), notes.get("file"), notes.get("after"), mode


def _masked(member: dict[str, object]) -> dict[str, object]:
    mode = member.get("mode")
    return member | {"mode": mode & _CHOSEN_MODE} if isinstance(mode, int) else member
