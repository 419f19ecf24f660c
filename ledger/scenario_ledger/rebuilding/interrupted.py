"""Finishing, in memory, what an interrupted rebuild committed but may not have written."""

from scenario_ledger.errors import Refused
from scenario_ledger.model import Scenario
from scenario_ledger.rules.state import Cases, State
from scenario_ledger.store.reader import WritePlan
from scenario_ledger.wording import code


def as_if_written(
    plan: WritePlan, state: State, cases: Cases
) -> tuple[dict[str, Scenario], list[str]]:
    """The suite once the plan is written, and the keys that this changes. Later edits stand."""
    scenarios, replayed = dict(cases.scenarios), []
    for key, replaced in plan.replaces.items():
        found = scenarios.get(key)
        untouched = found is None or found.fingerprint == replaced
        if untouched and (due := _as_recorded(key, state, cases)) != found:
            replayed.append(key)
            if due is None:
                del scenarios[key]
            else:
                scenarios[key] = due
    _refuse_names_taken_meanwhile(replayed, cases, scenarios)
    return scenarios, replayed


def _as_recorded(key: str, state: State, cases: Cases) -> Scenario | None:
    record = state.records.get(key)
    if record is None or not (
        record.state == "live" or (cases.keeps_dropped and key in state.dropped)
    ):
        return None
    return cases.format.fit(state.history.content(record), state.tools.present.sub_goals, key)


def _refuse_names_taken_meanwhile(
    replayed: list[str], found: Cases, scenarios: dict[str, Scenario]
) -> None:
    """A replayed restore passed the name gate, but against the suite as it was then."""
    names_of = found.format.unique_names
    claimed: dict[str, Scenario] = {}
    for key in scenarios.keys() & replayed:
        held = names_of(found.scenarios[key]) if key in found.scenarios else set()
        claimed |= dict.fromkeys(names_of(scenarios[key]) - held, scenarios[key])
    for other in scenarios.values() if claimed else ():
        for name in names_of(other) & claimed.keys():
            if (due := claimed[name]).key != other.key:
                raise Refused(
                    "scenario_name_taken",
                    f"An interrupted rebuild has yet to write {code(due.key)} to {found.label}, "
                    f"and {code(other.key)} has taken its name, {code(due.name)}.",
                    f"Rename {code(other.key)}, and its folder if it has one.",
                    untouched=True,
                )
