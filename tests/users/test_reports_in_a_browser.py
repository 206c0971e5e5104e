"""Every reference report, as a colleague sees it on a phone and on a laptop.

`SIMKIT_REPORTS` names another folder of reports to check, and `SIMKIT_SCREENSHOTS` one in which
to save each first screen.
"""

import json
import os
from itertools import pairwise
from pathlib import Path

import pytest
from support.browser import new_page
from support.inputs import ROOT

FOLDER = Path(os.environ.get("SIMKIT_REPORTS") or ROOT / "outputs/reference").absolute()
SCREENSHOTS = os.environ.get("SIMKIT_SCREENSHOTS")
SCREENS = {"phone": (390, 844), "laptop": (1366, 768)}
SMALLEST_TEXT = 10  # pixels

BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"
# A plot states its smallest text as a share of its width, for each of its layouts.
TEXT_SIZES = """images => images.map(image => {
    const source = image.parentElement.querySelector("source");
    const shown = source && image.currentSrc === source.srcset ? source : image;
    return [image.alt, Number(shown.dataset.textSize) * image.getBoundingClientRect().width];
})"""
SCROLLING = """() => [document.documentElement, ...document.querySelectorAll("body div, table")]
    .filter(each => each.clientWidth && each.scrollWidth > each.clientWidth + 1)
    .map(each => each.innerText.slice(0, 80))"""

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def page():
    with new_page(offline=True) as page:
        yield page


@pytest.fixture(params=sorted(FOLDER.rglob("report.html")), ids=lambda path: path.parent.name)
def report(request):
    return request.param


def open_at(page, report, screen):
    width, height = SCREENS[screen]
    page.set_viewport_size({"width": width, "height": height})
    page.goto(report.as_uri())
    return width, height


def check_layout(page, width):
    """Nothing scrolls sideways, every verdict is in view, and every plot can be read."""
    assert page.evaluate(SCROLLING) == []
    for box in page.locator('td[data-label="verdict"]').evaluate_all(BOXES):
        assert box["width"] > 0 and box["right"] <= width
    sizes = page.locator("img").evaluate_all(TEXT_SIZES)
    assert sizes and [(title, size) for title, size in sizes if not size >= SMALLEST_TEXT] == []


def check_first_screen(page, height):
    """It holds the question, the verdict, whether the run could find anything, and one plot."""
    for part in ("h1", ".verdict .answer", ".verdict .soundness", ".verdict img"):
        (box,) = page.locator(part).evaluate_all(BOXES)
        assert box["height"] > 0 and 0 <= box["top"] < box["bottom"] <= height, part


def test_there_are_reports_to_check():
    assert list(FOLDER.rglob("report.html"))


@pytest.mark.parametrize("screen", SCREENS)
def test_a_report_can_be_read_on_this_screen(page, report, screen):
    width, height = open_at(page, report, screen)
    if SCREENSHOTS:
        page.screenshot(path=Path(SCREENSHOTS, f"{report.parent.name}-{screen}.png"))
    overview = json.loads(report.with_name("manifest.json").read_text())["overview"]
    assert page.inner_text("h1") == overview["question"]
    assert page.inner_text(".verdict .answer") == overview["answer"]
    assert overview["soundness"].replace("`", "") in page.inner_text(".verdict .soundness")
    check_first_screen(page, height)
    check_layout(page, width)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate(SCROLLING) == []


def test_a_report_has_contents_and_no_empty_section_or_raw_markup(page, report):
    open_at(page, report, "laptop")
    targets = page.locator("nav a").evaluate_all("all => all.map(link => link.hash)")
    assert len(targets) > 3 and all(page.locator(target).count() == 1 for target in targets)
    assert page.locator("details[open]").count() == 0
    page.locator("picture").evaluate_all("all => all.forEach(each => each.replaceWith('plot'))")
    headings = page.locator("h2").all_inner_texts()
    lines = [
        line for line in page.inner_text("body").split("\n") if line.strip() not in ("", "Code")
    ]
    after_contents = lines[lines.index("How to reproduce this") + 1 :]
    pairs = pairwise(after_contents)
    assert [first for first, second in pairs if first in headings and second in headings] == []
    for part in page.locator(".verdict, .cautions, .findings").all_inner_texts():
        assert "`" not in part


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize(
    "evidence", sorted(ROOT.glob("notebooks/evidence/*.html")), ids=lambda path: path.stem
)
def test_a_page_of_evidence_can_be_read_on_this_screen(page, evidence, screen):
    width, height = open_at(page, evidence, screen)
    check_first_screen(page, height)
    check_layout(page, width)
