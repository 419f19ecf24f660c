"""Moving drops in from the harness's dropped.json, and out to it."""

import json
import os
from pathlib import Path

from scenario_ledger.audit.outputs import refuse_as_output
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import refuse_to_replace, replace_file, writing
from scenario_ledger.keys import derive_key, fold_key
from scenario_ledger.model import (
    Content,
    Entry,
    Needs,
    NotAScenario,
    Scenario,
    matching,
    merge_needs,
    needs_from_json,
    needs_of,
    sha256,
)
from scenario_ledger.plan import Changes, VersionMetadata
from scenario_ledger.rebuilding.identity import identify
from scenario_ledger.rebuilding.read import stored_suite
from scenario_ledger.results import ExportResult, ImportResult
from scenario_ledger.rules.plan import make_plan
from scenario_ledger.store import audits
from scenario_ledger.store.append import append
from scenario_ledger.store.connection import Store
from scenario_ledger.store.damage import require_truthful
from scenario_ledger.store.location import StrPath, find_ledger, location_warnings
from scenario_ledger.store.reader import SuiteReader
from scenario_ledger.store.snapshot import lags, read_ledger, write_ledger
from scenario_ledger.store.suites import WhichSuite, choose_suite, head_hash, suite_heads
from scenario_ledger.suites.dialects import scenarios
from scenario_ledger.suites.places.base import Place
from scenario_ledger.suites.places.memory import MemorySuite
from scenario_ledger.suites.scenario_folder import CODE_FIELDS, authored_files, with_code
from scenario_ledger.suites.suite import AnySuite, Suite, open_place
from scenario_ledger.transfer.dropped_json import DroppedRecord, Names, dump_dropped, read_dropped
from scenario_ledger.wording import code, drop_reason, listed


def import_dropped(
    file: StrPath,
    *,
    suite: AnySuite | None = None,
    ledger: StrPath | None = None,
    author: str | None = None,
) -> ImportResult:
    """Append one version that holds the drops of a dropped.json."""
    records, path = read_dropped(Path(file)), find_ledger(ledger, suite)
    if not (path.exists() or lags(path)):
        # A rehearsal, so that an import that fails or brings nothing creates no ledger.
        with Store.in_memory(path) as store, store.writing():
            rehearsed = _import(store, records, suite, author)
        if not rehearsed.imported:
            return rehearsed
    created = not path.exists()
    with write_ledger(path, create=True) as store:
        result = _import(store, records, suite, author)
    at_risk = location_warnings(path, ledger, None, dropping=True) if result.imported else ()
    warnings = list(dict.fromkeys([*store.warnings, *result.warnings, *at_risk]))
    return result.model_copy(update={"ledger_created": created, "warnings": warnings})


def export_dropped(
    file: StrPath, *, suite: WhichSuite | None = None, ledger: StrPath | None = None
) -> ExportResult:
    """Write a suite's drops as the harness's dropped.json. With none, the file is removed."""
    target, records, partial = Path(file), {}, []
    with read_ledger(find_ledger(ledger, suite)) as store:
        require_truthful(store)
        head = choose_suite(store, suite)
        reader = SuiteReader(store, head.suite)
        entries, waiting = reader.entries_at(head.version), reader.waiting_for()
        for row in audits.dropped_keys(store, head.suite):
            key = row["key"]
            with reader.trusting_content(key):
                content = reader.content_of(entries[key].digests)
                document = with_code(content)
            # What went missing after the drop must hold it back in its next ledger, too.
            missing = merge_needs([needs_from_json(row["missing"]), waiting.get(key, Needs())])
            if content.files:
                document |= {field: document.get(field, "") for field in CODE_FIELDS}
                if authored_files(content).keys() - CODE_FIELDS.values():
                    partial.append(key)
            records[key] = DroppedRecord(
                name=row["name"],
                capabilities=Names.of(needs_from_json(row["needs"])),
                missing=Names.of(missing),
                agent_version=row["agent_version"],
                reason=row["reason"],
                last_suite_version=entries[key].imported_from or f"v{row['version'] - 1}",
                content=document,
                restore_failed=row["restore_failed"],
            )
    with writing(target):
        refuse_to_replace(target)
        if target.is_file() and target.stat().st_size:
            read_dropped(target)  # never replace or delete a file that is something else
        refuse_as_output(target, store.path)
        if records:
            replace_file(target, [dump_dropped(records)])
        elif target.is_file():
            target.unlink()
    warning = f"dropped.json has no place for the other files of {listed(partial)}."
    return ExportResult(
        format="dropped-json",
        file=str(target),
        records=len(records),
        warnings=[warning] if partial else [],
    )


