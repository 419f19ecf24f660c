"""Ways to look at the HTML report in a browser."""

import re

import scenario_ledger as sl

SIZES = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 320, "height": 720}}


def published(ledger, name):
    file = ledger.with_name(name)
    sl.report(ledger=ledger).write(file, "html")
    return file.as_uri()


def shown(page):
    return page.locator("article:visible .rows .key")


def row(page, key):
    exact = page.locator(".key", has_text=re.compile(f"^{key}$"))
    return page.locator("article:visible .rows details").filter(has=exact)


def search(page, text):
    page.get_by_role("searchbox").fill(text)


def is_uncovered(locator):
    """Whether its top edge is on the screen, with nothing drawn over it."""
    return locator.evaluate(
        """it => {
            const box = it.getBoundingClientRect();
            return it.contains(document.elementFromPoint(box.x + box.width / 2, box.y + 2));
        }"""
    )
