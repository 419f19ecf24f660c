"""Calls that do not fit their tools' arguments."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from scenario_ledger.model import Call, NotAScenario, Scenario
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.situation import Life, Situation, present_name
from scenario_ledger.wording import code, printable


class Misfit(NamedTuple):
    step: int
    tool: str
    problem: str

    def __str__(self) -> str:
        return f"step {self.step} {code(self.tool)} {self.problem}"


def why_of(misfits: Iterable[Misfit]) -> str:
    return printable("; ".join(map(str, misfits)))


def misfits_on_return(situation: Situation, scenario: Scenario) -> list[Misfit]:
    """Return the misfits that block a restore: those that the scenario lacked while live."""
    signatures = situation.signatures
    now = {tool: signatures[tool] for tool in scenario.needs.tools if tool in signatures}
    life = situation.past.last_life(scenario.key) if now else None
    if life and life.fingerprint == scenario.fingerprint and not life.unedited:
        now = {t: new for t, new in now.items() if situation.has_changed_since(t, life.version)}
    misfits = _find(situation.place.calls(scenario.content), now) if now else []
    if misfits and life:
        with suppress(NotAScenario):
            return _except_known(situation, misfits, _while_live(situation, life))
    return misfits


def _while_live(situation: Situation, life: Life) -> list[Misfit]:
    """Return the misfits that it had while live, without any from an edit made as it left."""
    known = _under_version(situation, situation.place.calls(life.content()), life.version)
    if not life.unedited:
        return known
    calls = situation.place.calls(life.unedited())
    before = {misfit[1:] for misfit in _under_version(situation, calls, life.version)}
    called = {call.tool for call in calls}
    return [misfit for misfit in known if misfit.tool not in called or misfit[1:] in before]


def _under_version(situation: Situation, calls: list[Call], version: int) -> list[Misfit]:
    return _find(calls, {call.tool: situation.signature_in(call.tool, version) for call in calls})


def standing_misfits(
    situation: Situation, live: Mapping[str, Scenario], touched: set[str]
) -> dict[str, list[Misfit]]:
    """Live scenarios that fitted once and do not now. `touched` are the keys with a new entry.

    A call that never fitted is taken to be meant, as in a test of how errors are handled.
    """
    past, signatures = situation.past, situation.signatures

    @cache
    def former(tool: str) -> list[Signature]:
        known = past.signatures(tool) if tool in signatures else []
        return [signature for _, signature in known if signature != signatures[tool]]

    due = situation.redefined if past.has_judged_misfits else signatures.keys()
    drifted = {tool for tool in due if former(tool)}
    found = {}
    for key, scenario in live.items() if situation.version > 1 else ():
        tools, standing = scenario.needs.tools, past.misfits.get(key, "")
        if not standing and key not in touched and drifted.isdisjoint(tools):
            continue
        record = situation.records.get(key)
        edited = record and record.fingerprint != scenario.fingerprint
        edited = edited and key not in situation.fitting_as_before
        if not (standing or edited or any(map(former, tools))):
            continue
        calls = situation.place.calls(scenario.content)
        misfits = _find(calls, signatures)
        by_edit = _brought_by_edit(situation, scenario, misfits) if edited and misfits else []
        found[key] = [
            misfit
            for misfit in misfits
            if printable(misfit.problem) in standing
            or misfit in by_edit
            or any(misfit not in _find(calls, {misfit.tool: old}) for old in former(misfit.tool))
        ]
    return {key: misfits for key, misfits in found.items() if misfits}


def _brought_by_edit(
    situation: Situation, scenario: Scenario, misfits: list[Misfit]
) -> list[Misfit]:
    with suppress(NotAScenario):
        calls = situation.place.calls(situation.past.content(situation.records[scenario.key]))
        known = _under_version(situation, calls, situation.version)
        return _except_known(situation, misfits, known)
    return misfits


def _find(calls: Iterable[Call], signatures: Mapping[str, Signature]) -> list[Misfit]:
    return [
        Misfit(call.step, call.tool, problem)
        for call in calls
        if call.tool in signatures
        for problem in signatures[call.tool].misfits(call.arguments, partial=call.partial)
    ]


def _except_known(situation: Situation, misfits: list[Misfit], known: list[Misfit]) -> list[Misfit]:
    """Ignore what the scenario had before, in any step or under a tool's earlier name."""
    renames = [*situation.past.renames, *situation.renames]
    excused = {(name, m.problem) for m in known for name in (m.tool, present_name(renames, m.tool))}
    return [misfit for misfit in misfits if (misfit.tool, misfit.problem) not in excused]
