"""Chromium and Firefox, headless, behind the few actions that the report's tests need."""

import os
import shutil

import cv2
import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

PROGRAMS = {
    "chromium": (("chromium", "chromium-browser"), "chromedriver"),
    "firefox": (("firefox-esr", "firefox"), "geckodriver"),
}
MATCHES = "[...document.querySelectorAll(arguments[0])]"
FIRST = f"{MATCHES}.find(each => each.textContent.includes(arguments[1]))"


class Browser:
    def __init__(self, name, downloads):
        names, driver = PROGRAMS[name]
        program, driver = next(filter(None, map(shutil.which, names)), None), shutil.which(driver)
        if not (program and driver):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {PROGRAMS[name]}")
        self.downloads = downloads
        if name == "firefox":
            options = webdriver.FirefoxOptions()
            options.set_preference("browser.download.folderList", 2)
            options.set_preference("browser.download.dir", str(downloads))
            options.set_preference("browser.download.alwaysOpenPanel", False)
            start, service = webdriver.Firefox, webdriver.FirefoxService(driver)
        else:
            options = webdriver.ChromeOptions()
            options.add_argument("--no-sandbox")
            options.add_argument("--disable-dev-shm-usage")
            options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
            start, service = webdriver.Chrome, webdriver.ChromeService(driver)
        options.add_argument("--headless")
        options.binary_location = program
        self.driver = start(options=options, service=service)
        self.run = self.driver.execute_script
        self.frame = self.run("return [outerWidth - innerWidth, outerHeight - innerHeight]")

    def resize(self, width, height):
        """The page's own area."""
        self.driver.set_window_size(width + self.frame[0], height + self.frame[1])
        self.until(lambda: self.run("return innerWidth") == width)

    def until(self, condition):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: condition())

    def one(self, selector, text=""):
        return self.run(f"return {FIRST}", selector, text)

    def texts(self, selector):
        return self.run(f"return {MATCHES}.map(each => each.textContent)", selector)

    def text(self, selector):
        return self.texts(selector)[0]

    def box(self, selector, text=""):
        """In one step of the page's own, since it may redraw its rows between two."""
        return self.run(f"return {FIRST}.getBoundingClientRect().toJSON()", selector, text)

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def type(self, *keys):
        self.actions().send_keys(*keys).perform()

    def pixels(self, selector):
        shot = np.frombuffer(self.one(selector).screenshot_as_png, np.uint8)
        return cv2.imdecode(shot, cv2.IMREAD_COLOR_RGB)
