"""The entries for what a commit did to a suite. They say what happened, not what should have."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from scenario_ledger.model import (
    Capabilities,
    Content,
    Entry,
    Needs,
    Record,
    Scenario,
    merge_needs,
    needs_of,
)
from scenario_ledger.rules.decide import removal_reason
from scenario_ledger.rules.links import renamed_reason
from scenario_ledger.wording import drop_reason, listed

REUSED = "its key was given to a different scenario"

_SAME_SCENARIO = 0.5  # the share of words that an edit leaves, at least
_VALUE_WORD = re.compile(r'"\w+"\s*:|(\w+)')  # fields' names say nothing about a scenario


class Evidence(NamedTuple):
    """What is known of the capabilities at one commit."""

    then: Capabilities | None  # None: history has no tool list yet
    missing: Needs
    today: Capabilities
    provided: frozenset[str]


def observe(
    scenarios: Mapping[str, Scenario],
    records: Mapping[str, Record],
    content_of: Callable[[Record], Content],
    evidence: Evidence,
    renamed: Mapping[str, str],
) -> Iterator[Entry]:
    """`renamed` has the new key of each one that was changed by hand."""
    for key, scenario in scenarios.items():
        if (record := records.get(key)) is None:
            yield Entry("added", scenario)
        elif record.state != "live":
            yield from _put_back(record, scenario, content_of(record))
        elif not record.describes(scenario):
            yield Entry("changed", scenario)
    for key, record in records.items():
        if key in renamed:
            yield Entry("removed", record, reason=renamed_reason(renamed[key]))
        elif record.state == "live" and key not in scenarios:
            yield _deleted(record, scenarios, evidence)


def _put_back(record: Record, scenario: Scenario, before: Content) -> Iterator[Entry]:
    if record.fingerprint != scenario.fingerprint and not _alike(before, scenario.content):
        if record.state == "dropped":
            yield Entry("removed", record, reason=REUSED)
        yield Entry("returned", scenario, reason=REUSED)
    elif record.state == "dropped":
        yield Entry("restore", scenario, Needs(), "someone put it back", proof="unchecked")
    else:
        yield Entry("returned", scenario)


def _deleted(record: Record, staying: Mapping[str, Scenario], evidence: Evidence) -> Entry:
    absent = (evidence.then or evidence.today).absent(record.needs)
    if evidence.then and (missing := absent & evidence.missing):
        return Entry("drop", record, missing, drop_reason(missing, None))
    # No list ever had these names. One that today's scenarios still use is the framework's.
    suspects = evidence.today.absent(absent)
    spared = merge_needs(s.needs for s in staying.values()) if evidence.then else Needs()
    inferred = needs_of(
        set(suspects.tools) - evidence.provided - set(spared.tools),
        set(suspects.sub_goals) - set(spared.sub_goals),
    )
    if not inferred:
        return Entry(
            "removed", record, reason=removal_reason(record.needs, evidence.then and absent)
        )
    names = listed([*inferred.tools, *inferred.sub_goals])
    reason = f"inferred: it was deleted, and it needs {names}, which the agent lacks today"
    return Entry("drop", record, inferred, reason)


def _alike(one: Content, other: Content) -> bool:
    mine, theirs = (set(_VALUE_WORD.findall(c.text.casefold())) for c in (one, other))
    return len(mine & theirs) >= _SAME_SCENARIO * len(mine | theirs)
