"""Textbook definitions of the vector measures on dense arrays, and helpers that store count matrices."""

from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from scipy.spatial import distance
from scipy.stats import chi2_contingency, entropy

from simstore.measures.vector.search import prefilter, top_k
from simstore.storage.sources import write_source
from tests.support.database import fetch_rows, get_database


def compute_weights(counts, weight, smoothing=0.75):
    with np.errstate(all="ignore"):
        row_totals, column_totals = counts.sum(axis=1, keepdims=True), counts.sum(axis=0)
        context_probabilities = column_totals**smoothing / (column_totals**smoothing).sum()
        weights = {
            "count": counts,
            "binary": 1.0 * (counts > 0),
            "log": np.log(1 + counts),
            "tfidf": counts * np.log((row_totals > 0).sum() / (counts > 0).sum(axis=0)),
            "ppmi": np.log(counts / row_totals / context_probabilities),
            "probability": counts / row_totals,
        }[weight]
    return np.where((counts > 0) & (weights > 1e-12), weights, 0)


def _compute_csm(x, y):
    a, b, c, d = (np.sum((x > 0) == i, where=(y > 0) == j) for i, j in [(1, 1), (1, 0), (0, 1), (0, 0)])
    return (a * d - b * c) / np.sqrt((a + c) * (b + d)) if b + d else 0


def _compute_kendall_tau(x, y):
    return np.mean([np.sign(x[i] - x[j]) * np.sign(y[i] - y[j]) for i, j in combinations(range(len(x)), 2)])


# Each measure's default weighting, and its score of the vectors x and y. p and q are x and y scaled to sum to
# 1, u is the distribution of contexts, and `totals` has each context's summed weights.
INDIRECT_MEASURES = {
    "cosine": ("ppmi", lambda x, y, **_: 1 - distance.cosine(x, y)),
    "dice": ("binary", lambda x, y, **_: 1 - distance.dice(x > 0, y > 0)),
    "jaccard": ("binary", lambda x, y, **_: 1 - distance.jaccard(x > 0, y > 0)),
    "overlap": ("binary", lambda x, y, **_: np.sum(x * y > 0) / min(np.sum(x > 0), np.sum(y > 0))),
    "weighted_jaccard": ("ppmi", lambda x, y, **_: np.minimum(x, y).sum() / np.maximum(x, y).sum()),
    "csm": ("binary", lambda x, y, **_: _compute_csm(x, y)),
    "lin": ("ppmi", lambda x, y, **_: (x + y)[x * y > 0].sum() / (x + y).sum()),
    "hindle": ("ppmi", lambda x, y, **_: np.minimum(x, y).sum()),
    "l1": ("probability", lambda p, q, **_: -distance.cityblock(p, q)),
    "l2": ("probability", lambda p, q, **_: -distance.euclidean(p, q)),
    "jensen_shannon": ("probability", lambda p, q, **_: -(np.nan_to_num(distance.jensenshannon(p, q)) ** 2)),
    "skew": ("probability", lambda p, q, alpha=0.99, **_: -entropy(q, alpha * p + (1 - alpha) * q)),
    "kl": ("probability", lambda p, q, u, background=0.01, **_: -entropy(p, q + background * (u - q))),
    # Twice the angle between √p and √q, in a form that is numerically stable near 0.
    "fisher_rao": ("probability", lambda p, q, **_: -4 * np.arcsin(distance.euclidean(p**0.5, q**0.5) / 2)),
    "confusion": ("count", lambda p, y, totals, **_: np.sum(p * y / np.where(totals > 0, totals, 1))),
    "kendall": ("probability", lambda x, y, **_: _compute_kendall_tau(x, y)),
}


def compute_indirect_scores(measure, counts, weight=None, smoothing=0.75, **options):
    """Return the scores, shape (word_count, word_count), with NaN for a word without a vector."""
    default_weight, compute_score = INDIRECT_MEASURES[measure]
    weight = weight or default_weight
    counts = counts[:, counts.any(axis=0)]
    weights = compute_weights(counts, weight, smoothing)
    unscaled_totals = (counts if weight == "probability" else weights).sum(axis=0)
    arguments = {"u": unscaled_totals / unscaled_totals.sum(), "totals": weights.sum(axis=0), **options}
    scores = np.full((len(counts), len(counts)), np.nan)
    for i, x in enumerate(weights):
        for j, y in enumerate(weights):
            if x.any() and y.any():
                with np.errstate(invalid="ignore"):
                    scores[i, j] = compute_score(x=x, y=y, p=x / x.sum(), q=y / y.sum(), **arguments)
    return scores


def _compute_signed_statistic(table, divergence):
    if not (table.sum(axis=0).all() and table.sum(axis=1).all()):
        return 0
    result = chi2_contingency(table, correction=False, lambda_=divergence)
    return result.statistic * (-1 if table[0, 0] < result.expected_freq[0, 0] else 1)


