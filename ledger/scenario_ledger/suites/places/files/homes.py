"""Which file a case goes to when it returns, or arrives from elsewhere."""

import os
from collections.abc import Mapping

from scenario_ledger.keys import derive_key
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.files.finding import Finder
from scenario_ledger.suites.places.files.part import Part
from scenario_ledger.suites.places.given_keys import first_key
from scenario_ledger.suites.syntax.placement import notes_of
from scenario_ledger.suites.syntax.whole import WholeFile, is_turns, is_whole, stem_of
from scenario_ledger.wording import code


def home_of(content: Content, document: Json, parts: Mapping[str, Part], finder: Finder) -> Part:
    """Its own file if it can be, else the suite's last list, else a new file of its own."""
    name = notes_of(content.placement).get("file", "")
    if name and is_turns(content):  # such a file is named after its key
        name = str(document.get("name")) + name.removeprefix(stem_of(name))
    part = parts.get(name)
    if is_whole(content):
        if part and part.is_whole:
            return part
        # A file that a reference needs was left with an empty list.
        is_placeholder = part and not (part.keys or part.references or part.cases.path)
        if is_placeholder or (
            part is None and (name or finder.is_one_file) and finder.admits(name)
        ):
            return _file_of_its_own(name, finder, part)
    if part and part.is_list:
        return part
    lists = [part for part in parts.values() if part.is_list]
    wholes = [part for part in parts.values() if part.is_whole]
    if lists and (finder.is_one_file or len(lists) >= len(wholes)):
        suffix = os.path.splitext(name)[1]
        return max(reversed(lists), key=lambda p: (p.path.suffix == suffix, bool(p.keys)))
    if finder.is_one_file and not parts:
        return _file_of_its_own("", finder, None)
    key = (finder.dialect or SCENARIOS).read(document).key or first_key(document, "")
    suffix = wholes[-1].path.suffix if wholes else ".json"
    for members in (m for m in (finder.members, *finder.referred) if m.pattern):
        name = finder.name_of(members.base / members.name_for(derive_key(key), suffix))
        if finder.admits(name):
            return _file_of_its_own(name, finder, None)
    if "" in parts and parts[""].is_whole:
        return parts[""]
    raise NotAScenario(f"the suite has no list for it, and {code(name)} cannot be its file")


def _file_of_its_own(name: str, finder: Finder, there: Part | None) -> Part:
    path = finder.path_of(name)
    dialect = there.dialect if there else finder.dialect or SCENARIOS
    return Part(name, path, WholeFile(name or path.name), dialect)
