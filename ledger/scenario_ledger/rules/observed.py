"""Where a commit is judged otherwise than a rebuild: it has happened, so nothing can be refused."""

from collections.abc import Iterator
from contextlib import suppress

from scenario_ledger.likeness import is_same_case, texts_in
from scenario_ledger.model import (
    Capabilities,
    Entry,
    Json,
    Needs,
    NotAScenario,
    Record,
    Scenario,
    merge_needs,
    needs_of,
)
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.wording import listed

REUSED = "its key was given to a different scenario"


def put_back(state: State, cases: Cases, record: Record, scenario: Scenario) -> Iterator[Entry]:
    """A retired key is in the suite again."""
    old, new = _documents(state, cases, record, scenario)
    is_edited = record.fingerprint != scenario.fingerprint
    if is_edited and (not is_same_case(old, new) or is_replaced(state, cases, scenario)):
        if record.state == "dropped":
            yield Entry("removed", record, reason=REUSED)
        yield Entry("returned", scenario, reason=REUSED)
    elif record.state == "dropped":
        yield Entry("restore", scenario, Needs(), "someone put it back", proof="unchecked")
    else:
        yield Entry("returned", scenario)


def is_replaced(state: State, cases: Cases, scenario: Scenario) -> bool:
    """Whether a dropped key would come back as a different scenario, rather than an edited one."""
    record = state.dropped.get(scenario.key)
    if not record or record.needs == scenario.needs or state.tools.missing_of(scenario.needs):
        return False
    # Only sentences are compared: a short case would look new once its tools were changed.
    old, new = (
        [text for text in texts_in(document) if " " in text]
        for document in _documents(state, cases, record, scenario)
    )
    return bool(old and new) and not is_same_case(old, new)


def inferred_drop(state: State, cases: Cases, record: Record, today: Capabilities) -> Entry | None:
    """A deleted scenario needs what the agent lacks today, and no list shows that it had then."""
    tools = state.tools
    lacking = today._replace(provided=tools.provided).absent(record.needs)
    if tools.is_given:
        # No list ever had these names. One that the other scenarios still use is the framework's.
        lacking = tools.undeclared(lacking)
        spared = merge_needs(scenario.needs for scenario in cases.scenarios.values())
        lacking = needs_of(
            set(lacking.tools) - set(spared.used_tools),
            set(lacking.sub_goals) - set(spared.sub_goals),
        )
    if not lacking:
        return None
    names = listed([*lacking.tools, *lacking.sub_goals])
    reason = f"inferred: it was deleted, and it needs {names}, which the agent lacks today"
    return Entry("drop", record, lacking, reason)


def _documents(state: State, cases: Cases, record: Record, scenario: Scenario) -> list[Json]:
    """The recorded case and the present one. Both are empty if they cannot be compared."""
    with suppress(NotAScenario, ValueError):
        return [*map(cases.format.document, (state.history.content(record), scenario.content))]
    return [None, None]
