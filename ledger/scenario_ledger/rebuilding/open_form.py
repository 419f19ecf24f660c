"""A rebuild that stays open while a builder, person or model, edits the suite."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Self, Unpack

from scenario_ledger.errors import CannotRun, Refused
from scenario_ledger.keys import fold_key
from scenario_ledger.model import Content, Entry, Json, Scenario
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.options import RebuildOptions, reject_unknown
from scenario_ledger.rebuilding.read import open_inputs
from scenario_ledger.rebuilding.rebuild import carry_out
from scenario_ledger.rebuilding.summary import summarise
from scenario_ledger.results import RebuildResult
from scenario_ledger.rules.decide import decide, deleted_reason
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.refusals import refuse_key, retired_after, retired_by
from scenario_ledger.rules.request import Build
from scenario_ledger.suites.places.case_reader import unreadable
from scenario_ledger.suites.places.stored import UNREADABLE
from scenario_ledger.suites.suite import AnySuite, as_suite
from scenario_ledger.wording import code, unknown_key


class OpenRebuild:
    """Begins with the restores in place. Nothing is locked or written until `finish`.

    Leaving a `with` block without finishing abandons it.
    """

    def __init__(self, suite: AnySuite, **options: Unpack[RebuildOptions]) -> None:
        reject_unknown(options)
        self._reading = ExitStack()
        self._inputs = self._reading.enter_context(
            open_inputs(as_suite(suite), read_given(options), options)
        )
        self._state = self._inputs.state
        # The builder's edits, to the suite as it was found and to what this rebuild restores.
        self._scenarios = dict(self._inputs.cases.scenarios)
        self._mended: dict[str, Content | None] = {}
        self._finished: RebuildResult | None = None
        self._open = True
        try:
            opening = self._decide()
            self.note: str = summarise(self._inputs, opening, dry_run=True).note
        except BaseException:
            self.abandon()
            raise
        # One whose arguments no longer fit is offered too, since the builder can mend it.
        mendable = {f.key: f.failure.scenario for f in opening.failed if f.failure.scenario}
        self._working: dict[str, Scenario] = {**opening.live, **mendable}
        self._returning = [entry.subject.key for entry in opening.restored] + list(mendable)
        self._retired = retired_after(self._state, opening)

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
        document: dict[str, Json] = self._inputs.place.document(self._find(key).content)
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
            if record := self._state.records.get(key):
                removal = Entry("removed", record, reason=deleted_reason(self._state, record.needs))
                self._retired[fold_key(key)] = retired_by(removal, self._state.next_version)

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
            raise refuse_key(
                self._state,
                replace(self._inputs.cases, scenarios=self._scenarios),
                new.key,
                retired,
            )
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
        return summarise(self._inputs, self._decide(), dry_run=True)

    def finish(self) -> RebuildResult:
        """Prove the restores, append the version and write the suite."""
        if not self._finished:
            self._require_open()
            self._finished = carry_out(self._inputs, self._request())
            self.abandon()
        return self._finished

    def abandon(self) -> None:
        self._open = False
        self._reading.close()

    def _decide(self) -> Decision:
        """With no proofs."""
        return decide(self._state, self._inputs.cases, self._request(), lambda scenarios: {})

    def _request(self) -> Build:
        return Build(self._inputs.policy, dict(self._scenarios), dict(self._mended))

    def _find(self, key: str) -> Scenario:
        self._require_open()
        if key not in self._working:
            if key in self._state.records:
                raise Refused("scenario_not_live", f"{code(key)} is not in the suite now.")
            raise unknown_key(key, self._inputs.reader.suite, self._working)
        return self._working[key]

    def _read(self, document: Json, base: Content | None, key: str = "") -> Scenario:
        try:
            place = self._inputs.place
            return place.fit(place.revise(document, base), self._state.tools.present.sub_goals, key)
        except UNREADABLE as error:
            raise unreadable("The builder's scenario", error) from error

    def _put(self, scenario: Scenario) -> None:
        names_of = self._inputs.place.unique_names
        before = self._working.get(scenario.key)
        claimed = names_of(scenario) - (names_of(before) if before else set())
        for other in self._working.values() if claimed else ():
            if claimed & names_of(other):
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
