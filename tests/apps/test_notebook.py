"""The HTML for Jupyter, and the example notebook."""

import shutil
from html.parser import HTMLParser
from pathlib import Path

import nbformat
import pyarrow.compute as pc
from nbclient import NotebookClient

from simstore.apps.notebook.views import render_table

NOTEBOOK_FILE = Path(__file__).parents[2] / "examples" / "tour.ipynb"
MARKUP_WORDS = ["<script>x</script>", "<img/src=x>", "$a^$", "b\x01\uffff"]


class ParsedHtml(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), set()
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.add(text.strip())


def test_example_notebook_runs_and_shows_its_charts(demo_store, tmp_path, monkeypatch):
    shutil.copytree(demo_store.path, tmp_path / "demo")
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(NOTEBOOK_FILE, 4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}, startup_timeout=300).execute()
    outputs = {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
    assert not [output for cell in outputs.values() for output in cell if output.get("name") == "stderr"]
    for cell_id, text in {
        "store": "dictionary_recall",
        "model": "Model combined",
        "word-map": "電車",
        "evaluation": "gold: rated pairs",
    }.items():
        html = ParsedHtml(outputs[cell_id][-1].data["text/html"])
        assert "svg" in html.tags
        assert text in html.texts


def test_users_text_stays_text(store):
    store.ingest_vectors([[1, 0], [2, 1], [1, 3], [1, 1]], words=MARKUP_WORDS)
    store.solve("vectors", workers=1)
    for html in (store.model()._repr_html_(), render_table(store.word_map(MARKUP_WORDS))):
        parsed = ParsedHtml(html)
        assert not parsed.tags & {"script", "img"}
        assert set(MARKUP_WORDS[:3]) <= parsed.texts


def test_store_that_does_not_exist_says_so(store):
    assert "There is no store" in store._repr_html_()
    assert not store.path.exists()


def test_other_tables_keep_their_default_display(demo_store):
    results = demo_store.sql("from evaluations")
    assert "combined" in ParsedHtml(render_table(results)).texts
    for table in (demo_store.info(), results[:0], results.filter(pc.field("metric") != "spearman")):
        assert render_table(table) is None
