"""Helpers for the explorer's tests: a store of words with special characters, a server and a browser."""

import csv
import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from simstore import Store
from simstore.explorer.app import create_server

SCRIPT = "<script>document.title='ran'</script>"
IMAGE = "\"'><img/src=//127.0.0.1:0/x>"
SPECIAL_WORDS = [
    SCRIPT,
    IMAGE,
    "a/b",
    "/",
    "..",
    ".",
    "why?",
    "c#",
    "100%",
    "%2f",
    "a&b=c+d",
    "o'clock",
    "$word",
]
SPECIAL_WORDS += ["{{7*7}}", "a\\b", "null", "';--", "𠮷"]


def build_special_character_store(directory):
    """Every word is a neighbour of every other, and the gold set's name and pairs contain markup too."""
    with (directory / "odd.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [
            (word, f"{SCRIPT} shared {SPECIAL_WORDS[index - 1]}") for index, word in enumerate(SPECIAL_WORDS)
        ]
        csv.writer(file).writerows([("headword", "definition"), *rows])
    with (directory / "gold.csv").open("w", encoding="utf-8", newline="") as file:
        pairs = [(SCRIPT, word, index * 7 % 10) for index, word in enumerate(SPECIAL_WORDS[1:10])]
        csv.writer(file).writerows([("word1", "word2", "rating"), *pairs])
    store = Store(directory / "store")
    store.ingest_dictionary(directory / "odd.csv", name="<b>odd", tokenizer="whitespace", workers=1)
    store.solve("<b>odd", name="odd", top=20, workers=1)
    store.ingest_gold(directory / "gold.csv", name=SCRIPT)
    store.evaluate(workers=1)
    return store


@contextmanager
def serve_explorer(store):
    """Run an explorer on `store`, and yield its base URL."""
    http_server = create_server(store.path)
    thread = threading.Thread(target=http_server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://{http_server.host}:{http_server.port}"
    finally:
        http_server.shutdown()
        thread.join()


@contextmanager
def launch_browser():
    executables = [*filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))]
    assert executables, "These tests need chromium on PATH. `make test` installs it."
    with sync_playwright() as playwright:
        # Playwright disables the back/forward cache by default, but users' browsers have it.
        yield playwright.chromium.launch(
            executable_path=executables[0],
            args=["--disable-gpu"],
            ignore_default_args=["--disable-back-forward-cache"],
        )


@contextmanager
def open_monitored_page(browser, store):
    """Yield a page on `store`, and assert that it made no cross-origin request and logged no error."""
    violations = []
    with serve_explorer(store) as url, browser.new_context(base_url=url) as context:
        page = context.new_page()
        page.on(
            "request", lambda request: request.url.startswith(f"{url}/") or violations.append(request.url)
        )
        page.on("pageerror", violations.append)
        page.on("console", lambda message: message.type != "error" or violations.append(message.text))
        yield page
    assert violations == []


def measure_min_font_size(page):
    """Return the smallest rendered font size of the page's SVG text, in CSS pixels."""
    return page.locator("svg text").evaluate_all(
        """texts => Math.min(...texts.map(text => {
            const {a, b} = text.getScreenCTM();
            return parseFloat(getComputedStyle(text).fontSize) * Math.hypot(a, b);
        }))"""
    )
