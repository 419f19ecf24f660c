"""The last step of a rebuild: append the version, write the suite, append the receipt."""

from typing import NamedTuple

from scenario_ledger.model import Link
from scenario_ledger.plan import Changes, Plan, VersionMetadata
from scenario_ledger.rebuilding.read import Overtaken, Survey
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.misfits import why_of
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store.append import (
    append,
    append_receipt,
    append_write_plan,
)
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import suite_heads


def is_new(survey: Survey, decision: Decision) -> bool:
    """Whether there is anything to append."""
    head, stated = survey.head, survey.situation.agent_version
    agents = [past.agent_version for past in survey.past.versions.values() if past.agent_version]
    return bool(
        decision.entries
        or survey.changes
        or decision.renamed
        or survey.situation.renames
        or _misfit_changes(survey, decision)
        or head is None
        or survey.recorded is None
        or (head.path, head.layout) != (survey.path, survey.place.layout)
        or (stated and [stated] != agents[-1:])
    )


class Committed(NamedTuple):
    began_ledger: bool  # of several first rebuilds, only one does
    warnings: list[str]


def commit(survey: Survey, decision: Decision) -> Committed:
    appending = is_new(survey, decision)
    if not (appending or survey.unwritten or decision.taken_out or survey.place.leftovers()):
        return Committed(False, [])
    planned = _plan(survey, decision)
    suite = [decision.live[key] for key in planned.order if key in decision.live]

    with Store.for_writing(survey.ledger, create=True) as store:
        reader = SuiteReader(store, survey.name)
        with store.writing():
            heads = suite_heads(store)
            if (heads.get(survey.name), reader.unwritten()) != (survey.head, survey.unwritten):
                raise Overtaken(survey.ledger, survey.name)
            warnings = [
                f"{path} is left from an earlier write, and could not be removed. Delete it."
                for path in survey.place.tidy()
            ]
            if not appending:
                survey.place.write(suite)
                if survey.unwritten:
                    append_receipt(store, survey.name, survey.unwritten.version)
            else:
                survey.place.require_unchanged()
                version = _append(store, survey, decision, planned)
        if not appending:
            return Committed(False, [*warnings, *store.warnings])
        # From here on a kill loses nothing: the next rebuild finds a plan with no receipt.
        with store.writing():
            plan = reader.unwritten()
            if plan and plan.version == version:  # else another process has finished it for us
                survey.place.write(suite)
                append_receipt(store, survey.name, version)
    return Committed(not heads, [*warnings, *store.warnings])


def _plan(survey: Survey, decision: Decision) -> Plan:
    situation, taken_out = survey.situation, set(decision.taken_out)
    links = [Link(new, survey.name, old) for old, new in decision.renamed.items()]
    links += (Link(key, suite, key) for key, suite in decision.came_from.items())
    misfits = _misfit_changes(survey, decision)
    changes = Changes(decision.entries, survey.changes, links, situation.renames, misfits)
    metadata = VersionMetadata(
        survey.action,
        survey.options.get("author"),
        survey.path,
        survey.place.layout,
        situation.agent_version,
    )
    in_order = (key for key in survey.place.scenarios if key not in taken_out)
    return make_plan(survey.before, metadata, changes, in_order)


def _misfit_changes(survey: Survey, decision: Decision) -> dict[str, str | None]:
    recorded = survey.past.misfits
    whys: dict[str, str | None] = {key: None for key in recorded if key in decision.live}
    whys |= {key: why_of(misfits) for key, misfits in decision.misfits.items()}
    return {key: why for key, why in whys.items() if recorded.get(key) != why}


def _append(store: Store, survey: Survey, decision: Decision, plan: Plan) -> int:
    situation, new_numbers = survey.situation, plan.new_numbers
    append(store, plan)
    found = survey.place.scenarios
    replaces: dict[str, str | None] = {key: None for key in decision.live if key not in found}
    replaces |= {
        key: scenario.fingerprint
        for key, scenario in found.items()
        if decision.live.get(key) != scenario and (key in situation.records or key in new_numbers)
    }
    append_write_plan(store, survey.name, plan.version, replaces)
    _link_moves(store, survey, decision)
    return plan.version


def _link_moves(store: Store, survey: Survey, decision: Decision) -> None:
    """A link belongs to the suite that gained the case, so each of those gets a version too."""
    for suite in dict.fromkeys(decision.went_to.values()):
        before = SuiteReader(store, suite).recorded()
        links = [Link(key, survey.name, key) for key, to in decision.went_to.items() if to == suite]
        metadata = VersionMetadata(
            "rename", survey.options.get("author"), before.path, before.layout
        )
        append(store, make_plan(before, metadata, Changes(links=links)))
