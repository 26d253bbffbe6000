"""report.html in headless Chromium."""

import shlex
import shutil
import time

import pytest
from scale_suite import MISCOMPILED, many_variants, write_results, write_suite

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield browser
        browser.close()


@pytest.fixture
def open_report(browser, kassay):
    """The page may raise no error, and may load nothing but itself."""
    page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
    trouble = []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda request: request.url.endswith("/report.html") or trouble.append(request.url))

    def open_report(out="out"):
        page.goto((kassay.folder / out / "report.html").as_uri())
        return page

    yield open_report
    page.close()
    assert trouble == []


def test_filter_select_a_cell_and_read_the_detail(kassay, open_report):
    write_suite(kassay)
    for compiler, status in (("good", 0), ("bad", 1)):
        kassay.run("scale.yaml", "--compiler", f"host=./{compiler}", "--history", "history.sqlite", status=status)
    page = open_report()
    assert page.locator("h2").first.inner_text() == "New"
    assert sorted(page.locator(".cell").all_inner_texts()) == ["✓"] * 5 + ["✗"]

    page.select_option("#verdict", "pass")
    assert page.inner_text("#selection") == "5 variants"
    page.fill("#search", "unroll=4")
    assert page.locator(".entry").count() == 1 and "n=64" in page.inner_text("#detail")
    page.fill("#search", "nothing like it")
    assert page.inner_text("#selection") == "0 variants" and page.inner_text("#detail") == ""
    page.click("#reset")

    page.select_option("#rows", "n")
    page.select_option("#columns", "unroll")
    page.get_by_label("n 64, unroll 2: 1 of 1 pass").click()
    assert "unroll=2 n=64" in page.inner_text("#detail")
    page.get_by_label("n 67, unroll 4: 1 of 1 wrong").click()
    [wrong] = [variant for variant in kassay.results()["variants"] if variant["id"] == MISCOMPILED]
    assert wrong["detail"] in page.text_content("#detail")
    assert "–66" in page.get_attribute("#detail svg", "aria-label")  # noqa: RUF001
    assert page.locator(".history .badge").all_inner_texts() == ["✗wrong", "✓pass"]
    assert (kassay.folder / "out" / page.get_by_role("link", name="log.txt").get_attribute("href")).parent.is_dir()

    page.locator("#detail").get_by_text("Copy").click()
    page.get_by_text("Copied").wait_for()
    command = page.evaluate("navigator.clipboard.readText()")
    assert command in (kassay.folder / "out/summary.md").read_text()
    assert [variant["id"] for variant in kassay.run(*shlex.split(command)[2:], status=1, out="again")] == [MISCOMPILED]


def test_the_bisection_and_the_draft_are_shown_as_text(kassay, open_report):
    markup = "</script><img src=x><!-- <script>"
    timeline = [
        {"name": "aaaa", "verdict": "pass"},
        {"name": "bbbb"},
        {"name": "cccc", "verdict": "crash", "subject": markup, "culprit": True},
    ]
    found = {"suite": markup, "signature": markup, "conclusions": [markup], "timeline": timeline, "issue": markup}
    variant = {"id": "a", "suite": markup, "params": {"p": markup}, "verdict": "crash", "signature": markup}
    write_results(kassay.folder / "night", [{**variant, "detail": markup, "log": markup}], investigations=[found])
    kassay("merge", "night", "--out", "out", status=1)
    page = open_report()
    page.click(".item summary")
    assert markup in page.inner_text(".timeline .culprit")
    assert page.locator(".timeline .badge").all_inner_texts() == ["✓pass", "?untestable", "Ccrash"]
    assert page.locator(".item .copyable pre").first.inner_text() == markup
    assert page.locator("#detail > pre").all_inner_texts() == [markup, markup]
    assert page.locator("img").count() == 0


def test_a_run_with_no_variants_still_has_a_page(kassay, open_report):
    write_results(kassay.folder / "part", [], shard={"index": 1, "count": 2})
    kassay("merge", "part", "--out", "out", status=3)
    assert "shard 2/2 is missing" in open_report().inner_text("#changes")


def test_it_stays_quick_at_100000_variants(kassay, open_report):
    write_results(kassay.folder / "large", list(many_variants()))
    kassay("merge", "large", "--out", "out", status=1)

    def timed(name, limit, action):
        start = time.monotonic()
        result = action()
        seconds = time.monotonic() - start
        print(f"{name}: {seconds:.2f} s")
        assert seconds < limit, name
        return result

    page = timed("open", 10, open_report)
    assert {page.input_value("#rows"), page.input_value("#columns")} == {"threads", "tile"}
    timed("select a cell", 3, page.locator(".cell.wrong").click)
    assert page.inner_text("#selection").startswith("1,000 variants")
    timed("change an axis", 3, lambda: page.select_option("#rows", "n"))
    timed("filter", 3, lambda: page.fill("#search", "dtype=bf16"))
    assert page.inner_text("#selection") == "50,000 variants"
    assert page.locator("*").count() < 5000
