"""What a retired scenario must pass to come back."""

from collections.abc import Container, Iterable
from contextlib import suppress
from typing import NamedTuple

from scenario_ledger.model import Call, Content, Gate, Needs, NotAScenario, Record, Scenario
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import code, not_declared


class Stopped(NamedTuple):
    gate: Gate
    why: str
    scenario: Scenario | None = None  # where mending it is all that it takes
    missing: Needs = Needs()


class Misfit(NamedTuple):
    step: int
    tool: str
    problem: str

    def __str__(self) -> str:
        return f"step {self.step} {code(self.tool)} {self.problem}"


def examine(
    situation: Situation, record: Record, offered: Content | None, taken: Container[str]
) -> Scenario | Stopped:
    """Every gate but the prover, for the `offered` content or else the last stored."""
    try:
        content = offered or situation.past.content(record)
        scenario = situation.fit(record.key, content)
    except NotAScenario as error:
        return Stopped("content", f"its content does not read as a scenario: {error}")
    if scenario.key != record.key:
        return Stopped("content", f"its content has the key {code(scenario.key)}")
    if missing := situation.missing_of(scenario.needs):
        lack = not_declared(missing, harness=situation.harness)
        return Stopped("needs", f"it would be dropped again: {lack}", None, missing)
    if any(slot in taken for slot in situation.place.slots(scenario)):
        return name_taken(scenario)
    if misfits := _new_misfits(situation, record, scenario):
        return Stopped("arguments", "; ".join(map(str, misfits)), scenario)
    if record.key in situation.disproved:
        return Stopped("prover", situation.disproved[record.key])
    return scenario


def name_taken(scenario: Scenario) -> Stopped:
    return Stopped("name", f"a live scenario now holds the name {code(scenario.name)}")


def find_misfits(calls: Iterable[Call], signatures: dict[str, Signature]) -> list[Misfit]:
    return [
        Misfit(call.step, call.tool, problem)
        for call in calls
        if call.tool in signatures
        for problem in signatures[call.tool].misfits(call.arguments, partial=call.partial)
    ]


def except_known(misfits: list[Misfit], known: list[Misfit]) -> list[Misfit]:
    """Ignore misfits that the scenario already had before its drop, in any of its steps."""
    excused = {(misfit.tool, misfit.problem) for misfit in known}
    return [misfit for misfit in misfits if (misfit.tool, misfit.problem) not in excused]


def _new_misfits(situation: Situation, record: Record, scenario: Scenario) -> list[Misfit]:
    retired = situation.retirements[record.key]
    present = [tool for tool in scenario.needs.tools if tool in situation.signatures]
    now = {tool: situation.signatures[tool] for tool in present}
    when_live = {tool: situation.past.signature_when_live(tool, retired) for tool in present}
    if scenario.fingerprint == record.fingerprint:
        now = {tool: signature for tool, signature in now.items() if signature != when_live[tool]}
    misfits = find_misfits(situation.place.calls(scenario.content), now) if now else []
    if misfits:
        with suppress(NotAScenario):
            live_calls = situation.place.calls(situation.past.content(record))
            return except_known(misfits, find_misfits(live_calls, when_live))
    return misfits
