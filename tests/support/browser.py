"""Real Chromium, for reading pages as a user would."""

import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@contextmanager
def new_page(**options):
    if not CHROMIUM:
        pytest.skip("needs Chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser.new_page(viewport={"width": 1300, "height": 1000}, **options)
        browser.close()


def read_offline(report, plots=1):
    """Opens a report with the network off, checks that it is whole, and gives its verdict."""
    with new_page(offline=True) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(Path(report).absolute().as_uri())
        assert [url for url in requests if not url.startswith("data:")] == [page.url]
        widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
        assert len(widths) >= plots and all(width > 300 for width in widths)
        text = page.inner_text("body")
        assert not re.search(r"Traceback|Warning:|Error:|\bnan\b|from simkit", text)
        assert "How to reproduce this" in text
        assert page.locator(".verdict").bounding_box()["y"] < 300
        return "\n".join(page.locator(".verdict, .cautions, .findings").all_inner_texts())
