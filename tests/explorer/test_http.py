"""The explorer over HTTP: page content, rejected requests and concurrency with writers."""

import html
import http.client
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import parse_qs, urlsplit
from urllib.request import urlopen

import psutil
import pytest
from flask import g

from simstore.explorer import throttle
from simstore.explorer.app import create_app
from simstore.storage.connection import connect_database
from tests.support.database import fetch_rows, get_database
from tests.support.explorer import SPECIAL_WORDS, build_special_character_store, serve_explorer
from tests.support.rated_stores import write_tsv

SIMSTORE = Path(sys.executable).with_name("simstore")


@pytest.fixture(scope="module")
def client(demo_store):
    return create_app(demo_store.path).test_client()


@pytest.fixture
def copied_store(demo_store, store):
    shutil.copytree(demo_store.path, store.path)
    return store


def find_matches(pattern, response):
    return [html.unescape(item) for item in re.findall(pattern, response.text, re.DOTALL)]


def extract_sql_statements(response):
    return find_matches("<pre>(.*?)</pre>", response)


def get_status(url, path):
    connection = http.client.HTTPConnection(urlsplit(url).netloc)
    connection.request("GET", path)
    with connection.getresponse() as response:
        response.read()
        return response.status


def test_displayed_sql_runs_in_stock_clients(client, demo_store, both_versions):
    views = ["/", "/word?w=猫", "/graph?w=猫", "/pair?a=猫&b=犬", "/part/why?a=猫&b=犬", "/evaluation"]
    views.append("/category?c=動物")
    shown = {view: extract_sql_statements(client.get(view)) for view in [*views, "/matches?q=地下"]}
    assert all(shown.values())
    queries = [item for statements in shown.values() for item in statements]
    spelling = queries.pop()  # DuckDB 1.4 counts its edits in bytes.
    assert all(both_versions(demo_store, queries))
    assert fetch_rows(demo_store, spelling)

    page = client.get("/word?w=猫&model=corpus_cosine&k=5")
    rows = fetch_rows(demo_store, extract_sql_statements(page)[-1])
    assert [neighbor for _, neighbor, _ in rows] == find_matches('data-word="(.*?)"', page)
    assert len(rows) == 5


def test_special_characters_round_trip_through_urls_and_displayed_sql(tmp_path):
    store = build_special_character_store(tmp_path)
    client = create_app(store.path).test_client()
    links = [
        link
        for start in SPECIAL_WORDS[:2]
        for link in find_matches(
            'class="word" lang="ja" href="(.*?)"', client.get("/word", query_string={"w": start, "k": 20})
        )
    ]
    pages = {parse_qs(urlsplit(link).query)["w"][0]: link for link in links}
    assert sorted(pages) == sorted(SPECIAL_WORDS)
    for word, link in pages.items():
        page = client.get(link)
        assert find_matches('<h1 lang="ja">([^<]*)</h1>', page) == [word]
        [(_, _, definition)] = fetch_rows(store, extract_sql_statements(page)[0])
        assert definition.endswith(f" {SPECIAL_WORDS[SPECIAL_WORDS.index(word) - 1]}")
    assert [row["word"] for row in client.get("/suggest?q=%25").json] == ["%2f", "100%"]


@pytest.mark.parametrize(
    ("typed", "path", "arguments"),
    [
        (" ﾍﾟｯﾄ ", "/word", {"w": ["ペット"]}),
        ("猫　犬", "/pair", {"a": ["猫"], "b": ["犬"]}),
        ("猫，　犬", "/pair", {"a": ["猫"], "b": ["犬"]}),
        ("猫・犬、", "/pair", {"a": ["猫"], "b": ["犬"]}),
        ("悲しかった/猫", "/pair", {"a": ["悲しい"], "b": ["猫"], "typed": ["悲しかった"]}),
        ("猫、", "/word", {"w": ["猫"]}),
        ("具体物", "/category", {"c": ["具体物"]}),
        ("悲しかった", "/word", {"w": ["悲しい"], "typed": ["悲しかった"]}),
        ("", "/", {}),
    ],
)
def test_search_redirects_to_word_or_pair(client, typed, path, arguments):
    target = urlsplit(client.get("/search", query_string={"q": typed}).location)
    assert (target.path, parse_qs(target.query)) == (path, arguments)


