"""The last step of a rebuild: append the version, write the suite, append the receipt."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scenario_ledger.model import Link, Needs, merge_needs
from scenario_ledger.rebuilding.capabilities import newly_missing
from scenario_ledger.rebuilding.read import Overtaken, Survey
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.misfits import why_of
from scenario_ledger.rules.ordering import arrange, to_runs
from scenario_ledger.store.append import (
    Draft,
    Heading,
    append_receipt,
    append_write_plan,
    suite_digest,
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
    records = survey.situation.records
    added = (entry.subject.key for entry in decision.of_kind("added"))
    new_numbers = {key: number for number, key in enumerate(added, len(records) + 1)}
    numbers = {key: record.number for key, record in records.items()} | new_numbers
    order = _order(survey, decision, numbers)
    live = {numbers[key]: scenario for key, scenario in decision.live.items()}
    suite = [live[number] for number in order if number in live]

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
                version = _append(store, survey, decision, new_numbers, order)
        if not appending:
            return Committed(False, [*warnings, *store.warnings])
        # From here on a kill loses nothing: the next rebuild finds a plan with no receipt.
        with store.writing():
            plan = reader.unwritten()
            if plan and plan.version == version:  # else another process has finished it for us
                survey.place.write(suite)
                append_receipt(store, survey.name, version)
    return Committed(not heads, [*warnings, *store.warnings])


def _order(survey: Survey, decision: Decision, numbers: dict[str, int]) -> list[int]:
    taken_out = set(decision.taken_out)  # these keep their old places, wherever they were pasted
    present = [
        numbers[key] for key in survey.place.scenarios if key in numbers and key not in taken_out
    ]
    joining = sorted({numbers[key] for key in (*decision.live, *survey.situation.scenarios)})
    return arrange(_with_new_keys(survey.ordering, decision, numbers), present, joining)


def _with_new_keys(
    ordering: Sequence[int], decision: Decision, numbers: dict[str, int]
) -> Iterator[int]:
    """A new key takes the place of the one that it continues."""
    placed = set(ordering)
    heirs = {numbers[old]: numbers[new] for old, new in decision.renamed.items()}
    for number in (*ordering, *sorted(heirs.keys() - placed)):
        yield number
        if number in heirs and heirs[number] not in placed:
            yield heirs[number]


def _misfit_changes(survey: Survey, decision: Decision) -> dict[str, str | None]:
    recorded = survey.past.misfits
    whys: dict[str, str | None] = {key: None for key in recorded if key in decision.live}
    whys |= {key: why_of(misfits) for key, misfits in decision.misfits.items()}
    return {key: why for key, why in whys.items() if recorded.get(key) != why}


def _append(
    store: Store, survey: Survey, decision: Decision, new_numbers: dict[str, int], order: list[int]
) -> int:
    situation = survey.situation
    listed = merge_needs(entry.missing or Needs() for entry in decision.of_kind("drop"))
    absent = situation.capabilities.absent(listed)
    draft = Draft(store, survey.name)
    for change in (
        *survey.changes,
        *newly_missing(absent, situation.missing),
    ):
        draft.add_capability(*change)
    draft.add_keys(new_numbers)
    draft.add_entries(decision.entries)
    draft.add_links(Link(new, survey.name, old) for old, new in decision.renamed.items())
    draft.add_links(Link(key, suite, key) for key, suite in decision.came_from.items())
    draft.add_renames(situation.renames)
    draft.add_misfits(_misfit_changes(survey, decision))
    fingerprints = {key: scenario.fingerprint for key, scenario in decision.live.items()}
    draft.seal(
        Heading(
            action=survey.action,
            agent_version=situation.agent_version,
            author=survey.options.get("author"),
            path=survey.path,
            layout=survey.place.layout,
            ordering=to_runs(order),
            digest=suite_digest(fingerprints),
            capabilities_digest=survey.capabilities_digest,
        )
    )
    found = survey.place.scenarios
    replaces: dict[str, str | None] = {key: None for key in decision.live if key not in found}
    replaces |= {
        key: scenario.fingerprint
        for key, scenario in found.items()
        if decision.live.get(key) != scenario and (key in situation.records or key in new_numbers)
    }
    append_write_plan(store, survey.name, draft.version, replaces)
    _link_moves(store, survey, decision)
    return draft.version


def _link_moves(store: Store, survey: Survey, decision: Decision) -> None:
    """A link belongs to the suite that gained the case, so each of those gets a version too."""
    for suite in dict.fromkeys(decision.went_to.values()):
        head, draft = suite_heads(store)[suite], Draft(store, suite)
        moved = (key for key, target in decision.went_to.items() if target == suite)
        draft.add_links(Link(key, survey.name, key) for key in moved)
        ordering = SuiteReader(store, suite).ordering(head.ordering)
        draft.seal(Heading.following(head, ordering, "rename", survey.options.get("author")))
