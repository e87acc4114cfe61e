"""Each export format, parsed back and compared with dense reference scores."""

import io
import json
import re

import numpy as np
import pytest
from pytest import approx
from scipy.io import mmread
from scipy.sparse import csr_array

from simstore.io.spreadsheet_output import write_number_table
from simstore.io.word_lists import read_words
from simstore.numeric.randomized_svd import sketch_rows
from tests.support import recall_oracle
from tests.support.applications import (
    COUNTS,
    MEASURES,
    SCORES,
    TOP,
    WORDS,
    rank_neighbors,
    read_csv_rows,
    solve_complete_graph,
    solve_sudachi,
)
from tests.support.corpora import write_text_file
from tests.support.database import fetch_rows


def read_vectors(path):
    header, *lines = path.read_text("utf-8").splitlines()
    vector_count, dimension_count = map(int, header.split())
    assert [len(line.split()) for line in lines] == [dimension_count + 1] * vector_count
    return [line.split()[0] for line in lines], np.array([line.split()[1:] for line in lines], float)


def compute_cosines(vectors):
    unit_vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit_vectors @ unit_vectors.T


def read_mtx_labels(path, axis):
    return [json.loads(word) for word in re.findall(rf"(?m)^%{axis} \d+ (.*)", path.read_text("utf-8"))]


@pytest.mark.parametrize(("seed", "measure"), list(enumerate(MEASURES * 4)))
def test_filtered_pairs_match_dense_scores(topic_store, output_path, measure, seed):
    rng, scores = np.random.default_rng(seed), SCORES[measure]
    query_ids, candidate_ids = (sorted(rng.permutation(24)[:12].tolist()) for _ in range(2))
    has_words, has_among, mutual = seed & 1, seed & 2, bool(seed & 4)
    min_score = float(np.quantile(scores, 0.7)) - 1e-4 if seed % 5 < 2 else None
    min_count = np.quantile(COUNTS.sum(axis=1), 0.2) if seed % 5 in (1, 2) else None
    query_ids, candidate_ids = (
        [word_id for word_id in word_ids if COUNTS[word_id].sum() >= (min_count or 0)]
        for word_ids in (query_ids if has_words else range(24), candidate_ids if has_among else range(24))
    )

    def find_top_k(word_id, allowed_ids):
        top_ids = rank_neighbors(measure, word_id, allowed_ids)[:4]
        return [index for index in top_ids if min_score is None or scores[word_id, index] >= min_score]

    expected = [
        (WORDS[word_id], str(rank), WORDS[neighbor_id], approx(scores[word_id, neighbor_id], rel=1e-5))
        for word_id in query_ids
        for rank, neighbor_id in enumerate(find_top_k(word_id, candidate_ids), 1)
        if not mutual or word_id in find_top_k(neighbor_id, {*query_ids, *candidate_ids})
    ]
    topic_store.export(
        measure,
        format="csv",
        to=output_path,
        words=[WORDS[index] for index in query_ids] if has_words else None,
        among=[WORDS[index] for index in candidate_ids] if has_among else None,
        k=4,
        mutual=mutual,
        min_score=min_score,
        min_count=min_count,
    )
    header, *rows = read_csv_rows(output_path)
    assert header == ["word", "rank", "neighbor", "score"]
    assert expected and [(*row[:3], float(row[3])) for row in rows] == expected


@pytest.mark.parametrize("measure", MEASURES)
def test_dense_matrix_has_all_scores_in_input_order(topic_store, tmp_path, measure):
    word_ids = [7, 0, 23, 11, 2]
    words, expected = [WORDS[index] for index in word_ids], SCORES[measure][np.ix_(word_ids, word_ids)]
    for file_name in ("m.csv", "m.mtx"):
        topic_store.export(measure, format="matrix", to=tmp_path / file_name, words=words)
    header, *rows = read_csv_rows(tmp_path / "m.csv")
    assert header[1:] == [row[0] for row in rows] == read_mtx_labels(tmp_path / "m.mtx", "column") == words
    assert np.array([row[1:] for row in rows], float) == approx(expected, abs=1e-6)
    assert mmread(tmp_path / "m.mtx") == approx(expected, abs=1e-6)


