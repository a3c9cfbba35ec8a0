"""report.html, in Chromium and Firefox."""

import os
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import call, rows_of
from drawing import load, save
from playwright.sync_api import expect, sync_playwright

from retinaseg.cohort import pictures
from retinaseg.cohort.folder import ResultsFolder
from retinaseg.cohort.report import write_report
from retinaseg.cohort.results_csv import results_table
from retinaseg.measures.catalogue import MEASURES

BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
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


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    path = BROWSERS[request.param]
    if not path and not os.environ.get("CI"):
        pytest.skip(f"needs {request.param}")
    with sync_playwright() as driver:
        # This channel drives an ordinary Firefox, in place of Playwright's own build.
        options = {"channel": "moz-firefox"} if request.param == "firefox" else {}
        opened = getattr(driver, request.param).launch(executable_path=path, **options)
        yield opened
        opened.close()


@pytest.fixture
def page(browser, cohort):
    shutil.copytree(cohort, "out")
    page, problems = browser.new_page(viewport={"width": 1366, "height": 650}), []
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda sent: sent.url.startswith("http") and problems.append(sent.url))
    page.goto(Path("out/report.html").resolve().as_uri())
    yield page
    page.close()
    assert problems == []


def names(page):
    return page.locator("tbody td:first-child").all_text_contents()


def share_of(page, colour):
    """Of the viewer's pixels, once the picture is there."""
    expect(page.locator("#message")).not_to_have_text("Loading…")
    page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    shot = np.frombuffer(page.locator("#stage").screenshot(), np.uint8)
    pixels = cv2.imdecode(shot, cv2.IMREAD_COLOR_RGB)
    return np.mean(np.abs(pixels - np.array(colour)).max(2) < 75)


def find(page, text):
    page.get_by_role("searchbox").fill(text)
    page.keyboard.press("Enter")


def test_the_opening_lines_select_what_needs_attention(page):
    assert names(page)[0] == MARKUP
    assert page.title() == "retinaseg report"
    expect(page.locator(".notice")).to_contain_text("not for diagnosis")
    for words, expected in {
        "2 duplicates": {"sharp.png", RENE},
        "1 unusable": {MARKUP},
        "1 at other resolutions": {MARKUP},
        "1 rejected": {"letter.png"},
    }.items():
        page.locator("#attention").get_by_text(words).click()
        assert set(names(page)) == expected
    expect(page.locator("#notes")).to_contain_text(rows_of("out")["letter.png"]["reason"])
    assert share_of(page, (0, 0, 0)) < 0.6
    assert np.abs(np.diff(load("out/report/letter.png.jpg").astype(int), axis=1)).max() < 20


def test_the_viewer_follows_search_sort_and_keys(page):
    shown = page.locator("#name")
    page.keyboard.press("ArrowDown")
    expect(shown).to_have_text(names(page)[1])
    page.locator("#opacity").click()
    opacity = page.locator("#opacity").input_value()
    page.keyboard.press("ArrowDown")
    expect(shown).to_have_text(names(page)[2])
    assert page.locator("#opacity").input_value() == opacity
    for text, name in (("René", RENE), ("muller", RENE), ("broken", "broken.jpg")):
        find(page, text)
        assert names(page) == [shown.text_content()] == [name]
    find(page, "")
    for _ in range(2):
        page.get_by_role("button", name="image", exact=True).click()
    expect(shown).to_have_text("sharp.png")


