"""The keys and mended content that `restore` adds to a rebuild."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import Refused
from scenario_ledger.files.input_errors import bad_input
from scenario_ledger.files.reading import read_saved_text
from scenario_ledger.model import Content, Json, NotAScenario
from scenario_ledger.rebuilding.read import Inputs
from scenario_ledger.rules.request import Rebuild, Restore
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.stored import UNREADABLE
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


def ask_back(inputs: Inputs, keys: Sequence[str], mends: MendedSource) -> Rebuild:
    state = inputs.state
    wanted: dict[str, Content | None] = {}
    documents = mends.documents(inputs.place, keys) if mends.given else {}
    for key in keys:
        if key not in state.records:
            raise unknown_key(key, inputs.reader.suite, state.records)
        if mends.given and key not in documents:
            raise bad_input(
                mends.label,
                f"no scenario there has the key {code(key)}, only {listed(list(documents))}. "
                "The mended scenario must keep its key.",
            )
        mended = _mended(inputs, key, documents[key], mends) if mends.given else None
        if state.records[key].state == "live":
            _require_restored(inputs, key, mended)
            inputs.warnings.append(f"{code(key)} is live already, so there is nothing to restore.")
        else:
            wanted[key] = mended
            if mended:
                _refuse_to_overwrite(inputs, key, mended, mends)
    return Restore(inputs.policy, wanted) if wanted else Rebuild(inputs.policy)


def _mended(inputs: Inputs, key: str, document: Json, mends: MendedSource) -> Content:
    """Written like the case that it replaces, so that its comments stay."""
    found, base = inputs.cases.scenarios.get(key), None
    with suppress(NotAScenario):  # mended content may replace unreadable content
        base = inputs.state.content_of(found or inputs.state.records[key])
    try:
        if mends.folder and inputs.cases.harness:
            return mended_folder(Path(mends.label).resolve(), str(document.get("name")), base)
        return inputs.place.revise(document, base)
    except UNREADABLE as error:
        raise unreadable(mends.label, error) from error


def _refuse_to_overwrite(inputs: Inputs, key: str, mended: Content, mends: MendedSource) -> None:
    state, cases = inputs.state, inputs.cases
    found = cases.scenarios.get(key)
    if not found or mended.is_same_scenario(found.content):
        return
    is_recorded_now = cases.keeps_dropped and key in state.dropped  # as an amendment
    if not (is_recorded_now or state.history.has_revision(key, found.fingerprint)):
        raise Refused(
            "scenario_not_recorded",
            f"{cases.label} has {code(key)} with edits that no rebuild has recorded, and "
            f"{mends.label} would replace them.",
            "Restore it without --from, or delete it there first.",
            untouched=True,
        )


def _require_restored(inputs: Inputs, key: str, mended: Content | None) -> None:
    """Restoring twice is no error, so that a command that was killed can be run again."""
    cases = inputs.cases
    found = cases.scenarios.get(key)
    if found is None:
        why = (
            "the main line still has it. Take it back from there with `git restore --source`."
            if inputs.lagging
            else "no rebuild has recorded that yet. Run `rebuild`, then restore it."
        )
        raise Refused("scenario_not_retired", f"{code(key)} is gone from the suite, but {why}")
    if mended and not mended.is_same_scenario(found.content):
        raise Refused(
            "scenario_not_retired", f"{code(key)} is live, so edit it in {cases.label} itself."
        )
