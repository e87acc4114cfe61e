"""Selection from the stored neighbour lists, against dense score matrices."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstore.storage.neighbor_selection import NeighborRequest, select_rows, select_table
from tests.support.applications import (
    MEASURES,
    SCORES,
    TOP,
    WORDS,
    get_topic_store,
    rank_neighbors,
    to_tuples,
)
from tests.support.database import get_database


@pytest.fixture(scope="module")
def database(tmp_path_factory):
    return get_database(get_topic_store(tmp_path_factory.getbasetemp()))


@given(
    measure=st.sampled_from(MEASURES),
    candidate_ids=st.none() | st.sets(st.integers(0, len(WORDS) - 1), min_size=1),
    k=st.integers(1, TOP + 2),
    include_self=st.booleans(),
    threshold_rank=st.none() | st.integers(0, TOP + 2),
)
def test_selection_is_exact_and_uses_every_sufficient_list(
    database, measure, candidate_ids, k, include_self, threshold_rank
):
    scores = SCORES[measure]
    min_score = (
        None if threshold_rank is None else scores[0, rank_neighbors(measure, 0)[threshold_rank]] - 1e-4
    )
    allowed_ids = set(range(len(WORDS))) if candidate_ids is None else candidate_ids
    expected_rows, expected_remaining = [], ["zz"]
    for word_id, word in enumerate(WORDS):
        neighbor_ids = rank_neighbors(measure, word_id)
        # Under these measures, a word's self-score is its maximum.
        stored_ids = [word_id] * include_self + neighbor_ids[:TOP]
        is_sufficient = (
            len(neighbor_ids) < TOP
            or len(allowed_ids.intersection(stored_ids)) >= min(k, len(allowed_ids))
            or (min_score is not None and scores[word_id, stored_ids[-1]] < min_score)
        )
        if not is_sufficient:
            expected_remaining.append(word)
            continue
        top_ids = [index for index in [word_id] * include_self + neighbor_ids if index in allowed_ids][:k]
        expected_rows += [
            (word, rank, WORDS[index], pytest.approx(scores[word_id, index], abs=1e-6))
            for rank, index in enumerate(top_ids, 1)
            if min_score is None or scores[word_id, index] >= min_score
        ]
    candidates = None if candidate_ids is None else [WORDS[index] for index in candidate_ids]
    request = NeighborRequest(
        database.get_model(measure), [*WORDS, "zz"], k, candidates, include_self, min_score
    )
    rows, remaining_words = select_rows(database, request)
    assert (rows, remaining_words) == (expected_rows, sorted(expected_remaining))
    table, remaining_words = select_table(database, request)
    assert (to_tuples(table), remaining_words) == (expected_rows, sorted(expected_remaining))


def test_words_may_contain_json_syntax_and_control_characters(database):
    special_words = ['"]', "\\", "a\x00b", "a\nb", "𠮟"]
    nearest_word = WORDS[rank_neighbors("cosine", 0)[0]]
    request = NeighborRequest(
        database.get_model("cosine"), [WORDS[0], *special_words], 1, [nearest_word, *special_words]
    )
    rows, remaining_words = select_rows(database, request)
    assert [row.neighbor for row in rows] == [nearest_word]
    assert remaining_words == sorted(special_words)
