"""The thesaurus categories of words, for the `attributes` parameter."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstore.measures.base import BuildContext
from simstore.sources.thesaurus.tables import load_word_categories
from simstore.storage.vocabulary import load_source_words
from simstore.types import CsrArray


def build_category_matrix(
    build_context: BuildContext, thesaurus: str, words: pa.Array, level: int | None
) -> tuple[CsrArray, pa.Array]:
    """Return a 0/1 matrix, shape (len(words), category_count), and the categories in code-point order.

    `level` is as in `load_word_categories`. `words` may have duplicates and nulls. A word that is not in the
    source `thesaurus` has an empty row.
    """
    from scipy.sparse import csr_array

    database, source = build_context.database, build_context.require_source(thesaurus, "thesaurus")
    word_ids = pc.index_in(words.cast(pa.string()), value_set=load_source_words(database, source.id))
    rows = pa.table({"word_id": word_ids, "row": np.arange(len(words))})
    memberships = rows.join(load_word_categories(database, source, level), "word_id", join_type="inner")
    categories = pc.unique(memberships["category"]).sort()
    columns = pc.index_in(memberships["category"], value_set=categories)
    coordinates = memberships["row"].to_numpy(), columns.to_numpy()
    matrix = csr_array((np.ones(len(memberships)), coordinates), shape=(len(words), len(categories)))
    return matrix, categories
