"""The report as Markdown that fits a pull request comment."""

from collections.abc import Iterator
from textwrap import indent
from typing import NamedTuple

from scenario_ledger.reports.markdown_text import name, sentence
from scenario_ledger.reports.model import Findings, SuiteReport
from scenario_ledger.reports.outline import INTERRUPTED, Group, Outline, Section, outline, scope
from scenario_ledger.wording import count

MOST_BYTES = 50_000  # GitHub refuses a comment of more than 65,536 characters
UNFOLDED_GROUPS = 5
UNFOLDED_KEYS = 8


class Caps(NamedTuple):
    suites: int
    groups: int
    keys: int


# Tried in turn until the text fits. The last always does, since each name and sentence is capped.
_CAPS = (
    Caps(suites=50, groups=20, keys=200),
    Caps(suites=50, groups=20, keys=40),
    Caps(suites=50, groups=5, keys=8),
    Caps(suites=50, groups=2, keys=3),
    Caps(suites=15, groups=2, keys=3),
    Caps(suites=4, groups=2, keys=3),
    Caps(suites=1, groups=1, keys=1),
)


def to_markdown(report: Findings) -> str:
    # Suites with something to tell go first, so that a cap leaves out the quiet ones.
    by_news = sorted(report.suites, key=lambda suite: (not suite.events, not suite.waiting))
    suites = [(suite, outline(suite)) for suite in by_news]
    for caps in _CAPS:
        text = "\n\n".join(_document(report.head, suites, caps)) + "\n"
        if len(text.encode()) <= MOST_BYTES:
            break
    return text


def _document(
    head: str | None, suites: list[tuple[SuiteReport, Outline]], caps: Caps
) -> Iterator[str]:
    if not suites:
        yield "## Scenario report"
        yield "The ledger holds no versions yet. The first `rebuild` records one."
    for suite, sections in suites[: caps.suites]:
        yield from _suite(suite, sections, caps)
    if rest := suites[caps.suites :]:
        events = count(sum(len(suite.events) for suite, _ in rest), "event")
        yield f"**Left out: {count(len(rest), 'more suite')}, with {events}.** `--suite` shows one."
    yield "---"
    yield f"Ledger head: {name(head) if head else 'none yet'}"


def _suite(suite: SuiteReport, sections: Outline, caps: Caps) -> Iterator[str]:
    yield f"## Scenario report: {name(suite.suite)}"
    *happened, waiting = sections
    news = ", ".join(f"{it.scenarios:,} {it.title.lower()}" for it in happened if it.groups)
    agent = f", with agent {name(suite.agent_version)}" if suite.agent_version else ""
    yield (
        f"{scope(suite)}: **{news or 'nothing was dropped or restored'}**. "
        f"Now {suite.live:,} live and {waiting.scenarios:,} waiting{agent}."
    )
    if suite.interrupted:
        yield f"> {INTERRUPTED}"
    for section in sections:
        if section.groups:
            yield from _section(section, caps)
    if suite.advice:
        yield f"Next: {sentence(suite.advice)}"


def _section(section: Section, caps: Caps) -> Iterator[str]:
    yield f"### {section.title} ({section.scenarios:,})"
    items = [_group(group, caps) for group in section.groups[: caps.groups]]
    if len(section.groups) > caps.groups:
        items.append(f"- Left out: {section.left_out(caps.groups)}. `--format html` has all.")
    if caps.groups > UNFOLDED_GROUPS < len(section.groups):
        yield "\n".join(items[:UNFOLDED_GROUPS])
        yield _folded(section.left_out(UNFOLDED_GROUPS), "\n".join(items[UNFOLDED_GROUPS:]))
    else:
        yield "\n".join(items)


def _group(group: Group, caps: Caps) -> str:
    keys = ", ".join(map(name, group.keys[: caps.keys]))
    if len(group.keys) > caps.keys:
        keys += f" and {len(group.keys) - caps.keys:,} more"
    lines = [f"- {sentence(note)}" for note in group.notes]
    if min(len(group.keys), caps.keys) > UNFOLDED_KEYS:
        lines.append(_folded(count(len(group.keys), "key"), keys))
    else:
        lines.append(f"- {keys}")
    heading = f"**{count(len(group.keys), 'scenario')}** {group.when}: {sentence(group.reason)}"
    return f"- {heading}\n" + indent("\n".join(lines), "  ")


def _folded(summary: str, body: str) -> str:
    """The summary is HTML, where code spans protect nothing: it must hold no user's text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
