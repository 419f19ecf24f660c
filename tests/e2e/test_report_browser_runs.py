"""What the HTML report says of runs, and how a reviewer moves about in it, on a 320 px screen."""

import re
import shlex
from contextlib import chdir
from pathlib import Path

import pytest
from playwright.sync_api import expect

import scenario_ledger as sl
from browsing import is_uncovered, published, row, search, shown
from report_support import import_run
from run_files import write_outcomes
from support import LEDGER, TOOLS, cli, read_json, scenario, without, write_json

BILLING, SUPPORT = (f"{team}/evals/promptfooconfig.json" for team in ("billing", "support"))

pytestmark = pytest.mark.parametrize("tab", ["phone"], indirect=True)


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    """Two suites of 85, whose last 15 always fail. The first 18 of each need `refund`.

    In billing those pass on monday, are dropped on tuesday, and are back but fail on wednesday.
    Support ran whole and then only 3. In its version 2, `task-84` became `last`.
    """
    folder = tmp_path_factory.mktemp("teams")
    (folder / ".git").mkdir()

    def run(label, suite, passing, most=None):
        numbers = [int(it["name"].removeprefix("task-")) for it in read_json(suite)[:most]]
        outcomes = {f"task-{n}": "pass" if n in passing else "fail" for n in numbers}
        import_run(label, outcomes, suite=suite)

    with chdir(folder):
        tasks = [scenario(f"task-{n}", "find", *["refund"] * (n < 18)) for n in range(85)]
        for suite in (BILLING, SUPPORT):
            sl.rebuild(write_json(suite, tasks), tools=["find", "refund"], ledger=LEDGER)
        run("monday", BILLING, range(70))
        sl.rebuild(BILLING, tools=["find"])
        run("tuesday", BILLING, range(70))
        sl.rebuild(BILLING, tools=["find", "refund"])
        run("wednesday", BILLING, range(18, 70))
        run("whole", SUPPORT, range(70))
        run("smoke", SUPPORT, range(70), most=3)
        sl.rename_key(SUPPORT, "task-84", "last", tools=["find", "refund"])
    return folder / LEDGER


@pytest.fixture(scope="module")
def teams(ledger):
    return published(ledger, "teams.html")


def story(page):
    return page.locator("article:visible [data-pair]:visible").locator(".verdict, .finding")


def plain(sentences):
    return [sentence.replace("`", "") for sentence in sentences]


def choose(page, which, run):
    page.locator("article:visible .pick select").nth(int(which == "to")).select_option(str(run))


def opened(page, tmp_path):
    page.goto(published(tmp_path / LEDGER, "report.html"))


def test_scenarios_that_came_back_and_fail_are_the_story(page, teams):
    page.goto(teams)
    expect(story(page).first).to_contain_text(
        "18 scenarios passed, were dropped, came back and now fail"
    )
    expect(page.locator("article:visible")).not_to_contain_text("only because")
    page.get_by_role("link", name="and 10 more").first.click()
    expect(shown(page)).to_have_text([f"task-{n}" for n in range(18)])


def test_any_two_runs_are_told_in_the_words_of_runs_compare(page, teams, ledger):
    page.goto(teams)
    for which, run, pair in (
        ("from", 1, ("monday", "wednesday")),
        ("to", 2, ("monday", "tuesday")),
        ("from", 2, ("tuesday", "wednesday")),
    ):
        choose(page, which, run)
        expect(story(page)).to_have_text(plain(sl.compare_runs(*pair, ledger=ledger).summary))
    choose(page, "from", 1)
    page.reload()
    expect(story(page).filter(has_text="Worse")).to_be_visible()


def test_a_pair_that_the_page_has_no_room_for_gets_its_command(project, page, tmp_path):
    for night in range(1, 28):
        import_run(f"night-{night}", {"find": "pass" if night < 3 else "fail"})
    page.goto(f"{published(tmp_path / LEDGER, 'report.html')}#old=1&new=3")
    expect(page.get_by_text("leaves some pairs out")).to_be_visible()
    words = shlex.split(page.locator(".compared .command").inner_text())
    assert "1 scenario regressed" in cli(*words[1:]).stdout
    choose(page, "from", 2)
    expect(story(page)).to_have_text(plain(sl.compare_runs("night-2", "night-3").summary))


def test_an_old_pair_of_many_runs_still_leads_to_its_scenarios(project, page, tmp_path):
    for night in range(1, 12):
        import_run(f"night-{night}", {"find": "pass" if night < 3 else "fail", "big": "pass"})
    page.goto(f"{published(tmp_path / LEDGER, 'report.html')}#old=1&new=3")
    page.locator("[data-pair]:visible li", has_text="1 regressed").get_by_role("link").click()
    expect(shown(page)).to_have_text(["find"])


def test_the_chart_marks_drops_and_restores_between_their_runs(page, teams):
    page.goto(teams)
    chart = page.locator("article:visible .runs .chart")
    runs = [it.bounding_box()["x"] for it in chart.locator(".raw circle").all()]
    drop, restore = (chart.locator(f".between.{kind}") for kind in ("drop", "restore"))
    marks = [it.locator("use").bounding_box()["x"] for it in (drop, restore)]
    assert runs[0] < marks[0] < runs[1] < marks[1] < runs[2]
    expect(drop.locator("text")).to_have_text("18")
    expect(restore.locator("title")).to_have_text("18 scenarios restored before the run wednesday")


