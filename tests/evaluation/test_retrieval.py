"""`evaluate --documents` and `tune`, against ir_measures."""

import ir_measures
import numpy as np
import pytest
from scipy.stats import ttest_rel

from simstore import SimstoreError
from tests.support.database import fetch_rows
from tests.support.retrieval import ingest_judgments, ingest_texts, make_texts

MEASURES = {"ndcg": ir_measures.nDCG @ 10, "map": ir_measures.AP @ 100, "recall": ir_measures.R @ 100}


def get_values(results, model):
    return {row["metric"]: row["value"] for row in results.to_pylist() if row["model"] == model}


def make_random_grades(query_count, document_count, judgment_count):
    rng = np.random.default_rng(2)
    return {
        f"q{query}": {
            f"d{document}": int(rng.integers(1 if index == 0 else -1, 4))
            for index, document in enumerate(rng.permutation(document_count)[:judgment_count])
        }
        for query in range(query_count)
    }


def test_metrics_match_ir_measures_and_are_outdated_by_an_append(store, tmp_path):
    queries, grades = (
        [*make_texts(39, 4, seed=1), "zz"],
        make_random_grades(40, 160, 30),
    )  # 150 to 159 are absent.
    ingest_texts(store, tmp_path, make_texts(150, 12, seed=0))
    ingest_judgments(store, tmp_path, queries, grades)
    store.solve("docs", "cosine", name="window", workers=1)
    results = store.evaluate(documents="docs", report=tmp_path / "report.html")
    ndcg_by_model = {}
    for model in ("bm25", "window"):
        hits = store.search("docs", queries=tmp_path / "judged.jsonl", model=model, k=100).to_pylist()
        run = [ir_measures.ScoredDoc(row["query_id"], row["id"], -float(row["rank"])) for row in hits]
        expected = ir_measures.calc_aggregate(MEASURES.values(), grades, run)
        for metric, measure in MEASURES.items():
            assert get_values(results, model)[metric] == pytest.approx(expected[measure])
        sql = f"select ndcg from query_scores where model = '{model}' order by query_id"
        ndcg_by_model[model] = np.ravel(fetch_rows(store, sql))
    values = get_values(results, "window")
    assert values["difference"] == pytest.approx(values["ndcg"] - get_values(results, "bm25")["ndcg"])
    assert values["p_value"] == pytest.approx(ttest_rel(*ndcg_by_model.values()).pvalue, abs=0.1)
    assert "Queries that window hurts most" in (tmp_path / "report.html").read_text()
    (tmp_path / "more.txt").write_text("ag\n")
    store.ingest_documents(tmp_path / "more.txt", name="docs", append=True)
    counts = "select (select count(*) from evaluations), (select count(*) from query_scores)"
    assert fetch_rows(store, counts) == [(0, 0)]
    store.evaluate(documents="docs", model="bm25")
    assert fetch_rows(store, counts) == [(3, 40)]


def test_rules_that_hurt_are_named(cli, store, tmp_path):
    ingest_texts(store, tmp_path, ["sofa", "apple pie", "mac mac", "new york", "new car", "tv"])
    grades = {"q0": {"d0": 1}, "q1": {"d1": 1}, "q2": {"d3": 1}, "q3": {"d5": 1}}
    ingest_judgments(store, tmp_path, ["couch", "apple", "nyc", "tv"], grades)
    (tmp_path / "rules.txt").write_text(
        "# Rules\ncouch, sofa\napple, mac\nnyc => new york\ntv => telly\ncat, feline\n"
    )
    output = cli("evaluate", "--documents", "docs", "--rules", tmp_path / "rules.txt").stdout
    assert fetch_rows(store, "select line, ndcg_change from rule_scores order by line") == [
        (2, 1),
        (3, pytest.approx(1 / np.log2(3) - 1)),
        (4, 1),
        (5, -1),
    ]
    harmful_rules = output.partition("Rules of rules that hurt")[2]
    assert harmful_rules.index("tv => telly") < harmful_rules.index("apple, mac")
    assert "couch" not in harmful_rules


