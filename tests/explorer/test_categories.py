"""Thesaurus categories and paginated lists in headless Chromium, on a model-written 分類語彙表 sample."""

import pytest
from playwright.sync_api import expect

from simstore import Store
from tests.support.explorer import open_monitored_page
from tests.support.rated_stores import write_tsv

pytestmark = pytest.mark.browser

DRINKS = ["茶", *(f"飲み物{index:03}" for index in range(230))]


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("categories") / "store")
    rows = [
        ("word", "class_number", "class_label"),
        ("地震", "1.5140-04-01", "体-自然-物質-天災"),
        ("激震", "1.5140-04-01", "体-自然-物質-天災"),
        ("雨", "1.5153-01-01", "体-自然-物質-雨・雪"),
        ("食料", "1.4300-01-01", "体-生産物-食料-食料"),
        *((word, "1.4350-02-01", "体-生産物-食料-飲料・たばこ") for word in DRINKS),
    ]
    store.ingest_thesaurus(write_tsv(store, "classes.tsv", rows))
    store.solve("classes", ["wu_palmer", "network"], top=0, workers=1)
    with open_monitored_page(browser, store) as page:
        yield page


@pytest.mark.parametrize(
    ("word", "expected_lines"),
    [
        ("激震", ["both under 自然 > 物質 > 天災"]),
        ("雨", ["both under 自然 > 物質", "地震: … > 天災", "雨: … > 雨・雪"]),
        ("茶", ["no shared category", "地震: 自然 > 物質 > 天災", "茶: 生産物 > 食料 > 飲料・たばこ"]),
    ],
)
def test_explanation_names_the_shared_category(page, word, expected_lines):
    page.goto(f"/pair?a=地震&b={word}&model=classes_wu_palmer")
    assert page.locator(".sense-pairs").inner_text().splitlines() == expected_lines
    expect(page.locator(".reasons table")).to_contain_text("天災 (1.5140-04-01)")


def test_broader_term_opens_the_words_of_its_category(page):
    page.goto("/word?w=茶")
    expect(page.locator(".about")).to_contain_text("生産物 > 食料 > 飲料・たばこ")
    page.locator(".broader a", has_text="飲料・たばこ").click()
    expect(page.locator(".pager")).to_contain_text("1–200 of 231 words")
    words = page.locator(".chips a").all_inner_texts()
    page.get_by_role("link", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("201–231 of 231 words")
    assert words + page.locator(".chips a").all_inner_texts() == DRINKS

    page.goto("/word?w=自然")
    expect(page.locator(".chips a")).to_have_text(["地震", "激震", "雨"])
    page.get_by_role("link", name="物質").click()
    expect(page.locator(".about a")).to_have_text(["天災", "雨・雪"])


def test_matches_are_counted_and_paginated(page):
    page.goto("/matches?q=物1")
    expect(page.locator(".pager").first).to_contain_text("1–50 of 100 words")
    words = page.locator(".matches a").all_inner_texts()
    page.get_by_role("link", name="Next").first.click()
    expect(page.locator(".pager").first).to_have_text("51–100 of 100 words Previous")
    assert words + page.locator(".matches a").all_inner_texts() == [word for word in DRINKS if "物1" in word]
