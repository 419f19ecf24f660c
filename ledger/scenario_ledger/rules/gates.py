"""What a retired scenario must pass to come back."""

from collections.abc import Container
from typing import NamedTuple

from scenario_ledger.model import Content, Gate, Needs, NotAScenario, Record, Scenario
from scenario_ledger.rules.misfits import misfits_on_return, why_of
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import code, not_declared


class Stopped(NamedTuple):
    gate: Gate
    why: str
    scenario: Scenario | None = None  # set if mending its arguments would let it return
    missing: Needs = Needs()


def examine(
    situation: Situation, record: Record, offered: Content | None, taken: Container[str]
) -> Scenario | Stopped:
    """Run every gate but the prover, on the `offered` content or else the last stored."""
    try:
        content = offered or situation.past.content(record)
        scenario = situation.fit(record.key, content)
    except NotAScenario as error:
        return Stopped("content", f"its content does not read as a scenario: {error}")
    if scenario.key != record.key:
        return Stopped("content", f"its content has the key {code(scenario.key)}")
    if missing := _lacking(situation, record, scenario):
        lack = not_declared(missing, harness=situation.harness)
        return Stopped("needs", f"it would be dropped again: {lack}", missing=missing)
    if any(slot in taken for slot in situation.place.slots(scenario)):
        return name_taken(scenario)
    if misfits := misfits_on_return(situation, scenario):
        return Stopped("arguments", why_of(misfits), scenario)
    if record.key in situation.disproved:
        return Stopped("prover", situation.disproved[record.key])
    return scenario


def name_taken(scenario: Scenario) -> Stopped:
    return Stopped("name", f"a live scenario now holds the name {code(scenario.name)}")


def _lacking(situation: Situation, record: Record, scenario: Scenario) -> Needs:
    """An imported drop had all its needs before this ledger began, so none is merely unknown."""
    if record.key not in situation.asked_back and situation.is_imported(record.key):
        return situation.undeclared(scenario.needs)
    return situation.missing_of(scenario.needs)
