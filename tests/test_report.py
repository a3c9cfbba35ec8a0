"""report.html, in Chromium and Firefox."""

import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from browsers import PROGRAMS, Browser
from conftest import call, rows_of
from drawing import load, save
from selenium.webdriver import Keys

from retinaseg.cohort import pictures
from retinaseg.cohort.folder import ResultsFolder
from retinaseg.cohort.report import write_report
from retinaseg.cohort.results_csv import results_table
from retinaseg.measures.catalogue import MEASURES

MARKUP = "</script>/<img src=x onerror=\"document.title='run'\"><!--<script> #?%20&amp;.png"
RENE = unicodedata.normalize("NFD", "René Müller.png")


@pytest.fixture(scope="module")
def cohort(retina, tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    save(root / "photos/sharp.png", retina)
    save(root / "photos" / RENE, retina)
    save(root / "photos" / MARKUP, cv2.resize(cv2.GaussianBlur(retina, (0, 0), 6), (500, 500)))
    letter = np.full((800, 600, 3), 250, np.uint8)
    for line in range(60, 760, 30):
        cv2.putText(letter, "Dear Ms Doe, born 1931", (40, line), 0, 0.9, (20, 20, 20), 2)
    save(root / "photos/letter.png", letter)
    (root / "photos/broken.jpg").write_text("?")
    assert call("predict", root / "photos", "--out", root / "out").status == 1
    return root / "out"


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    opened = Browser(request.param, tmp_path_factory.mktemp("downloads"))
    yield opened
    opened.driver.quit()


@pytest.fixture
def page(browser, cohort):
    shutil.copytree(cohort, "out")
    browser.resize(1366, 650)
    browser.driver.get(Path("out/report.html").resolve().as_uri())
    return browser


def names(page):
    return page.texts("tbody td:first-child")


def share_of(page, colour):
    """Of the viewer's pixels, once the picture is there."""
    page.until(lambda: page.text("#message") != "Loading…")
    page.run("return Promise.all([...document.images].map(image => image.decode()))")
    return np.mean(np.abs(page.pixels("#stage") - np.array(colour)).max(2) < 75)


def find(page, text):
    box = page.one("#search")
    box.send_keys(Keys.END, Keys.BACKSPACE * len(box.get_property("value")), text, Keys.ENTER)


def test_the_opening_lines_select_what_needs_attention(page):
    assert names(page)[0] == MARKUP
    assert page.driver.title == "retinaseg report"
    assert "not for diagnosis" in page.text(".notice")
    assert "default-src 'none'" in page.driver.page_source
    for words, expected in {
        "2 duplicates": {"sharp.png", RENE},
        "1 unusable": {MARKUP},
        "1 at other resolutions": {MARKUP},
        "1 rejected": {"letter.png"},
    }.items():
        page.one("#attention button", words).click()
        assert set(names(page)) == expected
    assert rows_of("out")["letter.png"]["reason"] in page.text("#notes")
    assert share_of(page, (0, 0, 0)) < 0.6
    assert np.abs(np.diff(load("out/report/letter.png.jpg").astype(int), axis=1)).max() < 20


def test_the_viewer_follows_search_sort_and_keys(page):
    page.type(Keys.DOWN)
    assert page.text("#name") == names(page)[1]
    page.one("#opacity").click()
    opacity = page.one("#opacity").get_property("value")
    page.type(Keys.DOWN)
    assert (page.text("#name"), page.one("#opacity").get_property("value")) == (
        names(page)[2],
        opacity,
    )
    for text, name in (("René", RENE), ("muller", RENE), ("broken", "broken.jpg")):
        find(page, text)
        assert names(page) == [page.text("#name")] == [name]
    find(page, "")
    for _ in range(2):
        page.one("th button", "image").click()
    assert page.text("#name") == names(page)[0] == "sharp.png"


def test_layers_zoom_and_definitions(page):
    find(page, "sharp.png")
    page.one("td", "sharp.png").click()
    assert share_of(page, pictures.VEIN) > 0.01 > share_of(page, pictures.VESSEL)
    page.type("12")
    assert share_of(page, pictures.VESSEL) > 0.02 > 10 * share_of(page, pictures.VEIN)
    for key in "3456":
        before = page.pixels("#stage")
        page.type(key)
        assert not np.array_equal(page.pixels("#stage"), before)
    page.one("#stage").click()
    assert page.box("#stage")["width"] > 1100
    page.type("+")
    before = page.box("#picture")
    assert before["width"] > 1600
    page.actions().drag_and_drop_by_offset(page.one("#stage"), 60, 0).perform()
    assert page.box("#picture")["x"] == pytest.approx(before["x"] + 60, abs=1)
    figure = page.one("figure", "vessel density fraction")
    value = float(rows_of("out")["sharp.png"]["vessel_density_fraction"])
    assert f"{value:.4g}" in figure.text
    page.one("summary", "vessel density fraction").click()
    assert "vessel area over the FOV's area. Unit: fraction." in figure.text


def test_decisions_survive_a_reload_and_reach_the_table(page):
    page.type("xn", '=hazy, "a"')
    find(page, "muller")
    page.type("a")
    page.driver.refresh()
    assert page.text("#progress") == "1 accepted, 1 excluded"
    page.one("#download").click()
    downloaded = page.downloads / "review.csv"
    page.until(lambda: downloaded.exists() and downloaded.stat().st_size)
    shutil.move(downloaded, "out")
    assert call("measure", "out").status == 1
    rows = rows_of("out")
    assert [rows[name]["review_decision"] for name in (MARKUP, RENE, "sharp.png")] == [
        "exclude",
        "accept",
        "",
    ]
    assert rows[MARKUP]["review_note"] == '\'=hazy, "a"'
    page.run("localStorage.clear()")
    page.driver.refresh()
    assert page.text("#progress") == "1 accepted, 1 excluded"


def test_a_slow_or_missing_picture_is_said_so(page):
    # In one step of the page's own, before any picture can arrive.
    state = page.run(
        "arguments[0].click(); return [document.images.length, arguments[1].textContent]",
        *(page.one("td", RENE), page.one("#message")),
    )
    assert state == [0, "Loading…"]
    shutil.copytree("out", "partial", ignore=shutil.ignore_patterns("sharp.png.png"))
    page.driver.get(Path("partial/report.html").resolve().as_uri())
    page.one("td", "sharp.png").click()
    assert share_of(page, pictures.VEIN) == 0
    assert "Missing: report/sharp.png.png" in page.text("#message")


def test_a_small_window_keeps_names_and_picture_in_view(page):
    page.resize(900, 650)
    row = page.one("td", "sharp.png")
    page.run(
        "arguments[0].scrollLeft = 1e5; arguments[0].dispatchEvent(new Event('scroll'))",
        page.one("#scroller"),
    )
    assert row == page.one("td", "sharp.png")
    for box in (page.box("td", "sharp.png"), page.box("#stage")):
        assert 0 <= box["left"] < box["right"] <= 900
        assert box["bottom"] <= 650
    assert box["width"] > 400


@pytest.fixture(scope="module")
def large_report(cohort):
    model = ResultsFolder(cohort).record("sharp.png")
    scores = [0.1 + 0.1 * (n / 2e4) ** 3 for n in range(19_999)] + [1.0]
    many = [
        replace(
            model, image=f"{n}.png", pixels=str(n), measures=model.measures | {"quality_score": s}
        )
        for n, s in enumerate(scores)
    ]
    write_report(cohort / "large.html", many, MEASURES, results_table(many, [], MEASURES), {})
    return cohort / "large.html"


def test_twenty_thousand_rows_and_one_outlier(page, large_report):
    page.driver.get(large_report.as_uri())
    assert len(names(page)) < 100
    page.type(Keys.END, Keys.UP)
    assert page.text("#name") == page.text("tr.chosen td") == "19998.png"
    assert 0 < page.box("tr.chosen")["bottom"] < 650
    axis, median = (page.box(part) for part in (".bars", ".median"))
    assert (median["x"] + 1 - axis["x"]) / axis["width"] == pytest.approx(0.0125 / 0.9, abs=0.005)
    page.one("button.outlier").click()
    assert names(page) == ["19999.png"]
