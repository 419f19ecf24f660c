"""What a rebuild lets pass but wants a person to look at."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from scenario_ledger.model import NotAScenario, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.lookalikes import Specimen, background, find_rewrites
from scenario_ledger.rules.misfits import Misfit
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import (
    code,
    count,
    did_you_mean,
    how_to_declare,
    listed,
    not_declared,
)

KEYS_TO_ACT_ON = 200  # how many a warning names, where someone must look at each


def emptied(state: State, cases: Cases, decision: Decision) -> Iterator[str]:
    drops = decision.of_kind("drop")
    if drops and not state.tools.present.tools:
        yield (
            "THE TOOL LIST IS EMPTY, so every scenario that needs a tool is dropped. "
            "A server that fails to connect can look like this. If the list is wrong, a rebuild "
            "with the right one restores them."
        )
    elif drops and not decision.live:
        yield (
            f"The drops leave no {'live ' * cases.keeps_dropped}scenario in {cases.label}, so a "
            "test run would pass with nothing tested, or refuse the suite."
        )


def failing_prover(decision: Decision) -> Iterator[str]:
    whys = [one.failure.why for one in decision.failed if one.failure.gate == "prover"]
    if len(whys) > 1 and len(set(whys)) == 1 and not decision.restored:
        yield (
            f"All {len(whys):,} proofs failed in the same way, so the fault may be the prover's "
            "own. If so, mend it and rebuild: every rebuild tries them again."
        )


def unknown_names(
    state: State, cases: Cases, decision: Decision, *, offer_drop: bool = True
) -> Iterator[str]:
    unknown = state.tools.unknown(decision.needs)
    if not unknown:
        return
    affected = set(filter(state.tools.unknown, {s.needs for s in decision.live.values()}))
    keys = [key for key, scenario in decision.live.items() if scenario.needs in affected]
    is_one_tool = len(unknown.tools) == 1 and not unknown.sub_goals
    typo = did_you_mean(unknown.tools[0], state.tools.present.tools) if is_one_tool else ""
    yield (
        f"{not_declared(unknown, harness=cases.harness)}, and no earlier version had such a "
        f"name, so nothing was dropped for it: {count(len(keys), 'scenario')} kept "
        f"({listed(keys)}).{typo} {how_to_declare(unknown, harness=cases.harness)}"
        + " If the framework supplies it, list it in `provided-tools`." * bool(unknown.tools)
        + " If it is really gone, --drop-unknown drops them." * offer_drop
    )


def forbidding_nothing(state: State, decision: Decision) -> Iterator[str]:
    if not (gone := {name for name in decision.needs.forbids if state.tools.gone(name)}):
        return
    keys = [key for key, one in decision.live.items() if not gone.isdisjoint(one.needs.forbids)]
    yield (
        f"The agent no longer has {listed(sorted(gone))}, so a check that forbids it guards "
        f"nothing in {count(len(keys), 'scenario')}: {listed(keys)}. If the tool was renamed, run "
        "`rename-tool`. If not, take the check out."
    )


def can_return(cases: Cases, decision: Decision, *, has_editor: bool) -> Iterator[str]:
    if keys := decision.can_return:
        way = f"To write them there, run {cases.invocation.quoted('restore', *keys[:50])}."
        yield (
            f"{count(len(keys), 'dropped scenario')} can come back, but {cases.label} no longer "
            f"holds {listed(keys)}. {way if has_editor else '`show` prints each, to paste in.'} "
            "To give one up, `discard` it."
        )


def unchecked(state: State, decision: Decision) -> Iterator[str]:
    if keys := [entry.subject.key for entry in decision.restored if entry.proof == "unchecked"]:
        yield (
            f"The arguments of {listed(keys)} are unchecked: their calls or their tools hold them "
            "in a form that is not read. A prover can vouch for such scenarios."
        )
    needed = decision.needs.tools
    if tools := [
        t for t in needed if t in state.tools.redefined and state.tools.has_unread_schema(t)
    ]:
        yield (
            f"The arguments of {listed(tools)} are defined in a form that is not read, or by a "
            "`$ref` that leads out of the schema, so calls to them are unchecked."
        )


def misfit_warnings(misfits: Mapping[str, list[Misfit]]) -> Iterator[str]:
    by_problem: dict[tuple[str, str], dict[str, None]] = {}
    for key, found in misfits.items():
        for _, tool, problem in found:
            by_problem.setdefault((tool, problem), {})[key] = None
    # A renamed argument is two problems of the same scenarios.
    by_keys: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for (tool, problem), having in by_problem.items():
        by_keys.setdefault((tool, tuple(having)), []).append(problem)
    for (tool, keys), problems in by_keys.items():
        yield (
            f"{code(tool)} {' and '.join(problems)}, which no longer fits "
            f"{count(len(keys), 'live scenario')}, kept for you to mend: "
            f"{listed(keys, KEYS_TO_ACT_ON)}."
        )


def rewrites(state: State, decision: Decision) -> dict[str, str]:
    """New keys that look like dropped scenarios rewritten, each with the old key."""
    linked = {*decision.renamed, *decision.renamed.values(), *decision.came_from}
    added = {e.subject.key: e.subject for e in decision.of_kind("added")}
    # One that has just been restored counts too: its rewrite is now a twin.
    gone: dict[str, Scenario | Record] = dict(state.dropped)
    gone |= {
        e.subject.key: e.subject for e in decision.of_kind("drop") if e.subject.key not in added
    }
    if linked:
        added = {key: subject for key, subject in added.items() if key not in linked}
        gone = {key: subject for key, subject in gone.items() if key not in linked}
    if not added or not gone:
        return {}
    others = [s for key, s in decision.live.items() if key not in added and key not in gone]
    groups = (added.values(), gone.values(), background(others))
    return find_rewrites(*(_specimens(state, group) for group in groups))


def rewrite_warning(cases: Cases, new: str, old: str) -> str:
    return (
        f"{code(new)} looks like the dropped scenario {code(old)} rewritten under a new key. "
        "To keep its run history, link the two with "
        f"{cases.invocation.quoted('rename-key', old, new, flags=['--link'])}, or give it "
        f"the key {code(old)} again and run {cases.invocation.quoted('restore', old)}."
    )


def _specimens(state: State, subjects: Iterable[Scenario | Record]) -> Iterator[Specimen]:
    for subject in subjects:
        with suppress(NotAScenario, ValueError):  # its restore says why, when it is tried
            content = state.content_of(subject)
            yield Specimen(subject.key, subject.name, subject.needs, json.loads(content.text))
