"""Export of a model's words as dense vectors."""

from itertools import compress

import numpy as np
import pyarrow as pa
from scipy.sparse import diags_array, eye_array

from simstore.apps.export.word2vec import make_vector_keys, write_word2vec
from simstore.apps.selection import Selection
from simstore.errors import SimstoreError, format_option
from simstore.io.atomic import OutputPath, open_atomic
from simstore.measures import registry
from simstore.measures.context import StoredModel
from simstore.numeric.randomized_svd import sketch_rows
from simstore.numeric.svd import reduce_rows
from simstore.parallel import WorkerPool
from simstore.progress import log
from simstore.query.validation import check_positive
from simstore.query.weights import load_neighbor_graph, lookup_word_ids
from simstore.types import CsrArray, Float32Array, FloatArray

DEFAULT_DIMENSION_COUNT = 300
_GRAPH_K = 20  # Neighbours for each word, where vectors are derived from the neighbour graph.
_MAX_EXACT_SVD_SIZE = 1500  # A matrix whose shorter side exceeds this uses the randomised SVD.


def export_vectors(
    selection: Selection, to: OutputPath, *, dimension_count: int | None, binary: bool
) -> pa.Table:
    """Write the selected words in word2vec format, and return `word, key` for each written vector."""
    if dimension_count is not None:
        check_positive("dim", dimension_count)
    words, vectors = selection.words, _build_vectors(selection, dimension_count)
    if not (is_nonzero := vectors.any(axis=1)).all():
        log.warning(
            "Words omitted because their vector is zero in these dimensions: %s.", f"{(~is_nonzero).sum():,}"
        )
        words, vectors = list(compress(words, is_nonzero)), vectors[is_nonzero]
    keys = make_vector_keys(words)
    with open_atomic(to) as stream:
        write_word2vec(keys, vectors, stream.buffer, binary)
    return pa.table({"word": words, "key": keys})


def _build_vectors(selection: Selection, dimension_count: int | None) -> FloatArray | Float32Array:
    """Return one row for each selected word, with at most `dimension_count` columns.

    A row is the model's vector if its score is a cosine, and otherwise the word's row of the neighbour graph.
    """
    database, model = selection.database, selection.model
    cosine_vectors = registry.get_family(model.family).load_cosine_vectors(StoredModel(database, model))
    if cosine_vectors is None:
        graph = load_neighbor_graph(database, model, _GRAPH_K)
        matrix = (graph + graph.T) / 2 + eye_array(graph.shape[0])
        log.info("%s is not a cosine, so these vectors only approximate its neighbours.", model.name)
    else:
        matrix = cosine_vectors.matrix
        if cosine_vectors.is_dense:
            dimension_count = dimension_count or matrix.shape[1]
    word_ids = lookup_word_ids(database, model, selection.words)
    if (word_ids < 0).any():
        raise SimstoreError(
            f"{model.name} has no vector for {selection.words[word_ids.argmin()]!r}: only the words of its "
            f"source have one. Remove the others from {format_option('words')}."
        )
    matrix, dimension_count = matrix.tocsr()[word_ids], dimension_count or DEFAULT_DIMENSION_COUNT
    if matrix.shape[1] <= dimension_count:
        vectors: FloatArray = matrix.toarray()
        return vectors
    if cosine_vectors is not None and len(word_ids) > dimension_count:
        log.info("Reducing the vectors to %d dimensions, so their cosines are approximate.", dimension_count)
    # On a neighbour graph, a second iteration of the randomised SVD would retain only broad topics.
    return _reduce_dimensions(matrix, dimension_count, iteration_count=1 if cosine_vectors is None else 2)


def _reduce_dimensions(
    matrix: CsrArray, dimension_count: int, iteration_count: int
) -> FloatArray | Float32Array:
    """Return the truncated SVD of the L2-normalised rows. Only the randomised SVD iterates."""
    unit_rows = diags_array(1 / np.sqrt(matrix.power(2).sum(axis=1))) @ matrix
    workers = WorkerPool.from_options()
    if min(matrix.shape) <= max(_MAX_EXACT_SVD_SIZE, dimension_count):
        return reduce_rows(unit_rows, dimension_count, workers)
    workers.require_memory(
        12 * dimension_count * sum(matrix.shape),
        format_option("dim", dimension_count),
        f"Use a smaller {format_option('dim')}",
    )
    vectors: Float32Array = sketch_rows(unit_rows, dimension_count, iteration_count)
    return vectors
