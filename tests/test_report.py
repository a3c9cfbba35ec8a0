import os
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import call, rows_of
from drawing import save
from playwright.sync_api import expect, sync_playwright

from retinaseg.cohort.folder import ResultsFolder
from retinaseg.cohort.report import write_report
from retinaseg.measures.quality import QUALITY

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = "<img src=x onerror=\"document.title='run'\"><!--<script> #?%20&amp;.png"
pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="needs Chromium")


@pytest.fixture
def page(retina):
    save(Path("photos/sharp.png"), retina)
    save(Path("photos/<", "script>") / MARKUP, cv2.GaussianBlur(retina, (0, 0), 6))
    Path("photos/broken.jpg").write_text("?")
    assert call("predict", "photos", "--out", "out").status == 1
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        page, problems = browser.new_page(viewport={"width": 1500, "height": 1000}), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda sent: sent.url.startswith("file:") or problems.append(sent.url))
        yield page
        assert problems == []


def names(page):
    return page.locator("#results tbody td:first-child").all_text_contents()


def cyan_share(page):
    # `wait_for_function` polls by eval, which the page's security policy forbids.
    page.evaluate("Promise.all([...document.images].map(image => image.decode()))")
    shot = cv2.imdecode(
        np.frombuffer(page.locator("#stage").screenshot(), np.uint8), cv2.IMREAD_COLOR
    )
    return np.mean(shot[..., 0] > 200)


def test_the_report_in_a_browser(page):
    page.goto(Path("out/report.html").resolve().as_uri())
    expect(page.locator(".notice")).to_contain_text("not for diagnosis")
    expect(page.locator("#failures")).to_contain_text(rows_of("out")["broken.jpg"]["reason"])
    assert names(page) == [f"</script>/{MARKUP}", "sharp.png"]
    assert page.locator("#distributions figure").count() == 10
    assert cyan_share(page) < 0.2
    heading = page.get_by_role("button", name="vessel density fraction")
    expect(heading).to_have_attribute("title", "vessel area over the FOV's area (fraction)")
    page.get_by_role("button", name="quality score").click()
    assert names(page)[0] == "sharp.png"
    page.get_by_role("cell", name="sharp.png").click()
    expect(page.locator("#name")).to_have_text("sharp.png")
    assert 0.03 < cyan_share(page) < 0.2
    page.locator("#opacity").fill("0")
    assert cyan_share(page) < 0.005
    assert page.title() == "retinaseg report"


def test_ten_thousand_rows_are_paged_sorted_and_filtered(page):
    model = ResultsFolder(Path("out")).record("sharp.png")
    many = [
        replace(model, image=f"{n}.png", measures=model.measures | {"quality_score": 1 - n / 1e4})
        for n in range(10_000)
    ]
    write_report(Path("out/report.html"), many, QUALITY.columns, {})
    page.goto(Path("out/report.html").resolve().as_uri())
    assert names(page) == [f"{n}.png" for n in range(9999, 9899, -1)]
    page.get_by_role("button", name="Next").click()
    assert names(page)[0] == "9899.png"
    page.get_by_role("searchbox").fill("4711")
    assert names(page) == ["4711.png"]
