"""What a rebuild asks of a suite, whether it is a file, a folder or a list in memory."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, explain, too_large
from scenario_ledger.files.reading import check_nesting
from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import remove_tree
from scenario_ledger.model import (
    Call,
    Content,
    Json,
    Layout,
    NotAScenario,
    Record,
    Scenario,
    canonical_json,
    needs_of,
    sha256,
)
from scenario_ledger.suites.dialects.base import Dialect, InvalidKey
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.scenario_folder import authored_files
from scenario_ledger.suites.syntax.json_list import render_like
from scenario_ledger.wording import code


class Recalled(NamedTuple):
    """What the ledger knows of a suite that is about to be read."""

    layout: Layout | None
    records: Mapping[str, Record]
    content: Callable[[Record], Content]
    revisions: Callable[[str], Iterable[tuple[str, Content]]]  # each with its fingerprint


class Place(ABC):
    """A suite as it was when read."""

    def __init__(self, label: str, dialect: Dialect | None, recalled: Recalled) -> None:
        self._recalled = recalled
        self.label = label
        self.dialect = dialect or SCENARIOS
        self.layout: Layout | None = dialect.layout if dialect else None
        self.scenarios: dict[str, Scenario] = {}

    @property
    def provided_tools(self) -> frozenset[str]:
        """Names that the suite's framework supplies itself."""
        return frozenset()

    @abstractmethod
    def write(self, scenarios: Sequence[Scenario]) -> None:
        """Make the suite hold these, which were read from it or came through `fit`."""

    @abstractmethod
    def is_unchanged(self) -> bool: ...

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        """Every file that `write` manages, as it would be with these scenarios. Writes nothing."""
        return {}

    def leftovers(self) -> list[Path]:
        """What a killed write left behind."""
        return []

    def tidy(self) -> list[Path]:
        """Remove the leftovers. Returns those that could not be removed."""
        for path in self.leftovers():
            with suppress(OSError):
                remove_tree(path) if path.is_dir() else path.unlink()
        return self.leftovers()

    def fit(self, content: Content, sub_goals: Mapping[str, Json], key: str = "") -> Scenario:
        """Content from elsewhere as it would sit in this suite. Raises `NotAScenario`.

        `key` is the one that the ledger knows it by, for a case that has none of its own.
        """
        with _as_not_a_scenario():
            document = json.loads(content.text)
            return self.identify(*self._lay_out(content, document, sub_goals))

    def revise(self, document: Json, base: Content | None) -> Content:
        """Content for a new or mended document, formatted like the one it replaces."""
        with _as_not_a_scenario():
            if base is None:
                return Content(render_like(document, ""))
            with suppress(ValueError):
                if canonical_json(json.loads(base.text)) == canonical_json(document):
                    return base
            return base._replace(text=render_like(document, base.text))

    def document(self, content: Content) -> Json:
        """The scenario as one JSON value, which `revise` takes back."""
        return json.loads(content.text)

    def calls(self, content: Content) -> list[Call]:
        with _as_not_a_scenario():
            return self.dialect.read(json.loads(content.text)).calls

    def slots(self, scenario: Scenario) -> set[str]:
        """What no two live scenarios may share."""
        return {scenario.name}

    def losses(self, staying: Collection[str]) -> Iterator[str]:
        """Warnings of what the ledger does not keep, should only these keys stay."""
        return iter(())

    def identify(self, content: Content, document: Json) -> Scenario:
        text = content.text
        if text.count("{") + text.count("[") > limits.NESTING:
            check_nesting(document)
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        key, name, calls, sub_goals = self.dialect.read(document)
        if len(text) > limits.SCENARIO_BYTES // 4 and len(text.encode()) > limits.SCENARIO_BYTES:
            raise too_large(f"The scenario {code(key)} in {self.label}", limits.SCENARIO_BYTES)
        needs = needs_of([call.tool for call in calls], sub_goals)
        digest = sha256(text)
        return Scenario(key, name, needs, self._fingerprint(key, content, digest), digest, content)

    def require_unchanged(self) -> None:
        if not self.is_unchanged():
            raise CannotRun(
                "suite_changed",
                f"{self.label} was edited while the rebuild ran, and is left as it now is. "
                "Run the rebuild again.",
            )

    def _fingerprint(self, key: str, content: Content, digest: str) -> str:
        """Return the fingerprint. Reformatting keeps the old one, so it is no revision.

        Only content that has changed is ever canonicalised, and never that of a new key.
        """
        files = authored_files(content) if content.files else None
        own = sha256(canonical_json([digest, files])) if files else digest
        record = self._recalled.records.get(key)
        if record and record.fingerprint != own:
            meaning = meaning_of(content)
            for fingerprint, earlier in self._recalled.revisions(key):
                with suppress(*UNREADABLE):
                    if meaning_of(earlier) == meaning:
                        return fingerprint
        return own

    def _lay_out(
        self, content: Content, document: Json, sub_goals: Mapping[str, Json]
    ) -> tuple[Content, Json]:
        return Content(content.text), document

    def _add(self, scenario: Scenario, place_of: Callable[[int], str]) -> None:
        """Take in the next scenario. `place_of` names the nth, counting from 0."""
        if scenario.key in self.scenarios:
            first = self.scenarios[scenario.key]
            raise Refused(
                "scenario_key_taken",
                f"{self.label}: two scenarios have the key {code(scenario.key)}: "
                f"{code(first.name)} ({place_of(list(self.scenarios).index(first.key))}) and "
                f"{code(scenario.name)} ({place_of(len(self.scenarios))}). "
                "Give one of them another key.",
            )
        self.scenarios[scenario.key] = scenario


def meaning_of(content: Content) -> str:
    """A text that is equal for two contents that differ only in formatting."""
    return canonical_json([json.loads(content.text), authored_files(content)])


def unreadable(where: str, error: Exception) -> Exception:
    """The error for a scenario that the user gave and that cannot be read."""
    if isinstance(error, InvalidKey):
        return Refused("scenario_key_invalid", f"{where}: {error}. Give it a key.")
    return bad_input(where, f"{explain(error)}. Mend it and run again.")


UNREADABLE = (NotAScenario, ValueError, RecursionError)


@contextmanager
def _as_not_a_scenario() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RecursionError) as error:
        raise NotAScenario(explain(error)) from error
