"""Mentions and similarities agree with loops over random texts."""

import math
import random
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from simstore.apps.synonyms.contexts import TermContexts
from simstore.apps.synonyms.term_index import TermIndex
from simstore.sources.corpus.phrases import tokenize_lines
from simstore.text.token_array import TokenArray
from simstore.text.tokenizer import Tokenizer

WORDS = ["w0", "w1", "w2", "w3", "w4", "the"]


def list_contexts(words, start, stop):
    """The line break is the word "", and "the" is a stop word."""
    contexts = [("previous", words[start - 1]), ("next", words[stop])]
    for side in (words[start - 1 :: -1], words[stop:]):
        contexts += [("window", word) for word in side[: side.index("")] if word != "the"][:3]
    return contexts


@pytest.mark.parametrize("seed", range(3))
def test_similarity_matches_its_definition(seed):
    generator = random.Random(seed)
    lines = [generator.choices(WORDS, k=generator.randint(1, 9)) for _ in range(60)]
    batches = tokenize_lines(Tokenizer("english"), "\n".join(map(" ".join, lines)))
    index = TermIndex(TokenArray.from_batches(batches, is_japanese=False))
    terms = ["w0", "w1", "w1 w2", "w1 w2 w3", "w4 the w0", "w0 w0"]
    assert all(index.add_term(term, term.split()) for term in terms)
    contexts = TermContexts(index, terms)

    words = ["", *(word for line in lines for word in (*line, ""))]
    counts, frequencies = [], []
    for sequence in map(str.split, terms):
        starts = [start for start in range(len(words)) if words[start : start + len(sequence)] == sequence]
        frequencies.append(len(starts))
        counts.append(
            Counter(item for start in starts for item in list_contexts(words, start, start + len(sequence)))
        )
    assert contexts.frequencies.tolist() == frequencies
    background = {(side, word): 0.5 for side in ("window", "previous", "next") for word in set(words)}
    for position, word in enumerate(words):
        if word not in ("", "the"):
            background["window", word] += 4.5
            background["previous", words[position - 1]] += 1
            background["next", words[position + 1]] += 1

    def compute_mean_log_ratio(tested, model, left_out=0):
        total = 0
        for context, count in tested.items():
            prior = background[context] / sum(background.values())
            probability = (model[context] - left_out + 1000 * prior) / (model.total() - left_out + 1000)
            total += count * math.log(probability / prior)
        return total / tested.total()

    pairs = [pair for pair in combinations(range(len(terms)), 2) if all(counts[term_id] for term_id in pair)]
    expected = [
        sorted(
            compute_mean_log_ratio(counts[tested], counts[model])
            / max(0.5, compute_mean_log_ratio(counts[model], counts[model], left_out=1))
            for tested, model in (pair, pair[::-1])
        )
        for pair in pairs
    ]
    actual = np.sort(contexts.compute_similarities(*np.array(pairs).T).T)
    np.testing.assert_allclose(actual, expected, atol=1e-6)
