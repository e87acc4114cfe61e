"""The explorer in headless Chromium."""

import shlex
from itertools import combinations
from urllib.parse import unquote, urlencode

import pytest
from playwright.sync_api import expect

from tests.support.database import fetch_rows
from tests.support.explorer import (
    IMAGE,
    SCRIPT,
    SPECIAL_WORDS,
    build_special_character_store,
    measure_min_font_size,
    open_monitored_page,
)

pytestmark = pytest.mark.browser


def test_typing_shows_suggestions(page):
    page.goto("/")
    page.keyboard.insert_text("地")
    options = page.locator("#suggestions b")
    expect(options.first).to_have_text("地震")
    assert {"地下鉄", "土地"} <= {*options.all_inner_texts()}
    page.keyboard.insert_text("下")
    expect(options).to_have_text(["地下", "地下鉄"])
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("地下鉄")
    expect(page.locator(".about")).to_contain_text("都市の地下の線路を走る電車。")


def test_word_page_lists_each_model_and_links_to_explanations(page, demo_store):
    page.goto("/word?w=猫")
    cards = page.locator(".list").all()
    for card, model in zip(cards, demo_store.models(), strict=True):
        expect(card.locator("h2")).to_contain_text(model.name)
        expected_neighbors = demo_store.neighbors("猫", model=model.name)["neighbor"].to_pylist()
        assert card.locator(".word").all_inner_texts() == expected_neighbors
    assert len({card.bounding_box()["y"] for card in cards}) == 1
    expect(page.locator(".broader a", has_text="獣")).to_be_visible()

    cards[1].locator("[data-word=犬] .why").click()
    page.wait_for_url("**/pair?*")
    assert unquote(page.url).endswith("/pair?a=猫&b=犬&model=corpus_cosine")
    why = page.locator(".reasons").first
    expect(why.locator("td:first-child")).to_have_text(["を:飼う", "が:走る"])
    score = demo_store.similarity("猫", "犬", model="corpus_cosine")
    assert float(why.locator(".score").inner_text()) == pytest.approx(score, rel=1e-3)
    page.keyboard.press("s")
    expect(why.locator("pre").first).to_be_visible()
    page.go_back(wait_until="commit")
    expect(page.locator("h1")).to_have_text("猫")


def test_graph_labels_do_not_overlap_and_link_to_words(page, demo_store):
    page.goto("/word?w=猫")
    page.keyboard.press("g")
    page.wait_for_url("**/graph?*")
    with page.expect_navigation():
        page.select_option("[name=k]", "30")
    nearest = demo_store.neighbors("猫", k=30)["neighbor"].to_pylist()
    assert page.locator(".node.ring1 text").all_text_contents() == nearest
    boxes = page.locator(".node text").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect())"
    )
    assert len(boxes) > 31
    for a, b in combinations(boxes, 2):
        assert a["right"] < b["left"] or b["right"] < a["left"] or abs(a["top"] - b["top"]) > a["height"]
    page.locator(".node", has_text="虎").click()
    expect(page.locator("h1")).to_have_text("虎")


