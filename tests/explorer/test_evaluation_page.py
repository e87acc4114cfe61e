"""The evaluation page in headless Chromium, for two models of different coverage."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from simstore import Store
from tests.support.explorer import measure_min_font_size, open_monitored_page
from tests.support.rated_stores import add_cosine_model, add_gold, make_words

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    """Words 2n and 2n+1 are mutual nearest neighbours. Of 8 such pairs, `wide` has 6 and `narrow` has 2."""
    store = Store(tmp_path_factory.mktemp("evaluation") / "store")
    words, matrix = make_words(16), np.hstack([np.eye(8, dtype=int).repeat(2, 0) * 9, np.ones((16, 1), int)])
    add_cosine_model(store, "wide", matrix[:12], top=3)
    add_cosine_model(store, "narrow", matrix[:4], top=3)
    close_pairs = [*zip(words[::2], words[1::2], strict=True)]
    distant_pairs = [(words[0], words[2], 1), (words[1], words[3], 2), (words[0], words[3], 3)]
    add_gold(store, "rated", [(*pair, 9) for pair in close_pairs] + distant_pairs)
    add_gold(store, "lists", close_pairs)
    store.evaluate("rated", "lists", workers=1)
    with open_monitored_page(browser, store) as page:
        page.goto("/evaluation")
        yield page


def read_curve_starts(chart):
    """Return each curve's percentage at k = 1, by interpolating between the y axis's grid lines."""

    def read_y(path):
        return float(path.get_attribute("d").split()[2])

    ticks = chart.locator("[id*=ytick]").all()
    positions = [read_y(tick.locator("path[clip-path]")) for tick in ticks]
    percentages = [float(tick.locator("text").text_content().rstrip("%")) for tick in ticks]
    curves = chart.locator("[id*=axes] > [id*=line2d] > path").all()
    return sorted(np.polyval(np.polyfit(positions, percentages, 1), [*map(read_y, curves)]))


def test_within_rank_counts_uncovered_pairs_as_misses(page):
    rated_chart, list_chart = page.get_by_role("img", name="within rank k").all()
    assert read_curve_starts(rated_chart) == pytest.approx([25, 75], abs=0.1)
    assert read_curve_starts(list_chart) == pytest.approx([25, 75], abs=0.1)


def test_page_opens_with_an_answer_to_its_title(page):
    expect(page.locator("h1 + p")).to_have_text(re.compile(r"tie for first on (rated|lists) and \w+\.$"))
    expect(page.locator(".report li")).to_have_count(2)


def test_charts_are_readable_on_a_phone_in_dark_mode(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert measure_min_font_size(page) > 11.9
    fills = page.locator("svg text").evaluate_all("texts => texts.map(text => getComputedStyle(text).fill)")
    assert {*fills} == {"rgb(228, 232, 238)"}
    pixels = np.asarray(Image.open(io.BytesIO(page.screenshot(full_page=True))).convert("L"))
    assert (pixels > 200).mean(axis=1).max() < 0.7  # No row of pixels crosses a light block.


def test_keyboard_scrolls_the_report_and_reaches_the_search_box(page):
    for key in ("ArrowDown", "PageDown"):
        offset = page.evaluate("scrollY")
        page.keyboard.press(key)
        page.wait_for_function("offset => scrollY > offset", arg=offset)
    page.locator(".report summary").first.press("/")
    expect(page.locator("#search")).to_be_focused()
