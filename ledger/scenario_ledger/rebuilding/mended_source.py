"""The keys and mended content that `restore` adds to a rebuild."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.reading import read_saved_text
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.rebuilding.read import Survey
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.recalled import UNREADABLE
from scenario_ledger.suites.scenario_folder import mended_folder, read_folder
from scenario_ledger.wording import code, listed, unknown_key

Source = str | os.PathLike[str] | dict[str, Json] | Sequence[dict[str, Json]]


class MendedSource:
    """What `--from` holds: one scenario, several, a whole suite file or a scenario's folder."""

    def __init__(self, source: Source | None) -> None:
        self.given = source is not None
        self.folder: Content | None = None
        self.label = "the mended content"
        self._text = ""
        self._file: Path | None = None
        if isinstance(source, str | os.PathLike):
            self.label = str(source)
            if os.path.isdir(source):
                self.folder = read_folder(Path(source).resolve()).content
                self._text = self.folder.text
            else:
                self._text, self._file = read_saved_text(Path(source)), Path(source)
        elif source is not None:
            self._text = json.dumps(source if isinstance(source, dict) else list(source))

    def documents(self, suite: Place, keys: Sequence[str] = ()) -> dict[str, Json]:
        """Return the documents by key. Cases that state no key are matched to `keys`."""
        return suite.offered(self._text, self._file, keys)


def ask_back(survey: Survey, keys: Sequence[str], mends: MendedSource) -> Survey:
    situation, warnings = survey.situation, list(survey.warnings)
    wanted: dict[str, Content | None] = {}
    documents = mends.documents(survey.place, keys) if mends.given else {}
    for key in keys:
        if key not in situation.records:
            raise unknown_key(key, survey.name, situation.records)
        if mends.given and key not in documents:
            raise bad_input(
                mends.label,
                f"no scenario there has the key {code(key)}, only {listed(list(documents))}. "
                "The mended scenario must keep its key.",
            )
        mended = _mended(survey, key, documents[key], mends) if mends.given else None
        if situation.records[key].state == "live":
            _require_restored(survey, key, mended)
            warnings.append(f"{code(key)} is live already, so there is nothing to restore.")
        else:
            wanted[key] = mended
    return replace(survey, warnings=warnings, action="restore" if wanted else "rebuild").supposing(
        asked_back=frozenset(wanted), mended={key: given for key, given in wanted.items() if given}
    )


def _mended(survey: Survey, key: str, document: Json, mends: MendedSource) -> Content:
    base = None
    with suppress(NotAScenario):  # mended content may replace unreadable content
        base = survey.past.content(survey.situation.records[key])
    try:
        if mends.folder and survey.situation.harness:
            return mended_folder(Path(mends.label).resolve(), str(document.get("name")), base)
        return survey.place.revise(document, base)
    except UNREADABLE as error:
        raise unreadable(mends.label, error) from error


def _require_restored(survey: Survey, key: str, mended: Content | None) -> None:
    """Restoring twice is no error, so that a command that was killed can be run again."""
    situation = survey.situation
    found = situation.scenarios.get(key)
    if found is None:
        raise Refused(
            "scenario_not_retired",
            f"{code(key)} is gone from the suite, but no rebuild has recorded that yet. "
            "Run `rebuild`, then restore it.",
        )
    if mended and not mended.is_same_scenario(found.content):
        raise Refused(
            "scenario_not_retired", f"{code(key)} is live, so edit it in {situation.label} itself."
        )