def test_sparse_matrix_has_stored_neighbors_and_diagonal(topic_store, output_path):
    topic_store.export("skew", format="mtx", to=output_path)
    matrix = mmread(output_path, spmatrix=False)
    row_ids, column_ids = (
        list(map(WORDS.index, read_mtx_labels(output_path, axis))) for axis in ("row", "column")
    )
    actual = {
        (row_ids[i], column_ids[j]): score for i, j, score in zip(*matrix.coords, matrix.data, strict=True)
    }
    cells = [
        (word_id, index)
        for word_id in range(24)
        for index in (word_id, *rank_neighbors("skew", word_id)[:TOP])
    ]
    assert actual == approx({cell: SCORES["skew"][cell] for cell in cells}, abs=1e-6)


def test_filtered_csv_matrix_leaves_other_cells_empty(topic_store, output_path):
    topic_store.export(format="matrix", to=output_path, words=WORDS[:6], k=1)
    actual = [[index for index, cell in enumerate(row[1:]) if cell] for row in read_csv_rows(output_path)[1:]]
    assert actual == [
        sorted([word_id, rank_neighbors("cosine", word_id, range(6))[0]]) for word_id in range(6)
    ]


def test_csv_matrix_quotes_labels_and_encodes_non_finite_scores():
    stream = io.StringIO()
    write_number_table(['a,"\nb'], ["x", "y", "z"], np.array([[-np.inf, np.nan, 0.1]]), stream)
    assert stream.getvalue() == '\ufeffword,x,y,z\n"a,""\nb",-1e999,,0.1\n'


def test_recall_matrix_matches_dense_formula(store, output_path):
    recall_oracle.ingest_entries(store)
    store.solve("toy", top=0)
    words, counts = recall_oracle.count_definition_words(recall_oracle.TOY_ENTRIES)
    word_ids = [words.index(word) for word in "abcdh"]
    store.export(format="mtx", to=output_path, words=list("abcdh"))
    assert mmread(output_path) == approx(
        recall_oracle.compute_dense_recall(counts)[2][np.ix_(word_ids, word_ids)], rel=1e-4
    )


def test_text_and_binary_vectors_reproduce_cosines(topic_store, tmp_path):
    for file_name in ("v.txt", "v.bin"):
        topic_store.export(format="word2vec", to=tmp_path / file_name)
    keys, vectors = read_vectors(tmp_path / "v.txt")
    word_ids = [WORDS.index(key) for key in keys]
    assert compute_cosines(vectors) == approx(SCORES["cosine"][np.ix_(word_ids, word_ids)], abs=1e-6)
    assert keys == [WORDS[index] for index in np.argsort(-COUNTS.sum(axis=1), kind="stable")]
    records = (
        b"%s %s\n" % (key.encode(), vector.astype("<f4").tobytes())
        for key, vector in zip(keys, vectors, strict=True)
    )
    assert (tmp_path / "v.bin").read_bytes() == b"24 15\n" + b"".join(records)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("max_exact_size", [1500, 0], ids=["exact", "randomized"])
def test_reduced_vectors_preserve_topic_of_nearest_neighbor(
    topic_store, output_path, measure, max_exact_size, monkeypatch
):
    monkeypatch.setattr("simstore.apps.export.vectors._MAX_EXACT_SVD_SIZE", max_exact_size)
    topic_store.export(measure, format="word2vec", to=output_path, dim=4)
    keys, vectors = read_vectors(output_path)
    topics = np.array([int(key[1:]) % 3 for key in keys])
    assert vectors.shape == (24, 4)
    assert (topics[(compute_cosines(vectors) - 2 * np.eye(24)).argmax(axis=1)] == topics).all()


def test_sketch_wider_than_rank_preserves_dot_products():
    rows = sketch_rows(csr_array(np.tile(COUNTS[:4], (3, 1))), 8, iteration_count=1)
    assert rows[:4] @ rows[:4].T == approx(COUNTS[:4] @ COUNTS[:4].T, rel=1e-3, abs=0.1)