def test_search_finds_phrases_and_cased_words(store):
    rows = [("ice cream", "cold food"), ("cake", "sweet food"), ("ice", "cold water"), ("cream", "food")]
    store.ingest_dictionary(write_tsv(store, "food.tsv", rows), tokenizer="whitespace", workers=1)
    path = write_tsv(store, "names.tsv", [("Polish", "language")])
    store.ingest_dictionary(path, tokenizer="whitespace", keep_case=True, workers=1)
    client = create_app(store.path).test_client()
    for typed, expected in {
        "Ice Cream cake": {"a": ["ice cream"], "b": ["cake"]},
        "cake, ice cream": {"a": ["cake"], "b": ["ice cream"]},
        "ice creams": {"w": ["ice cream"], "typed": ["ice creams"]},
        "Polish": {"w": ["Polish"]},
    }.items():
        response = client.get("/search", query_string={"q": typed}, follow_redirects=True)
        assert (response.status_code, response.request.args.to_dict(flat=False)) == (200, expected)


def test_messages_are_worded_for_the_cli_in_every_thread(store):
    store.ingest_gold(write_tsv(store, "gold.tsv", [("cat", "dog", 1), ("cat", "cow", 2)]))
    with serve_explorer(store) as url, urlopen(f"{url}/report") as response:
        assert "Run `simstore evaluate`." in response.read().decode()


def test_hiragana_finds_katakana(client):
    assert client.get("/suggest?q=ぺっ").json[0]["word"] == "ペット"
    assert ">トラック</a>" in client.get("/matches?q=とらっぐ").text


