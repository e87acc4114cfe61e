"""Word classification, against a vote on dense weights."""

import json

import numpy as np
import pytest

from tests.support.applications import MEASURES, TOPICS, WORDS, compute_reference_weights, rank_neighbors
from tests.support.file_variants import FILE_VARIANTS, write_file


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("labelled_count", [6, 20])
def test_label_is_weighted_vote_of_nearest_labelled_words(topic_store, measure, labelled_count):
    labels = {WORDS[word_id]: f"topic {TOPICS[word_id]}" for word_id in range(labelled_count)}
    *rows, oov_row = topic_store.classify(labels, [*WORDS, "zz"], model=measure, k=3).to_pylist()
    assert oov_row == {"word": "zz", "label": None, "confidence": None, "neighbors": None}
    for word_id, row in enumerate(rows):
        neighbor_ids = rank_neighbors(measure, word_id, range(labelled_count))[:3]
        votes = np.bincount(TOPICS[neighbor_ids], compute_reference_weights(measure)[word_id, neighbor_ids])
        assert (row["word"], row["label"]) == (WORDS[word_id], f"topic {votes.argmax()}")
        assert row["confidence"] == pytest.approx(votes.max() / votes.sum(), rel=1e-5)
    assert topic_store.classify(labels, model=measure)["word"].to_pylist() == WORDS[labelled_count:]


@pytest.mark.parametrize(
    "variant", ["cp932", "UTF-16 LE", "xlsx", "title", "columns reversed", "row numbers"]
)
def test_labels_are_read_from_file_variants(demo_store, cli, tmp_path, variant):
    labels = [["word", "label"], ["犬", "動物"], ["兎", "動物"], ["ﾊﾞｽ", "007"], ["列車", "007"]]
    options = "--labels", write_file(tmp_path, *FILE_VARIANTS[variant](labels)), "--output", "json"
    rows = json.loads(cli("classify", "猫", "電車", *options, "--store", demo_store.path).stdout)
    assert [row["label"] for row in rows] == ["動物", "007"]
