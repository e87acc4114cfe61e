"""The explorer's controls in headless Chromium: history, state across pages, and the keyboard."""

import re

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def select_and_load(page, selector, value):
    with page.expect_navigation():
        page.select_option(selector, value)


def press_and_load(page, key):
    with page.expect_navigation():
        page.keyboard.press(key)


@pytest.mark.parametrize("uses_cache", [True, False])
def test_back_restores_the_controls_of_the_url(page, uses_cache):
    if not uses_cache:  # A page that holds a lock cannot enter the back/forward cache.
        page.add_init_script("navigator.locks.request(crypto.randomUUID(), () => new Promise(() => {}))")
    page.goto("/graph?w=猫")
    select_and_load(page, "#model", "corpus_cosine")
    select_and_load(page, "#k", "20")
    page.go_back(wait_until="commit")
    expect(page.locator("#k")).to_have_value("10")
    expect(page.locator("#model")).to_have_value("corpus_cosine")
    page.go_back(wait_until="commit")
    expect(page.locator("#model")).to_have_value("dictionary_recall")

    page.goto("/word?w=猫")
    page.click("#models")
    page.get_by_label("combined").uncheck()
    select_and_load(page, "#k", "25")
    expect(page.locator(".list")).to_have_count(3)
    page.go_back(wait_until="commit")
    expect(page.locator("#k")).to_have_value("10")
    expect(page.locator(".picker :checked")).to_have_count(4)


def test_model_and_k_persist_between_graph_and_lists(page):
    page.goto("/word?w=猫")
    press_and_load(page, "g")
    select_and_load(page, "#model", "corpus_cosine")
    select_and_load(page, "#k", "5")
    page.get_by_role("link", name="Lists").click()
    expect(page.locator(".list h2")).to_contain_text(["corpus_cosine", "recall", "wu_palmer", "combined"])
    expect(page.locator("#k")).to_have_value("5")
    page.locator("[data-word=犬] .word").first.click()
    expect(page.locator("h1")).to_have_text("犬")
    page.get_by_role("link", name="Graph").click()
    expect(page.locator("#model")).to_have_value("corpus_cosine")
    expect(page.locator("#k")).to_have_value("5")

    page.goto("/word?w=猫&model=combined&model=corpus_cosine&k=100")
    press_and_load(page, "g")
    expect(page.locator("#k")).to_have_value("30")
    press_and_load(page, "g")
    expect(page.locator(".list h2")).to_have_text(["combined", "corpus_cosine"])


def test_keyboard_operates_the_model_box_and_graph_edges(page, demo_store):
    page.goto("/graph?w=猫")
    page.focus("#model")
    for model in ("corpus_cosine", "thesaurus_wu_palmer"):
        press_and_load(page, "ArrowDown")
        expect(page.locator(".card h2")).to_have_text(model)
        expect(page.locator("#model")).to_be_focused()
    for _ in range(3):  # Lists, the skip link, the first edge.
        page.keyboard.press("Tab")
    press_and_load(page, "Enter")
    first_word, second_word = demo_store.neighbors("猫", model=model, k=2)["neighbor"].to_pylist()
    expect(page.locator("h1")).to_have_text(f"猫 and {first_word}")

    page.goto(f"/graph?w=猫&model={model}")
    page.press(".skip", "Enter")
    expect(page.locator("#center")).to_be_focused()
    for key in ("Tab", "Tab", "w"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text(f"猫 and {second_word}")


def test_keyboard_operates_the_picker_and_escape_keeps_the_focus(page):
    page.goto("/word?w=猫")
    page.focus("#models")
    for key in ("Enter", "ArrowDown", "Escape"):
        page.keyboard.press(key)
    expect(page.locator(".picker .card")).to_be_hidden()
    expect(page.locator("#models")).to_be_focused()
    for key in ("Enter", "ArrowDown", "Space", *["ArrowDown"] * 4):
        page.keyboard.press(key)
    press_and_load(page, "Enter")
    expect(page.locator("#models")).to_have_text(re.compile("^3 of 4"))
    expect(page.locator("#models")).to_be_focused()

    for key in ("Escape", "ArrowDown", "ArrowDown", "ArrowRight", "/"):
        page.keyboard.press(key)
    expect(page.locator("#search")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".list").nth(1).locator(".word").nth(1)).to_be_focused()
