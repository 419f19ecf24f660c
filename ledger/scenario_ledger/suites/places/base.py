"""What a rebuild asks of a suite, whether it is files, a harness folder or a list in memory."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scenario_ledger import limits
from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.files.input_errors import bad_input, explain, reading, too_large
from scenario_ledger.files.reading import check_nesting
from scenario_ledger.files.tree import File
from scenario_ledger.files.writing import remove_tree
from scenario_ledger.model import (
    Call,
    Content,
    Json,
    Layout,
    NotAScenario,
    Scenario,
    ValuePath,
    canonical_json,
    needs_of,
    sha256,
)
from scenario_ledger.suites import renaming
from scenario_ledger.suites.dialects.base import Dialect, InvalidKey
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.given_keys import KeyGiver, first_key, looks_given
from scenario_ledger.suites.places.offered import offered_documents
from scenario_ledger.suites.places.recalled import UNREADABLE, Recalled, document_of, meaning_of
from scenario_ledger.suites.scenario_folder import authored_files
from scenario_ledger.suites.syntax.json_edit import rewrite_json
from scenario_ledger.suites.syntax.json_list import render_like
from scenario_ledger.suites.syntax.placement import notes_of, noting
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.wording import code, key_command, listed

__all__ = ["UNREADABLE", "Place", "Recalled", "document_of", "meaning_of", "unreadable"]


class Place(ABC):
    """A suite as it was when read."""

    def __init__(self, label: str, dialect: Dialect | None, recalled: Recalled) -> None:
        self._recalled = recalled
        self.label = label
        self.dialect = dialect or SCENARIOS
        self.layout: Layout | None = dialect.layout if dialect else None
        self.scenarios: dict[str, Scenario] = {}
        self._in_doubt: dict[str, str] = {}

    @property
    def provided_tools(self) -> frozenset[str]:
        """Names that the suite's framework supplies itself."""
        return self.dialect.provided_tools

    @abstractmethod
    def write(self, scenarios: Sequence[Scenario]) -> None:
        """Make the suite hold these, which were read from it or came through `fit`."""

    @abstractmethod
    def is_unchanged(self) -> bool: ...

    def render(self, scenarios: Sequence[Scenario]) -> dict[Path, File]:
        """Every file that `write` manages, as it would be with these scenarios. Writes nothing."""
        return {}

    def files(self) -> list[Path]:
        """Every file or folder that is part of the suite."""
        return []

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
            scenario = self.identify(*self._lay_out(content, document_of(content), sub_goals))
            if self.dialect.keys == "required":
                return scenario
            stated, given = scenario.key, notes_of(content.placement).get("key")
            if not key or (stated and not given and not looks_given(key)):
                key = given or stated or first_key(document_of(content), "")
            return self._with_key(scenario, key)

    def revise(self, document: Json, base: Content | None) -> Content:
        """Content for a new or mended document, formatted like the one it replaces."""
        with _as_not_a_scenario():
            if base is None:
                return Content(render_like(document, ""))
            with suppress(ValueError):
                if canonical_json(document_of(base)) == canonical_json(document):
                    return base
            return base._replace(text=render_like(document, base.text))

    def document(self, content: Content) -> Json:
        """The scenario as one JSON value, which `revise` takes back."""
        return document_of(content)

    def offered(self, text: str, origin: Path | None, keys: Sequence[str]) -> dict[str, Json]:
        """By key, the cases in a text that was read from `origin`. It is meant to have `keys`."""
        where = str(origin or "the mended content")
        with reading(where):
            documents = offered_documents(text, origin.name if origin else "", self.dialect, keys)
        try:
            cases = [self._stated(document) for document in documents]
        except UNREADABLE as error:
            raise unreadable(where, error) from error
        found = [case.key for case in cases]
        if self.dialect.keys != "required":
            # The wanted keys are matched as live ones would be, and one case is the one wanted.
            records = self._recalled.records
            wanted = {k: records[k]._replace(state="live") for k in keys if k in records}
            recalled = self._recalled._replace(records={**records, **wanted})
            is_sole = len(cases) == len(keys) == 1 and (not found[0] or looks_given(keys[0]))
            found = list(keys) if is_sole else self._key_giver(cases, recalled).keys
        return dict(zip(found, documents, strict=True))

    def calls(self, content: Content) -> list[Call]:
        with _as_not_a_scenario():
            return self._dialect_for(content).calls(self._checked(content))

    def named_tools(self, content: Content) -> set[str]:
        """Its needs, and the tools that it names but could pass without."""
        with _as_not_a_scenario():
            mentions = self._dialect_for(content).mentions(self._checked(content))
            return {mention.call.tool for mention in mentions}

    def key_field(self, content: Content) -> ValuePath | None:
        """Where a case states its key, or would."""
        with _as_not_a_scenario():
            return self.dialect.key_at(self._checked(content))

    def rename_tools(
        self, content: Content, renames: Mapping[str, str], extra: Mapping[str, Json]
    ) -> Content:
        """`extra` are arguments to add to each renamed call that is more than a name."""
        return self._renamed(content, renaming.of_tools(renames, extra))

    def rename_argument(self, content: Content, tool: str, old: str, new: str) -> Content:
        return self._renamed(content, renaming.of_argument(tool, old, new))

    def rename_key(self, content: Content, new: str) -> Content:
        """A key that the case was given is changed in its placement alone."""
        with _as_not_a_scenario():
            document = self._checked(content)
            stated = self.dialect.read(document).key
            if not stated or notes_of(content.placement).get("key", stated) != stated:
                return noting(content, key=new)
            if stated == new:
                return content
            renamed = renaming.with_key(document, self.dialect.key_at(document), new)
            return self._edited(content, document, renamed)

    def rename_shared_tools(self, renames: Mapping[str, str], extra: Mapping[str, Json]) -> bool:
        """Rename in the text around the cases, at the next `write`. Returns whether it changes.

        If so, a scenario may have other needs for the same content: `fit` each again.
        """
        return self._rename_shared(renaming.of_tools(renames, extra))

    def rename_shared_argument(self, tool: str, old: str, new: str) -> bool:
        return self._rename_shared(renaming.of_argument(tool, old, new))

    def slots(self, scenario: Scenario) -> set[str]:
        """What no two live scenarios may share."""
        return {scenario.name if self.dialect.keys == "required" else scenario.key}

    def losses(self, staying: Mapping[str, Scenario]) -> Iterator[str]:
        """Warnings about the suite, were it written with these. Raises `Refused` if it can't be."""
        if self._in_doubt:
            new, old = next(iter(self._in_doubt.items()))
            others = list(self._in_doubt)[1:]
            yield (
                f"{code(new)} has no key of its own, and is like {code(old)} but not surely the "
                f"same, so it counts as new. If it is the same, move it to a file of its own and "
                f"pass that as --from to {key_command('restore', self.label, old)}."
                + (f" These are in doubt too: {listed(others)}." if others else "")
            )

    def identify(self, content: Content, document: Json) -> Scenario:
        """Where a dialect's keys are optional, the key is only the one that the case states."""
        text = content.text
        if text.count("{") + text.count("[") > limits.NESTING:
            check_nesting(document)
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        key, name, tools, sub_goals = self._dialect_for(content).read(document)
        if len(text) > limits.SCENARIO_BYTES // 4 and len(text.encode()) > limits.SCENARIO_BYTES:
            raise too_large(f"The scenario {code(key)} in {self.label}", limits.SCENARIO_BYTES)
        if key.isdigit() and key not in self._recalled.records:
            key, name = self._as_format_1_spelled(key, name, document)
        digest = fingerprint = sha256(text)
        if self.dialect.keys == "required":
            fingerprint = self._fingerprint(key, content, digest)
        return Scenario(key, name, needs_of(tools, sub_goals), fingerprint, digest, content)

    def require_unchanged(self) -> None:
        if not self.is_unchanged():
            raise self._edited_meanwhile()

    def _edited_meanwhile(self) -> CannotRun:
        return CannotRun(
            "suite_changed",
            f"{self.label} was edited while the rebuild ran, and is left as it now is. "
            "Run the rebuild again.",
        )

    def _dialect_for(self, content: Content) -> Dialect:
        """The dialect, knowing the text around this case."""
        return self.dialect

    def _checked(self, content: Content) -> Json:
        document = document_of(content)
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        self.dialect.read(document)
        return document

    def _stated(self, document: Json) -> Scenario:
        return Place.identify(self, Content(render_like(document, "")), document)

    def _as_format_1_spelled(self, key: str, name: str, document: Json) -> tuple[str, str]:
        """It kept the number 7.0 as the key `7.0`, and a recorded key must not change."""
        old = f"{key}.0"
        if old in self._recalled.records:
            at = self.dialect.key_at(document)
            if at and not isinstance(value_at(document, at), str):
                return old, old if name == key else name
        return key, name

    def _key_giver(self, cases: Sequence[Scenario], recalled: Recalled) -> KeyGiver:
        return KeyGiver(cases, recalled, may_repeat=self.dialect.keys == "loose")

    def _with_key(self, case: Scenario, key: str) -> Scenario:
        content = noting(case.content, key=None if key == case.key else key)
        fingerprint = self._fingerprint(key, content, case.digest)
        return Scenario(key, case.name or key, case.needs, fingerprint, case.digest, content)

    def _renamed(self, content: Content, rename: renaming.Rename) -> Content:
        with _as_not_a_scenario():
            dialect, document = self._dialect_for(content), self._checked(content)
            mentions = list(dialect.mentions(document))
            shared = [mention.call for mention in mentions if mention.shared]
            if shared and rename(dialect.around, shared, dialect) != dialect.around:
                raise renaming.cannot_rename(
                    f"The name is in the text around the cases of {self.label}. Change it there "
                    "by hand, then run this again."
                )
            renamed = rename(document, [m.call for m in mentions if not m.shared], dialect)
            return content if renamed is document else self._edited(content, document, renamed)

    def _edited(self, content: Content, old: Json, new: Json) -> Content:
        """The content after a rename, with only the bytes of what differs changed."""
        return content._replace(text=rewrite_json(content.text, old, new))

    def _rename_shared(self, rename: renaming.Rename) -> bool:
        return False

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

    def _add_all(self, cases: Iterable[Scenario], place_of: Callable[[int], str]) -> None:
        """Take in what `identify` made of every case, and give keys where they are due."""
        if self.dialect.keys != "required":
            stating = list(cases)
            giver = self._key_giver(stating, self._recalled)
            cases, self._in_doubt = map(self._with_key, stating, giver.keys), giver.in_doubt
        for scenario in cases:
            self._add(scenario, place_of)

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


def unreadable(where: str, error: Exception) -> Exception:
    """The error for a scenario that the user gave and that cannot be read."""
    if isinstance(error, InvalidKey):
        return Refused("scenario_key_invalid", f"{where}: {error}. Give it a key.")
    return bad_input(where, f"{explain(error)}. Mend it and run again.")


@contextmanager
def _as_not_a_scenario() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RecursionError) as error:
        raise NotAScenario(explain(error)) from error
