"""Finishing, in memory, what an interrupted rebuild committed but may not have written."""

from scenario_ledger.errors import Refused
from scenario_ledger.formats.container import Container
from scenario_ledger.model import Scenario
from scenario_ledger.rules.situation import Situation
from scenario_ledger.store.reader import WritePlan
from scenario_ledger.wording import code


def replay(plan: WritePlan | None, suite: Container, situation: Situation) -> list[str]:
    """Bring the situation's scenarios up to the plan, and return those keys. Later edits stand."""
    scenarios, replayed = situation.scenarios, []
    for key, replaced in plan.replaces.items() if plan else ():
        found = scenarios.get(key)
        untouched = found is None or found.fingerprint == replaced
        if untouched and (due := _as_recorded(key, situation)) != found:
            replayed.append(key)
            if due is None:
                del scenarios[key]
            else:
                scenarios[key] = due
    _refuse_names_taken_meanwhile(replayed, suite, scenarios)
    return replayed


def _as_recorded(key: str, situation: Situation) -> Scenario | None:
    record = situation.records.get(key)
    if record is None or record.state != "live":
        return None
    return situation.format.place(situation.past.content(record), situation.capabilities.sub_goals)


def _refuse_names_taken_meanwhile(
    replayed: list[str], suite: Container, scenarios: dict[str, Scenario]
) -> None:
    """A replayed restore passed the name gate, but against the suite as it was then."""
    claimed: dict[str, Scenario] = {}
    for key in scenarios.keys() & replayed:
        held = suite.slots(suite.scenarios[key]) if key in suite.scenarios else set()
        claimed |= dict.fromkeys(suite.slots(scenarios[key]) - held, scenarios[key])
    for other in scenarios.values() if claimed else ():
        for slot in suite.slots(other) & claimed.keys():
            if (due := claimed[slot]).key != other.key:
                raise Refused(
                    "scenario_name_taken",
                    f"An interrupted rebuild has yet to write {code(due.key)} to {suite.label}, "
                    f"and {code(other.key)} has taken its name, {code(due.name)}. Nothing was "
                    f"written. Rename {code(other.key)}, and its folder if it has one.",
                )
