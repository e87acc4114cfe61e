"""A blend with an encoder part scores any string, and agrees with SQL on its vocabulary."""

import numpy as np
import pytest

from tests.support.database import fetch_rows
from tests.support.encoders import write_static_model
from tests.support.rated_stores import add_cosine_model, write_tsv


def test_encoder_scores_unknown_strings_and_vocabulary_pairs_match_sql(store, tmp_path):
    add_cosine_model(store, "counts", np.array([[1, 2], [2, 1], [3, 1]]), ["cat", "dog", "fox"])
    vocabulary = write_tsv(store, "words.txt", [["cat"], ["dog"], ["act"], ["bird"]])
    store.ingest_encoder(write_static_model(tmp_path / "encoder"), vocabulary=vocabulary, workers=1)
    store.blend("counts", "encoder", name="both", top=0)
    # The encoder ignores the order of letters, and only it covers these two pairs.
    expected = store.similarity("act", "dog", model="both")
    assert store.similarity("tac", "dog", model="both") == pytest.approx(expected, abs=1e-4)
    assert expected > 0
    pairs = [("cat", "fox"), ("cat", "dog"), ("bird", "fox")]
    sql_scores = [
        fetch_rows(store, f"select similarity{pair!r}".replace(")", ", model := 'both')"))[0][0]
        for pair in pairs
    ]
    assert store.similarities(pairs, model="both")["score"].to_pylist() == pytest.approx(sql_scores)
    # `counts` composes the phrase from its words; a closed part contributes nothing for the anagram.
    phrase, anagram = (store.similarity(text, "dog", model="both") for text in ("cat dog", "tac god"))
    assert phrase > anagram + 0.05
