"""Absent tools that were probably renamed, each with the command that says so."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from scenario_ledger.model import Json
from scenario_ledger.results import LikelyRename
from scenario_ledger.rules.old_names import RenameHint, starred_name
from scenario_ledger.rules.state import present_name
from scenario_ledger.store.past import presence, recorded_renames
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.suites.places.stored import UNREADABLE
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.tools.definitions import tool_description, tool_schema
from scenario_ledger.wording import Invocation, parse_assignment


def rename_hints(
    reader: SuiteReader, absent: Collection[str], tools: Mapping[str, Json], invocation: Invocation
) -> list[LikelyRename]:
    """`absent` is what scenarios need and `tools` lacks. `tools` may not be recorded yet.

    A rename that the ledger has on record is not guessed at: some scenario only missed it. In a
    suite that is only read, running it again would change nothing, so there it gets no hint.
    """
    if not absent:
        return []
    renames = recorded_renames(reader)
    known = {old: new for old in absent if (new := present_name(renames, old)) in tools}
    if known and _is_read_only(reader):
        absent, known = [old for old in absent if old not in known], {}
    guessed = _guess(reader, absent, tools)
    hints = [h for h in guessed if all(known.get(old) in (None, _new(h, old)) for old in h.tools)]
    covered = {old for hint in hints for old in hint.tools}
    hints += [RenameHint(old, new, {}, (old,)) for old, new in known.items() if old not in covered]
    return [
        LikelyRename(
            old=hint.old,
            new=hint.new,
            command=invocation.command(
                "rename-tool", hint.old, hint.new, flags=list(_set_flags(hint.arguments))
            ),
        )
        for hint in hints
    ]


def _is_read_only(reader: SuiteReader) -> bool:
    kept = (record for record in reader.records().values() if record.state != "removed")
    with suppress(*UNREADABLE):
        placed = (notes_of(reader.placement(record)) for record in kept)
        return any("read_only" in notes or notes.get("syntax") == "code" for notes in placed)
    return False


def _guess(
    reader: SuiteReader, absent: Collection[str], tools: Mapping[str, Json]
) -> list[RenameHint]:
    from scenario_ledger.rules.likely_renames import Tool, likely_renames  # seldom needed

    seen = {name: state for (kind, name), state in presence(reader).items() if kind == "tool"}
    coming = len(reader.versions()) + 1

    def describe(name: str, definition: Json, *, present: bool) -> Tool:
        since = seen[name].since if name in seen and seen[name].present == present else coming
        return Tool(name, tool_description(definition), tool_schema(definition), since)

    missing = []
    for name in absent:
        if name in seen:
            defined = [past.definition for past in reader.definitions("tool", name)]
            missing.append(describe(name, defined[-1] if defined else {}, present=False))
    if not missing:
        return []
    present = [describe(name, definition, present=True) for name, definition in tools.items()]
    return likely_renames(missing, present)


def _new(hint: RenameHint, old: str) -> str | None:
    return starred_name(hint.old, hint.new, old) if "*" in hint.old else hint.new


def _set_flags(arguments: Mapping[str, Json]) -> Iterator[str]:
    for name, value in arguments.items():
        plain = f"{name}={value}"
        reads_back = isinstance(value, str) and parse_assignment(plain) == (name, value)
        yield from ("--set", plain if reads_back else f"{name}={json.dumps(value)}")
