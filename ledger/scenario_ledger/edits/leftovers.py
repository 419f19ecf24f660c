"""Warnings about the old names that a rename leaves behind."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

from scenario_ledger.files.tree import DISK
from scenario_ledger.model import Rename, Scenario
from scenario_ledger.rebuilding.read import Inputs
from scenario_ledger.rules.request import RenameInCalls
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.wording import count, listed, printable


def about_leftovers(inputs: Inputs, request: RenameInCalls) -> Iterator[str]:
    yield from _in_deleted_scenarios(inputs, request.renames)
    if editor := inputs.place.editor:  # else `places_to_edit` has named every line
        yield from _in_scenarios(inputs, request)
        for path, text in editor.text_around_cases():
            if left := [one.old for one in request.renames if _times_named(one, text)]:
                yield f"{path} still has {listed(left)} outside its cases. Mend it by hand."


def places_to_edit(place: Place, names: Sequence[str]) -> Iterator[str]:
    """For a suite that is only read: each line that has one of the old names."""
    word = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, names))})(?![\w-])")
    lines = [
        f"{path}:{number}"
        for path in place.files()
        for number, line in enumerate(DISK.text(path).split("\n"), 1)
        if word.search(line)
    ]
    if lines:
        yield (
            f"{place.label} is only read: {place.why_read_only}. Change {listed(names)} by "
            f"hand at {printable(', '.join(lines))}."
        )


def _in_deleted_scenarios(inputs: Inputs, renames: Sequence[Rename]) -> Iterator[str]:
    """Warn of scenarios deleted since the last rebuild, which can be amended once dropped."""
    tools = {rename.old for rename in renames if rename.kind == "tool"}
    deleted = [
        key
        for key, record in inputs.state.records.items()
        if record.state == "live" and key not in inputs.cases.scenarios
        if not tools.isdisjoint(inputs.state.tools.missing_of(record.needs).tools)
    ]
    if deleted:
        yield (
            f"What was deleted since the last rebuild is dropped under the old name: "
            f"{listed(deleted)}. Run this command again to rewrite and restore it, or `discard` it."
        )


def _in_scenarios(inputs: Inputs, request: RenameInCalls) -> Iterator[str]:
    """A check that looks for the old name now fails, or passes whatever the agent does."""
    by_tool = {rename.tool or rename.old: rename for rename in request.renames}
    is_one_tool = len(by_tool) == 1 and request.renames[0].kind == "tool"
    found: dict[str, list[str]] = {}
    for key, scenario in {**request.edit(inputs.cases.scenarios), **request.taken_out}.items():
        needed = (inputs.cases.scenarios.get(key) or inputs.state.records[key]).needs.used_tools
        # To search every scenario for each of many names would take longer than the rename.
        suspects = [by_tool[tool] for tool in (by_tool if is_one_tool else by_tool.keys() & needed)]
        if left := [one.old for one in suspects if _is_left(one, scenario, inputs.place)]:
            found[key] = left
    if found:
        left = sorted(set().union(*found.values()))
        yield (
            f"Prose, comments and code are never rewritten, and {count(len(found), 'scenario')} "
            f"may still name {listed(left)} there: {listed(list(found))}. Mend those that mean "
            f"the {request.renames[0].kind}."
        )


def _is_left(rename: Rename, scenario: Scenario, place: Place) -> bool:
    if rename.kind == "tool" and rename.old in scenario.needs.used_tools:
        return True  # as in a pattern, which has no place to write it
    text, files, placement = scenario.content
    times = _times_named(rename, text)
    if times and rename.kind == "argument":  # another tool may have an argument of that name
        times -= sum(rename.old in (call.arguments or ()) for call in place.calls(scenario.content))
    if times > 0 or _times_named(rename, files or ""):
        return True
    source = notes_of(placement).get("source", "") if rename.old in (placement or "") else ""
    return any(_times_named(rename, comment) for comment in re.findall(r"(?<!\S)#.*", source))


def _times_named(rename: Rename, text: str) -> int:
    if rename.old not in text:
        return 0
    return _whole_names(rename.old, rename.new).findall(text).count(rename.old)


@cache
def _whole_names(old: str, new: str) -> re.Pattern[str]:
    """It matches the new name too, which may hold the old. The text may have JSON's escapes."""
    names = "|".join(map(re.escape, sorted((old, new), key=len, reverse=True)))
    # In prose, a name such as `search` is most likely just the word, unless it is set off.
    if old.isalpha() and old[1:] == old[1:].lower():
        return re.compile(rf"""(?<=['"`])(?:{names})(?=\\?['"`])|(?<![\w-])(?:{names})(?=\()""")
    return re.compile(rf"(?:(?<![\w-])|(?<=\\[nt]))(?:{names})(?![\w-])")
