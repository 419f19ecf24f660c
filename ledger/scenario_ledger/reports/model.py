"""What a report says. Every format is a rendering of this."""

import json
from pathlib import Path

from pydantic import PrivateAttr

from scenario_ledger.audit.status import Blocker, DroppedKey
from scenario_ledger.errors import CannotRun
from scenario_ledger.formats.output import replace_file
from scenario_ledger.model import Action, Gate, Kind, Proof, State
from scenario_ledger.results import Result, StoredNeeds
from scenario_ledger.store.location import StrPath
from scenario_ledger.store.suites import refuse_suite_as_output
from scenario_ledger.wording import code


class Version(Result):
    """What a version did, and how many scenarios it left `live` and `dropped`."""

    version: int
    action: Action
    agent_version: str | None
    author: str
    recorded_at: str
    added: int
    changed: int
    removed: int
    drops: int
    restores: int
    failed_restores: int
    live: int
    dropped: int
    hash: str


class Event(Result):
    """`dropped_for` is the reason of the drop that a restore undid, or failed to."""

    seq: int
    version: int
    kind: Kind
    key: str
    name: str
    reason: str
    dropped_for: str | None
    proof: Proof | None
    gate: Gate | None
    needs: StoredNeeds
    missing: StoredNeeds
    agent_version: str | None
    author: str
    recorded_at: str


class Revision(Result):
    """A removal or a return: no event, but a change to the suite that a reviewer should see."""

    version: int
    kind: Kind
    key: str
    reason: str | None


class Step(Result):
    version: int
    kind: Kind
    reason: str | None
    proof: Proof | None


class Timeline(Result):
    """A key's whole life, apart from its edits."""

    key: str
    name: str
    number: int
    state: State
    steps: list[Step]


class SuiteReport(Result):
    """Versions, events, removals and returns are those after `since`. The rest is the present."""

    suite: str
    since: int
    version: int
    agent_version: str | None
    live: int
    versions: list[Version]
    events: list[Event]
    removals: list[Revision]
    returns: list[Revision]
    waiting: list[DroppedKey]
    blocking: list[Blocker]
    timelines: list[Timeline]
    advice: str
    interrupted: bool


class Report(Result):
    """What was dropped, restored and failed, and what still waits."""

    head: str | None
    suites: list[SuiteReport]
    _suite_files: list[Path] = PrivateAttr(default_factory=list)

    def render(self, format: str) -> str:
        """The report as "md", "html", "json" or "csv". One ledger always gives the same text."""
        # Imported on use: each renderer imports this module, and only HTML should pay for jinja2.
        match format:
            case "md":
                from scenario_ledger.reports.markdown import to_markdown

                return to_markdown(self)
            case "html":
                from scenario_ledger.reports.html import to_html

                return to_html(self)
            case "csv":
                from scenario_ledger.reports.event_rows import to_event_rows

                return to_event_rows(self)
            case "json":
                # All ASCII, so that no character in it can drive a terminal.
                return json.dumps(self.model_dump(), indent=2) + "\n"
        raise CannotRun("usage", f"A report is md, html, json or csv, not {code(format)}.")

    def write(self, path: StrPath, format: str) -> None:
        """Create or replace a file in one step."""
        refuse_suite_as_output(path, self._suite_files)
        replace_file(Path(path), [self.render(format)])
