"""The two interfaces of a suite: `Place` reads it, and `SuiteEditor`, if it has one, edits it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scenario_ledger.errors import CannotRun
from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import remove_all
from scenario_ledger.model import (
    Content,
    Json,
    Scenario,
)
from scenario_ledger.suites import renaming
from scenario_ledger.suites.dialects import mapping_hint
from scenario_ledger.suites.places.case_reader import CaseReader, as_not_a_scenario
from scenario_ledger.suites.places.given_keys import first_key, looks_given
from scenario_ledger.suites.places.harness_paths import HarnessPaths
from scenario_ledger.suites.places.stored import document_of
from scenario_ledger.suites.syntax.base import ListPath, is_same
from scenario_ledger.suites.syntax.json_edit import rewrite_json
from scenario_ledger.suites.syntax.json_list import render_like
from scenario_ledger.suites.syntax.placement import notes_of, noting
from scenario_ledger.wording import listed


def edited_meanwhile(suite: object) -> CannotRun:
    return CannotRun(
        "suite_changed",
        f"{suite} was edited while the rebuild ran, and is left as it now is.",
        "Run the rebuild again.",
    )


class SuiteEditor(ABC):
    """Changes a suite. The scenarios that it takes were read from it, or came through `fit`.

    An editor holds no reference to its place: the command runs with no cycle collector.
    """

    @abstractmethod
    def write(self, scenarios: Sequence[Scenario]) -> None:
        """Make the suite hold just these."""

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        """Every file that `write` manages, as it would be with these scenarios. Writes nothing."""
        return {}

    def write_warnings(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        """What to say before writing these. Raises `Refused` if they cannot be written."""
        return iter(())

    def leftovers(self) -> list[Path]:
        """What a killed write left behind."""
        return []

    def tidy(self) -> list[Path]:
        """Remove the leftovers. Returns those that could not be removed."""
        remove_all(self.leftovers())
        return self.leftovers()

    def rename_shared_tools(self, renames: Mapping[str, str], extra: Mapping[str, Json]) -> bool:
        """Rename in the text around the cases, at the next `write`. Returns whether it changes.

        If so, a scenario may have other needs for the same content: `fit` each again.
        """
        return self._rename_shared(renaming.of_tools(renames, extra))

    def rename_shared_argument(self, tool: str, old: str, new: str) -> bool:
        return self._rename_shared(renaming.of_argument(tool, old, new))

    def text_around_cases(self) -> Iterator[tuple[Path, str]]:
        """Each file's text without its cases, after any rename there."""
        return iter(())

    def _rename_shared(self, rename: renaming.Renamer) -> bool:
        return False


