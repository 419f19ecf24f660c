"""Each scenario of a suite with its whole past, followed through the links between its keys."""

from collections import defaultdict
from typing import Any

from scenario_ledger.reports.model import DatedLink, Life, Step
from scenario_ledger.reports.past import Past
from scenario_ledger.store.lineage import SuiteKey


def lives(suite: str, scenarios: list[dict[str, Any]], past: Past) -> list[Life]:
    """`scenarios` are rows of that view. A renamed key's life is told under its new key."""
    leading: dict[str, list[DatedLink]] = defaultdict(list)
    leaving: dict[str, DatedLink] = {}
    continued = set()
    for link in past.lineage.links:
        told = DatedLink(
            **link.new._asdict(),
            old_suite=link.old.suite,
            old_key=link.old.key,
            version=link.version,
            recorded_at=past.headings[link.new.suite, link.version].recorded_at,
        )
        path = past.lineage.onward(*link.new, link.moment)
        here = [it.key for it in path if it.suite == suite]
        if here:
            leading[here[-1]].append(told)
        if link.old.suite == suite and link.until is None:
            if not here:
                leaving[link.old.key] = told
            elif here[-1] != link.old.key:
                continued.add(link.old.key)
    found = []
    for row in scenarios:
        key, gone = row["key"], row["state"] == "removed"
        if not (gone and key in continued):
            links = leading.get(key, [])
            onward = [leaving[key]] if gone and key in leaving else []
            steps = _steps(SuiteKey(suite, key), links, past)
            found.append(Life(**row, steps=steps, links=[*links, *onward], moved=bool(onward)))
    return found


def _steps(present: SuiteKey, links: list[DatedLink], past: Past) -> list[Step]:
    """What an old key did after it returned belongs to another scenario."""
    steps = {step.seq: step for step in past.steps[present]}
    for link in links:
        linked = past.headings[link.suite, link.version].seq
        for step in past.steps[link.old_suite, link.old_key]:
            if step.kind == "returned" and past.headings[step.suite, step.version].seq > linked:
                break
            steps[step.seq] = step
    return [steps[seq] for seq in sorted(steps)]
