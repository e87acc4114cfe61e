"""The pages for senses, variants, the word map, the concordance and document search, in headless Chromium."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_variant_leads_to_the_word_which_lists_it(page):
    page.goto("/search?q=ネコ")
    expect(page.locator("h1")).to_have_text("猫")
    expect(page.locator(".variants")).to_contain_text("ネコ")


def test_senses_page_lists_the_neighbors_of_each_sense(page, demo_store):
    page.goto("/word?w=猫")
    page.get_by_role("link", name="Senses").click()
    expected = demo_store.neighbors("猫", by_sense=True)
    expect(page.locator(".sense a")).to_have_text(expected["neighbor"].to_pylist())
    expect(page.locator(".sense h2").first).to_contain_text(expected["label"][0].as_py())


def test_map_shows_the_word_and_its_neighbors(page, demo_store):
    page.goto("/word?w=猫")
    page.get_by_role("link", name="Map").click()
    expect(page.locator(".node text")).to_have_text(
        ["猫", *demo_store.neighbors("猫")["neighbor"].to_pylist()]
    )
    page.locator(".node", has_text="虎").click()
    expect(page.locator("h1")).to_have_text("虎")


def test_concordance_marks_each_occurrence(page):
    page.goto("/word?w=猫")
    page.get_by_role("link", name="In context").click()
    # Document d02 has the word in its title and in its text.
    expect(page.locator(".concordance li", has_text="d02").locator("mark")).to_have_text(["猫", "猫"])


def test_search_shows_bm25_beside_the_model(page, demo_store):
    query = "子犬を飼う手続き"
    page.goto("/documents")
    page.get_by_label("Query").fill(query)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    for card, options in zip(page.locator(".ranking").all(), [{"baseline": True}, {}], strict=True):
        ids = card.locator("li").evaluate_all("items => items.map(item => item.dataset.id)")
        assert ids == demo_store.search("faq", query, **options)["id"].to_pylist()
        assert "d01" in ids


def test_pages_fit_a_phone_and_escape_the_query(page):
    page.set_viewport_size({"width": 390, "height": 800})
    query = urlencode({"q": '"><b>犬'})
    for url in ("/senses?w=猫", "/map?w=猫", "/concordance?w=猫", f"/documents?{query}"):
        page.goto(url)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, url
    expect(page.get_by_label("Query")).to_have_value('"><b>犬')
    assert page.locator("main b").count() == 0
