"""`search` in Python, SQL and the CLI, against bm25s and a dense formula."""

import bm25s
import numpy as np
import pytest

from simstore import SimstoreError, Store
from simstore.parallel import WorkerPool
from simstore.retrieval import matching
from simstore.retrieval.collection import Collection
from simstore.retrieval.loading import RankerFactory, load_cached_ranker
from simstore.retrieval.ngrams import NgramIndex
from simstore.text.tokenizer import Tokenizer
from tests.support.database import fetch_rows, get_database
from tests.support.encoders import encode_text, write_static_model
from tests.support.retrieval import WORDS, compute_soft_bm25, ingest_texts, make_texts

TEXTS, QUERIES = make_texts(60, 15, seed=0), make_texts(8, 5, seed=1)


@pytest.fixture(scope="module")
def collection_store(tmp_path_factory):
    directory = tmp_path_factory.mktemp("search")
    store = Store(directory / "store")
    ingest_texts(store, directory, TEXTS)
    store.solve("docs", "cosine", name="window", parameters={"min_count": 1}, workers=1)
    store.ingest_encoder(write_static_model(directory / "letters"), vocabulary=["docs"], workers=1)
    return store


def get_scores_by_id(hits):
    return dict(zip(hits["id"].to_pylist(), hits["score"].to_pylist(), strict=True))


def label_positive_scores(scores):
    return {f"d{index}": score for index, score in enumerate(scores) if score > 0}


def test_baseline_matches_bm25s_in_python_and_sql(collection_store):
    reference = bm25s.BM25(k1=1.2, b=0.75, dtype="float64")
    reference.index([text.split() for text in TEXTS], show_progress=False)
    for query in QUERIES:
        expected = pytest.approx(label_positive_scores(reference.get_scores(query.split())), rel=1e-6)
        assert get_scores_by_id(collection_store.search("docs", query, baseline=True, k=100)) == expected
    sql = f"select id, score from search({query.upper().split()}, 'docs', k := 100, baseline := true)"
    assert dict(fetch_rows(collection_store, sql)) == expected


def test_soft_bm25_matches_a_dense_formula_in_python_and_sql(collection_store, both_versions):
    rows = fetch_rows(
        collection_store, "select word, neighbor, score from neighbors where model = 'window' and rank <= 10"
    )
    weights = {
        (word, neighbor): matching.MAX_NEIGHBOR_WEIGHT * max(score - 0.3, 0) / 0.7
        for word, neighbor, score in rows
    }
    assert any(weights.values())
    queries = [query.split() for query in QUERIES[:3]]
    sql = f"select w, id, score from unnest({queries}) as t(w), search(w, 'docs', k := 99) order by w, id"
    [sql_rows] = both_versions(collection_store, [sql])
    ranker = load_cached_ranker(get_database(collection_store), "docs", "window")
    for words, hits in zip(queries, ranker.score_candidates(QUERIES[:3], 100), strict=True):
        expected = compute_soft_bm25(TEXTS, words, lambda a, b: 1 if a == b else weights.get((a, b), 0))
        actual = {name: score for row_words, name, score in sql_rows if row_words == words}
        assert actual == pytest.approx(label_positive_scores(expected), rel=1e-5)
        feature = hits.features[:, 0]
        assert feature / feature.max() == pytest.approx(
            expected[hits.document_ids] / expected.max(), rel=1e-5
        )


@pytest.mark.parametrize("arguments", ["'absent'", "'docs', model := 'absent'"])
def test_sql_rejects_unknown_names_even_without_matches(collection_store, arguments):
    with pytest.raises(SimstoreError, match=r"Unknown \w+ absent"):
        fetch_rows(collection_store, f"from search(['zz'], {arguments})")


def test_encoder_matches_unknown_words_and_scores_whole_texts(collection_store):
    ranker = load_cached_ranker(get_database(collection_store), "docs", "letters")
    [hits] = ranker.rank_documents(["agz"], 5)
    cosines = {word: encode_text("agz") @ encode_text(word) for word in WORDS}
    for document_id, [pair] in zip(hits.document_ids, hits.list_alignments(ranker.collection), strict=True):
        best_word = max(TEXTS[document_id].split(), key=cosines.get)
        assert pair == ("agz", best_word, pytest.approx((cosines[best_word] - 0.3) / 0.7, abs=1e-4))
    column = [feature.name for feature in ranker.features].index("text")
    expected = [encode_text("agz") @ encode_text(TEXTS[index]) for index in hits.document_ids]
    assert len(expected) == 5
    assert hits.features[:, column] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("model", ["window", "letters"])
