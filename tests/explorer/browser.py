"""Chromium and Firefox, through Selenium. Without one its tests skip, except in CI."""

import os
import shutil

import pytest

_PROGRAMS = {"chromium": ("chromium", "chromedriver"), "firefox": ("firefox-esr", "geckodriver")}
_CHROMIUM_FLAGS = [
    *("--headless", "--no-sandbox", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-sync", "--disable-background-networking", "--disable-component-update"),
]


def start_driver(name, download_directory):
    """Start a browser that prefers a dark theme. Explicit paths keep Selenium from downloading."""
    stop_test = pytest.fail if os.environ.get("CI") else pytest.skip
    try:
        from selenium import webdriver
    except ImportError:
        stop_test("The browser tests need Selenium, from the `dev` extra")
    binary, driver = map(shutil.which, _PROGRAMS[name])
    if not (binary and driver):
        stop_test(f"The browser tests need {' and '.join(_PROGRAMS[name])} on the PATH")
    options = webdriver.FirefoxOptions() if name == "firefox" else webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = binary, True
    if name == "firefox":
        options.add_argument("-headless")
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(download_directory))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        options.set_preference("layout.css.prefers-color-scheme.content-override", 0)
        options.set_preference("dom.events.testing.asyncClipboard", True)
        return webdriver.Firefox(options, webdriver.FirefoxService(driver))
    for flag in [*_CHROMIUM_FLAGS, "--blink-settings=preferredColorScheme=0"]:
        options.add_argument(flag)
    options.add_experimental_option(
        "prefs", {"download.default_directory": str(download_directory)}
    )
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class Browser:
    """The actions of a reader. Elements are named by CSS selectors."""

    def __init__(self, name, directory):
        self.directory, self.driver, self.errors = directory, start_driver(name, directory), []
        self.driver.script.add_javascript_error_handler(self.errors.append)
        self.driver.script.add_console_message_handler(self.errors.append)
        self._page_count = 0

    def open_page(self, page, fragment="", width=1366):
        self._page_count += 1
        path = self.directory / f"{self._page_count}.html"
        path.write_text(getattr(page, "html", page), "utf-8")
        viewport, context = {"width": width, "height": 800}, self.driver.current_window_handle
        self.driver.browsing_context.set_viewport(context=context, viewport=viewport)
        self.driver.get(path.as_uri() + fragment)
        self.wait_until_rendered()

    def enter_frame(self, index):
        self.driver.switch_to.default_content()
        self.driver.switch_to.frame(index)
        self.wait_until_rendered()

    def wait_until(self, predicate):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, 30, 0.02).until(lambda _: predicate())

    def wait_until_rendered(self):
        script = "!document.querySelector('[aria-busy], #funnel:empty')"
        self.wait_until(lambda: self.errors or self.evaluate(script))
        assert self.errors == []

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def find_element(self, selector, text=None):
        index = 0 if text is None else self.get_texts(selector).index(text)
        return self.evaluate(
            "document.querySelectorAll(arguments[0])[arguments[1]]", selector, index
        )

    def get_texts(self, selector):
        script = "Array.from(document.querySelectorAll(arguments[0]), (x) => x.textContent)"
        return self.evaluate(script, selector)

    def get_text(self, selector):
        (text,) = self.get_texts(selector)
        return " ".join(text.split())

    def get_box(self, selector, text=None):
        return self.evaluate(
            "arguments[0].getBoundingClientRect().toJSON()", self.find_element(selector, text)
        )

    def click(self, selector, text=None):
        self.find_element(selector, text).click()

    def search(self, text):
        """Replace the search box's text, and press Enter."""
        field = self.find_element("#search")
        self.evaluate("arguments[0].value = ''", field)
        field.send_keys(text + "\ue007")

    def press_keys(self, *names):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, x, x) for x in names)).perform()

    def click_at(self, selector, text):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver, 0).click(self.find_element(selector, text)).perform()

    def download_csv(self):
        path = self.directory / "words.csv"
        self.click("#download")
        self.wait_until(lambda: path.exists() and path.read_bytes().endswith(b"\r\n"))
        content = path.read_bytes()
        path.unlink()
        return content
