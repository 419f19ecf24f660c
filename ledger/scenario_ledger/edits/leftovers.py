"""Warnings about the old tool names that a rename leaves behind."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from scenario_ledger.files.reading import read_text
from scenario_ledger.model import Content
from scenario_ledger.rules.request import RenameInCalls
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.suites.places.base import Place
from scenario_ledger.wording import count, listed, printable


def about_leftovers(
    state: State, cases: Cases, request: RenameInCalls, names: Mapping[str, str]
) -> Iterator[str]:
    yield from _in_deleted_scenarios(state, cases, names)
    yield from _in_prose_or_code(state, cases, request, names)


def places_to_edit(place: Place, names: Sequence[str]) -> Iterator[str]:
    """For a suite that is only read: each line that has one of the old names."""
    word = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])")
    lines = [
        f"{path}:{number}"
        for path in place.files()
        for number, line in enumerate(read_text(path).split("\n"), 1)
        if word.search(line)
    ]
    if lines:
        yield (
            f"{place.label} is only read: {place.why_read_only}. Change {listed(names)} by "
            f"hand at {printable(', '.join(lines))}."
        )


def _in_deleted_scenarios(state: State, cases: Cases, names: Mapping[str, str]) -> Iterator[str]:
    """Warn of scenarios deleted since the last rebuild, which can be amended once dropped."""
    deleted = [
        key
        for key, record in state.records.items()
        if record.state == "live" and key not in cases.scenarios
        if names.keys() & state.tools.missing_of(record.needs).tools
    ]
    if deleted:
        yield (
            f"What was deleted since the last rebuild is dropped under the old name: "
            f"{listed(deleted)}. Run this command again to rewrite and restore it, or `discard` it."
        )


def _in_prose_or_code(
    state: State, cases: Cases, request: RenameInCalls, names: Mapping[str, str]
) -> Iterator[str]:
    """A check that looks for the old name now fails, or passes whatever the agent does."""
    pattern = cache(_whole_names)

    def mentions(content: Content, old: str) -> bool:
        # In prose, a name such as `search` is most likely just the word.
        is_a_word = old.isalpha() and old[1:] == old[1:].lower()
        texts = (None if is_a_word else content.text, content.files)
        return any(
            old in pattern(old, names[old], quoted=is_a_word).findall(text)
            for text in texts
            if text and old in text
        )

    found: dict[str, list[str]] = {}
    for key, scenario in {**request.edit(cases.scenarios), **request.taken_out}.items():
        needed = (cases.scenarios.get(key) or state.records[key]).needs.used_tools
        # To search every scenario for each of many names would take longer than the rename.
        suspects = names.keys() & needed if len(names) > 1 else names
        if left := [old for old in suspects if mentions(scenario.content, old)]:
            found[key] = left
    if found:
        left = sorted(set().union(*found.values()))
        yield (
            f"Prose and code are never rewritten, and {count(len(found), 'scenario')} may still "
            f"name {listed(left)} there: {listed(list(found))}. Mend those that mean the tool."
        )


def _whole_names(old: str, new: str, *, quoted: bool) -> re.Pattern[str]:
    """It matches the new name too, which may hold the old. The text may have JSON's escapes."""
    names = "|".join(map(re.escape, sorted((old, new), key=len, reverse=True)))
    if quoted:
        return re.compile(rf"""(?<=['"])(?:{names})(?=\\?['"])""")
    return re.compile(rf"(?:(?<![\w-])|(?<=\\[nt]))(?:{names})(?![\w-])")
