"""The last step of a rebuild: append the version, write the suite, append the receipt."""

from typing import NamedTuple

from scenario_ledger.errors import Refused
from scenario_ledger.model import Link
from scenario_ledger.plan import Changes, Sightings
from scenario_ledger.rebuilding.read import ConcurrentRebuild, Inputs
from scenario_ledger.rebuilding.sightings import written_differently
from scenario_ledger.rules.decision import Decision
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store.append import append, append_receipt, append_sightings, append_write_plan
from scenario_ledger.store.connection import Store
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.suites import suite_heads
from scenario_ledger.suites.places.base import SuiteEditor
from scenario_ledger.wording import code


class Committed(NamedTuple):
    began_ledger: bool  # of several first rebuilds, only one does
    warnings: list[str]


def commit(inputs: Inputs, decision: Decision) -> Committed:
    editor, sightings = editor_for(inputs, decision), sightings_of(inputs, decision)
    has_writing = inputs.unwritten or (editor and (decision.retired_in_suite or editor.leftovers()))
    if not (decision.is_new or sightings or has_writing):
        return Committed(False, [])
    name, ledger = inputs.reader.suite, inputs.reader.store.path
    with Store.for_writing(ledger, create=True) as store:
        reader = SuiteReader(store, name)

        def write_suite(version: int | None) -> None:
            if editor:
                editor.write(decision.suite)
            if version:
                append_receipt(store, name, version)

        with store.writing():
            heads = suite_heads(store)
            if (heads.get(name), reader.unwritten()) != (inputs.head, inputs.unwritten):
                raise ConcurrentRebuild(ledger, name)
            warnings = [
                f"{path} is left from an earlier write, and could not be removed. Delete it."
                for path in (editor.tidy() if editor else ())
            ]
            if decision.is_new:
                inputs.place.require_unchanged()
            record(store, decision, sightings)
            if decision.is_new:
                append_write_plan(store, name, decision.plan.version, _replaced(inputs, decision))
            if not (decision.is_new and editor):
                write_suite(plan.version if (plan := reader.unwritten()) else None)
        if decision.is_new and editor:
            # From here on a kill loses nothing: the next rebuild finds a plan with no receipt.
            with store.writing():
                plan = reader.unwritten()
                if plan and plan.version == decision.plan.version:  # else another has finished it
                    write_suite(plan.version)
    return Committed(not heads, [*warnings, *store.warnings])


def record(store: Store, decision: Decision, sightings: Sightings) -> None:
    """The ledger's part of a decision. Call it inside `Store.writing`."""
    plan = decision.plan
    append_sightings(store, plan.suite, plan.version - 1, sightings)
    if decision.is_new:
        append(store, plan)
    # A link belongs to the suite that gained the case, so each of those gets a version too.
    for suite in dict.fromkeys(decision.went_to.values()):
        before = SuiteReader(store, suite).recorded()
        links = [Link(key, plan.suite, key) for key, to in decision.went_to.items() if to == suite]
        metadata = plan.metadata._replace(
            action="rename", path=before.path, layout=before.layout, agent_version=None
        )
        append(store, make_plan(before, metadata, Changes(links=links)))


def sightings_of(inputs: Inputs, decision: Decision) -> Sightings:
    """A dropped case that is about to be taken out again is seen too, or its comments are lost."""
    records, entered = inputs.state.records, {entry.subject.key for entry in decision.entries}
    seen = [one for key, one in decision.live.items() if key not in entered]
    for key, one in decision.retired_in_suite.items():
        if key not in entered and records[key].describes(one):
            seen.append(one)
    return written_differently(inputs.reader, records, seen)


def editor_for(inputs: Inputs, decision: Decision) -> SuiteEditor | None:
    """None if the suite is to be left alone. Raises `Refused` if it must change, and cannot."""
    place = inputs.place
    if not inputs.cases.keeps_dropped:
        return place.editor
    held = {one.content[:2]: key for key, one in place.scenarios.items()}
    due = {one.content[:2]: one.key for one in decision.suite}
    edited = [key for content, key in (due | held).items() if (content in due) != (content in held)]
    if place.editor:
        # A rename may change only the text around the cases.
        is_asked_to = edited or decision.plan.metadata.action != "rebuild" or inputs.replayed
        return place.editor if is_asked_to else None
    if edited:
        key = next((key for key in edited if key in place.scenarios), edited[0])
        at = place.locate(key) if key in place.scenarios else None
        raise Refused(
            "suite_read_only",
            f"{code(key)} would have to be edited in {f'{at[0]}:{at[1]}' if at else place.label}, "
            f"which is only read: {place.why_read_only}.",
            "Make the change by hand, and rebuild. `show` prints what the ledger holds.",
            untouched=True,
        )
    return None


def _replaced(inputs: Inputs, decision: Decision) -> dict[str, str | None]:
    """Each key that the write changes, with the fingerprint that it has in the suite until then."""
    found, due = inputs.place.scenarios, {scenario.key: scenario for scenario in decision.suite}
    known = inputs.state.records.keys() | decision.plan.new_numbers.keys()
    return {key: None for key in due if key not in found} | {
        key: one.fingerprint for key, one in found.items() if due.get(key) != one and key in known
    }
