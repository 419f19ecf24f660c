import csv
import io
import json
import re
import shutil
from pathlib import Path

import pytest

import scenario_ledger as sl
from report_support import Page, as_github_would
from support import (
    LEDGER,
    TOOLS,
    cli,
    cli_json,
    fails,
    keys,
    scenario,
    snapshot,
    tool,
    without,
    write_harness,
    write_json,
)

FORMATS = ["md", "html", "json", "csv"]
DROP_REASON = "agent v2 no longer has `discount`"
HOSTILE = [
    "<script>alert(1)</script>",
    "</details><img src=x onerror=alert(1)>",
    "a | b",
    "`tick` and ``two`` and ` one",
    "`a``<b>`",
    "first\n\n# second",
    "\x1b[31mred\x9b\u202e",
    "@someone #12 GH-12 :smile: $x$",
    "[link](https://example.invalid) www.example.invalid me@example.invalid",
    "=1+1",
    "**bold** _it_ ~~out~~ &amp; \\",
]


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def drop_all(name, scenarios, **options):
    """Two versions of a suite in memory, the second with no tools."""
    tools = sorted({step["tool"] for document in scenarios for step in document["solution"]})
    sl.rebuild(sl.MemorySuite(name, scenarios), tools=tools, **options)
    sl.rebuild(sl.MemorySuite(name, scenarios), tools=["other"], **options)


@pytest.fixture
def story(project):
    """Version 2 drops `small` and `big`, 3 drops `quote`, and 4 restores `small`."""
    project.rebuild(without("discount"), agent_version="v2")
    project.rebuild(["find"], agent_version="v3")
    project.rebuild(without("quote"), agent_version="v4", prove=lambda candidate: None)
    return project


def test_the_report_holds_every_event_and_what_still_waits(story):
    (suite,) = sl.report().suites
    assert [(event.version, event.kind, event.key) for event in suite.events] == [
        (2, "drop", "small"),
        (2, "drop", "big"),
        (3, "drop", "quote"),
        (4, "restore", "small"),
    ]
    assert [(it.live, it.dropped) for it in suite.versions] == [(4, 0), (2, 2), (1, 3), (2, 2)]
    assert {it.key: it.waiting_for.tools for it in suite.waiting} == {
        "quote": ("quote",),
        "big": ("quote",),
    }
    assert keys(suite.timelines) == ["small", "quote", "big"]
    assert [step.kind for step in suite.timelines[0].steps] == ["added", "drop", "restore"]


@pytest.mark.parametrize("since", [3, "3", "v3"])
def test_since_keeps_later_versions_and_still_knows_why_a_key_was_dropped(story, since):
    (suite,) = sl.report(since=since).suites
    (restore,) = suite.events
    assert (restore.key, restore.proof, restore.dropped_for) == ("small", "proved", DROP_REASON)
    assert [it.version for it in suite.versions] == [4]
    assert keys(suite.waiting) == ["quote", "big"]


def test_since_runs_from_zero_to_the_latest_version(story):
    assert sl.report(since=0) == sl.report()
    for format in ("md", "html"):
        text = sl.report(since=4).render(format)
        assert "No version after 4" in text
        assert "waiting for the tool" in text
    for unknown in (5, -1, ""):
        with fails("version_not_found"):
            sl.report(since=unknown)


def test_every_suite_is_covered_but_since_needs_one(story):
    drop_all("other", [scenario("small", "find")])
    assert [suite.suite for suite in sl.report().suites] == ["other", "suite.json"]
    with fails("suite_required"):
        sl.report(since=1)
    (suite,) = sl.report(since=1, suite="other").suites
    assert [event.reason for event in suite.events] == ["the agent no longer has `find`"]
    assert [step.kind for step in suite.timelines[0].steps] == ["added", "drop"]


def test_an_empty_ledger_gives_an_empty_report_and_a_missing_one_an_error():
    with fails("ledger_not_found"):
        sl.report()
    LEDGER.touch()
    report = sl.report(since="v0")
    assert json.loads(report.render("json")) == {"head": None, "suites": []}
    assert rows_of(report.render("csv")) == []
    assert all("holds no versions yet" in report.render(format) for format in ("md", "html"))
    assert LEDGER.read_bytes() == b""


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_has_the_head_and_depends_only_on_the_ledger(story, tmp_path, format):
    text = sl.report().render(format)
    assert sl.verify().head in text
    assert str(tmp_path) not in text
    Path("copy").mkdir()
    shutil.copy(LEDGER, "copy")
    cli("report", "-o", f"report.{format}", cwd="copy")
    assert Path(f"copy/report.{format}").read_bytes() == text.encode()