class Place(CaseReader, ABC):
    """A suite as it was when read. `fit`, `revise` and the renames only return content."""

    editor: SuiteEditor | None = None  # None if cases cannot be taken out or put in
    why_read_only = ""  # if so, why, as in "a.yaml has its cases keyed by name"
    harness: HarnessPaths | None = None  # if it is a harness folder

    @property
    def provided_tools(self) -> frozenset[str]:
        """Names that the suite's framework supplies itself."""
        return self.dialect.provided_tools

    @abstractmethod
    def is_unchanged(self) -> bool: ...

    def files(self) -> list[Path]:
        """Every file or folder that is part of the suite."""
        return []

    def home(self, content: Content) -> Path:
        """The file or folder that this content was in. It need not be there now."""
        return Path(self.label)

    def locate(self, key: str) -> tuple[Path, int] | None:
        """The file and line where a scenario starts."""
        return None

    def fit(self, content: Content, sub_goals: Mapping[str, Json], key: str = "") -> Scenario:
        """Content from elsewhere as it would sit in this suite. Raises `NotAScenario`.

        `key` is the one that the ledger knows it by, for a case that has none of its own.
        """
        with as_not_a_scenario():
            laid_out, document = self._lay_out(content, document_of(content), sub_goals)
            scenario = self.identify(laid_out, document)
            self._last_fitted = laid_out.text, document
            if self.dialect.keys == "required":
                return scenario
            stated, given = scenario.key, notes_of(content.placement).get("key")
            if not key or (stated and not given and not looks_given(key)):
                key = given or stated or first_key(document_of(content), "")
            return self._with_key(scenario, key)

    def revise(self, document: Json, base: Content | None) -> Content:
        """Content for a new or mended document, formatted like the one it replaces."""
        with as_not_a_scenario():
            if base is None:
                return Content(render_like(document, ""))
            with suppress(ValueError):
                if is_same(document_of(base), document):
                    return base
            return base._replace(text=render_like(document, base.text))

    def with_source(self, content: Content, source: str) -> Content:
        """The case that this text, in its file's syntax, would be. Raises `NotAScenario`."""
        return content._replace(text=source)

    def document(self, content: Content) -> Json:
        """The scenario as one JSON value, which `revise` takes back."""
        return document_of(content)

    def rename_tools(
        self, content: Content, renames: Mapping[str, str], extra: Mapping[str, Json]
    ) -> Content:
        """`extra` are arguments to add to each renamed call that is more than a name."""
        return self._renamed(content, renaming.of_tools(renames, extra))

    def rename_argument(self, content: Content, tool: str, old: str, new: str) -> Content:
        return self._renamed(content, renaming.of_argument(tool, old, new))

    def rename_key(self, content: Content, new: str) -> Content:
        """A key that the case was given is changed in its placement alone."""
        with as_not_a_scenario():
            document = self._checked(content)
            stated = self.dialect.read(document).key
            if not stated or notes_of(content.placement).get("key", stated) != stated:
                return noting(content, key=new)
            if stated == new:
                return content
            renamed = renaming.with_key(document, self.dialect.key_at(document), new)
            return self._checked_rename(content, document, renamed)

    def mapping_hint(self) -> str:
        """How to map the suite, for when its dialect finds few needs."""
        cases: Json = [document_of(scenario.content) for scenario in self.scenarios.values()]
        for name in reversed(self._list_path()):
            cases = {name: cases}
        return mapping_hint(cases)

    def unique_names(self, scenario: Scenario) -> set[str]:
        """What no two live scenarios may share."""
        return {scenario.name if self.dialect.keys == "required" else scenario.key}

    def warnings(self, live: Mapping[str, Scenario]) -> Iterator[str]:
        """What reading the suite showed. `live` are the scenarios that stay live."""
        yield from self._about_guesses(live)
        yield from self._about_keys()

    def _about_guesses(self, live: Mapping[str, Scenario]) -> Iterator[str]:
        """Say how a list was read when its case arrives or leaves, and not at every rebuild."""
        keys_by_guess: dict[str | None, list[str]] = {}
        for key, scenario in self.scenarios.items():
            if not self.dialect.may_guess(scenario.content.text):
                continue
            record = self._stored.records.get(key)
            is_new = not record or record.needs != scenario.needs
            is_leaving = record and record.state == "live" and key not in live
            if (is_new or is_leaving) and len(scenario.needs.used_tools) > 1:
                guess = self.dialect.guess_in(document_of(scenario.content))
                keys_by_guess.setdefault(guess, []).append(key)
        for guess, keys in keys_by_guess.items():
            if guess:
                yield f"{listed(keys, 3)} could mean all of some tools, or any. As read, {guess}."

    def require_unchanged(self) -> None:
        if not self.is_unchanged():
            raise edited_meanwhile(self.label)

    def _renamed(self, content: Content, rename: renaming.Renamer) -> Content:
        with as_not_a_scenario():
            dialect, document = self._dialect_for(content), self._checked(content)
            mentions = list(dialect.mentions(document))
            shared = [mention.call for mention in mentions if mention.shared]
            if shared and rename(dialect.around, shared, dialect) != dialect.around:
                raise renaming.cannot_rename(
                    f"The name is in the text around the cases of {self.label}.",
                    "Change it there by hand, then run this again.",
                )
            renamed = rename(document, [m.call for m in mentions if not m.shared], dialect)
            if renamed is document:
                return content
            return self._checked_rename(content, document, renamed)

    def _checked_rename(self, content: Content, old: Json, new: Json) -> Content:
        edited = self._edited(content, old, new)
        if (read_back := document_of(edited)) != new and not is_same(read_back, new):  # for NaN
            raise renaming.cannot_rename(
                f"The new name would not read back from {self.label} as it is given.",
                "Make the change by hand.",
            )
        return edited

    def _edited(self, content: Content, old: Json, new: Json) -> Content:
        """The content after a rename, with only the bytes of what differs changed."""
        return content._replace(text=rewrite_json(content.text, old, new))

    def _list_path(self) -> ListPath:
        return ()

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        return Content(content.text), document
