"""The last step of a rebuild: append the version, write the suite, append the receipt."""

from scenario_ledger.model import Action, Needs, canonical_json, merge_needs, sha256
from scenario_ledger.operations.capabilities import newly_missing
from scenario_ledger.operations.survey import Overtaken, Survey
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.ordering import arrange, to_runs
from scenario_ledger.store.append import Draft, Heading, append_receipt, append_write_plan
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
        or head is None
        or survey.recorded is None
        or (head.path, head.layout) != (survey.path, survey.container.layout)
        or (stated and [stated] != agents[-1:])
    )


def commit(survey: Survey, decision: Decision) -> bool:
    """Returns whether this began the ledger, which of several first rebuilds only one does."""
    appending = is_new(survey, decision)
    if not (appending or survey.unwritten or decision.taken_out):
        return False
    records = survey.situation.records
    added = (entry.subject.key for entry in decision.of_kind("added"))
    new_numbers = {key: number for number, key in enumerate(added, len(records) + 1)}
    numbers = {key: record.number for key, record in records.items()} | new_numbers
    order = _order(survey, decision, numbers)
    live = {numbers[key]: scenario for key, scenario in decision.live.items()}
    suite = [live[number] for number in order if number in live]

    with Store.open(survey.ledger, create=True) as store:
        reader = SuiteReader(store, survey.name)
        with store.writing():
            heads = suite_heads(store)
            if (heads.get(survey.name), reader.unwritten()) != (survey.head, survey.unwritten):
                raise Overtaken(survey.ledger, survey.name)
            if not appending:
                survey.container.write(suite)
                if survey.unwritten:
                    append_receipt(store, survey.name, survey.unwritten.version)
                return False
            survey.container.require_unchanged()
            version = _append(store, survey, decision, new_numbers, order)
        # From here on a kill loses nothing: the next rebuild finds a plan with no receipt.
        with store.writing():
            plan = reader.unwritten()
            if plan and plan.version == version:  # else another process has finished it for us
                survey.container.write(suite)
                append_receipt(store, survey.name, version)
    return not heads


def _order(survey: Survey, decision: Decision, numbers: dict[str, int]) -> list[int]:
    taken_out = set(decision.taken_out)  # where these were pasted says nothing of their place
    present = [
        numbers[key]
        for key in survey.container.scenarios
        if key in numbers and key not in taken_out
    ]
    joining = sorted({numbers[key] for key in (*decision.live, *survey.situation.scenarios)})
    return arrange(survey.ordering, present, joining)


def _append(
    store: Store, survey: Survey, decision: Decision, new_numbers: dict[str, int], order: list[int]
) -> int:
    situation = survey.situation
    listed = merge_needs(entry.missing or Needs() for entry in decision.of_kind("drop"))
    draft = Draft(store, survey.name)
    for change in (*survey.changes, *newly_missing(listed, situation.missing)):
        draft.add_capability(*change)
    draft.add_keys(new_numbers)
    draft.add_entries(decision.entries)
    action: Action = "restore" if situation.by_hand else "rebuild"
    fingerprints = {key: scenario.fingerprint for key, scenario in decision.live.items()}
    draft.seal(
        Heading(
            action=action,
            agent_version=situation.agent_version,
            author=survey.options.get("author"),
            path=survey.path,
            layout=survey.container.layout,
            ordering=to_runs(order),
            digest=suite_digest(fingerprints),
            capabilities_digest=survey.capabilities_digest,
        )
    )
    found = survey.container.scenarios
    replaces: dict[str, str | None] = {key: None for key in decision.live if key not in found}
    replaces |= {
        key: scenario.fingerprint
        for key, scenario in found.items()
        if decision.live.get(key) != scenario and (key in situation.records or key in new_numbers)
    }
    append_write_plan(store, survey.name, draft.version, replaces)
    return draft.version


def suite_digest(fingerprints: dict[str, str]) -> str:
    return sha256(canonical_json(fingerprints))
