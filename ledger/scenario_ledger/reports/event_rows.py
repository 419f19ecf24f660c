"""The report as CSV: one row per event."""

from scenario_ledger.files.spreadsheet import to_csv
from scenario_ledger.model import Needs, needs_to_json
from scenario_ledger.reports.model import Event, Findings


def to_event_rows(report: Findings) -> str:
    return to_csv(
        ["suite", *Event.model_fields, "head"],
        (
            [suite.suite, *(_cell(value) for _, value in event), report.head]
            for suite in report.suites
            for event in suite.events
        ),
    )


def _cell(value: object) -> object:
    return needs_to_json(value) if isinstance(value, Needs) else value
