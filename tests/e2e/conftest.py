"""A real browser, with a desktop's screen and with a small phone's."""

import shutil

import pytest

from browsing import SIZES


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        yield browser
        browser.close()


@pytest.fixture(scope="module", params=SIZES)
def tab(browser, request):
    tab = browser.new_page(viewport=SIZES[request.param])
    yield tab
    tab.close()


@pytest.fixture
def page(tab):
    """A test fails if the page logs or throws anything, or is wider than the screen."""
    complaints = []

    def complain(message):
        complaints.append(str(message))

    for event in ("console", "pageerror"):
        tab.on(event, complain)
    yield tab
    assert tab.evaluate("document.documentElement.scrollWidth") <= tab.viewport_size["width"]
    tab.goto("about:blank")
    for event in ("console", "pageerror"):
        tab.remove_listener(event, complain)
    assert complaints == []
