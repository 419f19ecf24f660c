import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import scenario_ledger as sl
from support import TOOLS, scenario, without

CHROMIUM = shutil.which("chromium")
HOSTILE = '"></code></script><script>window.ran = 1</script><img src=x onerror="window.ran = 1">'

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture
def page():
    # Chromium refuses to start its sandbox as root.
    flags = ["--disable-background-networking", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield browser.new_page()
        browser.close()


def test_the_filter_finds_keys_in_a_page_that_loads_and_runs_nothing_else(project, page, tmp_path):
    project.add(
        *(scenario(f"bulk-{number}", "discount") for number in range(60)),
        scenario("hostile", "quote", scenario_key=HOSTILE),
        scenario("2", "discount"),
    )
    project.rebuild(TOOLS)
    project.rebuild(["find"], agent_version="v2")
    project.rebuild(without("quote"))
    file = tmp_path / "report.html"
    sl.report().write(file, "html")

    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    page.goto(file.as_uri())
    box, shown = page.get_by_role("searchbox"), page.locator(".rows .key")

    expect(shown).to_have_count(50)
    page.get_by_role("button", name="Show 15 more").click()
    expect(shown).to_have_count(65)

    box.fill("BULK-59")
    expect(shown).to_have_text(["bulk-59"])
    expect(page.get_by_role("status")).to_have_text("1 of 65")
    box.fill("quote discount")
    expect(shown).to_have_text(["big"])
    box.fill("2")
    expect(shown.first).to_have_text("2")
    box.fill("no such thing")
    expect(shown).to_have_count(0)
    box.fill("")
    page.get_by_label("State now").select_option("dropped")
    expect(shown).to_have_text(["quote", "big", HOSTILE])

    assert page.evaluate("window.ran") is None
    assert requests == [file.as_uri()]
    assert complaints == []
