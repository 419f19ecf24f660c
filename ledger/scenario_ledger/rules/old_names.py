"""Scenarios that still use a name which the ledger knows was changed, as after a merge."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from scenario_ledger.model import Json, NotAScenario, Rename, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.state import Cases, State, present_name
from scenario_ledger.wording import code, count, listed

_SWAP = re.compile(r"no longer takes `([^`.]+)`; now requires `([^`.]+)`")


class RenameHint(NamedTuple):
    old: str  # both names hold one `*` if many tools were renamed alike
    new: str
    arguments: dict[str, Json]  # to add to each call, where several tools went into one
    tools: tuple[str, ...]  # the missing tools that it covers


def starred_name(old: str, new: str, name: str) -> str | None:
    """What `name` becomes if it matches `old`. Both patterns hold one `*`."""
    match = re.fullmatch("(.+)".join(map(re.escape, old.split("*"))), name, re.DOTALL)
    return new.replace("*", match[1]) if match else None


def old_arguments(state: State, cases: Cases, decision: Decision) -> Iterator[str]:
    if not (renames := _renamed_arguments(state, decision)):
        return
    using: dict[tuple[str, str], list[str]] = {}
    tools = {tool for tool, _ in renames}
    for scenario in _suspects(state, decision):
        with suppress(NotAScenario):
            needed = not tools.isdisjoint(scenario.needs.tools)
            calls = cases.format.calls(scenario.content) if needed else []
            passed = {(call.tool, name) for call in calls for name in call.arguments or ()}
            for argument in sorted(passed & renames.keys()):
                using.setdefault(argument, []).append(scenario.key)
    for (tool, old), keys in using.items():
        new = renames[tool, old]
        yield (
            f"The argument {code(old)} of {code(tool)} was renamed to {code(new)}, and is still "
            f"passed by {count(len(keys), 'scenario')}: {listed(keys)}. "
            f"Run {cases.invocation.quoted('rename-argument', tool, old, new)}."
        )


def likely_arguments(state: State, cases: Cases, decision: Decision) -> Iterator[str]:
    """Where a tool rejects one argument and asks for one other, it was probably renamed."""
    problems: dict[str, set[str]] = {}
    for _, tool, problem in chain.from_iterable(decision.misfits.values()):
        problems.setdefault(tool, set()).add(problem)
    for tool, found in problems.items():
        swap = _SWAP.fullmatch("; ".join(sorted(found)))
        if swap and (tool, swap[1]) not in _renamed_arguments(state, decision):
            command = cases.invocation.quoted("rename-argument", tool, *swap.groups())
            yield f"If {code(swap[1])} was renamed to {code(swap[2])}, run {command}."


def old_keys(state: State, cases: Cases, decision: Decision) -> Iterator[str]:
    for old in decision.keys("returned"):
        new = state.successor(old)
        if new and new not in decision.renamed:
            yield (
                f"{code(old)} was renamed to {code(new)}, and is back in the suite beside it. If "
                f"they are one scenario, keep its edits under {code(new)} and run "
                f"{cases.invocation.quoted('rename-key', old, new, flags=['--link'])}."
            )


def _renamed_arguments(state: State, decision: Decision) -> dict[tuple[str, str], str]:
    """Each tool and old argument with its present name, unless the tool takes the old one too."""
    renames: Sequence[Rename] = (*state.history.renames, *decision.plan.changes.renames)
    found: dict[tuple[str, str], str] = {}
    for index, (kind, tool, old, new) in enumerate(renames):
        if kind == "argument" and tool:
            tool = present_name(renames[index:], tool)
            found |= {was: new for was, now in found.items() if (was[0], now) == (tool, old)}
            found[tool, old] = new
            found.pop((tool, new), None)
    return {was: new for was, new in found.items() if not state.tools.takes(*was)}


def _suspects(state: State, decision: Decision) -> Iterator[Scenario]:
    """Yield the scenarios to search for old arguments. The rest were searched earlier."""
    touched = {entry.subject.key for entry in decision.entries}
    for key, scenario in decision.live.items():
        if key in touched or key in decision.misfits or not state.history.has_judged_misfits:
            yield scenario
    yield from (failure.scenario for _, failure, _ in decision.failed if failure.scenario)
