"""Keys that continue others: renamed by hand or by command, or moved between suites."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from scenario_ledger.errors import Refused
from scenario_ledger.model import Content, Entry, NotAScenario, Record, Scenario
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.situation import KeylessForm, Situation
from scenario_ledger.wording import code


def renamed_reason(new: str) -> str:
    return f"renamed to {code(new)}"


def changed_by_hand(
    arrived: Sequence[Scenario],
    deleted: Sequence[Record],
    content_of: Callable[[Record], Content],
    keyless_forms: Sequence[KeylessForm],
) -> dict[str, str]:
    """Map each deleted key to the new key whose scenario is otherwise the same."""
    shared = {one.needs for one in arrived} & {one.needs for one in deleted} if deleted else set()
    new = {one.key: one.content for one in arrived if one.needs in shared}
    old = {}
    for record in deleted:
        with suppress(NotAScenario):
            if record.needs in shared:
                old[record.key] = content_of(record)
    pairs: dict[str, str] = {}
    for form in keyless_forms:
        were, are = _grouped(old, form), _grouped(new, form)
        for text, keys in were.items():
            if len(keys) == 1 == len(are.get(text, ())):  # of several alike, none is certain
                pairs[keys[0]] = are[text][0]
                del old[keys[0]], new[are[text][0]]
    return pairs


def give_new_keys(situation: Situation, decision: Decision) -> Decision:
    """Retire each key that is to be renamed, and let its scenario go on under the new one."""
    if not situation.new_keys:
        return decision
    entries, live = list(decision.entries), dict(decision.live)
    latest: dict[str, Scenario | Record] = {**situation.records, **_subjects(entries)}
    for old, new in situation.new_keys.items():
        subject = live.pop(old, None) or latest[old]
        scenario = _under_key(situation, situation.content_of(subject), new)
        if old in decision.live:
            live[new], still_dropped = scenario, []
        else:
            still_dropped = [
                e._replace(subject=scenario) for e in _entries_of_drop(situation, decision, old)
            ]
        removal = Entry("removed", subject, reason=renamed_reason(new))
        entries += [removal, Entry("added", scenario), *still_dropped]
    renamed = {**decision.renamed, **situation.new_keys}
    return replace(decision, entries=entries, live=live, renamed=renamed)


def _under_key(situation: Situation, content: Content, key: str) -> Scenario:
    try:
        scenario = situation.refit(key, situation.place.rename_key(content, key))
        if scenario.key != key:
            raise NotAScenario(f"it would read as {code(scenario.key)}")
    except NotAScenario as error:
        why = f"The scenario cannot take the key {code(key)}: {error}. Nothing was written."
        raise Refused("cannot_rename", why) from error
    return scenario


def _entries_of_drop(situation: Situation, decision: Decision, key: str) -> list[Entry]:
    """Return a dropped key's drop and any failed restore, for its new key to repeat."""
    drops = [entry for entry in decision.of_kind("drop") if entry.subject.key == key]
    if drops:
        return drops
    record, retired = situation.records[key], situation.retirements[key]
    return [Entry("drop", record, retired.missing, retired.reason)] + [
        Entry("restore_failed", record, stopped.missing, stopped.why, gate=stopped.gate)
        for failed, stopped, _ in decision.failures
        if failed == key
    ]


def _subjects(entries: Iterable[Entry]) -> dict[str, Scenario | Record]:
    return {entry.subject.key: entry.subject for entry in entries}


def _grouped(contents: Mapping[str, Content], form: KeylessForm) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for key, content in contents.items():
        with suppress(NotAScenario):
            groups[form(content)].append(key)
    return groups
