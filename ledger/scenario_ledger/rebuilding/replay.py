"""Finishing, in memory, what an interrupted rebuild committed but may not have written."""

from dataclasses import replace

from scenario_ledger.errors import Refused
from scenario_ledger.model import Scenario
from scenario_ledger.rules.situation import Situation
from scenario_ledger.store.reader import WritePlan
from scenario_ledger.wording import code


def replay(plan: WritePlan | None, situation: Situation) -> tuple[Situation, list[str]]:
    """The situation once the plan is written, and the keys that this changes. Later edits stand."""
    if plan is None:
        return situation, []
    scenarios, replayed = dict(situation.scenarios), []
    for key, replaced in plan.replaces.items():
        found = scenarios.get(key)
        untouched = found is None or found.fingerprint == replaced
        if untouched and (due := _as_recorded(key, situation)) != found:
            replayed.append(key)
            if due is None:
                del scenarios[key]
            else:
                scenarios[key] = due
    _refuse_names_taken_meanwhile(replayed, situation, scenarios)
    return replace(situation, scenarios=scenarios), replayed


def _as_recorded(key: str, situation: Situation) -> Scenario | None:
    record = situation.records.get(key)
    if record is None or record.state != "live":
        return None
    return situation.fit(key, situation.past.content(record))


def _refuse_names_taken_meanwhile(
    replayed: list[str], found: Situation, scenarios: dict[str, Scenario]
) -> None:
    """A replayed restore passed the name gate, but against the suite as it was then."""
    claimed: dict[str, Scenario] = {}
    for key in scenarios.keys() & replayed:
        held = found.place.slots(found.scenarios[key]) if key in found.scenarios else set()
        claimed |= dict.fromkeys(found.place.slots(scenarios[key]) - held, scenarios[key])
    for other in scenarios.values() if claimed else ():
        for slot in found.place.slots(other) & claimed.keys():
            if (due := claimed[slot]).key != other.key:
                raise Refused(
                    "scenario_name_taken",
                    f"An interrupted rebuild has yet to write {code(due.key)} to {found.label}, "
                    f"and {code(other.key)} has taken its name, {code(due.name)}. Nothing was "
                    f"written. Rename {code(other.key)}, and its folder if it has one.",
                )
