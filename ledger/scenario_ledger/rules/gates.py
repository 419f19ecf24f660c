"""What a retired scenario must pass to come back, apart from the prover."""

from collections.abc import Set
from typing import NamedTuple

from scenario_ledger.model import Content, Gate, Needs, NotAScenario, Record, Scenario
from scenario_ledger.rules.misfits import ReturnCheck, why_of
from scenario_ledger.rules.request import Rebuild
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import code, not_declared


class GateFailure(NamedTuple):
    gate: Gate
    why: str
    scenario: Scenario | None = None  # set if mending its arguments would let it return
    missing: Needs = Needs()


class Gates:
    """`taken` are the unique names that the live scenarios hold."""

    def __init__(self, state: State, cases: Cases, request: Rebuild, taken: Set[str]) -> None:
        self._state, self._cases, self._request, self._taken = state, cases, request, taken
        self._arguments = ReturnCheck(state, cases, request)

    def examine(self, record: Record, offered: Content | None) -> Scenario | GateFailure:
        """Try the `offered` content, or else the last stored."""
        try:
            scenario = self._fitted(record, offered)
        except NotAScenario as error:
            return GateFailure("content", f"its content does not read as a scenario: {error}")
        if scenario.key != record.key:  # as after a change of --key
            return GateFailure("content", f"its content has the key {code(scenario.key)}")
        if missing := self._lacking(scenario):
            lack = not_declared(missing, harness=self._cases.harness)
            return GateFailure("needs", f"it would be dropped again: {lack}", missing=missing)
        if not self._taken.isdisjoint(self._cases.format.unique_names(scenario)):
            return name_taken(scenario)
        if misfits := self._arguments.new_misfits(scenario):
            return GateFailure("arguments", why_of(misfits), scenario)
        return scenario

    def _fitted(self, record: Record, offered: Content | None) -> Scenario:
        found = self._cases.scenarios.get(record.key)
        if self._cases.keeps_dropped and found and found.content == offered:
            return found  # it is not written, so it need not be made to fit
        content = offered or self._state.history.content(record)
        return self._cases.format.fit(content, self._state.tools.present.sub_goals, record.key)

    def _lacking(self, scenario: Scenario) -> Needs:
        """An imported drop had all its needs before this ledger began, so none is just unknown."""
        if self._state.is_imported(scenario.key) and not self._request.asks_back(scenario.key):
            return self._state.tools.undeclared(scenario.needs)
        return self._state.tools.missing_of(scenario.needs)


def name_taken(scenario: Scenario) -> GateFailure:
    return GateFailure("name", f"a live scenario now holds the name {code(scenario.name)}")
