"""Warnings about the old tool names that a rename leaves behind."""

import re
from collections.abc import Iterator, Mapping
from functools import cache

from scenario_ledger.model import Content
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import count, listed


def about_leftovers(before: Situation, after: Situation, names: Mapping[str, str]) -> Iterator[str]:
    yield from _in_deleted_scenarios(before, names)
    yield from _in_prose_or_code(before, after, names)


def _in_deleted_scenarios(situation: Situation, names: Mapping[str, str]) -> Iterator[str]:
    """Warn of scenarios deleted since the last rebuild, which can be amended once dropped."""
    deleted = [
        key
        for key, record in situation.records.items()
        if record.state == "live" and key not in situation.scenarios
        if names.keys() & situation.missing_of(record.needs).tools
    ]
    if deleted:
        yield (
            f"What was deleted since the last rebuild is dropped under the old name: "
            f"{listed(deleted)}. Run this command again to rewrite and restore it, or `discard` it."
        )


def _in_prose_or_code(
    before: Situation, after: Situation, names: Mapping[str, str]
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
    for key, scenario in {**after.scenarios, **after.amended}.items():
        needed = (before.scenarios.get(key) or before.records[key]).needs.tools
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
