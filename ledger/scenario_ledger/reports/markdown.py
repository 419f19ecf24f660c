"""The report as Markdown that fits a pull request comment or a job summary."""

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import NamedTuple

from scenario_ledger.model import merge_needs
from scenario_ledger.reports.changes import Changes, rename_remark
from scenario_ledger.reports.comparison import (
    EVERY_TRIAL,
    differences,
    only_run,
    rates,
    share,
    which_runs,
)
from scenario_ledger.reports.groups import SHORT_HASH, Group, Section, named
from scenario_ledger.reports.markdown_text import command, name, sentence
from scenario_ledger.reports.model import Advice, Findings, RunHistory, SuiteReport
from scenario_ledger.reports.present import (
    INTERRUPTED,
    UNCOVERED,
    WORK_TREE,
    Present,
    lacking,
    present,
)
from scenario_ledger.wording import code, count

MOST_BYTES = 50_000  # GitHub refuses a comment of more than 65,536 characters
UNFOLDED_GROUPS = 5
UNFOLDED_KEYS = 8
FEW_NAMES = 12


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
    Caps(suites=1, groups=0, keys=1),
)


def to_markdown(report: Findings) -> str:
    # Suites with something to tell go first, so that a cap leaves out the quiet ones.
    by_news = sorted(
        map(Changes, report.suites),
        key=lambda it: (not it.suite.events, not it.by_kind, not it.suite.waiting),
    )
    for caps in _CAPS:
        text = "\n\n".join(_document(report, by_news, caps)) + "\n"
        if len(text.encode()) <= MOST_BYTES:
            break
    return text


def _document(report: Findings, suites: list[Changes], caps: Caps) -> Iterator[str]:
    for warning in report.warnings[: caps.groups + 1]:
        yield f"> Warning: {sentence(warning)}"
    if not suites:
        yield "## Scenario report"
        yield "The ledger holds no versions yet. The first `rebuild` records one."
    for changes in suites[: caps.suites]:
        yield from _suite(changes, caps)
    if rest := suites[caps.suites :]:
        events = count(sum(len(it.suite.events) for it in rest), "event")
        yield f"**Left out: {count(len(rest), 'more suite')}, with {events}.** `--suite` shows one."
    yield "---"
    yield f"Ledger head: {name(report.head) if report.head else 'none yet'}"


def _suite(changes: Changes, caps: Caps) -> Iterator[str]:
    suite = changes.suite
    agent = f" (agent {name(suite.agent_version)})" if suite.agent_version else ""
    tree = f", {WORK_TREE}" if suite.unrecorded else ""
    yield f"## Scenario report: {name(suite.suite)}"
    totals = f"{suite.live:,} live, {len(suite.waiting):,} dropped"
    now = present(suite)
    yield " ".join(
        [f"Now **{totals}**, at version {suite.version}{agent}{tree}.", *_concerns(suite, now)]
    )
    if suite.interrupted:
        yield f"> {INTERRUPTED} {_advice(suite.next_steps.interrupted)}"
    if now.misfits.groups:  # still in the suite, and so the most urgent
        yield from _groups(now.misfits, caps)
    if suite.run_history:
        yield from _runs(suite.run_history, caps)
    yield " ".join(map(sentence, [changes.summary("History, over"), *_provenance(suite)]))
    for kind, section in changes.by_kind.items():
        # A suite's first version adds everything, which is no news.
        if kind != "added" or changes.has_later_additions:
            yield from _section(section, caps)
    if suite.renames:
        yield f"### Renamed tools and arguments ({len(suite.renames):,})"
        lines = [
            f"- Version {it.version}: {sentence(rename_remark(it))}" for it in suite.renames[::-1]
        ]
        rest = len(lines) - caps.groups
        yield "\n".join([*lines[: caps.groups], *[f"- Left out: {rest:,} more."] * (rest > 0)])
    yield from _waiting_and_unused(suite, now, caps)


def _concerns(suite: SuiteReport, now: Present) -> Iterator[str]:
    absent = named(merge_needs(map(lacking, suite.waiting)))
    for section in now:
        if section.groups:
            cause = f" for {absent}" if section is now.waiting else ""
            yield sentence(f"{count(len(section.keys), 'scenario')} {section.title}{cause}.")


