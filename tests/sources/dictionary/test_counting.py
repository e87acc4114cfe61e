"""Definition counts, against a `Counter` over the same tokens."""

from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from simstore.parallel import WorkerPool
from simstore.sources.dictionary.counting import count_definitions
from simstore.sources.dictionary.entries import Entry
from simstore.text.tokenizer import Tokenizer

WORDS = st.sampled_from("abcde")


@given(st.lists(st.tuples(WORDS, st.lists(WORDS, max_size=4)), min_size=1), st.sets(WORDS, max_size=2))
def test_counts_match_reference_counter(senses, excluded_words):
    entries = [Entry(headword, " ".join(tokens)) for headword, tokens in senses]
    result = count_definitions(entries, Tokenizer("whitespace"), WorkerPool.from_options(), excluded_words)
    triples = zip(result.headword_ids, result.context_ids, result.counts, strict=True)
    actual = {
        (result.words[headword_id], result.words[context_id]): count
        for headword_id, context_id, count in triples
    }
    assert actual == Counter(
        (headword, token) for headword, tokens in senses for token in tokens if token not in excluded_words
    )