def test_hits_depend_on_neither_k_nor_the_batch(collection_store, model):
    batch = collection_store.search("docs", queries=QUERIES, model=model, k=20).to_pylist()
    for number, query in enumerate(QUERIES, 1):
        hits = collection_store.search("docs", query, model=model, k=3)
        expected = {
            row["id"]: row["score"] for row in batch if row["query_id"] == str(number) and row["rank"] <= 3
        }
        assert get_scores_by_id(hits) == pytest.approx(expected, abs=1e-4)
        assert all(0 < score <= 1 for score in expected.values())


def test_cached_index_follows_another_writer(store, tmp_path):
    ingest_texts(store, tmp_path, ["ag bh", "ci"])
    assert store.search("docs", "dj").num_rows == 0
    (tmp_path / "more.txt").write_text("dj ek\n")
    Store(store.path).ingest_documents(tmp_path / "more.txt", name="docs", append=True)
    assert store.search("docs", "dj")["id"].to_pylist() == ["3"]
    Store(store.path).drop("docs")
    with pytest.raises(SimstoreError, match="Unknown source 'docs'"):
        store.search("docs", "dj")


def test_one_way_rules_and_numbers_limit_the_matches(store, tmp_path):
    ingest_texts(store, tmp_path, ["tv", "television", "1995", "1996"])
    (tmp_path / "rules.txt").write_text("tv => television\n1995, 1996\n")
    store.ingest_thesaurus(tmp_path / "rules.txt")
    store.solve("rules", workers=1)
    for query, expected in [("tv", ["d0", "d1"]), ("television", ["d1"]), ("1995", ["d2"])]:
        assert store.search("docs", query)["id"].to_pylist() == expected
        assert fetch_rows(store, f"select list(id order by rank) from search(['{query}'], 'docs')") == [
            (expected,)
        ]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [([], []), (["", "。"], []), (["犬が走る", "猫が魚を食べた", "猫が魚を食べた"], [1, 2])],
)
def test_texts_in_memory_need_no_store(texts, expected):
    collection = Collection.from_texts(Tokenizer("japanese"), texts, WorkerPool.from_options(1))
    hits, no_hits = RankerFactory(collection).create_ranker(None, []).rank_documents(["魚を食べる", "を"], 5)
    assert hits.document_ids.tolist() == expected
    assert len(no_hits.document_ids) == 0


def test_ngram_overlap_matches_character_bigrams():
    texts = ["東京都の大学", "京都の大学", "大阪"]
    index = NgramIndex(Collection.from_texts(Tokenizer("japanese"), texts, WorkerPool.from_options(1)))
    idf = np.log(1 + (3 - np.array([1, 2]) + 0.5) / (np.array([1, 2]) + 0.5))  # Of 東京 and 京都.
    norms = 1.2 * (0.25 + 0.75 * np.array([6, 5, 2]) / (13 / 3))
    actual = index.score_documents(index.encode_queries(["東京都"])[0], np.arange(3, dtype=np.int32))
    assert actual == pytest.approx(np.array([1, idf[1] / idf.sum(), 0]) / (1 + norms))


def test_title_case_matches_inflected_words(store, tmp_path):
    (tmp_path / "news.txt").write_text("New Statin Drugs Approved\nThe weather was mild\n")
    store.ingest_documents(tmp_path / "news.txt")
    assert store.search("news", "drug", baseline=True)["id"].to_pylist() == ["1"]


def test_cli_reads_query_files_and_rejects_invalid_arguments(cli, store, tmp_path):
    ingest_texts(store, tmp_path, ["ag bh", "ci"])
    for name, content, query_id in [
        ("a.txt", 'ci "x, y\n', "1"),
        ("b.txt", "7\tci ci ci\n", "7"),
        ("c.csv", "qid,query\nx,ci\n", "x"),
    ]:
        (tmp_path / name).write_text(content)
        result = cli("search", "docs", "--queries", tmp_path / name, "--output", "csv")
        assert result.stdout.splitlines()[1].startswith(f"{query_id},1,d1,")
    for arguments, message in [
        ((), "exactly one"),
        ((" ",), "blank"),
        (("ag", "-k", 0), "-k 0"),
        (("ag", "--baseline", "--model", "m"), "uses no model"),
        (("ag", "--model", "tuned"), "has not been tuned"),
        (("ag", "--model", "absent"), "Unknown model"),
    ]:
        assert message in cli("search", "docs", *arguments).stderr
