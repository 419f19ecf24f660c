"""Builders and readers that the tests of reports share."""

import csv
import itertools
from datetime import datetime, timedelta
from html.parser import HTMLParser
from pathlib import Path

from markdown_it import MarkdownIt

import scenario_ledger as sl
from support import LEDGER

_days = itertools.count()  # runs with equal results and times would be one run


class Page(HTMLParser):
    """The tags and text that a browser would find. `prose` is the text outside of code."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.prose, self.inside = [], "", "", None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.inside = tag

    def handle_endtag(self, tag):
        self.inside = None

    def handle_data(self, data):
        if self.inside not in ("script", "style"):
            self.text += data
            self.prose += "" if self.inside == "code" else data


def as_github_would(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def told(format, **scope):
    """The words of a report, on one line."""
    text = sl.report(**scope).render(format)
    return " ".join((as_github_would(text) if format == "md" else Page(text)).text.split())


def import_run(label, outcomes, ledger=LEDGER, **options):
    file = Path(ledger).with_name("results.csv")
    with file.open("w", newline="", encoding="utf-8") as results:
        started_at = (datetime(2026, 1, 1) + timedelta(days=next(_days))).isoformat()
        rows = [(*result, started_at) for result in outcomes.items()]
        csv.writer(results).writerows([("key", "outcome", "started_at"), *rows])
    sl.import_runs(file, label=label, ledger=ledger, **options)
