"""`recall` through the public interfaces, against the paper's dense formulas."""

import json
from itertools import pairwise, product

import numpy as np
import pyarrow.parquet as pq
import pytest

from simstore import SimstoreError
from tests.support.database import fetch_rows
from tests.support.recall_oracle import (
    TOY_ENTRIES,
    assert_within_precision,
    compute_dense_recall,
    count_definition_words,
    generate_zipfian_counts,
    ingest_entries,
)
from tests.support.scorers import open_model

WORDS, COUNTS = count_definition_words(TOY_ENTRIES)
HEADWORDS = sorted({headword for headword, _ in TOY_ENTRIES})
PARAMETER_SETS = [{}, {"a": 0.5}, {"a": 0.99}, {"a": 0}, {"depths": [0.5, 0.3, 0.2]}, {"depths": [1, 0, 2]}]


def read_dense_matrix(store, stem):
    """Return a Parquet file of `toy_recall` with a column for each word, as in the paper."""
    table = pq.read_table(store.path / f"models/toy_recall/{stem}.parquet")
    words, contexts, values = (column.to_pylist() for column in table.columns[:3])
    assert words == sorted(words)
    matrix = np.zeros(COUNTS.shape)
    matrix[[*map(WORDS.index, contexts)], [*map(WORDS.index, words)]] = values
    return matrix


def assert_all_algorithms_match(store, monkeypatch, pairs, expected, model=None):
    """Score `pairs` from the Gram matrix, directly, and with the solver."""
    for max_gram_cells, max_direct_words in ((np.inf, 0), (0, len(WORDS)), (0, 0)):
        monkeypatch.setattr("simstore.measures.recall.scorer._MAX_GRAM_CELLS", max_gram_cells)
        monkeypatch.setattr("simstore.measures.recall.scorer._MAX_DIRECT_WORDS", max_direct_words)
        assert_within_precision(store.similarities(pairs, model=model)["score"].to_numpy(), expected)


@pytest.mark.parametrize("parameters", PARAMETER_SETS, ids=str)
def test_matrices_and_pair_scores_match_dense_formulas(store, parameters, monkeypatch):
    ingest_entries(store)
    store.solve("toy", parameters=parameters)
    store.solve("toy", parameters=parameters, name="unindexed", top=0)
    A, C, S = compute_dense_recall(COUNTS, **parameters)
    for stem, expected in zip("ACS", (A, C, S), strict=True):
        assert_within_precision(read_dense_matrix(store, stem), expected)
    assert_within_precision(read_dense_matrix(store, "S").sum(0), [word in HEADWORDS for word in WORDS])
    assert_within_precision(store.matrix().matrix.toarray().T, S)
    assert store.matrix("unindexed", "C").matrix.toarray() == pytest.approx(
        store.matrix(which="C").matrix.toarray()
    )

    pairs = list(product(HEADWORDS, repeat=2))
    expected = np.array([S[WORDS.index(b), WORDS.index(a)] for a, b in pairs])
    assert_all_algorithms_match(store, monkeypatch, pairs, expected, "unindexed")
    store.solve("toy", parameters=parameters | {"max_core": 0}, name="recursive", top=0)
    for model in ("unindexed", "recursive"):
        sql_scores = fetch_rows(
            store,
            f"""select similarity(a, b, model := '{model}')
            from unnest($1) as x(a), unnest($1) as y(b) order by a, b""",
            [HEADWORDS],
        )
        assert_within_precision(np.ravel(sql_scores), expected)