def test_layers_zoom_and_definitions(page):
    find(page, "sharp")
    assert share_of(page, pictures.VEIN) > 0.01 > share_of(page, pictures.VESSEL)
    page.keyboard.press("1")
    page.keyboard.press("2")
    assert share_of(page, pictures.VESSEL) > 0.02 > 10 * share_of(page, pictures.VEIN)
    for key, layer in zip("3456", ("disc", "fovea", "zones", "calibres"), strict=True):
        shape = page.locator(f"[data-layer={layer}]").first
        was_visible = shape.is_visible()
        page.keyboard.press(key)
        assert shape.is_visible() != was_visible
    page.locator("#stage").click()
    assert page.locator("#stage").bounding_box()["width"] > 1100
    page.keyboard.press("+")
    before = page.locator("#picture").bounding_box()
    assert before["width"] > 1600
    page.mouse.move(500, 300)
    page.mouse.down()
    page.mouse.move(560, 300)
    page.mouse.up()
    assert page.locator("#picture").bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=1)
    figure = page.locator("figure").filter(has_text="vessel density fraction")
    value = float(rows_of("out")["sharp.png"]["vessel_density_fraction"])
    assert float(figure.locator("output").text_content()) == pytest.approx(value, rel=1e-3)
    figure.locator("summary").click()
    expect(figure.get_by_text("vessel area over the FOV's area. Unit: fraction.")).to_be_visible()


def test_decisions_survive_a_reload_and_reach_the_table(page):
    page.keyboard.press("x")
    page.keyboard.press("n")
    page.keyboard.type('=hazy, "a"')
    find(page, "muller")
    page.keyboard.press("a")
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 accepted, 1 excluded")
    with page.expect_download() as download:
        page.locator("#download").click()
    download.value.save_as("out/review.csv")
    assert call("measure", "out").status == 1
    rows = rows_of("out")
    assert [rows[name]["review_decision"] for name in (MARKUP, RENE, "sharp.png")] == [
        "exclude",
        "accept",
        "",
    ]
    assert rows[MARKUP]["review_note"] == '\'=hazy, "a"'
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.locator("#progress")).to_have_text("1 accepted, 1 excluded")


def test_a_slow_or_missing_picture_is_said_so(page):
    Path("out/report/sharp.png.png").unlink()
    page.reload()
    search = "document.getElementById('search')"
    # In one step of the page's own, before any picture can arrive.
    state = page.evaluate(
        f"{search}.value = 'muller'; {search}.oninput(); "
        "[document.images.length, document.getElementById('message').textContent]"
    )
    assert state == [0, "Loading…"]
    find(page, "sharp")
    expect(page.locator("#message")).to_contain_text("Missing: report/sharp.png.png")
    assert share_of(page, pictures.VEIN) == 0


def test_a_small_window_keeps_names_and_picture_in_view(page):
    page.set_viewport_size({"width": 900, "height": 650})
    page.evaluate("document.getElementById('scroller').scrollLeft = 1e5")
    for part in (page.get_by_role("cell", name="sharp.png"), page.locator("#stage")):
        box = part.bounding_box()
        assert 0 <= box["x"] < box["x"] + box["width"] <= 900
        assert box["y"] + box["height"] <= 650
    assert box["width"] > 400


def test_twenty_thousand_rows_and_one_outlier(page):
    model = ResultsFolder(Path("out")).record("sharp.png")
    scores = [0.1 + 0.1 * (n / 2e4) ** 3 for n in range(19_999)] + [1.0]
    many = [
        replace(
            model, image=f"{n}.png", pixels=str(n), measures=model.measures | {"quality_score": s}
        )
        for n, s in enumerate(scores)
    ]
    write_report(Path("out/report.html"), many, MEASURES, results_table(many, [], MEASURES), {})
    page.reload()
    assert len(names(page)) < 100
    for key in ("End", "ArrowUp"):
        page.keyboard.press(key)
    expect(page.locator("#name")).to_have_text("19998.png")
    expect(page.locator("tr.chosen td").first).to_be_in_viewport()
    figure = page.locator("figure").filter(has_text="quality score")
    axis, median = (figure.locator(part).bounding_box() for part in (".bars", ".median"))
    assert (median["x"] + 1 - axis["x"]) / axis["width"] == pytest.approx(0.0125 / 0.9, abs=0.005)
    figure.locator("button.outlier").click()
    assert names(page) == ["19999.png"]
