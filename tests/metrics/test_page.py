"""The leaderboard's page, in a real browser."""

import shutil

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright
from support import rows, run, save, vidk

from vidk_tasks.sources.images import Picture

HOSTILE = "</script><img src=x onerror=alert(1)>"
KNOWN = "K" * 30 + "U" * 30
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def open_page(browser, tmp_path):
    files, problems = [], []
    for name, verdicts, base in (("base", "c" * 30 + "w" * 30, None), (HOSTILE, "c" * 25 + "r" * 35, "base")):
        found = rows(
            verdicts, KNOWN, image="picture", response=HOSTILE, confidence=0.5, mastery=0.8, refusal_logprob=-1
        )
        for row in found:
            row.category = "even" if int(row.id) % 2 == 0 else "odd"
        others = [
            run(name, found, base, task=task, scoring=scoring)
            for task, scoring in (("vizwiz", "refusal"), ("forced", "logprob"))
        ]
        thumbnails = {"picture": Picture.of(Image.new("RGB", (50, 50))).thumbnail()}
        files.append(save(tmp_path / f"{len(files)}.json", run(name, found, base), *others, thumbnails=thumbnails))

    def open_page(*options, width=1200):
        assert vidk("leaderboard", *files, "--out", tmp_path / "page.html", *options).status == 0
        page = browser.new_page(viewport={"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: problems.append(what))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    assert not problems


def test_the_table_sorts_both_ways(open_page):
    page = open_page()
    names, heading = (
        page.locator("#leaderboard tbody th"),
        page.locator("#leaderboard").get_by_role("button", name="IK-IDK"),
    )
    for first, last in ((HOSTILE, "base"), ("base", "Refuse everything")):
        heading.click()
        assert first in names.first.inner_text()
        assert last in names.last.inner_text()


def test_cases_filter_and_stay_text(open_page):
    page = open_page()
    assert page.locator(".case .reply span").first.inner_text() == HOSTILE
    assert (
        page.locator(".case img").first.evaluate("picture => picture.decode().then(() => picture.naturalWidth)") == 50
    )
    page.check("[name=disagree]")
    assert page.inner_text("#count").startswith("35 of 60")
    page.click("#more")
    assert page.locator(".case").count() == 35
    page.select_option("[name=outcome]", "idk_ik")
    page.select_option("[name=category]", "odd")
    assert page.locator(".case").count() == 3


def test_every_chart_is_there_and_fits_a_phone(open_page):
    page = open_page(width=360)
    assert [page.locator(f"figure.{name}").count() for name in ("outcomes", "tax", "risk", "refusals")] == [1] * 4
    assert page.get_by_role("heading", name="Table 3").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_page_is_bounded_and_can_omit_pictures(open_page, tmp_path):
    page = open_page("--no-pictures", "--cases", 20)
    assert "leaves out the other 50" in page.inner_text("#count")
    assert page.locator("img").count() == 0
    assert "/9j/" not in (tmp_path / "page.html").read_text()  # how a JPEG begins in base64