def test_vector_keys_stay_unique_after_replacing_spaces(store, output_path):
    solve_complete_graph(store, ["ice cream", "ice_cream", "ice_cream_2", "hot dog"])
    columns = store.export(format="word2vec", to=output_path).to_pydict()
    assert read_vectors(output_path)[0] == columns["key"]
    assert dict(zip(*columns.values(), strict=True)) == {
        "ice cream": "ice_cream_3",
        "ice_cream": "ice_cream",
        "ice_cream_2": "ice_cream_2",
        "hot dog": "hot_dog",
    }


def test_words_are_not_parsed_as_numbers_or_null(store, tmp_path, output_path):
    headwords = ["null", "NaN", "n/a", "1e5", "007"]
    recall_oracle.ingest_entries(store, [(word, "x y") for word in headwords])
    store.solve("toy")
    for requested_words in (headwords, headwords[-2:]):
        file = write_text_file(tmp_path / "words.csv", "\n".join(["word", *requested_words]))
        expected = [word.lower() for word in requested_words]
        store.export(format="matrix", to=output_path, words=file)
        assert read_csv_rows(output_path)[0][1:] == expected
        store.export(format="csv", to=output_path, words=file)
        assert read_words(output_path) == sorted(expected)
        store.export(format="word2vec", to=output_path, words=file)
        assert read_vectors(output_path)[0] == expected


def test_solr_separators_are_escaped(store, output_path):
    escapes = {"#1": r"\#1", "1,000": r"1\,000", "a=>b": r"a\=>b", "a\\b": r"a\\b"}
    solve_complete_graph(store, [*escapes, "千", "&"])
    # "&" must be omitted: an analyser produces no token for it, and Lucene would reject the file.
    store.export(format="solr", to=output_path, among=["千"])
    assert output_path.read_text("utf-8").splitlines() == [
        f"{term} => {term}, 千" for term in escapes.values()
    ]
    store.ingest_thesaurus(output_path, format="solr")
    rows = fetch_rows(store, "select word from words where source = 'out' order by word")
    assert [word for (word,) in rows] == [*escapes, "千"]


def test_compound_is_exported_as_one_term(store, cli, tmp_path):
    store.ingest_thesaurus(write_text_file(tmp_path / "t.csv", "term,synonyms\n関西国際空港,関空\n国際,\n"))
    store.solve("t")
    assert cli("export", "--format", "solr").stdout == (
        "関空 => 関空, 関西国際空港\n関西国際空港 => 関西国際空港, 関空\n"
    )


def test_solr_rules_omit_forbidden_pairs_and_do_not_merge_groups(store, cli):
    solve_sudachi(store)
    assert cli("export", "--format", "solr").stdout.splitlines() == [
        "概略 => 概略, 概要, 粗筋",
        "概要 => 概要, 概略, 粗筋, 骨子",
        "骨子 => 骨子, 概要",
    ]


def test_csv_escapes_formulas_and_starts_with_byte_order_mark(store, output_path):
    solve_complete_graph(store, ["=1+1", "+a", "-a", "@sum(a1)", 'a,"b"', "猫"])
    for format in ("csv", "matrix"):
        store.export(format=format, to=output_path)
        cells = {cell for row in read_csv_rows(output_path) for cell in row}
        assert output_path.read_bytes().startswith(b"\xef\xbb\xbf")
        assert {"'=1+1", "'+a", "'-a", "'@sum(a1)", 'a,"b"', "猫"} < cells
        assert [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))] == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--format", "xml"], "solr"),
        (["--format", "word2vec", "-k", 3], "-k does not apply to --format word2vec"),
        (["--format", "solr", "-k", 9], "--top 8"),
        (["--format", "solr", "-k", 0], "-k 0: expected 1 or more"),
        (["--format", "solr", "--min-count", 1e9], "No word of cosine passes the filters"),
        (["--format", "solr", "--accepted-only"], "Add --review"),
        (["nope", "--format", "solr"], "nope"),
    ],
)
def test_invalid_arguments_exit_with_hint_and_preserve_output(
    topic_store, cli, output_path, arguments, message
):
    result = cli(
        "export", *arguments, "--to", write_text_file(output_path, "old"), "--store", topic_store.path
    )
    assert (result.exit_code, output_path.read_text()) == (1, "old")
    assert message in result.stderr
