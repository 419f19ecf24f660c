"""What a rebuild lets pass but wants a person to look at."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from scenario_ledger.model import NotAScenario, Record, Scenario, merge_needs
from scenario_ledger.rules.arguments import Signature
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.gates import Misfit, except_known, find_misfits
from scenario_ledger.rules.lookalikes import Specimen, find_rewrites
from scenario_ledger.rules.situation import Situation
from scenario_ledger.wording import (
    code,
    count,
    how_to_declare,
    key_command,
    listed,
    not_declared,
)

_BACKGROUND = 500


def unknown_names(situation: Situation, decision: Decision) -> Iterator[str]:
    sharing = Counter(scenario.needs for scenario in decision.live.values())
    absent = situation.capabilities.absent
    if unknown := absent(merge_needs(sharing)):
        affected = sum(number for needs, number in sharing.items() if absent(needs))
        lack = not_declared(unknown, harness=situation.harness)
        yield (
            f"{lack}, and no earlier version had such a name, so nothing was "
            f"dropped for it: {count(affected, 'scenario')} kept. "
            f"{how_to_declare(unknown, harness=situation.harness)} If it is really gone, "
            "--drop-unknown drops them."
        )


def live_misfits(
    situation: Situation, decision: Decision, before: Mapping[str, Signature]
) -> dict[str, list[Misfit]]:
    """Live scenarios that the tools' new definitions no longer fit. `before` has the old ones."""
    now = {tool: situation.signatures[tool] for tool in before}
    now = {tool: signature for tool, signature in now.items() if signature != before[tool]}
    restored = {entry.subject.key for entry in decision.restored}
    found = {}
    for key, scenario in decision.live.items() if now else ():
        if key not in restored and not now.keys().isdisjoint(scenario.needs.tools):
            calls = situation.place.calls(scenario.content)
            if misfits := find_misfits(calls, now):
                found[key] = except_known(misfits, find_misfits(calls, dict(before)))
    return {key: misfits for key, misfits in found.items() if misfits}


def misfit_warnings(misfits: Mapping[str, list[Misfit]]) -> Iterator[str]:
    by_problem: dict[tuple[str, str], dict[str, None]] = {}
    for key, found in misfits.items():
        for _, tool, problem in found:
            by_problem.setdefault((tool, problem), {})[key] = None
    for (tool, problem), keys in by_problem.items():
        yield (
            f"{code(tool)} {problem}, which no longer fits {count(len(keys), 'live scenario')}, "
            f"kept for you to mend: {listed(list(keys))}."
        )


def rewrites(situation: Situation, decision: Decision) -> dict[str, str]:
    """New keys that look like dropped scenarios rewritten, each with the old key."""
    added = {entry.subject.key: entry.subject for entry in decision.of_kind("added")}
    # One that has just been restored counts too: its rewrite is now a twin.
    gone: dict[str, Scenario | Record] = {
        key: record for key, record in situation.records.items() if record.state == "dropped"
    }
    gone |= {
        e.subject.key: e.subject for e in decision.of_kind("drop") if e.subject.key not in added
    }
    if not added or not gone:
        return {}
    others = [s for key, s in decision.live.items() if key not in added and key not in gone]
    background = others[:: 1 + len(others) // _BACKGROUND]
    return find_rewrites(
        *(_specimens(situation, group) for group in (added.values(), gone.values(), background))
    )


def rewrite_warning(situation: Situation, new: str, old: str) -> str:
    return (
        f"{code(new)} looks like the dropped scenario {code(old)} rewritten under a new key. "
        f"To keep its run history, give it the key {code(old)} again and run "
        f"{key_command('restore', situation.label, old)}."
    )


def _specimens(situation: Situation, subjects: Iterable[Scenario | Record]) -> Iterator[Specimen]:
    for subject in subjects:
        with suppress(NotAScenario, ValueError):  # its restore says why, when it is tried
            at_hand = isinstance(subject, Scenario) and subject.content
            content = at_hand or situation.past.content(situation.records[subject.key])
            yield Specimen(subject.key, subject.name, subject.needs, json.loads(content.text))
