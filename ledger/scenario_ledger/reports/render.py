"""A report, and the formats that it renders to."""

import json
from pathlib import Path

from scenario_ledger.audit.outputs import refuse_as_output
from scenario_ledger.errors import CannotRun
from scenario_ledger.files.writing import replace_file
from scenario_ledger.reports.model import Findings
from scenario_ledger.store.location import StrPath
from scenario_ledger.wording import code


class Report(Findings):
    """How each suite stands, how its runs compare, and what changed."""

    def render(self, format: str) -> str:
        """The report as "md", "html", "json" or "csv". One ledger always gives the same text."""
        # Imported on use, so that only HTML pays for jinja2.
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
                found = self.model_dump(exclude=None if self.warnings else {"warnings"})
                return json.dumps(found, indent=2) + "\n"
        raise CannotRun("usage", f"A report is md, html, json or csv, not {code(format)}.")

    def write(self, path: StrPath, format: str) -> None:
        """Create or replace a file in one step."""
        if self._ledger:
            refuse_as_output(path, self._ledger)
        replace_file(Path(path), [self.render(format)])