@pytest.mark.parametrize(
    ("url", "code", "text"),
    [
        ("/word?w=地下鐵", 404, ">地下鉄</a>"),
        ("/graph?w=zzzzzz", 404, "no spelling is close"),
        ("/word?w=%00%ff", 404, "is not a word"),
        ("/word", 400, "lacks a word"),
        ("/word?w=猫&k=0", 400, "from 1 to 100"),
        ("/graph?w=猫&k=many", 400, "from 1 to 30"),
        ("/word?w=猫&model=combine", 400, "Did you mean 'combined'"),
        (f"/suggest?q={'a' * 501}", 400, "up to 500"),
        ("/part/why?a=猫&b=zzz", 200, 'does not know <span lang="ja">zzz'),
        ("/part/why?a=猫&b=犬&model=thesaurus_wu_palmer", 200, "ペット"),
        ("/part/why?a=猫&b=犬&model=combined", 200, "corpus_cosine"),
        ("/search?q=、", 200, "is not a word"),
        ("/search?q=猫 犬 虎", 200, "or for two to compare"),
        ("/matches?q=地&page=0", 400, "page must be an integer"),
        ("/matches?q=地&page=9", 404, "end before page 9"),
        ("/category?c=zzz", 404, "no category 'zzz'"),
        ("/category?c=動物&source=corpus", 404, "in corpus"),
        ("/nowhere", 404, "Not Found"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_response_status_and_message(client, url, code, text):
    response = client.get(url)
    assert response.status_code == code
    assert text in html.unescape(response.text)


def test_other_hosts_and_methods_are_rejected(client):
    for rule in client.application.url_map.iter_rules():
        url = rule.rule.replace("<path:filename>", "explorer.css") + "?w=猫&q=猫&a=猫&b=犬"
        for host in ("rebound.test", "127.0.0.1.rebound.test:8765", "localhost.test"):
            refusal = client.get(url, headers={"Host": host})
            assert (refusal.status_code, refusal.mimetype) == (400, "text/plain")
        assert client.post(url).status_code == 405
    for host in ("127.0.0.1:8765", "localhost:9000"):
        assert client.get("/", headers={"Host": host}).status_code == 200


def test_requests_modify_no_file(copied_store):
    def list_modification_times():
        return {path: path.stat().st_mtime_ns for path in copied_store.path.rglob("*")}

    before, client = list_modification_times(), create_app(copied_store.path).test_client()
    for view in ("/", "/word?w=猫", "/part/why?a=猫&b=犬&model=thesaurus_wu_palmer", "/graph?w=猫"):
        assert client.get(view).status_code == 200
    assert list_modification_times() == before


def test_pages_reflect_new_sources_and_models(store, tmp_path):
    client = create_app(store.path).test_client()
    assert "Nothing is stored here yet" in client.get("/").text
    (file := tmp_path / "pets.tsv").write_text("cat\tpet animal\ndog\tpet\ncow\tanimal\n")
    store.ingest_dictionary(file, tokenizer="whitespace", workers=1)
    assert "There is no model yet" in client.get("/word?w=cat").text
    assert "simstore ingest gold" in client.get("/evaluation").text
    for top in range(5):
        store.solve("pets", name=f"top{top}", top=top, workers=1)
    page = client.get("/word?w=cat")
    assert "No neighbours are stored" in page.text
    assert "solved with <code>--top 1</code>" in page.text
    [fragment_url] = find_matches('data-part href="(.*?)"', page)
    assert find_matches('data-word="(.*?)"', client.get(fragment_url)) == ["cow", "dog"]


def test_locked_store_returns_503_until_released(copied_store, tmp_path):
    client = create_app(copied_store.path).test_client()
    with connect_database(get_database(copied_store).file, tmp_path / "spill"):
        busy = client.get("/word?w=猫")
    assert (busy.status_code, busy.headers["Refresh"]) == (503, "1")
    assert client.get("/word?w=猫").status_code == 200


def test_overlapping_requests_do_not_starve_a_writer(copied_store, tmp_path, monkeypatch):
    monkeypatch.setattr(throttle, "MAX_HOLD_SECONDS", 0.3)
    (file := tmp_path / "pets.tsv").write_text("cat\tpet animal\ndog\tpet\n")
    script = f"""from simstore import Store
store = Store({str(copied_store.path)!r})
store.ingest_dictionary({str(file)!r}, tokenizer="whitespace", workers=1)
store.solve("pets", workers=1)"""
    app, done = create_app(copied_store.path), threading.Event()

    @app.get("/slow")
    def hold_connection():
        with g.database.open_connection():
            time.sleep(0.25)
        return ""

    def collect_status_codes(delay):
        time.sleep(delay)
        codes = set()
        while not done.is_set():
            codes.add(code := app.test_client().get("/slow").status_code)
            time.sleep(0.05 * (code != 200))
        return codes

    with ThreadPoolExecutor() as pool:
        tabs = [pool.submit(collect_status_codes, delay) for delay in (0, 0.08, 0.16)]
        try:
            subprocess.run([sys.executable, "-c", script], check=True)
        finally:
            done.set()
    assert all(200 in tab.result() <= {200, 503} for tab in tabs)
    assert "dog" in find_matches('data-word="(.*?)"', app.test_client().get("/word?w=cat&model=pets_recall"))


def test_explore_listens_on_loopback_until_interrupted(demo_store, cli):
    command = [SIMSTORE, "explore", "--port", "0", "--store", demo_store.path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            sockets = psutil.Process(process.pid).net_connections()
            assert [item.laddr.ip for item in sockets] == ["127.0.0.1"]
            assert get_status(url, "/") == 200
            conflict = cli("explore", "--port", urlsplit(url).port, "--store", demo_store.path)
            assert conflict.exit_code == 1
            assert "Pass another --port" in conflict.stderr
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    assert "There is no store" in cli("explore", "--port", 0).stderr
