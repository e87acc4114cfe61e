"""The HTML report."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from simstore import Store
from simstore.evaluation.report.page import Section, Table, render_page
from tests.support.rated_stores import add_gold

MARKUP = "<img src=x onerror=alert(1)>$\\frac$"


@pytest.mark.browser
def test_report_is_self_contained_and_escapes_markup(demo_store, tmp_path):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("This test needs chromium on PATH.")
    store = Store(shutil.copytree(demo_store.path, tmp_path / "store"))
    store.solve("dictionary", "edit", name="綴り$x_$&", top=0)
    add_gold(store, "連想", [("猫", "犬、虎"), ("地震", "津波")])
    add_gold(store, "odd", [(MARKUP, f"{MARKUP}s", 1), ("猫", "子猫", 9), ("猫", "犬", 5), ("雨", "雪", 4)])
    report_path = tmp_path / "report.html"
    store.evaluate(
        "odd",
        "連想",
        model=["綴り$x_$&", "thesaurus_wu_palmer"],
        agreement=True,
        sample=20,
        report=report_path,
    )

    requests, console_messages = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: console_messages.append(message.text))
        page.goto(report_path.as_uri())
        assert (requests, console_messages) == ([report_path.as_uri()], [])
        assert {*page.locator("h3").all_inner_texts()} == {
            "Within rank k",
            "Score against rating",
            "Agreement between the models",
            "The pairs that each model gets most wrong",
        }
        assert "連想: word lists" in page.locator("h2").all_inner_texts()
        assert all(chart.bounding_box()["height"] > 50 for chart in page.locator("svg").all())
        assert page.locator("svg text", has_text="綴り$x_$&").first.is_visible()
        assert MARKUP in page.locator("details td").all_text_contents()
        assert page.locator("img").count() == 0


def test_template_escapes_every_text_field_but_not_charts():
    table = Table([MARKUP, "score"], [(MARKUP, 0.123456), (None, None)])
    html = render_page([Section(MARKUP, "<svg></svg>", table, [MARKUP], largest_errors={MARKUP: table})], "")
    assert "<img" not in html
    assert html.count("&lt;img") == 7  # The title, the note, the model, and two cells in each table.
    assert "<svg></svg>" in html
    assert '<td class="number">0.1235</td>' in html
    assert '<tr><td></td><td class="number"></td></tr>' in html


def test_empty_report_names_the_python_method():
    assert "Nothing has been evaluated yet. Run `store.evaluate()`." in render_page([], "")
