"""The report as one HTML file that needs nothing else. Its parts are in page/."""

import base64
import hashlib
import re
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scenario_ledger.reports.drawing import Drawing
from scenario_ledger.reports.model import Findings
from scenario_ledger.reports.outline import INTERRUPTED, outline, scope, waits_for
from scenario_ledger.wording import count, printable

_PACKAGE = "scenario_ledger.reports"


def to_html(report: Findings) -> str:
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
        by_key=lambda items: {item.key: item for item in items},
        counted=count,
        drawing=Drawing,
        number="{:,}".format,
        outline=outline,
        percent=lambda position: f"{round(position, 3):g}%",
        scope=scope,
        sentence=_sentence,
        waits_for=waits_for,
    )
    style, script = _asset("report.css"), _asset("filter.js")
    # Only these two texts may act, even if a user's markup ever got past the escaping.
    policy = (
        f"default-src 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    return environment.get_template("report.html").render(
        report=report, style=style, script=script, policy=Markup(policy), interrupted=INTERRUPTED
    )


def _visible(value: object) -> object:
    """Autoescape deals with markup, but would let control characters through."""
    return printable(value) if type(value) is str else value


def _sentence(text: str) -> Markup:
    """Sets `backticked` names as code."""
    pieces = enumerate(re.split("`([^`]+)`", printable(text)))
    return Markup().join(Markup("<code>%s</code>") % it if at % 2 else it for at, it in pieces)


def _asset(name: str) -> Markup:
    return Markup((files(_PACKAGE) / "page" / name).read_text("utf-8"))


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