def test_markdown_leads_with_stored_reasons_and_ends_with_what_waits(story):
    story.rebuild(["find", tool("discount", "code"), "quote"], agent_version="v5")
    text = sl.report().render("md")
    assert re.findall("^### (.*)", text, re.MULTILINE) == [
        "Dropped (3)",
        "Restored (2)",
        "Failed to restore (1)",
        "Still waiting (1)",
    ]
    assert f"**2 scenarios** in version 2, 1 now live again: {DROP_REASON}\n" in text
    assert f"  - Proved: the prover passed\n  - Had been dropped: {DROP_REASON}\n" in text
    assert "Checked: no prover ran" in text
    why = sl.status().dropped[0].restore_failed
    assert f"in version 5: {why}\n  - `big`" in text
    assert f"The last restore failed: {why}" in text


def test_a_discarded_key_no_longer_waits_but_keeps_its_timeline(story):
    sl.discard("suite.json", "big")
    report = sl.report()
    (suite,) = report.suites
    assert keys(suite.waiting) == ["quote"]
    assert (suite.timelines[-1].key, suite.timelines[-1].state) == ("big", "removed")
    assert "Removed in version 5: discarded" in Page(report.render("html")).text


def test_markdown_folds_long_lists_and_counts_what_it_leaves_out():
    many = [scenario(f"many-{n}", "common") for n in range(500)]
    drop_all("suite", many + [scenario(f"one-{n}", f"tool_{n}") for n in range(30)])
    page = as_github_would(sl.report().render("md"))
    assert "Dropped (530)" in page.text
    assert "many-199 and 300 more" in page.text
    assert "Left out: 11 more reasons, for 11 scenarios" in page.text
    assert page.tags.count("details") == 4
    assert "pre" not in page.tags


@pytest.mark.parametrize("suites", [1, 60])
def test_markdown_fits_a_comment_whatever_the_input(suites):
    wide = "\U0001f600"
    scenarios = [
        scenario(f"s{n}", f"{n % 4}{'@ ' * 300}x", scenario_key=f"{n}{wide * 900}")
        for n in range(240 // suites)
    ]
    for number in range(suites):
        drop_all(f"{number}{wide * 200}", scenarios, agent_version=f"{wide} " * 200)
    report = sl.report()
    text = report.render("md")
    assert len(text.encode()) <= 50_000
    assert report.head in text
    assert ("more suites" in text) == (suites > 1)


@pytest.fixture(params=HOSTILE)
def hostile(request):
    """The text as a key, name, tool, suite, agent version, author and prover's reason."""
    text = request.param
    scenarios = [scenario(text, text, scenario_key=text), scenario("plain", text)]
    drop_all(text, scenarios, agent_version=text, author=text)
    sl.rebuild(
        sl.MemorySuite(text, []), tools=[text], prove=lambda it: text * (it.key == text) or None
    )
    assert {event.kind for event in sl.report().suites[0].events} == {
        "drop",
        "restore",
        "restore_failed",
    }
    return text


def test_users_text_stays_text_in_markdown(hostile):
    page = as_github_would(sl.report().render("md"))
    assert set(page.tags) == {"h2", "h3", "p", "ul", "li", "strong", "code", "hr"}
    assert (page.tags.count("h2"), page.tags.count("strong")) == (1, 5)
    assert sl.printable(hostile) in page.text
    # GitHub acts on these wherever they are outside of code, escaped or not.
    assert not re.search(r"[@#$<|`]|://|www\.|GH-|:smile", page.prose)


def test_the_punctuation_after_a_path_stays_outside_its_code_span(story):
    found = sl.report().model_copy(update={"warnings": ["Change it at a.py:7, b.py:9."]})
    assert "Change it at `a.py:7`, `b.py:9`.\n" in found.render("md")


def test_users_text_stays_text_in_html(hostile):
    page = Page(sl.report().render("html"))
    assert page.tags.count("script") == 1
    assert "img" not in page.tags
    assert sl.printable(hostile) in page.text


def test_users_text_is_exact_in_json_no_formula_in_csv_and_drives_no_terminal(hostile):
    report = sl.report()
    assert json.loads(report.render("json"))["suites"][0]["events"][0]["key"] == hostile
    rows = rows_of(report.render("csv"))
    assert len(rows) == 4
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())
    assert not any(re.search("[\x1b\x9b\u202e]", report.render(format)) for format in FORMATS)


