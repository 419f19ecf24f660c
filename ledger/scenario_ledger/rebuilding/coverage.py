"""Tools that no live scenario of any suite would need, once every suite was rebuilt."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from scenario_ledger.model import matching
from scenario_ledger.rebuilding.capabilities import read_given
from scenario_ledger.rebuilding.commit import record
from scenario_ledger.rebuilding.live import decide_plainly
from scenario_ledger.rebuilding.options import RebuildOptions
from scenario_ledger.rebuilding.read import Inputs, read_inputs
from scenario_ledger.results import Finding
from scenario_ledger.rules.decision import Decision
from scenario_ledger.store.audits import uncovered_tools
from scenario_ledger.suites.suite import Suite
from scenario_ledger.wording import count, listed


class Configured(Protocol):
    @property
    def suite(self) -> Suite: ...

    @property
    def options(self) -> RebuildOptions: ...


def uncovered(
    inputs: Inputs, decision: Decision, others: Sequence[Configured]
) -> Iterator[Finding]:
    """A suite that is not among `others` counts as the ledger has it."""
    store = inputs.reader.store
    excused = {inputs.reader.suite: inputs.options.get("uncovered_ok")}
    with store.writing(keep=False):
        record(store, decision, {})
        for other in others:
            theirs = read_inputs(store, other.suite, read_given(other.options), other.options)
            record(store, decide_plainly(theirs), {})
            excused[theirs.reader.suite] = other.options.get("uncovered_ok")
        by_suite = uncovered_tools(store)
    tools = {tool for suite in excused for tool in by_suite.get(suite, ())}
    for pattern in (pattern for patterns in excused.values() for pattern in patterns or ()):
        tools.difference_update(matching(pattern, tools))
    if tools:
        yield Finding(
            message=f"No live scenario of any suite needs {count(len(tools), 'tool')}: "
            f"{listed(sorted(tools), len(tools))}. Write a case for each, or list it in the "
            "setting `uncovered-ok`.",
            command="",
        )
