"""`rank_candidates` against sorting in plain Python."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from simstore.numeric.ranked_lists import Candidates, rank_candidates

QUERY_IDS = np.array([4, 0, 7])
FLOOR = -1.0


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.integers(0, 9), st.sampled_from([FLOOR, 0, 0.5, 2])), max_size=40
    ),
    st.integers(1, 5),
)
def test_rank_candidates_keeps_the_best_score_of_each_target(triples, k):
    rows, target_ids, scores = np.array(triples).reshape(-1, 3).T
    lists = rank_candidates(Candidates(rows.astype(int), target_ids.astype(int), scores), QUERY_IDS, k, FLOOR)
    for row, query_id in enumerate(QUERY_IDS):
        best_scores = {
            target_id: score
            for candidate_row, target_id, score in sorted(triples)
            if candidate_row == row and target_id != query_id and score > FLOOR
        }
        expected = sorted(best_scores.items(), key=lambda item: (-item[1], item[0])) + [(-1, FLOOR)] * k
        assert list(zip(lists.ids[row], lists.scores[row], strict=True)) == expected[:k]
