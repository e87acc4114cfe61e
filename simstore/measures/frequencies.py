"""Word frequencies from a corpus, for a measure that is built on another source."""

import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import BuildContext
from simstore.storage.vocabulary import load_source_word_counts
from simstore.types import FloatArray


def load_corpus_frequencies(context: BuildContext, corpus_name: str, words: pa.Array) -> FloatArray:
    """Return the count of each of `words` in the corpus, or 0, and record the corpus as a dependency."""
    corpus = context.require_source(corpus_name, "corpus")
    table = load_source_word_counts(context.database, corpus.id)
    frequencies: FloatArray = (
        table["count"].take(pc.index_in(words, value_set=table["word"])).fill_null(0).to_numpy()
    )
    return frequencies