def test_csv_has_one_row_per_event(story):
    *drops, restore = rows_of(sl.report().render("csv"))
    assert [row["key"] for row in drops] == ["small", "big", "quote"]
    assert json.loads(drops[0]["missing"]) == {"tools": ["discount"], "sub_goals": []}
    assert (restore["suite"], restore["dropped_for"]) == ("suite.json", DROP_REASON)
    assert restore["head"] == sl.verify().head


def test_html_refers_to_nothing_outside_itself(story):
    html = sl.report().render("html")
    assert "default-src 'none'" in html
    assert not re.search(r'src=|href="[^#]|url\([^#]|@import|https?:', html)


def test_the_chart_has_a_bar_per_version_and_few_labels(project):
    assert sl.report().render("html").count("<title>Version ") == 1
    for number in range(70):
        project.rebuild([*TOOLS, f"new_{number}"])
    html = sl.report().render("html")
    assert html.count("<title>Version ") == 71
    assert html.count("<text") < 20


def test_the_chart_copes_with_a_suite_of_no_scenarios():
    sl.rebuild(write_json("suite.json", []), tools=TOOLS)
    assert "Version 1: 0 live, 0 dropped" in sl.report().render("html")


def test_write_refuses_the_ledger_under_any_name_and_what_is_not_a_file(story):
    before, report = LEDGER.read_bytes(), sl.report()
    Path("link.md").symlink_to(LEDGER)
    for path in (LEDGER, "link.md"):
        with fails("usage", "is a ledger"):
            report.write(path, "md")
    assert LEDGER.read_bytes() == before
    with fails("usage", "not a regular file"):
        report.write(".git", "md")
    with fails("write_failed"):
        report.write("absent/report.md", "md")
    with fails("usage", "md, html, json or csv"):
        report.write("report.pdf", "pdf")


def test_write_refuses_a_part_of_a_suite_and_its_tool_list(project):
    sl.rebuild(write_harness("harness", [scenario("a", "find")]))
    project.rebuild(write_json("tools.json", TOOLS))
    before, report = snapshot("."), sl.report()
    for path in (
        "suite.json",
        "tools.json",
        "harness/contract.json",
        "harness/scenarios/a/setup.py",
    ):
        with fails("usage", "Write to another file"):
            report.write(path, "md")
    assert snapshot(".") == before


def test_the_command_takes_its_format_from_flag_then_suffix_then_markdown(story):
    markdown = sl.report().render("md")
    assert cli("report").stdout == markdown
    cli("report", "-o", "report.txt")
    cli("report", "-o", "report.html", "--format", "md")
    assert Path("report.txt").read_text() == Path("report.html").read_text() == markdown
    assert cli_json("report", "--since", "v3")["suites"][0]["since"] == 3
    assert cli_json("report", "-o", "out")["file"] == "out"
    assert Path("out").read_text() == sl.report().render("json")
    assert cli_json("report", "--format", "csv", expect=2)["error"]["code"] == "usage"


def test_the_demo_ends_with_its_report():
    assert "demo/report.html" in cli("demo", "demo").stdout.splitlines()[-1]
    assert "loyalty-discount" in Path("demo/report.html").read_text("utf-8")


@pytest.mark.parametrize("format", ["md", "html"])
def test_removals_discards_and_returns_are_told_too(project, format):
    project.delete("quote")
    project.rebuild(without("discount"))
    sl.discard(project.path, "big")
    sl.restore(project.path, "quote")
    text = sl.report(since=2).render(format)
    told = (as_github_would(text) if format == "md" else Page(text)).text
    assert re.search("Removed.*discarded while.*big.*Returned.*quote", told, re.DOTALL)
    assert re.search(r"back after a removal\s+Checked: no prover ran\s+quote", told)