def _runs(history: RunHistory, caps: Caps) -> Iterator[str]:
    compared, which = history.comparison, sentence(which_runs(*history.runs[-2:]))
    if not compared:
        yield f"{which} {only_run(history.runs[0])}"
        return
    headline, *findings = map(sentence, compared.summary[: caps.groups + 1])
    yield f"{which} **{headline}**"
    yield from findings
    if history.has_trials:
        yield EVERY_TRIAL
    for caveat in compared.warnings:
        yield f"> Warning: {sentence(caveat)}"
    lines = [f"- {title}: {share(*old)} → {share(*new)}" for title, old, new in rates(compared)]
    found, most = differences(compared), min(caps.groups, UNFOLDED_GROUPS + 1)
    for _, what, keys in found[:most]:
        lines.append(
            f"- {len(keys):,} {sentence(what)} ({_names(keys, min(caps.keys, FEW_NAMES))})"
        )
    if found[most:]:
        lines.append(f"- Left out: {len(found) - most:,} more. `runs compare` has all.")
    yield "\n".join(lines)


def _provenance(suite: SuiteReport) -> Iterator[str]:
    if merged := [it.version for it in suite.versions if it.origin or it.action == "merge"]:
        number = count(len(merged), "version")
        yield f"Merged from other branches: {number}, the latest {merged[-1]}."
    if commits := [code(it.git_commit[:SHORT_HASH]) for it in suite.versions if it.git_commit]:
        span = " to ".join(dict.fromkeys([commits[0], commits[-1]]))
        yield f"Adopted from git: {count(len(commits), 'commit')}, {span}."


def _waiting_and_unused(suite: SuiteReport, now: Present, caps: Caps) -> Iterator[str]:
    if suite.waiting:
        yield f"### Still waiting ({len(suite.waiting):,})"
    for hint in suite.likely_renames[: caps.groups]:
        guess = f"{name(hint.old)} may have been renamed to {name(hint.new)}."
        yield f"{guess} If so, run {command(hint.command)}."
    for section in (now.waiting, now.failed, now.pending):
        if section.groups:
            yield from _groups(section, caps)
    if tools := suite.unexercised:
        names = _names(tools, min(caps.keys, FEW_NAMES))
        yield f"{UNCOVERED} {count(len(tools), 'tool')}: {names}."


def _section(section: Section, caps: Caps) -> Iterator[str]:
    yield f"### {section.title} ({len(section.keys):,})"
    yield from _groups(section, caps)


def _groups(section: Section, caps: Caps) -> Iterator[str]:
    items = [_group(group, caps) for group in section.groups[: caps.groups]]
    if len(section.groups) > caps.groups:
        items.append(f"- Left out: {section.left_out(caps.groups)}. `--format html` has all.")
    if caps.groups > UNFOLDED_GROUPS < len(section.groups):
        yield "\n".join(items[:UNFOLDED_GROUPS])
        yield _folded(section.left_out(UNFOLDED_GROUPS), "\n".join(items[UNFOLDED_GROUPS:]))
    else:
        yield "\n".join(items)
    if section.next_steps and caps.groups:
        yield f"Next: {_advice(section.next_steps)}"


def _advice(steps: Sequence[Advice]) -> str:
    return " ".join(f"{sentence(it.text)} {command(it.command)}." for it in steps)


def _group(group: Group, caps: Caps) -> str:
    keys = _names(group.keys, caps.keys)
    lines = [f"- {sentence(note)}" for note in group.notes]
    if min(len(group.keys), caps.keys) > UNFOLDED_KEYS:
        lines.append(_folded(count(len(group.keys), "key"), keys))
    else:
        lines.append(f"- {keys}")
    heading = f"**{count(len(group.keys), 'scenario')}** {group.when}: {sentence(group.reason)}"
    return f"- {heading}\n" + indent("\n".join(lines), "  ")


def _names(names: list[str], most: int) -> str:
    shown = ", ".join(map(name, names[:most]))
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def _folded(summary: str, body: str) -> str:
    """The summary is HTML, where code spans protect nothing: it must hold no user's text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