@pytest.mark.parametrize("cell_bytes", [3, 4])
def test_gram_scores_on_columns_match_dense_formulas(store, both_versions, monkeypatch, cell_bytes):
    monkeypatch.setattr("simstore.measures.recall.gram._MAX_WIDE_CORE_SIZE", 0 if cell_bytes == 3 else 4096)
    rng = np.random.default_rng(0)
    # Most words are defined by the first 60, which form the core. The rest add chains and cycles outside it.
    entries = [
        (
            f"w{index}",
            " ".join(
                f"w{word}" for word in [*rng.integers(60, size=3), rng.integers(150 if index >= 60 else 60)]
            ),
        )
        for index in range(140)
    ]
    ingest_entries(store, entries)
    store.solve("toy", top=0)
    assert store.model().details["gram"]["cell_bytes"] == cell_bytes
    words, counts = count_definition_words(entries)
    S = compute_dense_recall(counts)[2]
    pairs = [[entries[a][0], entries[b][0]] for a, b in rng.integers(140, size=(300, 2))]
    [rows] = both_versions(
        store, [f"select p, similarity(p[1], p[2]) from unnest({pairs}) as t(p) order by all"]
    )
    expected = [S[words.index(b), words.index(a)] for (a, b), _ in rows]
    assert len(rows) == 300
    assert [score for _, score in rows] == pytest.approx(expected, rel=2e-6)
    assert store.similarities([pair for pair, _ in rows])["score"].to_pylist() == pytest.approx(
        expected, rel=2e-6
    )


def test_solve_reports_a_core_past_the_limit(store, cli):
    ingest_entries(store)
    assert "recursive query" not in cli("solve", "toy").stderr
    assert "exceeds --set max_core=1." in cli("solve", "toy", "--set", "max_core=1", "--replace").stderr


def test_sql_cli_and_python_agree(store, cli, both_versions):
    ingest_entries(store)
    result = cli("solve", "toy", "--top", 3)
    assert "no definition" in result.stderr and ": 2." in result.stderr
    _, C, S = compute_dense_recall(COUNTS)
    a, e = WORDS.index("a"), WORDS.index("e")
    ranking = sorted((-round(S[index, a], 9), word) for index, word in enumerate(WORDS) if word != "a")
    expected_neighbors = [
        (rank, word, pytest.approx(-score, rel=1e-6)) for rank, (score, word) in enumerate(ranking[:3], 1)
    ]
    terms = C[:, a] * C[:, e] / np.maximum(C.sum(1), 1e-99)

    neighbors, scores, contexts, shared_contexts = both_versions(
        store,
        [
            "from nearest('A', k := 3)",
            "select similarity('a', 'e'), similarity('a', 'j'), similarity('a', 'x'), similarity('a', null)",
            "from contexts('a', k := 99)",
            "from shared_contexts('a', 'e')",
        ],
    )
    assert neighbors == expected_neighbors
    assert scores == [(pytest.approx(S[e, a], rel=1e-6), 0, None, None)]
    expected_contexts = {word: C[index, a] for index, word in enumerate(WORDS) if C[index, a]}
    assert dict(contexts) == pytest.approx(expected_contexts, abs=1e-6)
    assert dict(shared_contexts) == pytest.approx({"x": terms[WORDS.index("x")]}, rel=1e-6)
    view_query = "select rank, neighbor, score from neighbors where word = 'a' order by rank"
    assert fetch_rows(store, view_query) == expected_neighbors

    def fetch_cli_rows(*arguments):
        return [tuple(row.values()) for row in json.loads(cli(*arguments, "--output", "json").stdout)]

    assert fetch_cli_rows("neighbors", "a") == [("a", *row) for row in expected_neighbors]
    assert fetch_cli_rows("similarity", "a", "e") == [("a", "e", scores[0][0])]
    assert fetch_cli_rows("explain", "a", "e") == shared_contexts
    assert store.neighbors("a").to_pylist() == json.loads(cli("neighbors", "a", "--output", "json").stdout)
    assert store.similarity("a", "e") == scores[0][0]


def test_ties_sort_by_word_and_zero_scores_are_omitted(store):
    ingest_entries(store, TOY_ENTRIES[::-1])
    store.solve("toy")
    assert store.neighbors("f")["neighbor"].to_pylist() == ["g", "h", "i"]
    with_self = store.neighbors("i", include_self=True)["neighbor"].to_pylist()
    assert with_self.index("i") == with_self.index("h") + 1
    assert store.neighbors("j").num_rows == 0


