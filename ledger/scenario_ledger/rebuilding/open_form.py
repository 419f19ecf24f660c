"""A rebuild that stays open while a builder, person or model, edits the suite."""

from contextlib import ExitStack
from typing import Self, Unpack

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Content, Entry, Json, Scenario
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.read import Survey, read
from scenario_ledger.rebuilding.rebuild import conclude
from scenario_ledger.rebuilding.summary import summarise
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.decide import REMOVAL_REASON, complete, decide
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.refusals import refuse_key, retired_by, retiring
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.recalled import UNREADABLE
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import code, unknown_key


class OpenRebuild:
    """Begins with the restores in place. Nothing is locked or written until `finish`.

    Leaving a `with` block without finishing abandons it.
    """

    def __init__(self, suite: AnySuite, **options: Unpack[RebuildOptions]) -> None:
        reject_unknown(options)
        self._reading = ExitStack()
        self._survey = self._reading.enter_context(
            read(as_suite(suite), read_given(options), options)
        )
        self._situation = self._survey.situation
        # The builder's edits, to the suite as it was found and to what this rebuild restores.
        self._scenarios = dict(self._situation.scenarios)
        self._mended: dict[str, Content | None] = {}
        self._finished: RebuildResult | None = None
        self._open = True
        try:
            opening = self._decide()
            self.note: str = summarise(self._survey, opening, dry_run=True).note
        except BaseException:
            self.abandon()
            raise
        # One whose arguments no longer fit is offered too, since the builder can mend it.
        mendable = {f.key: f.stopped.scenario for f in opening.failures if f.stopped.scenario}
        self._working: dict[str, Scenario] = {**opening.live, **mendable}
        self._returning = [entry.subject.key for entry in opening.restored] + list(mendable)
        self._retired = {r.folded_key: r for r in retiring(self._situation, opening)}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()

    @property
    def restored(self) -> list[str]:
        """The keys that this rebuild brought back and that the builder has not removed."""
        return [key for key in self._returning if key in self._working]

    def keys(self) -> list[str]:
        """The suite as the builder has it so far."""
        return list(self._working)

    def get(self, key: str) -> dict[str, Json]:
        """A copy of one scenario, to change and pass to `edit`."""
        document: dict[str, Json] = self._survey.place.document(self._find(key).content)
        return document

    def edit(self, key: str, scenario: dict[str, Json]) -> None:
        """Replace a live or restored scenario. It keeps its key."""
        edited = self._read(scenario, self._find(key).content, key)
        if edited.key != key:
            raise Refused(
                "scenario_key_invalid",
                f"An edit must keep the key {code(key)}, and this one has {code(edited.key)}.",
            )
        self._put(edited)

    def remove(self, key: str) -> None:
        """Take a scenario out. A restored one stays dropped, as a failed restore."""
        self._find(key)
        del self._working[key]
        if key in self._returning:
            self._mended[key] = None
        else:
            del self._scenarios[key]
            if record := self._situation.records.get(key):
                removal = Entry("removed", record, reason=REMOVAL_REASON)
                self._retired[fold_key(key)] = retired_by(removal, self._situation.version)

    def submit(self, scenario: dict[str, Json]) -> str:
        """Add a new scenario and return its key. Raises `Refused` if that is retired or taken."""
        self._require_open()
        new = self._read(scenario, None)
        if retired := self._retired.get(fold_key(new.key)):
            if retired.key in self._working:
                raise Refused(
                    "scenario_key_retired",
                    f"{code(retired.key)} was dropped, and this rebuild has restored it. "
                    "Edit that scenario, or give a different one a new name.",
                )
            raise refuse_key(self._edited().situation, new.key, retired)
        if new.key in self._working or new.key in self._scenarios:
            raise Refused(
                "scenario_key_taken",
                f"The suite already has {code(new.key)}. Edit it, or choose a new name.",
            )
        self._put(new)
        return new.key

    def result(self) -> RebuildResult:
        """What finishing would do, short of the proofs; once finished, what it did."""
        if self._finished:
            return self._finished
        self._require_open()
        return summarise(self._edited(), self._decide(), dry_run=True)

    def finish(self) -> RebuildResult:
        """Prove the restores, append the version and write the suite."""
        if not self._finished:
            self._require_open()
            self._finished = conclude(self._edited())
            self.abandon()
        return self._finished

    def abandon(self) -> None:
        self._open = False
        self._reading.close()

    def _decide(self) -> Decision:
        situation = self._edited().situation
        return complete(situation, decide(situation), {})

    def _edited(self) -> Survey:
        found = self._situation.scenarios
        return self._survey.supposing(
            scenarios=dict(self._scenarios),
            mended=dict(self._mended),
            withdrawn={key: found[key] for key in found.keys() - self._scenarios.keys()},
        )

    def _find(self, key: str) -> Scenario:
        self._require_open()
        if key not in self._working:
            if key in self._situation.records:
                raise Refused("scenario_not_live", f"{code(key)} is not in the suite now.")
            raise unknown_key(key, self._survey.name, self._working)
        return self._working[key]

    def _read(self, document: Json, base: Content | None, key: str = "") -> Scenario:
        try:
            return self._situation.fit(key, self._survey.place.revise(document, base))
        except UNREADABLE as error:
            raise unreadable("The builder's scenario", error) from error

    def _put(self, scenario: Scenario) -> None:
        slots = self._survey.place.slots
        before = self._working.get(scenario.key)
        claimed = slots(scenario) - (slots(before) if before else set())
        for other in self._working.values() if claimed else ():
            if claimed & slots(other):
                raise Refused(
                    "scenario_name_taken",
                    f"{code(other.key)} already has the name {code(scenario.name)}.",
                )
        self._working[scenario.key] = scenario
        if scenario.key in self._returning:
            self._mended[scenario.key] = scenario.content
        else:
            self._scenarios[scenario.key] = scenario

    def _require_open(self) -> None:
        if not self._open:
            raise CannotRun("rebuild_closed", "This rebuild is finished or abandoned.")