def _import(
    store: Store, records: dict[str, DroppedRecord], named: AnySuite | None, author: str | None
) -> ImportResult:
    suite = _find_suite(store, named)
    name, path, head = identify(store, suite)
    reader = SuiteReader(store, name)
    before = reader.recorded()
    known, place = before.records, open_place(suite, stored_suite(reader, before))
    states = dict.fromkeys(place.scenarios, "live") | {k: r.state for k, r in known.items()}
    # Retiring a variant of a key in use would have every rebuild refuse that scenario.
    in_use = {fold_key(key): key for key in states}
    skipped = {key: key if key in states else in_use.get(fold_key(key)) for key in records}
    warnings = [
        f"Skipped {code(key)}: {'it' if key == held else code(held)} is already {states[held]}."
        for key, held in skipped.items()
        if held
    ]
    if head is None and path is None:
        warnings.append(
            f"There is no file or folder {code(name)}, so this is a new suite of that name. "
            "Pass the same --suite when you rebuild it."
        )
    new = {key: record for key, record in records.items() if not skipped[key]}
    if new:
        entries = [e for key, record in new.items() for e in _entries(key, record, place)]
        where = (before.path, before.layout) if head else (path, place.layout)
        append(
            store, make_plan(before, VersionMetadata("import", author, *where), Changes(entries))
        )
    return ImportResult(
        format="dropped-json",
        versions=int(bool(new)),
        imported=list(new),
        warnings=warnings,
        head=head_hash(store),
        ledger=str(store.path),
        ledger_created=False,
    )


def _find_suite(store: Store, named: AnySuite | None) -> Suite | MemorySuite:
    if isinstance(named, Suite | MemorySuite):
        return named
    heads = suite_heads(store)
    if named is None and not heads:
        raise CannotRun("suite_required", "Say which suite the drops belong to with --suite PATH.")
    if named is not None and os.fspath(named) not in heads:
        return Suite(named) if os.path.exists(named) else MemorySuite(os.fspath(named), [])
    head = choose_suite(store, named)
    if head.path is None:
        return MemorySuite(head.suite, [])
    return Suite(head.label(store.path), name=head.suite)


def _entries(key: str, record: DroppedRecord, place: Place) -> list[Entry]:
    missing, agent_version = record.missing.as_needs(), record.agent_version
    scenario = _scenario(key, record, place)
    # dropped.json cannot say that one of several tools will do, but the content does.
    own, stated = scenario.needs, merge_needs([record.capabilities.as_needs(), missing])
    either = {tool for group in own.any_of for one in group for tool in matching(one, stated.tools)}
    required = set(stated.tools) - either.difference(own.tools)
    needs = needs_of(required, stated.sub_goals, own.any_of, own.forbids)
    scenario = scenario._replace(key=key, needs=needs)
    reason = record.reason or drop_reason(missing, agent_version) or "imported with no reason"
    entries = [
        Entry("added", scenario),
        Entry("drop", scenario, missing, reason, agent_version)._replace(
            imported_from=record.last_suite_version
        ),
    ]
    if why := record.restore_failed:
        entries.append(Entry("restore_failed", scenario, Needs(), why, agent_version))
    return entries


def _scenario(key: str, record: DroppedRecord, place: Place) -> Scenario:
    document = record.content
    if (
        isinstance(document, dict)
        and scenarios.recognises(document)
        and not document.get("scenario_key")
        and derive_key(str(document.get("name"))) != key
    ):
        document = {**document, "scenario_key": key}
    content = Content(json.dumps(document))
    try:
        return place.fit(content, {})
    except NotAScenario:  # kept as it is: its restore will fail and say why
        digest = sha256(content.text)
        return Scenario(key, record.name or key, Needs(), digest, digest, content)