@pytest.mark.parametrize(("keep", "max_entries"), [(2, 2), (0, 99)])
def test_keep_truncates_each_expansion(store, keep, max_entries):
    ingest_entries(store)
    store.solve("toy", parameters={"keep": keep})
    actual, expected = read_dense_matrix(store, "C"), compute_dense_recall(COUNTS)[1]
    assert_within_precision(np.sort(actual, axis=0)[-max_entries:], np.sort(expected, axis=0)[-max_entries:])
    assert np.count_nonzero(actual, axis=0).max() == min(max_entries, 8)


CORPUS_LINES = ["a b c a", "a b d", "c a d b", "e a", "a c b"]


@pytest.fixture
def corpus_store(store, tmp_path):
    (tmp_path / "text.txt").write_text("\n".join(CORPUS_LINES))
    store.ingest_corpus(tmp_path / "text.txt", tokenizer="whitespace", relation=["window:1"], min_count=1)
    return store


def test_prior_uses_add_one_corpus_frequencies(corpus_store, monkeypatch):
    ingest_entries(corpus_store)
    corpus_store.solve("toy", parameters={"prior": "text"}, top=1)
    tokens = " ".join(CORPUS_LINES).split()
    _, _, S = compute_dense_recall(COUNTS, prior=np.array([tokens.count(word) + 1 for word in WORDS]))
    pairs = [("a", "e"), ("e", "a"), ("b", "a"), ("h", "a")]
    expected = [S[WORDS.index(b), WORDS.index(a)] for a, b in pairs]
    assert_all_algorithms_match(corpus_store, monkeypatch, pairs, expected)
    assert_within_precision([corpus_store.similarity(*pair) for pair in pairs], expected)


def test_corpus_contexts_serve_as_definitions(corpus_store):
    corpus_store.solve("text", "recall", parameters={"contexts": 3}, top=0)
    bigrams = [pair for line in CORPUS_LINES for pair in pairwise(line.split())]
    words, counts = count_definition_words(
        [(x, y) for pair in bigrams for x, y in (pair, pair[::-1]) if y in "abc"]
    )
    actual = [corpus_store.similarity("e", word, model="text_recall") for word in words]
    assert_within_precision(actual, compute_dense_recall(counts)[2][:, -1])


def test_pair_summary_names_the_shared_contexts(store):
    ingest_entries(store)
    store.solve("toy")
    assert open_model(store, "toy_recall").summarize_pairs([("a", "e"), ("a", "j")]) == ["contexts: x", ""]


@pytest.mark.parametrize(
    "setting", ["a=1.5", "a=-1", "a=nan", "b=1", "depths=0,1", "keep=-1", "prior=no", "a"]
)
def test_invalid_setting_leaves_store_unchanged(store, cli, setting):
    ingest_entries(store)
    result = cli("solve", "toy", "--set", setting)
    assert result.exit_code == 1 and result.stderr.startswith("Error: ")
    assert not store.models() and not (store.path / "models").exists()


def test_solve_over_memory_limit_is_rejected(store):
    ingest_entries(store)
    with pytest.raises(SimstoreError, match=r"GB.*\btop\b"):
        store.solve("toy", memory="1KB")


def test_scores_are_independent_of_worker_count(store):
    counts = generate_zipfian_counts(2, 1200, 6).astype(int)
    entries = [
        (f"w{headword_id}", " ".join(f"w{word_id}" for word_id in np.repeat(range(1200), column)))
        for headword_id, column in enumerate(counts.T)
        if column.any()
    ]
    ingest_entries(store, entries)
    for worker_count in (1, 3):
        store.solve("toy", name=f"workers{worker_count}", workers=worker_count, top=10)
    assert (store.matrix("workers1").matrix != store.matrix("workers3").matrix).nnz == 0
