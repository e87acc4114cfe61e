"""The manual's examples run, and its references are complete.

A page's sh, sql and python blocks run in order, in an empty directory, on a copy of the demo store, unless
marked `no-run`. A block marked `file=NAME` is written to that file. A `text` block is the output of the one
before it.
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simstore import Store
from simstore.cli.output import print_rows
from simstore.measures import registry
from tests.support import doc_reference
from tests.support.database import fetch_rows
from tests.support.paths import PROJECT_ROOT

PAGES = [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^```(\S*) *(.*)\n((?s:.*?))^```\n(?:\n*```text\n((?s:.*?))^```\n)?", re.MULTILINE)


def extract_examples(page):
    return [block for block in BLOCK.findall(page.read_text("utf-8")) if "no-run" not in block[1]]


def tokenize_output(output):
    """Words, and numbers to about three digits. Rules and white space do not count."""
    words = [word for word in output.split() if word.strip("-")]
    return [
        pytest.approx(float(w), rel=5e-3) if re.fullmatch(r"-?\d+\.\d+(e-?\d+)?", w) else w for w in words
    ]


def run_example(language, code, store, namespace):
    if language == "sh":
        process = subprocess.run(["bash", "-euo", "pipefail", "-c", code], capture_output=True, text=True)
        assert process.returncode == 0, f"{code}\n{process.stderr}"
        return process.stdout
    with contextlib.redirect_stdout(io.StringIO()) as output:
        if language == "python":
            exec(code, namespace)
        elif language == "sql":
            print_rows(store.sql(code, write=bool(re.search(r"^create ", code, re.MULTILINE))))
    return output.getvalue()


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(
            page, id=page.stem, marks=() if page.stem in ("README", "tutorial") else pytest.mark.slow
        )
        for page in PAGES
        if extract_examples(page)
    ],
)
def test_examples_print_the_documented_output(page, demo_store, tmp_path, monkeypatch):
    store = Store(shutil.copytree(demo_store.path, tmp_path / "store"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SIMSTORE", str(store.path))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(registry, "_registered", {})
    namespace = {}
    for language, marks, code, expected in extract_examples(page):
        if marks.startswith("file="):
            Path(marks.removeprefix("file=")).write_text(code, "utf-8")
            continue
        output = run_example(language, code, store, namespace)
        if expected:
            actual = [getattr(word, "expected", word) for word in tokenize_output(output)]
            assert actual == tokenize_output(expected), f"{code}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_relative_links_resolve(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_lists_every_page():
    readme = (PROJECT_ROOT / "README.md").read_text("utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(PROJECT_ROOT)})" not in readme] == []


@pytest.mark.parametrize("name", doc_reference.PAGES)
def test_generated_references_are_current(name):
    assert (PROJECT_ROOT / "docs" / name).read_text("utf-8") == doc_reference.render_page(name), (
        "Run `make docs`."
    )


def test_sql_reference_names_every_view_and_macro(demo_store):
    public = fetch_rows(
        demo_store,
        """select function_name from duckdb_functions() where database_name = 'simstore'
        union select view_name from duckdb_views() where not internal""",
    )
    text = (PROJECT_ROOT / "docs/sql.md").read_text("utf-8")
    assert [name for (name,) in public if name[0] != "_" and not re.search(f"`{name}[`(]", text)] == []
