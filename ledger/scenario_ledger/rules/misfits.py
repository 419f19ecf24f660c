"""Calls that do not fit their tools' arguments."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from scenario_ledger.model import Call, NotAScenario, Record, Scenario
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.request import Rebuild, RenameInCalls
from scenario_ledger.rules.state import Cases, LastLive, State, present_name
from scenario_ledger.wording import code, printable


class Misfit(NamedTuple):
    step: int
    tool: str
    problem: str

    def __str__(self) -> str:
        return f"step {self.step} {code(self.tool)} {self.problem}"


def why_of(misfits: Iterable[Misfit]) -> str:
    return printable("; ".join(map(str, misfits)))


class ReturnCheck:
    """Finds the misfits that block a restore: those that the scenario lacked while it was live."""

    def __init__(self, state: State, cases: Cases, request: Rebuild) -> None:
        self._state, self._calls, self._request = state, cases.format.calls, request
        self._has_changed = cache(
            lambda tool, since: state.tools.signatures[tool] != _signature_in(state, tool, since)
        )

    def new_misfits(self, scenario: Scenario) -> list[Misfit]:
        signatures = self._state.tools.signatures
        now = {tool: signatures[tool] for tool in scenario.needs.tools if tool in signatures}
        last = self._state.history.last_live(scenario.key) if now else None
        if last and last.fingerprint == scenario.fingerprint and not last.unedited:
            now = {tool: new for tool, new in now.items() if self._has_changed(tool, last.version)}
        calls = self._calls(scenario.content) if now else []
        misfits = _find(calls, now)
        if misfits and last:
            with suppress(NotAScenario):
                known = self._while_live(last)
                # A `{}` that never fitted says "any arguments", as under ADK's `ignore_args`.
                unstated = {c[:2] for c in calls if c.arguments == {}} & {m[:2] for m in known}
                misfits = [misfit for misfit in misfits if misfit[:2] not in unstated]
                return _except_known(self._state, self._request, misfits, known)
        return misfits

    def _while_live(self, last: LastLive) -> list[Misfit]:
        """The misfits that it had while live, without any from an edit made as it left."""
        known = _under_version(self._state, self._calls(last.content()), last.version)
        if not last.unedited:
            return known
        calls = self._calls(last.unedited())
        before = {misfit[1:] for misfit in _under_version(self._state, calls, last.version)}
        called = {call.tool for call in calls}
        return [misfit for misfit in known if misfit.tool not in called or misfit[1:] in before]


def standing_misfits(
    state: State, cases: Cases, request: Rebuild, live: Mapping[str, Scenario], touched: set[str]
) -> dict[str, list[Misfit]]:
    """Live scenarios that fitted once and do not now. `touched` are the keys with a new entry.

    A call that never fitted is taken to be meant, as in a test of how errors are handled.
    """
    history, signatures = state.history, state.tools.signatures
    still_fitting = request.still_fitting if isinstance(request, RenameInCalls) else ()

    @cache
    def former(tool: str) -> list[Signature]:
        known = history.signatures(tool) if tool in signatures else []
        return [signature for _, signature in known if signature != signatures[tool]]

    def brought_by_edit(record: Record, misfits: list[Misfit]) -> list[Misfit]:
        with suppress(NotAScenario):
            calls = cases.format.calls(history.content(record))
            known = _under_version(state, calls, state.next_version)
            return _except_known(state, request, misfits, known)
        return misfits

    due = state.tools.redefined if history.has_judged_misfits else signatures.keys()
    drifted = {tool for tool in due if former(tool)}
    found = {}
    for key, scenario in live.items() if state.recorded.version else ():
        tools, standing = scenario.needs.tools, state.misfits.get(key, "")
        if not standing and key not in touched and drifted.isdisjoint(tools):
            continue
        record = state.records.get(key)
        edited = record and record.fingerprint != scenario.fingerprint and key not in still_fitting
        if not (standing or edited or any(map(former, tools))):
            continue
        calls = cases.format.calls(scenario.content)
        misfits = _find(calls, signatures)
        by_edit = brought_by_edit(record, misfits) if record and edited and misfits else []
        found[key] = [
            misfit
            for misfit in misfits
            if printable(misfit.problem) in standing
            or misfit in by_edit
            or any(misfit not in _find(calls, {misfit.tool: old}) for old in former(misfit.tool))
        ]
    return {key: misfits for key, misfits in found.items() if misfits}


def _signature_in(state: State, tool: str, version: int) -> Signature:
    known = reversed(state.history.signatures(tool))
    return next((one for since, one in known if since <= version), Signature(None))


def _under_version(state: State, calls: list[Call], version: int) -> list[Misfit]:
    return _find(calls, {call.tool: _signature_in(state, call.tool, version) for call in calls})


def _find(calls: Iterable[Call], signatures: Mapping[str, Signature]) -> list[Misfit]:
    return [
        Misfit(call.step, call.tool, problem)
        for call in calls
        if call.tool in signatures
        for problem in signatures[call.tool].misfits(call.arguments, partial=call.partial)
    ]


def _except_known(
    state: State, request: Rebuild, misfits: list[Misfit], known: list[Misfit]
) -> list[Misfit]:
    """Ignore what the scenario had before, in any step or under a tool's earlier name."""
    renames = [*state.history.renames, *request.new_renames()]
    excused = {(name, m.problem) for m in known for name in (m.tool, present_name(renames, m.tool))}
    return [misfit for misfit in misfits if (misfit.tool, misfit.problem) not in excused]