def test_a_rise_is_split_among_the_agent_drops_and_edits(project, page, tmp_path):
    import_run("old", {"find": "fail", "small": "fail", "quote": "fail", "big": "pass"})
    project.edit("find", instruction="Anything will do.")
    project.delete("big")
    project.rebuild()
    import_run("new", {"find": "pass", "small": "pass", "quote": "fail"})
    opened(page, tmp_path)
    split = story(page).filter(has_text="The raw rate went from 25% to 66.7%")
    for cause in ("what the agent did", "edited scenarios", "dropped or left out"):
        expect(split).to_contain_text(cause)
    expect(page.locator("[data-pair] li", has_text="1 fixed").locator("a")).to_have_text(["small"])


def test_one_trial_against_four_is_no_gain_and_the_grid_counts_trials(project, page, tmp_path):
    keys = ["find", "small", "quote", "big"]
    for label, trials in (("four", "pass pass pass fail"), ("one", "pass")):
        sl.import_runs(write_outcomes(**dict.fromkeys(keys, trials)), label=label)
    opened(page, tmp_path)
    expect(story(page).first).to_contain_text("No evidence")
    expect(story(page).last).to_contain_text("unequal numbers of trials")
    expect(row(page, "big").locator(".cell")).to_have_text(["3/4", ""])
    expect(page.get_by_text("only if all its trials passed")).to_be_visible()


def test_the_first_screen_says_of_how_many_and_of_which_version(page, teams):
    page.goto(f"{teams}#suite={SUPPORT}")
    figure = page.locator("article:visible .last-run")
    expect(figure).to_be_in_viewport(ratio=1)
    expect(figure).to_have_text(
        "100% 3 of 3 passed in the last run 3 ran, of 85 live in version 1 (not the latest)"
    )
    expect(figure.locator("use.pass")).to_have_count(0)


def test_no_figure_is_cut_off(page, teams):
    page.goto(teams)
    for box in page.locator("article:visible :is(.figures, .figures a, .rates:visible)").all():
        assert box.evaluate("it => it.scrollWidth <= it.clientWidth + 1")


def test_the_bar_keeps_the_part_of_each_name_that_differs(page, teams):
    page.goto(teams)
    names = page.locator("nav b")
    expect(names).to_have_text(["billing/…", "support/…"])
    assert all(it.evaluate("it => it.scrollWidth <= it.clientWidth") for it in names.all())
    expect(page.get_by_role("heading", name=BILLING)).to_be_in_viewport()


def test_each_piece_of_advice_is_a_command_that_works_with_no_settings(project, page, tmp_path):
    project.rebuild(["find"])
    project.rebuild(without("quote"), prove=lambda _: "the price is wrong")
    LEDGER.rename("kept.db")
    write_json("TOOLS_FILE", TOOLS)
    page.goto(published(tmp_path / "kept.db", "report.html"))
    rebuild, discard, show, restore, _ = page.locator(".concern .command").all_inner_texts()
    show, copy = show.split(" > ")
    Path(copy).write_text(cli(*shlex.split(show)[1:]).stdout)
    for command in (restore, discard, rebuild, page.locator("footer code").last.inner_text()):
        cli(*shlex.split(command)[1:])
    assert project.names() == ["find", "small", "big"]
    assert sl.status(ledger="kept.db").dropped == []


def test_printing_shows_every_suite_and_row_and_then_the_view_is_as_it_was(page, teams):
    page.goto(teams)
    search(page, "task-17")
    page.evaluate("""addEventListener("beforeprint", () => {
        const rows = [...document.querySelectorAll(".rows summary:has(.cell)")];
        window.printed = rows.filter((it) => it.checkVisibility()).length;
    })""")
    page.pdf()
    assert page.evaluate("printed") == 2 * 85
    expect(page.locator(".rows .key:visible")).to_have_text(["task-17"])


def test_back_and_forward_return_to_where_the_reader_was(page, teams):
    page.goto(teams)
    page.get_by_role("button", name="Show 35 more").click()
    row(page, "task-80").locator("summary").click()
    page.get_by_text("3 versions as a table").click()
    chip = page.locator("article:visible .history .chip").last
    chip.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    chip.click()
    expect(shown(page).first).to_have_text("task-7")
    page.go_back()
    expect(shown(page)).to_have_count(85)
    expect(row(page, "task-80")).to_have_attribute("open", "")
    assert page.evaluate("scrollY") == top > 2_000
    page.go_forward()
    expect(row(page, "task-7").locator("ol")).to_be_in_viewport()


@pytest.mark.parametrize("is_loaded", [False, True], ids=["fresh", "pasted into the open page"])
@pytest.mark.parametrize(
    ("fragment", "key"),
    [
        (f"suite={BILLING}&q=task-8", "task-8"),
        ("q=last", "last"),
        (f"suite={SUPPORT}&q=task-84", "last"),
    ],
)
def test_a_link_to_a_scenario_opens_it(page, teams, is_loaded, fragment, key):
    if is_loaded:
        page.goto(teams)
    page.goto(f"{teams}#{fragment}")
    expect(row(page, key).locator("ol")).to_be_in_viewport()
    assert is_uncovered(row(page, key))
    own_link = row(page, key).get_by_role("link", name="Link to this scenario")
    expect(own_link).to_have_attribute("href", re.compile(f"&q={key}$"))


def test_a_row_shows_alternatives_and_forbidden_tools(page, tmp_path):
    case = {"id": "either", "any": ["quote", "discount"], "never": ["find"]}
    sl.rebuild(sl.MemorySuite("mapped", [case], any_of="any", forbids="never"), tools=TOOLS)
    page.goto(f"{published(tmp_path / LEDGER, 'report.html')}#q=either")
    for fact in ("Needs one of (discount, quote)", "Forbids find"):
        expect(row(page, "either").locator("li", has_text=fact)).to_be_visible()