def test_tuning_learns_from_similar_queries_and_search_uses_it(store, tmp_path):
    """Each topic has two documents. The one that BM25 ranks second is always the relevant one."""
    topics = [f"topic{letter}" for letter in "abcdef"]
    ingest_texts(store, tmp_path, [text for topic in topics for text in (topic, f"{topic} x y z")])
    queries = [f"{topic} {extra}" for topic in topics for extra in "pqrst"]
    ingest_judgments(
        store, tmp_path, queries, {f"q{index}": {f"d{index // 5 * 2 + 1}": 1} for index in range(30)}
    )
    results = store.tune("docs", gold="judged")
    assert get_values(results, "bm25")["ndcg"] == pytest.approx(1 / np.log2(3))
    assert get_values(results, "tuned")["ndcg"] > 0.95
    (tmp_path / "more.txt").write_text("other\n")
    store.ingest_documents(tmp_path / "more.txt", name="docs", append=True)
    assert store.search("docs", "topicb new")["id"][0].as_py() == "d2"
    assert store.search("docs", "topicb new", model="tuned")["id"][0].as_py() == "d3"
    with pytest.raises(SimstoreError, match="only by cross-validation"):
        store.evaluate(documents="docs", model="tuned")
    store.drop("judged")
    with pytest.raises(SimstoreError, match="tuned with 'judged', which has been dropped"):
        store.search("docs", "topicb", model="tuned")


def test_cross_validation_cannot_learn_random_judgments_even_from_repeated_queries(store, tmp_path):
    ingest_texts(store, tmp_path, make_texts(150, 12, seed=0))
    grades = make_random_grades(20, 150, 1)
    grades |= {f"q{index + 20}": row for index, row in enumerate(grades.values())}
    ingest_judgments(store, tmp_path, make_texts(20, 8, seed=1) * 2, grades)
    assert get_values(store.tune("docs", gold="judged"), "tuned")["ndcg"] < 0.15


@pytest.mark.parametrize(
    "content",
    [
        "query-id\tcorpus-id\tscore\n1\td1\t2\n9\td1\t1\n",
        "1 Q0 d1 2\n9 Q0 d1 1\n",
        "1\t0\td1\t2\n9\t0\td1\t1\n",
        "1\td1\t2\n9\td1\t1\n",
    ],
)
def test_beir_and_trec_judgments_are_read(store, tmp_path, content):
    (tmp_path / "topics.tsv").write_text("1\twhere is the cat\n2\twhere is the dog\n")
    (tmp_path / "qrels").write_text(content)
    [source] = store.ingest_gold([tmp_path / "topics.tsv", tmp_path / "qrels"], format="qrels")
    assert fetch_rows(store, "from judgments") == [("topics", "1", "where is the cat", "d1", 2)]
    assert source.summary["skipped, judgment of an unknown query"] == "1 (9)"


def test_invalid_judgments_and_options_are_rejected(store, tmp_path):
    ingest_texts(store, tmp_path, ["ag"])
    ingest_judgments(store, tmp_path, ["ag"], {"q0": {"absent": 1}})
    for options, message in [
        ({"documents": "docs"}, "1 of the 1 relevant documents"),
        ({}, "Name their collection"),
        ({"rules": "rules.txt"}, "needs a collection"),
        ({"documents": "docs", "agreement": True}, "does not apply"),
    ]:
        with pytest.raises(SimstoreError, match=message):
            store.evaluate(**options)
    with pytest.raises(SimstoreError, match="tuning needs 10"):
        store.tune("docs", gold="judged")
    for content, message in [
        ("q0 0 d0 1\nq0 0 d0 2\n", "line 2: query 'q0' already has another grade"),
        ("q0 0 d0 1\nq0 d1\n", "line 2: invalid judgment"),
        ("qid\tdocid\tgrade\nq0\td0\t0.5\n", "line 2: invalid grade 0.5"),
        ("q0 0 d0 0\n", "no positive grade"),
    ]:
        (tmp_path / "qrels.txt").write_text(content)
        with pytest.raises(SimstoreError, match=message):
            store.ingest_gold([tmp_path / "judged.jsonl", tmp_path / "qrels.txt"], format="qrels", name="bad")