def test_pages_fit_a_360_px_viewport(page):
    page.set_viewport_size({"width": 360, "height": 700})
    for view in ("/", "/word?w=猫", "/graph?w=猫", "/pair?a=猫&b=地震", "/category?c=動物", "/matches?q=地"):
        page.goto(view)
        for card in page.locator(".reasons").all():
            card.scroll_into_view_if_needed()
            expect(card.locator(".score")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_graph_text_is_readable_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("/graph?w=猫&k=30")
    expect(page.locator(".scroll-hint")).to_be_visible()
    page.locator(".canvas").evaluate("canvas => canvas.scrollIntoView({block: 'center'})")
    expect(page.locator("#center")).to_be_in_viewport()
    assert measure_min_font_size(page) > 11.9


def test_lists_describe_their_source_and_measure(page):
    page.goto("/word?w=猫")
    expect(page.locator(".intro")).to_contain_text("scores do not compare across models")
    expect(page.locator(".list .description")).to_contain_text(
        [
            "in the dictionary “dictionary”. The score (recall) is the probability",
            "usage in the corpus “corpus”. The score (cosine) is the cosine",
            "the thesaurus “thesaurus”. The score (wu_palmer) is the depth",
            "A blend of dictionary_recall, corpus_cosine, thesaurus_wu_palmer.",
        ]
    )


def test_each_copy_button_copies_one_runnable_statement(page, demo_store, cli):
    def copy_statement(panel, caption):
        button = panel.get_by_role("button", name=f"Copy: {caption}")
        button.click()
        expect(button).to_have_text("Copied")
        return page.evaluate("navigator.clipboard.readText()")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/word?w=猫&model=combined")
    panel = page.locator(".about")
    expect(panel.locator("[data-part]")).to_have_count(0)
    page.keyboard.press("s")
    definitions = fetch_rows(demo_store, copy_statement(panel, "Definitions"))
    assert [row[-1] for row in definitions] == panel.locator("li").all_inner_texts() != []
    terms = fetch_rows(demo_store, copy_statement(panel, "Broader terms"))
    assert [row[1] for row in terms] == panel.locator(".broader a").all_inner_texts() != []

    page.goto("/pair?a=猫&b=犬&model=combined")
    panel = page.locator(".reasons").first
    panel.locator("summary").click()
    # `cli` defaults to another store, so only the command's own --store can produce these rows.
    program, *arguments = shlex.split(copy_statement(panel, "Evidence, as a shell command"))
    parts = [line.split()[0] for line in cli(*arguments).stdout.splitlines()[2:]]
    assert (program, len(parts)) == ("simstore", 3)
    assert parts == panel.locator("td:first-child").all_inner_texts()


def test_search_opens_a_pair_or_names_the_unknown_word(page):
    def submit_search(text):
        page.fill("#search", text)
        page.press("#search", "Enter")

    page.goto("/")
    submit_search("猫 悲しかった")
    expect(page.locator("h1")).to_have_text("猫 and 悲しい")
    expect(page.locator(".notice b")).to_have_text("悲しかった")
    submit_search("猫、犬")
    expect(page.locator("h1")).to_have_text("猫 and 犬")
    submit_search("猫 xqzzwv 地下鐵")
    expect(page.locator(".notice b")).to_have_text(["xqzzwv", "地下鐵"])
    expect(page.locator(".terms a")).to_contain_text(["猫", "地下鉄"])


def test_markup_in_words_is_escaped_on_every_page(browser, tmp_path):
    def assert_shows_as_text(text):
        expect(page.locator("body")).to_contain_text(text)
        assert page.locator("body script, img, h2 b, td b").count() == 0
        assert page.title() != "ran"

    with open_monitored_page(browser, build_special_character_store(tmp_path)) as page:
        page.goto("/")
        assert_shows_as_text("<b>odd")
        page.keyboard.insert_text("<")
        expect(page.locator("#suggestions b")).to_have_text([SCRIPT, IMAGE])
        page.locator("#suggestions a").first.click()
        expect(page.locator("h1")).to_have_text(SCRIPT)
        page.goto(f"/word?{urlencode({'w': SCRIPT, 'k': len(SPECIAL_WORDS)})}")
        for word in ("..", "a/b", "why?", "c#", IMAGE):
            page.locator(".word").get_by_text(word, exact=True).click()
            expect(page.locator("h1")).to_have_text(word)
        assert_shows_as_text(SCRIPT)
        page.locator(".why").first.click()
        expect(page.locator(".reasons table")).to_contain_text(SCRIPT)
        assert_shows_as_text(IMAGE)
        page.goto(f"/graph?{urlencode({'w': SCRIPT, 'k': 20})}")
        assert_shows_as_text(IMAGE)

        page.get_by_role("link", name="Evaluation").click()
        report = page.locator(".report").first
        assert_shows_as_text(f"{SCRIPT}: rated pairs")
        expect(report.locator("svg").first).to_be_visible()
        expect(report.locator("td.number").first).to_have_css("text-align", "right")  # Its style may load.
