"""The HTML report as a reviewer meets it, in a real browser, on a desktop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

import scenario_ledger as sl
from browsing import SIZES, is_uncovered, published, row, search, shown
from report_support import import_run
from support import LEDGER, TOOLS, scenario, without

HOSTILE = '\'"></code></script><script>window.ran = 1</script><img src=x onerror="window.ran = 1">'
CANCEL, EXCHANGE = "cancel_pending_order", "exchange_delivered_order_items"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """`retail` has 114 tasks: 16 and 81 to 97 cancel, 97 to 113 and 0 to 11 exchange.

    Version 2 lacks the first tool and 3 both; 4 has the first again. Task 50 is removed in 4.
    In `travel`, the restore of `rebook` failed.
    """
    ledger = tmp_path_factory.mktemp("shop") / "ledger.db"

    def task(n):
        needs = {CANCEL: n == 16 or 81 <= n <= 97, EXCHANGE: n >= 97 or n <= 11}
        return scenario(str(n), "find", *(tool for tool in needs if needs[tool]))

    retail = sl.MemorySuite("retail", [task(n) for n in range(114)])
    for number, tools in enumerate(([CANCEL, EXCHANGE], [EXCHANGE], [], [CANCEL]), 1):
        if number == 4:
            retail.scenarios = [it for it in retail.scenarios if it["name"] != "50"]
        sl.rebuild(retail, tools=["find", *tools], agent_version=f"v{number}", ledger=ledger)
    travel = sl.MemorySuite("travel", [scenario("17", "find"), scenario("rebook", "book")])
    for tools in (["find", "book"], ["find"], ["find", "book"]):
        sl.rebuild(travel, tools=tools, prove=lambda _: "the seat is taken", ledger=ledger)
    return published(ledger, "shop.html")


@pytest.fixture(scope="module")
def nightly(tmp_path_factory):
    """Sixty runs. `hard` always fails, and is dropped for runs 21 to 58. `flaky` fails the last."""
    ledger = tmp_path_factory.mktemp("nightly") / "ledger.db"
    suite = sl.MemorySuite(
        "nightly", [scenario("easy", "find"), scenario("hard", "refund"), scenario("flaky", "find")]
    )
    for run in range(1, 61):
        if tools := {1: ["find", "refund"], 21: ["find"], 59: ["find", "refund"]}.get(run):
            sl.rebuild(suite, tools=tools, ledger=ledger)
        outcomes = {"easy": "pass", "hard": "fail", "flaky": "error" if run == 60 else "pass"}
        live = {it["name"]: outcomes[it["name"]] for it in suite.scenarios}
        import_run(f"night-{run}", live, ledger)
    return published(ledger, "nightly.html")


def test_the_first_screen_has_the_present_what_waits_and_the_next_step(page, shop):
    page.goto(shop)
    expect(page.locator("article:visible .figures a")).to_have_text(
        ["84 live", "29 dropped", "1 removed"]
    )
    waiting = page.locator("article:visible .concern")
    expect(waiting).to_be_in_viewport(ratio=1)
    for words in ("29 scenarios waiting", EXCHANGE, "rebuild(suite, tools=tools)"):
        expect(waiting).to_contain_text(words)
    expect(
        page.locator("article:visible section", has_text="46 dropped").locator("h3")
    ).to_have_text("History")


def test_a_failed_restore_gets_a_remedy(page, shop):
    page.goto(f"{shop}#suite=travel")
    failed = page.locator("article:visible .concern")
    expect(failed).to_be_in_viewport(ratio=1)
    expect(failed).to_contain_text(re.compile(r"seat is taken.*restore\(.*discard", re.DOTALL))
    expect(page.locator("article:visible")).not_to_contain_text("next rebuild")


def test_the_switch_has_counts_and_keeps_the_suites_name_in_view(page, shop):
    page.goto(shop)
    tabs, current = page.locator("nav a"), page.locator("nav [aria-current]")
    expect(tabs).to_have_text(["retail 84 live, 29 dropped", "travel 1 live, 1 dropped"])
    shown(page).last.scroll_into_view_if_needed()
    expect(current).to_contain_text("retail")
    assert is_uncovered(current)
    tabs.last.click()
    expect(current).to_contain_text("travel")
    expect(page.locator(".rows .key:visible")).to_have_text(["rebook", "17"])


def test_every_scenario_can_be_found_and_an_exact_key_comes_first(page, shop):
    page.goto(shop)
    for key, state in (("17", "live"), ("2", "dropped"), ("50", "removed")):
        search(page, key)
        expect(shown(page).first).to_have_text(key)
        expect(row(page, key).locator(".state")).to_have_text(state)
    search(page, "")
    for state, number in (("live", 84), ("dropped", 29), ("removed", 1)):
        page.get_by_role("combobox").select_option(state)
        expect(page.get_by_role("status")).to_have_text(f"{number} of 114")


def test_a_search_points_to_matches_that_the_view_hides(page, shop):
    page.goto(f"{shop}#suite=retail&state=dropped")
    search(page, "17")
    page.get_by_role("link", name="1 more in other states").click()
    expect(shown(page)).to_have_text(["17"])
    search(page, "rebook")
    page.get_by_role("link", name="1 in travel").click()
    expect(shown(page)).to_have_text(["rebook"])


def test_a_key_leads_to_its_dated_steps(page, shop):
    page.goto(shop)
    page.get_by_role("link", name="16", exact=True).first.click()
    expect(row(page, "16").locator("summary")).to_be_focused()
    assert is_uncovered(row(page, "16"))
    expect(row(page, "16").locator("li:visible")).to_have_text(
        [
            re.compile(r"^\d{4}-\d\d-\d\d Added in version 1$"),
            re.compile(r"^\d{4}-\d\d-\d\d Dropped in version 2: agent v2"),
            re.compile(r"^\d{4}-\d\d-\d\d Restored in version 4"),
            f"Needs {CANCEL}, find",
            "Share Link to this scenario",
        ]
    )


def test_and_more_leads_to_the_whole_group_and_back_undoes_it(page, shop):
    page.goto(shop)
    search(page, "cancel")
    expect(shown(page)).to_have_count(18)
    page.get_by_role("link", name="and 20 more").click()
    expect(shown(page)).to_have_text([str(n) for n in (*range(12), *range(98, 114))])
    expect(page.get_by_text("Only those dropped in version 3")).to_be_in_viewport()
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("cancel")
    expect(shown(page)).to_have_count(18)


def test_the_filter_and_the_rows_agree_after_leaving_and_coming_back(page, shop):
    page.goto(shop)
    search(page, "cancel")
    page.get_by_role("combobox").select_option("dropped")
    page.goto("about:blank")
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("cancel")
    expect(page.get_by_role("combobox")).to_have_value("dropped")
    expect(shown(page)).to_have_text(["97"])


def test_no_column_of_the_versions_is_clipped(page, shop):
    page.goto(shop)
    page.get_by_text("4 versions as a table").click()
    table = page.get_by_role("region", name="Versions")
    expect(table.locator("time")).to_have_count(4)
    assert table.evaluate("it => it.scrollWidth <= it.clientWidth")


def test_show_more_moves_to_the_new_rows_and_shift_tab_keeps_the_focus_in_sight(page, shop):
    page.goto(shop)
    page.get_by_role("button", name="Show 64 more").press("Enter")
    expect(page.locator("article:visible .rows summary").nth(50)).to_be_focused()
    for _ in range(25):
        page.keyboard.press("Shift+Tab")
        assert is_uncovered(page.locator(":focus"))


def test_the_grid_marks_outcomes_by_shape_and_each_gap_says_why(page, nightly):
    page.goto(nightly)
    expect(shown(page)).to_have_text(["flaky", "hard", "easy"])
    last_marks = page.locator(".rows .cell:last-child use")
    assert [it.get_attribute("href") for it in last_marks.all()] == ["#error", "#fail", "#pass"]
    why = "dropped in version 2: the agent no longer has refund"
    expect(row(page, "hard").locator(".gap")).to_have_text(why.replace(" in version 2", ""))
    row(page, "hard").locator("summary").press("Enter")
    expect(row(page, "hard").get_by_text(f"in runs 21 to 58: {why}")).to_be_visible()
    expect(row(page, "hard").get_by_text("in runs 1 to 20, 59 to 60")).to_be_visible()


def test_the_grid_reaches_every_run_by_keyboard_under_the_right_heading(page, nightly):
    page.goto(nightly)
    headings = page.locator(".axis .cells span")
    expect(headings.last).to_have_text("60")
    page.get_by_role("slider").press("Home")
    expect(headings.first).to_have_text("1")
    first = row(page, "hard").locator(".cell").first
    expect(first).to_have_attribute("title", "night-1: failed")
    assert first.bounding_box()["x"] == pytest.approx(headings.first.bounding_box()["x"], abs=1)
    page.get_by_role("button", name="By version").click()
    expect(first).to_be_hidden()
    expect(row(page, "hard").locator("use.restore")).to_be_visible()


def test_a_former_key_finds_its_scenario_with_the_runs_it_had(project, page, tmp_path):
    project.add(scenario("bigger", "find"))
    project.rebuild()
    import_run("before", {"big": "pass"})
    sl.rename_key(project.path, "big", "huge", tools=TOOLS)
    page.goto(published(tmp_path / LEDGER, "report.html"))
    search(page, "big")
    expect(shown(page)).to_have_text(["huge", "bigger"])
    expect(row(page, "huge").get_by_role("img")).to_have_accessible_name("before: passed")
    expect(page.get_by_role("link", name="0 removed")).to_be_visible()


def test_short_keys_leave_their_room_to_the_grid(page, nightly):
    page.goto(nightly)
    widths = [row(page, "easy").locator(it).bounding_box()["width"] for it in (".cells", ".row")]
    assert widths[0] > 0.75 * widths[1]


def test_on_a_phone_a_long_name_takes_one_line_until_its_row_is_opened(project, page, tmp_path):
    project.add(scenario("The customer wants a refund" * 5, "find", scenario_key="wordy"))
    project.rebuild()
    import_run("only", {"wordy": "pass"})
    page.goto(published(tmp_path / LEDGER, "report.html"))
    name = row(page, "wordy").locator(".name")
    assert (name.bounding_box()["height"] < 25) == (page.viewport_size == SIZES["phone"])
    row(page, "wordy").locator("summary").press("Enter")
    assert name.bounding_box()["height"] > 25


def test_without_scripts_every_suite_and_key_is_listed(browser, shop):
    page = browser.new_page(java_script_enabled=False)
    page.goto(shop)
    assert page.locator(".rows .key:visible").count() == 114 + 2
    page.close()


def test_the_filter_finds_keys_in_a_page_that_loads_and_runs_nothing_else(project, page, tmp_path):
    project.add(
        *(scenario(f"bulk-{number}", "discount") for number in range(60)),
        scenario("hostile", "quote", scenario_key=HOSTILE),
        scenario("2", "discount"),
    )
    project.rebuild(TOOLS)
    import_run(HOSTILE, {HOSTILE: "pass"})
    project.rebuild(["find"], agent_version=HOSTILE + " v2")
    import_run("later", {"find": "pass"})
    project.rebuild(without("quote"))
    file = tmp_path / "report.html"
    sl.report().write(file, "html")

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())

    expect(shown(page)).to_have_count(50)
    page.get_by_role("button", name="Show 16 more").click()
    expect(shown(page)).to_have_count(66)

    search(page, "BULK-59")
    expect(shown(page)).to_have_text(["bulk-59"])
    expect(page.get_by_role("status")).to_have_text("1 of 66")
    search(page, "quote discount")
    expect(shown(page)).to_have_text(["big"])
    search(page, "2")
    expect(shown(page).first).to_have_text("2")
    search(page, "no such thing")
    expect(shown(page)).to_have_count(0)
    search(page, "")
    page.get_by_label("State now").select_option("dropped")
    expect(shown(page)).to_have_text(["quote", "big", HOSTILE])
    page.get_by_role("link", name=HOSTILE).first.click()
    expect(shown(page).first).to_have_text(HOSTILE)

    assert page.evaluate("window.ran") is None
    assert requests == [file.as_uri()]
