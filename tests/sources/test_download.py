"""`Store.fetch` and the `fetch` command, against a local HTTP server that replaces the publishers."""

import gzip
import hashlib
import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from simstore.errors import SimstoreError
from simstore.sources.resources import RESOURCES
from tests.support.database import fetch_rows, get_database
from tests.support.dictionary_samples import KAIKKI, LMF, WNJPN
from tests.support.paths import PROJECT_ROOT, TEST_DATA

CORPORA_DIRECTORY = TEST_DATA / "corpora"
OLD_LMF = """<?xml version='1.0' encoding='UTF-8'?>
<!DOCTYPE LexicalResource SYSTEM "lmf.dtd">
<LexicalResource><Lexicon languageCoding='ISO 639-3' language='jpn'>
<LexicalEntry id='w1'><Lemma writtenForm='猫' partOfSpeech='n'/><Sense id='s1' synset='jpn-1.1-1-n'/>
</LexicalEntry>
<Synset id='jpn-1.1-1-n' baseConcept='3'>
<Definition gloss="小さい動物"><Statement example="猫だ"/></Definition>
<SynsetRelations><SynsetRelation targets='jpn-1.1-2-n' relType='hype'/></SynsetRelations></Synset>
<Synset id='jpn-1.1-2-n' baseConcept='3'/>
</Lexicon><SenseAxes/></LexicalResource>
"""
RATINGS = (
    "word1,word2,mean(remove_extreme_annotator),sub1,sub2,mean\n猫,犬,7,6,8,7\n猫,石,1,1,1,1\n犬,石,2,2,2,2\n"
)
FILE_CONTENTS = {
    **{f"{name}.gz": text for name, text in WNJPN.items()},
    "jpn_wn_lmf.xml.gz": OLD_LMF,
    "english-wordnet-2025-plus.xml.gz": LMF["wn.xml"].partition('  <Lexicon id="ja"')[0]
    + "</LexicalResource>",
    "raw-wiktextract-data.jsonl.gz": KAIKKI["words.jsonl"],
    "bunruidb.txt": "000001,00001,A,体,自然,動物,哺乳類,1.5500,01,01,01,猫,猫,ねこ,こね\r\n",
    "synonyms.txt": "000001,1,0,1,0,0,0,(),猫,,\n000001,1,0,1,0,0,2,(),ネコ,,\n",
    "score_noun.csv": RATINGS,
    "score_verb.csv": RATINGS,
    **{
        f"{treebank}-ud-{split}.conllu": (CORPORA_DIRECTORY / f"cats.{treebank[:2]}.conllu").read_text(
            "utf-8"
        )
        * 2
        for treebank in ("ja_gsd", "en_ewt")
        for split in ("train", "dev", "test")
    },
}
PUBLISHED_RESOURCES = list(RESOURCES.values())  # Before the `publisher` fixture redirects them.
WORDS_FILE, DEFINITIONS_FILE = RESOURCES["wnja"].file_names
HTML_PAGE = (
    b"<!doctype html>\n<html><head><title>Sign in</title></head>\n<body>Sign in, please.</body></html>\n"
)


def encode_file(name, text):
    data = text.encode("cp932" if name == "bunruidb.txt" else "utf-8")
    return gzip.compress(data) if name.endswith(".gz") else data


class PublisherHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.rpartition("/")[2]
        self.server.requested_files.append(name)
        if (body := self.server.files.get(name)) is None:
            self.send_error(404)
        elif self.path.startswith("/release/"):  # GitHub redirects release downloads.
            self.send_response(302)
            self.send_header("Location", f"/{name}")
            self.end_headers()
        else:
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if name == self.server.truncated_file else body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def publisher(monkeypatch, tmp_path):
    """A local server that every resource's `base_url` points to."""
    with ThreadingHTTPServer(("127.0.0.1", 0), PublisherHandler) as server:
        server.files = {name: encode_file(name, text) for name, text in FILE_CONTENTS.items()}
        server.requested_files, server.truncated_file, server.cache_directory = [], None, tmp_path / "cache"
        server.url = f"http://127.0.0.1:{server.server_port}"
        for name, resource in RESOURCES.items():
            monkeypatch.setitem(RESOURCES, name, replace(resource, base_url=server.url, checksums={}))
        monkeypatch.setenv("SIMSTORE_CACHE", str(server.cache_directory))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def list_cached_files(publisher):
    return sorted(path.name.partition("-")[2] for path in publisher.cache_directory.rglob("*"))


def test_listing_resources_shows_licences_without_side_effects(cli, store, publisher):
    rows_by_name = {row["name"]: row for row in json.loads(cli("fetch", "--output", "json").stdout)}
    assert rows_by_name["wlsp"]["licence"] == "CC BY-NC-SA 3.0"
    assert [*rows_by_name] == store.resources()["name"].to_pylist() == [*RESOURCES]
    assert not (store.path.exists() or publisher.cache_directory.exists() or publisher.requested_files)


def test_docs_list_every_resource_with_its_licence():
    rows = (PROJECT_ROOT / "docs/data.md").read_text("utf-8").splitlines()
    for name, resource in RESOURCES.items():
        assert any(f"`{name}`" in row and resource.licence in row for row in rows), name


def test_fetch_command_prints_credits_and_ingests_the_download(cli, store, publisher):
    result = cli("fetch", "wnja", "--mirror", f"{publisher.url}/release/")
    assert result.exit_code == 0
    assert all(text in result.stderr for text in ("NICT", "Licence: BSD-like", "Next: simstore solve wnja"))
    assert fetch_rows(store, "from definitions") == [("wnja", "猫", 1, "小さい動物")]
    assert list_cached_files(publisher) == [DEFINITIONS_FILE, WORDS_FILE]


