"""From the harness's one-document form of a scenario to its folder."""

import json

from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.suites.places.harness.checks import check_path
from scenario_ledger.suites.scenario_folder.stored import (
    CODE_FIELDS,
    DOCUMENT,
    Folder,
    Member,
    folder_name_for,
    folder_of,
)


def split_document(document: Json, base: Content | None) -> tuple[dict[str, Json], Folder]:
    """What belongs in scenario.json, and the rest of the folder, which starts from `base`'s."""
    if not isinstance(document, dict):
        raise NotAScenario("it is not a JSON object")
    if not document.get("name"):
        raise NotAScenario("it has no `name`")
    name = folder_name_for(str(document["name"]))
    folder = (base and folder_of(base)) or Folder(name=name, members={DOCUMENT: Member(text="")})
    before = json.loads(base.text) if base and base.files else {}
    if document["name"] != before.get("name"):
        folder.name = name
    document = dict(document)
    for field, path in CODE_FIELDS.items():
        if isinstance(document.get(field), str):
            source = document.pop(field) if field not in before else document[field]
            if source or path in folder.members:
                folder.put(path, source)
    for sub_goal in _sub_goals(before) - _sub_goals(document):
        folder.members.pop(check_path(sub_goal), None)
    return document, folder


def _sub_goals(document: dict[str, Json]) -> set[str]:
    named = document.get("sub_goals")
    return set(map(str, named)) if isinstance(named, list) else set()
