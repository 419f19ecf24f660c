"""The report as one HTML file that needs nothing else. Its parts are in page/."""

import base64
import hashlib
import re
from functools import cache, lru_cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scenario_ledger.reports import comparison, present
from scenario_ledger.reports.advice import ledger_flags
from scenario_ledger.reports.changes import TITLES
from scenario_ledger.reports.drawing import RateDrawing
from scenario_ledger.reports.model import Findings
from scenario_ledger.reports.run_history import comparisons
from scenario_ledger.reports.suite_page import SuitePage, short_names
from scenario_ledger.wording import count, printable, shell_line

_PACKAGE = "scenario_ledger.reports"


def to_html(report: Findings) -> str:
    style = _joined("page.css", "charts.css", "scenarios.css")
    script = _joined("grid.js", "runs.js", "scenarios.js", "page.js")
    # Only these two texts may act, even if a user's markup ever got past the escaping.
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    pages = [SuitePage(suite) for suite in report.suites]
    verify = ["scenario-ledger", "verify", "--head", (report.head or "")[:12]]
    template = _environment().get_template("report.html")
    return template.render(
        report=report,
        pages=pages,
        labels=short_names([it.suite for it in report.suites]),
        style=style,
        script=script,
        policy=Markup(policy),
        verify=shell_line([*verify, *ledger_flags(report._ledger)]),
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "page"),
        autoescape=True,
        finalize=_visible,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        counted=count,
        number="{:,}".format,
        percent=lambda position: f"{round(position, 3):g}%",
        printable=printable,
        sentence=_sentence,
    )
    environment.globals.update(
        comparison=comparison,
        comparisons=comparisons,
        rate_drawing=RateDrawing,
        phrases=present,
        titles=TITLES,
    )
    return environment


def _visible(value: object) -> object:
    """Autoescape deals with markup, but would let control characters through."""
    return printable(value) if type(value) is str else value


@lru_cache(maxsize=1024)
def _sentence(text: str) -> Markup:
    """Sets `backticked` names as code."""
    pieces = enumerate(re.split("`([^`]+)`", printable(text)))
    return Markup().join(Markup("<code>%s</code>") % it if at % 2 else it for at, it in pieces)


def _joined(*names: str) -> Markup:
    return Markup("\n".join((files(_PACKAGE) / "page" / name).read_text("utf-8") for name in names))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