@pytest.mark.parametrize("name", RESOURCES)
def test_resource_rejects_html_and_ingests_its_published_format(store, publisher, name):
    resource, files = RESOURCES[name], publisher.files
    publisher.files = dict.fromkeys(files, HTML_PAGE)
    with pytest.raises(SimstoreError, match="has been deleted"):
        store.fetch(name)
    assert not get_database(store).exists()
    assert list_cached_files(publisher) == []

    publisher.files = files
    [source] = store.fetch(name)
    assert (source.name, source.kind) == (name, resource.kind)
    assert fetch_rows(store, "from words where word = ?", ["猫" if resource.language == "ja" else "cat"])
    if name == "wnja_thesaurus":
        assert fetch_rows(store, "select node, target from thesaurus_links where is_parent") == [
            ("jpn-1.1-1-n", "jpn-1.1-2-n")
        ]


def test_only_non_commercial_licence_logs_a_warning(cli):
    assert "NON-COMMERCIAL" in cli("fetch", "wlsp").stderr
    assert "NON-COMMERCIAL" not in cli("fetch", "sudachi").stderr


def test_cached_files_are_reused_unless_update_is_set(store, publisher):
    store.fetch("wnja")
    publisher.files[WORDS_FILE] = encode_file(WORDS_FILE, "00000010-n\t虎\thand\n")
    store.fetch("wnja", name="cached")
    assert publisher.requested_files == [WORDS_FILE, DEFINITIONS_FILE]
    store.fetch("wnja", update=True, replace=True)
    assert fetch_rows(store, "select source, headword from definitions order by 1") == [
        ("cached", "猫"),
        ("wnja", "虎"),
    ]


@pytest.mark.parametrize("fault", ["truncated response", "missing", "truncated gzip"])
def test_failed_download_leaves_no_files_and_retry_succeeds(cli, store, publisher, fault):
    content = publisher.files.pop(WORDS_FILE)
    if fault != "missing":
        publisher.files[WORDS_FILE] = content if fault == "truncated response" else content[:-12]
        publisher.truncated_file = WORDS_FILE if fault == "truncated response" else None
    result = cli("fetch", "wnja")
    assert result.exit_code == 1
    assert WORDS_FILE in result.stderr.partition("Error:")[2]
    assert not store.path.exists()
    assert list_cached_files(publisher) == []
    publisher.files[WORDS_FILE], publisher.truncated_file = content, None
    assert cli("fetch", "wnja").exit_code == 0


def test_failed_update_preserves_cache_and_store(store, publisher):
    store.fetch("wnja")
    expected_contents = {
        path: path.read_bytes() for path in (get_database(store).file, *publisher.cache_directory.iterdir())
    }
    publisher.truncated_file = WORDS_FILE
    with pytest.raises(SimstoreError, match="Could not download"):
        store.fetch("wnja", update=True, replace=True)
    assert {
        path: path.read_bytes() for path in (get_database(store).file, *publisher.cache_directory.iterdir())
    } == expected_contents


def test_pinned_checksum_is_verified_for_downloads_and_cached_files(store, publisher, monkeypatch):
    content = publisher.files[WORDS_FILE]
    checksum = hashlib.sha256(content).hexdigest()
    monkeypatch.setitem(RESOURCES, "wnja", replace(RESOURCES["wnja"], checksums={WORDS_FILE: checksum}))
    publisher.files[WORDS_FILE] = other_content = encode_file(WORDS_FILE, "00000010-n\t虎\thand\n")
    with pytest.raises(
        SimstoreError, match=f"{hashlib.sha256(other_content).hexdigest()}: expected {checksum}"
    ):
        store.fetch("wnja")
    assert list_cached_files(publisher) == []
    assert not get_database(store).exists()

    publisher.files[WORDS_FILE] = content
    store.fetch("wnja")
    [cached_path] = publisher.cache_directory.glob(f"*{WORDS_FILE}")
    cached_path.write_bytes(other_content)
    store.fetch("wnja", replace=True)
    assert fetch_rows(store, "select headword from definitions") == [("猫",)]


def test_checksums_name_files_of_their_resource():
    checksums = {
        name: value for resource in PUBLISHED_RESOURCES for name, value in resource.checksums.items()
    }
    assert [len(bytes.fromhex(value)) for value in checksums.values()] == [32] * 3
    assert all(set(resource.checksums) <= set(resource.file_names) for resource in PUBLISHED_RESOURCES)


def test_stale_staging_directory_is_removed(store, publisher):
    store.fetch("jwsd_noun")
    [file] = publisher.cache_directory.iterdir()
    (staging_directory := file.with_name(f"{file.name}.part")).mkdir()
    file.replace(staging_directory / file.name).write_text("word1,wo")
    store.fetch("jwsd_noun", replace=True)
    assert [*publisher.cache_directory.iterdir()] == [file]
    assert file.read_text("utf-8") == RATINGS


def test_invalid_arguments_are_rejected_before_any_request(store, publisher):
    store.fetch("jwsd_noun", name="wnja")
    publisher.requested_files.clear()
    for resource, options, message in [
        ("wnj", {}, "Did you mean 'wnja'"),
        ("wnja", {}, "already a source 'wnja'"),
        (
            "sudachi",
            {"mirror": "downloads"},
            r"Invalid mirror='downloads': expected an http:// .*store\.ingest_thesaurus",
        ),
    ]:
        with pytest.raises(SimstoreError, match=message):
            store.fetch(resource, **options)
    assert publisher.requested_files == []
