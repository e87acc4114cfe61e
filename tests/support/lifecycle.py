"""Small model-written sources, and comparisons of a store's answers across interfaces."""

import math

import pytest

from tests.support.database import fetch_rows

WORDS = ["cat", "cart", "dog", "fox", "owl", "rat"]
PAIRS = [(a, b) for a in WORDS for b in WORDS]
TEXTS = [
    "cat dog fox\ncat rat dog\ndog fox rat cart\ncat cart fox\n",
    "owl rat cat\nowl fox cart dog\nrat owl fox\n",
    "cart cat rat\nfox dog dog owl\ncat fox\nrat cart\n",
]
_SCORES_SQL = f"""select model, a, b, score
    from unnest({WORDS}) as left_words(a), unnest({WORDS}) as right_words(b), compare(a, b)"""


def ingest_text(store, text, name="text", **options):
    """Ingest `text` as a corpus. Each distinct text has its own file, so that it can be appended."""
    file = store.path.parent / f"text_{text.encode().hex()[:60]}.txt"
    file.write_text(text, "utf-8")
    if not options.get("append"):
        options = {"tokenizer": "whitespace", "min_count": 1} | options
    return store.ingest_corpus(file, name=name, **options)


def ingest_ratings(store, **options):
    file = store.path.parent / "gold.tsv"
    file.write_text("word1\tword2\trating\ncat\tdog\t7\ndog\tfox\t9\ncat\trat\t4\ncart\tfox\t1\n", "utf-8")
    store.ingest_gold(file, **options)


def score_all_pairs(store):
    """Return each model's scores of `PAIRS` by name, after asserting that SQL and Python agree on them."""
    scores_by_model = {}
    with store.reading():
        sql_scores = {(model, a, b): score for model, a, b, score in fetch_rows(store, _SCORES_SQL)}
        for model in store.models():
            scores = store.similarities(PAIRS, model=model.name)["score"].to_pylist()
            assert [sql_scores[model.name, a, b] for a, b in PAIRS] == pytest.approx(scores, abs=1e-6)
            scores_by_model[model.name] = [math.nan if score is None else score for score in scores]
    assert len(sql_scores) == len(scores_by_model) * len(PAIRS)
    return scores_by_model


def approximate_scores(scores):
    return pytest.approx(scores, abs=1e-6, nan_ok=True)
