"""`attributes=THESAURUS`, which replaces contexts by their categories."""

import pyarrow as pa
import pytest

from simstore.measures.context import StoreBuildContext
from simstore.measures.vector.categories import build_category_matrix
from tests.support.database import get_database
from tests.support.file_variants import write_file
from tests.support.scorers import ONE_WORKER
from tests.support.small_thesauri import ANIMAL_PATHS, ingest_animals


@pytest.mark.parametrize(
    ("level", "cat_category", "sparrow_category"),
    [
        (1, "動物", "動物"),
        (2, "動物/哺乳類", "動物/鳥"),
        (3, "動物/哺乳類/猫科", "動物/鳥"),
        (None, "動物/哺乳類/猫科", "動物/鳥"),
    ],
)
def test_level_selects_the_ancestor_category(store, tmp_path, level, cat_category, sparrow_category):
    ingest_animals(store, tmp_path)
    context = StoreBuildContext(get_database(store), store.source("news"), ONE_WORKER)
    matrix, names = build_category_matrix(
        context, "t", pa.array(["猫", "石", None, "雀", "猫", "さくら"]), level
    )
    categories = [[names[column].as_py() for column in row.nonzero()[0]] for row in matrix.toarray()]
    assert categories[:5] == [[cat_category], [], [], [sparrow_category], [cat_category]]
    assert len(categories[5]) == 2


@pytest.mark.parametrize(
    ("level", "expected"),
    [(None, 0), (2, 2 * 1 / (5**0.5 * 2**0.5)), (1, 3 * 1 / (3 * 2**0.5))],
)
def test_attributes_map_contexts_to_categories(store, tmp_path, level, expected):
    store.ingest_thesaurus(write_file(tmp_path, "t.csv", ANIMAL_PATHS))
    counts = "word,context,count\na,猫,2\na,雀,1\na,石,9\nb,犬,1\nb,桜,1\nb,石,9\n"
    store.ingest_corpus(write_file(tmp_path, "c.csv", counts), format="counts", min_count=1)
    parameters = {"weight": "count", "attributes": "t"} | ({"level": level} if level else {})
    store.solve("c", parameters=parameters, top=0)
    assert store.similarity("a", "b") == pytest.approx(expected)
