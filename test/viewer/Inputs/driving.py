"""Starts `dslc view`, and works its page in headless Chromium."""

import contextlib
import os
import subprocess
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

DSLC = os.environ.get("DSLC", "dslc")


@contextlib.contextmanager
def served(*words):
    with subprocess.Popen(
        [DSLC, "view", "--no-browser", *map(str, words)], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for word in (
            "headless",
            "disable-dev-shm-usage",
            "enable-unsafe-swiftshader",
            "window-size=1300,900",
        ):
            options.add_argument(f"--{word}")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        options.add_experimental_option(
            "prefs", {"download.default_directory": str(Path("downloads").absolute())}
        )
        super().__init__(service=Service("/usr/bin/chromedriver"), options=options)

    @contextlib.contextmanager
    def viewing(self, *words):
        with served(*words) as address:
            self.get(address)
            yield
            self.get("about:blank")

    def part(self, selector):
        return self.until(lambda: self.find_element("css selector", selector))

    def text(self, selector):
        return self.execute_script(
            "return document.querySelector(arguments[0])?.innerText ?? ''", selector
        )

    def until(self, condition):
        try:
            return WebDriverWait(self, 60, poll_frequency=0.02).until(lambda _: condition())
        except Exception as error:
            raise AssertionError(
                f"the page says:\n{self.text('body')}\n{self.get_log('browser')}"
            ) from error

    def until_text(self, selector, text):
        self.until(lambda: text in self.text(selector))

    def pixel(self, selector="canvas", x=0.5, y=0.5):
        script = """const [canvas, x, y] = arguments;
            const pen = canvas.getContext("2d");
            return [...pen.getImageData(x * canvas.width, y * canvas.height, 1, 1).data];"""
        return self.execute_script(script, self.part(selector), x, y)[:3]