# Each measure's score of the 2 x 2 contingency table t.
DIRECT_MEASURES = {
    "pmi": lambda t: np.log(t[0, 0] * t.sum() / t[0].sum() / t[:, 0].sum()) if t[0, 0] else -np.inf,
    "log_dice": lambda t: 14 + np.log2(2 * t[0, 0] / (t[0].sum() + t[:, 0].sum())) if t[0, 0] else -np.inf,
    "chi2": lambda t: _compute_signed_statistic(t, "pearson"),
    "log_likelihood": lambda t: _compute_signed_statistic(t, "log-likelihood"),
}


def compute_direct_scores(measure, counts):
    """Return the scores of the square matrix `counts`, in its shape."""

    def build_table(i, j):
        joint, row_total, column_total = counts[i, j], counts[i].sum(), counts[:, j].sum()
        neither = counts.sum() - row_total - column_total + joint
        return np.array([[joint, row_total - joint], [column_total - joint, neither]])

    word_ids = range(len(counts))
    return np.array([[DIRECT_MEASURES[measure](build_table(i, j)) for j in word_ids] for i in word_ids])


def select_top_k(scores, query_id, k, floor):
    """Return the ids of the true top `k`. Scores that are equal to 9 decimal places tie."""
    row = np.round(scores[query_id], 9)
    target_ids = [j for j in range(len(row)) if j != query_id and row[j] > round(floor, 9)]
    return sorted(target_ids, key=lambda j: (-row[j], j))[:k]


def approx_scores(expected):
    return pytest.approx(np.ravel(expected), rel=1e-9, abs=1e-10, nan_ok=True)


def assert_stored_neighbors(store, model_name, expected_scores, query_ids=None):
    model, words = store.model(model_name), make_words(len(expected_scores))
    rows = fetch_rows(
        store, "select word, neighbor, score from neighbors where model = ? order by word, rank", [model_name]
    )
    expected_pairs = [
        (i, j)
        for i in query_ids or range(len(words))
        for j in select_top_k(expected_scores, i, model.top, model.floor)
    ]
    assert [row[:2] for row in rows] == [(words[i], words[j]) for i, j in expected_pairs]
    assert [row[2] for row in rows] == approx_scores([expected_scores[pair] for pair in expected_pairs])


def force_prefilter(monkeypatch):
    """Use the prefilter for jobs of any size. Return a list that receives each pass's number of measures."""
    pass_sizes, find_top_k = [], prefilter.find_top_k

    def find_at_any_cost(indexes, query_ids, k, max_cost, workers):
        results = find_top_k(indexes, query_ids, k, np.inf, workers)
        pass_sizes.append(len(results))
        return results

    monkeypatch.setattr(top_k, "MAX_NUMPY_COST", 0)
    monkeypatch.setattr(prefilter, "find_top_k", find_at_any_cost)
    return pass_sizes


def generate_counts(seed, word_count=14, context_count=12, density=0.35):
    """Return random counts. Rows 3, 5 and -2 are multiples of row 1, and row -1 shares no context."""
    rng, shape = np.random.default_rng(seed), (word_count, context_count)
    counts = rng.geometric(0.4, shape) * (rng.random(shape) < density) * 1.0
    counts[np.arange(word_count), rng.integers(0, context_count - 1, word_count)] += 1
    counts[:, -1] = 0
    counts[[3, -2]], counts[5], counts[-1] = counts[1], 3 * counts[1], np.eye(context_count)[-1]
    return counts


def make_words(count, prefix="w"):
    return [f"{prefix}{index:03}" for index in range(count)]


def write_counts(store, counts, words=None, contexts=None, name="c", kind="corpus"):
    """Write `counts` as a source. `words` and `contexts` are sorted; by default, context n is word n."""
    words, contexts = words or make_words(len(counts)), contexts or make_words(counts.shape[1])
    rows, columns = np.nonzero(counts)
    entries = {"word_id": rows, "context_id": columns, "count": counts[rows, columns]}
    tables = {"_words": pa.table({"word_id": range(len(words)), "word": words, "count": counts.sum(axis=1)})}
    if kind == "dictionary":
        tables["_definition_counts"] = pa.table(entries)
    else:
        context_words = [context.split(":")[-1] for context in contexts]
        context_word_ids = [words.index(word) if word in words else None for word in context_words]
        tables["_contexts"] = pa.table(
            {
                "relation_id": [0] * len(contexts),
                "relation": ["counts"] * len(contexts),
                "context_id": range(len(contexts)),
                "context": contexts,
                "word_id": pa.array(context_word_ids, pa.int32()),
            }
        )
        tables["_cooccurrences"] = pa.table({"relation_id": [0] * len(rows), **entries})
    settings = {"relations": ["counts"], "min_count": 0}
    write_source(
        get_database(store), name=name, kind=kind, checksum="", settings=settings, summary={}, tables=tables
    )
