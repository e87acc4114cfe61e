"""The measure `familiarity`, against counts that can be read off the definitions."""

import math

import pytest

from simstore import SimstoreError
from tests.support.rated_stores import write_tsv


def test_score_is_log_frequency_of_the_rarer_word(store):
    definitions = [("cat", "animal fur pet"), ("dog", "animal pet"), ("fox", "animal fur tail")]
    store.ingest_dictionary(write_tsv(store, "glosses.tsv", definitions), workers=1)
    senses = [("word", "node"), *((word, "n") for word in ("animal", "pet", "tail", "cat"))]
    store.ingest_thesaurus(write_tsv(store, "words.tsv", senses))
    with pytest.raises(SimstoreError, match="requires a thesaurus"):
        store.solve("glosses", "familiarity")
    store.solve("glosses", "familiarity", parameters={"vocabulary": "words"}, top=0, workers=1)
    pairs = [("animal", "pet"), ("tail", "animal"), ("animal", "fur"), ("animal", "cat")]
    assert store.similarities(pairs)["score"].to_pylist() == pytest.approx(
        [math.log(3), math.log(2), None, None]
    )
