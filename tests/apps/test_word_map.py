"""The coordinates of a word map."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from simstore import SimstoreError
from simstore.apps.word_map import compute_coordinates, compute_word_map
from tests.support.database import get_database


def test_coordinates_recover_a_planar_configuration():
    grid = np.array([(x, y) for x in range(4) for y in range(3)]) * 0.2
    weights = np.minimum(1.15 - squareform(pdist(grid)), 1)
    ratios = pdist(compute_coordinates(weights)) / pdist(grid)
    assert ratios == pytest.approx(ratios[0], rel=0.01)


@pytest.mark.parametrize("weight", [0, 1])
@pytest.mark.parametrize("word_count", [2, 3, 12])
def test_words_with_equal_weights_get_distinct_points(word_count, weight):
    points = compute_coordinates(np.full((word_count, word_count), float(weight)))
    assert np.abs(points).max() == pytest.approx(1)
    assert pdist(points).min() > 0.1


def test_each_word_is_nearest_to_one_of_its_group(demo_store):
    words = ["猫", "犬", "虎", "地震", "津波", "台風"]
    table = compute_word_map(get_database(demo_store), [*words, "xqzzwv"], model="combined")
    assert table["word"].to_pylist() == words
    distances = squareform(pdist(np.column_stack([table["x"], table["y"]]))) + 9 * np.eye(6)
    assert (distances.argmin(axis=1) // 3).tolist() == [0, 0, 0, 1, 1, 1]


def test_one_word_is_mapped_with_its_neighbors(demo_store):
    table = compute_word_map(get_database(demo_store), ["猫"], k=3)
    assert table["word"].to_pylist() == ["猫", *demo_store.neighbors("猫", k=3)["neighbor"].to_pylist()]
    assert table["is_query"].to_pylist() == [True, False, False, False]


@pytest.mark.parametrize(
    ("words", "message"), [(["xqzzwv"], "No word"), (list(map(str, range(501))), "limit")]
)
def test_invalid_word_list_is_refused(demo_store, words, message):
    with pytest.raises(SimstoreError, match=message):
        compute_word_map(get_database(demo_store), words)
