"""Short reasons for pairs under a model of a thesaurus.

This module is outside `taxonomy/` because the vector family also calls it, for `walk` models.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from simstore.measures.base import ModelReader
from simstore.sources.thesaurus.tables import load_nodes, load_parent_links, load_senses
from simstore.storage.vocabulary import list_source_words
from simstore.types import CsrArray, WordPair


def describe_common_ancestors(reader: ModelReader, pairs: Sequence[WordPair]) -> list[str]:
    """Return "under: LABEL" for the deepest node at or above both words of each pair, or "" if none is."""
    from simstore.measures.reasons import describe_shared_features
    from simstore.storage.matrices import WordMatrix

    database = reader.database
    with database.open_connection():
        source = database.get_source(reader.model.source or "")
        words, nodes = list_source_words(database, source.id), load_nodes(database, source)
        senses, parent_links = load_senses(database, source), load_parent_links(database, source)
    sense_nodes = _build_mask(senses.select(["word_id", "node_id"]), (len(words), len(nodes)))
    parents = _build_mask(parent_links.select(["node_id", "target_id"]), (len(nodes), len(nodes)))
    ancestors = frontier = sense_nodes
    while (frontier := frontier @ parents).nnz:
        ancestors = ancestors + frontier
    # A node's weight is its depth. The extra 0.5 ranks a word's sense above other nodes of the same depth.
    weights = (ancestors.multiply(nodes["depth"].to_numpy()) + sense_nodes * 0.5).tocsr()
    features = WordMatrix(weights, words, nodes["label"].to_pylist())
    return describe_shared_features(features, pairs, "under", 1)


def _build_mask(coordinates: pa.Table, shape: tuple[int, int]) -> CsrArray:
    """Return a boolean matrix that is True at each (row, column) of the two-column table `coordinates`."""
    from scipy.sparse import csr_array

    rows, columns = (column.to_numpy() for column in coordinates.columns)
    return csr_array((np.ones(len(rows), bool), (rows, columns)), shape=shape)
