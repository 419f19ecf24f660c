"""Making scenarios of cases: their keys, needs and fingerprints, wherever they live."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scenario_ledger import limits
from scenario_ledger.errors import Refused
from scenario_ledger.files.input_errors import explain, reading, too_large, unreadable_input
from scenario_ledger.files.reading import check_nesting
from scenario_ledger.keys import derive_key
from scenario_ledger.model import (
    Call,
    Content,
    Json,
    Layout,
    NotAScenario,
    Scenario,
    canonical_json,
    needs_of,
    sha256,
)
from scenario_ledger.suites.dialects.base import Dialect, InvalidKey
from scenario_ledger.suites.dialects.scenarios import SCENARIOS
from scenario_ledger.suites.places.given_keys import KeyGiver, looks_given
from scenario_ledger.suites.places.stored import UNREADABLE, StoredSuite, document_of, meaning_of
from scenario_ledger.suites.scenario_folder import authored_files
from scenario_ledger.suites.syntax import open_source
from scenario_ledger.suites.syntax.json_list import render_like
from scenario_ledger.suites.syntax.placement import noting
from scenario_ledger.suites.syntax.values import value_at
from scenario_ledger.suites.syntax.whole import EACH, ReadOnlyCases, stem_of
from scenario_ledger.wording import code, listed


class CaseReader:
    """The base of `Place`: it gives each case its key, needs and fingerprint."""

    def __init__(self, label: str, dialect: Dialect | None, stored: StoredSuite) -> None:
        self._stored = stored
        self.label = label
        self.dialect = dialect or SCENARIOS
        self.layout: Layout | None = dialect.layout if dialect else None
        self.scenarios: dict[str, Scenario] = {}
        self._in_doubt: dict[str, str] = {}
        # A restore asks for a case's calls just after fitting it, so that one is kept.
        self._last_fitted: tuple[str, Json] | None = None

    def identify(self, content: Content, document: Json) -> Scenario:
        """Where a dialect's keys are optional, the key is only the one that the case states."""
        text = content.text
        if text.count("{") + text.count("[") > limits.NESTING:
            check_nesting(document)
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        key, name, tools, sub_goals, any_of, forbids = self._dialect_for(content).read(document)
        if len(text) > limits.SCENARIO_BYTES // 4 and len(text.encode()) > limits.SCENARIO_BYTES:
            which = f"The scenario {code(key)}" if key else "A scenario"
            raise too_large(f"{which} in {self.label}", limits.SCENARIO_BYTES)
        if key.isdigit() and key not in self._stored.records:
            key, name = self._as_format_1_spelled(key, name, document)
        digest = fingerprint = sha256(text)
        if self.dialect.keys == "required":
            fingerprint = self._fingerprint(key, content, digest)
        needs = needs_of(tools, sub_goals, any_of, forbids)
        return Scenario(key, name, needs, fingerprint, digest, content)

    def calls(self, content: Content) -> list[Call]:
        with as_not_a_scenario():
            return self._dialect_for(content).calls(self._checked(content))

    def without_key(self, content: Content, *, and_name: bool = False) -> str:
        """A text that is equal for cases that differ only in their keys. Raises `NotAScenario`.

        `and_name` is for a scenario whose name is its key, so that it changes too.
        """
        with as_not_a_scenario():
            document = document_of(content)
            if not isinstance(document, dict) or not (path := self.dialect.key_at(document)):
                raise NotAScenario("its key has no place of its own")
            holder, last = value_at(document, path[:-1]) or {}, path[-1]
            stated = holder.pop(last) if isinstance(last, int) else holder.pop(last, None)
            if and_name:
                name = document.pop("name", None)
                if not name or derive_key(str(stated or name)) != derive_key(str(name)):
                    raise NotAScenario("its name is not its key")
            return meaning_of(content._replace(text=canonical_json(document)))

    def offered(self, text: str, origin: Path | None, keys: Sequence[str]) -> dict[str, Json]:
        """By key, the cases in a text that was read from `origin`. It is meant to have `keys`."""
        where = str(origin or "the mended content")
        with reading(where):
            documents = _documents_in(text, origin.name if origin else "", self.dialect, keys)
        try:
            cases = [self._stated(document) for document in documents]
        except UNREADABLE as error:
            raise unreadable(where, error) from error
        found = [case.key for case in cases]
        if self.dialect.keys != "required":
            # The wanted keys are matched as live ones would be, and one case is the one wanted.
            is_sole = len(cases) == len(keys) == 1 and (not found[0] or looks_given(keys[0]))
            found = list(keys) if is_sole else self._key_giver(cases, keys).keys
        return dict(zip(found, documents, strict=True))

    def _about_keys(self) -> Iterator[str]:
        if self._in_doubt:
            (new, old), *others = self._in_doubt.items()
            yield (
                f"{code(new)} has no key of its own, and is like {code(old)} but not surely the "
                "same, so it counts as new. If it is the same, join the two with rename-key and "
                "its --link."
                + (f" These are in doubt too: {listed([*dict(others)])}." if others else "")
            )
        if shifted := self._shifted_keys():
            (key, old), *others = shifted.items()
            more = f", and likewise for {listed([*dict(others)])}" if others else ""
            yield (
                f"Keys have shifted among unchanged cases in {self.label}: {code(key)} now holds "
                f"what {code(old)} held{more}. History and runs follow the key, so they now mix "
                "different cases. Give each case its earlier key again."
            )

    def _shifted_keys(self) -> dict[str, str]:
        """Each key that now has the case of another, as when ids are numbered afresh."""
        records = self._stored.records
        changed = {
            key: scenario.content
            for key, scenario in self.scenarios.items()
            if key not in records or records[key].fingerprint != scenario.fingerprint
        }
        if records.keys().isdisjoint(changed):
            return {}
        gone = (k for k, r in records.items() if r.state == "live" and k not in self.scenarios)
        was, now = {}, {}
        for key in (*changed, *gone):
            with suppress(*UNREADABLE):
                if key in changed:
                    now[key] = self._form(changed[key])
                if key in records:
                    was[key] = self._form(self._stored.content(records[key]))
        holders = {form: key for key, form in was.items()}
        return {
            key: holders[form]
            for key, form in now.items()
            # A case that only took a key that is new is linked, and loses nothing.
            if form in holders and form != was.get(key) and (key in was or holders[form] in now)
        }

    def _form(self, content: Content) -> str:
        with suppress(NotAScenario):
            return sha256(self.without_key(content, and_name=True))
        return sha256(self.without_key(content))

    def _dialect_for(self, content: Content) -> Dialect:
        """The dialect, knowing the text around this case."""
        return self.dialect

    def _keeps_dropped(self) -> bool:
        """Asked once every case has been read."""
        return self._stored.keeps_dropped

    def _checked(self, content: Content) -> Json:
        if self._last_fitted and self._last_fitted[0] is content.text:
            return self._last_fitted[1]
        document = document_of(content)
        if not isinstance(document, dict):
            raise NotAScenario("it is not a JSON object")
        self.dialect.read(document)
        return document

    def _stated(self, document: Json) -> Scenario:
        return CaseReader.identify(self, Content(render_like(document, "")), document)

    def _as_format_1_spelled(self, key: str, name: str, document: Json) -> tuple[str, str]:
        """Format 1 kept the number 7.0 as the key `7.0`, and a recorded key must not change."""
        old = f"{key}.0"
        if old in self._stored.records:
            at = self.dialect.key_at(document)
            if at and not isinstance(value_at(document, at), str):
                return old, old if name == key else name
        return key, name

    def _key_giver(self, cases: Sequence[Scenario], as_live: Iterable[str]) -> KeyGiver:
        """`as_live` are retired keys that an edited case may have too."""
        records = self._stored.records
        expected = {key: records[key]._replace(state="live") for key in as_live if key in records}
        stored = self._stored._replace(records={**records, **expected})
        return KeyGiver(cases, stored, may_repeat=self.dialect.keys == "loose")

    def _with_key(self, case: Scenario, key: str) -> Scenario:
        content = noting(case.content, key=None if key == case.key else key)
        fingerprint = self._fingerprint(key, content, case.digest)
        return Scenario(key, case.name or key, case.needs, fingerprint, case.digest, content)

    def _fingerprint(self, key: str, content: Content, digest: str) -> str:
        """Return the fingerprint. Reformatting keeps the old one, so it is no revision.

        Only content that has changed is ever canonicalised, and never that of a new key.
        """
        files = authored_files(content) if content.files else None
        own = sha256(canonical_json([digest, files])) if files else digest
        record = self._stored.records.get(key)
        if record and record.fingerprint != own:
            meaning = meaning_of(content)
            for fingerprint, earlier in self._stored.revisions(key):
                with suppress(*UNREADABLE):
                    if meaning_of(earlier) == meaning:
                        return fingerprint
        return own

    def _add_all(self, cases: Iterable[Scenario], place_of: Callable[[int], str]) -> None:
        """Take in what `identify` made of every case, and give keys where they are due."""
        if self.dialect.keys != "required":
            stating = list(cases)
            records = self._stored.records.values() if self._keeps_dropped() else ()
            giver = self._key_giver(stating, (r.key for r in records if r.state == "dropped"))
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
                f"{code(scenario.name)} ({place_of(len(self.scenarios))}).",
                "Give one of them another key.",
            )
        self.scenarios[scenario.key] = scenario


def _documents_in(text: str, name: str, dialect: Dialect, keys: Sequence[str]) -> list[Json]:
    """One case, several, or a whole suite's. `name` is the file's, and says its syntax."""
    source = open_source(name, text, {*dialect.lists, ()})
    if source.has_documents:
        return [found.value for found in ReadOnlyCases(source, (EACH,), "").found]
    path = next((path for path in dialect.lists if path and source.has_list(path)), ())
    if not path and (single := source.single()) is not None:
        return [single]
    documents = [found.value for found in source.list_at(path).scan(lambda text: None)]
    if documents and dialect.is_turn(documents[0]):
        return [{"name": keys[0] if len(keys) == 1 else stem_of(name), "data": documents}]
    return [document for document in documents if dialect.reference(document) is None]


def unreadable(where: str, error: Exception) -> Exception:
    """The error for a scenario that the user gave and that cannot be read."""
    if isinstance(error, InvalidKey):
        return Refused("scenario_key_invalid", f"{where}: {error}.", "Give it a key.")
    return unreadable_input(where, error)


@contextmanager
def as_not_a_scenario() -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, RecursionError) as error:
        raise NotAScenario(explain(error)) from error
